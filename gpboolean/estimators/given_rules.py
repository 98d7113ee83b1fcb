"""From rules that the user wrote to a vote, with no search."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from scipy import sparse

from gpboolean.estimators.stacking import stack_with_words
from gpboolean.estimators.task import Task
from gpboolean.estimators.vote import FittedVote, Vote, VoteOptions, scan_for, to_model
from gpboolean.model.records import Training
from gpboolean.rules.rule import Rule
from gpboolean.search.ensemble import fit_weights
from gpboolean.search.logistic import one_hot
from gpboolean.search.model_selection import OutOfFoldModel
from gpboolean.text.analyzer import Analyzer
from gpboolean.utils.arrays import Flags
from gpboolean.utils.errors import InputError, listing


def parse_rules(rules: Iterable[str | Rule]) -> list[Rule]:
    """Parse the `rules` parameter."""
    given = [] if isinstance(rules, str | Rule) else list(rules)
    if not given:
        raise InputError("`rules` must be a list of one rule or more, such as ['refund OR chargeback'].")
    return [rule if isinstance(rule, Rule) else Rule.parse(rule) for rule in given]


def fit_given(task: Task, options: VoteOptions, rules: list[Rule]) -> FittedVote:
    """Fit weights to the rules, which stay as they are."""
    vectorizer = options.make_vectorizer(min_df=1)
    analyzer = Analyzer(vectorizer.tokenizer, vectorizer.stem, bool(vectorizer.negation))
    presence = scan_for(rules, analyzer, task.texts)
    fired = presence.fired(rules)
    if not fired.any():
        raise InputError("None of the rules matches any document. Check their spelling, and that `X` gives the texts.")
    notices = []
    absent = [str(term) for term, bits in presence.bits.items() if not bits]
    if absent:
        notices.append(f"No training document has {listing(absent)}. Check the spelling.")
    repeated = [str(rule) for rule, count in Counter(rules).items() if count > 1]
    if repeated:
        notices.append(f"Given more than once, so the copies share one weight: {listing(repeated)}.")

    vote = _fit_vote(rules, fired, task)
    if options.with_words:
        vote = stack_with_words(vote, task, presence, _out_of_fold_models(rules, fired, task, options.seed), options)
    forms = vectorizer.fit(task.texts).forms_ if analyzer.stem else {}
    training = Training("given", len(task.texts), notices=tuple(notices))
    return FittedVote(to_model(vote, task, analyzer, forms, training), presence)


def _fit_vote(rules: list[Rule], fired: Flags, task: Task) -> Vote:
    """File each rule under the target, or else under the class that it favours most, and fit the weights."""
    targets = one_hot(task.y, len(task.labels))
    if task.target is None:
        class_totals = targets @ task.weights + 1e-9
        observed = np.array([np.bincount(task.y[rows], task.weights[rows], len(targets)) for rows in fired.T])
        expected = np.outer(observed.sum(axis=1), class_totals / class_totals.sum())
        classes = ((observed - expected) / np.sqrt(class_totals)).argmax(axis=1).tolist()
    else:
        classes = [task.target] * len(rules)
    weights, intercepts = fit_weights(fired.T, classes, targets, task.weights)
    return Vote(rules, classes, weights, intercepts)


def _out_of_fold_models(rules: list[Rule], fired: Flags, task: Task, seed: int) -> list[OutOfFoldModel]:
    matches = sparse.csr_matrix(fired)
    models = []
    for split in task.validation_folds(5, seed):
        if len(np.unique(task.y[split.train])) > 1:
            vote = _fit_vote(rules, fired[split.train], task.take(split.train))
            models.append(OutOfFoldModel(split, matches, vote.weights, vote.intercepts))
    return models
