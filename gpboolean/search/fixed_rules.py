"""A rule set as a search sees it: a part of the scores that it cannot change."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpboolean.model.base import Model
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.text.presence import Presence
from gpboolean.utils.arrays import Floats, Indices


class FixedRules(NamedTuple):
    """Rules over the columns of a document-term matrix.

    Attributes
    ----------
    classes : list of int
        Each rule's own class.
    weights : ndarray of shape (rules, classes)
    column_of : dict
        The column of each of their terms.
    kind, addends
        As in `RuleSet`.
    """

    rules: list[Rule]
    classes: list[int]
    weights: Floats
    column_of: dict[Term, int]
    kind: type[Model]
    addends: list[tuple[Rule, ...]]

    def columns(self, label: int | None = None) -> Indices:
        """Return the sorted columns that the rules use, or only those of one class's rules."""
        rules = (rule for rule, own in zip(self.rules, self.classes, strict=True) if label in (None, own))
        return np.unique(np.array([self.column_of[term] for rule in rules for term in rule.terms], np.int64))

    def values(self, matrix: sparse.csr_matrix, selected: Indices | None = None) -> NDArray[Any]:
        """Return documents by rules. The matrix has all the columns, or else the sorted `selected` ones."""
        column_of = self.column_of
        if selected is not None:
            column_of = dict(zip(column_of, np.searchsorted(selected, list(column_of.values())).tolist(), strict=True))
        return self.kind.rule_values(self.addends, Presence.from_matrix(matrix, column_of))

    def scores(self, matrix: sparse.csr_matrix, selected: Indices | None = None) -> Floats:
        """Return what the rules add to the scores, as documents by classes."""
        return sparse.csr_matrix(self.values(matrix, selected)) @ self.weights
