"""What the concept search starts from: the teacher with vectors, stability, families and the distillation set."""

from dataclasses import replace

import numpy as np
import pytest
from gpboolean.search.concepts.families import family_weights, find_families, overlaps
from gpboolean.search.concepts.stability import Evidence
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from gpboolean.search import teacher as teacher_module
from gpboolean.search.concepts.naming import distinct_name
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.search.distillation import Mixing, distil, synthetic_samples
from gpboolean.search.logistic import one_hot
from gpboolean.search.teacher import Teacher, fit_teacher, prior_variances
from gpboolean.search.training_set import TrainingSet
from tests.samples import FILLER
from tests.search.synonyms import GROUPS, UNSEEN, columns_of, problem_of, reviews, vocabulary, with_unseen

WASTE = ["waste of time", "wasted time", "wastes of money", "a wasteful plot", "of a plot", "time of money"]


def teacher_of(problem):
    labelled = problem.matrix[: len(problem.y)]
    data = TrainingSet(labelled, problem.y, problem.weights, problem.n_classes, problem.term_costs)
    return fit_teacher(data._replace(vectors=problem.vectors))


def optimal_probabilities(problem):
    """Minimise the teacher's objective with SciPy, on features scaled so that each prior is a standard normal."""
    settings = teacher_module.SETTINGS
    matrix = problem.matrix.toarray().astype(float)
    vectors = problem.vectors
    targets = one_hot(problem.y, problem.n_classes)
    variances = prior_variances(problem.matrix, targets * problem.weights, matrix.sum(axis=0), problem.term_costs)
    sums = matrix[:, vectors.columns] @ (vectors.words * vectors.idf[:, None])
    sums -= sums.mean(axis=0)
    is_free = np.arange(problem.n_classes) >= (problem.n_classes == 2)
    features = np.hstack([matrix, sums, np.ones((len(matrix), 1))])
    prior = np.vstack(
        [
            variances.T * settings.term_variance_with_vectors / settings.score_variance,
            np.tile(is_free * settings.vector_variance / sums.var(axis=0).sum(), (sums.shape[1], 1)),
            np.full(problem.n_classes, 1000.0),
        ]
    )

    def scores(flat):
        return features @ (np.sqrt(prior) * flat.reshape(prior.shape))

    def objective(flat):
        logs = log_softmax(scores(flat), axis=1)
        errors = problem.weights[:, None] * (np.exp(logs) - targets.T)
        loss = -(targets.T * logs).sum(axis=1) @ problem.weights
        return loss + flat @ flat / 2, (np.sqrt(prior) * (features.T @ errors)).ravel() + flat

    return softmax(scores(minimize(objective, np.zeros(prior.size), jac=True, method="L-BFGS-B").x), axis=1)


@pytest.mark.parametrize("labels", [("neg", "pos"), tuple(GROUPS)])
def test_the_teacher_with_vectors_is_near_its_optimum(labels, monkeypatch):
    problem = problem_of(*reviews(300, labels=labels, own=0.2), max_phrase=1, prefixes=False)
    problem = problem._replace(
        weights=teacher_module.effective_weights(np.random.default_rng(0).uniform(0.5, 1.5, 300))
    )
    expected = optimal_probabilities(problem)

    def error():
        return np.abs(softmax(teacher_of(problem).scores(problem.matrix), axis=1) - expected).mean()

    assert error() < 0.03
    monkeypatch.setattr(teacher_module, "SETTINGS", replace(teacher_module.SETTINGS, sweeps=200))
    assert error() < 0.002


def test_the_teacher_weighs_a_word_that_only_unlabelled_texts_have():
    problem = problem_of(*reviews(300), with_unseen())
    column = columns_of(problem.terms)
    weights = teacher_of(problem).weights @ [-1, 1]
    assert weights[column[UNSEEN]] < -2 * np.abs(weights[[column[word] for word in FILLER]]).mean()


def test_stability_is_that_of_drawn_poisson_resamples():
    problem = problem_of(*reviews(400, own=0.12), max_phrase=1)
    evidence = Evidence(problem)
    columns = np.arange(len(problem.terms))
    own, pooled = evidence.z_score_parts(columns, 1)
    draws = np.random.default_rng(0).poisson(size=(len(problem.y), 2000))
    by_own = own @ draws > SETTINGS.min_own_z
    by_pooled = pooled @ draws > SETTINGS.min_pooled_z
    stability = evidence.stability(columns, 1)
    assert ((stability > 0.2) & (stability < 0.8)).sum() >= 5
    np.testing.assert_allclose(stability, (by_own | by_pooled).mean(axis=1), atol=0.07)


def test_a_word_without_labels_takes_its_stability_from_its_neighbours():
    problem = problem_of(*reviews(300), with_unseen())
    columns = np.array([columns_of(problem.terms)[UNSEEN]])
    assert Evidence(problem).stability(columns, 0) > 0.9
    assert Evidence(problem).stability(columns, 1) < 0.1


def test_a_family_is_a_word_with_its_prefixes_and_phrases():
    _, terms, vectors = vocabulary(WASTE * 3)
    families = dict(zip(map(str, terms), find_families(terms, vectors), strict=True))
    prefixes = [name for name in families if name.startswith("was") and name.endswith("*")]
    assert prefixes
    assert len({families[name] for name in ["waste", "wasted", '"waste of"', '"wasted time"', *prefixes]}) == 1
    assert len({families[name] for name in ["waste", "time", "of", "plot"]}) == 4


def test_terms_overlap_if_they_would_count_a_word_twice():
    _, terms, vectors = vocabulary(WASTE * 3)
    column = columns_of(terms)
    prefix = min((name for name in column if name.startswith("was") and name.endswith("*")), key=len)
    names = ["waste", "wasted", prefix, '"waste of"', "plot", "waste"]
    found = overlaps(np.array([column[name] for name in names]), vectors).toarray()
    assert np.array_equal(found, found.T)
    assert found.diagonal().all()
    assert found[0].tolist() == [True, False, True, True, False, True]
    assert found[2].tolist() == [True, True, True, True, False, True]


def test_family_weights_against_a_loop():
    random = np.random.default_rng(0)
    matrix = random.random((40, 12)) < 0.3
    matrix[:, 5] = False
    families = random.integers(5, size=12).astype(np.int32)
    weights = random.normal(size=(12, 3))
    found = family_weights(sparse.csr_matrix(matrix, dtype=np.float32), families, weights)
    for term, family in enumerate(families):
        added = (matrix[matrix[:, term]] * (families == family)) @ weights
        np.testing.assert_allclose(found[term], added.sum(axis=0) / max(len(added), 1), atol=1e-6)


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


@pytest.mark.parametrize("words", [["a"], ["a", "b"], ["a", "b", "c", "d"]])
def test_the_same_words_give_distinct_names(words):
    taken = set()
    for _ in range(5):
        taken.add(distinct_name(words, taken))
    assert len(taken) == 5
    assert all(name.startswith("a") for name in taken)
