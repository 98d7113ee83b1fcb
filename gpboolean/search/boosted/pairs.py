"""A start for a rule where no list gains: two common terms that tell a class together, though neither does alone."""

import numpy as np

from gpboolean.gp.bitsets import unpack
from gpboolean.gp.inverted_index import InvertedIndex, top_k
from gpboolean.gp.trees import AND, NOT, Tree
from gpboolean.search.boosted.penalties import RulePenalties, rule_penalty
from gpboolean.search.boosted.settings import SETTINGS
from gpboolean.utils.arrays import Floats


class Pairs:
    """All the pairs of the commonest terms. Of two rarer ones that matter together, each shows by itself too."""

    def __init__(self, index: InvertedIndex, allows_not: bool) -> None:
        self._terms = top_k(np.diff(index.documents_of.indptr).astype(float), SETTINGS.paired_terms)
        self._has = unpack(index.columns[self._terms], len(index.terms_of.indptr) - 1).astype(np.float32)
        self._allows_not = allows_not
        self._shares = self._sums(np.ones(self._has.shape[1])) / self._has.shape[1]

    def best(self, gradients: Floats, total_hessian: float, penalties: RulePenalties) -> tuple[Tree, float]:
        """Return the best ``a AND b`` or ``a AND NOT b`` for the centred gradients, and its penalised gain."""
        hessians = total_hessian * self._shares * (1 - self._shares)
        gains = self._sums(gradients).clip(0) ** 2 / (2 * (hessians + SETTINGS.greedy_l2))
        negated, first, second = np.unravel_index(gains.argmax(), gains.shape)
        tree = np.array([AND, self._terms[first], *[NOT] * negated, self._terms[second]], np.int32)
        return tree, gains.max() - rule_penalty(tree, penalties)

    def _sums(self, values: Floats) -> Floats:
        """Sum the values over the documents that have both of two terms, and that have the first alone."""
        both = (self._has * values.astype(np.float32)) @ self._has.T
        return np.array([both, (both.diagonal()[:, None] - both) * self._allows_not])
