"""What every reader returns: named columns and a stream of rows."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from gpboolean.corpus.corpus import Source
from gpboolean.utils.errors import counted, notify

# The number of the line on which a row starts, and its cells.
Row = tuple[int, list[Any]]

SAMPLE_ROWS = 2_000
_SAMPLE_CHARACTERS = 4_000_000
_LINES_SHOWN = 5


@dataclass
class Table:
    """An open file. `rows` can be read once, and each has a cell for every column.

    `sample` is a copy of the first rows, from which the columns are chosen; `whole` says that there are no more.
    `label` is the column that the format itself marks as the label, and `unit` is what its row numbers count.
    """

    source: Source
    rows: Iterator[Row]
    label: int | None = None
    unit: str = "line"
    sample: list[list[Any]] = field(init=False)
    whole: bool = field(init=False)

    def __post_init__(self) -> None:
        head, self.whole = take_sample(self.rows, lambda row: row[1])
        self.sample = [cells for _, cells in head]
        self.rows = chain(head, self.rows)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns. One with no name goes by its number from 1."""
        return self.source.columns


@dataclass
class Tally:
    """Rows that share a fault: how many, and where the first are."""

    count: int = 0
    lines: list[int] = field(default_factory=list)

    def add(self, line: int) -> None:
        """Count the row on that line."""
        self.count += 1
        if self.count <= _LINES_SHOWN:
            self.lines.append(line)

    def report(self, name: str, message: str, unit: str = "line") -> None:
        """Give a notice if any row was counted. `message` has ``{rows}`` where their number and places go."""
        if self.count:
            places = ", ".join(map(str, self.lines)) + (", ..." if self.count > len(self.lines) else "")
            rows = f"{counted(self.count, 'row')} ({unit}{'s' * (self.count > 1)} {places})"
            notify(f"{name}: {message.replace('{rows}', rows, 1)}")


def take_sample(items: Iterator[Any], cells: Callable[[Any], Iterable[Any]]) -> tuple[list[Any], bool]:
    """The first items, fewer where they are long, and whether that is all of them."""
    head, size = [], 0
    for item in items:
        head.append(item)
        size += sum(len(cell) if isinstance(cell, str) else 1 for cell in cells(item))
        if len(head) >= SAMPLE_ROWS or (size > _SAMPLE_CHARACTERS and len(head) >= 50):
            return head, False
    return head, True


def cell_text(cell: Any) -> str:
    """A cell of any type as text. Null and not-a-number are empty."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, list | tuple | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def document(cell: Any) -> str:
    """A cell as a document, without the space around it. A list of tokens or sentences is joined."""
    if isinstance(cell, str):
        return cell.strip()
    return " ".join(map(document, cell)).strip() if isinstance(cell, list) else cell_text(cell).strip()


def text_getter(positions: Sequence[int]) -> Callable[[list[Any]], str]:
    """A function from a row's cells to its document: the chosen columns, joined by a line break."""
    if len(positions) == 1:
        only = positions[0]
        return lambda cells: cell.strip() if type(cell := cells[only]) is str else document(cell)
    return lambda cells: "\n".join(filter(None, [document(cells[position]) for position in positions]))
