"""The published search with the plain GP fitness, three ways, each as fast as its library allows."""

import operator
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from common.ladder import BOOLEAN, PUBLISHED_BREEDING
from gpboolean.evaluation.stock import dense, fit_stock
from gpboolean.gp.fitness import FBetaFitness
from gpboolean.gp.gplearn_adapter import Fitness, latest_population
from gpboolean.gp.operators import FUNCTION_CUT_SHARE, MUTATION_DEPTH
from gpboolean.search.paper import BooleanTransformer
from gpboolean.text.presence import to_bits
from gpboolean.utils.checks import require
from gpboolean.validation.metrics import f_beta

_PLAIN = FBetaFitness.named("gp").penalties()

_FIRST_FIT = """
import time, numpy, gpboolean
transformer = gpboolean.BooleanTransformer(metric="gp", population_size=2, generations=2, n_jobs=1)
start = time.process_time()
transformer.fit(numpy.eye(2), [0, 1])
print(time.process_time() - start)
"""


class Timing(NamedTuple):
    """Some runs on one thread. `nodes` is the mean tree's size, and `fitness` that of the last generation's best."""

    runs: int
    trees: int
    seconds: float
    nodes: float
    fitness: float

    @property
    def rate(self) -> float:
        """Trees bred and scored in a second of CPU time."""
        return self.trees / self.seconds


def time_compiled(matrix: sparse.csr_matrix, wanted: NDArray[np.bool_], seed: int, **size: Any) -> Timing:
    """A whole `BooleanTransformer.fit` of 30 runs: checking and packing the input and picking the features count."""
    transformer = BooleanTransformer(metric="gp", n_components=30, target=True, n_jobs=1, random_state=seed, **size)
    start = time.process_time()
    transformer.fit(matrix, wanted)
    seconds, runs = time.process_time() - start, transformer.n_components
    trees = runs * transformer.population_size * transformer.generations
    fitness = fmean(transformer.best_of_run(run)[-1].fitness_ for run in range(runs))
    return Timing(runs, trees, seconds, fmean(transformer.run_details_["average_length"]), fitness)


def time_gplearn(matrix: sparse.csr_matrix, wanted: NDArray[np.bool_], seed: int, **size: Any) -> Timing:
    """One stock run: boolean columns, bare NumPy functions, a metric of two counts, and no history kept."""
    cells, positives = dense(matrix, bool), int(wanted.sum())

    def metric(y: Any, matched: NDArray[np.bool_], weights: Any) -> float:
        return f_beta(int(np.count_nonzero(matched & wanted)), int(np.count_nonzero(matched)), positives, _PLAIN.beta)

    lean = {"low_memory": True, "hall_of_fame": 2, "n_components": 1, "stopping_criteria": np.inf}
    settings = BOOLEAN | PUBLISHED_BREEDING | lean | size
    start = time.process_time()
    stock = fit_stock(
        cells, wanted, seed, metric=Fitness(metric, True), parsimony_coefficient=_PLAIN.node_penalty, **settings
    )
    seconds, lengths = time.process_time() - start, stock.run_details_["average_length"]
    fitness = max(program.fitness_ for program in latest_population(stock))
    return Timing(1, stock.population_size * len(lengths), seconds, fmean(lengths), fitness)


def time_deap(matrix: sparse.csr_matrix, wanted: NDArray[np.bool_], seed: int, **size: Any) -> Timing:
    """One DEAP run on integer bit sets, without its two usual costs: `eval` of each tree, and deep copies."""
    gp, tools = (require(f"deap.{name}", "experiments", "The speed comparison") for name in ("gp", "tools"))
    primitives = gp.PrimitiveSet("rule", matrix.shape[1])
    primitives.addPrimitive(operator.and_, 2, "AND")
    primitives.addPrimitive(operator.xor, 2, "XOR")
    columns = dict(zip(primitives.arguments, map(to_bits, dense(matrix, bool).T), strict=True))
    fitness, settings = bit_set_fitness(columns, to_bits(wanted)), PUBLISHED_BREEDING | size
    random.seed(seed)
    start, sizes = time.process_time(), []
    depths, count = settings["init_depth"], settings["population_size"]
    population = [gp.PrimitiveTree(gp.genHalfAndHalf(primitives, *depths)) for _ in range(count)]
    for generation in range(settings["generations"]):
        if generation:
            parents = tools.selTournament(population, count, settings["tournament_size"], fit_attr="score")
            population = _deap_children(gp, primitives, parents, settings["p_crossover"])
        for tree in population:
            tree.score = fitness(tree)
        sizes.append(sum(map(len, population)) / count)
    best = max(tree.score for tree in population)
    return Timing(1, count * len(sizes), time.process_time() - start, fmean(sizes), best)


def bit_set_fitness(columns: dict[str, int], wanted: int) -> Callable[[Any], float]:
    """The plain GP fitness of a DEAP tree, given each terminal's documents as the bits of an integer."""
    positives, beta, node_penalty = wanted.bit_count(), _PLAIN.beta, _PLAIN.node_penalty

    def fitness(tree: Any) -> float:
        stack = []
        for node in reversed(tree):
            if not node.arity:
                stack.append(columns[node.name])
            elif node.name == "AND":
                stack.append(stack.pop() & stack.pop())
            else:
                stack.append(stack.pop() ^ stack.pop())
        return f_beta((stack[0] & wanted).bit_count(), stack[0].bit_count(), positives, beta) - node_penalty * len(tree)

    return fitness


def first_fit_seconds(*, cached: bool) -> float:
    """The CPU time of a tiny first fit in a new process: loading the kernels, or compiling them with no cache."""
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | ({} if cached else {"NUMBA_CACHE_DIR": empty})
        return float(subprocess.check_output([sys.executable, "-c", _FIRST_FIT], env=environment))


def _deap_children(gp: Any, primitives: Any, parents: list[Any], p_crossover: float) -> list[Any]:
    """DEAP's crossover gives two children, and both are kept, which halves its cost."""

    def subtree(pset: Any, type_: Any) -> Any:
        return gp.genGrow(pset, 0, MUTATION_DEPTH, type_)

    children = [gp.PrimitiveTree(parent) for parent in parents]
    for first, second in zip(children[::2], children[1::2], strict=False):
        if random.random() < p_crossover:
            gp.cxOnePointLeafBiased(first, second, 1 - FUNCTION_CUT_SHARE)
        else:
            gp.mutUniform(first, subtree, primitives)
            gp.mutUniform(second, subtree, primitives)
    return children
