"""How many trees a second does the compiled engine evaluate, beside stock gplearn and DEAP, on one thread each?

Each runs the published search with the plain GP fitness, as fast as its library allows. Then the compiled engine and
gplearn both run it with one metric that is written in Python. With --cores, the question is what a second core adds.
"""

import operator
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np
from gplearn.fitness import make_fitness
from rich.table import Table
from scipy import sparse
from threadpoolctl import threadpool_limits

from common.cores import compare_cores
from common.corpus import CorpusParser, read_study
from common.plots import plot_bars, save_figure
from common.publication import BOOLEAN_PRIMITIVES, PUBLISHED_BREEDING
from common.script import Options, exit_if_below_floor, run_script, save_json, search_size
from gpboolean import BooleanTransformer, FBetaFitness
from gpboolean.evaluation.baselines import fit_gplearn, to_dense
from gpboolean.gp.gplearn_adapter import Metric, latest_population
from gpboolean.report.comparison import titled
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import show, table
from gpboolean.search.paper import SETTINGS
from gpboolean.text.presence import to_bits
from gpboolean.utils.arrays import Flags, Floats
from gpboolean.utils.progress import tracked
from gpboolean.validation.metrics import f_beta

OURS = "compiled engine"
DEAP = "DEAP on bit sets"
GPLEARN = "stock gplearn"
OURS_WITH_METRIC = "compiled, Python metric"
OURS_WITH_PROGRAMS = "compiled, own score_program"
GPLEARN_WITH_METRIC = "gplearn, Python metric"
#: How many times as fast as each peer the compiled engine must be, with the same fitness.
FLOORS = {DEAP: 40, GPLEARN: 1500, GPLEARN_WITH_METRIC: 5}
#: The runs of a published fit on two classes.
N_FEATURES = 2 * SETTINGS.runs_per_class

_SHARED_PARAMETERS = ("population_size", "generations", "tournament_size", "init_depth")

BETA = FBetaFitness.named("gp").penalties().beta
NODE_PENALTY = FBetaFitness.named("gp").node_penalty

FIRST_FIT = """
import time, numpy, gpboolean
transformer = gpboolean.BooleanTransformer(metric="gp", population_size=2, generations=2, n_jobs=1)
start = time.process_time()
transformer.fit(numpy.eye(2), [0, 1])
print(time.process_time() - start)
"""


class Timing(NamedTuple):
    """The CPU time of some runs. `nodes` is the mean tree size, and `fitness` that of the last generation's best."""

    runs: int
    trees: int
    seconds: float
    nodes: float
    fitness: float

    @property
    def rate(self) -> float:
        """Trees bred and scored a second."""
        return self.trees / self.seconds


def weighted_f_beta(y: Floats, y_pred: Floats, w: Floats) -> float:
    """Return the plain GP row's F, as a user would write a metric."""
    return f_beta(np.sum(w * y * y_pred), np.sum(w * y_pred), np.sum(w * y), BETA)


PYTHON_METRIC = make_fitness(function=weighted_f_beta, greater_is_better=True, wrap=False)


class OwnScoreProgram(FBetaFitness):
    """The same fitness, which by its override has Python run each program too."""

    def score_program(self, *arguments: Any, **options: Any) -> Any:
        """Return the parts unchanged."""
        return super().score_program(*arguments, **options)


def time_compiled(X: sparse.csr_matrix, positive: Flags, seed: int, runs: int = N_FEATURES, **params: Any) -> Timing:
    """Time a whole `BooleanTransformer.fit`, with its input checks, packing and choice of features."""
    transformer = BooleanTransformer(metric="gp", n_components=runs, target=True, n_jobs=1, random_state=seed)
    transformer.set_params(**params)
    start = time.process_time()
    transformer.fit(X, positive)
    seconds = time.process_time() - start
    return Timing(
        runs=runs,
        trees=runs * transformer.population_size * transformer.generations,
        seconds=seconds,
        nodes=fmean(transformer.run_details_["average_length"]),
        fitness=fmean(transformer.best_of_run(run)[-1].fitness_ for run in range(runs)),
    )


def time_gplearn(X: sparse.csr_matrix, positive: Flags, seed: int, metric: Any = None, **size: Any) -> Timing:
    """Time one stock run, on boolean columns, with bare NumPy functions and no history.

    The default metric is two counts.
    """
    columns = to_dense(X, bool)
    n_positive = int(positive.sum())

    def two_counts(y: Any, matched: Flags, weights: Any) -> float:
        return f_beta(int(np.count_nonzero(matched & positive)), int(np.count_nonzero(matched)), n_positive, BETA)

    start = time.process_time()
    transformer = fit_gplearn(
        columns,
        positive,
        seed,
        metric=metric or Metric(two_counts, greater_is_better=True),
        parsimony_coefficient=NODE_PENALTY,
        low_memory=True,
        hall_of_fame=2,  # gplearn fails on 1.
        n_components=1,
        stopping_criteria=np.inf,
        **(BOOLEAN_PRIMITIVES | PUBLISHED_BREEDING | size),
    )
    seconds = time.process_time() - start
    mean_sizes = transformer.run_details_["average_length"]
    return Timing(
        runs=1,
        trees=transformer.population_size * len(mean_sizes),
        seconds=seconds,
        nodes=fmean(mean_sizes),
        fitness=max(program.fitness_ for program in latest_population(transformer)),
    )


def time_deap(X: sparse.csr_matrix, positive: Flags, seed: int, **size: Any) -> Timing:
    """Time one DEAP run on integer bitsets, without its two usual costs: `eval` of each tree, and deep copies."""
    from deap import gp, tools

    primitives = gp.PrimitiveSet("rule", X.shape[1])
    primitives.addPrimitive(operator.and_, 2, "AND")
    primitives.addPrimitive(operator.xor, 2, "XOR")
    bitsets = [to_bits(column) for column in to_dense(X, bool).T]
    fitness = bitset_fitness(dict(zip(primitives.arguments, bitsets, strict=True)), to_bits(positive))
    settings = PUBLISHED_BREEDING | size
    n_trees = settings["population_size"]
    mean_sizes = []
    random.seed(seed)

    start = time.process_time()
    population = [gp.PrimitiveTree(gp.genHalfAndHalf(primitives, *settings["init_depth"])) for _ in range(n_trees)]
    for generation in range(settings["generations"]):
        if generation > 0:
            parents = tools.selTournament(population, n_trees, settings["tournament_size"], fit_attr="score")
            population = _breed_with_deap(primitives, parents, settings["p_crossover"])
        for tree in population:
            tree.score = fitness(tree)
        mean_sizes.append(sum(map(len, population)) / n_trees)
    best = max(tree.score for tree in population)
    seconds = time.process_time() - start
    return Timing(runs=1, trees=n_trees * len(mean_sizes), seconds=seconds, nodes=fmean(mean_sizes), fitness=best)


def bitset_fitness(columns: dict[str, int], positive: int) -> Callable[[Any], float]:
    """Return the plain GP fitness function of DEAP trees, given each terminal's documents as an integer bitset."""
    n_positive = positive.bit_count()

    def fitness(tree: Any) -> float:
        stack = []
        for node in reversed(tree):
            if not node.arity:
                stack.append(columns[node.name])
            elif node.name == "AND":
                stack.append(stack.pop() & stack.pop())
            else:
                stack.append(stack.pop() ^ stack.pop())
        matched = stack[0]
        score = f_beta((matched & positive).bit_count(), matched.bit_count(), n_positive, BETA)
        return score - NODE_PENALTY * len(tree)

    return fitness


def _breed_with_deap(primitives: Any, parents: list[Any], p_crossover: float) -> list[Any]:
    """Return the next generation. DEAP's crossover gives two children, and keeping both halves its cost."""
    from deap import gp

    def grow_subtree(pset: Any, type_: Any) -> Any:
        return gp.genGrow(pset, 0, SETTINGS.mutation_depth, type_)

    children = [gp.PrimitiveTree(parent) for parent in parents]
    for first, second in zip(children[::2], children[1::2], strict=False):
        if random.random() < p_crossover:
            gp.cxOnePointLeafBiased(first, second, termpb=1 - SETTINGS.p_function_cut)
        else:
            gp.mutUniform(first, grow_subtree, primitives)
            gp.mutUniform(second, grow_subtree, primitives)
    return children


TIMERS: dict[str, Callable[..., Timing]] = {
    OURS: time_compiled,
    DEAP: time_deap,
    GPLEARN: time_gplearn,
    OURS_WITH_METRIC: partial(time_compiled, runs=3, metric=PYTHON_METRIC, parsimony_coefficient=NODE_PENALTY),
    OURS_WITH_PROGRAMS: partial(time_compiled, runs=3, metric=OwnScoreProgram.named("gp")),
    GPLEARN_WITH_METRIC: partial(time_gplearn, metric=PYTHON_METRIC),
}


def time_engines(X: sparse.csr_matrix, positive: Flags, options: Options) -> dict[str, list[Timing]]:
    """Time each engine on each seed. They take turns, so that a change in the machine's load falls on all."""
    time_compiled(X, positive, seed=0, population_size=2, generations=2)  # Loads the kernels.
    timings: dict[str, list[Timing]] = {name: [] for name in TIMERS}
    for seed in tracked("Seeds", options.seeds, options.repeats):
        for name, timer in TIMERS.items():
            timings[name].append(timer(X, positive, seed, **search_size(options) | options.set))
    return timings


def time_first_fit(*, cached: bool) -> float:
    """Return the CPU seconds of a tiny fit in a new process: loading the kernels or, with no cache, compiling them."""
    with tempfile.TemporaryDirectory() as empty_folder:
        environment = dict(os.environ)
        if not cached:
            environment["NUMBA_CACHE_DIR"] = empty_folder
        return float(subprocess.check_output([sys.executable, "-c", FIRST_FIT], env=environment))


def speed_table(timings: dict[str, list[Timing]], rates: dict[str, float], ratios: dict[str, float]) -> Table:
    """Tabulate each engine's speed, and what its searches found."""
    grid = table("", "trees a second", "s a run", "nodes", "best fitness", "ours is", "floor")
    for name, seeds in timings.items():
        cells = [
            f"{rates[name]:,.0f}",
            f"{median(timing.seconds / timing.runs for timing in seeds):.3f}",
            f"{fmean(timing.nodes for timing in seeds):.1f}",
            f"{fmean(timing.fitness for timing in seeds):.3f}",
        ]
        if name in FLOORS:
            cells += [f"{ratios[name]:,.0f}x", f"{FLOORS[name]}x"]
        grid.add_row(name, *cells)
    return grid


def main() -> None:
    """Run the benchmark. A full run on the movie reviews fails if a floor is missed."""
    parser = CorpusParser(__doc__, tokenizer="default", has_engine=False, needs=["deap"])
    parser.add_argument("--cores", action="store_true", help="time the searches on one core and on two instead")
    options = parser.parse_options()
    if options.cores:
        compare_cores(options)
        return
    if unshared := options.set.keys() - _SHARED_PARAMETERS:
        parser.error(f"the peers have no {', '.join(sorted(unshared))}; --set takes {', '.join(_SHARED_PARAMETERS)}")

    seconds = {}
    task, rounds, is_published = read_study(options)
    with progress_bars(), threadpool_limits(1):
        fold = rounds[0].fold(task)
        X = fold.words().train
        timings = time_engines(X, fold.train.y == (1 if task.target is None else task.target), options)
        if not options.quick:
            seconds["Compiling, once for an installation"] = time_first_fit(cached=False)
        seconds["Loading the compiled kernels, once for a process"] = time_first_fit(cached=True)

    rates = {name: median(timing.rate for timing in seeds) for name, seeds in timings.items()}
    ratios = {name: rates[OURS_WITH_METRIC if name == GPLEARN_WITH_METRIC else OURS] / rates[name] for name in FLOORS}
    missed = [name for name, floor in FLOORS.items() if ratios[name] < floor]
    notes = [f"{name}: {duration:.1f} s." for name, duration in seconds.items()]

    records = {name: [timing._asdict() for timing in seeds] for name, seeds in timings.items()}
    save_json(options, "speed", {"timings": records, "rates": rates, "ratios": ratios, "seconds": seconds})
    save_figure(options, "speed", plot_bars({"trees a second": rates}, value_format="{:,.0f}", scale="log"))
    title = f"CPU time on {X.shape[0]:,} documents and {X.shape[1]:,} words"
    show(titled(title, speed_table(timings, rates, ratios)), *notes)
    exit_if_below_floor(options, missed if is_published else [])


if __name__ == "__main__":
    run_script(main)
