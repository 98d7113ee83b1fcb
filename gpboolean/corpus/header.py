"""The header: what column names say, and where the table starts in a grid of cells."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

from gpboolean.corpus.corpus import Source
from gpboolean.corpus.options import Options
from gpboolean.corpus.table import NUMBER, Row, RowTally, Table, cell_text, take_sample
from gpboolean.utils.errors import notify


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
_MAX_NAME_LENGTH = 40
# A form names its columns with its questions.
_MAX_QUESTION_LENGTH = 2_000
_MAX_ROWS_ABOVE = 30
_COMMENT_MARKS = ("#", "```", "sep=", "//")
_STRONG_VOTE = 2

Grid = list[list[str]]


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
        name = " ".join(cell.replace("\ufeff", "").split()) or str(number)
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return tuple(names)


def grid_table(source: Source, rows: Iterator[Row], options: Options, unit: str = "line") -> Table:
    """Make a table of raw rows: skip the titles, take the header, and give every row the same width."""
    head, _ = take_sample(rows)
    grid = as_grid(head)
    start, has_header, is_certain = _find_layout(grid, options)

    titles = RowTally(source.name, unit)
    for (line, _), cells in zip(head[:start], grid, strict=False):
        if any(cells):
            titles.add(line)
    titles.report("skipped {rows} above the table. If that is data, add `header=False`.")
    if not is_certain:
        report_header_guess(source.name, f"{unit} {head[start][0]}", has_header)

    header = grid[start] if has_header else []
    body_start = start + 1 if has_header else start
    body = grid[body_start:]
    lengths = {_used_length(cells) for cells in body} - {0}
    if header and source.delimiter and lengths == {len(header) + 1} and len(body) > 1:
        header = ["", *header]  # R gives no name to its column of row names.
    width = max([_used_length(header), *lengths])
    source = replace(source, header=has_header, columns=column_names(_resized(header, width)))
    body_rows = chain(head[body_start:], rows)
    return Table(source, _even_rows(source.name, body_rows, width, unit), unit=unit, repeats=_repeats(header))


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


def find_named_header(grid: Grid, expected: Sequence[str]) -> int | None:
    """Return the index of the row that holds familiar column names, if one near the top does."""
    indices = [index for index, row in enumerate(grid) if any(row)]
    rows = [grid[index] for index in indices]
    min_filled = min(_usual_filled(rows), 2)
    best = None
    best_names = best_filled = 0
    for order, row in enumerate(rows[:_MAX_ROWS_ABOVE]):
        filled = _count_filled(row)
        if filled < min_filled or not any(is_familiar_name(cell, expected) for cell in row):
            continue
        above = rows[:order]
        below = [other for other in rows[order + 1 : order + 200] if other != row]
        if any(_count_filled(other) > 1 and _has_category(other, below) for other in above):
            break  # The data has begun.
        names = sum(_is_name(cell, _column(below, position), expected) for position, cell in enumerate(row))
        is_top = all(_count_filled(other) < filled or other[0].startswith(_COMMENT_MARKS) for other in above)
        # One familiar word may be a document or a rare label, so the rest of the row must not look like data.
        is_plausible = names > 1
        if names == 1 and is_top:
            is_plausible = any(is_certain_name(cell, expected) for cell in row) or _header_votes(row, below) >= 0
        if is_plausible and (names > best_names or (is_top and names == best_names and filled > best_filled)):
            best = indices[order]
            best_names = names
            best_filled = filled
    return best


class _Layout(NamedTuple):
    """The index of the table's first row, whether that row is a header, and whether that is beyond doubt."""

    start: int
    has_header: bool
    is_certain: bool = True


def _find_layout(grid: Grid, options: Options) -> _Layout:
    filled = [index for index, row in enumerate(grid) if any(row)]
    if not filled:
        return _Layout(len(grid), has_header=False)
    if options.header is False:
        return _Layout(filled[0], has_header=False)
    start = find_named_header(grid, options.expected_names)
    if start is not None:
        below = [row for row in grid[start + 1 :] if row != grid[start]]
        is_certain = bool(options.header) or not _has_category(grid[start], below)
        return _Layout(start, has_header=True, is_certain=is_certain)
    start = _skip_titles(grid, filled)
    votes = _header_votes(grid[start], [grid[index] for index in filled if index > start])
    if options.header or votes > 0:
        return _Layout(start, has_header=True, is_certain=bool(options.header))
    # With no header below them, rows that lack cells are more likely data, unless something sets them apart.
    if start > filled[0] and any(grid[start - 1]) and not grid[start - 1][0].startswith(_COMMENT_MARKS):
        start = filled[0]
    return _Layout(start, has_header=False, is_certain=votes <= -_STRONG_VOTE)


def _skip_titles(grid: Grid, filled: list[int]) -> int:
    """Return the index of a header-like row after a gap, or else of the first row about as full as most."""
    for previous, index in pairwise(filled[:_MAX_ROWS_ABOVE]):
        below = grid[index + 1 :]
        if _has_category(grid[previous], below):
            break
        if index > previous + 1 and _header_votes(grid[index], below) > 0:
            return index
    usual = _usual_filled([grid[index] for index in filled])
    for index in filled[:_MAX_ROWS_ABOVE]:
        count = _count_filled(grid[index])
        if count >= usual or (2 * count > usual and not grid[index][0].startswith(_COMMENT_MARKS)):
            return index
    return filled[0]


def _header_votes(row: list[str], below: Grid) -> int:
    """Score a row above zero where it is unlike the rows below it, in the way that names are unlike values."""
    cells = [cell for cell in row if cell]
    if len(row) > 1 and cells == [str(number) for number in range(len(cells))]:
        return _STRONG_VOTE  # pandas numbers columns that have no names.
    if len(cells) < 2:
        return 0
    return sum(_cell_vote(cell, _column(below, position)) for position, cell in enumerate(row) if cell)


def _cell_vote(cell: str, values: list[str]) -> int:
    if not values:
        return 0
    if sum(bool(NUMBER.fullmatch(value)) for value in values) >= 0.9 * len(values):
        return -_STRONG_VOTE if re.fullmatch(r"[-+\d.,;| ]+|NA|\?", cell) else _STRONG_VOTE
    if _is_category(cell, values):
        return -2 * _STRONG_VOTE
    singletons = sum(count == 1 for count in Counter(values).values())
    if singletons <= 0.1 * len(values):
        return 1
    is_prose = sum(len(value) > 20 or " " in value for value in values) > len(values) / 2
    if not is_prose or cell[-1] in "?:":  # A question may be a form's name for the column.
        return 0
    words = len(cell.split())
    if words > 3 or len(cell) > 30 or cell[-1] in ".!。！":
        return -1
    mean_length = sum(map(len, values)) / len(values)
    return int(words < 3 and 2 * len(cell) < mean_length)


def _is_name(cell: str, values: list[str], expected: Sequence[str]) -> bool:
    return is_certain_name(cell, expected) or (is_familiar_name(cell) and not _is_category(cell, values))


def _is_category(cell: str, values: list[str]) -> bool:
    """Tell whether a cell is one of the few values that a column repeats."""
    distinct = set(map(str.casefold, values))
    return cell.casefold() in distinct and (len(distinct) < 10 or 2 * len(distinct) < len(values))


def _has_category(row: list[str], below: Grid) -> bool:
    """Tell whether a row has what looks like a label."""
    for position, cell in enumerate(row):
        values = _column(below, position)
        if values.count(cell) > 1 and _is_category(cell, values):
            return True
    return False


def _column(grid: Grid, position: int) -> list[str]:
    return [row[position] for row in grid if position < len(row) and row[position]]


def _count_filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _usual_filled(grid: Grid) -> int:
    counts = Counter(map(_count_filled, grid))
    return max(counts, key=lambda filled: (counts[filled], filled), default=0)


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
