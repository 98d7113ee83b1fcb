"""The terms that a teacher finds strongest for each label."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from gpboolean.search.concepts.lexicon import Lexicon
from gpboolean.search.dataset import Dataset
from gpboolean.search.fixed_rules import FixedRules
from gpboolean.search.logistic import one_hot
from gpboolean.search.teacher import Teacher
from gpboolean.utils.arrays import Floats, Indices

# Documents that the teacher is sure of still show that a term matters.
_MIN_DOUBT = 0.05


class Candidates(NamedTuple):
    """A label's terms, the strongest first: their columns, and how far the teacher's weight for each favours it."""

    columns: Indices
    effects: Floats


def select_candidates(
    data: Dataset, rows: Indices, teacher: Teacher, lexicon: Lexicon, given: FixedRules | None, count: int
) -> dict[int, Candidates]:
    """Give each label up to `count` of the terms that favour it most, by the labels of the `rows` alone."""
    effects = teacher.weights - teacher.weights.mean(axis=1, keepdims=True)
    influence = _influence(data, rows, teacher, effects)
    influence[data.terms.columns.n_offered :] = 0
    favoured = influence.argmax(axis=1)
    candidates = {}
    for label in map(data.labels.index, data.rule_labels):
        columns = np.flatnonzero((favoured == label) & (influence[:, label] > 0))
        columns = columns[np.argsort(-influence[columns, label], kind="stable")[:count]]
        columns = columns[~lexicon.are_handles(columns)]
        if given is not None:
            # What a given rule counts for this label would be counted twice.
            columns = columns[~lexicon.overlaps(columns, given.columns(label)).any(axis=1)]
        candidates[label] = Candidates(columns, effects[columns, label])
    return candidates


def _influence(data: Dataset, rows: Indices, teacher: Teacher, effects: Floats) -> Floats:
    """Return terms by classes: each effect in its standard errors, over the term's cost."""
    matrix = data.terms.columns.matrix
    is_read = np.r_[np.isin(np.arange(len(data.y)), rows), np.ones(matrix.shape[0] - len(data.y), bool)]
    probabilities = softmax(teacher.scores(matrix), axis=1)
    doubts = probabilities * (1 + _MIN_DOUBT - probabilities) * is_read[:, None]
    hessians = matrix.T @ doubts
    hessians *= np.maximum(1 - hessians / doubts.sum(axis=0), 0)

    targets = one_hot(data.y[rows], len(data.labels)).T
    residuals = np.zeros(doubts.shape)
    residuals[rows] = data.weights[rows, None] * (targets - np.average(targets, axis=0, weights=data.weights[rows]))
    # A weight can also make up for other terms, but a reader takes a listed term to be a sign of the label.
    is_sign = matrix.T @ residuals >= 0
    return is_sign * effects * np.sqrt(hessians) / data.terms.columns.costs[:, None]
