"""Stacking the rules with models of all the words, for `with_words`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from gpboolean.gp.svm import fit_svm, svm_weights
from gpboolean.rules.term import Term
from gpboolean.search.dataset import Dataset
from gpboolean.search.rule_set import RuleSet
from gpboolean.search.sampling import topped_up
from gpboolean.search.search import OutOfFold
from gpboolean.search.teacher import Teacher, fit_teacher
from gpboolean.search.terms import default_min_df
from gpboolean.search.training_set import TrainingSet
from gpboolean.search.weights import weigh_on_labels
from gpboolean.text.matcher import TermMatcher
from gpboolean.text.shapes import is_phrase
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.progress import tracked
from gpboolean.validation.calibration import fit_stacking

#: The documents that a search should validate on, for the scales of the base models to be fitted to.
STACKING_DOCUMENTS = 2000
# What a rule's match counts as in the joint SVM, where a word counts as 1. Smaller features are regularised more.
_RULE_SCALE = 0.5
# The scales of the three base models where there is no split to fit them on.
_DEFAULT_SCALES = np.array([0.3, 0.3, 1.0])
# Likewise those of the vote and the teacher of a large corpus.
_DEFAULT_ONLINE_SCALES = np.array([0.3, 0.7])
# In a large corpus, the cut-off for words and pairs in its sample.
_MIN_DF_IN_SAMPLE = 3


def stack_with_words(
    rules: RuleSet, data: Dataset, folds: Sequence[OutOfFold], max_pair_weights: int
) -> tuple[RuleSet, bool]:
    """Let the words vote beside the rules. Return also whether a deadline kept them from some of the documents."""
    if data.whole is None or out_of_time():
        return _stack_in_memory(rules, data, folds), data.whole is not None
    return _stack_online(rules, data, data.whole, folds, max_pair_weights)


def out_of_fold_weights(rules: RuleSet, data: Dataset, seed: int) -> list[OutOfFold]:
    """Return the folds of rules that no search has validated: the same rules, weighed anew on each."""
    free = replace(rules, entries=tuple(replace(entry, weights={}) for entry in rules.entries))
    values = data.values(rules)
    return [
        OutOfFold(split, weigh_on_labels(free, data.take(split.train), values[split.train]))
        for split in data.validation_folds(seed)
        if np.ptp(data.y[split.train])
    ]


def _stack_in_memory(rules: RuleSet, data: Dataset, folds: Sequence[OutOfFold]) -> RuleSet:
    """Stack the vote, a model of the unigrams, and an SVM on both, as does best on documents that none of them saw.

    The joint SVM alone would trust the rules too much, since they were fitted to its own training rows. All three
    are linear, so the result is one weight for each rule and each word.
    """
    labels = data.labels
    # Single words are far fewer than phrases, so rarer ones can be afforded.
    vectorizer = data.terms.reading.make_vectorizer(min_df=max(1, default_min_df(data.texts) - 1))
    words = _training_set(vectorizer.set_params(max_phrase=1, prefixes=False).fit_transform(data.texts), data)
    scales, shifts = _fit_scales(data, words, folds)
    models = _base_models(sparse.csr_matrix(data.values(rules)), words, Teacher(*rules.weights(labels)))
    weights = np.tensordot(scales, [model.weights for model in models], axes=1)
    intercepts = np.tensordot(scales, [model.intercepts for model in models], axes=1)
    rules = rules.with_weights(labels, weights[: len(rules)], intercepts + shifts)
    return rules.with_words(labels, vectorizer.terms_, weights[len(rules) :])


def _stack_online(
    rules: RuleSet, sample: Dataset, whole: Dataset, folds: Sequence[OutOfFold], max_pair_weights: int
) -> tuple[RuleSet, bool]:
    """Stack the vote, which was fitted to a sample, with a model of words and pairs from all the documents."""
    assert sample.rows is not None
    labels = sample.labels
    vectorizer = sample.terms.reading.make_vectorizer(min_df=_MIN_DF_IN_SAMPLE, max_phrase=2)
    vectorizer.set_params(max_phrase=min(vectorizer.max_phrase, 2), prefixes=False)
    # Short texts have few words each, so more than the sample's are read.
    matrix = vectorizer.fit_transform(topped_up(whole.texts, sample.rows))
    columns = _words_and_commonest_pairs(
        vectorizer.terms_, matrix.getnnz(axis=0), max_pair_weights // (len(labels) - 1)
    )
    words = [vectorizer.terms_[column] for column in columns]
    matrix = matrix[: len(sample.y), columns]
    # One split only: together they may test the whole of a small class, which the teacher would then not have seen.
    tested = folds[0].split.test if folds else np.zeros(0, np.int64)
    matcher = TermMatcher(vectorizer.analyzer_, words)
    teacher, scores = sample.learn_from_whole(_training_set(matrix, sample), matcher, tested)
    scales = _DEFAULT_ONLINE_SCALES
    shifts = np.zeros(len(labels))
    if folds:
        votes = Teacher(*folds[0].rules.weights(labels)).scores(sample.values(folds[0].rules)[tested])
        scales, shifts = fit_stacking([votes, scores], sample.y[tested], sample.weights[tested])
    weights, intercepts = rules.weights(labels)
    rules = rules.with_weights(labels, scales[0] * weights, scales @ [intercepts, teacher.intercepts] + shifts)
    return rules.with_words(labels, words, scales[1] * teacher.weights), teacher.cut_short


def _training_set(words: sparse.csr_matrix, data: Dataset) -> TrainingSet:
    return TrainingSet(words, data.y, data.weights, len(data.labels), np.ones(words.shape[1]))


def _words_and_commonest_pairs(terms: list[Term], df: Indices, max_pairs: int) -> Indices:
    is_pair = np.array([is_phrase(term) for term in terms])
    commonest_first = np.argsort(-df, kind="stable")
    pairs = commonest_first[is_pair[commonest_first]][:max_pairs]
    return np.union1d(np.flatnonzero(~is_pair), pairs)


def _fit_scales(data: Dataset, words: TrainingSet, folds: Sequence[OutOfFold]) -> tuple[Floats, Floats]:
    """Return each base model's scale and each class's shift."""
    if not folds:
        return _DEFAULT_SCALES, np.zeros(words.n_classes)
    scores = []
    for (train, test), rules in tracked("Stacking with the words", folds, len(folds)):
        values = sparse.csr_matrix(data.values(rules))
        models = _base_models(values[train], words.take(train), Teacher(*rules.weights(data.labels)))
        tested = sparse.hstack([values[test], words.matrix[test]], format="csr")
        scores.append([model.scores(tested) for model in models])
    rows = np.concatenate([fold.split.test for fold in folds])
    return fit_stacking(list(np.concatenate(scores, axis=1)), data.y[rows], data.weights[rows])


def _base_models(values: sparse.csr_matrix, words: TrainingSet, vote: Teacher) -> list[Teacher]:
    """Return the vote, the teacher on the unigrams, and the joint SVM, on the rules and then the words."""
    teacher = fit_teacher(words)
    # The joint SVM gets a rule only for the classes that the vote gave it a weight for, which keeps the report short.
    allowed = np.ones(vote.weights.shape) if words.n_classes == 2 else vote.weights != 0
    feature_scales = np.vstack([_RULE_SCALE * allowed, np.ones(teacher.weights.shape)])
    return [
        vote._replace(weights=np.vstack([vote.weights, np.zeros(teacher.weights.shape)])),
        teacher._replace(weights=np.vstack([np.zeros(vote.weights.shape), teacher.weights])),
        _joint_svm(sparse.hstack([values, words.matrix], format="csr"), words, feature_scales),
    ]


def _joint_svm(matrix: sparse.csr_matrix, words: TrainingSet, feature_scales: Floats) -> Teacher:
    """Fit an SVM for each class against the rest, on the columns as that class's `feature_scales` stretch them."""
    C = len(words.y) / max(words.matrix.nnz, 1)
    weights = np.zeros(feature_scales.shape)
    intercepts = np.where(np.bincount(words.y, minlength=words.n_classes), 0.0, -1.0)
    for label in [1] if words.n_classes == 2 else np.unique(words.y):
        scaled = matrix @ sparse.diags(feature_scales[:, label])
        svm = fit_svm(scaled, (words.y == label).astype(int), words.weights, loss="squared_hinge", C=C)
        own_weights, own_intercepts = svm_weights(svm, 2)
        weights[:, label] = own_weights[:, 1] * feature_scales[:, label]
        intercepts[label] = own_intercepts[1]
    return Teacher(weights, intercepts)
