"""The publication's linear SVM."""

import warnings
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from gpboolean.validation.splits import folds

# liblinear shuffles with one generator for the whole process, so fits in two threads would change each other's results.
_LIBLINEAR = Lock()


def fit_svm(
    matrix: Any, y: NDArray[Any], sample_weight: NDArray[np.float64] | None = None, **options: Any
) -> LinearSVC:
    """Fit SVM-light's default model on 0/1 features: hinge loss and C = 1 / mean(x·x), unless `options` differ."""
    matrix = sparse.csr_matrix(matrix, dtype=np.float64)
    sample_weight = None if sample_weight is None else sample_weight / sample_weight.mean()
    defaults = {"loss": "hinge", "C": matrix.shape[0] / max(matrix.sum(), 1), "random_state": 0}
    with _LIBLINEAR, warnings.catch_warnings():
        # The hinge loss's last digits converge slowly, long after the predictions have settled.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return LinearSVC(**defaults | options).fit(matrix, y, sample_weight)


def class_scores(svm: LinearSVC, matrix: Any, classes: int) -> NDArray[np.float64]:
    """Documents by classes: the SVM's decision values, where classes are numbered from 0."""
    weights, intercepts = class_weights(svm, classes)
    return matrix @ weights + intercepts


def class_weights(svm: LinearSVC, classes: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The SVM's weights, features by classes, and its intercepts. With two classes, the first one's are zero."""
    weights, intercepts = np.zeros((svm.coef_.shape[1], classes)), np.zeros(classes)
    voters = svm.classes_[-len(svm.coef_) :]
    weights[:, voters], intercepts[voters] = svm.coef_.T, svm.intercept_
    intercepts[np.setdiff1d(np.arange(classes), svm.classes_)] = -1.0
    return weights, intercepts


def unseen_scores(
    matrix: Any, y: NDArray[np.int64], sample_weight: NDArray[np.float64], seed: int
) -> NDArray[np.float64]:
    """Each document's `class_scores` from a 5-fold cross-validation; a document that no fold can test scores right."""
    classes = int(y.max()) + 1
    scores = np.eye(classes)[y]
    for train, test in folds(y.tolist(), 5, seed):
        if len(np.unique(y[train][sample_weight[train] > 0])) > 1:
            scores[test] = class_scores(fit_svm(matrix[train], y[train], sample_weight[train]), matrix[test], classes)
    return scores
