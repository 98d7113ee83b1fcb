"""Cells and workbooks that a spreadsheet will show as they are."""

import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

from gpboolean.corpus.names import name_key
from gpboolean.corpus.table import Tally, cell_text
from gpboolean.utils.errors import InputError
from gpboolean.utils.files import atomic_writer

_SUSPECT = frozenset("=+-@ \t\r\n＝＋－＠")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_HARMLESS = re.compile(r" *[-+]((\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?%?)? *")

# Excel's limits.
_MAX_ROWS = 1_048_576
_MAX_COLUMNS = 16_384
_LONGEST_CELL = 32_767
# What XML cannot hold or would alter, and an underscore that would be read as the start of an escape.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def verbatim(cells: Iterable[Any]) -> list[str]:
    """The cells as text."""
    return [cell if type(cell) is str else cell_text(cell) for cell in cells]


def inert(cells: Iterable[Any]) -> list[str]:
    """The cells as text, with an apostrophe before each that a spreadsheet would run as a formula."""
    return [_guarded(text) if text[:1] in _SUSPECT else text for text in verbatim(cells)]


def _guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def added_names(columns: Sequence[str], added: Iterable[str]) -> list[str]:
    """Names for new columns: ``predicted_2`` where there is a ``predicted`` already."""
    taken, names = set(map(name_key, columns)), []
    for base in added:
        name, number = base, 1
        while name in taken:
            number += 1
            name = f"{base}_{number}"
        names.append(name)
    return names


def write_workbook(path: str, rows: Iterable[list[str]]) -> None:
    """Stream rows into an xlsx file of one sheet, in which every cell is text. A failure leaves the path as it was."""
    from openpyxl import Workbook

    book, cut = Workbook(write_only=True), Tally()
    with closing(book.create_sheet("predictions")) as sheet:
        for number, row in enumerate(rows, 1):
            if number > _MAX_ROWS or len(row) > _MAX_COLUMNS:
                limits = f"{_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns"
                raise InputError(f"Cannot write {path}: a sheet holds at most {limits}. Name a .csv file.")
            texts = [_TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text) for text in row]
            fitting = list(map(_fitting, texts))
            if fitting != texts:
                cut.add(number)
            sheet.append([_text_cell(sheet, text) if text else None for text in fitting])
    with atomic_writer(path) as file:
        book.save(file.buffer)
    message = f"cut cells in {{rows}} to Excel's {_LONGEST_CELL:,} characters. A .csv file keeps them whole."
    cut.report(path, message, "row")


def _fitting(text: str) -> str:
    """Excel counts in UTF-16, where an emoji is two characters."""
    if 2 * len(text) <= _LONGEST_CELL:
        return text
    return text.encode("utf-16-le")[: 2 * _LONGEST_CELL].decode("utf-16-le", errors="ignore")


def _text_cell(sheet: Any, text: str) -> Any:
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # openpyxl takes "=1+1" for a formula, and "#N/A" for an error.
    return cell
