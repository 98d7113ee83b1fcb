"""The teacher of the guided searches: logistic regression on all the terms, with a naive Bayes prior.

A search that is free to pick any terms overfits a few thousand labels. A well-regularised linear model does not, so
it selects the terms to search among, softens the labels, and labels synthetic samples.

Given word vectors, it also regresses on the sum of each document's. That is still linear in the words, so it gives a
weight to every word, even one that no labelled document has.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from gpboolean.gp.inverted_index import Csr
from gpboolean.model.records import Calibration
from gpboolean.search.logistic import SoftmaxState, fit_intercepts, one_hot, sweep
from gpboolean.search.training_set import TrainingSet
from gpboolean.text.vectors.terms import TermVectors
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.progress import tracked
from gpboolean.validation.calibration import log_loss, temperature_scaling
from gpboolean.validation.splits import Split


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
    #: With word vectors, the prior variance that comes from the terms' own weights, and from the vectors.
    term_variance_with_vectors: float = 24.0
    vector_variance: float = 10.0
    #: Steps on the vectors' coefficients in each pass, and the most that one may change a score.
    vector_steps: int = 2
    max_vector_step: float = 4.0


SETTINGS = TeacherSettings()


class Teacher(NamedTuple):
    """A softmax regression, whose `weights` are terms by classes. With two classes, the first one's are zero.

    Attributes
    ----------
    calibration : Calibration or None
        What it has been scaled by, if anything.
    cut_short : bool
        Whether a deadline kept it from some of its documents.
    """

    weights: Floats
    intercepts: Floats
    calibration: Calibration | None = None
    cut_short: bool = False

    def scores(self, matrix: sparse.csr_matrix) -> Floats:
        """Return each class's score, as documents by classes."""
        return matrix @ self.weights + self.intercepts

    def calibrated(self, calibration: Calibration) -> "Teacher":
        """Return the teacher whose scores are this one's, scaled and shifted."""
        intercepts = calibration.scale * self.intercepts + calibration.shifts
        return self._replace(weights=calibration.scale * self.weights, intercepts=intercepts, calibration=calibration)

    def soft_labels(self, matrix: sparse.csr_matrix, targets: Floats, weight: float | Floats) -> Floats:
        """Move the targets (classes by documents) that part of the way to the teacher's probabilities."""
        probabilities = softmax(self.scores(matrix), axis=1).T
        return targets + weight * (probabilities - targets)

    def rank_terms(self, frequencies: Floats) -> Indices:
        """Order the terms by how much they move the scores, given the share of documents that have each."""
        spread = np.sqrt(frequencies * (1 - frequencies))
        influence = np.abs(self.weights).max(axis=1) * spread
        return np.argsort(-influence, kind="stable")


def fit_teacher(data: TrainingSet, random: np.random.Generator | None = None) -> Teacher:
    """Fit the teacher. `random` only steers the solver towards the one optimum."""
    random = random or np.random.default_rng(0)
    matrix = data.matrix
    targets = one_hot(data.y, data.n_classes)
    weights = effective_weights(data.weights)
    documents_of = Csr.from_matrix(matrix.tocsc())
    variances = prior_variances(matrix, targets * weights, np.diff(documents_of.indptr), data.term_costs)
    state = SoftmaxState.initial(targets, weights)
    embedding = None
    if data.vectors is not None:
        variances *= SETTINGS.term_variance_with_vectors / SETTINGS.score_variance
        embedding = _EmbeddingRegression(matrix, data.vectors, state)
    l2 = np.divide(1, variances, out=np.full(variances.shape, np.inf), where=variances > 1e-12)
    coefficients = np.zeros(l2.shape)
    intercepts = np.zeros(len(targets))
    for _ in range(SETTINGS.sweeps):
        fit_intercepts(state, intercepts, 3)
        if embedding is not None:
            embedding.improve()
        order = random.permutation(matrix.shape[1]).astype(np.int32)
        sweep(state, documents_of, order, coefficients, l2)
        state.normalise()
    teacher = Teacher(np.ascontiguousarray(coefficients.T), intercepts)
    if embedding is not None:
        embedding.add_to(teacher)
    return teacher


def fit_teachers(data: TrainingSet, splits: Sequence[Split]) -> list[Teacher]:
    """Fit a teacher to each split's training documents."""
    return [fit_teacher(data.take(split.train)) for split in tracked("Weighing terms", splits, len(splits))]


def cross_calibrated(teachers: list[Teacher], data: TrainingSet, splits: Sequence[Split]) -> list[Teacher]:
    """Scale teachers to be as sure as the first ones were right on their splits. So chance patterns get no weight."""
    if not splits:
        return teachers
    scores = np.vstack([own.scores(data.matrix[split.test]) for own, split in zip(teachers, splits, strict=False)])
    calibration = calibrate(data, np.concatenate([split.test for split in splits]), scores)
    return [teacher.calibrated(calibration) for teacher in teachers]


def calibrate(data: TrainingSet, rows: Indices, scores: Floats) -> Calibration:
    """Return the temperature scaling of some documents' scores, from a model that had not seen them."""
    scale, shifts = temperature_scaling(scores, data.y[rows], data.weights[rows])
    loss = log_loss(scale * scores + shifts, data.y[rows], data.weights[rows])
    return Calibration(float(scale), tuple(shifts.tolist()), loss)


class _EmbeddingRegression:
    """The part of the teacher that reads each document as the IDF-weighted sum of its words' vectors.

    The sums are centred and rotated to their principal axes, so that a diagonal Hessian gives a good direction, and
    are scaled so that each coefficient has a standard normal prior.
    """

    def __init__(self, matrix: sparse.csr_matrix, vectors: TermVectors, state: SoftmaxState) -> None:
        n_classes = len(state.targets)
        self._state = state
        self._columns = vectors.columns
        self._word_features = vectors.addends * np.float32(np.sqrt(SETTINGS.vector_variance))
        self._features = matrix[:, vectors.columns] @ self._word_features
        self._mean = self._features.mean(axis=0)
        self._features -= self._mean
        self._squares = self._features**2
        self._coefficients = np.zeros((n_classes, len(self._mean)), np.float32)
        # Only the difference of two scores counts, so the first of two classes needs no weights.
        self._is_free = np.arange(n_classes)[:, None] >= (n_classes == 2)

    def improve(self) -> None:
        """Take some Newton steps on all the coefficients at once."""
        state = self._state
        weights = state.weights.astype(np.float32)
        for _ in range(SETTINGS.vector_steps):
            probabilities = (state.odds / state.totals).astype(np.float32)
            errors = weights * (state.targets.astype(np.float32) - probabilities)
            gradient = self._is_free * (errors @ self._features - self._coefficients)
            direction = gradient / ((weights * probabilities * (1 - probabilities)) @ self._squares + 1)
            changes = direction @ self._features.T
            mean_changes = (probabilities * changes).sum(axis=0)
            curvature = weights @ (probabilities * (changes - mean_changes) ** 2).sum(axis=0) + (direction**2).sum()
            step = (gradient * direction).sum() / max(curvature, 1e-9)
            step = min(step, SETTINGS.max_vector_step / max(np.abs(changes).max(), 1e-9))
            self._coefficients += step * direction
            state.odds[:] *= np.exp(step * changes)
            state.normalise()

    def add_to(self, teacher: Teacher) -> None:
        """Fold the coefficients into the teacher's weights for the words."""
        teacher.weights[self._columns] += self._word_features @ self._coefficients.T
        teacher.intercepts[:] -= self._coefficients @ self._mean


def effective_weights(weights: Floats) -> Floats:
    """Scale weights to add up to Kish's effective sample size: ten documents weighted as fifty are still ten."""
    relative = weights / weights.max()
    return relative * (relative.sum() / (relative**2).sum())


def prior_variances(matrix: sparse.csr_matrix, class_weights: Floats, df: Indices, term_costs: Floats) -> Floats:
    """Return classes by terms: how far each weight may stray from zero."""
    variances = _naive_bayes_ratios(matrix, class_weights, df)
    variances *= df / (df + SETTINGS.half_variance_df) / term_costs**2
    wanted_total = SETTINGS.score_variance * (len(class_weights) - 1) * matrix.shape[0]
    variances *= wanted_total / max(variances.sum(axis=0) @ df, 1e-9)
    return variances


def _naive_bayes_ratios(matrix: sparse.csr_matrix, class_weights: Floats, df: Indices) -> Floats:
    """Return classes by terms: the absolute log ratio of the term's smoothed rates inside and outside the class."""
    inside = (sparse.csr_matrix(class_weights) @ matrix).toarray()
    overall = inside.sum(axis=0)
    if len(class_weights) == 2:
        log_rates = np.log((inside + 1) / (inside + 1).sum(axis=1, keepdims=True))
        # Only the difference of the scores counts, so the first class needs no weights.
        return np.array([np.zeros(len(df)), np.abs(log_rates[1] - log_rates[0])])
    # With many classes, most terms are rare and absent from most of them.
    labels, terms = np.nonzero((inside > 0) | (df >= SETTINGS.min_df_for_absence))
    counts = inside[labels, terms]
    totals = class_weights.sum(axis=1)[labels]
    total = class_weights.sum()
    # Two pseudo-documents have every term, and are shared out by the size of the class.
    prior = 2 * np.clip(totals / total, 1e-9, 1 - 1e-9)
    rates_inside = (counts + prior) / (totals + prior)
    rates_outside = (overall[terms] - counts + 2 - prior) / (total - totals + 2 - prior)
    sizes = np.abs(np.log(rates_inside / rates_outside))
    ratios = np.zeros(inside.shape)
    ratios[labels, terms] = np.where(counts > 0, sizes, np.minimum(sizes, 1))
    return ratios
