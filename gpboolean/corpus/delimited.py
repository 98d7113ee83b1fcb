"""CSV and its kin, through ``csv`` in strict mode. A row that it refuses is repaired with a notice, or refused."""

import csv
import re
from collections import deque
from collections.abc import Iterator

from gpboolean.corpus.corpus import Source
from gpboolean.corpus.dialect import DELIMITER_BY_SUFFIX, Dialect, Parse, detect_dialect
from gpboolean.corpus.files import File, too_long
from gpboolean.corpus.header import grid_table
from gpboolean.corpus.lines import one_column_table, read_lines
from gpboolean.corpus.table import Row, RowTally, Table
from gpboolean.utils.errors import InputError

SUFFIXES = tuple(DELIMITER_BY_SUFFIX)

_LINES_TO_JUDGE = 100


def read_delimited(file: File) -> Table:
    """Read delimited text, or a document from each line if it has no columns."""
    sample = detect_dialect(file)
    if sample is not None:
        dialect = sample.dialect
        format = "tsv" if dialect.delimiter == "\t" else "csv"
        source = Source(file.name, format, file.encoding, dialect.delimiter, dialect.quote)
        return grid_table(source, _RowReader(file, sample).rows(), file.options)
    claims_csv = file.options.format == "csv" or file.suffix in SUFFIXES
    if claims_csv and file.options.quote != "" and _is_valid_csv(file):
        return one_column_table(file, _one_column_rows(file), "csv")
    return read_lines(file)


def _is_valid_csv(file: File) -> bool:
    try:
        deque(Dialect(",").reader(file.lines()), maxlen=0)
    except csv.Error:
        return False
    return True


def _one_column_rows(file: File) -> Iterator[Row]:
    line = 1
    for cells in Dialect(",").reader(file.lines()):
        cell = ",".join(cells)
        yield line, [cell]
        line += 1 + max(cell.count("\n"), cell.count("\r"))


class _RowReader:
    """Keeps the lines of the current row, so that it can go back when a stray quote has swallowed other rows.

    One dialect for the whole file is not enough: a file written by hand or by ``print`` is wrong in only a few rows,
    which may lie far past any sample.
    """

    def __init__(self, file: File, sample: Parse) -> None:
        self.name = file.name
        self.given_quote = file.options.quote
        self.sample = sample
        self.dialect = sample.dialect
        self.width = sample.width
        self.categories = sample.categories()
        self.ends_in_prose = sample.dialect.delimiter == " " or sample.ends_in_prose()
        self.lines = file.lines()
        self.row_lines: list[str] = []
        self.pushed_back: deque[str] = deque()
        self.in_table = False
        self.repaired = RowTally(file.name)
        self.short = RowTally(file.name)
        self.pasted = RowTally(file.name)
        # Tab-separated files seldom quote at all, so there two stray quotes are likelier than a text that holds rows.
        self.is_valid = sample.fit == 1 and sample.dialect.delimiter != "\t"

    def rows(self) -> Iterator[Row]:
        """Yield the titles, each as one cell since they follow no dialect, and then the rows."""
        for line in range(1, self.sample.title_lines + 1):
            yield line, [next(self.lines).strip().strip(self.dialect.delimiter)]
        line = self.sample.title_lines + 1
        row_lines = self.row_lines
        # Each turn parses rows until the file ends, or until one goes wrong; that one's first line is then repaired.
        while True:
            try:
                for cells in self.dialect.reader(self._feed()):
                    if len(cells) == self.width and len(row_lines) == 1:
                        self.in_table = True
                    elif self._has_swallowed_rows():
                        if not (self.is_valid and len(cells) == self.width):
                            break
                        self.pasted.add(line)
                    else:
                        cells = self._fit_to_width(line, cells)
                    yield line, cells
                    line += len(row_lines)
                    row_lines.clear()
                else:
                    break
            except csv.Error as error:
                if not self._has_swallowed_rows():
                    self._refuse_if_unfinished(line, error)
            first, *others = row_lines
            self.pushed_back.extendleft(reversed(others))
            row_lines.clear()
            yield line, self._repair(line, first)
            line += 1
        self.repaired.report("read stray quotes or delimiters as text in {rows}. Check them, or set `quote`.")
        self.pasted.report(
            "kept lines that look like rows inside the quotes of {rows}. If they are, add `quote='none'`."
        )
        self.short.report("found too few cells in {rows}. The file may be cut off, or a text broken in two.")

    def _feed(self) -> Iterator[str]:
        while self.pushed_back:
            self.row_lines.append(self.pushed_back.popleft())
            yield self.row_lines[-1]
        for line in self.lines:
            self.row_lines.append(line)
            yield line

    def _has_swallowed_rows(self) -> bool:
        """Tell whether the lines that a quote has joined are mostly whole rows, label and all."""
        if len(self.row_lines) < 2 or self.given_quote is not None:
            return False
        rows = [line.split(self.dialect.delimiter) for line in self.row_lines[:_LINES_TO_JUDGE] if line.strip()]
        whole = [list(map(str.strip, row)) for row in rows if len(row) == self.width]
        if len(whole) < 2 or 2 * len(whole) <= len(rows) or len(rows[0]) < self.width:
            return False
        if self.dialect.delimiter == "\t" and len(whole) == len(rows) > 2 and all(map(all, whole)):
            return True
        return any(
            sum(row[position] in values for row in whole) > 0.8 * len(whole)
            for position, values in self.categories.items()
        )

    def _refuse_if_unfinished(self, line: int, error: csv.Error) -> None:
        if "limit" in str(error):
            raise too_long(f"{self.name}, line {line}") from error
        is_one_whole_line = len(self.row_lines) == 1 and self.row_lines[0].endswith(("\r", "\n"))
        if "end of data" in str(error) and not is_one_whole_line:
            raise InputError(
                f"{self.name} ends inside the quote that opens on line {line}, so it seems to be cut off. "
                "Save it again, or add `quote='none'` if its quotes are plain text."
            ) from error

    def _fit_to_width(self, line: int, cells: list[str]) -> list[str]:
        if len(cells) <= 1 and "".join(cells).strip() in ("", "```"):
            return []
        if len(cells) < self.width and self.in_table:
            self.short.add(line)
        if "".join(cells[self.width :]).strip():
            return self._repair(line, "".join(self.row_lines))
        return cells[: self.width]

    def _repair(self, line: int, record: str) -> list[str]:
        """Split a record in whichever way gives the table's number of cells."""
        record = record.rstrip("\r\n")
        delimiter = self.dialect.delimiter
        quotes = "\"'" if self.given_quote is None else self.given_quote
        plain = record.split(delimiter)
        splits = [_split_leniently(record, delimiter, quote) for quote in quotes]
        splits.append(plain)
        if delimiter != "\t":
            splits.append(re.split(f"{re.escape(delimiter)}(?! )", record))  # In prose a space follows.
        if self.ends_in_prose:
            splits.append(record.split(delimiter, self.width - 1))
        for cells in splits:
            if len(cells) == self.width:
                if delimiter != " ":
                    self.repaired.add(line)
                return cells
        if len(plain) < self.width or (not self.in_table and record.startswith("#")):
            return self._fit_to_width(line, plain[: self.width - 1])
        raise InputError(
            f"{self.name}, line {line}: {len(plain)} cells where the table has {self.width}. Put the text that holds "
            f"{delimiter!r} in double quotes, or say how the file is written with `delimiter` and `quote`."
        )


def _split_leniently(record: str, delimiter: str, quote: str) -> list[str]:
    """Split as a person would: a quote closes a cell only where a delimiter or the end of the line comes next."""
    opening = re.compile(f" *{quote}")
    closing = re.compile(rf"{quote} *(?={re.escape(delimiter)}|\Z)")
    cells = []
    start = 0
    may_close = True  # Searching again after one failure would take quadratic time.
    while start <= len(record):
        opened = opening.match(record, start) if may_close else None
        closed = closing.search(record, opened.end()) if opened else None
        if opened and closed:
            end = closed.end()
            cells.append(record[opened.end() : closed.start()].replace(2 * quote, quote))
        else:
            may_close = may_close and not opened
            end = record.find(delimiter, start)
            if end < 0:
                end = len(record)
            cells.append(record[start:end])
        start = end + len(delimiter)
    return cells
