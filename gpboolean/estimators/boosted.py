"""From texts to a vote by the boosted search, which reads a sample of a large corpus."""

from typing import TypeVar

import numpy as np
from scipy import sparse

from gpboolean.estimators.stacking import stack_with_words
from gpboolean.estimators.task import Task
from gpboolean.estimators.vote import FittedVote, Vote, VoteOptions, nothing_found, scan_for, to_model
from gpboolean.model.records import Training
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.search.boosted.settings import SETTINGS
from gpboolean.search.boosted.transformer import BoostedTransformer
from gpboolean.search.ensemble import fit_weights
from gpboolean.search.logistic import one_hot
from gpboolean.search.model_selection import OutOfFoldModel
from gpboolean.search.terms import default_min_df, term_costs
from gpboolean.text.presence import Presence, to_bits

Weighted = TypeVar("Weighted", Vote, OutOfFoldModel)


def fit_boosted(task: Task, options: VoteOptions) -> FittedVote:
    """Learn boosted rules with their softmax weights."""
    sample = search_sample(task, options.seed)
    vectorizer = options.make_vectorizer(
        max_phrase=SETTINGS.max_phrase,
        prefixes="stem" not in options.vectorizer_params,
        min_df=default_min_df(sample.texts),
    )
    transformer = BoostedTransformer(target=task.target)
    if options.with_words:
        transformer.set_params(validation_documents=SETTINGS.stacking_documents)
    transformer.set_params(**options.transformer_params)

    matrix = vectorizer.fit_transform(sample.texts)
    costs = term_costs(vectorizer.terms_)
    splits = sample.validation_folds(5, options.seed)
    transformer.fit(matrix, sample.y, sample.weights, term_costs=costs, splits=splits)
    if not len(transformer):
        raise nothing_found("rule", vectorizer)
    rules = transformer.rules_over(vectorizer.terms_)
    vote = Vote(rules, transformer.feature_classes_.tolist(), transformer.weights_, transformer.intercepts_)
    vote = _in_label_order(vote, task)

    sample_presence = presence_of(rules, matrix, vectorizer.terms_)
    presence = None
    if sample is task:
        presence = sample_presence
    elif not transformer.cut_short_:
        presence = scan_for(rules, vectorizer.analyzer_, task.texts)
        vote = _refit(vote, task, presence)
    if options.with_words:
        out_of_fold_models = [_in_label_order(model, task) for model in transformer.rehearsals_]
        vote = stack_with_words(vote, sample, sample_presence, out_of_fold_models, options)
    training = Training("boosted", len(task.texts), options.seed, cut_short=transformer.cut_short_)
    return FittedVote(to_model(vote, task, vectorizer.analyzer_, vectorizer.forms_, training), presence)


def search_sample(task: Task, seed: int) -> Task:
    """Return the task itself if it is small enough. Otherwise subsample its large classes, and weight them up."""
    sizes = np.bincount(task.y)
    budget = document_budget(task.texts, len(sizes))
    if len(task.texts) <= budget:
        return task
    # From the smallest up, a class is taken whole while it fits in an equal share of the budget that is left.
    for done, size in enumerate(np.sort(sizes)):
        limit = budget // (len(sizes) - done)
        if limit < size:
            break
        budget -= size
    taken = np.minimum(sizes, max(limit, SETTINGS.min_documents_per_class))
    random = np.random.default_rng(seed)
    rows = [random.choice(np.flatnonzero(task.y == label), count, replace=False) for label, count in enumerate(taken)]
    sample = task.take(np.sort(np.concatenate(rows)))
    sample.weights[:] *= (sizes / taken)[sample.y]
    return sample


def document_budget(texts: list[str], n_classes: int) -> int:
    """Return the most texts like these that a search reads."""
    mean_length = max(1.0, sum(map(len, texts)) / len(texts))
    return int(min(SETTINGS.max_documents, SETTINGS.max_characters / mean_length, SETTINGS.max_cells / n_classes))


def presence_of(rules: list[Rule], matrix: sparse.csr_matrix, terms: list[Term]) -> Presence:
    """Read off the matrix, whose columns are the `terms`, which documents have each term of the rules."""
    wanted = {term for rule in rules for term in rule.terms}
    used = [column for column, term in enumerate(terms) if term in wanted]
    columns = matrix[:, used].T.tocsr()
    bits = {terms[term]: to_bits(column.toarray()[0]) for term, column in zip(used, columns, strict=True)}
    return Presence(matrix.shape[0], bits)


def _in_label_order(model: Weighted, task: Task) -> Weighted:
    """Undo the transformer's order of the classes, which puts a target second."""
    if task.target != 0:
        return model
    return model._replace(weights=model.weights[:, ::-1], intercepts=model.intercepts[::-1])


def _refit(vote: Vote, task: Task, presence: Presence) -> Vote:
    """Fit the non-zero weights to more documents than the search saw."""
    matches = (presence.flags(presence.matches(rule)) for rule in vote.rules)
    targets = one_hot(task.y, len(task.labels))
    weights, intercepts = fit_weights(matches, vote.classes, targets, task.weights, initial_weights=vote.weights)
    return vote._replace(weights=weights, intercepts=intercepts)
