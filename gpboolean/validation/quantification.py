"""Quantification by the adjusted count: the mix of classes that would give the predictions that were counted."""

import numpy as np

from gpboolean.utils.arrays import Flags, Floats, Indices
from gpboolean.validation.inference import Estimate

_DRAWS = 2000
# With many classes, fewer draws keep their matrices to about this many cells.
_MIN_DRAWS = 200
_MAX_CELLS = 2_000_000
_TAILS = (0.025, 0.975)
# The pseudo-documents that each row of counts is given, spread over its cells. With two cells it is Jeffreys' prior.
_PRIOR = 1.0
# The weight of the equation that makes the shares add up to 1.
_SUM_WEIGHT = 100.0


def adjusted_count(confusion: Floats, counts: Indices, document_weight: float = 1.0) -> Estimate:
    """Correct counts of predictions for a classifier's error rates (Forman, 2008).

    The interval comes from solving again for rates and counts drawn from their Dirichlet posteriors. That of a class
    which the classifier does not clearly tell from the rest is from 0 to 1.

    Parameters
    ----------
    confusion : ndarray
        The counts of unseen documents, as classes by predictions. The first predictions are the classes, in order.
    counts : ndarray
        How many documents got each prediction.
    document_weight : float, default=1
        What each document of the `confusion` counts for in the intervals.
    """
    from scipy.optimize import nnls

    random = np.random.default_rng(0)
    n_draws = min(max(_MAX_CELLS // confusion.size, _MIN_DRAWS), _DRAWS)
    # A class that no document has tested gets one that is predicted rightly, and so is counted.
    tested = np.where(confusion.sum(axis=1, keepdims=True) > 0, document_weight * confusion, np.eye(*confusion.shape))
    inverses = np.linalg.pinv(_with_sum(_draw_shares(tested, random, n_draws)))
    draws = np.einsum("dp,dpc->dc", _with_sum(_draw_shares(counts, random, n_draws)), inverses).clip(0, 1)
    low, high = np.quantile(draws, _TAILS, axis=0)
    shares, _ = nnls(_with_sum(tested / tested.sum(axis=1, keepdims=True)).T, _with_sum(counts / counts.sum()))
    shares /= shares.sum()
    is_weak = _are_weak(confusion, random)
    return Estimate(
        shares, np.where(is_weak, 0, np.minimum(low, shares)), np.where(is_weak, 1, np.maximum(high, shares))
    )


def _are_weak(confusion: Floats, random: np.random.Generator) -> Flags:
    """Flag the classes that are not clearly predicted more often for their own documents than for the others."""
    totals = confusion.sum(axis=1)
    own = np.diagonal(confusion)
    others = confusion.sum(axis=0)[: len(own)] - own
    recalls = _draw_shares(np.c_[own, totals - own], random)[..., 0]
    false_alarms = _draw_shares(np.c_[others, totals.sum() - totals - others], random)[..., 0]
    return (own == 0) | (np.quantile(recalls - false_alarms, _TAILS[0], axis=0) <= 0)


def _draw_shares(counts: Floats | Indices, random: np.random.Generator, n_draws: int = _DRAWS) -> Floats:
    """Draw from the posterior of the shares along the last axis. The draws are a new first axis."""
    gammas = random.standard_gamma(counts + _PRIOR / counts.shape[-1], (n_draws, *counts.shape))
    return gammas / gammas.sum(axis=-1, keepdims=True)


def _with_sum(shares: Floats) -> Floats:
    return np.concatenate([shares, np.full((*shares.shape[:-1], 1), _SUM_WEIGHT)], axis=-1)
