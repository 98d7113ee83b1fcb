"""The constraint that every concept meets: each of its terms is like the rest."""

import numpy as np
from scipy import sparse

from gpboolean.search.concepts.lexicon import Kind, Lexicon
from gpboolean.search.concepts.pool import Derivatives
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.search.concepts.similarity import FORBIDDEN, similarities
from gpboolean.text.vectors.models import Vectors
from gpboolean.utils.arrays import Flags, Indices


def needed_similarity(size: int, coherence: float) -> float:
    """Return the mean similarity that each term must have to the rest of a concept of two terms or more."""
    return coherence * (SETTINGS.purity + SETTINGS.pair_purity / (size - 1))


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
        Terms by terms: whether two of a kind could match one mention, and whether two are alike enough for a list.
    """

    def __init__(
        self, lexicon: Lexicon, columns: Indices, outsiders: Indices, coherence: float, max_terms: int
    ) -> None:
        self._coherence = coherence
        self._max_terms = max_terms
        self._all_columns = np.r_[columns, outsiders[lexicon.kinds(outsiders) != Kind.NONE]]
        self._table = similarities(lexicon, self._all_columns)[: len(columns)].copy()
        overlaps = lexicon.overlaps(columns, columns)
        self.kinds = np.where(lexicon.are_bound(columns, overlaps), Kind.NONE, lexicon.kinds(columns))
        self.overlaps = sparse.csr_matrix(overlaps & (self.kinds[:, None] == self.kinds))
        self.companions = sparse.csr_matrix(
            self._table[:, : len(columns)] >= needed_similarity(SETTINGS.long_list, coherence)
        )

    def among(self, terms: Indices) -> Vectors:
        """Return the terms' similarities to each other."""
        return self._table[terms[:, None], terms]

    def may_merge(self, first: Indices, second: Indices) -> bool:
        """Tell whether two concepts are pure as one. Two tight lists would seem so by their own terms alone."""
        table = self.among(np.r_[first, second])
        needed = needed_similarity(len(table), self._coherence)
        are_alike = table[: len(first), len(first) :].mean() >= needed
        return len(table) <= self._max_terms and are_alike and table.sum(axis=0).min() >= needed * (len(table) - 1)

    def neighbours(self, terms: Indices) -> Flags:
        """Flag the terms, and the candidates that are half as like them as a member must be."""
        is_near = 2 * self._table[terms, : len(self.kinds)].mean(axis=0) >= needed_similarity(
            SETTINGS.long_list, self._coherence
        )
        is_near[terms] = True
        return is_near

    def similar_columns(self, terms: Indices) -> Indices:
        """Return the columns of the terms, and of all that are as like them as a member must be, outsiders too."""
        is_similar = self._table[terms].mean(axis=0) >= needed_similarity(len(terms) + 1, self._coherence)
        is_similar[terms] = True
        return self._all_columns[is_similar]

    def grow(self, start: Indices, offered: Indices, derivatives: Derivatives) -> Indices:
        """From some of the `offered` terms, add the best of the others while that adds to the concept's gain.

        `start` and the result are places among the `offered`, which the `derivatives` are for. A short list must be
        purer than a long one, so a second try passes through lists that would be pure only if they were longer.
        """
        table = self.among(offered)
        tries = [self._grown(list(start), table, derivatives, size) for size in (1, SETTINGS.long_list)]
        return max(tries, key=lambda places: derivatives.take(places).gain())

    def _grown(self, members: list[int], table: Vectors, derivatives: Derivatives, min_size: int) -> Indices:
        """Grow as if the list had at least `min_size` terms, and return the last that was truly pure."""
        n_pure = len(members)
        totals = table[members].sum(axis=0)
        parts = np.array(derivatives)
        sums = parts[:, members].sum(axis=1, keepdims=True)
        while (size := len(members) + 1) <= self._max_terms:
            least_alike = np.minimum(totals, (totals[members, None] + table[members]).min(axis=0)) / (size - 1)
            least_alike[members] = FORBIDDEN
            may_join = least_alike >= needed_similarity(max(size, min_size), self._coherence)
            gains = np.where(may_join, Derivatives(*(sums + parts)).gains(), -np.inf)
            best = int(gains.argmax())
            if gains[best] <= Derivatives(*sums).gain():
                break
            members.append(best)
            totals += table[best]
            sums += parts[:, [best]]
            if least_alike[best] >= needed_similarity(size, self._coherence):
                n_pure = size
        return np.array(members[:n_pure])
