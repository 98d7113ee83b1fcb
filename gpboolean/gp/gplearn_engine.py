"""The gplearn engine: the fitness object in gplearn's own generation loop, unpatched."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from gplearn.fitness import make_fitness
from gplearn.genetic import SymbolicTransformer
from scipy import sparse

from gpboolean.gp.engine import RunConfig, ScoredPopulation
from gpboolean.gp.gplearn_adapter import latest_population, to_tree
from gpboolean.gp.scoring import limit_size, program_scorer
from gpboolean.gp.trees import Population


def evolve(matrix: sparse.csr_matrix, config: RunConfig, label: int, seed: int) -> Iterator[ScoredPopulation]:
    """Yield generation after generation of trees for one class.

    A gplearn metric never sees the tree. So the loop is stepped one generation at a time with a blank metric, and
    between steps `score_program` gives each program the ``fitness_`` that the next tournaments read.
    """
    seen = config.seen(seed)
    X = matrix[seen].astype(bool).toarray(order="F")
    y = (config.y[seen] == label).astype(float)
    score = program_scorer(X, y, config.weights[seen], config)
    transformer = SymbolicTransformer(
        function_set=[config.functions[opcode] for opcode in config.breeding.functions.tolist()],
        metric=make_fitness(function=lambda y, y_pred, w: 0.0, greater_is_better=True, wrap=False),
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
            transformer.set_params(generations=generations).fit(X, y)
        programs = latest_population(transformer)
        scored = limit_size(score(to_population(programs)), config.penalties.max_terms)
        for program, fitness in zip(programs, scored.fitness.tolist(), strict=True):
            program.fitness_ = fitness
        yield scored


def to_population(programs: list[Any]) -> Population:
    """Return gplearn's programs as trees."""
    trees = [to_tree(program) for program in programs]
    return Population(np.concatenate(trees), np.cumsum([0, *map(len, trees)]))
