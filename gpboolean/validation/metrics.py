"""Classification metrics. The kernels compile `f_beta` and `correlation`, so those use only plain numbers."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from math import sqrt
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gpboolean.utils.labels import Label

Z_95 = 1.959964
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
    centre = (hits + Z_95**2 / 2) / (trials + Z_95**2)
    margin = Z_95 * sqrt(hits * (trials - hits) / trials + Z_95**2 / 4) / (trials + Z_95**2)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def calibration_error(confidences: ArrayLike, right: ArrayLike) -> float:
    """Return the expected calibration error: the mean gap between confidence and accuracy, over ten bins."""
    confidences = np.asarray(confidences, dtype=float)
    bins = np.minimum(confidences * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    gaps = np.bincount(bins, confidences - np.asarray(right))
    return float(np.abs(gaps).sum() / len(confidences))


@dataclass(frozen=True)
class LabelScores:
    """The metrics of one label. `documents` have it, and `matches` were given it; older model files lack those."""

    label: Label
    documents: int
    precision: float | None
    recall: float | None
    f1: float
    matches: int | None = None

    @property
    def hits(self) -> int:
        """The documents that have the label and were given it."""
        return round((self.recall or 0) * self.documents)

    def two_by_two(self, n_documents: int) -> list[list[int]]:
        """Return the confusion matrix of the label and the rest, among that many documents."""
        false_alarms = (self.matches or 0) - self.hits
        return [[self.hits, self.documents - self.hits], [false_alarms, n_documents - self.documents - false_alarms]]


class Mean(NamedTuple):
    """Metrics averaged over labels."""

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
    multi_label : bool
        Whether each prediction was a set of labels. The `accuracy` is then the share of sets that are wholly right,
        and there is no `confusion`.
    """

    documents: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    macro_f1: float
    answered: float
    calibration_error: float | None
    labels: tuple[LabelScores, ...]
    confusion: tuple[tuple[Label, Label | None, int], ...]
    multi_label: bool = False

    @property
    def means(self) -> dict[str, Mean]:
        """With several labels a document: "micro", which pools the labels' counts, and "macro", their mean metrics."""
        if not self.multi_label:
            return {}
        hits = sum(row.hits for row in self.labels)
        matches = sum(row.matches or 0 for row in self.labels)
        positives = sum(row.documents for row in self.labels)
        micro = Mean(share(hits, matches), share(hits, positives), f_beta(hits, matches, positives, 1))
        rows = [row for row in self.labels if row.documents or row.matches]
        precision = share(sum(row.precision or 0 for row in rows), len(rows))
        recall = share(sum(row.recall or 0 for row in rows), len(rows))
        return {"micro": micro, "macro": Mean(precision, recall, self.macro_f1)}

    @property
    def commonest(self) -> LabelScores | None:
        """The label that most documents have, unless they can have several."""
        return None if self.multi_label else max(self.labels, key=lambda row: row.documents, default=None)

    @property
    def baseline(self) -> float | None:
        """The accuracy of always giving the `commonest` label."""
        return share(self.commonest.documents, self.documents) if self.commonest else None

    @property
    def headline(self) -> tuple[str, float]:
        """The name and the value of the one metric to quote."""
        return ("micro-F1", self.means["micro"].f1) if self.multi_label else ("accuracy", self.accuracy)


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


def score_sets(
    truth: Sequence[Collection[Label]],
    predicted: Sequence[Collection[Label]],
    labels: Sequence[Label],
    confidences: Sequence[float | None],
) -> Scores:
    """Score predictions that are sets of the `labels`. Macro-F1 is the mean over those that occur on either side."""
    pairs = [(set(true), set(guess)) for true, guess in zip(truth, predicted, strict=True)]
    positives = Counter(chain.from_iterable(truth))
    matches = Counter(chain.from_iterable(predicted))
    hits = Counter(chain.from_iterable(true & guess for true, guess in pairs))
    rows = tuple(_label_scores(label, hits[label], matches[label], positives[label]) for label in labels)
    right = [true == guess for true, guess in pairs]
    return Scores(
        documents=len(pairs),
        accuracy=fmean(right),
        accuracy_interval=wilson_interval(sum(right), len(pairs)),
        macro_f1=fmean([row.f1 for row in rows if row.documents or row.matches] or [0.0]),
        answered=1.0,
        calibration_error=None if None in confidences else calibration_error(np.array(confidences), right),
        labels=rows,
        confusion=(),
        multi_label=True,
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
        matches=matches,
    )
