"""The concept search's incremental arithmetic, against the same quantities computed from scratch."""

import numpy as np
import pytest
from gpboolean.search.concepts.fitness import (
    Coherence,
    Pool,
    Slack,
    concept_penalty,
    loss_reduction,
    measure_slack,
    newton_gain,
)
from gpboolean.search.concepts.mutation import _joining_penalties
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression

from gpboolean.gp.inverted_index import Csr
from gpboolean.search.concepts.evolution import Population, evolve
from gpboolean.search.ensemble import L2, RuleEnsemble
from gpboolean.search.logistic import one_hot

DOCUMENTS = 500
BRANCHES = 36
MAX_TERMS = 5


def rows_of(counts):
    return np.repeat(np.arange(len(counts)), counts).astype(np.int32)


def total_loss(state, scores):
    return -(state.targets.T * log_softmax(scores, axis=1)).sum(axis=1) @ state.weights


def fitted_counts(n_classes):
    """Return an ensemble on three count features and soft labels, its scores, and the counts of a fourth feature."""
    random = np.random.default_rng(0)
    counts = random.poisson(0.4, (DOCUMENTS, 4))
    targets = softmax(counts @ random.normal(size=(4, n_classes)), axis=1).T
    ensemble = RuleEnsemble(targets, random.uniform(0.2, 2, DOCUMENTS))
    for feature in range(3):
        ensemble.add(feature % n_classes, rows_of(counts[:, feature]))
    ensemble.refit(60)
    return ensemble, counts[:, :3] @ ensemble.weights() + ensemble.intercepts, counts[:, 3]


@pytest.mark.parametrize("change", [[0, 0.7], [-1.5, 0], [0.4, 0, -0.9, 1.2], [0, 0, 0]])
def test_loss_reduction_is_the_fall_in_the_log_loss(change):
    ensemble, scores, counts = fitted_counts(len(change))
    state = ensemble.state
    change = np.array(change, float)
    fixed_intercepts = Slack(measure_slack(state).gradients, np.full(len(change), np.inf))
    reduction, gradients = loss_reduction(state, fixed_intercepts, rows_of(counts), change)
    changed = scores + np.outer(counts, change)
    assert reduction == pytest.approx(total_loss(state, scores) - total_loss(state, changed), abs=1e-6)
    expected = state.weights @ (state.targets.T - softmax(changed, axis=1))
    np.testing.assert_allclose(gradients[change != 0], expected[change != 0])


def test_loss_reduction_credits_what_the_intercept_would_make_up():
    ensemble, scores, counts = fitted_counts(2)
    state = ensemble.state
    change = np.array([0, 0.5])
    changed = scores + np.outer(counts, change)
    refitted = minimize(lambda shifts: total_loss(state, changed + shifts), np.zeros(2)).fun
    reduction, _ = loss_reduction(state, measure_slack(state), rows_of(counts), change)
    credit = reduction - (total_loss(state, scores) - total_loss(state, changed))
    assert credit == pytest.approx(total_loss(state, changed) - refitted, rel=0.2)


def test_the_newton_gain_of_a_count_feature():
    ensemble, _, counts = fitted_counts(3)
    gradients, hessians = ensemble.state.gradients_and_hessians(1)
    expected = (gradients @ counts) ** 2 / (2 * (hessians @ counts**2 + L2))
    assert newton_gain(ensemble.state, rows_of(counts), np.array([0.0, 1.0, 0.0])) == pytest.approx(expected)


def test_count_weights_are_scikit_learns():
    random = np.random.default_rng(0)
    counts = random.poisson([0.2, 0.5, 1.0, 2.0], (DOCUMENTS, 4))
    y = (counts @ [1.5, -1.0, 0.5, -0.2] + random.logistic(size=DOCUMENTS) > 0).astype(int)
    weights = random.uniform(0.2, 2, DOCUMENTS)
    ensemble = RuleEnsemble(one_hot(y, 2), weights)
    for feature in counts.T:
        ensemble.insert(1, rows_of(feature), np.zeros(2))
    ensemble.refit(200)
    expected = LogisticRegression(C=1 / L2, tol=1e-8).fit(counts, y, weights)
    np.testing.assert_allclose(ensemble.weights()[:, 1], expected.coef_[0], atol=1e-3)
    assert np.diff(ensemble.intercepts) == pytest.approx(expected.intercept_, abs=1e-3)


def random_population(n_classes, seed=0):
    """Return concepts of arbitrary branches, and each class's matches. Branches overlap in pairs."""
    random = np.random.default_rng(seed)
    overlaps = sparse.csr_matrix(np.kron(np.eye(BRANCHES // 2), np.ones((2, 2))))
    matches = random.random((n_classes, BRANCHES, DOCUMENTS)) < random.uniform(0.03, 0.3, (n_classes, BRANCHES, 1))
    scores = np.einsum("cb,cbd->cd", random.normal(0.6, 0.8, (n_classes, BRANCHES)), matches)
    pools = {}
    for label in range(n_classes):
        vectors = random.normal(size=(4, 16))[random.integers(4, size=BRANCHES)] + random.normal(size=(BRANCHES, 16))
        vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
        pools[label] = Pool(
            documents_of=Csr.from_matrix(sparse.csr_matrix(matches[label])),
            similarities=vectors @ vectors.T,
            lengths=np.ones(len(vectors), np.int64),
            overlaps=Csr.from_matrix(overlaps),
            size_penalties=random.uniform(0.01, 0.1, BRANCHES),
        )
    ensemble = RuleEnsemble(softmax(scores, axis=0), random.uniform(0.2, 2, DOCUMENTS))
    population = Population(ensemble, pools, Coherence(0.2, 0.2), MAX_TERMS)
    for label in pools:
        for branches in np.split(np.arange(0, 24, 2), [1, 4, 8]):
            population.add(label, branches)
    return population, matches


def assert_consistent(population, matches):
    ensemble = population.ensemble
    assert set(ensemble.members) == set(population.branches)
    scores = np.tile(ensemble.intercepts, (DOCUMENTS, 1))
    pairs = []
    for member, branches in population.branches.items():
        counts = matches[member.label, branches].sum(axis=0)
        assert np.array_equal(member.rows, rows_of(counts))
        assert 1 <= len(branches) <= MAX_TERMS
        scores += np.outer(counts, member.weights)
        pairs += [(member.label, branch // 2) for branch in branches]
    assert len(pairs) == len(set(pairs))
    np.testing.assert_allclose((ensemble.state.odds / ensemble.state.totals).T, softmax(scores, axis=1), atol=1e-7)


def fitness(population):
    ensemble = population.ensemble
    penalties = [population._penalty(member.label, branches) for member, branches in population.branches.items()]
    return ensemble.state.loss() * ensemble.state.weights.sum() + sum(penalties)


def test_joining_penalties_are_differences_of_the_concepts_penalty():
    population, _ = random_population(2)
    pool = population.pools[0]
    coherence = population.coherence
    members = population._members(0)
    concepts = population._to_arrays(0, members)
    for branch in range(1, BRANCHES, 2):
        for member, penalty in zip(members, _joining_penalties(pool, coherence, concepts, branch), strict=True):
            own = population.branches[member]
            rise = concept_penalty(pool, coherence, np.r_[own, branch]) - concept_penalty(pool, coherence, own)
            floored = max(rise, pool.size_penalties[branch])
            assert penalty in (pytest.approx(rise, abs=1e-5), pytest.approx(floored, abs=1e-5))


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_mutation_improves_the_fitness_and_keeps_the_scores_up_to_date(n_classes, seed):
    population, matches = random_population(n_classes, seed)
    population.ensemble.refit(20, try_zeros=True)
    before = fitness(population)
    for _ in range(3):
        population.mutate()
        assert_consistent(population, matches)
    assert fitness(population) < before


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(("n_concepts", "generations"), [(1, 6), (5, 0), (5, 1), (5, 6), (30, 6)])
def test_evolution_keeps_the_scores_up_to_date_and_the_limit(n_classes, n_concepts, generations):
    population, matches = random_population(n_classes)
    assert not evolve(population, n_concepts, generations)
    assert 1 <= len(population.branches) <= n_concepts
    assert_consistent(population, matches)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_no_concept_that_opposes_its_class_survives(n_classes):
    """The search leaves those out of the model, whose other weights and intercepts would then be wrong."""
    for seed in range(15):
        population, _ = random_population(n_classes, seed)
        evolve(population, 12, seed % 3)
        assert all(member.weights[member.label] > 0 for member in population.branches)


def test_of_two_concepts_that_say_the_same_one_stays():
    random = np.random.default_rng(0)
    common = random.random(DOCUMENTS) < 0.3
    identity = sparse.eye(2, format="csr")
    matches = Csr.from_matrix(sparse.csr_matrix(np.array([common, common])))
    pool = Pool(matches, np.eye(2, dtype=np.float32), Csr.from_matrix(identity), np.ones(2, np.int64), np.full(2, 10.0))
    # The pair takes 20 nats off the loss. Either does so alone, but dropping one without a refit costs 5.
    ensemble = RuleEnsemble(softmax(np.outer([0, 1.3], common - 0.3), axis=0), np.ones(DOCUMENTS))
    population = Population(ensemble, {1: pool}, Coherence(0.2, 0.2), MAX_TERMS)
    for branch in range(2):
        population.add(1, np.array([branch]), np.array([0, 0.65]))
    evolve(population, 2, 1)
    assert len(population.branches) == 1
