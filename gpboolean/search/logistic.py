"""Softmax regression on binary and count features, by coordinate descent with Newton steps.

scikit-learn's solvers take neither soft labels nor a penalty for each weight, and cannot refit one feature in place,
which boosting does thousands of times. A feature is given as the sorted `rows` that have it, each as often as its
count. Tables are classes by documents, and a `gradient` is the negative gradient of the log loss, so it points the way
to move.
"""

from typing import NamedTuple, Self

import numpy as np

from gpboolean.gp.inverted_index import Csr, Ids
from gpboolean.gp.jit import kernel, subroutine
from gpboolean.utils.arrays import Floats, Indices

_MAX_STEP = 1.0
_INTERCEPT_L2 = 1e-3
_EPSILON = 1e-9


class SoftmaxState(NamedTuple):
    """A model's predictions for some documents: a class's probability is its `odds` over the document's `totals`."""

    targets: Floats
    weights: Floats
    odds: Floats
    totals: Floats

    @classmethod
    def initial(cls, targets: Floats, weights: Floats) -> Self:
        """Return the state in which all scores are zero."""
        totals = np.full(len(weights), float(len(targets)))
        # For another layout in memory, numba would compile every kernel again.
        return cls(np.ascontiguousarray(targets), weights, np.ones(targets.shape), totals)

    def gradients_and_hessians(self, label: int) -> tuple[Floats, Floats]:
        """Return each document's gradient and Hessian, with respect to one class's score."""
        probabilities = self.odds[label] / self.totals
        gradients = self.weights * (self.targets[label] - probabilities)
        hessians = self.weights * probabilities * (1 - probabilities)
        return gradients, hessians

    def loss(self) -> float:
        """Return the weighted mean log loss."""
        losses = np.log(self.totals) - (self.targets * np.log(self.odds)).sum(axis=0)
        return float(np.average(losses, weights=self.weights))

    def normalise(self) -> None:
        """Make the odds probabilities, which clears the rounding errors of the running totals."""
        np.divide(self.odds, self.odds.sum(axis=0), out=self.odds)
        np.maximum(self.odds, 1e-30, out=self.odds)
        self.totals[:] = 1.0


def one_hot(y: Indices, n_classes: int) -> Floats:
    """Return labels as targets: classes by documents."""
    return (np.arange(n_classes)[:, None] == y).astype(np.float64)


@kernel
def add_feature(state: SoftmaxState, rows: Ids, weights: Floats, sign: float) -> None:
    """Add a feature's weights to the scores of the documents that have it, or with `sign` -1 take them off."""
    for label in range(len(weights)):
        if weights[label]:
            _add_to_scores(state, rows, label, sign * weights[label])


@kernel
def fit_intercepts(state: SoftmaxState, intercepts: Floats, steps: int) -> None:
    """Improve the intercepts in place."""
    for _ in range(steps):
        for label in range(len(intercepts)):
            intercepts[label] = update_intercept(state, label, intercepts[label])


@kernel
def sweep(state: SoftmaxState, rows_of: Csr, order: Ids, weights: Floats, l2: Floats) -> None:
    """Update each weight once. `weights` and `l2` are classes by features, and an infinite penalty fixes a weight."""
    for label in range(len(weights)):
        for feature in order:
            if l2[label, feature] < np.inf:
                rows = rows_of.indices[rows_of.indptr[feature] : rows_of.indptr[feature + 1]]
                weight = weights[label, feature]
                weights[label, feature] = update_weight(state, rows, label, weight, 0.0, l2[label, feature])


def loss_reductions(state: SoftmaxState, weights: Floats) -> Floats:
    """Return how much each document's log loss would fall if `weights` were added to its scores."""
    reductions = np.zeros(len(state.totals))
    total_growth = np.zeros(len(state.totals))
    for label in np.flatnonzero(weights):
        reductions += state.targets[label] * weights[label]
        total_growth += state.odds[label] * np.expm1(weights[label])
    total_ratios = np.maximum(1 + total_growth / state.totals, _EPSILON)
    return state.weights * (reductions - np.log(total_ratios))


def feature_gain(state: SoftmaxState, reductions: Floats, rows: Ids, label: int) -> float:
    """Sum the `loss_reductions` of some documents, less what the class's intercept alone would take off the loss."""
    gradient, hessian = intercept_derivatives(state, label)
    return reductions[rows].sum() - gradient**2 / (2 * (hessian + max(gradient, 0.0)) + _EPSILON)


@subroutine
def update_weight(state: SoftmaxState, rows: Ids, label: int, weight: float, l1: float, l2: float) -> float:
    """Take one Newton step on a feature's weight for one class, and return the new weight."""
    gradient, hessian = feature_derivatives(state, rows, label)
    updated = _newton_step(weight, gradient, hessian, l1, l2)
    if updated != weight:
        _add_to_scores(state, rows, label, updated - weight)
    return updated


@kernel
def feature_derivatives(state: SoftmaxState, rows: Ids, label: int) -> tuple[float, float]:
    """Return the gradient and the Hessian of a feature's weight for one class."""
    gradient = hessian = 0.0
    previous = -1
    odd = 1
    for index in range(len(rows)):
        # The Hessian goes by the square of a count, which is the sum of that many odd numbers.
        odd = odd + 2 if rows[index] == previous else 1
        previous = rows[index]
        row_gradient, row_hessian = _derivatives(state, label, np.uint32(rows[index]))
        gradient += row_gradient
        hessian += odd * row_hessian
    return gradient, hessian


@subroutine
def update_intercept(state: SoftmaxState, label: int, intercept: float) -> float:
    """Take one Newton step on a class's intercept, and return the new one."""
    gradient, hessian = intercept_derivatives(state, label)
    updated = _newton_step(intercept, gradient, hessian, 0.0, _INTERCEPT_L2)
    factor = np.exp(updated - intercept)
    odds = state.odds[label]
    for row in range(len(odds)):
        _scale_odds(odds, state.totals, row, factor)
    return updated


@subroutine
def _newton_step(weight: float, gradient: float, hessian: float, l1: float, l2: float) -> float:
    """Return the weight after a soft-thresholded, clipped step, given the derivatives without the penalties."""
    gradient = gradient - l2 * weight
    hessian = hessian + l2 + _EPSILON
    proposed = weight + gradient / hessian
    proposed = np.sign(proposed) * max(abs(proposed) - l1 / hessian, 0.0)
    return min(max(proposed, weight - _MAX_STEP), weight + _MAX_STEP)


@subroutine
def _derivatives(state: SoftmaxState, label: int, row: int) -> tuple[float, float]:
    probability = state.odds[label, row] / state.totals[row]
    weight = state.weights[row]
    return weight * (state.targets[label, row] - probability), weight * probability * (1 - probability)


@kernel
def intercept_derivatives(state: SoftmaxState, label: int) -> tuple[float, float]:
    """Return the gradient and the Hessian of a class's intercept."""
    gradient = hessian = 0.0
    for row in range(len(state.totals)):
        row_gradient, row_hessian = _derivatives(state, label, row)
        gradient += row_gradient
        hessian += row_hessian
    return gradient, hessian


@subroutine
def _add_to_scores(state: SoftmaxState, rows: Ids, label: int, change: float) -> None:
    factor = np.exp(change)
    odds = state.odds[label]
    for index in range(len(rows)):
        _scale_odds(odds, state.totals, np.uint32(rows[index]), factor)


@subroutine
def _scale_odds(odds: Floats, totals: Floats, row: int, factor: float) -> None:
    before = odds[row]
    odds[row] = before * factor
    # Rounding must not leave the total below one of its parts.
    totals[row] = max(totals[row] + before * (factor - 1), before * factor)
