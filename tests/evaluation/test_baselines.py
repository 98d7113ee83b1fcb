import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.pipeline import make_pipeline

from gpboolean import TermVectorizer
from gpboolean.evaluation import baselines
from gpboolean.evaluation.baselines import LinearSVM, SelectChi2, classify_features, limit_vocabulary

TEXTS = [f"{word} thing {number}" for word in ("red", "green", "blue") for number in range(8)]
LABELS = [text[0] for text in TEXTS]


@pytest.mark.parametrize("steps", [[SelectChi2(3), LinearSVM()], [LinearSVM()]])
@pytest.mark.parametrize("count", [16, 24])
def test_each_baseline_learns_two_classes_or_three(steps, count):
    fitted = make_pipeline(TermVectorizer(), *map(clone, steps)).fit(TEXTS[:count], LABELS[:count])
    assert fitted.predict(["a green thing", "a red thing"]).tolist() == ["g", "r"]


def test_the_selected_words_are_scikit_learns():
    y = np.arange(200) % 2
    chances = 0.2 + np.outer(y, np.linspace(-0.15, 0.3, 40))
    X = sparse.csr_matrix(np.random.default_rng(0).random((200, 40)) < chances, dtype=float)
    assert (SelectChi2(7).fit(X, y).get_support() == SelectKBest(chi2, k=7).fit(X, y).get_support()).all()
    assert SelectChi2(1000).fit_transform(X, y).shape == (200, 40)


def test_the_first_of_tied_words_is_selected():
    X = np.array([[1, 1, 1], [0, 0, 0]])
    assert SelectChi2(1).fit(X, [0, 1]).get_support().tolist() == [True, False, False]


def test_the_vocabulary_is_cut_to_the_best_words_that_fit(fold, monkeypatch):
    assert limit_vocabulary(fold.words(), fold.train.y) is fold.words()
    monkeypatch.setattr(baselines, "MAX_DENSE_CELLS", 120 * 5)
    cut = limit_vocabulary(fold.words(), fold.train.y)
    assert (cut.train.shape, cut.test.shape) == ((120, 5), (60, 5))
    assert set(cut.names) <= set(fold.words().names[:12])


def test_the_scale_of_a_real_valued_feature_does_not_matter(fold):
    words = fold.words()
    train = np.asarray(words.train[:, :6].sum(axis=1), dtype=float)
    test = np.asarray(words.test[:, :6].sum(axis=1), dtype=float)
    plain = classify_features(train, test, fold.train.y, words)
    scaled = classify_features(1e6 * train, 1e6 * test, fold.train.y, words)
    assert plain.tolist() == scaled.tolist()
