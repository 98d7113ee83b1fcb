"""CSV and its kin. Python's reader does the work, strictly; a row that it refuses is mended in the open or refused."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from gpboolean.corpus import limits
from gpboolean.corpus.corpus import Source
from gpboolean.corpus.decoding import Text
from gpboolean.corpus.dialect import Trial
from gpboolean.corpus.layout import grid_table
from gpboolean.corpus.options import Options, option
from gpboolean.corpus.table import Row, Table, Tally
from gpboolean.utils.errors import InputError

_LINES_TO_JUDGE = 100


def read_delimited(source: Source, text: Text, trial: Trial, options: Options) -> Table:
    """Read a file in the dialect of the trial."""
    delimiter, quote = trial.dialect.delimiter, trial.dialect.quote
    source = replace(source, format="tsv" if delimiter == "\t" else "csv", delimiter=delimiter, quote=quote)
    return grid_table(source, _Reader(text, trial, options).rows(), options)


class _Reader:
    """Keeps the lines of the current row, so that it can go back when a stray quote has swallowed other rows."""

    def __init__(self, text: Text, trial: Trial, options: Options) -> None:
        self.name, self.lines = text.name, text.lines()
        self.dialect, self.width = trial.dialect, trial.width
        self.categories = trial.categories()
        self.quotes = "\"'" if options.quote is None else options.quote
        self.trust_quotes = options.quote is not None
        self.ends_in_prose = _ends_in_prose(trial)
        self.taken: list[str] = []
        self.returned: deque[str] = deque()
        self.started = False
        self.lines_above = trial.lines_above
        self.mended, self.short = Tally(), Tally()

    def rows(self) -> Iterator[Row]:
        titles = self._titles()
        yield from enumerate(titles, 1)
        line, taken, width = len(titles) + 1, self.taken, self.width
        # Each turn parses rows until the file ends, or until one goes wrong; that one's first line is then mended.
        while True:
            try:
                for cells in self.dialect.reader(self._feed()):
                    if len(cells) == width and len(taken) == 1:
                        self.started = True
                    elif len(taken) > 1 and self._swallowed():
                        break
                    else:
                        cells = self._uneven(line, cells)
                    yield line, cells
                    line += len(taken)
                    taken.clear()
                else:
                    break
            except csv.Error as error:
                self._refuse_if_unfinished(line, error)
            yield line, self._first_line_alone(line)
            line += 1
        fix = f"Check them, or set {option('quote')}."
        self.mended.report(self.name, f"read stray quotes or delimiters as text in {{rows}}. {fix}")
        self.short.report(self.name, "found too few cells in {rows}. The file may be cut off, or a text broken in two.")

    def _titles(self) -> list[list[str]]:
        """The lines above the header, each as one cell, since they follow no dialect."""
        titles, left = [], self.lines_above
        while left:
            title = next(self.lines).strip()
            left -= bool(title)
            titles.append([title.strip(self.dialect.delimiter)])
        return titles

    def _feed(self) -> Iterator[str]:
        taken, returned = self.taken, self.returned
        while returned:
            taken.append(returned.popleft())
            yield taken[-1]
        for line in self.lines:
            taken.append(line)
            yield line

    def _refuse_if_unfinished(self, line: int, error: csv.Error) -> None:
        if self._swallowed():
            return
        if "limit" in str(error):
            raise limits.too_long(f"{self.name}, line {line}") from error
        if "end of data" in str(error) and (len(self.taken) > 1 or not self.taken[0].endswith(("\r", "\n"))):
            raise InputError(
                f"{self.name} ends inside the quote that opens on line {line}, so it seems to be cut off. "
                f"Save it again, or add {option('quote', 'none')} if its quotes are plain text."
            ) from error

    def _swallowed(self) -> bool:
        """Whether the lines that a quote has joined are mostly whole rows, label and all."""
        if self.trust_quotes or len(self.taken) < 2:
            return False
        rows = [line.split(self.dialect.delimiter) for line in self.taken[:_LINES_TO_JUDGE] if line.strip()]
        whole = [list(map(str.strip, row)) for row in rows if len(row) == self.width]
        if len(rows[0]) < self.width or len(whole) < 2 or 2 * len(whole) <= len(rows):
            return False
        if self.dialect.delimiter == "\t" and len(whole) == len(rows) > 2 and all(map(all, whole)):
            return True
        return any(sum(row[at] in known for row in whole) > 0.8 * len(whole) for at, known in self.categories.items())

    def _first_line_alone(self, line: int) -> list[str]:
        first, *others = self.taken
        self.returned.extendleft(reversed(others))
        self.taken.clear()
        return self._mend(line, first.rstrip("\r\n"))

    def _uneven(self, line: int, cells: list[str]) -> list[str]:
        if len(cells) <= 1 and "".join(cells).strip() in ("", "```"):
            return []
        if len(cells) < self.width and self.started:
            self.short.add(line)
        if len(cells) <= self.width or not "".join(cells[self.width :]).strip():
            return cells[: self.width]
        return self._mend(line, "".join(self.taken).rstrip("\r\n"))

    def _mend(self, line: int, record: str) -> list[str]:
        """Split a record in whichever way gives the table's number of cells."""
        delimiter = self.dialect.delimiter
        plain = record.split(delimiter)
        ways = [*(_split_loosely(record, delimiter, quote) for quote in self.quotes), plain]
        if delimiter != "\t":
            ways.append(re.split(f"{re.escape(delimiter)}(?! )", record))
        if self.ends_in_prose:
            ways.append(record.split(delimiter, self.width - 1))
        for cells in ways:
            if len(cells) == self.width:
                if delimiter != " ":
                    self.mended.add(line)
                return cells
        if len(plain) < self.width or (not self.started and record.startswith("#")):
            return self._uneven(line, plain[: self.width - 1])
        raise InputError(
            f"{self.name}, line {line}: {len(plain)} cells where the table has {self.width}. Put the text that holds "
            f"{delimiter!r} in double quotes, or say how the file is written with "
            f"{option('delimiter')} and {option('quote')}."
        )


def _ends_in_prose(trial: Trial) -> bool:
    """Whether the last column is the only one with running text, so that any surplus cells must be part of it."""
    words = [sum(len(cell.split()) for cell in column) / len(column) for column in zip(*trial.rows, strict=True)]
    return trial.dialect.delimiter == " " or (bool(words) and words[-1] > 2 and max(words[:-1], default=0) < 2)


def _split_loosely(record: str, delimiter: str, quote: str) -> list[str]:
    """Split as a person would: a quote closes a cell only where a delimiter or the end of the line comes next."""
    mark = re.escape(delimiter)
    closing = re.compile(rf"{quote} *(?={mark}|\Z)")
    opening = re.compile(f" *{quote}")
    cells, start, closable = [], 0, True
    while start <= len(record):
        opened = opening.match(record, start) if closable else None
        if opened and (closed := closing.search(record, opened.end())):
            cells.append(record[opened.end() : closed.start()].replace(2 * quote, quote))
            end = closed.end()
        else:
            closable = closable and not opened
            end = found if (found := record.find(delimiter, start)) >= 0 else len(record)
            cells.append(record[start:end])
        start = end + len(delimiter)
    return cells
