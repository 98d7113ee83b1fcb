"""Writing predictions as CSV, JSON or a workbook, so that a spreadsheet shows users' text as it is."""

import csv
import io
import json
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from gpboolean.corpus.batches import Decisions, RowBatch
from gpboolean.corpus.header import name_key
from gpboolean.corpus.table import RowTally, cell_text
from gpboolean.utils.errors import InputError
from gpboolean.utils.file_kinds import FORMAT_SUFFIXES, FileKind, notify_if_misnamed
from gpboolean.utils.files import atomic_writer, check_output
from gpboolean.utils.printable import printable

Predictions = Iterable[tuple[RowBatch, Decisions]]
Rows = list[list[str]]

_ADDED_COLUMNS = ("predicted", "confidence", "rules")
_JSON_LINES_SUFFIXES = (".jsonl", ".ndjson", ".jl")
_FORMAT_BY_SUFFIX = {".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".json": "json", ".xlsx": "xlsx"}
_FORMAT_BY_SUFFIX |= dict.fromkeys(_JSON_LINES_SUFFIXES, "jsonl")

_FORMULA_INITIALS = frozenset("=+-@ \t\r\n＝＋－＠")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_SIGNED_NUMBER = re.compile(r" *[-+]((\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?%?)? *")

# Excel's limits.
_MAX_ROWS = 1_048_576
_MAX_COLUMNS = 16_384
_MAX_CELL_LENGTH = 32_767
# What XML cannot hold or would alter, and an underscore that would be read as the start of an escape.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def output_format(path: str | None, *, as_json: bool) -> str:
    """Return ``csv``, ``tsv``, ``json``, ``jsonl`` or ``xlsx`` for an output. None is standard output."""
    suffix = Path(path or "").suffix.lower()
    if suffix in FORMAT_SUFFIXES and suffix not in _FORMAT_BY_SUFFIX:
        raise InputError(f"predict does not write {suffix} files. Name a .csv, .tsv, .json, .jsonl or .xlsx file.")
    if not as_json:
        return _FORMAT_BY_SUFFIX.get(suffix, "csv")
    if suffix == ".xlsx":
        raise InputError("A workbook cannot hold JSON. Leave out `json`, or name a .jsonl file.")
    notify_if_misnamed(path or "", "a line of JSON for each row, as `json` asks", *_JSON_LINES_SUFFIXES)
    return "jsonl"


def check_destination(path: str | None, inputs: Sequence[str]) -> None:
    """Refuse an output that `check_output` refuses, or that is also an input through the shell's redirection."""
    if path is not None:
        check_output(path, FileKind.PREDICTIONS, inputs)
    target = _file_status(sys.stdout if path is None else path)
    for name in inputs:
        source = _file_status(sys.stdin if name == "-" else name)
        if target and source and os.path.samestat(target, source):
            raise InputError(f"Cannot write to {path or name}: it is also an input. Choose another name.")


def write_predictions(path: str | None, format: str, columns: Sequence[str], predictions: Predictions) -> None:
    """Write a row for each row of the input, a batch at a time. A failure leaves any earlier file whole.

    Parameters
    ----------
    path : str or None
        None is standard output.
    format : str
        As from `output_format`.
    columns : sequence of str
        The names of the input's columns.
    predictions : iterable
        As from `predict_batches`.
    """
    if path and format == "xlsx":
        write_workbook(path, chain.from_iterable(_prediction_rows(columns, predictions, _as_text)), "predictions")
        return
    with _open_output(path) as stream:
        if format == "jsonl":
            _write_json_lines(stream, predictions)
        elif format == "json":
            _write_json_array(stream, predictions)
        else:
            _mark_as_utf8(stream)
            for rows in _prediction_rows(columns, predictions, escape_formulas):
                _write_csv(stream, rows, delimiter="\t" if format == "tsv" else ",")


def escape_formulas(cells: Iterable[Any]) -> list[str]:
    """Return cells as text, with an apostrophe before each that a spreadsheet would run as a formula."""
    return [f"'{text}" if text[:1] in _FORMULA_INITIALS and _is_formula(text) else text for text in _as_text(cells)]


def write_workbook(path: str, rows: Iterable[list[str]], title: str) -> None:
    """Stream rows into an xlsx file of one sheet with that title, in which every cell is text."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def text_cell(text: str) -> Any:
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # openpyxl takes "=1+1" for a formula, and "#N/A" for an error.
        return cell

    book = Workbook(write_only=True)
    truncated = RowTally(path, "row")
    with closing(book.create_sheet(title)) as sheet:
        for number, row in enumerate(rows, 1):
            if number > _MAX_ROWS or len(row) > _MAX_COLUMNS:
                limits = f"{_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns"
                raise InputError(f"Cannot write {path}: a sheet holds at most {limits}. Name a .csv file.")
            escaped = [_NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text) for text in row]
            texts = list(map(_truncate, escaped))
            if texts != escaped:
                truncated.add(number)
            sheet.append([text_cell(text) if text else None for text in texts])
    with atomic_writer(path) as file:
        book.save(file.buffer)
    truncated.report(f"cut cells in {{rows}} to Excel's {_MAX_CELL_LENGTH:,} characters. A .csv file keeps them whole.")


def _truncate(text: str) -> str:
    """Cut a text to the length of a cell. Excel counts in UTF-16, where an emoji is two characters."""
    if 2 * len(text) <= _MAX_CELL_LENGTH:
        return text
    return text.encode("utf-16-le")[: 2 * _MAX_CELL_LENGTH].decode("utf-16-le", errors="ignore")


def _write_csv(stream: TextIO, rows: Rows, delimiter: str) -> None:
    if stream.isatty():
        rows = [list(map(printable, row)) for row in rows]
    buffer = io.StringIO()  # One write for the batch is faster than one for each row.
    csv.writer(buffer, delimiter=delimiter).writerows(rows)
    stream.write(buffer.getvalue())


def _write_json_lines(stream: TextIO, predictions: Predictions) -> None:
    for records in _json_records(predictions):
        stream.write("\n".join(records) + "\n")


def _write_json_array(stream: TextIO, predictions: Predictions) -> None:
    stream.write("[")
    separator = "\n"
    for records in _json_records(predictions):
        stream.write(separator + ",\n".join(records))
        separator = ",\n"
    stream.write("\n]\n")


def _json_records(predictions: Predictions) -> Iterator[list[str]]:
    """Yield each batch's decisions as JSON objects."""
    # Formatting them by hand is several times as fast as encoding a dictionary for each row.
    encode_label = lru_cache(maxsize=None, typed=True)(json.dumps)
    for _, decisions in predictions:
        yield [
            f'{{"predicted": {encode_label(label)}, "confidence": {confidence or "null"}, "rules": {fired}}}'
            for label, confidence, fired in zip(*decisions, strict=True)
        ]


def _prediction_rows(
    columns: Sequence[str], predictions: Predictions, as_text: Callable[[list[Any]], list[str]]
) -> Iterator[Rows]:
    """Yield the header, and then each batch's rows with their added cells."""
    names = [f"column_{name}" if name == str(number) else name for number, name in enumerate(columns, 1)]
    yield [as_text(names + [_unused_name(name, names) for name in _ADDED_COLUMNS])]
    for batch, decisions in predictions:
        yield [
            [*as_text([*cells, label]), f"{confidence:.4f}" if confidence else "", " ".join(map(_rule_number, fired))]
            for cells, label, confidence, fired in zip(batch.rows, *decisions, strict=True)
        ]


@cache
def _rule_number(index: int) -> str:
    # "#1 #3" stays text in a spreadsheet, where "1 3", "1,3" or "1-3" may become a number or a date.
    return f"#{index + 1}"


def _unused_name(name: str, columns: list[str]) -> str:
    """Return ``predicted_2`` where there is a ``predicted`` already."""
    taken = set(map(name_key, columns))
    candidates = [name, *(f"{name}_{number}" for number in range(2, len(columns) + 2))]
    return next(candidate for candidate in candidates if candidate not in taken)


def _as_text(cells: Iterable[Any]) -> list[str]:
    return [cell if type(cell) is str else cell_text(cell) for cell in cells]


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _SIGNED_NUMBER.fullmatch(text)


@contextmanager
def _open_output(path: str | None) -> Iterator[TextIO]:
    """Open a file or standard output, with line ends left as they are written."""
    if path is not None:
        with atomic_writer(path) as file:
            yield file
        return
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(newline="")
    yield sys.stdout


def _mark_as_utf8(stream: TextIO) -> None:
    """Start a new file with the byte-order mark by which Excel knows UTF-8. Pipes and logs are better off without."""
    status = _file_status(stream)
    if status and status.st_size == 0:
        stream.write("\ufeff")


def _file_status(file: str | TextIO) -> os.stat_result | None:
    """Return the status of the regular file behind a path or a stream, if there is one."""
    try:
        status = os.stat(file if isinstance(file, str) else file.fileno())
    except (OSError, ValueError, AttributeError):
        return None
    return status if stat.S_ISREG(status.st_mode) else None
