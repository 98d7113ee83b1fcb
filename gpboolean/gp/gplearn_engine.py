"""The gplearn engine: the published fitness in gplearn's own generation loop, unpatched."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from gplearn.genetic import SymbolicTransformer
from scipy import sparse

from gpboolean.gp.engine import RunConfig, ScoredPopulation
from gpboolean.gp.fitness import Penalties, highest_correlation, penalised_fitness
from gpboolean.gp.gplearn_adapter import FUNCTIONS, latest_population, to_tree
from gpboolean.gp.trees import Population
from gpboolean.utils.arrays import Flags
from gpboolean.utils.errors import InputError

MAX_DENSE_CELLS = 2_000_000_000


def check_dense_size(matrix: sparse.csr_matrix) -> None:
    """Refuse a matrix that is too large for gplearn, which takes only dense input."""
    documents, terms = matrix.shape
    if documents * terms > MAX_DENSE_CELLS:
        raise InputError(
            f"The gplearn engine needs a dense matrix, and {documents:,} documents by {terms:,} words is past the "
            f"limit of {MAX_DENSE_CELLS:,} cells. Use `engine='compiled'`, or raise `min_df`."
        )


def evolve(matrix: sparse.csr_matrix, config: RunConfig, label: int, seed: int) -> Iterator[ScoredPopulation]:
    """Yield generation after generation of trees for one class.

    A gplearn metric never sees the tree. So the loop is stepped one generation at a time, and between steps the
    penalties go into each program's ``fitness_``, which is what the next tournaments read.
    """
    seen = config.metric.seen(config.y, config.weights, seed)
    X = matrix[seen].astype(bool).toarray(order="F")
    y = (config.y[seen] == label).astype(float)
    transformer = SymbolicTransformer(
        function_set=[FUNCTIONS[opcode] for opcode in config.breeding.functions.tolist()],
        metric=config.metric,
        const_range=None,
        parsimony_coefficient=0.0,
        stopping_criteria=np.inf,
        hall_of_fame=2,  # gplearn fails on 1, and its pick is not used.
        n_components=1,
        warm_start=True,
        low_memory=True,
        random_state=seed,
        **config.gplearn_params,
    )
    for generations in count(1):
        with np.errstate(invalid="ignore", divide="ignore"):
            transformer.set_params(generations=generations).fit(X, y, config.weights[seen])
        yield penalise(latest_population(transformer), X, config.penalties)


def penalise(programs: list[Any], X: Flags, penalties: Penalties) -> ScoredPopulation:
    """Set each program's ``fitness_`` from its ``raw_fitness_``, and return the programs as trees."""
    trees = [to_tree(program) for program in programs]
    for program, tree in zip(programs, trees, strict=True):
        terms = tree[tree >= 0]
        highest = 0.0
        if penalties.correlation_threshold < 1:
            highest = highest_correlation(program.execute(X), X[:, terms])
        program.fitness_ = penalised_fitness(program.raw_fitness_, len(tree), len(terms), highest, penalties)
    return ScoredPopulation(
        population=Population(np.concatenate(trees), np.cumsum([0, *map(len, trees)])),
        raw_fitness=np.array([program.raw_fitness_ for program in programs]),
        fitness=np.array([program.fitness_ for program in programs]),
    )
