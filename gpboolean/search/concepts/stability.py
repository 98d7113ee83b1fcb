"""How steady a term's evidence is when the documents are resampled.

A rare word's own counts say little, so its evidence is pooled with that of its nearest neighbours. ``atrocious`` is
then backed by ``awful`` and ``dreadful``, while a name that leans one way by chance has neighbours that lean both ways.

The evidence is a z-score, and a sum over the documents. So its mean and variance under the Poisson bootstrap are known,
and no resample has to be drawn.
"""

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from gpboolean.search.concepts.settings import SETTINGS, Problem
from gpboolean.utils.arrays import Floats, Indices


class Evidence:
    """What the labelled documents say about each term."""

    def __init__(self, problem: Problem) -> None:
        labelled = problem.matrix[: len(problem.y)]
        self._problem = problem
        self._df = labelled.getnnz(axis=0)
        deviations = np.sqrt(self._df * (1 - self._df / len(problem.y)) + 1)
        self._standardised = sparse.diags(1 / deviations) @ labelled.T.tocsr()
        self._covariates = np.column_stack([np.ones(len(problem.y)), labelled.getnnz(axis=1)])
        self._seen_words = np.flatnonzero(self._df[problem.vectors.columns])
        self._seen_vectors = problem.vectors.words[self._seen_words]

    def stability(self, columns: Indices, label: int) -> Floats:
        """Return the share of resamples in which each of these terms clearly goes with the label."""
        own, pooled = self.z_score_parts(columns, label)
        return np.maximum(_share_above(own, SETTINGS.min_own_z), _share_above(pooled, SETTINGS.min_pooled_z))

    def opposition(self, columns: Indices, label: int) -> Floats:
        """Return the share of resamples in which each of these terms, by itself, clearly goes against the label."""
        return _share_above(self._standardised[columns] @ sparse.diags(-self._residuals(label)), SETTINGS.min_own_z)

    def z_score_parts(self, columns: Indices, label: int) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
        """Return terms by documents: what each document adds to a term's own z-score, and to its pooled one."""
        residuals = sparse.diags(self._residuals(label))
        return self._standardised[columns] @ residuals, self._pooling(columns) @ self._standardised @ residuals

    def _residuals(self, label: int) -> Floats:
        """Return how far each document's label is from what its length predicts, since long texts have any term."""
        weights = self._problem.weights
        has_label = self._problem.y == label
        root_weights = np.sqrt(weights)
        coefficients = np.linalg.lstsq(self._covariates * root_weights[:, None], has_label * root_weights)[0]
        prevalence = np.average(has_label, weights=weights)
        expected = prevalence + SETTINGS.length_adjustment * (self._covariates @ coefficients - prevalence)
        residuals = weights * (has_label - expected)
        return residuals / max(np.sqrt(np.mean(residuals**2)), 1e-9)

    def _pooling(self, columns: Indices) -> sparse.csr_matrix:
        """Return these terms by all: the weight of each one's own z-score, and of its nearest labelled words'."""
        vectors = self._problem.vectors
        similarities = np.maximum(vectors.of(columns) @ self._seen_vectors.T, 0)
        similarities[vectors.parts[columns][:, self._seen_words].nonzero()] = 0
        count = min(SETTINGS.neighbours, len(self._seen_words))
        nearest = np.argpartition(-similarities, count - 1, axis=1)[:, :count]
        pooled = np.column_stack([columns, vectors.columns[self._seen_words[nearest]]])
        shares = np.column_stack([np.ones(len(columns)), np.take_along_axis(similarities, nearest, axis=1)])
        # A rarer neighbour counts for less than the term, and a commoner one for no more.
        shares *= np.sqrt(np.minimum(1, self._df[pooled] / (self._df[columns, None] + 1)))
        shares /= np.maximum(np.linalg.norm(shares, axis=1, keepdims=True), 1e-9)
        indptr = np.arange(len(columns) + 1) * (count + 1)
        return sparse.csr_matrix((shares.ravel(), pooled.ravel(), indptr), (len(columns), len(self._df)))


def _share_above(parts: sparse.csr_matrix, threshold: float) -> Floats:
    """Return the chance that each row's sum exceeds the threshold, if each cell counts a Poisson number of times."""
    ones = np.ones(parts.shape[1])
    return ndtr((parts @ ones - threshold) / np.sqrt(parts.power(2) @ ones + 1e-9))
