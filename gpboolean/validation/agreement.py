"""How well a model agrees with the labels beyond chance: Cohen's kappa and Krippendorff's alpha, for nominal data."""

from typing import NamedTuple

import numpy as np

from gpboolean.utils.arrays import Floats
from gpboolean.validation.metrics import Scores

_DRAWS = 2000
# The interval allows for this much of a document in each cell of the two commonest labels, so that it is never a point.
_PSEUDO_COUNT = 0.25


class Coefficient(NamedTuple):
    """A coefficient, and its 95% interval if there is one."""

    value: float
    interval: tuple[float, float] | None = None


class Agreement(NamedTuple):
    """The two coefficients."""

    kappa: Coefficient
    alpha: Coefficient


def agreement(scores: Scores) -> Agreement | None:
    """Return the coefficients, with intervals by the Bayesian bootstrap; None if only one label was ever used.

    No label counts as a label of its own. With several labels to a text, they are the labels' means, with no interval.
    """
    if not scores.documents:
        return None
    if scores.multi_label:
        return _mean_over_labels(scores)
    rows = sorted(scores.labels, key=lambda row: -row.documents)
    used = {label for truth, predicted, count in scores.confusion for label in (truth, predicted) if count}
    if len(used) < 2:
        return None
    labels = [label for label in (*(row.label for row in rows), None) if label in used]
    index_of = {label: index for index, label in enumerate(labels)}
    cells = [(index_of[truth], index_of[predicted], count) for truth, predicted, count in scores.confusion]
    truth, predicted, counts = np.transpose([*cells, (0, 0, 0), (0, 1, 0), (1, 0, 0), (1, 1, 0)])
    draws = np.random.default_rng(0).standard_gamma(np.maximum(counts, _PSEUDO_COUNT), (_DRAWS, len(counts)))
    found = _coefficients(np.vstack([counts, draws]), truth, predicted, scores.documents)
    return Agreement(*map(_with_interval, found))


def _with_interval(values: Floats) -> Coefficient:
    value = float(values[0])
    low, high = np.quantile(values[1:], (0.025, 0.975)).tolist()
    return Coefficient(value, (min(low, value), max(high, value)))


def _mean_over_labels(scores: Scores) -> Agreement | None:
    n = scores.documents
    cells = (np.ravel(row.two_by_two(n)) for row in scores.labels)
    tables = [own for own in cells if n not in (own[0], own[-1])]
    if not tables:
        return None
    found = _coefficients(np.array(tables), np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]), n)
    return Agreement(*(Coefficient(float(values.mean())) for values in found))


def _coefficients(counts: Floats, truth: np.ndarray, predicted: np.ndarray, n: int) -> tuple[Floats, Floats]:
    """Return kappa and alpha for each row of `counts`, whose columns are cells with these labels' indices."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    one_hot = np.eye(max(truth.max(), predicted.max()) + 1)
    true_shares = shares @ one_hot[truth]
    predicted_shares = shares @ one_hot[predicted]
    disagreement = shares @ (truth != predicted)
    kappa = 1 - disagreement / (1 - (true_shares * predicted_shares).sum(axis=1))
    pooled = (true_shares + predicted_shares) / 2
    alpha = 1 - (1 - 1 / (2 * n)) * disagreement / (1 - (pooled**2).sum(axis=1))
    return kappa, alpha
