"""Every row of the input with its document and its prediction, a batch at a time."""

import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

from gpboolean.corpus.columns import Column, choose_text, find_column, position_by_name, same_column
from gpboolean.corpus.formats import Paths, later_columns, open_tables
from gpboolean.corpus.header import name_key
from gpboolean.corpus.options import Options
from gpboolean.corpus.table import RowTally, Table
from gpboolean.utils.errors import InputError, listing

_BATCH_ROWS = 5_000
_BATCH_CHARACTERS = 4_000_000


class BatchAnswers(NamedTuple):
    """For each document: what `Model.decide` returns, and the probability of each label if that was asked for.

    `intercept_only` is the number of documents that got a label although nothing in them voted.
    """

    labels: list[Any]
    confidences: list[float | None]
    fired: list[list[int]]
    probabilities: list[list[float] | None] | None = None
    intercept_only: int = 0


Decide = Callable[[list[str]], Sequence[Any]]


class RowBatch(NamedTuple):
    """The cells of some rows, and the document in each, which is empty where a row has no text."""

    rows: list[list[Any]]
    texts: list[str]


class Batches:
    """The rows of one or more inputs, in order and in the same columns. They can be read once.

    The first input is opened at once, so that most mistakes are found before any output is made.

    Parameters
    ----------
    paths, text, trained_text
        As in `read_corpus`.
    options : Options

    Attributes
    ----------
    source : Source
        How the first input was understood, with the columns of all.
    text_columns : tuple of str
    """

    def __init__(self, paths: Paths, text: Sequence[Column], trained_text: Sequence[str], options: Options) -> None:
        names = tuple(name for name in (*options.expected_names, *text, *trained_text) if isinstance(name, str))
        options = replace(options, expected_names=names)
        self._tables = open_tables(paths, options)
        self._first = next(self._tables)
        self._text_at = choose_text(self._first, text, trained_text)
        self._keeps_columns = options.all_columns
        columns = {name_key(name): name for name in self._first.columns}
        extra = {name_key(name): name for name in later_columns(paths, options)} if options.all_columns else {}
        later = tuple(name for key, name in extra.items() if key not in columns)
        self.source = replace(self._first.source, columns=self._first.columns + later)
        self.text_columns = tuple(self.source.columns[position] for position in self._text_at)

    def position_of(self, column: Column) -> int:
        """Return where each row has the cell of that column."""
        return find_column(self._first, column)

    def __iter__(self) -> Iterator[RowBatch]:
        for table in chain([self._first], self._tables):
            no_text = RowTally(table.source.name, table.unit)
            batch = RowBatch([], [])
            size = 0
            for line, cells, text in self._aligned(table).documents(self._text_at):
                if not text:
                    no_text.add(line)
                batch.rows.append(cells)
                batch.texts.append(text)
                size += len(text)
                if len(batch.texts) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
                    yield batch
                    batch = RowBatch([], [])
                    size = 0
            if batch.texts:
                yield batch
            no_text.report("found no text in {rows}.")

    def _aligned(self, table: Table) -> Table:
        """Return a table with its columns in the order of the `source`."""
        if table.columns == self.source.columns:
            return table
        for position in self._text_at:
            same_column(table, self._first, position)  # Refuses a file that lacks the text.
        order = [position_by_name(table, name) for name in self.source.columns]
        extra = [name for position, name in enumerate(table.columns) if position not in order]
        if extra and self._keeps_columns:
            raise InputError(
                f"{table.source.name} has the columns {listing(extra)}, which would be lost. Name it first."
            )
        rows = ((line, [None if at is None else cells[at] for at in order]) for line, cells in table.rows)
        return Table(replace(table.source, columns=self.source.columns), rows, unit=table.unit)


def predict_batches(
    decide: Decide, batches: Iterable[RowBatch], n_jobs: int | None = 1
) -> Generator[tuple[RowBatch, BatchAnswers], None, None]:
    """Yield each batch with its decisions, in order and in bounded memory.

    Parameters
    ----------
    decide : callable
        From texts to their decisions. It must be picklable unless `n_jobs` is 1.
    batches : iterable of RowBatch
    n_jobs : int or None
        The number of processes, as in joblib. With 1, joblib is not used.
    """
    if n_jobs == 1:
        for batch in batches:
            yield batch, _predict(decide, batch.texts)
        return
    from gpboolean.utils.parallel import Workers

    # Only the texts travel; each batch's rows wait here for its decisions.
    waiting: deque[RowBatch] = deque()

    def tasks() -> Iterator[tuple[list[str]]]:
        for batch in batches:
            waiting.append(batch)
            yield (batch.texts,)

    with Workers((pickle.dumps(decide),), n_jobs, "processes") as workers:
        for decisions in workers.stream(_predict_on_worker, tasks()):
            yield waiting.popleft(), decisions


def _predict(decide: Decide, texts: list[str]) -> BatchAnswers:
    """Give no label to a row with no text, where the model's answer would be only its prior."""
    decisions = BatchAnswers(*decide(texts))
    for row, text in enumerate(texts):
        if not text:
            decisions.labels[row] = None
            decisions.confidences[row] = None
            decisions.fired[row] = []
            if decisions.probabilities is not None:
                decisions.probabilities[row] = None
    return decisions


def _predict_on_worker(pickled_decide: bytes, texts: list[str]) -> BatchAnswers:
    return _predict(_unpickle(pickled_decide), texts)


@lru_cache(maxsize=1)
def _unpickle(pickled_decide: bytes) -> Decide:
    """Keep the model on a worker, with the tables that it has built, from one batch to the next."""
    return pickle.loads(pickled_decide)
