"""Labelled documents as numbers: what the teacher, and the gplearn transformers, learn from."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from gpboolean.text.vectors.terms import TermVectors
from gpboolean.utils.arrays import Floats, Indices


class TrainingSet(NamedTuple):
    """A binary document-term matrix, with each document's class, numbered from 0, and its weight.

    Attributes
    ----------
    term_costs : ndarray
        How much more evidence each term needs than a plain word.
    target : int or None
        The one class that is to get rules, if not all are.
    vectors : TermVectors or None
        Word vectors for the teacher to learn from too.
    """

    matrix: sparse.csr_matrix
    y: Indices
    weights: Floats
    n_classes: int
    term_costs: Floats
    target: int | None = None
    vectors: TermVectors | None = None

    @property
    def rule_classes(self) -> list[int]:
        """The classes that are to get rules, the largest first."""
        if self.target is not None:
            return [self.target]
        totals = np.bincount(self.y, self.weights)
        return [label for label in np.argsort(-totals, kind="stable").tolist() if totals[label]]

    def take(self, rows: Indices) -> Self:
        """Return some of the documents."""
        return self._replace(matrix=self.matrix[rows], y=self.y[rows], weights=self.weights[rows])
