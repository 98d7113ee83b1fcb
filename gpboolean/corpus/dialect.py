"""Which delimiter and quote a text file uses: the pair under which most of its first lines make even rows.

``csv.Sniffer`` goes by character counts, which prose defeats, and it cannot tell that quotes are plain text.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

from gpboolean.corpus import limits
from gpboolean.corpus.layout import NUMBER, named_header
from gpboolean.corpus.names import is_certain, is_known
from gpboolean.corpus.options import Options

DELIMITED_SUFFIXES = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}

# Of two that fit equally, the one that is rarer in prose wins.
_DELIMITERS = "\t;|,"
_SAMPLE_CHARACTERS = 200_000
_SAMPLE_ROWS = 50
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')


@dataclass(frozen=True)
class Dialect:
    """How a line splits into cells. An empty `quote` means that quotes are plain text."""

    delimiter: str
    quote: str = '"'
    backslash: bool = False
    padded: bool = False

    def reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Split lines into rows. A misplaced quote raises ``csv.Error``, after which reading can go on."""
        if len(self.delimiter) > 1:
            return (line.rstrip("\r\n").split(self.delimiter) for line in lines)
        # The limit belongs to the process, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar="\\" if self.backslash else None,
            skipinitialspace=self.padded,
            strict=True,
        )


@dataclass(frozen=True)
class Trial:
    """How a dialect does on the first lines of a file.

    `fit` is the share of lines in rows of `width` cells, `rows` are those rows, and `header` is the row of familiar
    names if there is one. `spaced` says that a space follows every delimiter, as in prose.
    `lines_above` counts the lines, other than blank ones, above those names.
    """

    dialect: Dialect
    width: int
    fit: float
    rows: list[list[str]]
    header: list[str] | None
    spaced: bool
    lines_above: int

    @property
    def evident(self) -> bool:
        """Whether something other than even rows shows a table: a column of numbers or of categories."""
        return bool(self.categories()) or any(map(_numeric, self._columns()))

    def categories(self) -> dict[int, set[str]]:
        """The values of each column that repeats a few short ones."""
        return {
            position: set(values)
            for position, values in enumerate(self._columns())
            if len(values) >= 3 and 1.5 * len(set(values)) <= len(values) and _short(values)
        }

    def _columns(self) -> list[list[str]]:
        return [[cell for cell in column if cell] for column in zip(*self.rows, strict=True)]


def _numeric(values: list[str]) -> bool:
    return len(values) > 1 and all(map(NUMBER.fullmatch, values[1:]))


def _short(values: list[str]) -> bool:
    return sum(len(value.split()) for value in values) <= 3 * len(values)


def sample_lines(lines: Iterator[str]) -> list[str]:
    """Enough of a file to judge it by: more where its rows are long."""
    sample, size, quotes, rows = [], 0, 0, 0
    for line in lines:
        sample.append(line)
        size, quotes = size + len(line), quotes + line.count('"')
        rows += quotes % 2 == 0
        if (size > _SAMPLE_CHARACTERS and rows >= _SAMPLE_ROWS) or (size > 5 * _SAMPLE_CHARACTERS and len(sample) > 2):
            break
    return sample


def find_dialect(sample: list[str], suffix: str, options: Options) -> Trial | None:
    """The dialect that fits best, or None where the lines have no columns."""
    hint = _EXCEL_HINT.fullmatch(sample[0])
    given = options.delimiter or ("\t" if options.format == "tsv" else hint and hint[1])
    if given:
        return _best_quoting(sample, given, options)
    usual = DELIMITED_SUFFIXES.get(suffix, "," if options.format == "csv" else None)
    text = "".join(sample)
    trials = [_best_quoting(sample, delimiter, options) for delimiter in _DELIMITERS if delimiter in text]
    if is_certain(sample[0], options.names) and not any(trial.header for trial in trials):
        return None
    return max(
        (trial for trial in trials if _is_table(trial, usual, options)),
        key=lambda trial: (round(trial.fit + 0.5 * bool(trial.header), 1), trial.evident, trial.fit),
        default=None,
    )


def _is_table(trial: Trial, usual: str | None, options: Options) -> bool:
    """Prose has commas too, so it takes more than even rows to make a table of a file that does not claim to be one."""
    if trial.width < 2:
        return False
    names = trial.header or []
    if sum(is_known(name) + is_certain(name, options.names) for name in names) > 1:
        return True
    if trial.dialect.delimiter == "\t":
        return trial.fit > 0.5
    if trial.evident or (names and not trial.spaced):
        return trial.fit > (0.5 if usual else 0.8)
    return usual is not None and trial.fit > 0.8 and (not trial.spaced or bool(options.header))


def _best_quoting(sample: list[str], delimiter: str, options: Options) -> Trial:
    """Try each way of quoting that the sample could be using. The more usual one wins a tie."""
    merits = []
    for dialect in _quotings("".join(sample), delimiter, options.quote):
        trial = _try(dialect, sample, options)
        merits.append(((trial.width > 1, trial.fit - 0.4 * _wrapped(trial)), trial))
        if merits[-1][0] == (True, 1):
            break
    return max(merits, key=lambda pair: pair[0])[1]


def _quotings(text: str, delimiter: str, given: str | None) -> Iterator[Dialect]:
    for quote in ('"', "", "'") if given is None else (given,):
        opening = rf"(^|[\r\n]|{re.escape(delimiter)} *){quote}"
        if given is None and quote == "'" and not re.search(opening, text):
            continue
        padded = quote and delimiter not in "\t " and f"{delimiter} {quote}" in text
        escaped = quote and f"\\{quote}" in text
        for backslash, padding in product((False, True)[: 1 + bool(escaped)], (False, True)[: 1 + bool(padded)]):
            yield Dialect(delimiter, quote, backslash, padding)


def _wrapped(trial: Trial) -> bool:
    """Whether nearly every cell of some column is still inside quotes."""
    return any(
        sum(len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "\"'" for cell in column) > max(1, 0.8 * len(column))
        for column in zip(*trial.rows, strict=True)
    )


def _try(dialect: Dialect, sample: list[str], options: Options) -> Trial:
    records = _records(dialect, sample)
    rows = [[cell.strip() for cell in cells] for cells, _ in records]
    start = named_header(rows[:250], options.names) if options.header is not False else None
    header = None if start is None else rows[start]
    above = sum(lines for _, lines in records[:start]) if start else 0
    records = records[start:]
    width = _width(dialect, [cells for cells, _ in records if cells], header)
    score = sum(lines * _merit(dialect, cells, width, header is not None) for cells, lines in records)
    even = [row for row in rows[start:] if len(row) == width]
    total = sum(lines for _, lines in records)
    spaced = all(_tight_length(dialect, cells) <= 1 for cells, _ in records)
    return Trial(dialect, width, score / max(total, 1), even, header, spaced, above)


def _records(dialect: Dialect, sample: list[str]) -> list[tuple[list[str], int]]:
    """Each row with the number of lines, other than blank ones, that it takes. One that does not parse has no cells."""
    taken: list[str] = []

    def feed() -> Iterator[str]:
        for line in sample:
            taken.append(line)
            yield line

    records: list[tuple[list[str], int]] = []
    reader = dialect.reader(feed())
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return records
        except csv.Error as error:
            if "end of data" in str(error) and sum(map(len, sample)) > _SAMPLE_CHARACTERS:
                return records  # It is only the sample that ends inside a quote.
            cells = []
        if lines := sum(bool(line.strip()) for line in taken):
            records.append((cells, lines))
        taken.clear()


def _width(dialect: Dialect, rows: list[list[str]], header: list[str] | None) -> int:
    lengths = Counter(map(len, rows))
    usual = max(lengths, key=lambda length: (lengths[length], length), default=1)
    if header is not None:
        # Rows may all end in a delimiter, or start with R's row names, where the header does not.
        longer = [row for row in rows[1:] if len(row) == len(header) + 1]
        shifted = len(longer) == len(rows) - 1 and not any(_tight_length(dialect, row) < len(row) for row in longer)
        return usual if shifted and len(longer) > 1 else len(header)
    if dialect.delimiter == " ":
        return 2  # A label, and then the text with its own spaces.
    tight = Counter(_tight_length(dialect, row) for row in rows).most_common(1)
    return tight[0][0] if tight and tight[0][0] > 1 and tight[0][1] > lengths[usual] else usual


def _tight_length(dialect: Dialect, cells: list[str]) -> int:
    """The number of cells if a delimiter that a space follows, as in prose, does not count."""
    return len(cells) - (dialect.delimiter != "\t") * sum(cell.startswith(" ") for cell in cells[1:])


def _merit(dialect: Dialect, cells: list[str], width: int, named: bool) -> float:
    if len(cells) == width:
        return 1
    if len(cells) > width:
        return 0.9 * (_tight_length(dialect, cells) == width or not any(cells[width:]))
    return 0.25 * (named and bool(cells))
