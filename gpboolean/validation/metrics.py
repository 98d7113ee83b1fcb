"""Classification metrics. The kernels compile `f_beta` and `correlation`, so those use only plain numbers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike

from gpboolean.utils.labels import Label

_Z_95 = 1.959964
_CALIBRATION_BINS = 10


def f_beta(hits: float, matches: float, positives: float, beta: float) -> float:
    """Return F-beta from the true, the predicted and the real positives; 0 without a true positive.

    This is (1 + β²)·P·R / (β²·P + R) with P and R written out.
    """
    return (1 + beta * beta) * hits / (beta * beta * positives + matches) if hits > 0 else 0.0


def correlation(both: float, first: float, second: float, total: float) -> float:
    """Return Pearson's correlation of two binary variables, from their counts; 0 if either is constant."""
    spread = first * (total - first) * second * (total - second)
    return (both * total - first * second) / sqrt(spread) if spread > 0 else 0.0


def share(part: float, whole: float) -> float | None:
    """Return the ratio, or None where there is nothing to take a share of."""
    return part / whole if whole else None


def wilson_interval(hits: int, trials: int) -> tuple[float, float]:
    """Return the 95% Wilson interval of a share."""
    if not trials:
        return 0.0, 1.0
    centre = (hits + _Z_95**2 / 2) / (trials + _Z_95**2)
    margin = _Z_95 * sqrt(hits * (trials - hits) / trials + _Z_95**2 / 4) / (trials + _Z_95**2)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def calibration_error(confidences: ArrayLike, right: ArrayLike) -> float:
    """Return the expected calibration error: the mean gap between confidence and accuracy, over ten bins."""
    confidences = np.asarray(confidences, dtype=float)
    bins = np.minimum(confidences * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    gaps = np.bincount(bins, confidences - np.asarray(right))
    return float(np.abs(gaps).sum() / len(confidences))


@dataclass(frozen=True)
class LabelScores:
    """The metrics of one label."""

    label: Label
    documents: int
    precision: float | None
    recall: float | None
    f1: float


@dataclass(frozen=True)
class Scores:
    """The metrics of a set of predictions. A document with no prediction counts as wrong.

    Attributes
    ----------
    confusion : tuple
        The non-empty cells as (true label, predicted label or None, count), the largest first.
    answered : float
        The coverage: the share of documents that got a label.
    """

    documents: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    macro_f1: float
    answered: float
    calibration_error: float | None
    labels: tuple[LabelScores, ...]
    confusion: tuple[tuple[Label, Label | None, int], ...]


def score(
    truth: Sequence[Label], predicted: Sequence[Label | None], confidences: Sequence[float | None] | None = None
) -> Scores:
    """Score predictions. Macro-F1 is the mean over the labels that occur on either side."""
    cells = Counter(zip(truth, predicted, strict=True))
    true_counts = Counter(truth)
    predicted_counts = Counter(predicted)
    names = sorted({label for label in (*true_counts, *predicted_counts) if label is not None}, key=label_order)
    labels = tuple(_label_scores(name, cells[name, name], predicted_counts[name], true_counts[name]) for name in names)
    hits = sum(cells[name, name] for name in names)
    error = None
    if confidences is not None and None not in confidences and None not in predicted_counts:
        right = [true == guess for true, guess in zip(truth, predicted, strict=True)]
        error = calibration_error(np.array(confidences), right)
    return Scores(
        documents=len(truth),
        accuracy=hits / len(truth),
        accuracy_interval=wilson_interval(hits, len(truth)),
        macro_f1=sum(label.f1 for label in labels) / len(labels),
        answered=1 - predicted_counts[None] / len(truth),
        calibration_error=error,
        labels=labels,
        confusion=tuple((*pair, count) for pair, count in cells.most_common()),
    )


def label_order(label: Label) -> tuple[bool, Label]:
    """Return a sort key for labels of mixed types: numbers first."""
    return isinstance(label, str), label


def _label_scores(label: Label, hits: int, matches: int, positives: int) -> LabelScores:
    return LabelScores(
        label=label,
        documents=positives,
        precision=share(hits, matches),
        recall=share(hits, positives),
        f1=f_beta(hits, matches, positives, 1),
    )
