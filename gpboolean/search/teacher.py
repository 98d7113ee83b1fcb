"""The teacher of the boosted and query searches: logistic regression on all the terms, with a naive Bayes prior.

A search that is free to pick any terms overfits a few thousand labels. A well-regularised linear model does not, so
it selects the terms to search among, softens the labels, and labels synthetic samples.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from gpboolean.gp.inverted_index import Csr
from gpboolean.search.logistic import SoftmaxState, fit_intercepts, sweep
from gpboolean.utils.arrays import Floats, Indices


@dataclass(frozen=True)
class TeacherSettings:
    """The teacher's constants."""

    #: The prior variance of a document's score, summed over its terms. It makes the penalty suit any document length.
    score_variance: float = 32.0
    #: A term in this many documents gets half the prior variance of a common one.
    half_variance_df: int = 5
    #: With many classes, a term that a class never has gets a weight for it only if this many documents have the term.
    min_df_for_absence: int = 20
    #: Passes of coordinate descent.
    sweeps: int = 6


SETTINGS = TeacherSettings()


class Teacher(NamedTuple):
    """A softmax regression, whose `weights` are terms by classes. With two classes, the first one's are zero."""

    weights: Floats
    intercepts: Floats

    def scores(self, matrix: sparse.csr_matrix) -> Floats:
        """Return each class's score, as documents by classes."""
        return matrix @ self.weights + self.intercepts

    def soft_labels(self, matrix: sparse.csr_matrix, targets: Floats, weight: float) -> Floats:
        """Move the targets (classes by documents) that part of the way to the teacher's probabilities."""
        probabilities = softmax(self.scores(matrix), axis=1).T
        return targets + weight * (probabilities - targets)

    def rank_terms(self, frequencies: Floats) -> Indices:
        """Order the terms by how much they move the scores, given the share of documents that have each."""
        spread = np.sqrt(frequencies * (1 - frequencies))
        influence = np.abs(self.weights).max(axis=1) * spread
        return np.argsort(-influence, kind="stable")


def fit_teacher(
    matrix: sparse.csr_matrix, targets: Floats, weights: Floats, term_costs: Floats, random: np.random.Generator
) -> Teacher:
    """Fit the teacher to `targets`, which are classes by documents. A term's cost shrinks its weight."""
    documents_of = Csr.from_matrix(matrix.tocsc())
    variances = _prior_variances(matrix, targets * weights, np.diff(documents_of.indptr), term_costs)
    l2 = np.divide(1, variances, out=np.full(variances.shape, np.inf), where=variances > 1e-12)
    teacher = Teacher(np.zeros(l2.shape), np.zeros(len(targets)))
    state = SoftmaxState.initial(targets, weights)
    for _ in range(SETTINGS.sweeps):
        fit_intercepts(state, teacher.intercepts, 3)
        order = random.permutation(matrix.shape[1]).astype(np.int32)
        sweep(state, documents_of, order, teacher.weights, l2)
        state.normalise()
    return teacher


def effective_weights(weights: Floats) -> Floats:
    """Scale weights to add up to Kish's effective sample size: ten documents weighted as fifty are still ten."""
    return weights * (weights.sum() / (weights**2).sum())


def _prior_variances(matrix: sparse.csr_matrix, class_weights: Floats, df: Indices, term_costs: Floats) -> Floats:
    """Return terms by classes: how far each weight may stray from zero."""
    df = df[:, None]
    variances = _naive_bayes_ratios(matrix, class_weights, df) / term_costs[:, None] ** 2
    variances *= df / (df + SETTINGS.half_variance_df)
    wanted_total = SETTINGS.score_variance * (len(class_weights) - 1) * matrix.shape[0]
    variances *= wanted_total / max((df * variances).sum(), 1e-9)
    return variances


def _naive_bayes_ratios(matrix: sparse.csr_matrix, class_weights: Floats, df: Indices) -> Floats:
    """Return terms by classes: the absolute log ratio of the term's smoothed rates inside and outside the class."""
    inside = matrix.T @ class_weights.T
    outside = inside.sum(axis=1, keepdims=True) - inside
    if len(class_weights) == 2:
        rates_inside = (inside + 1) / (inside + 1).sum(axis=0)
        rates_outside = (outside + 1) / (outside + 1).sum(axis=0)
        ratios = np.abs(np.log(rates_inside) - np.log(rates_outside))
        ratios[:, 0] = 0.0  # Only the difference of the scores counts, so the first class needs no weights.
        return ratios
    totals = class_weights.sum(axis=1)
    # Two pseudo-documents have every term, and are shared out by the size of the class.
    prior = 2 * np.clip(totals / totals.sum(), 1e-9, 1 - 1e-9)
    rates_inside = (inside + prior) / (totals + prior)
    ratios = np.abs(np.log(rates_inside * (totals.sum() - totals + 2 - prior) / (outside + 2 - prior)))
    ratios_if_absent = np.minimum(ratios, 1) * (df >= SETTINGS.min_df_for_absence)
    return np.where(inside > 0, ratios, ratios_if_absent)
