"""What the rules are measured against: scikit-learn estimators on a presence matrix."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin, chi2
from sklearn.pipeline import make_pipeline

from gpboolean.evaluation.harness import Outcome, Words
from gpboolean.gp.svm import fit_svm
from gpboolean.utils.arrays import Indices
from gpboolean.utils.checks import check_integer

#: The share of a word's weight that is the SVM's own. The rest is the same for all words, as in naive Bayes.
_TRUST = 0.25


class BestWords(SelectorMixin, BaseEstimator):
    """Keep the `count` columns with the highest χ², or all if there are no more. Of equals, the first is kept."""

    def __init__(self, count: int = 30) -> None:
        self.count = count

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Score the columns."""
        check_integer("count", self.count, 1)
        self.n_features_in_ = X.shape[1]
        self.scores_ = np.nan_to_num(chi2(X, y)[0])
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        kept = np.zeros(len(self.scores_), dtype=bool)
        kept[np.argsort(-self.scores_, kind="stable")[: self.count]] = True
        return kept


class LinearSVM(ClassifierMixin, BaseEstimator):
    """The publication's SVM, `fit_svm`, as a pipeline step."""

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit on features, which need not be 0 or 1."""
        matrix = sparse.csr_matrix(X, dtype=np.float64)
        self.svm_ = fit_svm(matrix, np.asarray(y), C=matrix.shape[0] / max(np.square(matrix.data).sum(), 1))
        self.classes_ = self.svm_.classes_
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Each document's label."""
        return self.svm_.predict(X)


class NaiveBayesSVM(ClassifierMixin, BaseEstimator):
    """The NB-weighted SVM of Wang and Manning (2012), with their settings; one against the rest for more classes."""

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit on 0/1 features."""
        matrix = sparse.csr_matrix(X, dtype=np.float64)
        self.classes_, classes = np.unique(y, return_inverse=True)
        voters = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        weights, intercepts = zip(*(self._against_rest(matrix, classes == voter) for voter in voters), strict=True)
        self.coef_, self.intercept_ = np.array(weights), np.array(intercepts)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Each document's label."""
        scores = X @ self.coef_.T + self.intercept_
        return self.classes_[(scores[:, 0] > 0).astype(int) if len(self.coef_) == 1 else scores.argmax(axis=1)]

    def _against_rest(self, matrix: Any, wanted: NDArray[np.bool_]) -> tuple[NDArray[np.float64], float]:
        inside, outside = 1 + matrix.T @ wanted, 1 + matrix.T @ ~wanted
        ratios = np.log(inside / inside.sum()) - np.log(outside / outside.sum())
        svm = fit_svm(matrix @ sparse.diags(ratios), wanted, loss="squared_hinge", C=1.0)
        weights = (1 - _TRUST) * np.abs(svm.coef_).mean() + _TRUST * svm.coef_[0]
        # The unit weights of naive Bayes come with no intercept of their own.
        return weights * ratios, _TRUST * float(svm.intercept_[0])


def fitted(model: Any, words: Words, y: Indices) -> Outcome:
    """The outcome of a classifier on a fold's matrices."""
    return Outcome(model.fit(words.train, y).predict(words.test), {})


def best_words(count: int, words: Words, y: Indices) -> Outcome:
    """The outcome of the SVM on the terms with the highest χ²."""
    model = make_pipeline(BestWords(count), LinearSVM())
    return fitted(model, words, y)._replace(facts={"words": words.names[model[0].get_support()].tolist()})
