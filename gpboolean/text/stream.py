"""Texts as arrays of token numbers, so that all later steps run in NumPy."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpboolean.text.analyzer import Analyzer
from gpboolean.text.lookup import GrowingLists
from gpboolean.text.runs import END, RunNumbers

GAP = 0
BATCH_DOCUMENTS = 8192
BATCH_CHARACTERS = 1_000_000

_MAX_CACHED_RUNS = 250_000


@dataclass(frozen=True)
class Batch:
    """Some documents' token numbers end to end, each document closed by a `GAP`."""

    tokens: NDArray[np.int32]
    lengths: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.lengths)

    def rows(self) -> NDArray[np.int32]:
        """The document that each token is in."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)


class TokenReader:
    """Numbers tokens as it meets them. Each distinct run of characters between spaces is tokenised only once."""

    def __init__(self, analyzer: Analyzer) -> None:
        self.analyzer = analyzer
        self._numbers = _TokenNumbers()
        self.tokens = self._numbers.tokens
        self._forget_runs()

    def read(self, texts: list[str]) -> Batch:
        """Tokenise some texts."""
        if len(self._runs) > _MAX_CACHED_RUNS:
            self._forget_runs()
        runs = self._runs.read(map(self.analyzer.spaced, texts))
        tokens, ends = self._tokens_of.joined(runs)
        return Batch(tokens, np.diff(ends[runs == END], prepend=0))

    def _forget_runs(self) -> None:
        # The callback must not hold the reader, or its tables would wait for the cycle collector.
        lists, number, tokens = GrowingLists([[GAP]]), self._numbers.__getitem__, self.analyzer.run_tokens
        self._tokens_of, self._runs = lists, RunNumbers(lambda run: lists.append(tuple(map(number, tokens(run)))))


class _TokenNumbers(dict[str, int]):
    def __init__(self) -> None:
        super().__init__({"": GAP})
        self.tokens = [""]

    def __missing__(self, token: str) -> int:
        self.tokens.append(token)
        self[token] = number = len(self.tokens) - 1
        return number


def in_batches(texts: list[str]) -> Iterator[list[str]]:
    """Cut texts into runs whose arrays stay small."""
    start = characters = 0
    for end, text in enumerate(texts, 1):
        characters += len(text)
        if characters >= BATCH_CHARACTERS or end - start == BATCH_DOCUMENTS or end == len(texts):
            yield texts[start:end]
            start, characters = end, 0


def distinct(values: NDArray) -> NDArray:
    """The sorted distinct values; several times faster than `numpy.unique`, which hashes integers."""
    values = np.sort(values)
    return values[np.r_[True, values[1:] != values[:-1]]] if len(values) else values
