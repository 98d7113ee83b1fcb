"""A weighted vote of rules, from a search's arrays to a model."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gpboolean.estimators.task import Task
from gpboolean.model.base import Model
from gpboolean.model.records import ModelRule, Training, WordWeights
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term, TermKind
from gpboolean.text.analyzer import Analyzer
from gpboolean.utils.arrays import Floats

_DECIMALS = 6


class Vote(NamedTuple):
    """Rules with the class that each is for. The weights are rules, or words, by classes."""

    rules: list[Rule]
    classes: list[int]
    weights: Floats
    intercepts: Floats
    words: tuple[Term, ...] = ()
    word_weights: Floats | None = None


def to_model(vote: Vote, task: Task, analyzer: Analyzer, forms: dict[str, list[str]], training: Training) -> Model:
    """The vote as a model, with each label's rules together."""
    weights = _own_side(vote.weights, vote.classes).round(_DECIMALS).tolist()
    entries = [
        ModelRule(rule, task.labels[own], {task.labels[k]: w for k, w in enumerate(row) if w or k == own})
        for rule, own, row in zip(vote.rules, vote.classes, weights, strict=True)
    ]
    return Model(
        kind="vote",
        analyzer=analyzer,
        labels=task.labels,
        rules=tuple(sorted(entries, key=lambda entry: task.labels.index(entry.label))),
        intercepts=tuple(vote.intercepts.round(_DECIMALS).tolist()),
        training=training,
        words=_word_weights(vote, task),
        target=None if task.target is None else task.labels[task.target],
        word_forms=forms_behind(vote.rules, analyzer, forms),
    )


def forms_behind(rules: Iterable[Rule], analyzer: Analyzer, forms: dict[str, list[str]]) -> dict[str, tuple[str, ...]]:
    """Of a vectoriser's `forms`, those of the stems that the rules use."""
    terms = (term for rule in rules for term in rule.terms if term.kind is TermKind.WORDS)
    stems = (analyzer.stem_of(token) for term in terms for token in analyzer.term_tokens(term))
    return {stem: tuple(forms[stem]) for stem in stems if stem in forms}


def _own_side(weights: Floats, classes: list[int]) -> Floats:
    """With two labels only the difference of the scores counts, so a rule needs one weight, on its own label."""
    if weights.shape[1] != 2:
        return weights
    return (weights - weights[:, ::-1]) * np.eye(2)[classes]


def _word_weights(vote: Vote, task: Task) -> WordWeights | None:
    if vote.word_weights is None:
        return None
    weights = _own_side(vote.word_weights, [1] * len(vote.words)).round(_DECIMALS)
    rows, columns = np.flatnonzero(weights.any(axis=1)), np.flatnonzero(weights.any(axis=0))
    if not len(rows):
        return None
    table = tuple(map(tuple, weights[np.ix_(rows, columns)].T.tolist()))
    return WordWeights(tuple(vote.words[row] for row in rows), tuple(task.labels[label] for label in columns), table)
