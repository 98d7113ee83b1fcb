"""Accuracy against the number of rules."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpboolean.model.model import Model
from gpboolean.model.outcomes import Outcomes, unmatched_label
from gpboolean.model.parts import ModelRule
from gpboolean.support.arrays import Floats
from gpboolean.text.stream import BATCH_DOCUMENTS

_MOST_POINTS = 41


class CurvePoint(NamedTuple):
    """The accuracy of a model's strongest few rules."""

    rules: int
    accuracy: float


def accuracy_by_rules(model: Model, outcomes: Outcomes) -> list[CurvePoint]:
    """The accuracy as rules are added, the strongest first.

    Nothing is fitted again, and the order comes from the training figures alone. In a vote, a rule that is left out
    adds its mean contribution, so that the balance between the labels stays as it was.
    """
    coverage = _coverage(model, outcomes)
    order = np.argsort([-_strength(entry) for entry in model.rules], kind="stable")
    counts = np.unique(np.linspace(0, len(order), _MOST_POINTS).round().astype(int)).tolist()
    hits = np.zeros(len(counts))
    add = np.maximum if model.kind == "query" else np.add
    for start in range(0, len(outcomes.texts), BATCH_DOCUMENTS):
        rows = slice(start, start + BATCH_DOCUMENTS)
        fired, truth = outcomes.fired[rows], _truth(model, outcomes, rows)
        scores = model.word_scores(outcomes.texts[rows]) + model.intercepts
        for point, (before, count) in enumerate(zip([0, *counts], counts, strict=False)):
            for rule in order[before:count]:
                scores[fired[:, rule]] = add(scores[fired[:, rule]], model.weights[rule])
            chosen = _choose(model, scores, coverage[order[count:]] @ model.weights[order[count:]])
            hits[point] += truth[np.arange(len(chosen)), chosen].sum()
    return [CurvePoint(count, hit / len(outcomes.texts)) for count, hit in zip(counts, hits.tolist(), strict=True)]


def _coverage(model: Model, outcomes: Outcomes) -> Floats:
    here = outcomes.fired.mean(axis=0)
    return np.array([entry.figures.coverage if entry.figures else here[at] for at, entry in enumerate(model.rules)])


def _strength(entry: ModelRule) -> float:
    """A rule's weight times the training documents that it gets right beyond chance; 0 if that is not known."""
    figures = entry.figures
    if figures is None or not figures.recall:
        return 0.0
    return entry.weight * figures.hits * (1 - figures.coverage / figures.recall)


def _truth(model: Model, outcomes: Outcomes, rows: slice) -> NDArray[np.bool_]:
    """Documents by labels, with a last column for no label: whether that answer is right."""
    options = [*model.labels, unmatched_label(model)]
    known = {labels: [option in labels for option in options] for labels in set(outcomes.sets[rows])}
    return np.array([known[labels] for labels in outcomes.sets[rows]])


def _choose(model: Model, scores: Floats, left_out: Floats) -> NDArray[np.intp]:
    if model.kind == "query":
        return np.where(scores.max(axis=1) > 0, scores.argmax(axis=1), -1)
    return (scores + left_out).argmax(axis=1)
