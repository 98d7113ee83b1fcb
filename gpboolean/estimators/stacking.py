"""Letting the unigrams vote beside the rules."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from gpboolean.estimators.task import Task
from gpboolean.estimators.vote import Vote
from gpboolean.gp.svm import class_weights, fit_svm
from gpboolean.rules.term import Term
from gpboolean.search.boosted.dataset import as_evidence
from gpboolean.search.boosted.validation import OutOfFoldModel
from gpboolean.search.distillation import fit_teacher
from gpboolean.search.ensemble import one_hot
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.progress import tracked
from gpboolean.validation.calibration import blend

#: What a rule's match counts as in the joint SVM, where a word counts as 1. Smaller features are held back more.
RULE_SCALE = 0.5

_UNVALIDATED_FACTORS = np.array([0.3, 0.3, 1.0])

Linear = tuple[Floats, Floats]


def with_words(
    vote: Vote,
    fired: sparse.csr_matrix,
    task: Task,
    words: Sequence[Term],
    matrix: sparse.csr_matrix,
    rehearsals: list[OutOfFoldModel],
) -> Vote:
    """Blend the vote, a model of the unigrams, and an SVM on both, as does best on documents that none of them saw.

    The joint SVM alone would trust the rules too much, since they were fitted to its own training rows. All three
    are linear, so the blend is one weight for each rule and each word.
    """
    factors, shifts = _UNVALIDATED_FACTORS, np.zeros(len(task.labels))
    if rehearsals:
        scores = []
        for (train, test), matches, *own in tracked("Weighing words", rehearsals, len(rehearsals)):
            table = sparse.hstack([matches, matrix], format="csr")
            scores.append([table[test] @ w + b for w, b in _three_models(table, task, train, *own)])
        rows = np.concatenate([rehearsal.split.test for rehearsal in rehearsals])
        factors, shifts = blend(list(np.concatenate(scores, axis=1)), task.y[rows], task.weights[rows])
    table = sparse.hstack([fired, matrix], format="csr")
    models = _three_models(table, task, np.arange(len(task.y)), vote.weights, vote.intercepts)
    weights, intercepts = (np.tensordot(factors, parts, axes=1) for parts in zip(*models, strict=True))
    count = len(vote.rules)
    return vote._replace(
        weights=weights[:count], intercepts=intercepts + shifts, words=tuple(words), word_weights=weights[count:]
    )


def _three_models(
    table: sparse.csr_matrix, task: Task, rows: Indices, weights: Floats, intercepts: Floats
) -> list[Linear]:
    """The vote, the unigram model and the joint SVM, each as weights on the rules followed by the words."""
    table, task, (rules, classes) = table[rows], task.take(rows), weights.shape
    words = np.ones((table.shape[1] - rules, classes))
    targets, random = one_hot(task.y, classes), np.random.default_rng(0)
    unigrams = fit_teacher(
        table[:, rules:], targets, as_evidence(task.weights / task.weights.max()), words[:, 0], random
    )
    # The joint SVM gets a rule only for the classes that the vote gave it a weight for, which keeps the report short.
    allowed = np.ones(weights.shape) if classes == 2 else weights != 0
    return [
        (np.vstack([weights, 0 * words]), intercepts),
        (np.vstack([0 * weights, unigrams.weights]), unigrams.intercepts),
        _svm(table, task, np.vstack([RULE_SCALE * allowed, words]), rules),
    ]


def _svm(table: sparse.csr_matrix, task: Task, scales: Floats, rules: int) -> Linear:
    """One SVM for each class against the rest, on the columns as that class's `scales` stretch them."""
    options = {"loss": "squared_hinge", "C": table.shape[0] / max(table[:, rules:].nnz, 1)}
    classes = len(task.labels)
    weights, intercepts = np.zeros(scales.shape), np.where(np.bincount(task.y, minlength=classes), 0.0, -1.0)
    for label in [1] if classes == 2 else np.unique(task.y):
        stretched = table @ sparse.diags(scales[:, label])
        found, shift = class_weights(fit_svm(stretched, (task.y == label).astype(int), task.weights, **options), 2)
        weights[:, label], intercepts[label] = found[:, 1] * scales[:, label], shift[1]
    return weights, intercepts
