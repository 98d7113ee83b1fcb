"""Scoring a population in Python, by the fitness object itself, and the limit on a rule's size."""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from math import inf

import numpy as np

from gpboolean.gp.engine import RunConfig, ScoredPopulation
from gpboolean.gp.fitness import FitnessParts
from gpboolean.gp.gplearn_adapter import BooleanProgram
from gpboolean.gp.trees import Population, Tree, rule_sizes
from gpboolean.utils.arrays import Flags, Floats
from gpboolean.utils.errors import InputError

MAX_DENSE_CELLS = 2_000_000_000

# Selection fills a population with copies, so the scores of this many recent trees are kept.
_CACHED_TREES = 2**14

#: Gives each tree of a population its raw fitness and its fitness.
Scorer = Callable[[Population], ScoredPopulation]


def check_dense_size(documents: int, terms: int) -> None:
    """Refuse a matrix that is too large to be made dense."""
    if documents * terms > MAX_DENSE_CELLS:
        raise InputError(
            "The gplearn engine, and a fitness that overrides score_program, need a dense matrix, and "
            f"{documents:,} documents by {terms:,} words is past the limit of {MAX_DENSE_CELLS:,} cells. "
            "Use `engine='compiled'` with another fitness, or raise `min_df`."
        )


def tree_scorer(score_tree: Callable[[Tree], tuple[float, float]]) -> Scorer:
    """Return a scorer that asks `score_tree` for the raw fitness and the fitness of each distinct tree."""

    @lru_cache(maxsize=_CACHED_TREES)
    def score_nodes(nodes: bytes) -> tuple[float, float]:
        return score_tree(np.frombuffer(nodes, np.int32).copy())

    def score(population: Population) -> ScoredPopulation:
        nodes = population.nodes.tobytes()
        starts = (population.starts * population.nodes.itemsize).tolist()
        scores = [score_nodes(nodes[start:end]) for start, end in pairwise(starts)]
        raw_fitness, fitness = np.array(scores, dtype=float).T.copy()
        fitness[np.isnan(fitness)] = -inf
        return ScoredPopulation(population, raw_fitness, fitness)

    return score


def program_scorer(X: Flags, y: Floats, weights: Floats, config: RunConfig) -> Scorer:
    """Return a scorer that calls the fitness's `score_program`, on the documents that a run sees."""
    metric = config.metric

    def score_tree(tree: Tree) -> tuple[float, float]:
        program = BooleanProgram(tree, config.functions, X.shape[1], metric, config.feature_names)
        parts = metric.score_program(program, X, y, weights)
        if not isinstance(parts, FitnessParts):
            raise InputError(
                f"score_program must return FitnessParts, not a {type(parts).__name__}. "
                "For a score of your own, return super().score_program(...)._replace(fitness=score)."
            )
        return parts.raw_fitness, metric.sign * parts.fitness

    return tree_scorer(score_tree)


def limit_size(scored: ScoredPopulation, max_terms: float) -> ScoredPopulation:
    """Give the trees whose rules would have too many terms the lowest fitness."""
    if max_terms < inf:
        scored.fitness[rule_sizes(scored.population) > max_terms] = -inf
    return scored
