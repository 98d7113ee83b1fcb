"""Softmax regression on yes-or-no features, by coordinate descent.

scikit-learn's solvers take neither soft targets nor a penalty for each weight, and cannot refit one feature in
place, which boosting does thousands of times. Tables here are classes by documents.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpboolean.gp.jit import helper, internal, kernel
from gpboolean.utils.arrays import Floats

Rows = NDArray[np.int32]

_LONGEST_STEP = 1.0
_INTERCEPT_RIDGE = 1e-3
_TINY = 1e-9


class Fit(NamedTuple):
    """A model's state on some documents: a class's probability is its `odds` over the document's `totals`."""

    targets: Floats
    weights: Floats
    odds: Floats
    totals: Floats

    @classmethod
    def start(cls, targets: Floats, weights: Floats) -> "Fit":
        """The state in which all scores are zero."""
        return cls(targets, weights, np.ones(targets.shape), np.full(len(weights), float(len(targets))))

    def derivatives(self, label: int) -> tuple[Floats, Floats]:
        """For each document, how fast its loss falls as one class's score rises, and the curvature of that."""
        probabilities = self.odds[label] / self.totals
        return self.weights * (self.targets[label] - probabilities), self.weights * probabilities * (1 - probabilities)

    def loss(self) -> float:
        """The weighted mean of the documents' log losses."""
        return float(np.average(np.log(self.totals) - (self.targets * np.log(self.odds)).sum(0), weights=self.weights))

    def normalise(self) -> None:
        """Make the odds probabilities, which clears the rounding errors of the running totals."""
        np.divide(self.odds, self.odds.sum(axis=0), out=self.odds)
        np.maximum(self.odds, 1e-30, out=self.odds)
        self.totals[:] = 1.0


@helper
def _scale(odds: Floats, totals: Floats, row: int, factor: float) -> None:
    before = odds[row]
    odds[row] = before * factor
    totals[row] = max(totals[row] + before * (factor - 1), before * factor)


@helper
def _shift(fit: Fit, rows: Rows, label: int, change: float) -> None:
    factor, odds, totals = np.exp(change), fit.odds[label], fit.totals
    for index in range(len(rows)):
        _scale(odds, totals, np.uint32(rows[index]), factor)


@helper
def _derivatives(fit: Fit, label: int, row: int) -> tuple[float, float]:
    probability, weight = fit.odds[label, row] / fit.totals[row], fit.weights[row]
    return weight * (fit.targets[label, row] - probability), weight * probability * (1 - probability)


@helper
def _newton(weight: float, slope: float, curve: float, lasso: float, ridge: float) -> float:
    """The weight after one step, given the loss's derivatives without the penalties."""
    slope, curve = slope - ridge * weight, curve + ridge + _TINY
    free = weight + slope / curve
    wanted = np.sign(free) * max(abs(free) - lasso / curve, 0.0)
    return min(max(wanted, weight - _LONGEST_STEP), weight + _LONGEST_STEP)


@helper
def step(fit: Fit, rows: Rows, label: int, weight: float, lasso: float, ridge: float) -> float:
    """Take one Newton step on a feature's weight for one class, and give the new weight."""
    slope = curve = 0.0
    for index in range(len(rows)):
        more_slope, more_curve = _derivatives(fit, label, np.uint32(rows[index]))
        slope, curve = slope + more_slope, curve + more_curve
    wanted = _newton(weight, slope, curve, lasso, ridge)
    if wanted != weight:
        _shift(fit, rows, label, wanted - weight)
    return wanted


@internal
def _total_derivatives(fit: Fit, label: int) -> tuple[float, float]:
    slope = curve = 0.0
    for row in range(len(fit.totals)):
        more_slope, more_curve = _derivatives(fit, label, row)
        slope, curve = slope + more_slope, curve + more_curve
    return slope, curve


@internal
def step_intercept(fit: Fit, label: int, intercept: float) -> float:
    """`step` for a feature that every document has."""
    slope, curve = _total_derivatives(fit, label)
    wanted = _newton(intercept, slope, curve, 0.0, _INTERCEPT_RIDGE)
    factor, odds, totals = np.exp(wanted - intercept), fit.odds[label], fit.totals
    for row in range(len(totals)):
        _scale(odds, totals, row, factor)
    return wanted


@kernel
def shift(fit: Fit, rows: Rows, weights: Floats, sign: float) -> None:
    """Add a feature's weights to the scores of the documents that have it, or with `sign` -1 take them off."""
    for label in range(len(weights)):
        if weights[label]:
            _shift(fit, rows, label, sign * weights[label])


@kernel
def fit_intercepts(fit: Fit, intercepts: Floats, steps: int) -> None:
    """Improve the intercepts in place."""
    for _ in range(steps):
        for label in range(len(intercepts)):
            intercepts[label] = step_intercept(fit, label, intercepts[label])


@kernel
def sweep(fit: Fit, starts: NDArray[np.int64], rows: Rows, order: Rows, weights: Floats, ridges: Floats) -> None:
    """One step on each weight (features by classes) of a sparse column matrix, but those of infinite ridge."""
    for label in range(weights.shape[1]):
        for feature in order:
            if ridges[feature, label] < np.inf:
                having = rows[starts[feature] : starts[feature + 1]]
                weights[feature, label] = step(fit, having, label, weights[feature, label], 0.0, ridges[feature, label])


@kernel
def benefits(fit: Fit, weights: Floats) -> Floats:
    """For each document, how much its log loss would fall if `weights` were added to its scores."""
    gained, growth = np.zeros(len(fit.totals)), np.zeros(len(fit.totals))
    for label in range(len(weights)):
        weight = weights[label]
        if weight != 0:
            factor, odds, targets = np.expm1(weight), fit.odds[label], fit.targets[label]
            for row in range(len(gained)):
                gained[row] += targets[row] * weight
                growth[row] += odds[row] * factor
    for row in range(len(gained)):
        gained[row] = fit.weights[row] * (gained[row] - np.log(max(1 + growth[row] / fit.totals[row], _TINY)))
    return gained


@kernel
def net_benefit(fit: Fit, benefits: Floats, rows: Rows, label: int) -> float:
    """The benefits of some documents, less what the class's intercept alone would take off the loss."""
    slope, curve = _total_derivatives(fit, label)
    total = 0.0
    for index in range(len(rows)):
        total += benefits[np.uint32(rows[index])]
    return total - slope**2 / (2 * (curve + max(slope, 0.0)) + _TINY)
