"""The teacher with word vectors, and what the concepts distil from it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression

from gpboolean.search import teacher as teacher_module
from gpboolean.search.distillation import Mixing, distil, synthetic_samples
from gpboolean.search.ensemble import L2, RuleEnsemble
from gpboolean.search.logistic import one_hot
from gpboolean.search.teacher import Teacher, fit_teacher, prior_variances
from gpboolean.search.terms import term_costs
from gpboolean.search.training_set import TrainingSet
from tests.samples import FILLER
from tests.search.synonyms import GROUPS, UNSEEN, Synonyms, columns_of, reviews, vocabulary, with_unseen

DOCUMENTS = 500


def training_set(texts, labels, unlabelled=(), **parameters):
    matrix, terms, vectors = vocabulary([*texts, *unlabelled], Synonyms(), min_df=2, **parameters)
    classes, y = np.unique(labels, return_inverse=True)
    data = TrainingSet(matrix[: len(y)], y, np.ones(len(y)), len(classes), term_costs(terms), vectors=vectors)
    return data, columns_of(terms)


def optimal_probabilities(data):
    """Minimise the teacher's objective with SciPy, on features scaled so that each prior is a standard normal."""
    settings = teacher_module.SETTINGS
    matrix = data.matrix.toarray().astype(float)
    vectors = data.vectors
    targets = one_hot(data.y, data.n_classes)
    variances = prior_variances(data.matrix, targets * data.weights, matrix.sum(axis=0), data.term_costs)
    sums = matrix[:, vectors.columns] @ (vectors.words * vectors.idf[:, None])
    sums -= sums.mean(axis=0)
    is_free = np.arange(data.n_classes) >= (data.n_classes == 2)
    features = np.hstack([matrix, sums, np.ones((len(matrix), 1))])
    prior = np.vstack(
        [
            variances.T * settings.term_variance_with_vectors / settings.score_variance,
            np.tile(is_free * settings.vector_variance / sums.var(axis=0).sum(), (sums.shape[1], 1)),
            np.full(data.n_classes, 1000.0),
        ]
    )

    def scores(flat):
        return features @ (np.sqrt(prior) * flat.reshape(prior.shape))

    def objective(flat):
        logs = log_softmax(scores(flat), axis=1)
        errors = data.weights[:, None] * (np.exp(logs) - targets.T)
        loss = -(targets.T * logs).sum(axis=1) @ data.weights
        return loss + flat @ flat / 2, (np.sqrt(prior) * (features.T @ errors)).ravel() + flat

    return softmax(scores(minimize(objective, np.zeros(prior.size), jac=True, method="L-BFGS-B").x), axis=1)


@pytest.mark.parametrize("labels", [("neg", "pos"), tuple(GROUPS)])
def test_the_teacher_with_vectors_is_near_its_optimum(labels, monkeypatch):
    data = training_set(*reviews(300, labels=labels, own=0.2), max_phrase=1, prefixes=False)[0]
    data = data._replace(weights=teacher_module.effective_weights(np.random.default_rng(0).uniform(0.5, 1.5, 300)))
    expected = optimal_probabilities(data)

    def error():
        return np.abs(softmax(fit_teacher(data).scores(data.matrix), axis=1) - expected).mean()

    assert error() < 0.03
    monkeypatch.setattr(teacher_module, "SETTINGS", replace(teacher_module.SETTINGS, sweeps=200))
    assert error() < 0.002


def test_the_teacher_weighs_a_word_that_only_unlabelled_texts_have():
    data, column = training_set(*reviews(300), with_unseen())
    weights = fit_teacher(data).weights @ [-1, 1]
    assert weights[column[UNSEEN]] < -2 * np.abs(weights[[column[word] for word in FILLER]]).mean()


def test_a_synthetic_sample_never_splits_a_family():
    random = np.random.default_rng(0)
    families = np.repeat(np.arange(0, 60, 3), 3).astype(np.int32)
    # Within every family, each of the two documents has its own pattern.
    matrix = sparse.csr_matrix(np.tile([[1, 1, 0], [0, 1, 1]], 20), dtype=np.float32)
    teacher = Teacher(random.normal(size=(60, 2)) / 4, np.array([0.0, 0.5]))
    samples = synthetic_samples(matrix, np.arange(2), teacher, np.arange(60), 200, random, Mixing(4, families))
    patterns = samples.matrix.toarray().reshape(200, 20, 3)
    assert np.unique(patterns.reshape(-1, 3), axis=0).tolist() == [[0, 1, 1], [1, 1, 0]]
    assert (patterns[:, :, 0].std(axis=1) > 0).sum() > 20
    np.testing.assert_allclose(samples.targets.T, softmax(teacher.scores(samples.matrix), axis=1))


@pytest.mark.parametrize("max_synthetic", [0, 100])
def test_unlabelled_documents_take_the_teachers_probabilities(max_synthetic):
    random = np.random.default_rng(0)
    matrix = sparse.csr_matrix(random.random((30, 10)) < 0.3, dtype=np.float32)
    teacher = Teacher(random.normal(size=(10, 3)), np.zeros(3))
    y = np.arange(20) % 3
    documents, targets, weights = distil(matrix, y, np.ones(20), teacher, np.arange(4), max_synthetic, random)
    probabilities = softmax(teacher.scores(matrix), axis=1).T
    assert documents.shape == (30 + max_synthetic, 4)
    assert weights.sum() == pytest.approx(30)
    np.testing.assert_allclose(targets.sum(axis=0), 1)
    np.testing.assert_allclose(targets[:, 20:30], probabilities[:, 20:])
    assert (targets[y, range(20)] > probabilities[y, range(20)]).all()


def rows_of(counts):
    return np.repeat(np.arange(len(counts)), counts).astype(np.int32)


def test_count_weights_are_scikit_learns():
    random = np.random.default_rng(0)
    counts = random.poisson([0.2, 0.5, 1.0, 2.0], (DOCUMENTS, 4))
    y = (counts @ [1.5, -1.0, 0.5, -0.2] + random.logistic(size=DOCUMENTS) > 0).astype(int)
    weights = random.uniform(0.2, 2, DOCUMENTS)
    ensemble = RuleEnsemble(one_hot(y, 2), weights)
    for feature in counts.T:
        ensemble.add(1, rows_of(feature))
    ensemble.refit(200)
    expected = LogisticRegression(C=1 / L2, tol=1e-8).fit(counts, y, weights)
    np.testing.assert_allclose(ensemble.weights()[:, 1], expected.coef_[0], atol=1e-3)
    assert np.diff(ensemble.intercepts) == pytest.approx(expected.intercept_, abs=1e-3)
