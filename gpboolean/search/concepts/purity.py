"""The constraint that every concept meets: each of its terms is like the rest."""

import numpy as np
from scipy import sparse

from gpboolean.search.concepts.lexicon import Kind, Lexicon
from gpboolean.search.concepts.pool import Derivatives
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.search.concepts.similarity import similarities
from gpboolean.text.vectors.models import Vectors
from gpboolean.utils.arrays import Flags, Indices


def is_pure(totals: Vectors, size: int, coherence: float) -> Flags:
    """Tell whether terms are like enough to the rest of a concept of that `size`, given their summed similarities."""
    return totals >= coherence * (SETTINGS.purity * (size - 1) + SETTINGS.pair_purity * (size > 1))


class Purity:
    """Which of a label's candidates may stand together. A term is given by its place among the `columns`.

    Parameters
    ----------
    lexicon : Lexicon
    columns, outsiders : ndarray
        The candidates, and the terms that only some fold's teacher favours.
    coherence : float
        Multiplies the similarity that is needed.
    max_terms : int

    Attributes
    ----------
    kinds : ndarray
    overlaps, companions : sparse matrix
        Terms by terms: whether one mention could match both, and whether the two may be a concept.
    """

    def __init__(
        self, lexicon: Lexicon, columns: Indices, outsiders: Indices, coherence: float, max_terms: int
    ) -> None:
        self._coherence = coherence
        self._max_terms = max_terms
        self._all_columns = np.r_[columns, outsiders[lexicon.kinds(outsiders) != Kind.NONE]]
        self._table = similarities(lexicon, self._all_columns)[: len(columns)].copy()
        self.kinds = lexicon.kinds(columns)
        self.overlaps = sparse.csr_matrix(lexicon.overlaps(columns, columns))
        self.companions = sparse.csr_matrix(is_pure(self._table[:, : len(columns)], 2, coherence))

    def among(self, terms: Indices) -> Vectors:
        """Return the terms' similarities to each other."""
        return self._table[terms[:, None], terms]

    def allows(self, terms: Indices) -> bool:
        """Tell whether the terms may be a concept."""
        is_short = len(terms) <= self._max_terms
        return is_short and bool(is_pure(self.among(terms).sum(axis=0), len(terms), self._coherence).all())

    def neighbours(self, terms: Indices) -> Flags:
        """Flag the terms, and the candidates that are half as like them as a member must be."""
        is_near = is_pure(2 * self._table[terms, : len(self.kinds)].sum(axis=0), len(terms) + 1, self._coherence)
        is_near[terms] = True
        return is_near

    def similar_columns(self, terms: Indices) -> Indices:
        """Return the columns of the terms, and of all that are as like them as a member must be, outsiders too."""
        is_similar = is_pure(self._table[terms].sum(axis=0), len(terms) + 1, self._coherence)
        is_similar[terms] = True
        return self._all_columns[is_similar]

    def grow(self, start: Indices, offered: Indices, derivatives: Derivatives) -> Indices:
        """From some of the `offered` terms, add the best that keeps the concept pure, while that adds to its gain.

        `start` and the result are places among the `offered`, which the `derivatives` are for.
        """
        table = self.among(offered)
        members = list(start)
        totals = table[members].sum(axis=0)
        parts = np.array(derivatives)
        sums = parts[:, members].sum(axis=1, keepdims=True)
        while len(members) < self._max_terms:
            least_alike = np.minimum(totals, (totals[members, None] + table[members]).min(axis=0))
            may_join = is_pure(least_alike, len(members) + 1, self._coherence)
            may_join[members] = False
            gains = np.where(may_join, Derivatives(*(sums + parts)).gains(), -np.inf)
            best = int(gains.argmax())
            if gains[best] <= Derivatives(*sums).gain():
                break
            members.append(best)
            totals += table[best]
            sums += parts[:, [best]]
        return np.array(members)
