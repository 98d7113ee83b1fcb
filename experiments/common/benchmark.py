"""Methods on fixed test sides: their scores with intervals, and their sizes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 1000


class Trial(NamedTuple):
    """One method with one seed: its labels for the test documents, and the size of its model."""

    predicted: list[Any]
    terms: float = 0
    distinct_terms: float = 0
    weights: float = 0


@dataclass(frozen=True)
class Estimate:
    """A figure in percent, with the 95% interval from resampling the test documents."""

    mean: float
    low: float
    high: float

    def __format__(self, sign: str) -> str:
        return f"{self.mean:{sign}.1f} ({self.low:{sign}.1f} to {self.high:{sign}.1f})"


def resampled_scores(truth: Sequence[Any], trials: Sequence[Trial], macro_f1: bool, seed: int) -> NDArray[np.float64]:
    """The mean score of the trials on the test documents, followed by that on each bootstrap resample of them.

    The same `seed` draws the same resamples, so the arrays of two methods can be subtracted for a paired interval.
    """
    count, real = len(truth), np.asarray(truth)
    draws = np.vstack([np.ones(count), np.random.default_rng(seed).multinomial(count, [1 / count] * count, _RESAMPLES)])
    scores = []
    for guessed in (np.asarray(trial.predicted) for trial in trials):
        if macro_f1:
            is_real, is_guessed = (1.0 * (side[:, None] == np.unique(real)) for side in (real, guessed))
            sizes = np.maximum(draws @ (is_real + is_guessed), 1)
            scores.append((2 * draws @ (is_real * is_guessed) / sizes).mean(axis=1))
        else:
            scores.append(draws @ (real == guessed) / count)
    return 100 * np.mean(scores, axis=0)


def estimate(scores: NDArray[np.float64]) -> Estimate:
    """`resampled_scores`, or a difference or mean of them, as a figure with its interval."""
    return Estimate(float(scores[0]), *np.percentile(scores[1:], [2.5, 97.5]).tolist())
