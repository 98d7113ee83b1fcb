import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import fbeta_score

from gpboolean import BooleanTransformer, FBetaFitness
from gpboolean.gp import compiled_engine
from gpboolean.gp.bitsets import binarize, pack_columns
from gpboolean.gp.engine import ScoredPopulation, hall_of_fame
from gpboolean.gp.gplearn_adapter import FUNCTIONS, BooleanProgram
from gpboolean.gp.operators import Breeding, breed, ramped_half_and_half
from gpboolean.gp.random import make_rng
from gpboolean.gp.trees import AND, MAX_NODES, NAND, NOT, OR, XOR, Population, from_rule, to_rule, tree_output
from tests.samples import planted

WORDS = 6
EVERY_OPCODE = np.array([AND, OR, XOR, NAND, NOT], dtype=np.int32)
TREES = st.recursive(
    st.integers(0, WORDS - 1).map(lambda column: [column]),
    lambda inner: (
        inner.map(lambda tree: [NOT, *tree])
        | st.builds(lambda opcode, a, b: [opcode, *a, *b], st.sampled_from([AND, OR, XOR, NAND]), inner, inner)
    ),
).map(lambda tree: np.array(tree, dtype=np.int32))


def plain_output(nodes, matrix):
    node = next(nodes)
    if node >= 0:
        return matrix[:, node]
    if node == NOT:
        return ~plain_output(nodes, matrix)
    a, b = plain_output(nodes, matrix), plain_output(nodes, matrix)
    return {AND: a & b, OR: a | b, XOR: a ^ b, NAND: ~(a & b)}[node]


def fitness_on_both_engines(tree, matrix, y, weights, seen, metric):
    """The kernel's fitness, and that of the fitness object, which the gplearn engine calls."""
    cases, population = compiled_engine.make_fitness_cases(y, weights, seen), Population(tree, np.array([0, len(tree)]))
    compiled = compiled_engine.score_population(population, pack_columns(binarize(matrix)), cases, metric.penalties())
    parts = metric.score_program(BooleanProgram(tree, FUNCTIONS, WORDS, metric, None), matrix, y, weights, seen)
    assert compiled.raw_fitness[0] == pytest.approx(parts.raw_fitness, abs=1e-9)
    assert parts.fitness == pytest.approx(parts.raw_fitness - parts.node_penalty - parts.correlation_penalty)
    return [compiled.fitness[0], parts.fitness]


@given(TREES, st.sampled_from([7, 64, 511, 512, 513, 1500]), st.sampled_from(["gp", "c", "cwh"]), st.integers(0, 99))
def test_the_kernel_agrees_with_the_fitness_object(tree, documents, name, seed):
    random = np.random.default_rng(seed)
    matrix, y = random.random((documents, WORDS)) < random.random(WORDS), random.random(documents) < 0.4
    weights = random.choice([1.0, 2.0], documents) if seed % 2 else random.random(documents) + 0.01
    metric = FBetaFitness.named(name)
    seen = metric.seen(y.astype(int), weights, seed)
    expected = plain_output(iter(tree), matrix)
    assert (tree_output(tree, pack_columns(binarize(matrix)), documents) == expected).all()
    assert (BooleanProgram(tree, FUNCTIONS, WORDS, metric, None).execute(matrix) == expected).all()
    kernel, plain = fitness_on_both_engines(tree, matrix, y, weights, seen, metric)
    assert kernel == pytest.approx(plain, abs=1e-9)


def test_the_parts_of_the_fitness_are_scikit_learns_and_numpys():
    random = np.random.default_rng(0)
    matrix = random.random((200, 2)) < [0.4, 0.1]
    y, seen = random.random((2, 200)) < 0.5
    weights = random.choice([1.0, 2.0], 200)
    program = BooleanProgram(np.array([XOR, 0, 1]), FUNCTIONS, 2, None, None)
    output = (matrix[:, 0] ^ matrix[:, 1])[seen]
    f = fbeta_score(y[seen], output, beta=1 / 6, sample_weight=weights[seen])
    c = np.corrcoef(output, matrix[seen, 0])[0, 1] - 0.5
    parts = FBetaFitness().score_program(program, sparse.csr_matrix(matrix), y, weights, seen)
    assert parts == pytest.approx((f, 0.015, c, f - 0.015 - c))


@pytest.mark.parametrize(
    ("name", "weights", "expected"),
    [
        # a XOR b is true of documents 0, 1 and 4: precision 2/3 and recall 1/2, so F is 130/196. It has 3 nodes.
        ("gp", [1] * 8, 130 / 196 - 0.015),
        # Its correlation with a is (2 * 8 - 3 * 2) / sqrt(3 * 5 * 2 * 6).
        ("c", [1] * 8, 130 / 196 - 0.015 - (10 / 180**0.5 - 0.5)),
        # With document 4 doubled, precision and recall are both 1/2.
        ("gp", [1, 1, 1, 1, 2, 1, 1, 1], 0.5 - 0.015),
    ],
)
def test_cases_worked_out_on_paper(name, weights, expected):
    matrix = np.array([[1, 1, 0, 0, 0, 0, 0, 0], [0, 0, 0, 0, 1, 0, 0, 0]], dtype=bool).T
    tree, y, seen = np.array([XOR, 0, 1], dtype=np.int32), np.arange(8) < 4, np.ones(8, dtype=bool)
    found = fitness_on_both_engines(tree, matrix, y, np.array(weights, float), seen, FBetaFitness.named(name))
    assert found == pytest.approx([expected] * 2)


@pytest.mark.parametrize(("engine", "population"), [("compiled", 2048), ("gplearn", 500)])
def test_a_planted_rule_is_recovered(engine, population):
    matrix, y = planted()
    options = {"population_size": population, "generations": 10, "n_components": 1, "target": True}
    transformer = BooleanTransformer(engine=engine, metric="gp", random_state=0, **options).fit(matrix, y)
    unseen, truth = planted(seed=1)
    assert (transformer.transform(unseen)[:, 0] == truth).all()


def test_gplearns_tournaments_feel_the_correlation_penalty():
    matrix, _ = planted()
    options = {"engine": "gplearn", "population_size": 150, "generations": 5, "n_components": 1, "target": True}
    fits = [BooleanTransformer(metric=m, random_state=0, **options).fit(matrix, matrix[:, 0]) for m in ("gp", "c")]
    plain, penalised = (fit.run_details_["average_length"][-1] for fit in fits)
    assert plain < penalised


def trees_of(population):
    return np.split(population.nodes, population.starts[1:-1])


def test_full_trees_are_ramped():
    breeding = Breeding(500, 7, 0.5, 0.5, 1, 5, 1.0, 4, 0.9, 0.5, np.array([AND, XOR], dtype=np.int32), WORDS)
    assert {len(tree) for tree in trees_of(ramped_half_and_half(breeding, make_rng(0)))} == {3, 7, 15, 31, 63}


def test_breeding_for_size_gives_whole_trees_within_the_limit():
    breeding, rng = Breeding(60, 7, 0.5, 0.5, 6, 10, 0.5, 4, 0.9, 0.5, EVERY_OPCODE, WORDS), make_rng(0)
    population = ramped_half_and_half(breeding, rng)
    for _ in range(25):
        population = breed(population, np.diff(population.starts).astype(float), breeding, rng)
    assert MAX_NODES - 100 < np.diff(population.starts).max() <= MAX_NODES
    for tree in trees_of(population):
        nodes = iter(tree)
        plain_output(nodes, np.ones((1, WORDS), dtype=bool))
        assert next(nodes, None) is None


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 999)), min_size=1, unique_by=lambda pair: pair[1]))
def test_the_hall_of_fame_has_the_fittest_of_each_score(pairs):
    scores, fitness = np.array(pairs, dtype=float).T.copy()
    population = Population(np.arange(len(pairs), dtype=np.int32), np.arange(len(pairs) + 1))
    best = {}
    for index in np.argsort(-fitness):
        best.setdefault(scores[index], index)
    assert (
        hall_of_fame(ScoredPopulation(population, scores, fitness), 4).population.nodes.tolist()
        == list(best.values())[:4]
    )


@given(TREES)
def test_a_tree_keeps_its_meaning_as_a_rule_and_back(tree):
    matrix, _ = planted(100, WORDS)
    back = from_rule(to_rule(tree))
    assert (plain_output(iter(back), matrix) == plain_output(iter(tree), matrix)).all()
