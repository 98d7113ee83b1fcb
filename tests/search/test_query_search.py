import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from gpboolean import FBetaFitness
from gpboolean.gp.bitsets import binarize, pack
from gpboolean.gp.random import make_rng
from gpboolean.gp.trees import Population, from_rule, to_rule
from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term
from gpboolean.search.query.evolution import evolve_queries
from gpboolean.search.query.fitness import BLOCK, Objective, pack_counts
from gpboolean.search.query.hill_climbing import Workspace, hill_climb
from gpboolean.search.query.sampling import draw_sample
from gpboolean.search.query.settings import Plan, TermInfo

TERMS, DOCUMENTS, PENALTY = 12, 10 * BLOCK, 0.002

rules = st.recursive(
    st.integers(0, TERMS - 1).map(lambda column: Rule(Term(str(column)))),
    lambda parts: (
        st.builds(Rule.__and__, parts, parts) | st.builds(Rule.__or__, parts, parts) | st.builds(Rule.__invert__, parts)
    ),
    max_leaves=7,
)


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
    objective = Objective(
        columns, *pack_counts(weights * wanted, weights), beta, np.inf, np.full(TERMS, PENALTY), PENALTY / 2
    )

    def fitness(rule):
        # A NOT and the parentheses that follow it count as one group.
        outside_not = (part for part in parts_of(rule) if part.operator is not Operator.NOT)
        groups = sum(bool(operand.operands) for part in outside_not for operand in part.operands)
        return FBetaFitness(beta=beta)(wanted, value(rule, table), weights) - PENALTY * (rule.size + groups / 2)

    return objective, fitness


def climbed(rule, objective, limit):
    tree, workspace = from_rule(rule), Workspace.create(objective, 8)
    population, fitness = hill_climb(
        Population(tree, np.array([0, len(tree)])), limit, objective, workspace, make_rng(0)
    )
    return to_rule(population.nodes), fitness[0], workspace


@settings(max_examples=100)
@given(rules, st.integers(1, 8), st.integers(0, 5), st.sampled_from([0.25, 1.0, 4.0]))
def test_any_tree_climbs_to_a_legal_query_of_the_fitness_that_plain_code_gives(rule, limit, seed, beta):
    objective, plain_fitness = problem(seed, beta)
    result, fitness, workspace = climbed(rule, objective, limit)
    assert len(result.terms) == result.size <= limit
    assert not any(part.evaluate(lambda _: False) for part in parts_of(result) if part.operator is not Operator.NOT)
    assert fitness == pytest.approx(plain_fitness(result), abs=1e-5) or fitness == -np.inf
    if fitness > -np.inf:
        assert plain_fitness(to_rule(workspace.hall_of_fame.best(limit))) >= fitness - 1e-5


@pytest.mark.parametrize("start", range(TERMS))
@pytest.mark.parametrize("beta", [0.5, 2.0])
def test_an_insertion_is_as_good_as_trying_every_term(start, beta):
    objective, plain_fitness = problem(start, beta)
    one, others = Rule.parse(str(start)), [Rule.parse(str(column)) for column in range(TERMS) if column != start]
    best = max(plain_fitness(rule) for other in others for rule in (one | other, one & other, one & ~other, other))
    assert climbed(one, objective, 8)[2].hall_of_fame.fitness[:3].max() >= best - 1e-5


def test_matches_beyond_the_coverage_limit_come_off_the_fitness():
    objective, _ = problem(0, 8.0)
    broad = Rule.parse("0 OR 1 OR 3 OR 4")
    assert climbed(broad, objective, 8)[1] > climbed(broad, objective._replace(max_coverage=0.2), 8)[1] + 0.1


def term_info(terms):
    return TermInfo(np.ones(terms), np.arange(terms), 2)


@pytest.mark.parametrize("planted", ["0 OR 1 OR 2", "(0 AND 1) OR (2 AND 3)", "(0 OR 1) AND NOT (2 OR 3 OR 4)"])
def test_a_planted_rule_is_found_exactly(planted):
    table = np.random.default_rng(1).random((1500, 60)) < 0.2
    wanted, plan = value(Rule.parse(planted), table), Plan((1.0,), (16, 2), False, 12, 20)
    [(_, small, *_, large)] = evolve_queries(binarize(table), wanted, term_info(60), plan, 0)
    assert (value(to_rule(large), table) == wanted).all()
    assert (to_rule(large).size, str(to_rule(large)).count("NOT")) == (Rule.parse(planted).size, planted.count("NOT"))
    assert to_rule(small).size <= 2


def test_a_large_corpus_is_sampled_without_changing_its_weight():
    matrix = binarize(sparse.random(30_000, 50, density=0.1, random_state=0))
    wanted = matrix[:, 7].toarray().ravel() > 0
    sample = draw_sample(matrix, wanted, term_info(50), False, np.random.default_rng(0))
    assert sample.terms[0] == 7
    assert sample.matrix.shape[0] < 20_000
    assert sample.weights.sum() == pytest.approx(30_000)
    assert sample.hits.sum() == pytest.approx(wanted.sum(), rel=0.05)  # The labels are softened.
