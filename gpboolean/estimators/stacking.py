"""Stacking the rules with models of all the words, for `with_words`."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.estimators.sampling import Sample, teacher_of_all
from gpboolean.estimators.task import Task
from gpboolean.estimators.vote import Vote, VoteOptions
from gpboolean.gp.svm import fit_svm, svm_weights
from gpboolean.model.base import RuleValues
from gpboolean.rules.term import Term
from gpboolean.search.logistic import one_hot
from gpboolean.search.model_selection import OutOfFoldModel
from gpboolean.search.teacher import effective_weights, fit_teacher
from gpboolean.search.terms import default_min_df
from gpboolean.text.matcher import TermMatcher
from gpboolean.text.shapes import is_phrase
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.progress import tracked
from gpboolean.validation.calibration import fit_stacking

# What a rule's match counts as in the joint SVM, where a word counts as 1. Smaller features are regularised more.
_RULE_SCALE = 0.5
# The scales of the three base models where there is no split to fit them on.
_DEFAULT_SCALES = np.array([0.3, 0.3, 1.0])
# Likewise those of the vote and the teacher of a large corpus.
_DEFAULT_ONLINE_SCALES = np.array([0.3, 0.7])
# In a large corpus, the cut-off for words and pairs in its sample.
_MIN_DF_IN_SAMPLE = 3


class _LinearModel(NamedTuple):
    """Weights on the rules followed by the words, by classes."""

    weights: Floats
    intercepts: Floats


def stack_with_words(
    vote: Vote, sample: Sample, fired: RuleValues, out_of_fold_models: list[OutOfFoldModel], options: VoteOptions
) -> tuple[Vote, bool]:
    """Let the words vote beside the rules, which `fired` on the sample. Return also whether that was cut short."""
    if sample.is_whole or out_of_time():
        return _stack_in_memory(vote, sample.task, fired, out_of_fold_models, options), not sample.is_whole
    return _stack_online(vote, sample, out_of_fold_models, options)


def _stack_in_memory(
    vote: Vote, task: Task, fired: RuleValues, out_of_fold_models: list[OutOfFoldModel], options: VoteOptions
) -> Vote:
    """Stack the vote, a model of the unigrams, and an SVM on both, as does best on documents that none of them saw.

    The joint SVM alone would trust the rules too much, since they were fitted to its own training rows. All three
    are linear, so the result is one weight for each rule and each word.
    """
    # Single words are far fewer than phrases, so rarer ones can be afforded.
    vectorizer = options.make_vectorizer(min_df=max(1, default_min_df(task.texts) - 1))
    words = vectorizer.set_params(max_phrase=1, prefixes=False).fit_transform(task.texts)
    scales, shifts = _fit_scales(task, words, out_of_fold_models)
    matrix = sparse.hstack([sparse.csr_matrix(fired), words], format="csr")
    models = _base_models(matrix, task, vote.weights, vote.intercepts)
    weights = np.tensordot(scales, [model.weights for model in models], axes=1)
    intercepts = np.tensordot(scales, [model.intercepts for model in models], axes=1)
    return vote._replace(
        weights=weights[: len(vote.rules)],
        intercepts=intercepts + shifts,
        words=tuple(vectorizer.terms_),
        word_weights=weights[len(vote.rules) :],
    )


def _stack_online(
    vote: Vote, sample: Sample, out_of_fold_models: list[OutOfFoldModel], options: VoteOptions
) -> tuple[Vote, bool]:
    """Stack the vote, which was fitted to a sample, with a model of words and pairs from all the documents."""
    vectorizer = options.make_vectorizer(min_df=_MIN_DF_IN_SAMPLE, max_phrase=2)
    vectorizer.set_params(max_phrase=min(vectorizer.max_phrase, 2), prefixes=False)
    matrix = vectorizer.fit_transform(sample.topped_up_texts())
    max_pairs = options.max_pair_weights // (len(sample.task.labels) - 1)
    columns = _words_and_commonest_pairs(vectorizer.terms_, matrix.getnnz(axis=0), max_pairs)
    words = tuple(vectorizer.terms_[column] for column in columns)
    matrix = matrix[: len(sample.rows), columns]
    # One split only: together they may test the whole of a small class, which the teacher would then not have seen.
    out_of_fold = out_of_fold_models[0] if out_of_fold_models else None
    tested = np.zeros(0, np.int64) if out_of_fold is None else out_of_fold.split.test
    matcher = TermMatcher(vectorizer.analyzer_, words)
    teacher, scores, cut_short = teacher_of_all(sample, matrix, matcher, np.ones(len(words)), tested)
    scales = _DEFAULT_ONLINE_SCALES
    shifts = np.zeros(len(sample.task.labels))
    if out_of_fold is not None:
        votes = out_of_fold.matches[tested] @ out_of_fold.weights + out_of_fold.intercepts
        scales, shifts = fit_stacking([votes, scores], sample.task.y[tested], sample.task.weights[tested])
    stacked = vote._replace(
        weights=scales[0] * vote.weights,
        intercepts=scales @ [vote.intercepts, teacher.intercepts] + shifts,
        words=words,
        word_weights=scales[1] * teacher.weights,
    )
    return stacked, cut_short


def _words_and_commonest_pairs(terms: list[Term], df: Indices, max_pairs: int) -> Indices:
    is_pair = np.array([is_phrase(term) for term in terms])
    commonest_first = np.argsort(-df, kind="stable")
    pairs = commonest_first[is_pair[commonest_first]][:max_pairs]
    return np.union1d(np.flatnonzero(~is_pair), pairs)


def _fit_scales(task: Task, words: sparse.csr_matrix, votes: list[OutOfFoldModel]) -> tuple[Floats, Floats]:
    """Return each base model's scale and each class's shift."""
    if not votes:
        return _DEFAULT_SCALES, np.zeros(len(task.labels))
    scores = []
    for vote in tracked("Stacking with the words", votes, len(votes)):
        train, test = vote.split
        matrix = sparse.hstack([vote.matches, words], format="csr")
        models = _base_models(matrix[train], task.take(train), vote.weights, vote.intercepts)
        scores.append([matrix[test] @ model.weights + model.intercepts for model in models])
    rows = np.concatenate([vote.split.test for vote in votes])
    return fit_stacking(list(np.concatenate(scores, axis=1)), task.y[rows], task.weights[rows])


def _base_models(matrix: sparse.csr_matrix, task: Task, rule_weights: Floats, intercepts: Floats) -> list[_LinearModel]:
    """Return the vote, the teacher on the unigrams, and the joint SVM. `matrix` has the rules, then the words."""
    n_rules, n_classes = rule_weights.shape
    n_words = matrix.shape[1] - n_rules
    teacher = fit_teacher(
        matrix[:, n_rules:],
        targets=one_hot(task.y, n_classes),
        weights=effective_weights(task.weights / task.weights.max()),
        term_costs=np.ones(n_words),
        random=np.random.default_rng(0),
    )
    # The joint SVM gets a rule only for the classes that the vote gave it a weight for, which keeps the report short.
    allowed = np.ones(rule_weights.shape) if n_classes == 2 else rule_weights != 0
    feature_scales = np.vstack([_RULE_SCALE * allowed, np.ones((n_words, n_classes))])
    return [
        _LinearModel(np.vstack([rule_weights, np.zeros((n_words, n_classes))]), intercepts),
        _LinearModel(np.vstack([np.zeros((n_rules, n_classes)), teacher.weights]), teacher.intercepts),
        _joint_svm(matrix, task, feature_scales, n_rules),
    ]


def _joint_svm(matrix: sparse.csr_matrix, task: Task, feature_scales: Floats, n_rules: int) -> _LinearModel:
    """Fit an SVM for each class against the rest, on the columns as that class's `feature_scales` stretch them."""
    n_classes = len(task.labels)
    C = matrix.shape[0] / max(matrix[:, n_rules:].nnz, 1)
    weights = np.zeros(feature_scales.shape)
    intercepts = np.where(np.bincount(task.y, minlength=n_classes), 0.0, -1.0)
    for label in [1] if n_classes == 2 else np.unique(task.y):
        scaled = matrix @ sparse.diags(feature_scales[:, label])
        svm = fit_svm(scaled, (task.y == label).astype(int), task.weights, loss="squared_hinge", C=C)
        own_weights, own_intercepts = svm_weights(svm, 2)
        weights[:, label] = own_weights[:, 1] * feature_scales[:, label]
        intercepts[label] = own_intercepts[1]
    return _LinearModel(weights, intercepts)
