"""What every reader returns: named columns and a stream of rows."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self, TypeVar

from gpboolean.corpus.corpus import Source
from gpboolean.utils.errors import counted, notify

#: The number of the line on which a row starts, and its cells.
Row = tuple[int, list[Any]]

NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")

_MIN_SAMPLE_ROWS = 50
_MAX_SAMPLE_ROWS = 2_000
_MAX_SAMPLE_CHARACTERS = 4_000_000
_LINES_SHOWN = 5

_Cells = TypeVar("_Cells", list[Any], dict[str, Any])


@dataclass
class Table:
    """An open file.

    Attributes
    ----------
    source : Source
        How the file was understood.
    rows : iterator of Row
        Each has a cell for every column. They can be read once.
    labels : tuple of int
        The positions of the columns that the format itself marks as labels.
    unit : str
        What the row numbers count.
    text : tuple of int
        The positions of the columns that the format itself marks as the text.
    ignored : set of int
        Those that are neither text nor label, unless the user says so.
    repeats : dict
        For a column whose name the header repeats, the positions of the later ones.
    sample : list of list
        The cells of the first rows, from which the columns are chosen.
    sample_is_whole : bool
        Whether there are no more rows than those.
    """

    source: Source
    rows: Iterator[Row]
    labels: tuple[int, ...] = ()
    unit: str = "line"
    text: tuple[int, ...] = ()
    ignored: frozenset[int] = frozenset()
    repeats: dict[int, list[int]] = field(default_factory=dict)
    sample: list[list[Any]] = field(init=False)
    sample_is_whole: bool = field(init=False)

    def __post_init__(self) -> None:
        head, self.sample_is_whole = take_sample(self.rows)
        self.sample = [cells for _, cells in head]
        self.rows = chain(head, self.rows)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns. One with no name goes by its number from 1."""
        return self.source.columns

    def records(self) -> Iterator[dict[str, Any]]:
        """Yield the sample's cells by the names of their columns."""
        return (dict(zip(self.columns, cells, strict=True)) for cells in self.sample)

    def with_repeats(self, positions: Sequence[int]) -> list[int]:
        """Add the later columns of the same names, as Jira writes one for each value of a field.

        Such a list is shorter in some rows. Columns that are all full just share a name.
        """
        found = list(positions)
        for group in ([first, *self.repeats[first]] for first in positions if first in self.repeats):
            if not all(document(cells[position]) for cells in self.sample for position in group):
                found += group
        return list(dict.fromkeys(found))

    def with_columns(self, makers: Mapping[str, Callable[[dict[str, Any]], Any]]) -> Self:
        """Return the table with columns that are made from each row's cells by name. New ones come last."""
        if not makers:
            return self
        columns = self.columns

        def extended(cells: list[Any]) -> list[Any]:
            record = dict(zip(columns, cells, strict=True))
            return list((record | {name: make(record) for name, make in makers.items()}).values())

        source = replace(self.source, columns=tuple(dict.fromkeys([*columns, *makers])))
        return replace(self, source=source, rows=((line, extended(cells)) for line, cells in self.rows))

    def documents(self, positions: Sequence[int]) -> Iterator[tuple[int, list[Any], str]]:
        """Yield each row's line, its cells and its document: the columns at `positions`, joined as paragraphs."""
        undecoded = RowTally(self.source.name, self.unit)
        for line, cells in self.rows:
            if len(positions) == 1:
                text = document(cells[positions[0]])
            else:
                parts = (document(cells[position]) for position in positions)
                text = "\n\n".join(filter(None, parts))
            if "\ufffd" in text and self.source.encoding:
                undecoded.add(line)
            yield line, cells, text
        undecoded.report("found unreadable characters in {rows}. If letters are missing, set `encoding`.")


@dataclass
class RowTally:
    """The rows of a file that share a fault: how many, and where the first are."""

    name: str
    unit: str = "line"
    count: int = 0
    lines: list[int] = field(default_factory=list)

    def add(self, line: int) -> None:
        """Count the row on that line."""
        self.count += 1
        if self.count <= _LINES_SHOWN:
            self.lines.append(line)

    def report(self, message: str) -> None:
        """Give a notice if any row was counted. `message` has ``{rows}`` where their number and places go."""
        if not self.count:
            return
        places = ", ".join(map(str, self.lines))
        if self.count > len(self.lines):
            places += ", ..."
        unit = self.unit if self.count == 1 else f"{self.unit}s"
        rows = f"{counted(self.count, 'row')} ({unit} {places})"
        notify(f"{self.name}: {message.replace('{rows}', rows, 1)}")


def take_sample(rows: Iterator[tuple[int, _Cells]]) -> tuple[list[tuple[int, _Cells]], bool]:
    """Consume the first rows or records, fewer where they are long. Return them, and whether they are all."""
    head = []
    size = 0
    for line, cells in rows:
        head.append((line, cells))
        values = cells.values() if isinstance(cells, dict) else cells
        size += sum(len(value) if isinstance(value, str) else 1 for value in values)
        if len(head) >= _MAX_SAMPLE_ROWS or (size > _MAX_SAMPLE_CHARACTERS and len(head) >= _MIN_SAMPLE_ROWS):
            return head, False
    return head, True


def are_categories(values: Sequence[str]) -> bool:
    """Tell whether values repeat as labels do: at most two in three are distinct."""
    return 0 < 3 * len(set(values)) <= 2 * len(values)


def cell_text(cell: Any) -> str:
    """Return a cell of any type as text. Null and not-a-number are empty."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, list | tuple | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return str(cell)


def document(cell: Any) -> str:
    """Return a cell as a document, without the space around it. A list of tokens or sentences is joined."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, list):
        return " ".join(map(document, cell)).strip()
    return cell_text(cell).strip()
