"""What does each change from gplearn's defaults to the published method bring?"""

import ctypes
import gc
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import partial
from math import sqrt
from pathlib import Path
from statistics import fmean
from textwrap import shorten
from typing import Any, NamedTuple

import numpy as np
from gplearn.genetic import SymbolicTransformer
from numpy.typing import ArrayLike, NDArray
from rich.console import Group

from common.corpus import CorpusParser, first_fold_report, read_study
from common.plots import BLUE, GREY, Figure, draw_bars, label_rows, new_figure, save_figure
from common.publication import BOOLEAN_PRIMITIVES, PUBLISHED_BREEDING, UNIGRAMS, describe_features, evolve, model_name
from common.script import run_script, save_json, search_size
from gpboolean import BooleanTransformer, FBetaFitness
from gpboolean.evaluation.baselines import (
    classify_features,
    count_terminals,
    execute_programs,
    fit_gplearn,
    svm_baseline,
    to_dense,
)
from gpboolean.evaluation.harness import Fold, Outcome, Results, cross_validate
from gpboolean.evaluation.significance import Difference
from gpboolean.gp.gplearn_adapter import latest_population
from gpboolean.report.comparison import format_difference, titled
from gpboolean.report.plots import plot_histories
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import plain, show, table
from gpboolean.search.history import History, history_of
from gpboolean.search.paper import SETTINGS
from gpboolean.utils.progress import tracked

EXAMPLE_WIDTH = 170

#: gplearn programs: a list of them, or a fitted transformer.
Programs = Any


def rule_classes(fold: Fold) -> list[int]:
    """Return the classes that get features."""
    return np.unique(fold.train.y).tolist() if fold.train.target is None else [fold.train.target]


def single_population(fold: Fold, dtype: type = np.float32, **parameters: Any) -> Programs:
    """Evolve one stock gplearn population for all the classes."""
    X = to_dense(fold.words().train, dtype)
    return fit_gplearn(X, fold.train.y, fold.seed, **parameters)


def as_many_features(fold: Fold, **parameters: Any) -> Programs:
    """Take as many features from a `single_population` as the published method has, if its hall of fame allows."""
    n_features = min(SETTINGS.runs_per_class * len(rule_classes(fold)), SymbolicTransformer().hall_of_fame)
    return single_population(fold, n_components=n_features, **parameters)


def population_per_class(fold: Fold, fit: Callable[..., SymbolicTransformer], **parameters: Any) -> Programs:
    """Evolve a gplearn population for each class, since F-beta scores one class, and return gplearn's picks."""
    X = to_dense(fold.words().train, bool)
    parameters |= BOOLEAN_PRIMITIVES | {"metric": FBetaFitness.named("c"), "n_components": SETTINGS.runs_per_class}
    programs: Programs = []
    for label in rule_classes(fold):
        programs.extend(fit(X, fold.train.y == label, fold.seed + label, **parameters))
    return programs


def fit_penalised(X: NDArray[Any], y: NDArray[Any], seed: int, **parameters: Any) -> SymbolicTransformer:
    """Fit gplearn a generation at a time, subtracting P and C from the fitness in between, as its engine does."""
    transformer = SymbolicTransformer(random_state=seed, warm_start=True, stopping_criteria=np.inf, **parameters)
    for generations in range(1, transformer.generations + 1):
        with np.errstate(all="ignore"):
            transformer.set_params(generations=generations).fit(X, y.astype(float))
        for program in latest_population(transformer):
            program.fitness_ = transformer.metric.score_program(program, X, y).fitness
    return transformer


class Step(NamedTuple):
    """One change, on top of the steps before it.

    Attributes
    ----------
    name : str
        It may have a place for the number of features.
    search : callable
        Takes a fold, and parameters that override its own, and returns the programs.
    slow : bool
        Whether it makes all the runs in gplearn's own loop.
    """

    name: str
    search: Callable[..., Programs]
    slow: bool = False


STEPS = (
    Step("gplearn's defaults", single_population),
    Step("{} features", as_many_features),
    Step("AND and XOR", partial(as_many_features, dtype=bool, **BOOLEAN_PRIMITIVES)),
    Step("F-beta", partial(population_per_class, fit=fit_gplearn)),
    Step("penalties P and C", partial(population_per_class, fit=fit_penalised)),
    Step("published breeding", partial(population_per_class, fit=fit_penalised, **PUBLISHED_BREEDING)),
    Step("independent runs", partial(evolve, metric="c", engine="gplearn"), slow=True),
    Step("compiled engine", partial(evolve, metric="c")),
    Step("half split H", partial(evolve, metric="ch")),
)


@dataclass(frozen=True)
class StepResult:
    """A step's results, as means over the folds that it ran on.

    Attributes
    ----------
    alone, with_words : float
        The accuracy of the SVM on the features alone, and joined to the unigrams.
    gain : Difference
        `with_words` minus the unigram SVM's accuracy. On a single fold, the interval is over its documents.
    distinct : float
        The features that are neither constant nor copies of another, on the training set.
    nodes, words : float
        The nodes in each feature, and the distinct words in all of them.
    seconds, megabytes : float
        The `Cost` of the search.
    examples : list of str
        The first fold's features.
    rules : list of list of str
        Each fold's.
    history : tuple of GenerationStatistics
        How the first fold's search went, unless the step has a population for each class.
    """

    name: str
    folds: int
    alone: float
    alone_by_fold: list[float]
    with_words: float
    gain: Difference
    features: float
    distinct: float
    nodes: float
    words: float
    seconds: float
    megabytes: float | None
    examples: list[str]
    rules: list[list[str]]
    history: History


class Cost(NamedTuple):
    """CPU seconds, and the peak rise in the process's resident memory, which is known only on Linux."""

    seconds: float
    megabytes: float | None


def measure_cost(work: Callable[[], Any]) -> tuple[Any, Cost]:
    """Return the result and the cost of a call. Nothing else should be running in this process."""
    # tracemalloc would be portable, but it slows gplearn severalfold, and so spoils the time.
    memory_before = _reset_peak_memory()
    start = time.process_time()
    result = work()
    seconds = time.process_time() - start
    megabytes = None if memory_before is None else _peak_megabytes() - memory_before
    return result, Cost(seconds, megabytes)


def _reset_peak_memory() -> float | None:
    """Lower the recorded peak to the present resident size, and return that; None where the system cannot."""
    gc.collect()
    with suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)  # Otherwise memory that earlier work freed would be reused unseen.
    try:
        Path("/proc/self/clear_refs").write_text("5")  # See proc(5).
        return _peak_megabytes()
    except (OSError, IndexError):
        return None


def _peak_megabytes() -> float:
    kibibytes = re.findall(r"VmHWM:\s+(\d+) kB", Path("/proc/self/status").read_text())[0]
    return int(kibibytes) * 1024 / 1e6


def step_models(fold: Fold, steps: Sequence[Step], ours: Any = None, **search: Any) -> dict[str, Outcome]:
    """Fit the unigram SVM, and the SVM on each step's last generation, alone and with the unigrams.

    `search` has parameters for every step, and `ours` for those that run `BooleanTransformer`.
    """
    words = fold.words()
    y = fold.train.y
    outcomes = {UNIGRAMS: svm_baseline(words, y)}
    evolve(fold, metric="c", population_size=2, generations=2)  # So that no step pays for loading the kernels.
    for step in tracked("Steps", steps, len(steps)):
        own = (ours or {}) if getattr(step.search, "func", None) is evolve else {}
        programs, cost = measure_cost(partial(step.search, fold, **search | own))
        train = execute_programs(programs, to_dense(words.train))
        test = execute_programs(programs, to_dense(words.test))
        distinct = {column.tobytes() for column in train.T if column.min() < column.max()}
        facts = {
            "features": len(programs),
            "distinct": len(distinct),
            "nodes": fmean(program.length_ for program in programs),
            "words": count_terminals(programs),
            "seconds": cost.seconds,
            "megabytes": cost.megabytes,
            "examples": [_format_program(program, words.names) for program in programs],
            "history": history_of(programs.run_details_) if hasattr(programs, "run_details_") else (),
        }
        if isinstance(programs, BooleanTransformer):
            facts["model"] = describe_features(programs, programs.generations - 1, fold, with_words=False)["model"]
        outcomes[model_name(step.name, with_words=False)] = Outcome(classify_features(train, test, y), facts)
        outcomes[model_name(step.name, with_words=True)] = Outcome(classify_features(train, test, y, words), {})
    return outcomes


def _format_program(program: Any, words: Any) -> str:
    named = copy(program)
    named.feature_names = words
    return str(named)


def document_difference(first: ArrayLike, second: ArrayLike) -> Difference:
    """Test two methods on one test set by a paired t-test, given whether each is right on each document.

    The interval covers the sampling of the test documents, and not that of the training documents.
    """
    differences = np.subtract(first, second, dtype=float)
    n_documents = len(differences)
    standard_error = differences.std(ddof=1) / sqrt(n_documents)
    return Difference.from_t_test(differences.mean(), standard_error, n_documents - 1)


def summarise_step(results: Results, step: Step) -> StepResult:
    """Average a step's results, from `step_models`, over the folds."""
    alone = model_name(step.name, with_words=False)
    joined = model_name(step.name, with_words=True)
    if len(results.rounds) > 1:
        gain = results.difference(results.accuracy(joined), results.accuracy(UNIGRAMS))
    else:
        gain = document_difference(results.right(joined)[0], results.right(UNIGRAMS)[0])
    megabytes = results.facts(alone, "megabytes")
    return StepResult(
        name=step.name.format(round(fmean(results.facts(alone, "features")))),
        folds=len(results.rounds),
        alone=float(results.accuracy(alone).mean()),
        alone_by_fold=results.accuracy(alone).tolist(),
        with_words=float(results.accuracy(joined).mean()),
        gain=gain,
        features=fmean(results.facts(alone, "features")),
        distinct=fmean(results.facts(alone, "distinct")),
        nodes=fmean(results.facts(alone, "nodes")),
        words=fmean(results.facts(alone, "words")),
        seconds=fmean(results.facts(alone, "seconds")),
        megabytes=None if None in megabytes else fmean(megabytes),
        examples=results.facts(alone, "examples")[0],
        rules=results.facts(alone, "examples"),
        history=results.facts(alone, "history")[0],
    )


def step_tables(rows: Sequence[StepResult]) -> Group:
    """Tabulate each step's accuracy, its size and cost, and its first feature."""
    accuracy = table("", "folds", "alone", "on fold 1", "with unigrams", "gain (95%)")
    costs = table("", "features", "distinct", "nodes each", "words", "CPU s", "peak MB")
    examples = table("", "first feature of the first fold", left=2)
    for row in rows:
        scores = [f"{100 * share:.1f}" for share in (row.alone, row.alone_by_fold[0], row.with_words)]
        sizes = [f"{count:.0f}" for count in (row.features, row.distinct, row.nodes, row.words)]
        memory = "-" if row.megabytes is None else f"{row.megabytes:.0f}"
        accuracy.add_row(row.name, str(row.folds), *scores, format_difference(row.gain))
        costs.add_row(row.name, *sizes, f"{row.seconds:.1f}", memory)
        examples.add_row(row.name, plain(shorten(row.examples[0], EXAMPLE_WIDTH, placeholder=" ...")))
    return Group(
        titled("Accuracy; each row adds one change to the row above", accuracy),
        titled("Size and cost, on average for a fold", costs),
        titled("Examples", examples),
    )


def plot_steps(rows: Sequence[StepResult]) -> Figure:
    """Plot the accuracy of each step's features alone, and the time of its search."""
    figure, (accuracy, seconds) = new_figure(9, 3.8, n_panels=2, sharey=True)
    positions = label_rows(accuracy, [row.name for row in rows])
    for position, row in zip(positions, rows, strict=True):
        (folds,) = accuracy.plot(100 * np.array(row.alone_by_fold), [position] * row.folds, "|", color=GREY)
    (means,) = accuracy.plot([100 * row.alone for row in rows], positions, "o", color=BLUE)
    accuracy.set_xlabel("accuracy of the features alone, %")
    draw_bars(seconds, [row.seconds for row in rows], "{:,.1f}")
    seconds.set(xscale="log", xlabel="CPU seconds for a fold")
    figure.legend([folds, means], ["a fold", "mean"], loc="outside upper center", ncols=2, frameon=False)
    return figure


def main() -> None:
    """Run the experiment."""
    parser = CorpusParser(__doc__, repeats=1, tokenizer="default", has_engine=False)
    add = parser.add_argument
    add("--folds", type=int, default=5, choices=range(6), help="how many of the five folds to run (default: 5)")
    add("--slow-folds", type=int, default=1, choices=range(6), help="the same for gplearn's many runs (default: 1)")
    options = parser.parse_options()
    if options.folds == options.slow_folds == 0:
        parser.error("--folds and --slow-folds cannot both be 0")

    fast_steps = [step for step in STEPS if not step.slow]
    slow_steps = [step for step in STEPS if step.slow]
    finished: dict[str, StepResult] = {}
    task, rounds, _ = read_study(options)
    reports = []
    with progress_bars():
        for steps, n_folds in ((fast_steps, options.folds), (slow_steps, options.slow_folds)):
            if n_folds == 0:
                continue
            first_folds = [fold for fold in rounds if fold.number < n_folds]
            method = partial(step_models, steps=steps, ours=options.set, **search_size(options))
            results = cross_validate(task, first_folds, method, options.jobs)
            finished |= {step.name: summarise_step(results, step) for step in steps}
            reports.append(first_fold_report(task, results, model_name(steps[-1].name, with_words=False)))
            rows = [finished[step.name] for step in STEPS if step.name in finished]
            # Saved early, so that giving up on the slow step loses little.
            save_json(options, "gplearn-defaults", rows)
    save_figure(options, "gplearn-defaults", plot_steps(rows))
    ends = {row.name: row.history for row in (rows[-1], rows[0])}
    save_figure(options, "gplearn-generations", plot_histories(ends))
    show(reports[0], step_tables(rows))


if __name__ == "__main__":
    run_script(main)
