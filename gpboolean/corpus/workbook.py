"""Workbooks in xlsx, xls and ods, through python-calamine."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any, NamedTuple
from xml.etree import ElementTree

from gpboolean.corpus.corpus import Source
from gpboolean.corpus.files import ARCHIVE_ERRORS, OLE_MAGIC, File, check_unpacked_size, size_of
from gpboolean.corpus.header import (
    TEXT_NAMES,
    as_grid,
    find_named_header,
    grid_table,
    is_familiar_name,
    name_key,
    name_words,
)
from gpboolean.corpus.table import Row, Table
from gpboolean.utils.errors import InputError, listing, notify, parameter, unknown

SUFFIXES = (".xlsx", ".xls", ".ods")

_ZIP_MAGIC = b"PK\x03\x04"
_ROWS_TO_JUDGE = 100
# Notes, and a key to the labels, seldom have this many.
_MANY_ROWS = 20
_MAX_SHEETS_SHOWN = 5
# calamine allocates 32 bytes for each cell of the rectangle around a sheet's values, however few they are.
_MAX_RANGE_CELLS = 20_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br="([A-Z]{1,7})(\d{1,10})"[^<>/]*>')
_SHARED_STRING_CELL = re.compile(rb't="s"[^<>]*>\s*<(?:\w+:)?v>(\d+)')
# Only control characters, "_" and surrogates are ever escaped as _xHHHH_. openpyxl, and so pandas, does not escape
# the underscore in "banner_x1080_final.png", where calamine would read a Burmese letter.
_FALSE_ESCAPE = re.compile(rb"_(?<!_x005[Ff]_)(?=x(?i:(?!00[01]|005F|007F|00[89]|D[89A-F]|FFF[EF])[0-9A-F]{4})_)")
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class _Glance(NamedTuple):
    """A sheet, with how many of its first rows hold something, and the names in its header if it has one."""

    name: str
    is_visible: bool
    rows: int
    width: int
    header: set[str]
    sheet: Any


def is_workbook(file: File) -> bool:
    """Tell whether a file is an old Office file, or a zip archive that `open_file` left packed."""
    return file.head.startswith(OLE_MAGIC) or (file.head.startswith(_ZIP_MAGIC) and file.suffix in SUFFIXES)


def read_workbook(file: File) -> Table:
    """Read the sheet that the user named, or else the one that holds data."""
    from python_calamine import CalamineError, CalamineWorkbook

    format = "xls" if file.head.startswith(OLE_MAGIC) else file.suffix.removeprefix(".")
    try:
        stream = file.stream if format == "xls" else _checked_archive(file)
        stream.seek(0)
        with CalamineWorkbook.from_filelike(stream) as book:
            sheet = _only_data_sheet(file, book) if file.options.sheet is None else _named_sheet(file, book)
    except InputError:
        raise
    except (CalamineError, ElementTree.ParseError, ValueError, *ARCHIVE_ERRORS) as error:
        raise InputError(
            f"{file.name} is not a sound workbook, or has a password ({error}). Save it as plain xlsx or CSV."
        ) from error
    return grid_table(
        Source(file.name, format, sheet=sheet.name),
        _rows(sheet),
        file.options,
        "row",
        width=sheet.end[1] + 1 if sheet.end else 0,
    )


def _named_sheet(file: File, book: Any) -> Any:
    wanted = str(file.options.sheet)
    names = list(_worksheets(book))
    for name in names:
        if name_key(name) == name_key(wanted):
            return book.get_sheet_by_name(name)
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return book.get_sheet_by_name(names[int(wanted) - 1])
    raise unknown("sheet", file.options.sheet, names)


def _only_data_sheet(file: File, book: Any) -> Any:
    """Return the sheet that looks most like data, unless another could be meant as well."""
    glances = [
        glance
        for name, is_visible in _worksheets(book).items()
        if (glance := _glance(file, book, name, is_visible)).rows
    ]
    if not glances:
        raise InputError(f"{file.name} is empty: no sheet holds a value. Export the data again.")
    best = max(glances, key=lambda own: (own.is_visible, own.rows * (3 if own.header else 1)))
    rivals = [own.name for own in glances if own is best or (own.is_visible and _is_like(own, best))]
    if rivals[1:]:
        choices = " or ".join(parameter("sheet", name) for name in rivals[:_MAX_SHEETS_SHOWN])
        raise InputError(f"{file.name} has data in the sheets {listing(rivals)}. Choose one, with {choices}.")
    if others := [own.name for own in glances if own is not best]:
        notify(f"{file.name}: read the sheet {best.name!r}, and not {listing(others)}. To read another, add `sheet`.")
    return best.sheet


def _glance(file: File, book: Any, name: str, is_visible: bool) -> _Glance:
    sheet = book.get_sheet_by_name(name)
    grid = [cells for cells in as_grid(islice(_rows(sheet), _ROWS_TO_JUDGE)) if any(cells)]
    start = find_named_header(grid, file.options.expected_names)
    if start is None and grid and any(map(is_familiar_name, grid[0])):
        start = 0
    header = {name_key(cell) for cell in grid[start] if cell} if start is not None and grid[1:] else set()
    return _Glance(name, is_visible, len(grid), sheet.width, header, sheet)


def _is_like(other: _Glance, best: _Glance) -> bool:
    """Tell more of the same data from notes, a key to the labels or a summary."""
    if not other.header:
        return other.width == best.width and other.rows >= min(best.rows, _MANY_ROWS)
    has_texts = any(not TEXT_NAMES.isdisjoint(name_words(name)) for name in other.header)
    return 2 * len(other.header & best.header) > len(best.header) > 0 or (has_texts and other.rows >= _MANY_ROWS)


def _worksheets(book: Any) -> dict[str, bool]:
    """Return whether each sheet of cells is visible. Charts and macros are left out."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    return {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets}


def _rows(sheet: Any) -> Iterator[Row]:
    if sheet.start is None:
        return
    margin = [""] * sheet.start[1]  # calamine leaves out the empty columns on the left, but they have numbers.
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if cells.count("") == len(cells):
            yield number, [""]
        else:
            yield number, margin + list(map(_whole_as_integer, cells))


def _whole_as_integer(cell: Any) -> Any:
    """Return 1 for 1.0, as the spreadsheet shows it. calamine gives every number as a float."""
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell


def _checked_archive(file: File) -> IO[bytes]:
    """Return a workbook that calamine can read faithfully, or refuse one that would fill the memory."""
    with zipfile.ZipFile(file.stream) as archive:
        if "content.xml" in archive.namelist():
            _check_ods(file, archive.read("content.xml"))
            return file.stream
        parts = {name: archive.read(name) for name in archive.namelist() if name.endswith((".xml", ".rels"))}
    _check_shared_strings(file, parts)
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as repaired:
        for name, content in parts.items():
            _check_xlsx_range(file, content)
            repaired.writestr(name, _FALSE_ESCAPE.sub(b"_x005F_", content))
    return copy


def _check_shared_strings(file: File, parts: dict[str, bytes]) -> None:
    """Measure the text with each shared string copied into every cell that uses it, as calamine will hold it."""
    strings = re.split(rb"<(?:\w+:)?si\b", parts.get("xl/sharedStrings.xml", b""))[1:]
    uses = Counter(int(cell[1]) for content in parts.values() for cell in _SHARED_STRING_CELL.finditer(content))
    size = sum(len(string) * uses[index] for index, string in enumerate(strings))
    check_unpacked_size(file.name, size_of(file.stream), size)


def _check_xlsx_range(file: File, content: bytes) -> None:
    columns = set()
    height = 0
    for cell in _FILLED_CELL.finditer(content):
        columns.add(cell[1])
        height = max(height, int(cell[2]))
    width = 0
    for letter in max(columns, key=lambda letters: (len(letters), letters), default=b""):
        width = 26 * width + letter - ord("A") + 1
    _check_range(file, height, width, len(content))


def _check_ods(file: File, content: bytes) -> None:
    """Measure each sheet with its repeated rows and cells written out, as calamine will hold it."""
    packed_size = size_of(file.stream)
    characters = 0
    for sheet in ElementTree.fromstring(content).iter(f"{_ODS_TABLE}table"):
        row_number = width = 0
        for row in sheet.iter(f"{_ODS_TABLE}table-row"):
            row_repeats = int(row.get(f"{_ODS_TABLE}number-rows-repeated", 1))
            row_number += row_repeats
            column_number = 0
            for cell in row:
                cell_repeats = int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1))
                column_number += cell_repeats
                if len(cell) or any("value" in attribute for attribute in cell.attrib):
                    width = max(width, column_number)
                    characters += row_repeats * cell_repeats * sum(map(len, cell.itertext()))
                    _check_range(file, row_number, width, len(content))
    check_unpacked_size(file.name, packed_size, characters)


def _check_range(file: File, height: int, width: int, xml_size: int) -> None:
    # A sheet that is really this full has many bytes of XML for each cell.
    if height * width > max(_MAX_RANGE_CELLS, xml_size):
        raise InputError(
            f"{file.name} has a mostly empty sheet of {height:,} rows by {width:,} columns, past the limit of "
            f"{_MAX_RANGE_CELLS:,} cells. Delete the stray cells far from the table, or save it as CSV."
        )
