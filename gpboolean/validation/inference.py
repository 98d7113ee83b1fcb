"""Prediction-powered inference for shares (Angelopoulos et al., 2023), as plain functions of arrays.

The mean prediction on all the texts is corrected by the predictions' mean error on a coded random sample of them. So
the estimate is valid however the model errs, and the better it predicts, the narrower the interval.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv

from gpboolean.utils.arrays import Floats
from gpboolean.validation.metrics import Z_95

#: With fewer coded texts than this, the codes are used alone.
MIN_TUNING_TEXTS = 10
# A sample may miss a model's rare errors, so it is taken to hold this many more.
_PSEUDO_ERRORS = 1.0


class Estimate(NamedTuple):
    """Each label's share, and the ends of its 95% interval."""

    shares: Floats
    low: Floats
    high: Floats


class Powered(NamedTuple):
    """Each label's estimated share, and the size of a plain random sample that would be as precise."""

    shares: Floats
    sizes: Floats

    @property
    def variances(self) -> Floats:
        """Those of the shares, which are above zero even at a share of 0 or 1."""
        smoothed = (self.shares * self.sizes + 1) / (self.sizes + 2)
        return smoothed * (1 - smoothed) / self.sizes

    def estimate(self) -> Estimate:
        """Return the shares with Wilson's interval for a sample of that size."""
        return Estimate(self.shares, _lower_end(self.shares, self.sizes), 1 - _lower_end(1 - self.shares, self.sizes))


def _lower_end(shares: Floats, sizes: Floats) -> Floats:
    """Wilson's end is too high for a count of up to 3, and Poisson's is used (Brown, Cai and DasGupta, 2001)."""
    counts = shares * sizes
    margin = Z_95 * np.sqrt(counts * (1 - shares) + Z_95**2 / 4)
    wilson = (counts + Z_95**2 / 2 - margin) / (sizes + Z_95**2)
    poisson = gammaincinv(np.maximum(counts, 1e-3), 0.05) / sizes
    return np.where(counts < 3.5, np.minimum(wilson, poisson), wilson).clip(0, shares)


def prediction_weight(codes: Floats, predictions: Floats) -> float:
    """Return how much the predictions should count, from 0 to 1: the λ of PPI++. Both are coded texts by labels."""
    centred = predictions - predictions.mean(axis=0)
    if len(codes) < MIN_TUNING_TEXTS or (centred**2).sum() < 1e-9:
        return 0.0
    return float(np.clip((codes * centred).sum() / (centred**2).sum(), 0, 1))


def powered_shares(codes: Floats, predictions: Floats, everywhere: Floats, n_among: int) -> Powered:
    """Estimate the labels' shares of the texts whose predictions are `everywhere`.

    `n_among` of the coded texts are among those. Their labels are known, which narrows the interval further.
    """
    n = len(codes)
    weight = prediction_weight(codes, predictions)
    errors = codes - weight * predictions
    shares = (errors.mean(axis=0) + weight * everywhere.mean(axis=0)).clip(0, 1)
    unexplained = (n * errors.var(axis=0) + _PSEUDO_ERRORS) / (n * codes.var(axis=0) + _PSEUDO_ERRORS)
    if weight:
        unexplained *= (n - 1) / (n - 2)
    # With all the texts coded this would be zero, and it is left as if one were not.
    unknown = max(1 + (n - 2 * n_among) / len(everywhere), 1 / len(everywhere))
    return Powered(shares, n / (unexplained * unknown))


def stratified(parts: Sequence[Powered], totals: Sequence[int]) -> Powered:
    """Combine the estimates of groups, which have these numbers of texts."""
    weights = np.divide(totals, sum(totals))
    shares = weights @ [part.shares for part in parts]
    variances = weights**2 @ [part.variances for part in parts]
    # Kish's size, scaled by how much less the labels vary within the groups than among all the texts.
    plain_sizes = 1 / (weights**2 @ [1 / part.sizes for part in parts])
    return Powered(shares.clip(0, 1), plain_sizes * np.maximum(Powered(shares, plain_sizes).variances / variances, 1))


def difference(first: Estimate, second: Estimate) -> Estimate:
    """Return the first's shares less the second's, with Newcombe's (1998) interval."""
    change = first.shares - second.shares
    below = np.hypot(first.shares - first.low, second.high - second.shares)
    above = np.hypot(first.high - first.shares, second.shares - second.low)
    return Estimate(change, change - below, change + above)
