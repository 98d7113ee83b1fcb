"""Excel's xlsx."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

from gpboolean.corpus.corpus import Source
from gpboolean.corpus.files import File
from gpboolean.corpus.header import as_grid, find_named_header, grid_table, name_key
from gpboolean.corpus.options import Options
from gpboolean.corpus.table import Row, Table
from gpboolean.utils.errors import InputError, listing, notify, unknown

_ROWS_TO_JUDGE = 100


SUFFIXES = (".xlsx",)


def is_workbook(file: File) -> bool:
    """Tell whether a file is a workbook."""
    return file.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_workbook(file: File) -> Table:
    """Read the sheet that the user named, or else the first that looks most like data."""
    from openpyxl import load_workbook

    source = Source(file.name, "xlsx")
    options = file.options
    with _guarded(source.name):
        book = load_workbook(file.stream, read_only=True, data_only=True, keep_links=False)
    sheets = book.worksheets
    sheet = _likeliest(source.name, sheets, options) if options.sheet is None else _named(sheets, options.sheet)
    return grid_table(replace(source, format="xlsx", sheet=sheet.title), _rows(source.name, sheet), options, "row")


@contextmanager
def _guarded(name: str) -> Iterator[None]:
    """openpyxl warns of styles that it drops, and meets damage with whatever error its parsers raise."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except Exception as error:
        raise InputError(
            f"{name} is not a sound xlsx workbook ({error}). Save it again, as plain xlsx or CSV."
        ) from error


def _named(sheets: list[Any], wanted: str | int) -> Any:
    for sheet in sheets:
        if name_key(sheet.title) == name_key(wanted):
            return sheet
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(sheets):
        return sheets[int(wanted) - 1]
    raise unknown("sheet", wanted, [sheet.title for sheet in sheets])


def _likeliest(name: str, sheets: list[Any], options: Options) -> Any:
    merits = {}
    for sheet in sheets:
        rows = as_grid(islice(_rows(name, sheet), _ROWS_TO_JUDGE))
        if filled := sum(map(any, rows)):
            named = filled > 1 and find_named_header(rows, options.expected_names) is not None
            merits[sheet] = (sheet.sheet_state == "visible", filled * (3 if named else 1))
    if not merits:
        raise InputError(f"{name} is empty: no sheet holds a value. Export the data again.")
    chosen = max(merits, key=merits.__getitem__)
    if others := [sheet.title for sheet in merits if sheet is not chosen]:
        fix = "To read another, add `sheet`."
        notify(f"{name}: read the sheet {chosen.title!r}, and not {listing(others)}. {fix}")
    return chosen


def _rows(name: str, sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the table short.
    rows = enumerate(sheet.iter_rows(values_only=True), 1)
    while True:
        with _guarded(name):
            batch = list(islice(rows, _ROWS_TO_JUDGE))
        if not batch:
            return
        for number, cells in batch:
            yield number, [unescape(cell) if isinstance(cell, str) else cell for cell in cells] or [None]
