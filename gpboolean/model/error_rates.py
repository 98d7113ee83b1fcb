"""How a model errs on unseen documents, by the metrics that it holds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gpboolean.model.base import Model
from gpboolean.model.records import Optimism
from gpboolean.utils.arrays import Floats
from gpboolean.utils.labels import Label
from gpboolean.validation.metrics import Scores
from gpboolean.validation.retrieval import Retrieval

_DECIMALS = 4


class ErrorCounts(NamedTuple):
    """One `confusion_matrix`, or else, where a text may have several labels, a `two_by_two` table for each label."""

    confusion: Floats | None
    by_label: dict[Label, Floats]


def confusion_matrix(labels: Sequence[Label], cells: Iterable[tuple[Label, Label | None, int]]) -> Floats:
    """Return true labels by predictions, of which the last is no label. Other labels than these are left out."""
    index_of = {label: index for index, label in enumerate([*labels, None])}
    table = np.zeros((len(labels), len(index_of)))
    for truth, predicted, count in cells:
        if truth in index_of:
            table[index_of[truth], index_of[predicted]] = count
    return table


def two_by_two(documents: int, positives: int, matches: int, hits: int) -> Floats:
    """Return the confusion matrix of one label and the rest."""
    return np.array([[hits, positives - hits], [matches - hits, documents - positives - matches + hits]], dtype=float)


def held_out_errors(model: Model) -> ErrorCounts:
    """Return the errors on the held-out documents of a model that has them."""
    scores = model.training.held_out
    assert scores is not None
    if _labels_are_apart(model):
        return ErrorCounts(None, _tables(model, scores, model.training.held_out_queries))
    return ErrorCounts(confusion_matrix(model.labels, scores.confusion), {})


def optimism_of(model: Model) -> tuple[Optimism, ...]:
    """Return how much better each label did in training than on unseen documents, for a fit from the model's rules."""
    training = model.training
    if training.held_out is None or training.scores is None:
        return training.optimism
    trained = _tables(model, training.scores, training.trained_queries)
    records = []
    for label, table in _tables(model, training.held_out, training.held_out_queries).items():
        if label in model.labels and label in trained:
            # Rules do no better on unseen documents, except by chance.
            gaps = np.maximum(_rates(table) - _rates(trained[label]), 0).round(_DECIMALS)
            positives, negatives = table.sum(axis=1).astype(int).tolist()
            records.append(Optimism(label, positives, negatives, float(gaps[0, 1]), float(gaps[1, 0])))
    return tuple(records)


def expected_errors(model: Model) -> ErrorCounts:
    """Return the training errors plus the model's `Training.optimism`, as counts of the documents behind that."""
    training = model.training
    assert training.scores is not None
    known = {record.label: record for record in training.optimism}
    records = [known.get(label, Optimism(label, 0, 0, 0.0, 0.0)) for label in model.labels]
    if _labels_are_apart(model):
        trained = _tables(model, training.scores, training.trained_queries)
        by_label = {}
        for record in (record for record in records if record.label in trained):
            rates = _with_losses(_rates(trained[record.label]), [record.misses, record.false_alarms], np.ones(2))
            by_label[record.label] = rates * [[record.positives], [record.negatives]]
        return ErrorCounts(None, by_label)
    positives = np.array([record.positives for record in records])
    misses = [record.misses for record in records]
    gains = [record.false_alarms * record.negatives for record in records]
    # The documents that the labels lose, and no label gains, get none. Only queries leave any so.
    unlabelled = max(positives @ misses - sum(gains), 0) if training.scores.answered < 1 else 0
    rates = _rates(confusion_matrix(model.labels, training.scores.confusion))
    shares = np.r_[np.add(gains, 1e-9), unlabelled]
    return ErrorCounts(_with_losses(rates, misses, shares) * positives[:, None], {})


def _with_losses(rates: Floats, losses: list[float], shares: Floats) -> Floats:
    """Move each class's loss from its own prediction to the others, in proportion to their `shares`."""
    own = np.eye(*rates.shape)
    moved = np.minimum(losses, np.diagonal(rates))[:, None]
    return rates + moved * (_rates(shares * (1 - own)) - own)


def _rates(table: Floats) -> Floats:
    totals = table.sum(axis=1, keepdims=True)
    return np.divide(table, totals, out=np.zeros(table.shape), where=totals > 0)


def _labels_are_apart(model: Model) -> bool:
    """Return whether each label is a question of its own: so also for queries of texts that had several labels."""
    scores = model.training.scores
    if model.multi_label or model.target is not None or scores is None:
        return model.multi_label
    support = {row.label: row.documents for row in scores.labels}
    return any(query.positives > support.get(label, 0) for label, query in model.training.trained_queries.items())


def _tables(model: Model, scores: Scores, queries: dict[Label, Retrieval]) -> dict[Label, Floats]:
    """Return each label's `two_by_two` table."""
    if _labels_are_apart(model) and not model.multi_label:
        return {label: two_by_two(*query.counts) for label, query in queries.items()}
    given: Counter[Label | None] = Counter()
    for _, label, count in scores.confusion:
        given[label] += count
    return {
        row.label: two_by_two(scores.documents, row.documents, row.matches or given[row.label], row.hits)
        for row in scores.labels
    }
