"""Temperature scaling and stacking: scaling scores so that their softmax is a calibrated probability."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from gpboolean.utils.arrays import Floats, Indices

# Worth about one document: it keeps the scales finite, and near their start, when few errors bear on them.
_PRIOR_STRENGTH = 0.5
_MIN_SCALE = 1e-3


def fit_stacking(model_scores: Sequence[Floats], y: Indices, weights: Floats) -> tuple[Floats, Floats]:
    """Fit a positive scale for each model and a shift for each class, for the least log loss of the summed scores.

    Each model's scores are documents by classes, and it must not have seen these documents.
    """
    # Classes come before documents: NumPy is many times slower along a short last axis.
    scores = np.ascontiguousarray(np.swapaxes(model_scores, 1, 2))
    n_models, n_classes, n_documents = scores.shape
    targets = np.arange(n_classes)[:, None] == y
    weights = weights / weights.mean()
    start = np.r_[np.full(n_models, 1 / n_models), np.zeros(n_classes)]
    prior = np.r_[np.full(n_models, _PRIOR_STRENGTH), np.full(n_classes, _PRIOR_STRENGTH * n_classes)]

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        scales, shifts = np.split(parameters, [n_models])
        log_probabilities = log_softmax(np.einsum("m,mcd->cd", scales, scores) + shifts[:, None], axis=0)
        loss = -weights @ log_probabilities[y, np.arange(n_documents)]
        errors = (np.exp(log_probabilities) - targets) * weights
        gradient = np.r_[np.einsum("mcd,cd->m", scores, errors), errors.sum(axis=1)]
        distance = parameters - start
        return loss + prior @ distance**2, gradient + 2 * prior * distance

    # Where a class has no document to show it, any shift would only favour the classes that do.
    shift_bounds = (None, None) if targets.any(axis=1).all() else (0, 0)
    bounds = [(_MIN_SCALE, None)] * n_models + [shift_bounds] * n_classes
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:n_models], best[n_models:]


def temperature_scaling(scores: Floats, y: Indices, weights: Floats) -> tuple[float, Floats]:
    """Fit one model's scale, which is its inverse temperature, and a shift for each class."""
    (scale,), shifts = fit_stacking([scores], y, weights)
    return scale, shifts


def log_loss(scores: Floats, y: Indices, weights: Floats) -> float:
    """Return the weighted mean log loss of scores, which are documents by classes."""
    return -float(np.average(log_softmax(scores, axis=1)[np.arange(len(y)), y], weights=weights))
