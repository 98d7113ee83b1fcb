"""Where the table starts in a grid of cells, and whether its first row names the columns."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

from gpboolean.corpus.corpus import Source
from gpboolean.corpus.names import column_names, is_certain, is_known
from gpboolean.corpus.options import Options, option
from gpboolean.corpus.table import Row, Table, Tally, cell_text, take_sample
from gpboolean.utils.errors import notify

NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")

_MAX_ROWS_ABOVE = 30
_COMMENT = ("#", "```", "sep=", "//")
_SURE = 2


@dataclass(frozen=True)
class _Layout:
    """The index of the table's first row, whether that row is a header, and whether that is beyond doubt."""

    start: int
    header: bool
    sure: bool = True


def as_strings(rows: Sequence[Sequence[Any]]) -> list[list[str]]:
    """Cells of any type as the stripped strings on which the guesses work."""
    return [[cell_text(cell).lstrip("\ufeff").strip() for cell in row] for row in rows]


def _find_layout(rows: list[list[str]], options: Options) -> _Layout:
    """Find the table in the first rows of a grid."""
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not filled:
        return _Layout(len(rows), False)
    if options.header is False:
        return _Layout(filled[0], False)
    if (named := named_header(rows, options.names)) is not None:
        below = [row for row in rows[named + 1 :] if row != rows[named]]
        return _Layout(named, True, sure=bool(options.header) or not _has_category(rows[named], below))
    start = _after_titles(rows, filled)
    votes = _header_votes(rows[start], [rows[index] for index in filled if index > start])
    if options.header or votes > 0:
        return _Layout(start, True, sure=bool(options.header))
    # With no header below them, rows that lack cells are more likely data, unless something sets them apart.
    apart = start > filled[0] and (not any(rows[start - 1]) or rows[start - 1][0].startswith(_COMMENT))
    return _Layout(start if apart else filled[0], False, sure=votes <= -_SURE)


def named_header(rows: list[list[str]], expected: Sequence[str]) -> int | None:
    """The index of the row that holds familiar column names, if one near the top does."""
    filled = [(index, row) for index, row in enumerate(rows) if any(row)]
    fewest = min(_usual_filled([row for _, row in filled]), 2)
    best, best_score = None, (0, 0)
    for order, (index, row) in enumerate(filled[:_MAX_ROWS_ABOVE]):
        if _filled(row) < fewest or not any(is_known(cell, expected) for cell in row):
            continue
        below = [other for _, other in filled[order + 1 : order + 200] if other != row]
        if any(_filled(other) > 1 and _has_category(other, below) for _, other in filled[:order]):
            break  # The data has begun.
        known = sum(_is_name(cell, _column(below, at), expected) for at, cell in enumerate(row))
        on_top = all(_filled(other) < _filled(row) or other[0].startswith(_COMMENT) for _, other in filled[:order])
        # One familiar word may be a document or a rare label, so the rest of the row must not look like data.
        plausible = known > 1 or (
            on_top and known and (any(is_certain(cell, expected) for cell in row) or _header_votes(row, below) >= 0)
        )
        if plausible and (known, _filled(row)) > best_score and (on_top or known > best_score[0]):
            best, best_score = index, (known, _filled(row))
    return best


def _is_name(cell: str, values: list[str], expected: Sequence[str]) -> bool:
    return is_certain(cell, expected) or (is_known(cell) and not _is_category(cell, values))


def _column(rows: list[list[str]], position: int) -> list[str]:
    return [row[position] for row in rows if position < len(row) and row[position]]


def _is_category(cell: str, values: list[str]) -> bool:
    """Whether a cell is one of the few values that a column repeats."""
    distinct = set(map(str.casefold, values))
    return cell.casefold() in distinct and (len(distinct) < 10 or 2 * len(distinct) < len(values))


def _has_category(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row has what looks like a label: a value that most of a column's rows share with others."""
    columns = ((cell, _column(below, at)) for at, cell in enumerate(row))
    return any(values.count(cell) > 1 and _is_category(cell, values) for cell, values in columns)


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _usual_filled(rows: list[list[str]]) -> int:
    counts = Counter(map(_filled, rows))
    return max(counts, key=lambda count: (counts[count], count), default=0)


def _after_titles(rows: list[list[str]], filled: list[int]) -> int:
    for above, index in pairwise(filled[:_MAX_ROWS_ABOVE]):
        below = rows[index + 1 :]
        if _has_category(rows[above], below):
            break
        if index > above + 1 and _header_votes(rows[index], below) > 0:
            return index
    usual = _usual_filled([rows[index] for index in filled])
    for index in filled[:_MAX_ROWS_ABOVE]:
        count = _filled(rows[index])
        if count >= usual or (2 * count > usual and not rows[index][0].startswith(_COMMENT)):
            return index
    return filled[0]


def _header_votes(first: list[str], body: list[list[str]]) -> int:
    """Above zero where a row is unlike the rows below it, in the way that names are unlike values."""
    if len(first) > 1 and [cell for cell in first if cell] == [str(number) for number in range(_filled(first))]:
        return _SURE  # pandas numbers columns that have no names.
    if _filled(first) < 2:
        return 0
    return sum(_vote(cell, values) for at, cell in enumerate(first) if cell and (values := _column(body, at)))


def _vote(cell: str, values: list[str]) -> int:
    if sum(bool(NUMBER.fullmatch(value)) for value in values) >= 0.9 * len(values):
        return -_SURE if re.fullmatch(r"[-+\d.,;| ]+|NA|\?", cell) else _SURE
    if _is_category(cell, values):
        return -2 * _SURE
    counts = Counter(values)
    if sum(count == 1 for count in counts.values()) <= 0.1 * len(values):
        return 1
    if sum(len(value) > 20 or " " in value for value in values) > len(values) / 2:
        return _vote_on_prose(cell, values)
    return 0


def _vote_on_prose(cell: str, values: list[str]) -> int:
    words = len(cell.split())
    if cell[-1] in "?:":
        return 0  # A form names its columns with its questions.
    if words > 3 or len(cell) > 30 or cell[-1] in ".!。！":
        return -1
    return int(words < 3 and 2 * len(cell) < sum(map(len, values)) / len(values))


def grid_table(source: Source, rows: Iterator[Row], options: Options, unit: str = "line") -> Table:
    """Make a table of raw rows: skip the titles, take the header, and give every row the same width."""
    head, _ = take_sample(rows, lambda row: row[1])
    strings = as_strings([cells for _, cells in head])
    layout = _find_layout(strings, options)
    _report_layout(source.name, head, strings, layout, unit)
    header = strings[layout.start] if layout.header else []
    body = strings[layout.start + layout.header :]
    lengths = {_used_length(row) for row in body} - {0}
    if header and source.delimiter and lengths == {len(header) + 1} and len(body) > 1:
        header = ["", *header]  # R gives no name to its column of row names.
    width = max([_used_length(header), *lengths])
    source = replace(source, header=layout.header, columns=column_names((header + [""] * width)[:width]))
    rest = chain(head[layout.start + layout.header :], rows)
    return Table(source, _even_rows(source.name, rest, width, unit), unit=unit)


def _report_layout(name: str, head: list[Row], strings: list[list[str]], layout: _Layout, unit: str) -> None:
    above = Tally()
    for (line, _), row in zip(head[: layout.start], strings, strict=False):
        if any(row):
            above.add(line)
    above.report(name, f"skipped {{rows}} above the table. If that is data, add {option('header', False)}.", unit)
    if not layout.sure:
        notify(f"{name}: took {unit} {head[layout.start][0]} for {header_guess(layout.header)}.")


def _used_length(cells: Sequence[Any]) -> int:
    """The number of cells up to the last that holds something."""
    length = len(cells)
    while length and not cell_text(cells[length - 1]).strip():
        length -= 1
    return length


def _even_rows(name: str, rows: Iterator[Row], width: int, unit: str) -> Iterator[Row]:
    """Empty rows between others are kept, so that a column of predictions lines up with the sheet."""
    beyond = Tally()
    first_empty = empty = 0
    for row in rows:
        line, cells = row
        if not cells:
            continue
        first = cells[0]
        if (type(first) is not str or not first or first.isspace()) and not _used_length(cells):
            first_empty, empty = first_empty if empty else line, empty + 1
            continue
        if empty:
            yield from ((first_empty + step, [""] * width) for step in range(empty))
            empty = 0
        if len(cells) != width:
            if len(cells) > width and _used_length(cells) > width:
                beyond.add(line)
            row = line, (cells + [""] * (width - len(cells)))[:width]
        yield row
    beyond.report(name, "ignored cells to the right of the last column in {rows}. To use them, name the column.", unit)


def header_guess(header: bool) -> str:
    """What a first row was taken for, and how to say otherwise."""
    if header:
        return f"the column names. If it is data, add {option('header', False)}"
    return f"data. If it names the columns, add {option('header', True)}"
