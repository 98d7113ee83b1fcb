"""What a person can put in a workbook beside its values: comments, and lines through words."""

import warnings
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

#: The author of the notes on a codebook's headings.
AUTHOR = "gpboolean"


class Marks(NamedTuple):
    """The cells, such as C4, that have a person's comment, and those that have text which is struck through."""

    comments: list[str]
    struck: list[str]


def read_marks(path: str, sheet: str | None) -> Marks:
    """Return a sheet's marks. Of an ods file, only whether it has any can be told."""
    suffix = Path(path).suffix.lower()
    if sheet is None or not zipfile.is_zipfile(path):
        return Marks([], [])
    if suffix == ".ods":
        with zipfile.ZipFile(path) as archive:
            return Marks([], ["some cell"] * (b'text-line-through-style="solid"' in archive.read("content.xml")))
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"), open(path, "rb") as file:
        cells = [cell for row in load_workbook(file, rich_text=True)[sheet].iter_rows() for cell in row]
    comments = [cell for cell in cells if cell.comment and (cell.row > 1 or cell.comment.author not in (AUTHOR, ""))]
    return Marks([cell.coordinate for cell in comments], [cell.coordinate for cell in cells if _is_struck(cell)])


def _is_struck(cell: Any) -> bool:
    if isinstance(cell.value, list):
        return any(getattr(run, "font", cell.font).strike for run in cell.value)
    return cell.value is not None and bool(cell.font.strike)
