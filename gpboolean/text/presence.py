"""Which documents have which terms, as bitsets: a million documents cost 125 kB a term.

A bitset here is a Python integer whose bit `i` stands for document `i`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.matcher import TermMatcher
from gpboolean.utils.arrays import Flags, Floats
from gpboolean.utils.progress import advance


def to_bits(flags: ArrayLike) -> int:
    """Pack one flag for each document into a bitset."""
    packed = np.packbits(np.asarray(flags, dtype=bool), bitorder="little")
    return int.from_bytes(packed.tobytes(), "little")


@dataclass(frozen=True)
class Presence:
    """A binary document-term matrix, stored as one bitset for each term.

    Attributes
    ----------
    documents : int
        The number of documents.
    bits : dict
        For each term, the bitset of the documents that have it.
    familiarity : ndarray or None
        Each document's `TermMatcher.familiarity`, from a scanner that has familiar tokens.
    """

    documents: int
    bits: dict[Term, int]
    familiarity: Floats | None = field(default=None, compare=False)

    @classmethod
    def from_matrix(cls, matrix: Any, column_of: Mapping[Term, int]) -> Self:
        """Take some terms' columns from a sparse document-term matrix."""
        columns = matrix[:, list(column_of.values())].T.tocsr()
        bits = {term: to_bits(column.toarray()[0]) for term, column in zip(column_of, columns, strict=True)}
        return cls(matrix.shape[0], bits)

    @property
    def everything(self) -> int:
        """The bitset of all the documents."""
        return (1 << self.documents) - 1

    def matches(self, rule: Rule) -> int:
        """Return the bitset of the documents that the rule is true of."""
        return rule.evaluate(self.bits.__getitem__, true=self.everything)

    def flags(self, bits: int) -> Flags:
        """Unpack a bitset into one flag for each document."""
        n_bytes = (self.documents + 7) // 8
        packed = np.frombuffer(bits.to_bytes(n_bytes, "little"), dtype=np.uint8)
        return np.unpackbits(packed, count=self.documents, bitorder="little").view(bool)

    def fired(self, rules: Sequence[Rule]) -> Flags:
        """Return where each rule is true, with shape (n_documents, n_rules)."""
        table = np.zeros((len(rules), self.documents), dtype=bool)
        for index, rule in enumerate(rules):
            table[index] = self.flags(self.matches(rule))
        return table.T

    def counts(self, rules: Sequence[Sequence[Rule]]) -> NDArray[np.unsignedinteger[Any]]:
        """Return how many of each rule's branches are true, with shape (n_documents, n_rules), in the fewest bytes."""
        table = np.zeros((len(rules), self.documents), np.min_scalar_type(max(map(len, rules), default=0)))
        for row, branches in zip(table, rules, strict=True):
            # Only the binary digits of the sum are unpacked, and they are far fewer than the branches.
            for place, digits in enumerate(_bit_sliced_sum(map(self.matches, branches))):
                row += self.flags(digits) * table.dtype.type(1 << place)
        return table.T


def _bit_sliced_sum(bitsets: Iterable[int]) -> list[int]:
    """Count the bitsets that hold each document, as one bitset for each binary digit, the lowest first."""
    places: list[int] = []
    for bits in bitsets:
        carry = bits
        for place, digits in enumerate(places):
            places[place] = digits ^ carry
            carry &= digits
        if carry:
            places.append(carry)
    return places


class Scanner:
    """Finds the same terms in list after list of texts, caching the tokens that it has met. Threads may share it.

    Parameters
    ----------
    analyzer : Analyzer
        How texts and terms are read.
    terms : iterable of Term
        What to look for. Repeats are dropped.
    familiar : sequence of str, optional
        The digests of the words whose share in each text is wanted too.
    """

    def __init__(self, analyzer: Analyzer, terms: Iterable[Term], familiar: Sequence[str] = ()) -> None:
        self.terms = tuple(dict.fromkeys(terms))
        self._familiar = familiar
        self._matcher = TermMatcher(analyzer, self.terms, familiar=familiar)
        self._lock = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        # The caches hold words of every text scanned, which must not end up in a pickle.
        return Scanner, (self._matcher.analyzer, self.terms, self._familiar)

    def scan(self, texts: list[str], stage: str | None = None) -> Presence:
        """Find the terms in the texts, reporting progress if a `stage` is named."""
        packed = np.zeros((len(self.terms), (len(texts) + 7) // 8), dtype=np.uint8)
        familiarity = np.ones(len(texts)) if self._familiar else None
        n_done = 0
        with self._lock:
            for batch in self._matcher.batches(texts):
                positions, columns = self._matcher.occurrences(batch)
                # A batch can start in the middle of a byte.
                first_byte, first_bit = divmod(n_done, 8)
                flags = np.zeros((len(self.terms), first_bit + len(batch)), dtype=bool)
                flags[columns, first_bit + batch.rows()[positions]] = True
                block = np.packbits(flags, axis=1, bitorder="little")
                packed[:, first_byte : first_byte + block.shape[1]] |= block
                if familiarity is not None:
                    familiarity[n_done : n_done + len(batch)] = self._matcher.familiarity(batch)
                n_done += len(batch)
                if stage:
                    advance(stage, n_done, len(texts))
        bits = {term: int.from_bytes(row.tobytes(), "little") for term, row in zip(self.terms, packed, strict=True)}
        return Presence(len(texts), bits, familiarity)

    def totals(self, texts: list[str], weights: Floats) -> Floats:
        """Multiply the texts' binary document-term matrix by `weights`, which has a row for each term."""
        blocks = [np.zeros((0, weights.shape[1]))]
        with self._lock:
            for batch in self._matcher.batches(texts):
                rows, columns = self._matcher.nonzero(batch)
                sums = [np.bincount(rows, weights=vector[columns], minlength=len(batch)) for vector in weights.T]
                blocks.append(np.column_stack(sums))
        return np.concatenate(blocks)
