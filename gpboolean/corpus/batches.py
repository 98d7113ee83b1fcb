"""Every row of the input with its document, a batch at a time, for work that needs no labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from gpboolean.corpus.columns import Column, choose_text, locate, same_column
from gpboolean.corpus.formats import Paths, open_tables
from gpboolean.corpus.options import Options
from gpboolean.corpus.table import Row, Table, Tally, text_getter
from gpboolean.utils.errors import listing, notify

_BATCH_ROWS = 5_000
_BATCH_CHARACTERS = 4_000_000


class Batch(NamedTuple):
    """The cells of some rows, and the document in each; an empty one where a row has no text."""

    rows: list[list[Any]]
    texts: list[str]


class Batches:
    """The rows of one or more inputs, in order and in the columns of the first. They can be read once.

    The first input is opened at once, so that most mistakes are found before any output is made.

    Parameters
    ----------
    paths, text, trained_text
        As in `read_corpus`.
    options : Options
        Overrides for the guesses about a file.
    """

    def __init__(self, paths: Paths, text: Sequence[Column], trained_text: Sequence[str], options: Options) -> None:
        names = (*options.names, *(name for name in (*text, *trained_text) if isinstance(name, str)))
        self._tables = open_tables(paths, replace(options, names=names))
        self._first = next(self._tables)
        self._text = choose_text(self._first, text, trained_text)
        self.source = self._first.source
        self.text_columns = tuple(self.source.columns[position] for position in self._text)

    def __iter__(self) -> Iterator[Batch]:
        text_of = text_getter(self._text)
        for table in chain([self._first], self._tables):
            batch, size, no_text = Batch([], []), 0, Tally()
            for line, cells in self._aligned(table):
                if not (text := text_of(cells)):
                    no_text.add(line)
                batch.rows.append(cells)
                batch.texts.append(text)
                size += len(text)
                if len(batch.texts) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
                    yield batch
                    batch, size = Batch([], []), 0
            if batch.texts:
                yield batch
            no_text.report(table.source.name, "gave no label to {rows} with no text.", table.unit)

    def _aligned(self, table: Table) -> Iterator[Row]:
        if table.columns == self._first.columns:
            return table.rows
        for position in self._text:
            same_column(table, self._first, position)
        order = [locate(table, name, by_number=False) for name in self._first.columns]
        if extra := [name for position, name in enumerate(table.columns) if position not in order]:
            notify(f"{table.source.name}: left out the columns {listing(extra)}, which {self.source.name} lacks.")
        return ((line, [None if at is None else cells[at] for at in order]) for line, cells in table.rows)
