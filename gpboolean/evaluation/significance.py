"""The significance test of a difference between two cross-validated methods."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import sqrt
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from gpboolean.utils.errors import InputError
from gpboolean.validation.splits import Split

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Difference:
    """One method's score minus another's, where scores run from 0 to 1.

    Attributes
    ----------
    mean : float
        The estimate.
    low, high : float
        The ends of its 95% confidence interval.
    p_value : float
        Two-sided, under the null hypothesis of no difference.
    real : bool
        Whether the difference is significant: the interval excludes zero.
    """

    mean: float
    low: float
    high: float
    p_value: float
    real: bool = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "real", self.low > 0 or self.high < 0)

    @classmethod
    def from_t_test(cls, mean: float, standard_error: float, degrees_of_freedom: int) -> Self:
        """Return the difference with the interval and p-value of Student's t."""
        mean = float(mean)
        if standard_error == 0:
            return cls(mean, mean, mean, p_value=float(mean == 0))
        margin = float(stats.t.ppf((1 + CONFIDENCE) / 2, degrees_of_freedom) * standard_error)
        p_value = float(2 * stats.t.sf(abs(mean) / standard_error, degrees_of_freedom))
        return cls(mean, max(mean - margin, -1.0), min(mean + margin, 1.0), p_value)


def paired_difference(first: ArrayLike, second: ArrayLike, splits: Sequence[Split]) -> Difference:
    """Test `first` minus `second` by the corrected resampled t-test of Nadeau and Bengio.

    Folds share training documents, so a plain t-test finds differences that are not there. This one adds the ratio
    of test to training size to the usual 1/n, and repeating the cross-validation cannot shrink that term.

    Parameters
    ----------
    first, second : array
        Each method's score, from 0 to 1, on each split. Repeats go end to end, or one to a row.
    splits : list of Split
        The splits that both were scored on.
    """
    first = np.asarray(first, dtype=float).ravel()
    second = np.asarray(second, dtype=float).ravel()
    n_folds = len(first)
    if n_folds != len(second) or n_folds < 2:
        raise InputError("A paired test needs both methods' scores on the same folds, and at least two of them.")
    n_train = np.mean([len(split.train) for split in splits])
    n_test = np.mean([len(split.test) for split in splits])
    differences = first - second
    mean = differences.mean()
    # A few small folds can agree exactly by luck, so the variance has two lower bounds. The methods must disagree on
    # at least a share abs(mean) of the documents, which are a sample. And a fold resolves no less than one document.
    sampling_variance = abs(mean) * (1 - abs(mean)) / n_test
    variance = max(differences.var(ddof=1), sampling_variance, 1 / n_test**2)
    standard_error = sqrt(variance * (1 / n_folds + n_test / n_train))
    return Difference.from_t_test(mean, standard_error, n_folds - 1)
