"""Scores on a test set, with bootstrap intervals."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpboolean.utils.arrays import Floats

#: A set whose largest class has more than this share is scored by macro-F1.
IMBALANCED_SHARE = 0.8
BOOTSTRAP_RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A score in percent, with its 95% bootstrap interval."""

    mean: float
    low: float
    high: float

    def __format__(self, sign: str) -> str:
        return f"{self.mean:{sign}.1f} ({self.low:{sign}.1f} to {self.high:{sign}.1f})"


def is_imbalanced(y_true: Sequence[Any]) -> bool:
    """Return whether these labels are to be scored by macro-F1."""
    return max(Counter(y_true).values()) > IMBALANCED_SHARE * len(y_true)


def bootstrap_scores(y_true: Sequence[Any], runs: Sequence[Sequence[Any]], *, macro_f1: bool, seed: int) -> Floats:
    """Return the runs' mean score in percent on the test set, followed by that on each bootstrap resample of it.

    The same `seed` draws the same resamples, so the arrays of two methods can be subtracted for a paired interval.
    """
    truth = np.asarray(y_true)
    n_documents = len(truth)
    uniform = np.full(n_documents, 1 / n_documents)
    resamples = np.random.default_rng(seed).multinomial(n_documents, uniform, BOOTSTRAP_RESAMPLES)
    # Resamples by documents: how many times each document was drawn.
    counts = np.vstack([np.ones(n_documents), resamples])
    score = _weighted_macro_f1 if macro_f1 else _weighted_accuracy
    return 100 * np.mean([score(truth, np.asarray(predicted), counts) for predicted in runs], axis=0)


def _weighted_accuracy(truth: Any, predicted: Any, counts: Floats) -> Floats:
    return counts @ (truth == predicted) / len(truth)


def _weighted_macro_f1(truth: Any, predicted: Any, counts: Floats) -> Floats:
    classes = np.unique(truth)
    is_true = truth[:, None] == classes
    is_predicted = predicted[:, None] == classes
    true_positives = counts @ (is_true & is_predicted)
    f1 = 2 * true_positives / np.maximum(counts @ is_true + counts @ is_predicted, 1)
    return f1.mean(axis=1)


def estimate(scores: Floats) -> Estimate:
    """Turn `bootstrap_scores`, or a difference or a mean of them, into a score with its interval."""
    low, high = np.percentile(scores[1:], [2.5, 97.5]).tolist()
    return Estimate(float(scores[0]), low, high)
