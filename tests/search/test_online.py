import numpy as np
import pytest
from scipy import sparse
from scipy.special import rel_entr, softmax
from sklearn.linear_model import LogisticRegression

from gpboolean.search.online import OnlineRegression, online_variances
from gpboolean.search.training_set import TrainingSet

N_TERMS = 60
VARIANCE = 0.5


def documents(n_classes, seed, count=60_000):
    random = np.random.default_rng(seed)
    matrix = sparse.csr_matrix(random.random((count, N_TERMS)) < 0.1, dtype=np.float32)
    scores = matrix @ random.normal(size=(N_TERMS, n_classes)) + np.arange(n_classes)
    y = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    return matrix, y, random.choice([0.5, 1.5], count)


def online_probabilities(matrix, y, weights, blocks):
    regression = OnlineRegression(np.full((y.max() + 1, N_TERMS), VARIANCE), np.bincount(y, weights))
    for rows in blocks:
        regression.update(matrix[rows], y[rows], weights[rows])
    return softmax(regression.teacher().scores(matrix), axis=1)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_one_pass_comes_close_to_a_fit_of_all_the_documents(n_classes, seed):
    matrix, y, weights = documents(n_classes, seed)
    exact = LogisticRegression(C=VARIANCE, max_iter=1000).fit(matrix, y, weights).predict_proba(matrix)
    blocks = np.array_split(np.arange(len(y)), 30)

    def excess_loss(probabilities):
        return rel_entr(exact, probabilities).sum(axis=1).mean()

    assert excess_loss(online_probabilities(matrix, y, weights, blocks)) < 0.01
    assert excess_loss(online_probabilities(matrix, y, weights, blocks[:1])) > 0.02


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("weight", [0.1, 1.0, 5.0])
def test_one_document_moves_the_scores_to_their_posterior_mode(n_classes, weight):
    regression = OnlineRegression(np.full((n_classes, 3), 2.0), np.ones(n_classes))
    document = sparse.csr_matrix(np.float32([[1, 0, 1]]))
    regression.update(document, np.array([1]), np.array([weight]))
    scores = regression.teacher().scores(document)[0]
    gradients = weight * (np.eye(n_classes)[1] - softmax(scores))
    assert scores[1:] == pytest.approx(5 * gradients[1:], rel=0.1)  # Two terms and the intercept.


def test_a_last_block_that_lacks_a_class_does_not_erase_it():
    matrix, y, weights = documents(3, seed=0)
    blocks = np.array_split(np.arange(len(y)), 120)
    blocks[-1] = blocks[-1][y[blocks[-1]] != 0]
    probabilities = online_probabilities(matrix, y, weights, blocks)
    assert probabilities[:, 0].mean() > 0.6 * np.mean(y == 0)


def test_the_prior_is_wide_for_a_clear_term_and_leaves_room_for_one_that_the_sample_finds_useless():
    y = np.arange(100) % 2
    matrix = sparse.csr_matrix(np.column_stack([y, 1 - y, np.arange(100) < 50]).astype(np.float32))
    clear, _, useless = online_variances(TrainingSet(matrix, y, np.ones(100), 2, np.ones(3)))[1]
    assert clear > 2 * useless > 1
