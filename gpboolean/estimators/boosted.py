"""From texts to a vote by the boosted search."""

from typing import TypeVar

from gpboolean.estimators.stacking import stack_with_words
from gpboolean.estimators.task import Task
from gpboolean.estimators.terms import read_terms, search_sample
from gpboolean.estimators.vote import FittedVote, Vote, VoteOptions, nothing_found, scan_for, to_model
from gpboolean.model.records import Training
from gpboolean.search.boosted.settings import SETTINGS
from gpboolean.search.boosted.transformer import BoostedTransformer
from gpboolean.search.ensemble import fit_weights
from gpboolean.search.logistic import one_hot
from gpboolean.search.model_selection import OutOfFoldModel
from gpboolean.text.presence import Presence

Weighted = TypeVar("Weighted", Vote, OutOfFoldModel)


def fit_boosted(task: Task, options: VoteOptions, base: Vote | None = None) -> FittedVote:
    """Learn boosted rules with their softmax weights. With a `base`, learn only what to add to its rules."""
    sample = search_sample(task, options.seed)
    data = read_terms(sample, options, SETTINGS.max_phrase)
    vectorizer = data.vectorizer
    given = None
    if base is not None:
        classes = base.classes if task.target != 0 else [1 - label for label in base.classes]
        data, given = data.with_rules(_in_label_order(base, task)._replace(classes=classes), counts_branches=False)
    transformer = BoostedTransformer(target=task.target, n_components=options.n_rules)
    if options.with_words:
        transformer.set_params(validation_documents=SETTINGS.stacking_documents)
    transformer.set_params(**options.transformer_params)

    splits = sample.validation_folds(5, options.seed)
    transformer.fit(data.matrix, sample.y, sample.weights, term_costs=data.costs, splits=splits, given=given)
    if not len(transformer) and base is None:
        raise nothing_found("rule", vectorizer)
    rules = transformer.rules_over(data.terms)
    vote = Vote(rules, transformer.feature_classes_.tolist(), transformer.weights_, transformer.intercepts_)
    vote = _in_label_order(vote, task)

    sample_presence = data.presence(rules, len(sample.y))
    presence = None
    if sample is task:
        presence = sample_presence
    elif base is None and not transformer.cut_short_:
        presence = scan_for(rules, vectorizer.analyzer_, task.texts)
        vote = _refit(vote, task, presence)
    if options.with_words:
        out_of_fold_models = [_in_label_order(model, task) for model in transformer.rehearsals_]
        vote = stack_with_words(vote, sample, sample_presence, out_of_fold_models, options)
    training = Training("boosted", len(task.texts), options.seed, cut_short=transformer.cut_short_)
    return FittedVote(to_model(vote, task, vectorizer.analyzer_, vectorizer.forms_, training), presence)


def _in_label_order(model: Weighted, task: Task) -> Weighted:
    """Undo the transformer's order of the classes, which puts a target second."""
    if task.target != 0:
        return model
    return model._replace(weights=model.weights[:, ::-1], intercepts=model.intercepts[::-1])


def _refit(vote: Vote, task: Task, presence: Presence) -> Vote:
    """Fit the non-zero weights to more documents than the search saw."""
    matches = (presence.flags(presence.matches(rule)) for rule in vote.rules)
    targets = one_hot(task.y, len(task.labels))
    sample_weight = task.weights / task.weights.mean()
    weights, intercepts = fit_weights(matches, vote.classes, targets, sample_weight, initial_weights=vote.weights)
    return vote._replace(weights=weights, intercepts=intercepts)
