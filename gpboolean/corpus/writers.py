"""Writing predictions and other tables as CSV, JSON or a workbook, so that a spreadsheet shows users' text as it is."""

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

from gpboolean.corpus.batches import BatchAnswers, RowBatch
from gpboolean.corpus.header import name_key
from gpboolean.corpus.table import RowTally, cell_text
from gpboolean.utils.errors import InputError
from gpboolean.utils.file_kinds import FORMAT_SUFFIXES, FileKind, notify_if_misnamed
from gpboolean.utils.files import atomic_writer, check_output
from gpboolean.utils.labels import Label
from gpboolean.utils.printable import printable

Predictions = Iterable[tuple[RowBatch, BatchAnswers]]
Rows = list[list[Any]]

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
        raise InputError(f"gpboolean does not write {suffix} files. Name a .csv, .tsv, .json, .jsonl or .xlsx file.")
    if not as_json:
        return _FORMAT_BY_SUFFIX.get(suffix, "csv")
    if suffix == ".xlsx":
        raise InputError("A workbook cannot hold JSON. Leave out `json`, or name a .jsonl file.")
    notify_if_misnamed(path or "", "a line of JSON for each row, as `json` asks", *_JSON_LINES_SUFFIXES)
    return "jsonl"


def check_destination(path: str | None, inputs: Sequence[str], kind: FileKind) -> None:
    """Refuse an output that `check_output` refuses, or that is also an input through the shell's redirection."""
    if path is not None:
        check_output(path, kind, inputs)
    target = _file_status(sys.stdout if path is None else path)
    for name in inputs:
        source = _file_status(sys.stdin if name == "-" else name)
        if target and source and os.path.samestat(target, source):
            raise InputError(f"Cannot write to {path or name}: it is also an input. Choose another name.")


def write_predictions(
    path: str | None, format: str, columns: Sequence[str], predictions: Predictions, labels: Sequence[Label] = ()
) -> None:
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
    labels : sequence, optional
        The labels whose probabilities the predictions hold.
    """
    rows = _prediction_rows(columns, labels, predictions, _as_text if format == "xlsx" else escape_formulas)
    _write(path, format, "predictions", rows, _json_records(labels, predictions))


def write_rows(
    path: str | None,
    format: str,
    header: Sequence[str],
    batches: Iterable[Rows],
    title: str,
    n_texts: int | None = None,
) -> None:
    """Write batches of rows of text, numbers and None, as `write_predictions` does. In JSON each is an object.

    `title` names a workbook's sheet. `n_texts` says that only so many of the first columns can hold text.
    """
    end = len(header) if n_texts is None else n_texts
    if format == "xlsx":
        cells = chain([[list(header)]], batches)
    else:
        escaped = ([escape_formulas(row[:end]) + row[end:] for row in rows] for rows in batches)
        cells = chain([[escape_formulas(header)]], escaped)
    records = ([json.dumps(dict(zip(header, row, strict=True))) for row in rows] for rows in batches)
    _write(path, format, title, cells, records)


def _write(path: str | None, format: str, title: str, cells: Iterable[Rows], records: Iterable[list[str]]) -> None:
    """Write batches of `cells` as a table, or of `records` as JSON. Only those that the format needs are read."""
    if path and format == "xlsx":
        with atomic_writer(path) as file:
            file.buffer.write(workbook_bytes(path, chain.from_iterable(cells), title))
        return
    with _open_output(path) as stream:
        if format == "jsonl":
            _write_json_lines(stream, records)
        elif format == "json":
            _write_json_array(stream, records)
        else:
            _mark_as_utf8(stream)
            for rows in cells:
                _write_csv(stream, rows, delimiter="\t" if format == "tsv" else ",")


def header_with(columns: Sequence[str], added: Iterable[str]) -> list[str]:
    """Return the names of an input's columns, and then of added ones, which give way to those."""
    names = [f"column_{name}" if name == str(number) else name for number, name in enumerate(columns, 1)]
    return names + [unused_name(name, names) for name in added]


def unescape_formula(text: str) -> str:
    """Take off the apostrophe that keeps a spreadsheet from running a cell."""
    bare = text.lstrip("'")
    return text if escape_formulas([bare]) == [bare] else text.removeprefix("'")


def escape_formulas(cells: Iterable[Any]) -> list[str]:
    """Return cells as text, with an apostrophe before each that a spreadsheet would run as a formula."""
    return [f"'{text}" if text[:1] in _FORMULA_INITIALS and _is_formula(text) else text for text in _as_text(cells)]


def workbook_bytes(
    path: str, rows: Iterable[list[Any]], title: str, widths: Sequence[int] = (), notes: Sequence[str] = ()
) -> bytes:
    """Return an xlsx file for `path`, of one sheet with that title. A string stays text, and a number is a number.

    Columns that are given `widths`, in characters, wrap their text below a header that stays in view. 0 hides one.
    `notes` become comments on the header's cells.
    """
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.comments import Comment
    from openpyxl.styles import Alignment

    def make_cell(value: Any) -> Any:
        cell = WriteOnlyCell(sheet, value)
        if isinstance(value, str):
            cell.data_type = "s"  # openpyxl takes "=1+1" for a formula, and "#N/A" for an error.
        if widths:
            cell.alignment = Alignment(vertical="top", wrap_text=True)
            cell.number_format = "@" if isinstance(value, str) else "0.00" if isinstance(value, float) else "General"
        return cell

    book = Workbook(write_only=True)
    truncated = RowTally(path, "row")
    with closing(book.create_sheet(title)) as sheet:
        if widths:
            _lay_out(sheet, widths)
        for number, row in enumerate(rows, 1):
            if number > _MAX_ROWS or len(row) > _MAX_COLUMNS:
                limits = f"{_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns"
                raise InputError(f"Cannot write {path}: a sheet holds at most {limits}. Name a .csv file.")
            escaped = [_escape_xml(value) if isinstance(value, str) else value for value in row]
            values = [_truncate(value) if isinstance(value, str) else value for value in escaped]
            if values != escaped:
                truncated.add(number)
            cells = [None if value in ("", None) else make_cell(value) for value in values]
            if number == 1:
                for cell, note in zip(filter(None, cells), notes, strict=False):
                    cell.comment = Comment(note, "gpboolean", height=110, width=340)
            sheet.append(cells)
    # An archive that met a full disk would complain of it once more when it is collected.
    content = io.BytesIO()
    book.save(content)
    truncated.report(f"cut cells in {{rows}} to Excel's {_MAX_CELL_LENGTH:,} characters. A .csv file keeps them whole.")
    return content.getvalue()


def write_table(file: TextIO, rows: Rows, delimiter: str = ",") -> None:
    """Write rows, whose text has been through `escape_formulas`, as CSV."""
    _mark_as_utf8(file)
    _write_csv(file, rows, delimiter)


def _lay_out(sheet: Any, widths: Sequence[int]) -> None:
    from openpyxl.utils import get_column_letter

    sheet.freeze_panes = "A2"
    for number, width in enumerate(widths, 1):
        column = sheet.column_dimensions[get_column_letter(number)]
        column.hidden = not width
        column.width = width or 200  # A narrow one, even if hidden, would make its rows tall.


def _escape_xml(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _truncate(text: str) -> str:
    """Cut a text to the length of a cell. Excel counts in UTF-16, where an emoji is two characters."""
    if 2 * len(text) <= _MAX_CELL_LENGTH:
        return text
    return text.encode("utf-16-le")[: 2 * _MAX_CELL_LENGTH].decode("utf-16-le", errors="ignore")


def _write_csv(stream: TextIO, rows: Rows, delimiter: str) -> None:
    if stream.isatty():
        rows = [[printable(cell_text(cell)) for cell in row] for row in rows]
    buffer = io.StringIO()  # One write for the batch is faster than one for each row.
    csv.writer(buffer, delimiter=delimiter).writerows(rows)
    stream.write(buffer.getvalue())


def _write_json_lines(stream: TextIO, batches: Iterable[list[str]]) -> None:
    for records in batches:
        stream.write("\n".join(records) + "\n")


def _write_json_array(stream: TextIO, batches: Iterable[list[str]]) -> None:
    stream.write("[")
    separator = "\n"
    for records in batches:
        stream.write(separator + ",\n".join(records))
        separator = ",\n"
    stream.write("\n]\n")


def _json_records(labels: Sequence[Label], predictions: Predictions) -> Iterator[list[str]]:
    """Yield each batch's decisions as JSON objects."""
    # Formatting them by hand is several times as fast as encoding a dictionary for each row.
    encode_label = lru_cache(maxsize=None, typed=True)(json.dumps)
    for _, decisions in predictions:
        answers = [json.dumps(label) if type(label) is list else encode_label(label) for label in decisions.labels]
        records = [
            f'{{"predicted": {answer}, "confidence": {confidence or "null"}, "rules": {fired}}}'
            for answer, confidence, fired in zip(answers, decisions.confidences, decisions.fired, strict=True)
        ]
        for row, values in enumerate(decisions.probabilities or ()):
            by_label = values and dict(zip(labels, values, strict=True))
            records[row] = f'{records[row][:-1]}, "probabilities": {json.dumps(by_label)}}}'
        yield records


def _prediction_rows(
    columns: Sequence[str], labels: Sequence[Label], predictions: Predictions, as_text: Callable[[list[Any]], list[str]]
) -> Iterator[Rows]:
    """Yield the header, and then each batch's rows with their added cells. Probabilities are numbers, to sort by."""
    yield [as_text(header_with(columns, [*_ADDED_COLUMNS, *(f"probability_{label}" for label in labels)]))]
    for batch, decisions in predictions:
        answers = [_joined(label) if type(label) is list else label for label in decisions.labels]
        rows: Rows = [
            [*as_text([*cells, label]), f"{confidence:.4f}" if confidence else "", " ".join(map(_rule_number, fired))]
            for cells, label, confidence, fired in zip(
                batch.rows, answers, decisions.confidences, decisions.fired, strict=True
            )
        ]
        for row, values in zip(rows, decisions.probabilities or (), strict=False):
            row += [""] * len(labels) if values is None else [round(value, 6) for value in values]
        yield rows


def _joined(labels: list[Label]) -> str:
    """Write several labels in one cell, as the readers take them back."""
    texts = _as_text(labels)
    return cell_text(labels) if any("|" in text for text in texts) else "|".join(texts)


@cache
def _rule_number(index: int) -> str:
    # "#1 #3" stays text in a spreadsheet, where "1 3", "1,3" or "1-3" may become a number or a date.
    return f"#{index + 1}"


def unused_name(name: str, columns: Sequence[str]) -> str:
    """Return ``predicted_2`` where there is a ``predicted`` already."""
    taken = set(map(name_key, columns))
    candidates = [name, *(f"{name}_{number}" for number in range(2, len(columns) + 2))]
    return next(candidate for candidate in candidates if name_key(candidate) not in taken)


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
