import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from gpboolean.gp.bitsets import pack, presence
from gpboolean.gp.operators import Population
from gpboolean.gp.random import seeded
from gpboolean.gp.trees import from_rule, to_rule
from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term
from gpboolean.search.query.dataset import Vocabulary, prepare_lesson
from gpboolean.search.query.evolution import Plan, evolve_queries
from gpboolean.search.query.fitness import BLOCK, Goal, block_tallies, query_fitness
from gpboolean.search.query.hill_climbing import Bench, climb
from gpboolean.utils.deadline import Deadline

TERMS, DOCUMENTS, PRICE = 12, 10 * BLOCK, 0.002

rules = st.recursive(
    st.integers(0, TERMS - 1).map(lambda column: Rule(Term(str(column)))),
    lambda parts: (
        st.builds(Rule.__and__, parts, parts) | st.builds(Rule.__or__, parts, parts) | st.builds(Rule.__invert__, parts)
    ),
    max_leaves=7,
)


def as_rule(tree):
    return to_rule(tree, lambda column: Term(str(column)))


def value(rule, table):
    return rule.evaluate(lambda term: table[:, int(term.text)], np.ones(len(table), bool))


def parts_of(rule):
    return [rule, *(part for operand in rule.operands for part in parts_of(operand))]


def problem(seed, beta):
    """A noisy planted rule, with the wanted documents first and weights that are the same within a block."""
    random = np.random.default_rng(seed)
    table = random.random((DOCUMENTS, TERMS)) < 0.35
    table = table[np.argsort(-(value(Rule.parse("(0 OR 1) AND NOT 2"), table) + random.random(DOCUMENTS) * 1.3))]
    wanted, weights = np.arange(DOCUMENTS) < 4 * BLOCK, np.repeat(random.uniform(0.5, 3, DOCUMENTS // BLOCK), BLOCK)
    columns = pack(np.vstack([table.T, np.ones(DOCUMENTS, bool), np.zeros(DOCUMENTS, bool)]))
    goal = Goal(columns, *block_tallies(weights * wanted, weights), beta, np.inf, np.full(TERMS, PRICE), PRICE / 2)

    def fitness(rule):
        groups = sum(bool(part.operands) for part in parts_of(rule)[1:])
        return query_fitness(beta, 1)(wanted, value(rule, table), weights) - PRICE * (rule.size + groups / 2)

    return goal, fitness


def climbed(rule, goal, limit):
    tree, bench = from_rule(rule, lambda term: int(term.text)), Bench.of(goal, 8)
    population, fitness = climb(Population(tree, np.array([0, len(tree)])), limit, goal, bench, seeded(0))
    return as_rule(population.nodes), fitness[0], bench


@settings(max_examples=100)
@given(rules, st.integers(1, 8), st.integers(0, 5), st.sampled_from([0.25, 1.0, 4.0]))
def test_any_tree_climbs_to_a_legal_query_of_the_fitness_that_plain_code_gives(rule, limit, seed, beta):
    goal, plain_fitness = problem(seed, beta)
    result, fitness, bench = climbed(rule, goal, limit)
    assert len(result.terms) == result.size <= limit
    assert not any(part.evaluate(lambda _: False) for part in parts_of(result) if part.operator is not Operator.NOT)
    assert fitness == pytest.approx(plain_fitness(result), abs=1e-5) or fitness == -np.inf
    if fitness > -np.inf:
        assert plain_fitness(as_rule(bench.champion(limit))) >= fitness - 1e-5


@pytest.mark.parametrize("start", range(TERMS))
@pytest.mark.parametrize("beta", [0.5, 2.0])
def test_a_graft_is_as_good_as_trying_every_term(start, beta):
    goal, plain_fitness = problem(start, beta)
    one, others = Rule.parse(str(start)), [Rule.parse(str(column)) for column in range(TERMS) if column != start]
    best = max(plain_fitness(rule) for other in others for rule in (one | other, one & other, one & ~other, other))
    assert climbed(one, goal, 8)[2].records[:3].max() >= best - 1e-5


def test_matches_beyond_the_reach_come_off_the_fitness():
    goal, _ = problem(0, 8.0)
    broad = Rule.parse("0 OR 1 OR 3 OR 4")
    assert climbed(broad, goal, 8)[1] > climbed(broad, goal._replace(reach=0.2), 8)[1] + 0.1


def vocabulary(terms):
    return Vocabulary(np.ones(terms), np.arange(terms), 2)


@pytest.mark.parametrize("planted", ["0 OR 1 OR 2", "(0 AND 1) OR (2 AND 3)", "(0 OR 1) AND NOT (2 OR 3 OR 4)"])
def test_a_planted_rule_is_found_exactly(planted):
    table = np.random.default_rng(1).random((1500, 60)) < 0.2
    wanted, plan = value(Rule.parse(planted), table), Plan((1.0,), (16, 2), False, 12, 20)
    ((large, small),) = evolve_queries(presence(table), wanted, vocabulary(60), plan, 0, Deadline())
    assert (value(as_rule(large), table) == wanted).all()
    assert (as_rule(large).size, str(as_rule(large)).count("NOT")) == (Rule.parse(planted).size, planted.count("NOT"))
    assert as_rule(small).size <= 2


def test_a_large_corpus_is_sampled_without_changing_its_weight():
    matrix = presence(sparse.random(30_000, 50, density=0.1, random_state=0))
    wanted = matrix[:, 7].toarray().ravel() > 0
    lesson = prepare_lesson(matrix, wanted, vocabulary(50), False, np.random.default_rng(0))
    assert lesson.terms[0] == 7
    assert lesson.matrix.shape[0] < 20_000
    assert lesson.weights.sum() == pytest.approx(30_000)
    assert lesson.hits.sum() == pytest.approx(wanted.sum(), rel=0.05)  # The labels are softened.
