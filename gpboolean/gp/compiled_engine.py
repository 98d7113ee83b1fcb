"""The compiled engine: the published generation loop and fitness, on bitsets."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from gpboolean.gp.bitsets import (
    Bitsets,
    BitSlicedWeights,
    address,
    empty_bitsets,
    lane_count,
    pack,
    slice_weights,
    total_weight,
    unpack,
)
from gpboolean.gp.engine import RunConfig, ScoredPopulation
from gpboolean.gp.fitness import Penalties, overrides
from gpboolean.gp.jit import kernel, subroutine
from gpboolean.gp.operators import breed, ramped_half_and_half
from gpboolean.gp.random import make_rng
from gpboolean.gp.scoring import Scorer, limit_size, program_scorer, tree_scorer
from gpboolean.gp.simd import popcount_and
from gpboolean.gp.trees import (
    AND,
    MAX_NODES,
    Population,
    Tree,
    apply_operator,
    evaluate,
    max_terminals,
    tree_at,
    tree_output,
)
from gpboolean.utils.arrays import Flags, Floats, Indices
from gpboolean.validation.metrics import correlation, f_beta

_correlation = subroutine(correlation)
_f_beta = subroutine(f_beta)


def evolve(columns: Bitsets, config: RunConfig, label: int, seed: int) -> Iterator[ScoredPopulation]:
    """Yield generation after generation of trees for one class."""
    seen = config.seen(seed)
    score = make_scorer(columns, config, config.y == label, seen)
    rng = make_rng(seed)
    population = ramped_half_and_half(config.breeding, rng)
    while True:
        scored = limit_size(score(population), config.penalties.max_terms)
        yield scored
        population = breed(population, scored.fitness, config.breeding, rng)


def make_scorer(columns: Bitsets, config: RunConfig, positive: Flags, seen: Flags) -> Scorer:
    """Return the kernel, or a scorer that calls Python for as much as the fitness has of its own."""
    y = positive[seen].astype(float)
    weights = config.weights[seen]
    if overrides(config.metric, "score_program"):
        return program_scorer(unpack(columns, len(seen)).compress(seen, axis=1).T, y, weights, config)
    if not overrides(config.metric, "__call__"):
        cases = make_fitness_cases(positive, config.weights, seen)
        return partial(score_population, columns=columns, cases=cases, penalties=config.penalties)

    def score_tree(tree: Tree) -> tuple[float, float]:
        output = tree_output(tree, columns, len(seen))[seen]
        raw_fitness = config.metric(y, output.astype(float), weights)
        return raw_fitness, config.metric.sign * raw_fitness

    score_raw = tree_scorer(score_tree)
    # With no positive documents F is 0, so the kernel gives just the penalties.
    no_positives = make_fitness_cases(np.zeros_like(positive), config.weights, seen)

    def score(population: Population) -> ScoredPopulation:
        scored = score_raw(population)
        penalised = scored.fitness + score_population(population, columns, no_positives, config.penalties).fitness
        return scored._replace(fitness=penalised)

    return score


class FitnessCases(NamedTuple):
    """The documents that one run sees, their weights, the weights of the positive ones, and a buffer."""

    seen: Bitsets
    seen_count: int
    weights: BitSlicedWeights
    positive_weights: BitSlicedWeights
    positive_total: float
    buffer: Bitsets


def make_fitness_cases(positive: Flags, weights: Floats, seen: Flags) -> FitnessCases:
    """Pack the task of finding the `positive` documents among the `seen` ones."""
    sliced = slice_weights(weights * seen)
    return FitnessCases(
        seen=pack(seen[None]),
        seen_count=int(seen.sum()),
        weights=sliced,
        positive_weights=BitSlicedWeights(sliced.slices & pack(positive[None]), sliced.values),
        positive_total=float(weights[positive & seen].sum()),
        buffer=empty_bitsets(max_terminals(MAX_NODES), len(seen)),
    )


def score_population(
    population: Population, columns: Bitsets, cases: FitnessCases, penalties: Penalties
) -> ScoredPopulation:
    """Return the trees with their F-beta and their fitness, as `FBetaFitness.score_program` defines them."""
    size = len(population.starts) - 1
    scored = ScoredPopulation(population, np.empty(size), np.empty(size))
    _score_trees(scored, columns, cases, penalties, np.empty(len(cases.buffer), np.int64))
    return scored


@kernel
def _score_trees(
    scored: ScoredPopulation, columns: Bitsets, cases: FitnessCases, penalties: Penalties, stack: Indices
) -> None:
    for index in range(len(scored.fitness)):
        tree = tree_at(scored.population, index)
        output = evaluate(tree, columns, cases.buffer, stack)
        hits = total_weight(output, cases.positive_weights)
        matches = total_weight(output, cases.weights)
        score = _f_beta(hits, matches, cases.positive_total, penalties.beta)
        highest = _highest_correlation(tree, output, columns, cases) if penalties.correlation_threshold < 1 else 0.0
        excess = max(0.0, highest - penalties.correlation_threshold)
        scored.raw_fitness[index] = score
        scored.fitness[index] = score - penalties.node_penalty * len(tree) - excess


@subroutine
def _highest_correlation(tree: Tree, output: int, columns: Bitsets, cases: FitnessCases) -> float:
    """Return the highest absolute correlation of a tree's output with one of its terms, on the seen documents."""
    lanes = lane_count(columns)
    seen = address(cases.seen, 0)
    seen_output = address(cases.buffer, 0)
    apply_operator(AND, seen_output, output, seen, lanes)
    matches = float(popcount_and(seen_output, seen, lanes))
    highest = 0.0
    for index in range(len(tree)):
        if tree[index] >= 0:
            term = address(columns, tree[index])
            both = float(popcount_and(term, seen_output, lanes))
            having = float(popcount_and(term, seen, lanes))
            highest = max(highest, abs(_correlation(both, matches, having, float(cases.seen_count))))
    return highest
