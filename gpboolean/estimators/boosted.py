"""From texts to a vote by the boosted search."""

from typing import TypeVar

from gpboolean.estimators.sampling import refit_to_all, search_sample
from gpboolean.estimators.stacking import stack_with_words
from gpboolean.estimators.task import Task
from gpboolean.estimators.terms import read_terms
from gpboolean.estimators.vote import FittedVote, Vote, VoteOptions, nothing_found, scan_for, to_model
from gpboolean.model.records import Training
from gpboolean.search.boosted.settings import SETTINGS
from gpboolean.search.boosted.transformer import BoostedTransformer
from gpboolean.search.model_selection import OutOfFoldModel

Weighted = TypeVar("Weighted", Vote, OutOfFoldModel)


def fit_boosted(task: Task, options: VoteOptions, base: Vote | None = None) -> FittedVote:
    """Learn boosted rules with their softmax weights. With a `base`, learn only what to add to its rules."""
    sample = search_sample(task, options.seed)
    data = read_terms(sample.task, options, SETTINGS.max_phrase)
    vectorizer = data.vectorizer
    given = None
    if base is not None:
        classes = base.classes if task.target != 0 else [1 - label for label in base.classes]
        data, given = data.with_rules(_in_label_order(base, task)._replace(classes=classes), counts_branches=False)
    transformer = BoostedTransformer(target=task.target, n_components=options.n_rules)
    if options.with_words and sample.is_whole:
        transformer.set_params(validation_documents=SETTINGS.stacking_documents)
    transformer.set_params(**options.transformer_params)

    splits = sample.task.validation_folds(5, options.seed)
    transformer.fit(data.matrix, sample.task.y, sample.task.weights, term_costs=data.costs, splits=splits, given=given)
    if not len(transformer) and base is None:
        raise nothing_found("rule", vectorizer)
    rules = transformer.rules_over(data.terms)
    vote = Vote(rules, transformer.feature_classes_.tolist(), transformer.weights_, transformer.intercepts_)
    vote = _in_label_order(vote, task)

    out_of_fold_models = [_in_label_order(model, task) for model in transformer.rehearsals_]
    in_sample = data.presence(rules, len(sample.rows))
    presence = in_sample if sample.is_whole else None
    cut_short = transformer.cut_short_
    if options.with_words:
        vote, are_words_cut_short = stack_with_words(vote, sample, in_sample.fired(rules), out_of_fold_models, options)
        cut_short |= are_words_cut_short
    elif not (sample.is_whole or cut_short) and base is None:
        presence = scan_for(rules, vectorizer.analyzer_, task.texts)
        vote = refit_to_all(vote, sample, presence.fired(rules))
    training = Training("boosted", len(task.texts), options.seed, cut_short=cut_short)
    return FittedVote(to_model(vote, task, vectorizer.analyzer_, vectorizer.forms_, training), presence)


def _in_label_order(model: Weighted, task: Task) -> Weighted:
    """Undo the transformer's order of the classes, which puts a target second."""
    if task.target != 0:
        return model
    return model._replace(weights=model.weights[:, ::-1], intercepts=model.intercepts[::-1])
