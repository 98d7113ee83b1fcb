"""Weights for rules that the user wrote."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpboolean.estimators.task import Task
from gpboolean.estimators.vote import Vote
from gpboolean.rules.rule import Rule
from gpboolean.search.boosted.validation import OutOfFoldModel
from gpboolean.search.ensemble import fit_weights, one_hot
from gpboolean.text.presence import Presence
from gpboolean.utils.errors import InputError, listing, notify


def as_rules(rules: Iterable[str | Rule]) -> list[Rule]:
    """The `rules` parameter, parsed."""
    if isinstance(rules, str | Rule) or not (rules := list(rules)):
        raise InputError("rules must be a list of one rule or more, such as ['refund OR chargeback'].")
    return [rule if isinstance(rule, Rule) else Rule.parse(rule) for rule in rules]


def fit_given(task: Task, rules: list[Rule], presence: Presence) -> Vote:
    """The rules, unchanged, as a vote. Each is filed under the class that it favours most."""
    fired = presence.fired(rules)
    if not fired.any():
        raise InputError("None of the rules matches any document. Check their spelling, and the text column (--text).")
    if absent := [str(term) for term, bits in presence.bits.items() if not bits]:
        notify(f"No training document has {listing(absent)}. Check the spelling.")
    if repeated := [str(rule) for rule, count in Counter(rules).items() if count > 1]:
        notify(f"Given more than once, so the copies share one weight: {listing(repeated)}.")
    return _weigh(rules, fired, task)


def given_rehearsals(task: Task, rules: list[Rule], presence: Presence, seed: int) -> list[OutOfFoldModel]:
    """The rules with weights from the training side of each of five folds."""
    fired, splits = presence.fired(rules), task.folds(5, seed)
    votes = {
        n: _weigh(rules, fired[s.train], task.take(s.train)) for n, s in enumerate(splits) if np.ptp(task.y[s.train])
    }
    return [
        OutOfFoldModel(splits[n], sparse.csr_matrix(fired), vote.weights, vote.intercepts) for n, vote in votes.items()
    ]


def _weigh(rules: list[Rule], fired: NDArray[np.bool_], task: Task) -> Vote:
    targets = one_hot(task.y, len(task.labels))
    totals = targets @ task.weights + 1e-9
    expected = np.outer([task.weights[flags].sum() for flags in fired.T], totals / totals.sum())
    found = np.array([np.bincount(task.y[flags], task.weights[flags], len(totals)) for flags in fired.T])
    classes = ((found - expected) / np.sqrt(totals)).argmax(axis=1).tolist()
    classes = classes if task.target is None else [task.target] * len(rules)
    return Vote(rules, classes, *fit_weights(fired.T, classes, targets, task.weights))
