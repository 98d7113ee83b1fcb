import numpy as np
import pytest
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression

from gpboolean import Rule
from gpboolean.gp.bitsets import binarize, empty_bitsets, pack_columns, unpack
from gpboolean.gp.guided_mutation import Guide, breed_guided, mutation_table
from gpboolean.gp.inverted_index import InvertedIndex, matvec, top_k
from gpboolean.gp.random import make_rng
from gpboolean.gp.simplify import simplify_tree
from gpboolean.gp.trees import AND, NOT, OR, XOR, Population, find_matches, from_rule, to_rule
from gpboolean.search.boosted.evolution import Workspace, evolve_rule, slice_benefits
from gpboolean.search.boosted.greedy import greedy_or_list
from gpboolean.search.boosted.penalties import PenaltySchedule, rule_penalty
from gpboolean.search.distillation import synthetic_samples
from gpboolean.search.ensemble import L2, fit_weights
from gpboolean.search.logistic import SoftmaxState, add_feature, loss_reductions, one_hot
from gpboolean.search.teacher import Teacher
from gpboolean.text.presence import to_bits


@pytest.fixture(params=range(3))
def random(request):
    return np.random.default_rng(request.param)


def test_weights_agree_with_scikit_learn(random):
    matrix, weights = random.random((400, 6)) < 0.2, random.choice([0.5, 1.5], 400)
    y = (matrix @ random.normal(size=6) + random.logistic(size=400) > 0).astype(int)
    ours, intercepts = fit_weights(matrix.T, [1] * 6, one_hot(y, 2), weights)
    theirs = LogisticRegression(C=1 / L2, tol=1e-8).fit(matrix, y, weights)
    assert ours[:, 1] == pytest.approx(theirs.coef_[0], abs=1e-3)
    assert intercepts[1] - intercepts[0] == pytest.approx(theirs.intercept_[0], abs=1e-3)


def test_loss_reductions_are_the_fall_in_log_loss(random):
    targets, weights = softmax(random.normal(size=(4, 50)), axis=0), random.random(50)
    earlier, added = random.normal(size=(2, 4))
    state = SoftmaxState.initial(targets, weights)
    add_feature(state, np.arange(20, dtype=np.int32), earlier, 1.0)
    scores = np.outer(earlier, np.arange(50) < 20)
    fall = (targets * (log_softmax(scores + added[:, None], axis=0) - log_softmax(scores, axis=0))).sum(axis=0)
    assert loss_reductions(state, added) == pytest.approx(weights * fall)


def test_slices_hold_the_benefits_and_forbid_the_empty_document(random):
    values = np.r_[random.normal(size=700), 0]
    sliced = slice_benefits(values, empty_bitsets(13, len(values)))
    held = sliced.values @ unpack(sliced.slices, len(values))
    assert held[:-1] == pytest.approx(values[:-1], abs=np.abs(values).max() / 4000)
    assert held[-1] < -1e9


@pytest.mark.parametrize("count", [1, 7, 60, 200])
def test_top_k_is_the_head_of_a_stable_sort(random, count):
    values = random.integers(-5, 5, 60).astype(float)
    assert top_k(values, count).tolist() == np.argsort(-values, kind="stable")[:count].tolist()


@pytest.mark.parametrize("documents", [1, 64, 700])
def test_find_matches_lists_the_documents_of_a_plain_evaluation(random, documents):
    matrix, rule = random.random((documents, 4)) < 0.5, Rule.parse("(0 XOR 1) OR (2 AND NOT 3)")
    tree = from_rule(rule)
    matches = find_matches(tree, pack_columns(binarize(matrix)), documents, empty_bitsets(4, documents))
    expected = rule.evaluate(lambda term: matrix[:, int(term.text)])
    assert matches.rows.tolist() == np.flatnonzero(expected).tolist()
    assert (unpack(matches.bitset, documents) == expected).all()


def test_a_term_costs_more_while_other_rules_use_it():
    schedule, tree = PenaltySchedule(np.array([1.0, 1.5, 1.0]), 3, 0.1), np.array([AND, 0, 1], np.int32)
    schedule.count_uses(0, tree, 1)
    assert schedule.for_class(0).terms == pytest.approx([0.4, 0.45, 0.1])
    assert schedule.for_class(1).terms == pytest.approx([0.25, 0.3, 0.1])
    schedule.word_penalty = 0.2
    assert schedule.for_class(0).terms == pytest.approx([0.5, 0.6, 0.2])
    schedule.count_uses(0, tree, -1)
    assert rule_penalty(tree, schedule.for_class(0)) == pytest.approx(0.9)
    assert rule_penalty(np.array([OR, 2, 2], np.int32), schedule.for_class(0)) == np.inf


def test_evolution_finds_a_planted_rule_and_knows_its_gain(random):
    matrix = np.vstack([random.random((600, 12)) < 0.3, np.zeros(12, bool)])
    y = matrix[:, 0] | (matrix[:, 1] & ~matrix[:, 2])
    state, weights = SoftmaxState.initial(one_hot(y, 2), np.r_[np.ones(600), 0]), np.array([0.0, 2.0])
    workspace, penalties = (
        Workspace.create(InvertedIndex.from_matrix(binarize(matrix)), 6, 64, 7, 0),
        PenaltySchedule(np.ones(12), 2, 0.15).for_class(1),
    )
    start, rows = np.array([0], np.int32), np.flatnonzero(matrix[:, 0]).astype(np.int32)
    tree, matches, gain, _ = evolve_rule(
        start, rows, 1, weights, state, penalties, mutation_table(np.array([AND, OR, NOT])), 30, workspace
    )
    assert matches.rows.tolist() == np.flatnonzero(y).tolist()
    assert sorted(tree[tree >= 0]) == [0, 1, 2]
    gradient = y.sum() - 300
    assert gain == pytest.approx(
        loss_reductions(state, weights)[y].sum() - gradient**2 / (2 * (150 + max(gradient, 0)))
    )


def test_the_greedy_list_starts_with_the_best_term_and_knows_its_gain(random):
    matrix, gradients, hessians = random.random((300, 40)) < 0.1, random.normal(size=300), random.random(300)
    data = InvertedIndex.from_matrix(binarize(matrix))

    def gain(matched):
        hessian = hessians[matched].sum()
        return max(gradients[matched].sum(), 0) ** 2 / (2 * (hessian * (1 - hessian / hessians.sum()) + 1))

    tree, net = greedy_or_list(data.documents_of, gradients.copy(), hessians.copy(), np.full(40, 0.1), 5)
    terms = tree[tree >= 0]
    assert terms[0] == np.argmax([gain(column) for column in matrix.T])
    assert net == pytest.approx(gain(matrix[:, terms].any(axis=1)) - 0.1 * len(terms))
    assert matvec(data.documents_of, gradients) == pytest.approx(gradients @ matrix)


@pytest.mark.parametrize("max_terms", [1, 2, 12])
def test_mutations_give_whole_trees_within_the_limit(random, max_terms):
    data, rng = InvertedIndex.from_matrix(binarize(random.random((50, 20)) < 0.1)), make_rng(max_terms)
    some, mutations = np.arange(20, dtype=np.int32), mutation_table(np.array([AND, OR, NOT, XOR]))
    guide = Guide(data, random.normal(size=50), some, some, mutations, max_terms, 2)
    population = Population(some[:1], np.array([0, 1]))
    for _ in range(30):
        population = breed_guided(population, np.diff(population.starts).astype(float), 40, guide, rng)
        for tree in np.split(population.nodes, population.starts[1:-1]):
            assert to_rule(tree).size == (tree >= 0).sum() <= max_terms


def test_synthetic_samples_are_halves_of_real_ones_labelled_by_the_teacher(random):
    matrix = binarize(random.random((30, 200)) < 0.2)
    teacher = Teacher(random.normal(size=(200, 3)), np.ones(3))
    mixed, targets, _ = synthetic_samples(matrix, np.arange(30) % 3, teacher, np.arange(200), 300, random)
    assert mixed.toarray().max() == 1
    assert mixed.nnz / 300 == pytest.approx(matrix.nnz / 30, rel=0.03)
    assert pytest.approx(softmax(mixed @ teacher.weights + 1, axis=1)) == targets.T


@pytest.mark.parametrize(
    ("rule", "simplified"),
    [
        ("1 OR 0 OR 2", "0"),
        ("3 OR 0", "0 OR 3"),
        ("0 XOR 2", "0"),
        ("0 XOR 4", "0 XOR 4"),
        ("NOT 4 AND 0", "0 AND NOT 4"),
    ],
)
def test_simplifying(rule, simplified):
    rows = [[1, 1, 1, 0, 0], [1, 0, 1, 0, 0], [1, 0, 0, 0, 0], [0, 0, 0, 1, 0], [1, 0, 0, 0, 1], *[[0] * 5] * 3]
    tree = from_rule(Rule.parse(rule))
    tree = simplify_tree(tree, pack_columns(binarize(np.array(rows))), 8, to_bits(np.arange(8) < 4))
    assert str(to_rule(tree)) == simplified
