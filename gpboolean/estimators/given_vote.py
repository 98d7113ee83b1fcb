"""From given rules to a vote: which weights are kept, which are fitted, and what a search adds."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.codebook.given import GivenRule, GivenRules
from gpboolean.estimators.given_rules import rule_notices, with_labels
from gpboolean.estimators.sampling import search_sample
from gpboolean.estimators.stacking import stack_with_words
from gpboolean.estimators.task import Task
from gpboolean.estimators.terms import read_terms
from gpboolean.estimators.vote import FittedVote, Vote, VoteOptions, scan_for, to_model
from gpboolean.model.base import Model, RuleValues
from gpboolean.model.records import ModelRule, Training
from gpboolean.rules.rule import Rule
from gpboolean.search.boosted.settings import SETTINGS
from gpboolean.search.boosted.transformer import default_rule_count
from gpboolean.search.concepts.naming import distinct_name
from gpboolean.search.ensemble import fit_weights
from gpboolean.search.given_weights import Documents, fit_free_weights, fit_given_weights
from gpboolean.search.logistic import one_hot
from gpboolean.search.model_selection import OutOfFoldModel
from gpboolean.search.teacher import effective_weights
from gpboolean.text.presence import Presence
from gpboolean.utils.arrays import Flags
from gpboolean.utils.errors import InputError, NothingFoundError, counted, listing


class Searches(NamedTuple):
    """How a classifier of some `Model.kind` finds rules.

    Attributes
    ----------
    search : callable
        As `fit_boosted`.
    grow : callable or None
        From a task, its options, a vote and the indices of its seeds, to the rule that each grows into.
    """

    kind: str
    search: Callable[..., FittedVote]
    grow: Callable[[Task, VoteOptions, Vote, list[int]], dict[int, Rule]] | None = None


class _GivenVote(NamedTuple):
    """Given rules as a vote. Flags say which find what they did in the fit that they came from, and which were free."""

    vote: Vote
    presence: Presence
    is_as_fitted: Flags
    is_free: Flags
    notices: list[str]


def fit_given(task: Task, options: VoteOptions, given: GivenRules, searches: Searches, extend: bool) -> FittedVote:
    """Make a vote of the given rules, in their order, followed by any that the search adds."""
    analyzer = options.make_analyzer()
    is_concepts = searches.kind == "concepts"
    task = replace(task, cache={}) if task.cache is None else task
    rule_classes = range(len(task.labels)) if task.target is None else [task.target]
    positives = {task.labels[label]: np.flatnonzero(task.y == label) for label in rule_classes}
    given = with_labels(given, task, positives, task.labels, analyzer)
    given, seed_notices = _grown(given, task, options, searches)
    vote, presence, is_as_fitted, is_free, notices = _keep_or_fit_weights(given, task, options, is_concepts, extend)

    training = Training("given", len(task.texts))
    added: tuple[ModelRule, ...] = ()
    vectors = None
    if extend and (budget := _rule_budget(options.n_rules, given, list(positives))):
        found = searches.search(task, replace(options, n_rules=budget, with_words=False), vote).model
        training = found.training
        vectors = found.vectors
        added = found.rules
        vote = _joined(vote, found)
        presence = scan_for(vote.rules, analyzer, task.texts)
    is_sampled = False
    if options.with_words:
        sample = search_sample(task, options.seed)
        is_sampled = not sample.is_whole
        fired = presence.fired(vote.rules)[sample.rows]
        out_of_fold_models = _out_of_fold_models(vote, fired, sample.task, options.seed)
        vote, are_words_cut_short = stack_with_words(vote, sample, fired, out_of_fold_models, options)
        training = replace(training, cut_short=training.cut_short or are_words_cut_short)
    refitted = len(given.rules) if options.with_words else int(is_free.sum())
    training = replace(training, given=len(given.rules), refitted=refitted, notices=(*seed_notices, *notices))
    model = to_model(vote, task, analyzer, _word_forms(task, options), training)
    entries = _described(model.rules, [*given.rules, *added], [*is_as_fitted, *[True] * len(added)], is_concepts)
    model = replace(model, kind=searches.kind, rules=entries, vectors=vectors)
    return FittedVote(model, None if is_sampled else presence)


def _keep_or_fit_weights(
    given: GivenRules, task: Task, options: VoteOptions, is_concepts: bool, extend: bool
) -> _GivenVote:
    """Keep the weights that were typed, or that still hold, and fit the others."""
    vote = _to_vote(given, task)
    presence = scan_for(vote.rules, options.make_analyzer(), task.texts)
    values = presence.counts(vote.rules) if is_concepts else presence.fired(vote.rules)
    is_as_fitted = _are_as_fitted(given, vote, values, task)
    has_weights = np.array([bool(entry.weights) for entry in given.rules], bool)
    is_typed = np.array([entry.typed for entry in given.rules], bool)
    is_free = ~(has_weights & (is_typed | is_as_fitted | extend))
    if is_free.any() or not is_as_fitted.all() or given.intercepts.keys() != set(task.labels):
        vote = _fit_weights(vote, is_free, values, task, options, is_concepts)
    notices = [*rule_notices(given.rules, presence), *_opposed(given, vote, is_free, values)]
    return _GivenVote(vote, presence, is_as_fitted, is_free, notices)


def _word_forms(task: Task, options: VoteOptions) -> dict[str, list[str]]:
    if not options.make_analyzer().stem:
        return {}
    return task.cached("forms", lambda: options.make_vectorizer(min_df=1).fit(task.texts).forms_)


def _rule_budget(n_rules: int | None, given: GivenRules, labels: list[object]) -> int:
    """Return how many rules a search may add: what is left of the limit, and by default a few in any case."""
    if n_rules is not None:
        return max(n_rules - len(given.rules), 0)
    n_new_labels = len(set(labels) - {entry.label for entry in given.rules})
    return max(default_rule_count(len(labels)) - len(given.rules), SETTINGS.rules_per_class * (1 + n_new_labels))


def check_rule_limit(n_rules: int | None, given: GivenRules) -> None:
    """Refuse a limit on the rules that leaves a search nothing to add."""
    if n_rules is not None and n_rules <= len(given.rules):
        raise InputError(
            f"`n_rules` counts all the rules, and the {counted(len(given.rules), 'given one')} leave no room. "
            "Raise it, or leave it out."
        )


def _to_vote(given: GivenRules, task: Task) -> Vote:
    weights = [[entry.weights.get(label, 0.0) for label in task.labels] for entry in given.rules]
    return Vote(
        rules=[entry.rule for entry in given.rules],
        classes=[task.labels.index(entry.label) for entry in given.rules],
        weights=np.array(weights, float).reshape(-1, len(task.labels)),
        intercepts=np.array([given.intercepts.get(label, 0.0) for label in task.labels], float),
    )


def _grown(given: GivenRules, task: Task, options: VoteOptions, searches: Searches) -> tuple[GivenRules, list[str]]:
    """Return the rules with their seeds grown, and a notice of those that did not grow."""
    seeds = [index for index, entry in enumerate(given.rules) if entry.is_seed]
    if not seeds or searches.grow is None:
        return given, []
    entries = list(given.rules)
    not_grown = []
    for index, rule in searches.grow(task, options, _to_vote(given, task), seeds).items():
        if rule == entries[index].rule:
            not_grown.append(entries[index].name or str(rule))
        else:
            entries[index] = replace(entries[index], rule=rule, weights={}, counts=None, stability=None, typed=False)
    notice = (
        f"The seed {listing(not_grown)} did not grow: no similar term has evidence for its label, outside that label's "
        "concepts. Check the label, or give more words."
    )
    return replace(given, rules=tuple(entries)), [notice] if not_grown else []


def _are_as_fitted(given: GivenRules, vote: Vote, values: RuleValues, task: Task) -> Flags:
    """Tell which rules find in these documents what they found in those of their fit, as far as that is known."""
    same_size = given.origin is None or given.origin.documents == len(task.y)
    flags = []
    for entry, label, column in zip(given.rules, vote.classes, values.T, strict=True):
        counts = np.count_nonzero(column), np.count_nonzero(column[task.y == label])
        flags.append(same_size and entry.counts in (counts, None))
    return np.array(flags, bool)


def _fit_weights(
    vote: Vote, is_free: Flags, values: RuleValues, task: Task, options: VoteOptions, counts_branches: bool
) -> Vote:
    """Fit the intercepts, and the weights of the free rules."""
    if is_free.any():
        sample = search_sample(task, options.seed).task
        try:
            data, fixed = read_terms(sample, options, SETTINGS.max_phrase).with_rules(vote, counts_branches)
        except NothingFoundError:
            pass  # No word repeats, so there is no teacher.
        else:
            splits = sample.validation_folds(5, seed=0)
            documents = Documents(data.matrix, data.costs, sample.y, sample.weights, splits)
            weights, intercepts = fit_given_weights(fixed, is_free, documents)
            return vote._replace(weights=weights, intercepts=intercepts)
    targets = one_hot(task.y, len(task.labels))
    sample_weight = effective_weights(task.weights)
    weights, intercepts = fit_free_weights(vote.weights, vote.classes, is_free, values, targets, sample_weight)
    return vote._replace(weights=weights, intercepts=intercepts)


def _opposed(given: GivenRules, vote: Vote, is_free: Flags, values: RuleValues) -> list[str]:
    """Return a notice of the rules whose fitted weight counts against the label that they were given."""
    own = vote.weights[np.arange(len(vote.classes)), vote.classes]
    places = [given.rules[index].place for index in np.flatnonzero(is_free & values.any(axis=0) & (own < 0))]
    if not places:
        return []
    return [f"Beside the other rules, these count against their own label: {listing(places)}. Check their labels."]


def _joined(vote: Vote, added: Model) -> Vote:
    return Vote(
        rules=vote.rules + [entry.rule for entry in added.rules],
        classes=vote.classes + [added.labels.index(entry.label) for entry in added.rules],
        weights=np.vstack([vote.weights, added.weights]),
        intercepts=np.array(added.intercepts) if added.rules else vote.intercepts,
    )


def _described(
    entries: tuple[ModelRule, ...], sources: list[GivenRule | ModelRule], is_current: list[bool], need_names: bool
) -> tuple[ModelRule, ...]:
    """Give the rules their sources' names, and what those say of the documents where that is still so."""
    taken = {source.name for source in sources if isinstance(source, GivenRule) and source.name}
    described = []
    for entry, source, current in zip(entries, sources, is_current, strict=True):
        name = source.name
        if need_names and not (name and isinstance(source, GivenRule)):
            name = distinct_name([name] if name else [term.text for term in entry.rule.terms] or ["rule"], taken)
            taken.add(name)
        entry = replace(entry, name=name, typed=source.typed)
        if current and need_names:
            entry = replace(entry, stability=source.stability, unlabelled_terms=source.unlabelled_terms)
        described.append(entry)
    return tuple(described)


def _out_of_fold_models(vote: Vote, fired: RuleValues, task: Task, seed: int) -> list[OutOfFoldModel]:
    matches = sparse.csr_matrix(fired)
    models = []
    for split in task.validation_folds(5, seed):
        y = task.y[split.train]
        if len(np.unique(y)) > 1:
            targets = one_hot(y, len(task.labels))
            weights = effective_weights(task.weights[split.train])
            models.append(
                OutOfFoldModel(split, matches, *fit_weights(fired[split.train].T, vote.classes, targets, weights))
            )
    return models
