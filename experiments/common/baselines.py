"""The baselines that several scripts use, beyond those of `gpboolean.evaluation.baselines`."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from gpboolean import TermVectorizer
from gpboolean.evaluation.baselines import SelectChi2
from gpboolean.gp.svm import fit_svm
from gpboolean.utils.checks import require

FIGS_SPLITS = 30
FIGS_WORDS = 300

#: Wang and Manning's β: the share of a weight that is the SVM's own. The rest is uniform, as in naive Bayes.
_INTERPOLATION = 0.25
#: Documents with more distinct words than this, on average, get a more strongly regularised SVM.
_LONG_DOCUMENT_WORDS = 200


def fit_unigram_svm(X: sparse.csr_matrix, y: ArrayLike) -> LinearSVC:
    """Fit the full SVM on a binary document-word matrix."""
    C = 0.003 if X.nnz > _LONG_DOCUMENT_WORDS * X.shape[0] else 0.1
    return LinearSVC(C=C, random_state=0).fit(X, y)


def bigram_svm() -> Pipeline:
    """Return the usual scikit-learn text classifier, which is the peer for time and memory."""
    return make_pipeline(CountVectorizer(binary=True, ngram_range=(1, 2), min_df=2), LinearSVC(C=0.1))


def predict_by_svm(texts: list[str], labels: list[Any], test_texts: list[str]) -> list[Any]:
    """Fit and apply a linear SVM on all the unigrams."""
    vectorizer = TermVectorizer(min_df=1)
    svm = fit_unigram_svm(vectorizer.fit_transform(texts), labels)
    return svm.predict(vectorizer.transform(test_texts)).tolist()


def predict_by_figs(texts: list[str], labels: list[Any], test_texts: list[str]) -> list[Any]:
    """Fit and apply imodels' sum of trees on the best words by χ²."""
    selector = make_pipeline(TermVectorizer(min_df=1), SelectChi2(FIGS_WORDS)).fit(texts, labels)
    classes, y = np.unique(labels, return_inverse=True)
    figs = require("imodels", "experiments", "FIGS").FIGSClassifier(max_rules=FIGS_SPLITS)
    np.random.seed(0)  # noqa: NPY002 (FIGS ignores its random_state, and breaks ties by the global generator.)
    figs.fit(selector.transform(texts).toarray(), y)
    return classes[figs.predict(selector.transform(test_texts).toarray()).astype(int)].tolist()


class NaiveBayesSVM(ClassifierMixin, BaseEstimator):
    """The NB-weighted SVM of Wang and Manning (2012), with their settings; one-vs-rest for more than two classes."""

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit the model on binary features."""
        X = sparse.csr_matrix(X, dtype=np.float64)
        self.classes_ = np.unique(y)
        positive_classes = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        models = [_fit_one_vs_rest(X, np.asarray(y) == label) for label in positive_classes]
        self.coef_ = np.array([weights for weights, _ in models])
        self.intercept_ = np.array([intercept for _, intercept in models])
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict each document's label."""
        scores = X @ self.coef_.T + self.intercept_
        if len(self.classes_) == 2:
            return self.classes_[(scores[:, 0] > 0).astype(int)]
        return self.classes_[scores.argmax(axis=1)]


def _fit_one_vs_rest(X: sparse.csr_matrix, positive: NDArray[np.bool_]) -> tuple[NDArray[np.float64], float]:
    """Return the weights and the intercept for one class."""
    positive_counts = 1 + X.T @ positive
    negative_counts = 1 + X.T @ ~positive
    log_ratios = np.log(positive_counts / positive_counts.sum()) - np.log(negative_counts / negative_counts.sum())
    svm = fit_svm(X @ sparse.diags(log_ratios), positive, loss="squared_hinge", C=1.0)
    weights = (1 - _INTERPOLATION) * np.abs(svm.coef_).mean() + _INTERPOLATION * svm.coef_[0]
    # The uniform weights of naive Bayes bring no intercept of their own.
    return weights * log_ratios, _INTERPOLATION * float(svm.intercept_[0])
