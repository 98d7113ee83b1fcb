"""Whether a concept holds on documents whose labels did not choose its terms.

Words can be picked to fit any labels. So for each fold, a teacher that has not seen it picks the terms again, among
all that are like the concept's, and those are counted on the fold. That a concept was tried at all still depends on
every label, so the test allows for as many tries as there are words.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import bdtrc

from gpboolean.model.records import Evidence
from gpboolean.search.concepts.candidates import Candidates
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.search.dataset import Dataset
from gpboolean.search.logistic import one_hot
from gpboolean.search.teacher import Teacher, effective_weights
from gpboolean.utils.arrays import Flags, Indices
from gpboolean.validation.splits import Split

# A rarer word can hardly be significant, so it is not counted as a test.
_MIN_TESTED_DF = 5
# Fewer cannot show that the terms say nothing.
_MIN_TESTED_DOCUMENTS = 30


class Fold(NamedTuple):
    """A split, with the teacher and the candidates that its training documents give."""

    split: Split
    teacher: Teacher
    candidates: dict[int, Candidates]

    def choose(self, label: int, columns: Indices, df: Indices, similar: Indices) -> Indices:
        """Return the fold's version of a concept: the `similar` terms at least half as strong as its usual match."""
        own = self.candidates[label]
        effects = self.teacher.weights[columns, label] - self.teacher.weights[columns].mean(axis=1)
        return np.intersect1d(
            own.columns[own.effects >= np.average(effects, weights=df) / 2], similar, assume_unique=True
        )


class Examiner:
    """Measures concepts on the folds, and tests them against chance.

    Parameters
    ----------
    data : Dataset
    folds : list of Fold
    words : ndarray
        The columns of the single words, which the level of the test is divided among (Bonferroni).
    """

    def __init__(self, data: Dataset, folds: Sequence[Fold], words: Indices) -> None:
        matrix = data.terms.columns.matrix
        self._folds = folds
        self._df = matrix.getnnz(axis=0)
        self._documents_of = [matrix[fold.split.test].T.tocsr() for fold in folds]
        rows = np.concatenate([np.zeros(0, np.int64), *(fold.split.test for fold in folds)])
        self._y = data.y[rows]
        self._inflation = data.inflation[rows]
        matrix = matrix[rows][:, words]
        targets = one_hot(self._y, len(data.labels))
        # A label with longer texts has more than its share of any word.
        lengths = matrix.getnnz(axis=1)
        self._chance = np.maximum(targets.sum(axis=1) / max(len(rows), 1), targets @ lengths / max(lengths.sum(), 1))
        n_tests = len(data.labels) * int(np.sum(matrix.getnnz(axis=0) >= _MIN_TESTED_DF))
        self._level = SETTINGS.significance / max(n_tests, 1)

    def examine(self, label: int, columns: Indices, similar: Indices) -> Evidence | None:
        """Return the evidence for a concept, given the terms that are `similar`, or None if chance could give that."""
        versions = (fold.choose(label, columns, self._df[columns], similar) for fold in self._folds)
        matched = np.concatenate([np.zeros(0, bool), *map(_has_any, self._documents_of, versions)])
        is_hit = self._y == label
        hits = np.count_nonzero(is_hit & matched)
        if not hits or bdtrc(hits - 1, np.count_nonzero(matched), self._chance[label]) > self._level:
            return None
        precision = np.average(is_hit[matched], weights=self._inflation[matched])
        base_rate = np.average(is_hit, weights=self._inflation)
        matches = round(effective_weights(self._inflation[matched]).sum())
        return Evidence(matches, round(float(precision), 4), round(float(base_rate), 4))

    def relax(self) -> None:
        """Test each concept by itself from now on, and not as one of many."""
        self._level = max(self._level, SETTINGS.widespread_level)

    def signal(self, is_used: Flags) -> float:
        """Return the z-score with which the folds' teachers tell their test labels by those terms alone."""
        if len(self._y) < _MIN_TESTED_DOCUMENTS:
            return np.inf
        blocks = []
        for fold, documents_of in zip(self._folds, self._documents_of, strict=True):
            scores = documents_of.T @ (fold.teacher.weights * is_used[:, None])
            blocks.append(scores - scores.mean(axis=0))
        scores = np.vstack(blocks)
        shares = np.bincount(self._y, minlength=scores.shape[1]) / len(self._y)
        scores -= (scores @ shares)[:, None]
        return float(scores[np.arange(len(scores)), self._y].sum() / (np.sqrt((scores**2 @ shares).sum()) + 1e-9))


def _has_any(documents_of: sparse.csr_matrix, columns: Indices) -> Flags:
    flags = np.zeros(documents_of.shape[1], bool)
    for column in columns:
        flags[documents_of.indices[documents_of.indptr[column] : documents_of.indptr[column + 1]]] = True
    return flags
