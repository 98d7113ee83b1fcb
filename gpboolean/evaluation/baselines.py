"""The baselines: a linear SVM on all the words, on the best words by χ², or on stock gplearn's features."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from gplearn.genetic import SymbolicTransformer
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin, chi2
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gpboolean.evaluation.harness import Outcome, Words
from gpboolean.gp.svm import fit_svm
from gpboolean.utils.arrays import Flags, Floats, Indices
from gpboolean.utils.checks import check_integer

#: gplearn takes only dense input, and this many cells are 400 MB in each worker.
MAX_DENSE_CELLS = 100_000_000

#: The standard deviation of a binary feature that half the documents have.
_BALANCED_STD = 0.5


class SelectChi2(SelectorMixin, BaseEstimator):
    """Select the features with the highest χ².

    Unlike ``SelectKBest(chi2)``, it keeps the first of tied features, and does not warn if there are fewer than `k`.

    Parameters
    ----------
    k : int, default=30
        The most features to keep.
    """

    def __init__(self, k: int = 30) -> None:
        self.k = k

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Score the features."""
        check_integer("k", self.k, 1)
        scores, _ = chi2(X, y)
        self.scores_ = np.nan_to_num(scores)
        self.n_features_in_ = X.shape[1]
        return self

    def _get_support_mask(self) -> Flags:
        ranking = np.argsort(-self.scores_, kind="stable")
        mask = np.zeros(self.n_features_in_, dtype=bool)
        mask[ranking[: self.k]] = True
        return mask


class LinearSVM(ClassifierMixin, BaseEstimator):
    """The publication's SVM as an estimator: the hinge loss, with C = 1 / mean(x·x)."""

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit the SVM. The features need not be binary."""
        X = sparse.csr_matrix(X, dtype=np.float64)
        sum_of_squares = max(np.square(X.data).sum(), 1)
        self.svm_ = fit_svm(X, np.asarray(y), C=X.shape[0] / sum_of_squares)
        self.classes_ = self.svm_.classes_
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict each document's label."""
        return self.svm_.predict(X)


def svm_baseline(words: Words, y: Indices) -> Outcome:
    """Fit the SVM on all the words of a fold, and predict its test documents."""
    return Outcome(LinearSVM().fit(words.train, y).predict(words.test), {})


def chi2_baseline(words: Words, y: Indices, k: int) -> Outcome:
    """Fit the SVM on the `k` best words by χ², and predict the test documents. The facts list the ``"words"``."""
    selector = SelectChi2(k).set_output(transform="default")
    predicted = make_pipeline(selector, LinearSVM()).fit(words.train, y).predict(words.test)
    return Outcome(predicted, {"words": words.names[selector.get_support()].tolist()})


def to_dense(matrix: sparse.csr_matrix, dtype: type = np.float32) -> NDArray[Any]:
    """Convert a matrix to a column-major array. gplearn reads a column at a time, and is fastest on that."""
    return matrix.astype(dtype).toarray(order="F")


def limit_vocabulary(words: Words, y: Indices) -> Words:
    """Keep as many of the best words by χ² as fit in `MAX_DENSE_CELLS`."""
    n_documents = max(words.train.shape[0], words.test.shape[0])
    max_words = max(1, MAX_DENSE_CELLS // n_documents)
    if len(words.names) <= max_words:
        return words
    kept = SelectChi2(max_words).fit(words.train, y).get_support(indices=True)
    return Words(words.train[:, kept], words.test[:, kept], words.names[kept])


def fit_gplearn(X: NDArray[Any], y: NDArray[Any], seed: int, **parameters: Any) -> SymbolicTransformer:
    """Fit a stock `SymbolicTransformer`, with its defaults except for `parameters`."""
    with np.errstate(all="ignore"):
        return SymbolicTransformer(random_state=seed, **parameters).fit(X, y.astype(float))


def execute_programs(programs: Sequence[Any], X: NDArray[Any]) -> Floats:
    """Return the values of gplearn programs, documents by programs, with 0 where the arithmetic overflowed."""
    with np.errstate(all="ignore"):
        values = np.column_stack([program.execute(X) for program in programs]).astype(np.float32)
    return np.nan_to_num(values, posinf=0, neginf=0).astype(np.float64)


def classify_features(train: Floats, test: Floats, y: Indices, words: Words | None = None) -> Indices:
    """Fit the SVM on constructed features, and predict the test documents.

    Parameters
    ----------
    train, test : ndarray of shape (documents, features)
        From `execute_programs`. Real values are standardised, so that no feature drowns the words.
    y : ndarray
        The training labels.
    words : Words, optional
        The unigrams, to join to the features.
    """
    if not np.isin(train, (0, 1)).all():
        scaler = StandardScaler().set_output(transform="default").fit(train)
        train = _BALANCED_STD * scaler.transform(train)
        test = _BALANCED_STD * scaler.transform(test)
    if words is not None:
        train = sparse.hstack([train, words.train], format="csr")
        test = sparse.hstack([test, words.test], format="csr")
    return LinearSVM().fit(train, y).predict(test)


def count_terminals(programs: Sequence[Any]) -> int:
    """Count the distinct words that gplearn programs read."""
    return len({node for program in programs for node in program.program if isinstance(node, int)})
