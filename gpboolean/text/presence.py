"""Which documents have which terms, as bit sets: a million documents cost 125 kB a term."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.matcher import TermMatcher
from gpboolean.utils.progress import advance


def to_bits(flags: ArrayLike) -> int:
    """The integer whose bit `i` is `flags[i]`."""
    return int.from_bytes(np.packbits(np.asarray(flags, dtype=bool), bitorder="little").tobytes(), "little")


@dataclass(frozen=True)
class Presence:
    """For each term, an integer whose bit `i` says whether document `i` has it."""

    documents: int
    bits: dict[Term, int]

    @property
    def everything(self) -> int:
        """The set of all the documents."""
        return (1 << self.documents) - 1

    def matches(self, rule: Rule) -> int:
        """The set of documents that the rule is true of."""
        return rule.evaluate(self.bits.__getitem__, self.everything)

    def flags(self, bits: int) -> NDArray[np.bool_]:
        """A set of documents as one flag for each."""
        packed = np.frombuffer(bits.to_bytes((self.documents + 7) // 8, "little"), dtype=np.uint8)
        return np.unpackbits(packed, count=self.documents, bitorder="little").view(bool)

    def fired(self, rules: Sequence[Rule]) -> NDArray[np.bool_]:
        """Documents by rules: where each rule is true."""
        table = np.zeros((len(rules), self.documents), dtype=bool)
        for row, rule in zip(table, rules, strict=True):
            row[:] = self.flags(self.matches(rule))
        return table.T


class Scanner:
    """Looks for the same terms in text after text, remembering the words that it has met. Threads may share it."""

    def __init__(self, analyzer: Analyzer, terms: Iterable[Term]) -> None:
        self.terms = tuple(dict.fromkeys(terms))
        self._matcher = TermMatcher(analyzer, self.terms)
        self._lock = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Scanner, (self._matcher.analyzer, self.terms)

    def scan(self, texts: list[str], stage: str | None = None) -> Presence:
        """Find the terms in the texts, reporting progress if a `stage` is named."""
        packed = np.zeros((len(self.terms), (len(texts) + 7) // 8), dtype=np.uint8)
        done = 0
        with self._lock:
            for batch in self._matcher.batches(texts):
                places, columns = self._matcher.occurrences(batch)
                byte, bit = divmod(done, 8)
                flags = np.zeros((len(self.terms), bit + len(batch)), dtype=bool)
                flags[columns, batch.rows()[places] + bit] = True
                block = np.packbits(flags, axis=1, bitorder="little")
                packed[:, byte : byte + block.shape[1]] |= block
                done += len(batch)
                if stage:
                    advance(stage, done, len(texts))
        rows = (int.from_bytes(row.tobytes(), "little") for row in packed)
        return Presence(len(texts), dict(zip(self.terms, rows, strict=True)))

    def totals(self, texts: list[str], weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each text, the sum of the rows of `weights` (terms by anything) of the terms that it has."""
        parts = [np.zeros((0, weights.shape[1]))]
        with self._lock:
            for batch in self._matcher.batches(texts):
                rows, columns = self._matcher.cells(batch)
                parts.append(np.column_stack([np.bincount(rows, some[columns], len(batch)) for some in weights.T]))
        return np.concatenate(parts)
