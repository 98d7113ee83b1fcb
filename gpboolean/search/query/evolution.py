"""Evolving the stand-alone queries of one label: one for each beta and each size limit."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.gp.bitsets import blank, pack, pack_columns
from gpboolean.gp.guided_mutation import Guide, edit_table, next_edits
from gpboolean.gp.inverted_index import Incidence, list_sums
from gpboolean.gp.operators import Population
from gpboolean.gp.random import State, seeded
from gpboolean.gp.simplify import tidy
from gpboolean.gp.trees import AND, NOT, OR, Nodes, from_rule, output, renumber, to_rule
from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term
from gpboolean.search.query.dataset import Flags, Lesson, Vocabulary, prepare_lesson
from gpboolean.search.query.fitness import Goal, block_tallies, query_fitness
from gpboolean.search.query.hill_climbing import SLACK, Bench, climb
from gpboolean.text.presence import to_bits
from gpboolean.utils.deadline import Deadline

_EDITS = edit_table(np.array([AND, OR, NOT], np.int32))
#: Every child is a local optimum already, so selection is gentle.
_TOURNAMENT_SIZE = 2
_GROUP_PRICE = 0.5
_GENERATIONS_A_GUIDE = 4
_PROMISING_TERMS = 100
#: A population that is fit for one beta needs this much less time for the next.
_WARM_START_SAVING = 6
_NARROWEST_REACH = 1.5


class Plan(NamedTuple):
    """The queries to find, and the effort.

    Attributes
    ----------
    betas : tuple of float
        Each beta's run starts from the last population of the one before.
    sizes : tuple of int
        Term limits, the largest first.
    thinned : bool
        As in `prepare_lesson`.
    """

    betas: tuple[float, ...]
    sizes: tuple[int, ...]
    thinned: bool
    population_size: int
    generations: int


def evolve_queries(
    matrix: sparse.csr_matrix, wanted: Flags, vocabulary: Vocabulary, plan: Plan, seed: int, deadline: Deadline
) -> list[list[Nodes]]:
    """Betas by sizes: the tidied query for the `wanted` documents, or an empty tree where none finds any."""
    nothing = [[np.zeros(0, np.int32)] * len(plan.sizes)] * len(plan.betas)
    if wanted.all() or not wanted.any():
        return nothing
    lesson = prepare_lesson(matrix, wanted, vocabulary, plan.thinned, np.random.default_rng(seed))
    if not len(lesson.terms):
        return nothing
    columns, positives = pack_columns(matrix[:, lesson.terms]), to_bits(wanted)
    finished: dict[bytes, Nodes] = {}

    def finish(tree: Nodes) -> Nodes:
        if (key := tree.tobytes()) not in finished:
            rule = _one_exclusion(to_rule(tree, lambda column: Term(str(column))))
            # With an empty document added, a query that matches all the real ones is not taken for a constant.
            tree = tidy(from_rule(rule, lambda term: int(term.text)), columns, len(wanted) + 1, positives)
            if not (len(tree) and (output(tree, columns, len(wanted)) & wanted).any()):
                tree = tree[:0]
            finished[key] = renumber(tree, lesson.terms)
        return finished[key]

    runs = _runs(lesson, int(wanted.sum()), plan, seeded(seed), deadline)
    return [[finish(bench.champion(size)) for size in plan.sizes] for bench in runs]


def _runs(lesson: Lesson, positives: int, plan: Plan, state: State, deadline: Deadline) -> Iterator[Bench]:
    """For each beta, the bench that holds its fittest trees."""
    data = Incidence.of(lesson.matrix)
    columns = blank(len(lesson.terms) + 2, len(lesson.weights))
    columns[:-2], columns[-2] = data.columns, pack(lesson.weights[None] > 0)[0]
    tallies = block_tallies(lesson.hits, lesson.weights)
    size, generations = plan.population_size, plan.generations
    limit = min(plan.sizes[0], len(lesson.terms))
    population = Population(np.arange(size, dtype=np.int32) % len(lesson.terms), np.arange(size + 1))
    for beta in plan.betas:
        reach = _reach(beta, plan.betas, lesson)
        penalties = query_fitness(beta, positives).penalties()
        price = penalties.node_penalty
        goal = Goal(columns, *tallies, penalties.beta, reach, price * lesson.costs, price * _GROUP_PRICE)
        bench = Bench.of(goal, limit)
        population, fitness = climb(population, limit, goal, bench, state)
        for generation in range(generations):
            if deadline.passed:
                break
            if generation % _GENERATIONS_A_GUIDE == 0:
                guide = _guide(lesson, data, bench, beta, limit)
            children = next_edits(population, fitness, size, data, guide, state)
            population, fitness = climb(children, limit, goal, bench, state)
        smaller = population
        for smaller_limit in plan.sizes[1:]:
            smaller, _ = climb(smaller, min(smaller_limit, limit), goal, bench, state)
        yield bench
        generations = -(-plan.generations // _WARM_START_SAVING)


def _reach(beta: float, betas: tuple[float, ...], lesson: Lesson) -> float:
    """The share of the documents that a query may match, which widens evenly as a series of betas rises past 2.

    At some high beta, "the OR of" would otherwise take over at a stroke, and a promise of recall would have nothing
    to choose between too little and everything.
    """
    if betas[-1] <= max(betas[0], 2):
        return np.inf
    narrowest = _NARROWEST_REACH * lesson.hits.sum() / lesson.weights.sum()
    return float(np.interp(np.log2(beta), [1, np.log2(betas[-1])], [narrowest, 1.0]))


def _one_exclusion(rule: Rule) -> Rule:
    """The same rule, with ``a AND NOT b AND NOT c`` written ``a AND NOT (b OR c)``."""
    if rule.operator is None:
        return rule
    parts = [_one_exclusion(operand) for operand in rule.operands]
    if rule.operator is Operator.NOT:
        return ~parts[0]
    denied = [part.operands[0] for part in parts if part.operator is Operator.NOT]
    kept = [part for part in parts if part.operator is not Operator.NOT]
    return Rule.join(rule.operator, [*kept, ~Rule.join(Operator.OR, denied)] if denied else kept)


def _guide(lesson: Lesson, data: Incidence, bench: Bench, beta: float, limit: int) -> Guide:
    """Steer the edits to what the fittest tree misses. A match pays if its label is above F / (1 + beta squared)."""
    benefits = lesson.hits - lesson.weights * np.clip(bench.records.max(), 0.1, 0.95) / (1 + beta * beta)
    unclaimed = np.where(output(bench.champion(limit), data.columns, len(benefits)), 0, benefits)
    # A new term can be narrowed afterwards, so its false matches count for little.
    prospects = list_sums(data.documents_of, np.maximum(unclaimed, unclaimed / 10))
    promising = np.argsort(-prospects, kind="stable")[:_PROMISING_TERMS].astype(np.int32)
    most = unclaimed.max()  # Where no document pays, this is below its own third.
    missed = np.flatnonzero(unclaimed >= min(most / 3, most)).astype(np.int32)
    return Guide(benefits, promising, missed, _EDITS, limit + SLACK, _TOURNAMENT_SIZE)
