import numpy as np
import pytest
from gplearn._program import _Program
from hypothesis import given
from hypothesis import strategies as st

from gpboolean import BooleanTransformer, FBetaFitness
from gpboolean.gp import compiled_engine, gplearn_engine
from gpboolean.gp.bitsets import binarize, pack_columns
from gpboolean.gp.engine import ScoredPopulation, hall_of_fame
from gpboolean.gp.gplearn_adapter import BooleanProgram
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


def plain_fitness(tree, matrix, y, weights, beta, threshold):
    matched, score = plain_output(iter(tree), matrix), 0.0
    if (matched & y).any():
        precision, recall = (weights[matched & y].sum() / weights[whole].sum() for whole in (matched, y))
        score = (1 + beta**2) * precision * recall / (beta**2 * precision + recall)
    varying = [word for word in matrix.T[tree[tree >= 0]] if word.std() and matched.std()]
    highest = max((abs(np.corrcoef(word, matched)[0, 1]) for word in varying), default=0)
    return score - 0.005 * len(tree) - max(0, highest - threshold)


def fitness_on_both_engines(tree, matrix, y, weights, seen, metric):
    cases, population = compiled_engine.make_fitness_cases(y, weights, seen), Population(tree, np.array([0, len(tree)]))
    compiled = compiled_engine.score_population(population, pack_columns(binarize(matrix)), cases, metric.penalties())
    program = BooleanProgram(tree, EVERY_OPCODE, WORDS, metric, None)
    program.__class__ = _Program
    program.raw_fitness_ = program.raw_fitness(matrix[seen], y[seen], weights[seen])
    return [compiled.fitness[0], gplearn_engine.penalise([program], matrix[seen], metric.penalties()).fitness[0]]


@given(TREES, st.sampled_from([7, 64, 511, 512, 513, 1500]), st.sampled_from(["gp", "c", "cwh"]), st.integers(0, 99))
def test_both_engines_agree_with_plain_numpy(tree, documents, name, seed):
    random = np.random.default_rng(seed)
    matrix, y = random.random((documents, WORDS)) < random.random(WORDS), random.random(documents) < 0.4
    weights = random.choice([1.0, 2.0], documents) if seed % 2 else random.random(documents) + 0.01
    metric = FBetaFitness.named(name)
    seen = metric.seen(y.astype(int), weights, seed)
    expected = plain_output(iter(tree), matrix)
    assert (tree_output(tree, pack_columns(binarize(matrix)), documents) == expected).all()
    assert (BooleanProgram(tree, EVERY_OPCODE, WORDS, metric, None).execute(matrix) == expected).all()
    beta, threshold = 1 / 6 if "h" in name else 1 / 8, 0.5 if "c" in name else 1
    fitness = plain_fitness(tree, matrix[seen], y[seen], weights[seen], beta, threshold)
    assert fitness_on_both_engines(tree, matrix, y, weights, seen, metric) == pytest.approx([fitness] * 2, abs=1e-9)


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
