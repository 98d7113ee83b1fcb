"""The header: what column names say, and where the table starts in a grid of cells."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

from gpboolean.corpus.corpus import Source
from gpboolean.corpus.options import Options
from gpboolean.corpus.table import Row, RowTally, Table, cell_text, take_sample
from gpboolean.utils.errors import InputError, notify
from gpboolean.utils.names import distinct_name


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TEXT_NAMES = _words(
    "text texts document doc sentence sentences review reviews content contents body message messages msg comment "
    "comments tweet tweets post utterance phrase sms feedback narrative texte texto testo tekst текст 文本 评论 内容"
)
# Often one of several columns of prose, so these mark a header but do not settle the choice.
PROSE_NAMES = _words("title abstract subject summary description headline question answer query input response notes")
LABEL_NAMES = _words("label labels class classes cats klasse classe clase etiqueta метка класс 标签 类别")
# As often a fact about a record as the thing to learn.
VAGUE_NAMES = _words("type genre rating stars score")
CATEGORY_NAMES = VAGUE_NAMES | _words(
    "category categories sentiment polarity intent topic topics tag tags emotion spam included decision relevant "
    "stance target y kategorie catégorie categoria categoría категория"
)
METADATA_NAMES = _words("id idx index uuid key no number date time timestamp year url link split fold file unnamed")

_FAMILIAR_NAMES = TEXT_NAMES | PROSE_NAMES | LABEL_NAMES | CATEGORY_NAMES | (METADATA_NAMES - {"no"})
_WORD = re.compile(r"[^\W\d_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NUMERIC = re.compile(r"[-+\d.,;|:/ ]+|NA|\?")
_MAX_NAME_WORDS = 3
_MAX_NAME_LENGTH = 40
# A form names its columns with its questions.
_MAX_QUESTION_LENGTH = 2_000
_MAX_ROWS_ABOVE = 30
# Each of the top rows is compared with all those below it, which would take seconds in a very wide table.
_CELLS_TO_JUDGE = 10_000
_COMMENT_MARKS = ("#", "```", "sep=", "//")

Grid = list[list[str]]


class Layout(NamedTuple):
    """The index of a table's first row, whether that is a header, whether that is beyond doubt, and a row's length."""

    start: int
    has_header: bool
    is_certain: bool
    width: int


def name_key(name: object) -> str:
    """Return a name without its letter case and its extra spaces."""
    return " ".join(unicodedata.normalize("NFC", str(name)).replace("\ufeff", "").split()).casefold()


@lru_cache(maxsize=1024)
def name_words(name: str) -> list[str]:
    """Return the words of a name such as ``reviewText`` or ``label_included``."""
    return _WORD.findall(_CAMEL_HUMP.sub(" ", name).casefold())


def is_familiar_name(cell: str, expected: Iterable[str] = ()) -> bool:
    """Tell whether a cell is a name that columns often have, or one that the caller expects."""
    if len(cell) > _MAX_QUESTION_LENGTH or cell.isdecimal():
        return False
    key = name_key(cell)
    if key in _FAMILIAR_NAMES or is_certain_name(cell, expected):
        return True
    if len(key) > _MAX_NAME_LENGTH or not re.fullmatch(r"[\w .-]*\w", key):
        return False
    words = name_words(cell)
    # "Great review" could be a document, but "review_text" and "Review Text" are not.
    telling_words = words if " " in key else words[-1:]
    return len(words) > 1 and _FAMILIAR_NAMES.issuperset(telling_words)


def is_certain_name(cell: str, expected: Iterable[str] = ()) -> bool:
    """Tell whether a cell is a name that is enough, by itself, to make its row a header."""
    key = name_key(cell)
    return key in ("text", "label") or (not key.isdecimal() and key in map(name_key, expected))


def column_names(header: Iterable[str]) -> tuple[str, ...]:
    """Return a distinct name for each column: its number from 1 if it has none, with a suffix if it is taken."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.replace("\ufeff", "").strip() or str(number)
        names[distinct_name(name, names, f"_{number}")] = None
    return tuple(names)


def grid_table(
    source: Source,
    rows: Iterator[Row],
    options: Options,
    unit: str = "line",
    layout: Layout | None = None,
    width: int = 0,
) -> Table:
    """Make a table of raw rows: skip the titles, take the header, and give every row the same `width`, or more."""
    head, _ = take_sample(rows)
    start, has_header, is_certain, _ = layout or find_layout(source.name, head, options, unit)
    titles = RowTally(source.name, unit)
    for line, cells in head[:start]:
        if _used_length(cells):
            titles.add(line)
    titles.report("skipped {rows} above the table. If that is data, add `header=False`.")
    if not is_certain:
        report_header_guess(source.name, f"{unit} {head[start][0]}", has_header)

    header = as_grid(head[start : start + 1])[0] if has_header else []
    if layout and header and layout.width > len(header):
        header = ["", *header]  # R gives no name to its column of row numbers.
    body = head[start + has_header :]
    width = max(width, *map(_used_length, [header, *(cells for _, cells in body)]))
    source = replace(source, header=has_header, columns=column_names(_resized(header, width)))
    return Table(source, _even_rows(source.name, chain(body, rows), width, unit), unit=unit, repeats=_repeats(header))


def _repeats(header: list[str]) -> dict[int, list[int]]:
    positions = defaultdict(list)
    for position, name in enumerate(header):
        positions[name].append(position)
    return {first: later for name, (first, *later) in positions.items() if name and later}


def as_grid(rows: Iterable[Row]) -> Grid:
    """Return rows of any cells as the stripped strings in which a header is sought."""
    return [[cell_text(cell).lstrip("\ufeff").strip() for cell in cells] for _, cells in rows]


def report_header_guess(name: str, place: str, has_header: bool) -> None:
    """Give a notice of what a first row was taken for, and how to say otherwise."""
    if has_header:
        notify(f"{name}: took {place} for the column names. If it is data, add `header=False`.")
    else:
        notify(f"{name}: took {place} for data. If it names the columns, add `header=True`.")


def find_layout(name: str, head: list[Row], options: Options, unit: str = "line") -> Layout:
    """Find where the table starts among the first rows, and whether with a header. Refuse if it may be either."""
    widest = max((len(cells) for _, cells in head), default=0)
    grid = as_grid(head[: 2 * _MAX_ROWS_ABOVE + _CELLS_TO_JUDGE // (widest + 1)])
    if options.header is False or not any(map(any, grid)):
        return Layout(0, has_header=False, is_certain=True, width=_usual(map(len, filter(any, grid))))
    start = find_named_header(grid, options.expected_names)
    has_header: bool | None = True
    if start is None:
        start = _first_row(grid)
        has_header = options.header or _is_header(grid, start)
    if has_header is None:
        raise InputError(
            f"{name}: {unit} {head[start][0]} could be the column names or data. "
            "Add `header=True` if it names the columns, or else `header=False`."
        )
    has_label = _has_label(grid, start)
    if has_header:
        is_named = any(is_familiar_name(cell, options.expected_names) for cell in grid[start]) and not has_label
        return Layout(start, has_header, is_certain=is_named or bool(options.header), width=_width_under(grid, start))
    # With no header below them, rows that lack cells are more likely data, unless something sets them apart.
    if not _is_set_apart(grid, start):
        start = next(_top_rows(grid))
    return Layout(start, has_header, is_certain=has_label, width=_usual(map(len, filter(any, grid[start:]))))


def find_named_header(grid: Grid, expected: Sequence[str]) -> int | None:
    """Return the index of the row above the data with the most familiar names: two, or one such as ``text``."""
    scores = {}
    for index in _top_rows(grid):
        if not any(is_familiar_name(cell, expected) for cell in grid[index]):
            continue
        cells = zip(grid[index], _repeats_below(grid, index), strict=True)
        familiar = {cell for cell, n_repeats in cells if is_familiar_name(cell) and not n_repeats}
        certain = {cell for cell in grid[index] if is_certain_name(cell, expected)}
        if certain or len(familiar) > 1:
            scores[index] = (len(familiar | certain), _count_filled(grid[index]))
    return max(scores, key=scores.__getitem__, default=None)


def _top_rows(grid: Grid) -> Iterator[int]:
    """Yield the indices of the first rows that hold something, as far as the first with a label."""
    for index in islice((index for index, row in enumerate(grid) if any(row)), _MAX_ROWS_ABOVE):
        yield index
        if _has_label(grid, index):
            return


def _first_row(grid: Grid) -> int:
    """Return the index of the row below the titles: the last that starts a block and may be a header, or the first."""
    usual = _usual(map(_count_filled, filter(any, grid)))
    starts = []
    fullest = 0
    for index in _top_rows(grid):
        row = grid[index]
        filled = _count_filled(row)
        is_title = 2 * filled <= usual or (filled < usual and row[0].startswith(_COMMENT_MARKS))
        is_title &= not is_familiar_name(row[-1])  # pandas leaves the name of its index empty.
        if not is_title and (filled > fullest or _is_set_apart(grid, index)):
            starts.append(index)
        fullest = max(fullest, filled)
    headers = [index for index in starts if _is_header(grid, index) is not False]
    return (headers[-1:] or starts or list(_top_rows(grid)))[0]


def _is_set_apart(grid: Grid, index: int) -> bool:
    return index > 0 and (not any(grid[index - 1]) or grid[index - 1][0].startswith(_COMMENT_MARKS))


def _is_header(grid: Grid, index: int) -> bool | None:
    """Tell whether a row is unlike the rows below it, in the way that names are unlike values. None if it may be."""
    names = list(filter(None, grid[index]))
    if len(grid[index]) > 1 and names == list(map(str, range(len(names)))):
        return True  # pandas numbers columns that have no names.
    if any(_repeats_below(grid, index)):
        return False
    below = grid[index + 1 :]
    columns = [(cell, values) for at, cell in enumerate(grid[index]) if cell and (values := _column(below, at))]
    if above_numbers := [cell for cell, values in columns if all(map(_NUMERIC.fullmatch, values))]:
        return not all(map(_NUMERIC.fullmatch, above_numbers))
    if any(map(is_familiar_name, names)):
        return True
    if len(names) < 2 or not any(_stands_out(cell, values) for cell, values in columns):
        return False
    phrases = [cell for cell, values in columns if _is_phrase(cell, values)]
    has_sentence = any(_ends_sentence(cell) and any(map(_ends_sentence, values)) for cell, values in columns)
    if has_sentence or any(len(cell) > _MAX_NAME_LENGTH for cell in phrases):
        return False
    return None if phrases else True


def _stands_out(cell: str, values: list[str]) -> bool:
    """Tell whether a cell is new above values that nearly all repeat, or a word or two above longer prose."""
    n_single = sum(count == 1 for count in Counter(values).values())
    is_brief = len(cell.split()) < _MAX_NAME_WORDS and 2 * len(cell) * len(values) < sum(map(len, values))
    return 10 * n_single <= len(values) or (is_brief and any(" " in value for value in values))


def _is_phrase(cell: str, values: list[str]) -> bool:
    """Tell whether a cell has more words than a name, and is not a form's question above its answers."""
    is_question = cell.endswith(("?", ":")) and 2 * sum(value.endswith("?") for value in values) < len(values)
    return len(cell.split()) > _MAX_NAME_WORDS and not is_question


def _ends_sentence(cell: str) -> bool:
    return cell.endswith((".", "!", "。", "！"))


def _has_label(grid: Grid, index: int) -> bool:
    """Tell whether a row of several cells has one that comes twice more in its column."""
    return _count_filled(grid[index]) > 1 and max(_repeats_below(grid, index)) > 1


def _repeats_below(grid: Grid, index: int) -> list[int]:
    """Count how often each cell of a row comes again in its column."""
    row = grid[index]
    below = [other for other in grid[index + 1 :] if other != row]  # Joined files repeat the header.
    return [list(map(str.casefold, _column(below, at))).count(cell.casefold()) for at, cell in enumerate(row)]


def _width_under(grid: Grid, header: int) -> int:
    """Return the length of the header, or one more where R has numbered the rows in a column without a name."""
    width = len(grid[header])
    body = list(filter(any, grid[header + 1 :]))
    is_numbered = len(body) > 1 and all(_used_length(row) == width + 1 and row[0].isdecimal() for row in body)
    return width + is_numbered


def _column(grid: Grid, position: int) -> list[str]:
    return [row[position] for row in grid if position < len(row) and row[position]]


def _count_filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _usual(lengths: Iterable[int]) -> int:
    counts = Counter(lengths)
    return max(counts, key=lambda length: (counts[length], length), default=0)


def _used_length(cells: list[Any]) -> int:
    """Count the cells up to the last that holds something."""
    length = len(cells)
    while length and not cell_text(cells[length - 1]).strip():
        length -= 1
    return length


def _resized(cells: list[Any], width: int) -> list[Any]:
    return cells[:width] + [""] * (width - len(cells))


def _even_rows(name: str, rows: Iterator[Row], width: int, unit: str) -> Iterator[Row]:
    """Give each row `width` cells. Empty rows between others are kept, so that predictions line up with the sheet."""
    too_wide = RowTally(name, unit)
    empty_lines = range(0)
    for line, cells in rows:
        if not cells:
            continue
        starts_with_text = type(cells[0]) is str and cells[0].strip()  # Settles most rows quickly.
        if not starts_with_text and not _used_length(cells):
            first_empty = empty_lines.start if empty_lines else line
            empty_lines = range(first_empty, first_empty + len(empty_lines) + 1)
            continue
        if empty_lines:
            yield from ((empty_line, [""] * width) for empty_line in empty_lines)
            empty_lines = range(0)
        if len(cells) != width:
            if _used_length(cells) > width:
                too_wide.add(line)
            cells = _resized(cells, width)
        yield line, cells
    too_wide.report("ignored cells to the right of the last column in {rows}. To use them, name the column.")
