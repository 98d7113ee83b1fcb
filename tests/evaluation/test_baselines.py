import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from gpboolean import TermVectorizer
from gpboolean.evaluation.baselines import BestWords, LinearSVM, NaiveBayesSVM

TEXTS = [f"{word} thing {number}" for word in ("red", "green", "blue") for number in range(8)]
LABELS = [text[0] for text in TEXTS]


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    y = np.arange(200) % 2
    return sparse.csr_matrix(random.random((200, 40)) < 0.2 + np.outer(y, np.linspace(-0.15, 0.3, 40)), dtype=float), y


@pytest.mark.parametrize("steps", [[BestWords(3), LinearSVM()], [LinearSVM()], [NaiveBayesSVM()]])
@pytest.mark.parametrize("count", [16, 24])
def test_each_baseline_learns_two_classes_or_three(steps, count):
    fitted = make_pipeline(TermVectorizer(), *map(clone, steps)).fit(TEXTS[:count], LABELS[:count])
    assert fitted.predict(["a green thing", "a red thing"]).tolist() == ["g", "r"]


def test_best_words_are_scikit_learns(table):
    assert (BestWords(7).fit(*table).get_support() == SelectKBest(chi2, k=7).fit(*table).get_support()).all()
    assert BestWords(1000).fit_transform(*table).shape == (200, 40)


def test_naive_bayes_svm_follows_its_definition(table):
    dense, y = table[0].toarray(), table[1]
    p, q = 1 + dense[y == 1].sum(axis=0), 1 + dense[y == 0].sum(axis=0)
    ratios = np.log((p / p.sum()) / (q / q.sum()))
    weights = LinearSVC().fit(dense * ratios, y).coef_[0]
    expected = (0.75 * np.abs(weights).mean() + 0.25 * weights) * ratios
    assert NaiveBayesSVM().fit(*table).coef_[0] == pytest.approx(expected, abs=1e-3)
