"""A run of generational GP: the interface of the two engines, and the hall of fame kept of each generation."""

from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from gpboolean.gp.fitness import FBetaFitness, Penalties, as_flags
from gpboolean.gp.gplearn_adapter import Functions
from gpboolean.gp.jit import allocating_kernel, kernel
from gpboolean.gp.operators import Breeding
from gpboolean.gp.trees import Individual, Population, copy_nodes, tree_at
from gpboolean.utils.arrays import Flags, Floats, Indices
from gpboolean.utils.deadline import out_of_time


class RunConfig(NamedTuple):
    """What all the runs of a fit share. `gplearn_params` says what `breeding` does, in gplearn's parameters."""

    y: Indices
    weights: Floats
    metric: FBetaFitness
    penalties: Penalties
    functions: Functions
    feature_names: list[str] | None
    breeding: Breeding
    gplearn_params: dict[str, Any]
    generations: int
    hall_of_fame_size: int

    def seen(self, seed: int) -> Flags:
        """Return which documents the run with that seed sees."""
        return as_flags("The fitness's seen", self.metric.seen(self.y, self.weights, seed), len(self.y))


class ScoredPopulation(NamedTuple):
    """Trees with their raw fitness, and their fitness after the penalties, signed so that greater is better."""

    population: Population
    raw_fitness: Floats
    fitness: Floats


class Generation(NamedTuple):
    """What is kept of a generation: its hall of fame, best first, and its averages."""

    hall_of_fame: ScoredPopulation
    average_length: float
    average_raw_fitness: float
    average_fitness: float
    seconds: float

    def individuals(self) -> Iterator[Individual]:
        """Yield the members of the hall of fame."""
        (nodes, starts), raw_fitness, fitness = self.hall_of_fame
        for index in range(len(fitness)):
            tree = nodes[starts[index] : starts[index + 1]].copy()
            yield Individual(tree, float(raw_fitness[index]), float(fitness[index]))

    @property
    def best(self) -> Individual | None:
        """The fittest tree; None if all were too large or had no score."""
        return next(self.individuals(), None)


#: ``engine(data, config, label, seed)`` yields generation after generation of trees for one class, without end.
Engine = Callable[[Any, RunConfig, int, int], Iterator[ScoredPopulation]]


def run(data: Any, config: RunConfig, engine: Engine, label: int, seed: int) -> list[Generation]:
    """Evolve trees for one class, until the last generation or the deadline."""
    history = []
    start = perf_counter()
    for scored in engine(data, config, label, seed):
        generation = Generation(
            hall_of_fame=hall_of_fame(scored, config.hall_of_fame_size),
            average_length=len(scored.population.nodes) / len(scored.fitness),
            average_raw_fitness=_finite_mean(scored.raw_fitness),
            average_fitness=_finite_mean(scored.fitness),
            seconds=perf_counter() - start,
        )
        history.append(generation)
        if len(history) == config.generations or out_of_time():
            break
        start = perf_counter()
    return history


@kernel
def _finite_mean(values: Floats) -> float:
    """Return the mean, without the trees that were too large or had no score."""
    total = 0.0
    count = 0
    for index in range(len(values)):
        if np.isfinite(values[index]):
            total += values[index]
            count += 1
    return total / count if count else np.nan


@allocating_kernel
def hall_of_fame(scored: ScoredPopulation, size: int) -> ScoredPopulation:
    """Return the `size` fittest trees that are not copies of each other, best first."""
    best = _fittest_distinct(scored.raw_fitness, scored.fitness, size)
    starts = np.zeros(len(best) + 1, np.int64)
    for rank, index in enumerate(best):
        starts[rank + 1] = starts[rank] + len(tree_at(scored.population, index))
    nodes = np.empty(starts[-1], np.int32)
    raw_fitness = np.empty(len(best))
    fitness = np.empty(len(best))
    for rank, index in enumerate(best):
        copy_nodes(tree_at(scored.population, index), nodes[starts[rank] :])
        raw_fitness[rank] = scored.raw_fitness[index]
        fitness[rank] = scored.fitness[index]
    return ScoredPopulation(Population(nodes, starts), raw_fitness, fitness)


@allocating_kernel
def _fittest_distinct(raw_fitness: Floats, fitness: Floats, max_size: int) -> Indices:
    """Return the indices of the fittest, by insertion sort. Of trees with equal raw fitness, only the fittest stays."""
    best = np.zeros(max_size + 1, np.int64)
    size = 0
    for index in range(len(fitness)):
        if fitness[index] == -np.inf:
            continue
        if size == max_size and fitness[index] <= fitness[best[size - 1]]:
            continue
        position = 0
        while position < size and raw_fitness[best[position]] != raw_fitness[index]:
            position += 1
        if position == size:  # No copy of it is there yet.
            size = min(max_size, size + 1)
        elif fitness[index] <= fitness[best[position]]:
            continue
        while position > 0 and fitness[best[position - 1]] < fitness[index]:
            best[position] = best[position - 1]
            position -= 1
        best[position] = index
    return best[:size]
