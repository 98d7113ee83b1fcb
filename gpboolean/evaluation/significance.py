"""Whether one method beats another by more than chance. All intervals are at 95%."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from gpboolean.utils.errors import InputError
from gpboolean.validation.splits import Split

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Difference:
    """One method's score less another's, with its interval and the two-sided p-value of there being none.

    It is `real` if the interval leaves out zero.
    """

    mean: float
    low: float
    high: float
    p_value: float
    real: bool = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "real", self.low > 0 or self.high < 0)


def paired_difference(first: ArrayLike, second: ArrayLike, splits: Sequence[Split]) -> Difference:
    """`first` less `second`, by the corrected resampled t-test of Nadeau and Bengio.

    Folds share training documents, so a plain t-test finds differences that are not there. This one adds the ratio
    of test to training size to the usual 1/n, and repeating the cross-validation cannot shrink that term.

    Parameters
    ----------
    first, second : array
        Each method's score, from 0 to 1, on each split. Repeats go end to end, or one to a row.
    splits : list of Split
        The splits that both were scored on.
    """
    gaps = _gaps(first, second, "folds")
    trained, tested = np.mean([(len(train), len(test)) for train, test in splits], axis=0)
    gap = abs(gaps.mean())
    # A few small folds can agree exactly by luck. To differ by `gap`, two methods must disagree on at least that
    # share of the documents, and drawing those alone gives this much variance. Nor can a fold resolve less than one.
    variance = max(gaps.var(ddof=1), gap * (1 - gap) / tested, 1 / tested**2)
    return _from_t(gaps.mean(), sqrt(variance * (1 / len(gaps) + tested / trained)), len(gaps) - 1)


def document_difference(first: ArrayLike, second: ArrayLike) -> Difference:
    """`first` less `second` on one fixed test set, by a paired t-test over its documents.

    Each holds, for every document, whether the method got it right, or the share of seeds that did. The interval
    covers the draw of the test documents, and not that of the training documents.
    """
    gaps = _gaps(first, second, "documents")
    return _from_t(gaps.mean(), gaps.std(ddof=1) / sqrt(len(gaps)), len(gaps) - 1)


def tukey(scores: Mapping[str, ArrayLike], reference: str, *, paired: bool = True) -> dict[str, Difference]:
    """Each other method less `reference`, by Tukey's honest significant difference among all the methods.

    Parameters
    ----------
    scores : dict
        Each method's scores on the folds of one cross-validation.
    reference : str
        The method that the others are set against.
    paired : bool, default=True
        Take each fold's own difficulty out of the error, as a block. False gives `scipy.stats.tukey_hsd`.
    """
    table = np.array([np.ravel(row) for row in scores.values()], dtype=float)
    methods, count = table.shape
    if methods < 2 or count < 2:
        raise InputError("Tukey's test needs at least two methods and two folds.")
    means = dict(zip(scores, table.mean(axis=1).tolist(), strict=True))
    residuals = table - table.mean(axis=1, keepdims=True)
    if paired:
        residuals -= residuals.mean(axis=0)
    freedom = (methods - paired) * (count - 1)
    error = sqrt((residuals**2).sum() / freedom / count)
    spread = stats.studentized_range(methods, freedom)
    margin = float(spread.ppf(CONFIDENCE)) * error
    gaps = {name: mean - means[reference] for name, mean in means.items() if name != reference}
    return {
        name: Difference(gap, gap - margin, gap + margin, float(spread.sf(abs(gap) / error) if error else gap == 0))
        for name, gap in gaps.items()
    }


def _gaps(first: ArrayLike, second: ArrayLike, unit: str) -> np.ndarray:
    one, other = (np.asarray(scores, dtype=float).ravel() for scores in (first, second))
    if len(one) != len(other) or len(one) < 2:
        raise InputError(f"A paired test needs both methods' scores on the same {unit}, and at least two of them.")
    return one - other


def _from_t(mean: float, error: float, freedom: int) -> Difference:
    margin = stats.t.ppf((1 + CONFIDENCE) / 2, freedom) * error
    p_value = 2 * stats.t.sf(abs(mean) / error, freedom) if error else mean == 0
    return Difference(float(mean), float(max(mean - margin, -1)), float(min(mean + margin, 1)), float(p_value))
