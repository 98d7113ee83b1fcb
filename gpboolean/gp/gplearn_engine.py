"""The published search in gplearn's own loop, unpatched."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from gplearn.genetic import SymbolicTransformer
from numpy.typing import NDArray
from scipy import sparse

from gpboolean.gp.fitness import Penalties, highest_correlation, penalised
from gpboolean.gp.gplearn_adapter import FUNCTIONS, latest_population, nodes_of
from gpboolean.gp.operators import Population
from gpboolean.gp.runs import Scored, Search
from gpboolean.utils.errors import InputError

MAX_DENSE_CELLS = 2_000_000_000


def check_fits(matrix: sparse.csr_matrix) -> None:
    """Refuse a matrix that is too large for gplearn, which takes only dense input."""
    if matrix.shape[0] * matrix.shape[1] > MAX_DENSE_CELLS:
        raise InputError(
            f"The gplearn engine needs a dense matrix, and {matrix.shape[0]:,} documents by {matrix.shape[1]:,} "
            f"words is past the limit of {MAX_DENSE_CELLS:,} cells. Use the compiled engine, or raise min_df."
        )


def evolve(matrix: sparse.csr_matrix, search: Search, label: int, seed: int) -> Iterator[Scored]:
    """Generation after generation, for one class.

    A gplearn metric never sees the tree. So the loop is stepped one generation at a time, and between steps the
    penalties go into each program's ``fitness_``, which is what the next tournaments read.
    """
    seen = search.metric.seen(search.y, search.weights, seed)
    words = matrix[seen].astype(bool).toarray(order="F")
    wanted = (search.y[seen] == label).astype(float)
    stock = SymbolicTransformer(
        function_set=[FUNCTIONS[opcode] for opcode in search.breeding.functions.tolist()],
        metric=search.metric,
        const_range=None,
        parsimony_coefficient=0.0,
        stopping_criteria=np.inf,
        hall_of_fame=2,  # gplearn fails on 1, and its pick is not used.
        n_components=1,
        warm_start=True,
        low_memory=True,
        random_state=seed,
        **search.gplearn_options,
    )
    for generations in count(1):
        with np.errstate(invalid="ignore", divide="ignore"):
            stock.set_params(generations=generations).fit(words, wanted, search.weights[seen])
        yield penalise(latest_population(stock), words, search.penalties)


def penalise(programs: list[Any], words: NDArray[np.bool_], penalties: Penalties) -> Scored:
    """Set each program's ``fitness_`` from its ``raw_fitness_``."""
    trees = [nodes_of(program) for program in programs]
    for program, tree in zip(programs, trees, strict=True):
        used, highest = tree[tree >= 0], 0.0
        if penalties.correlation_threshold < 1:
            highest = highest_correlation(program.execute(words), words[:, used])
        program.fitness_ = penalised(program.raw_fitness_, len(tree), len(used), highest, penalties)
    population = Population(np.concatenate(trees), np.cumsum([0, *map(len, trees)]))
    scores, fitness = zip(*((program.raw_fitness_, program.fitness_) for program in programs), strict=True)
    return Scored(population, np.array(scores), np.array(fitness))
