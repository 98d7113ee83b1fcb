"""How a model will err on unseen documents, by the metrics that it holds.

A second fit has other rules, and leans to other labels, than the saved model. The saved model's own training errors
show how it leans, but are too few. So they are shrunk towards chance until they are as bad as the held-out ones.
"""

from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from gpboolean.model.base import Model
from gpboolean.model.records import Optimism
from gpboolean.utils.arrays import Floats
from gpboolean.utils.labels import Label, speller
from gpboolean.validation.metrics import Scores
from gpboolean.validation.retrieval import Retrieval

#: One `confusion_matrix` under None, or else, where a text may have several labels, each label's `two_by_two` table.
ErrorTables = dict[Label | None, Floats]

# The part of a second fit's own rates, beside the shrunk training ones. They show what shrinking cannot, such as a
# rare label that loses more than the others.
_SECOND_FIT_WEIGHT = 0.25
_DECIMALS = 4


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


def expected_errors(model: Model) -> ErrorTables:
    """Return the errors to expect, as counts of the unseen documents behind them. They are empty if there are none."""
    training = model.training
    held_out = _tables(model, training.held_out, training.held_out_queries)
    if held_out and not training.second_fit:
        return held_out
    trained = _training_tables(model)
    tables = {}
    for record in optimism_of(model):
        table = trained.get(record.label)
        if table is None:
            continue
        chance = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        shrunk = (table + record.loss * (chance - table)) * record.documents / table.sum()
        if (measured := held_out.get(record.label)) is not None:
            scales = measured.sum(axis=1) / np.maximum(shrunk.sum(axis=1), 1e-9)
            shrunk = _SECOND_FIT_WEIGHT * measured + (1 - _SECOND_FIT_WEIGHT) * shrunk * scales[:, None]
        tables[record.label] = shrunk
    return tables


def optimism_of(model: Model) -> tuple[Optimism, ...]:
    """Return the optimism that the model's held-out metrics show, or else what it has carried over."""
    training = model.training
    if training.held_out is None:
        return training.optimism
    trained = _training_tables(model)
    return tuple(
        _record(label, round(table.sum()), _kappa(trained[label]), _loss(trained[label], _kappa(table)))
        for label, table in _tables(model, training.held_out, training.held_out_queries).items()
        if label in trained
    )


def carry_optimism(model: Model, records: Sequence[Optimism], seen: float | None) -> tuple[Optimism, ...]:
    """Return a model's optimism, given the `records` of the one that its rules came from.

    `seen` is the largest share of its documents that the other can have learned from, or None if they are the same.
    Fewer may have been seen, so on other documents it is not expected to do worse than the other did on unseen ones.
    """
    spell = speller(model.labels)
    known = {None if record.label is None else spell(record.label): record for record in records}
    carried = []
    for label, table in _training_tables(model).items():
        record = known.get(label)
        if record is None:
            loss = fmean(other.loss for other in records)
        elif seen is None:
            loss = record.loss
        else:
            loss = min(record.loss * seen, _loss(table, record.kappa))
        carried.append(_record(label, records[0].documents, _kappa(table), loss))
    return tuple(carried)


def _record(label: Label | None, documents: int, training_kappa: float, loss: float) -> Optimism:
    return Optimism(label, documents, round(training_kappa * (1 - loss), _DECIMALS), round(loss, _DECIMALS))


def _loss(table: Floats, kappa: float) -> float:
    """Return the share of a table's kappa that must go for it to fall to this one."""
    own = _kappa(table)
    return min(max(1 - kappa / own, 0.0), 1.0) if own > 0 else 0.0


def _kappa(table: Floats) -> float:
    shares = table / max(table.sum(), 1)
    chance = shares.sum(axis=1) @ shares.sum(axis=0)[: len(shares)]
    return float((np.trace(shares) - chance) / (1 - chance)) if chance < 1 else 0.0


def _training_tables(model: Model) -> ErrorTables:
    return _tables(model, model.training.scores, model.training.trained_queries)


def _tables(model: Model, scores: Scores | None, queries: dict[Label, Retrieval]) -> ErrorTables:
    if scores is None:
        return {}
    if model.multi_label:
        rows = scores.labels
        return {row.label: two_by_two(scores.documents, row.documents, row.matches or 0, row.hits) for row in rows}
    if model.training.several_labels:
        return {label: two_by_two(*query.counts) for label, query in queries.items()}
    return {None: confusion_matrix(model.labels, scores.confusion)}
