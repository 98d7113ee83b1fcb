"""The constraint that every concept meets: each of its terms is like the rest."""

import numpy as np
from scipy import sparse

from gpboolean.gp.jit import allocating_kernel, inlined
from gpboolean.search.concepts.lexicon import Kind, Lexicon
from gpboolean.search.concepts.pool import Derivatives, estimated_gain
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.search.concepts.similarity import FORBIDDEN, similarities
from gpboolean.text.vectors.models import Vectors
from gpboolean.utils.arrays import Flags, Floats, Indices

_gain = inlined(estimated_gain)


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
        self._needed = np.array(
            [0, 0, *(needed_similarity(size, coherence) for size in range(2, max_terms + 1))], float
        )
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
        needed = self._needed[: len(offered) + 1]
        lenient = np.minimum(needed, needed_similarity(SETTINGS.long_list, self._coherence))
        tries = [_grow(start, table, np.array(derivatives), to_join, needed) for to_join in (needed, lenient)]
        return max(tries, key=lambda pair: pair[1])[0]


@allocating_kernel
def _grow(start: Indices, table: Vectors, parts: Floats, to_join: Floats, needed: Floats) -> tuple[Indices, float]:
    """Grow a list, and return the last one on the way that was pure, with its gain.

    `parts` are the `Derivatives`. `to_join` and `needed` give a mean similarity for each size that a list may have.
    """
    members = np.zeros(len(table), np.int64)
    totals = np.zeros(len(table))
    gradient = hessian = penalty = gain = pure_gain = 0.0
    n_pure = 0
    for size in range(1, max(len(needed), len(start) + 1)):
        if size <= len(start):
            best, is_pure = start[size - 1], True
        else:
            best, is_pure = -1, False
            for term in range(len(table)):
                least_alike = _least_alike(term, members[: size - 1], table, totals)
                own = _gain(gradient + parts[0, term], hessian + parts[1, term]) - penalty - parts[2, term]
                if least_alike >= to_join[size] and own > gain:
                    best, gain, is_pure = term, own, least_alike >= needed[size]
        if best < 0:
            break
        members[size - 1] = best
        for term in range(len(table)):
            totals[term] += table[best, term]
        gradient += parts[0, best]
        hessian += parts[1, best]
        penalty += parts[2, best]
        gain = _gain(gradient, hessian) - penalty
        if is_pure:
            n_pure, pure_gain = size, gain
    return members[:n_pure], pure_gain


@inlined
def _least_alike(term: int, members: Indices, table: Vectors, totals: Floats) -> float:
    """Return the lowest mean similarity in a list if the term joined it, given each term's summed similarity to it."""
    least = totals[term]
    for member in members:
        least = min(least, FORBIDDEN if member == term else totals[member] + table[member, term])
    return least / len(members)
