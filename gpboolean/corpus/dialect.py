"""Which delimiter and quote a text file uses, and whether it has columns at all."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from gpboolean.corpus.files import MAX_RECORD_CHARACTERS, File, too_long
from gpboolean.corpus.header import as_grid, find_named_header, is_certain_name, is_familiar_name
from gpboolean.corpus.table import NUMBER, are_categories

DELIMITER_BY_SUFFIX = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}

#: The number of a row's first line, its cells, the lines that it spans, and whether it has a stray quote.
Record = tuple[int, list[str], list[str], bool]

# The ones that are rarer in prose come first.
_DELIMITERS = "\t;|,"
_ROWS_TO_JUDGE = 100
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
_SINGLE_QUOTED = re.compile(r"'.*'", re.DOTALL)


@dataclass(frozen=True)
class Dialect:
    """How a line splits into cells. An empty `quote` means that quotes are plain text."""

    delimiter: str
    quote: str = '"'
    escape: str | None = None
    skips_spaces: bool = True

    def records(self, file: File) -> Iterator[Record]:
        """Yield the rows as ``csv`` reads them, except that a line with a stray quote splits at every delimiter."""
        unread = file.lines()
        pushed_back: deque[str] = deque()
        lines: list[str] = []

        def feed() -> Iterator[str]:
            while pushed_back:
                lines.append(pushed_back.popleft())
                yield lines[-1]
            for line in unread:
                lines.append(line)
                yield line

        # Tab-separated files seldom quote at all, so there two stray quotes are likelier than a text that holds rows.
        distrusts_quotes = self.delimiter == "\t" and file.options.quote is None
        number = 1
        while True:
            try:
                for cells in self._reader(feed()):
                    if distrusts_quotes and len(lines) > 1 and self.are_rows(lines, len(cells)):
                        break
                    yield number, cells, lines, False
                    number += len(lines)
                    lines = []
                else:
                    return
            except csv.Error as error:
                if "limit" in str(error):
                    raise too_long(f"{file.name}, line {number}") from error
            stray, *swallowed = lines
            yield number, stray.rstrip("\r\n").split(self.delimiter), [stray], True
            number += 1
            lines = []
            pushed_back.extendleft(reversed(swallowed))

    def are_rows(self, lines: list[str], width: int) -> bool:
        """Tell whether the lines that a quote joins would each be a row of that width without it."""
        rows = (line.split(self.delimiter) for line in lines if line.strip())
        return width > 1 and all(len(cells) == width and cells[0] for cells in rows)

    def _reader(self, lines: Iterable[str]) -> Any:
        if len(self.delimiter) > 1:
            return (line.rstrip("\r\n").split(self.delimiter) for line in lines)
        # The limit belongs to the process, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=self.skips_spaces,
            strict=True,
        )


def detect_dialect(file: File) -> Dialect | None:
    """Return a file's dialect, or None if it has no columns."""
    dialect = _delimiter_and_quote(file)
    if dialect is None:
        return None
    # Spaces before a cell are its own, unless they pad the rows or stand before a quote.
    exact = replace(dialect, skips_spaces=False)
    rows = [cells for _, cells, _, _ in _first_records(file, exact)]
    is_padded = 2 * sum(cells[-1].startswith(" ") for cells in rows) > len(rows)
    has_padded_quote = any(cell.startswith(f" {dialect.quote}") for cells in rows for cell in cells)
    return dialect if dialect.quote and (is_padded or has_padded_quote) else exact


def _delimiter_and_quote(file: File) -> Dialect | None:
    """Take what the user gave, and ask CleverCSV for the rest unless the file is plain RFC 4180."""
    options = file.options
    hint = _EXCEL_HINT.fullmatch(next(file.lines()))
    quotes = ['"', "'"] if options.quote is None else [options.quote]
    quote = quotes[0]
    if given := options.delimiter or ("\t" if options.format == "tsv" else hint and hint[1]):
        delimiters = [given]
    else:
        delimiters = [mark for mark in _DELIMITERS if any(_is_table(file, Dialect(mark, each)) for each in quotes)]
    if not delimiters:
        return None
    even = [mark for mark in delimiters if len(mark) > 1 or _is_even(file, Dialect(mark, quote))]
    if len(even) == 1:
        return Dialect(even[0], quote)
    import clevercsv

    # Only the marks between words tell a dialect, and CleverCSV is slow on long words and refuses NUL.
    found = clevercsv.Detector().detect(re.sub(r"[\w\0][\w\0 ]*", "a", file.start), delimiters=delimiters)
    if found is None or not found.delimiter:
        return Dialect(delimiters[0], quote)
    # Where it sees no quotes, later rows may still need the usual ones.
    if options.quote is None and found.quotechar == "'":
        quote = "'"
    return Dialect(found.delimiter, quote, "\\" if found.escapechar == "\\" and found.quotechar == quote else None)


def _first_records(file: File, dialect: Dialect) -> Iterator[Record]:
    """Yield the rows that hold something, as far as CleverCSV is shown them."""
    size = 0
    for record in dialect.records(file):
        _, cells, lines, _ = record
        if any(cells):
            yield record
        size += sum(map(len, lines))
        if size > len(file.start):
            return


def _is_even(file: File, dialect: Dialect) -> bool:
    """Tell whether the first rows have one length, and no quotes that are stray or were left round the cells."""
    records = list(_first_records(file, dialect))
    lengths = {len(cells) for _, cells, _, _ in records}
    n_quoted = sum(any(map(_SINGLE_QUOTED.fullmatch, cells)) for _, cells, _, _ in records)
    has_stray_quote = any(is_stray for _, _, _, is_stray in records)
    return len(lengths) == 1 and not has_stray_quote and 2 * n_quoted < len(records)


def _is_table(file: File, dialect: Dialect) -> bool:
    """Tell a table from prose, which has commas too and in which CleverCSV would find columns."""
    options = file.options
    delimiter = dialect.delimiter
    records = list(islice(_first_records(file, dialect), _ROWS_TO_JUDGE))
    rows = as_grid((number, cells) for number, cells, _, _ in records)
    texts = ["".join(lines) for _, _, lines, _ in records]
    if max(map(len, rows), default=0) < 2 or is_certain_name(texts[0], options.expected_names):
        return False
    header = None if options.header is False else find_named_header(rows, options.expected_names)
    if header == 0 and len(rows[0]) > 1:
        return True
    rows = rows[header:]
    ((width, n_even),) = Counter(map(len, rows)).most_common(1)
    is_expected = delimiter == "\t" or options.format == "csv" or file.suffix in DELIMITER_BY_SUFFIX
    if width < 2 or n_even <= (0.5 if is_expected else 0.8) * len(rows):
        return False
    columns = zip(*(cells for cells in rows if len(cells) == width), strict=True)
    if delimiter == "\t" or header is not None or (is_expected and options.header) or any(map(_holds_codes, columns)):
        return True
    # In prose a space follows the mark, except for a comma in a number or in Chinese.
    n_unspaced = sum(bool(re.search(f'[{delimiter}](?! [^"])', text)) for text in texts)
    return 2 * n_unspaced > len(texts) and (is_expected or delimiter != "," or any(map(is_familiar_name, rows[0])))


def _holds_codes(column: tuple[str, ...]) -> bool:
    """Tell whether a column holds numbers or a few short values, after a first cell that may be its name."""
    values = list(filter(None, column))
    if len(values) > 1 and all(map(NUMBER.fullmatch, values[1:])):
        return True
    return are_categories(values) and sum(len(value.split()) for value in values) <= 3 * len(values)
