"""Which delimiter and quote a text file uses, and whether it has columns at all.

A sample that is valid RFC 4180 is taken as that. CleverCSV is asked about the rest. It names some dialect for any
text, and knows nothing of titles above a table, so each answer is checked by parsing the sample.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from gpboolean.corpus.files import MAX_RECORD_CHARACTERS, File
from gpboolean.corpus.header import find_named_header, is_certain_name, is_familiar_name
from gpboolean.corpus.options import QUOTES, Options
from gpboolean.corpus.table import NUMBER

DELIMITER_BY_SUFFIX = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}

# Of two that fit equally, the one that is rarer in prose wins.
_DELIMITERS = "\t;|,"
_SAMPLE_CHARACTERS = 200_000
_MIN_SAMPLE_ROWS = 50
# CleverCSV is slow, so it sees less.
_CLEVERCSV_CHARACTERS = 20_000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')


@dataclass(frozen=True)
class Dialect:
    """How a line splits into cells. An empty `quote` means that quotes are plain text."""

    delimiter: str
    quote: str = '"'
    escape: str = ""
    is_padded: bool = False

    def reader(self, lines: Iterable[str]) -> Any:
        """Return a ``csv.reader``. A misplaced quote raises ``csv.Error``, after which reading can go on."""
        if len(self.delimiter) > 1:
            return (line.rstrip("\r\n").split(self.delimiter) for line in lines)
        # The limit belongs to the process, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape or None,
            skipinitialspace=self.is_padded,
            strict=True,
        )


@dataclass(frozen=True)
class Parse:
    """The first lines of a file under one dialect.

    Attributes
    ----------
    dialect : Dialect
    width : int
        The number of cells in a row.
    fit : float
        The share of lines that are in rows of that width.
    columns : list of list of str
        The cells of those rows that are not empty.
    header : list of str or None
        The row of familiar names, if there is one.
    title_lines : int
        The number of lines above that row.
    first_misfit : int
        The index of the line that starts the first row of another width, or else `title_lines`.
    is_spaced : bool
        Whether a space follows every delimiter, as in prose.
    """

    dialect: Dialect
    width: int
    fit: float
    columns: list[list[str]]
    header: list[str] | None
    title_lines: int
    first_misfit: int
    is_spaced: bool

    def categories(self) -> dict[int, set[str]]:
        """Return the values of each column that repeats a few short ones."""
        return {
            position: set(values)
            for position, values in enumerate(self.columns)
            if len(values) >= max(3, 1.5 * len(set(values))) and _mean_words(values) <= 3
        }

    def has_typed_column(self) -> bool:
        """Tell whether a column holds numbers or categories, which prose split at its commas would not."""
        has_numbers = any(len(values) > 1 and all(map(NUMBER.fullmatch, values[1:])) for values in self.columns)
        return has_numbers or bool(self.categories())

    def ends_in_prose(self) -> bool:
        """Tell whether only the last column has running text, so that any surplus cells must be part of it."""
        words = list(map(_mean_words, self.columns))
        return bool(words) and words[-1] > 2 and max(words[:-1], default=0) < 2

    def score(self) -> float:
        """Return the fit, less a penalty where nearly every cell of a column is still inside quotes."""
        for values in self.columns:
            quoted = sum(len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" for value in values)
            if quoted > max(1, 0.8 * len(values)):
                return self.fit - 0.4
        return self.fit if self.width > 1 else self.fit - 1


def detect_dialect(file: File) -> Parse | None:
    """Return the first lines under the dialect that fits them best, or None where they have no columns."""
    options = file.options
    lines = _sample_lines(file)
    hint = _EXCEL_HINT.fullmatch(lines[0])
    given = options.delimiter or ("\t" if options.format == "tsv" else None)
    if given is None and hint:
        given = hint[1]
    text = "".join(lines)
    delimiters = [given] if given else [delimiter for delimiter in _DELIMITERS if delimiter in text]
    quote = '"' if options.quote is None else options.quote
    parses = {delimiter: _parse(lines, Dialect(delimiter, quote), options) for delimiter in delimiters}
    best = _best_table(file, lines, parses, given)
    if best is not None and best.score() == 1:
        return best
    if best is not None:
        # The evidence for another dialect starts at the first row that does not fit, which may come late.
        text = "".join(lines[best.first_misfit :] + lines[best.title_lines : best.first_misfit])
    for dialect in _other_dialects(text, delimiters, options.quote):
        parse = _parse(lines, dialect, options)
        parses[dialect.delimiter] = max(parses[dialect.delimiter], parse, key=Parse.score)
    return _best_table(file, lines, parses, given)


def _other_dialects(text: str, delimiters: list[str], given_quote: str | None) -> Iterator[Dialect]:
    """Yield the dialect that CleverCSV detects, and those with a space before each quote, which it lacks."""
    delimiters = [delimiter for delimiter in delimiters if len(delimiter) == 1]
    marks = re.escape("".join(delimiters))
    # Where no cell starts with a quote, all ways of quoting give the same cells.
    if not delimiters or not re.search(rf"""(^|[\r\n{marks}] *)["']""", text):
        return
    import clevercsv

    sample = text[:_CLEVERCSV_CHARACTERS].replace("\0", " ")  # CleverCSV refuses NUL.
    if len(sample) < len(text):
        sample = sample[: max(sample.rfind("\n"), sample.rfind("\r"))]
    # CleverCSV's search for URLs takes seconds on a long run without spaces, as in Chinese.
    sample = re.sub(rf"""[^\s{marks}"'\\]{{30,}}""", "word", sample)
    dialects = [Dialect(delimiter, '"' if given_quote is None else given_quote) for delimiter in delimiters]
    found = clevercsv.Detector().detect(sample, delimiters=delimiters)
    if found and found.delimiter in delimiters and found.quotechar in QUOTES.values():
        quote = (found.quotechar or "") if given_quote is None else given_quote
        dialects.append(Dialect(found.delimiter, quote, escape="\\" if found.escapechar == "\\" else ""))
        yield dialects[-1]
    for dialect in dialects:
        if dialect.quote and dialect.delimiter not in "\t " and f"{dialect.delimiter} {dialect.quote}" in text:
            yield replace(dialect, is_padded=True)


def _best_table(file: File, lines: list[str], parses: dict[str, Parse], given_delimiter: str | None) -> Parse | None:
    if given_delimiter:
        return parses[given_delimiter]
    has_header = any(parse.header for parse in parses.values())
    if not has_header and is_certain_name(lines[0], file.options.expected_names):
        return None  # The whole first line is the name of the only column.
    return max((parse for parse in parses.values() if _is_table(parse, file)), key=_rank, default=None)


def _rank(parse: Parse) -> tuple[float, bool, float]:
    header_bonus = 0.5 if parse.header else 0
    return round(parse.fit + header_bonus, 1), parse.has_typed_column(), parse.fit


def _is_table(parse: Parse, file: File) -> bool:
    """Tell a table from prose, which has commas too. It takes more than even rows, unless the name says CSV."""
    if parse.width < 2:
        return False
    options = file.options
    claims_columns = options.format == "csv" or file.suffix in DELIMITER_BY_SUFFIX
    names = parse.header or []
    if sum(is_familiar_name(name) + is_certain_name(name, options.expected_names) for name in names) > 1:
        return True
    if parse.dialect.delimiter == "\t":
        return parse.fit > 0.5
    if parse.has_typed_column() or (names and not parse.is_spaced):
        return parse.fit > (0.5 if claims_columns else 0.8)
    return claims_columns and parse.fit > 0.8 and (not parse.is_spaced or bool(options.header))


def _sample_lines(file: File) -> list[str]:
    """Return enough lines to judge a file by: up to five times the usual size where its rows are long."""
    lines = []
    size = quotes = rows = 0
    for line in file.lines():
        lines.append(line)
        size += len(line)
        quotes += line.count('"')
        rows += quotes % 2 == 0
        if size > _SAMPLE_CHARACTERS and rows >= _MIN_SAMPLE_ROWS:
            break
        if size > 5 * _SAMPLE_CHARACTERS and len(lines) > 2:
            break
    return lines


def _parse(lines: list[str], dialect: Dialect, options: Options) -> Parse:
    records = list(_split_records(lines, dialect))
    header = None
    title_lines = 0
    if options.header is not False:
        grid = [[cell.strip() for cell in cells] for cells, _, _ in records[:250]]
        start = find_named_header(grid, options.expected_names)
        if start is not None:
            header = grid[start]
            records = records[start:]
            title_lines = records[0][1] if start else 0

    rows = [cells for cells, _, _ in records if cells]
    width = _width(dialect, rows, header)
    fitting_lines = sum(length * _row_fit(dialect, cells, width, bool(header)) for cells, _, length in records)
    fit = fitting_lines / max(1, sum(length for _, _, length in records))
    even_rows = [cells for cells in rows if len(cells) == width]
    columns = [list(filter(None, map(str.strip, column))) for column in zip(*even_rows, strict=True)]
    is_spaced = all(_unspaced_width(dialect, cells) <= 1 for cells in rows)
    first_misfit = next((start for cells, start, _ in records if len(cells) != width), title_lines)
    return Parse(dialect, width, fit, columns, header, title_lines, first_misfit, is_spaced)


def _split_records(lines: list[str], dialect: Dialect) -> Iterator[tuple[list[str], int, int]]:
    """Yield each row's cells, the index of its first line, and its number of lines that are not blank.

    A row that does not parse has no cells.
    """
    end = 0

    def feed() -> Iterator[str]:
        nonlocal end
        for line in lines:
            end += 1
            yield line

    reader = dialect.reader(feed())
    while end < len(lines):
        start = end
        try:
            cells = next(reader)
        except csv.Error as error:
            if "end of data" in str(error) and sum(map(len, lines)) > _SAMPLE_CHARACTERS:
                return  # It is only the sample that ends inside a quote.
            cells = []
        if length := sum(not line.isspace() for line in lines[start:end]):
            yield cells, start, length


def _width(dialect: Dialect, rows: list[list[str]], header: list[str] | None) -> int:
    if header is not None:
        # Rows may all end in a delimiter, or start with R's row names, where the header does not.
        body = rows[1:]
        is_shifted = all(len(row) == _unspaced_width(dialect, row) == len(header) + 1 for row in body)
        return len(header) + 1 if is_shifted and len(body) > 1 else len(header)
    if dialect.delimiter == " ":
        return 2  # A label, and then the text with its own spaces.
    if not rows:
        return 1
    widths = Counter(map(len, rows))
    usual = max(widths, key=lambda width: (widths[width], width))
    unspaced, count = Counter(_unspaced_width(dialect, row) for row in rows).most_common(1)[0]
    return unspaced if unspaced > 1 and count > widths[usual] else usual


def _unspaced_width(dialect: Dialect, cells: list[str]) -> int:
    """Count the cells as if a delimiter that a space follows, as in prose, were text."""
    if dialect.delimiter == "\t":
        return len(cells)
    return len(cells) - sum(cell.startswith(" ") for cell in cells[1:])


def _row_fit(dialect: Dialect, cells: list[str], width: int, has_header: bool) -> float:
    """Score 1 for a row of the right width, nearly that for one that can be repaired, and a little for a short one."""
    if len(cells) == width:
        return 1
    if len(cells) > width:
        is_repairable = _unspaced_width(dialect, cells) == width or not any(cells[width:])
        return 0.9 if is_repairable else 0
    if not has_header or not cells:
        return 0
    # A quoted text that lacks its label would have enough cells, and so fit better, if quotes were plain text.
    return 1 if len(cells) == width - 1 and dialect.delimiter in cells[-1] else 0.25


def _mean_words(values: list[str]) -> float:
    return sum(len(value.split()) for value in values) / max(1, len(values))
