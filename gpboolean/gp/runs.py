"""One run of the published search: what an engine is asked, and what is kept of its answer."""

from collections.abc import Callable, Iterator
from itertools import islice
from statistics import fmean
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpboolean.gp.fitness import FBetaFitness, Penalties
from gpboolean.gp.jit import kernel
from gpboolean.gp.operators import Breeding, Population
from gpboolean.gp.trees import Nodes
from gpboolean.utils.arrays import Floats
from gpboolean.utils.deadline import Deadline


class Search(NamedTuple):
    """What all the runs of a fit share."""

    y: NDArray[np.int64]
    weights: Floats
    metric: FBetaFitness
    penalties: Penalties
    breeding: Breeding
    generations: int
    leaders: int
    gplearn_options: dict[str, Any]


class Scored(NamedTuple):
    """A generation, with each tree's F-beta and its fitness after the penalties."""

    population: Population
    scores: Floats
    fitness: Floats


class Individual(NamedTuple):
    """A tree with its figures, under the names that a gplearn program gives them."""

    nodes: Nodes
    raw_fitness: float
    fitness: float


class Generation(NamedTuple):
    """What is kept of a generation: its leaders, best first, and its averages."""

    leaders: Scored
    average_length: float
    average_fitness: float
    seconds: float

    def individuals(self) -> Iterator[Individual]:
        """The leaders, one by one."""
        (nodes, starts), scores, fitness = self.leaders
        for index in range(len(scores)):
            yield Individual(nodes[starts[index] : starts[index + 1]], float(scores[index]), float(fitness[index]))


Engine = Callable[[Any, Search, int, int], Iterator[Scored]]


def run(data: Any, search: Search, engine: Engine, label: int, seed: int, deadline: Deadline) -> list[Generation]:
    """Evolve trees for one class. After the deadline, no further generation is made."""
    kept: list[Generation] = []
    start = perf_counter()
    for scored in engine(data, search, label, seed):
        length = len(scored.population.nodes) / len(scored.scores)
        kept.append(
            Generation(leaders_of(scored, search.leaders), length, scored.scores.mean(), perf_counter() - start)
        )
        if len(kept) == search.generations or deadline.passed:
            break
        start = perf_counter()
    return kept


@kernel
def _best_distinct(scores: Floats, fitness: Floats, count: int) -> NDArray[np.int64]:
    """The indices of the fittest, in order. Equal scores are taken to be copies, of which the fittest stays."""
    best, size = np.zeros(count + 1, np.int64), 0
    for index in range(len(fitness)):
        if fitness[index] == -np.inf or (size == count and fitness[index] <= fitness[best[size - 1]]):
            continue
        place = 0
        while place < size and scores[best[place]] != scores[index]:
            place += 1
        if place < size and fitness[index] <= fitness[best[place]]:
            continue
        size = min(count, size + (place == size))
        while place and fitness[best[place - 1]] < fitness[index]:
            best[place] = best[place - 1]
            place -= 1
        best[place] = index
    return best[:size]


@kernel
def leaders_of(scored: Scored, count: int) -> Scored:
    """The `count` fittest trees that are not copies of each other, best first."""
    best = _best_distinct(scored.scores, scored.fitness, count)
    nodes, starts = scored.population
    kept_starts, scores, fitness = np.zeros(len(best) + 1, np.int64), np.empty(len(best)), np.empty(len(best))
    for rank, index in enumerate(best):
        kept_starts[rank + 1] = kept_starts[rank] + starts[index + 1] - starts[index]
        scores[rank], fitness[rank] = scored.scores[index], scored.fitness[index]
    kept = np.empty(kept_starts[-1], np.int32)
    for rank, index in enumerate(best):
        for offset in range(starts[index + 1] - starts[index]):
            kept[kept_starts[rank] + offset] = nodes[starts[index] + offset]
    return Scored(Population(kept, kept_starts), scores, fitness)


def run_details(runs: list[list[Generation]]) -> dict[str, list[Any]]:
    """gplearn's ``run_details_`` over several runs: means of the averages, the best of the best, and total time."""
    rows = []
    for number in range(max(map(len, runs), default=0)):
        generations = [kept[number] for kept in runs if number < len(kept)]
        leaders = (leader for generation in generations for leader in islice(generation.individuals(), 1))
        best = max(leaders, key=lambda leader: leader.fitness, default=Individual(np.zeros(0, np.int32), np.nan, 0))
        _, lengths, scores, seconds = zip(*generations, strict=True)
        rows.append((fmean(lengths), fmean(scores), len(best.nodes), best.raw_fitness, sum(seconds)))
    return detail_columns(rows)


def detail_columns(rows: list[tuple[float, float, int, float, float]]) -> dict[str, list[Any]]:
    """``run_details_`` from each generation's average length and fitness, best length and fitness, and time."""
    names = ("average_length", "average_fitness", "best_length", "best_fitness", "generation_time")
    columns = {name: [row[index] for row in rows] for index, name in enumerate(names)}
    return {"generation": list(range(len(rows))), **columns, "best_oob_fitness": [np.nan] * len(rows)}
