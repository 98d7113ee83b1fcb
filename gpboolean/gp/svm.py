"""The publication's linear SVM, which weights the documents for its fitness and then classifies by the features."""

import warnings
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from gpboolean.utils.arrays import Floats, Indices
from gpboolean.validation.splits import folds

# liblinear shuffles with one generator for the whole process, so fits in two threads would change each other's results.
_LIBLINEAR_LOCK = Lock()


def fit_svm(matrix: Any, y: NDArray[Any], sample_weight: Floats | None = None, **options: Any) -> LinearSVC:
    """Fit SVM-light's default model on 0/1 features: hinge loss and C = 1 / mean(x·x), unless `options` differ."""
    matrix = sparse.csr_matrix(matrix, dtype=np.float64)
    if sample_weight is not None:
        sample_weight = sample_weight / sample_weight.mean()
    defaults = {"loss": "hinge", "C": matrix.shape[0] / max(matrix.sum(), 1), "random_state": 0}
    with _LIBLINEAR_LOCK, warnings.catch_warnings():
        # The hinge loss's last digits converge slowly, long after the predictions have settled.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return LinearSVC(**defaults | options).fit(matrix, y, sample_weight)


def svm_weights(svm: LinearSVC, n_classes: int) -> tuple[Floats, Floats]:
    """Return the weights, as features by classes, and the intercepts. With two classes, the first one's are zero."""
    weights = np.zeros((svm.coef_.shape[1], n_classes))
    intercepts = np.full(n_classes, -1.0)  # What a class gets that the SVM never saw.
    intercepts[svm.classes_] = 0.0
    scored_classes = svm.classes_[-len(svm.coef_) :]
    weights[:, scored_classes] = svm.coef_.T
    intercepts[scored_classes] = svm.intercept_
    return weights, intercepts


def out_of_fold_scores(matrix: Any, y: Indices, sample_weight: Floats, seed: int) -> Floats:
    """Return documents by classes: decision values from 5-fold cross-validation.

    A document that no fold can test scores 1 for its own class.
    """
    n_classes = int(y.max()) + 1
    scores = np.eye(n_classes)[y]
    for train, test in folds(y.tolist(), 5, seed):
        weighted_classes = np.unique(y[train][sample_weight[train] > 0])
        if len(weighted_classes) > 1:
            svm = fit_svm(matrix[train], y[train], sample_weight[train])
            weights, intercepts = svm_weights(svm, n_classes)
            scores[test] = matrix[test] @ weights + intercepts
    return scores
