"""Quantification by the adjusted count: the mix of classes that would give the predictions that were counted."""

from typing import NamedTuple

import numpy as np

from gpboolean.utils.arrays import Floats, Indices

_DRAWS = 2000
# With many classes, fewer draws keep their matrices to about this many cells.
_MIN_DRAWS = 200
_MAX_CELLS = 2_000_000
_TAILS = (0.025, 0.975)
# The pseudo-documents that each row of counts is given, spread over its cells. With two cells it is Jeffreys' prior.
_PRIOR = 1.0
# The weight of the equation that makes the shares add up to 1.
_SUM_WEIGHT = 100.0


class Estimate(NamedTuple):
    """Each class's share, and the ends of its 95% interval."""

    shares: Floats
    low: Floats
    high: Floats


class AdjustedCount:
    """Corrects counts of predictions for a classifier's error rates (Forman, 2008).

    The interval comes from solving again for rates and counts drawn from their Dirichlet posteriors.

    Parameters
    ----------
    confusion : ndarray
        The counts of unseen documents, as classes by predictions. The first predictions are the classes, in order.
    document_weight : float, default=1
        What each of those documents counts for in the intervals.
    """

    def __init__(self, confusion: Floats, document_weight: float = 1.0) -> None:
        random = np.random.default_rng(0)
        totals = confusion.sum(axis=1)
        self._n_draws = min(max(_MAX_CELLS // confusion.size, _MIN_DRAWS), _DRAWS)
        # A class that no document has tested gets one that is predicted rightly, and so is counted.
        counts = np.where(totals[:, None] > 0, document_weight * confusion, np.eye(*confusion.shape))
        self._rates = counts / counts.sum(axis=1, keepdims=True)
        rates = _draw_shares(counts, random, self._n_draws)
        self._inverses = np.linalg.pinv(_with_sum(rates))

        # A class is weak unless it is clearly predicted more often for its own documents than for the others.
        own = np.diagonal(confusion)
        others = confusion.sum(axis=0)[: len(own)] - own
        recalls = _draw_shares(np.c_[own, totals - own], random)[..., 0]
        false_alarms = _draw_shares(np.c_[others, totals.sum() - totals - others], random)[..., 0]
        self._is_weak = (own == 0) | (np.quantile(recalls - false_alarms, _TAILS[0], axis=0) <= 0)

    def estimate(self, counts: Indices) -> Estimate:
        """Estimate the classes' shares, given how many documents got each prediction. A weak class may have any."""
        from scipy.optimize import nnls

        predicted = _draw_shares(counts, np.random.default_rng(1), self._n_draws)
        draws = np.einsum("dp,dpc->dc", _with_sum(predicted), self._inverses).clip(0, 1)
        low, high = np.quantile(draws, _TAILS, axis=0)
        shares, _ = nnls(_with_sum(self._rates).T, _with_sum(counts / counts.sum()))
        shares /= shares.sum()
        low = np.where(self._is_weak, 0, np.minimum(low, shares))
        high = np.where(self._is_weak, 1, np.maximum(high, shares))
        return Estimate(shares, low, high)


def _draw_shares(counts: Floats | Indices, random: np.random.Generator, n_draws: int = _DRAWS) -> Floats:
    """Draw from the posterior of the shares along the last axis. The draws are a new first axis."""
    gammas = random.standard_gamma(counts + _PRIOR / counts.shape[-1], (n_draws, *counts.shape))
    return gammas / gammas.sum(axis=-1, keepdims=True)


def _with_sum(shares: Floats) -> Floats:
    return np.concatenate([shares, np.full((*shares.shape[:-1], 1), _SUM_WEIGHT)], axis=-1)
