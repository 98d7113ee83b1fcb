"""The published search in numba."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpboolean.gp.bitsets import Bits, Planes, address, blank, lanes_of, pack, to_planes, weigh
from gpboolean.gp.fitness import Penalties, penalised
from gpboolean.gp.jit import helper, kernel
from gpboolean.gp.operators import Population, first_population, next_population, tree_at
from gpboolean.gp.random import seeded
from gpboolean.gp.runs import Scored, Search
from gpboolean.gp.simd import count_both
from gpboolean.gp.trees import AND, MAX_NODES, Nodes, apply, count_terms, run_tree
from gpboolean.utils.arrays import Floats
from gpboolean.validation.metrics import correlation, f_beta

_correlation, _f_beta, _penalised = helper(correlation), helper(f_beta), helper(penalised)


class Goal(NamedTuple):
    """One run's documents, and its working memory."""

    seen: Bits
    seen_count: int
    weights: Planes
    class_weights: Planes
    class_total: float
    scratch: Bits


def make_goal(wanted: NDArray[np.bool_], weights: Floats, seen: NDArray[np.bool_]) -> Goal:
    """The goal of finding the `wanted` documents among the `seen` ones."""
    planes = to_planes(weights * seen)
    class_planes = Planes(planes.masks & pack(wanted[None]), planes.values)
    total = float(weights[wanted & seen].sum())
    return Goal(pack(seen[None]), int(seen.sum()), planes, class_planes, total, blank(MAX_NODES // 2 + 1, len(seen)))


def evolve(columns: Bits, search: Search, label: int, seed: int) -> Iterator[Scored]:
    """Generation after generation, for one class."""
    goal = make_goal(search.y == label, search.weights, search.metric.seen(search.y, search.weights, seed))
    state = seeded(seed)
    population = first_population(search.breeding, state)
    while True:
        scored = score_population(population, columns, goal, search.penalties)
        yield scored
        population = next_population(population, scored.fitness, search.breeding, state)


@helper
def _highest_correlation(tree: Nodes, matched: int, columns: Bits, goal: Goal) -> float:
    lanes, seen, seen_matches = lanes_of(columns), address(goal.seen, 0), address(goal.scratch, 0)
    apply(AND, seen_matches, matched, seen, lanes)
    matches, highest = float(count_both(seen_matches, seen, lanes)), 0.0
    for index in range(len(tree)):
        if tree[index] >= 0:
            word = address(columns, tree[index])
            both, having = float(count_both(word, seen_matches, lanes)), float(count_both(word, seen, lanes))
            highest = max(highest, abs(_correlation(both, matches, having, float(goal.seen_count))))
    return highest


@helper
def _score(scored: Scored, columns: Bits, goal: Goal, penalties: Penalties, stack: NDArray[np.int64]) -> None:
    for index in range(len(scored.scores)):
        tree = tree_at(scored.population, index)
        matched = run_tree(tree, columns, goal.scratch, stack)
        hits, matches = weigh(matched, goal.class_weights), weigh(matched, goal.weights)
        scored.scores[index] = score = _f_beta(hits, matches, goal.class_total, penalties.beta)
        highest = _highest_correlation(tree, matched, columns, goal) if penalties.correlation_threshold < 1 else 0.0
        terms = count_terms(tree) if penalties.max_terms < len(tree) else 0
        scored.fitness[index] = _penalised(score, len(tree), terms, highest, penalties)


@kernel
def score_population(population: Population, columns: Bits, goal: Goal, penalties: Penalties) -> Scored:
    """Each tree's F-beta and fitness."""
    scored = Scored(population, np.empty(len(population.starts) - 1), np.empty(len(population.starts) - 1))
    _score(scored, columns, goal, penalties, np.empty(len(goal.scratch), np.int64))
    return scored
