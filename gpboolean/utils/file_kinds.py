"""The kinds of file that we write, and how to recognise each by its content."""

import csv
import io
import re
import warnings
from contextlib import closing
from enum import Enum
from pathlib import Path
from typing import IO

from gpboolean.utils.errors import notify

#: The extensions that promise a format. Any other, such as ``.txt`` or ``.out``, suits every output.
FORMAT_SUFFIXES = frozenset(
    {
        *(".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".jl", ".arff", ".xml", ".yaml", ".yml"),
        *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".html", ".htm", ".md", ".pdf", ".docx", ".png", ".svg"),
        *(".parquet", ".feather", ".arrow", ".pkl", ".pickle", ".joblib", ".npy", ".npz", ".h5", ".onnx"),
        *(".db", ".sqlite", ".sav", ".dta", ".rds", ".gz", ".gzip", ".bz2", ".xz", ".zst", ".zip", ".tar", ".7z"),
    }
)

# Room for the header of the widest table.
_HEAD_BYTES = 2**22


class FileKind(Enum):
    """What a file holds, in the words of a message."""

    MODEL = "a gpboolean model"
    PAGE = "a gpboolean report page"
    PREDICTIONS = "gpboolean's predictions"
    CODEBOOK = "a gpboolean codebook"
    OTHER = "something else"
    NOTHING = "nothing"


# How each kind starts. A quote inside a JSON string has a backslash, so no text in a data file can pass for a key.
_SIGNATURES = {
    FileKind.MODEL: r'\s*\{.*?"format"\s*:\s*"gpboolean-model"',
    FileKind.PAGE: r"<!doctype html>.*?: model report</title>",
    FileKind.CODEBOOK: r"(\| )?label(,|;|\t| \| )name\2rule\2weight\b",
    FileKind.PREDICTIONS: (
        r'[^\r\n]*[,\t]"?predicted(_\d+)?"?[,\t]"?confidence(_\d+)?"?[,\t]"?rules(_\d+)?"?'
        r'([,\t](probability_[^,\t\r\n]*|"probability_([^"]|"")*"))*([\r\n]|\Z)'
        r'|[\s\[]*\{\s*"predicted":[^\n]*?,\s*"confidence":[^,]*,\s*"rules":\s*\[[\d,\s]*\]\s*(\}|,\s*"probabilities":)'
        r"|\[\s*\]\s*\Z"
    ),
}


def kind_of(path: Path) -> FileKind:
    """Tell what a regular file holds. One that is missing or empty holds nothing."""
    if not path.exists() or not path.stat().st_size:
        return FileKind.NOTHING
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        start = _workbook_header(file) if head.startswith(b"PK\x03\x04") else head.decode("utf-8-sig", "replace")
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            return kind
    return FileKind.OTHER


def _workbook_header(file: IO[bytes]) -> str:
    """Return the first row of a workbook of one sheet as a line of CSV, and nothing for any other archive."""
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"), closing(load_workbook(file, read_only=True)) as book:
            (sheet,) = book.worksheets
            line = io.StringIO()
            csv.writer(line).writerow(next(sheet.values))
            return line.getvalue()
    except Exception:  # openpyxl has no error of its own for an archive that it cannot read.
        return ""


def notify_if_misnamed(path: str, format: str, *suffixes: str) -> None:
    """Give a notice if a file's extension promises another format than `format`, whose own are `suffixes`."""
    suffix = Path(path).suffix.lower()
    if suffix in FORMAT_SUFFIXES and suffix not in suffixes:
        notify(f"{path} will hold {format}, whatever its name says. The usual ending is {suffixes[0]}.")
