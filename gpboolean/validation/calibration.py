"""Scaling scores so that their softmax is an honest probability, and comparing models by their log loss."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from gpboolean.utils.arrays import Floats

# Worth about one document: it keeps the factors finite, and near 1, when few documents or no errors bear on them.
_PULL = 0.5
_SMALLEST_FACTOR = 1e-3
#: On data without noise every added term lowers the loss a little, and surely. This much is not worth reading.
NEGLIGIBLE_LOSS = 0.004


def blend(parts: Sequence[Floats], y: NDArray[np.int64], weights: Floats) -> tuple[Floats, Floats]:
    """Positive factors for several tables of scores, and a shift for each class, with the least log loss.

    The scores must come from models that did not see these documents.
    """
    # Classes come before documents: NumPy is many times slower along a short last axis.
    stacked = np.ascontiguousarray(np.swapaxes(parts, 1, 2))
    count, classes, _ = stacked.shape
    truth, weights = np.arange(classes)[:, None] == y, weights / weights.mean()
    start = np.r_[np.full(count, 1 / count), np.zeros(classes)]
    pull = np.r_[np.full(count, _PULL), np.full(classes, _PULL * classes)]

    def loss(values: Floats) -> tuple[float, Floats]:
        logs = log_softmax(np.einsum("p,pcd->cd", values[:count], stacked) + values[count:, None], axis=0)
        errors = (np.exp(logs) - truth) * weights
        gradient = np.r_[np.einsum("pcd,cd->p", stacked, errors), errors.sum(axis=1)]
        drift = values - start
        return -weights @ logs[y, np.arange(len(y))] + pull @ drift**2, gradient + 2 * pull * drift

    # Where a class has no document to show it, any shift would only favour the classes that do.
    shift = (None, None) if truth.any(axis=1).all() else (0, 0)
    bounds = [(_SMALLEST_FACTOR, None)] * count + [shift] * classes
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:count], best[count:]


def calibrated_losses(scores: Floats, y: NDArray[np.int64], weights: Floats) -> Floats:
    """Each document's weighted log loss, once the scores are calibrated."""
    (factor,), shifts = blend([scores], y, weights)
    return -log_softmax(factor * scores + shifts, axis=1)[np.arange(len(y)), y] * (weights / weights.mean())


def is_worse(losses: Floats, rival: Floats, standard_errors: float) -> bool:
    """Whether the losses are higher than the rival's on the same documents, by more than that margin."""
    excess = losses - rival
    return bool(excess.mean() > max(standard_errors * excess.std() / np.sqrt(len(excess)), NEGLIGIBLE_LOSS))
