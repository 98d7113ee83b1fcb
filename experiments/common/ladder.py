"""From gplearn's defaults to the published method, one change at a time."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from gplearn.genetic import SymbolicTransformer

from common.costs import measure
from common.publication import FEATURES, UNIGRAMS, evolve, fitted, model_name
from gpboolean.evaluation.baselines import LinearSVM
from gpboolean.evaluation.harness import Fold, Outcome, Results
from gpboolean.evaluation.significance import Difference, document_difference
from gpboolean.evaluation.stock import classify, count_words, dense, fit_stock, outputs
from gpboolean.gp.fitness import FBetaFitness
from gpboolean.gp.gplearn_adapter import AND, XOR, latest_population
from gpboolean.gp.gplearn_engine import penalise
from gpboolean.search.paper import RUNS_PER_CLASS, BooleanTransformer
from gpboolean.utils.progress import tracked

Settings = dict[str, Any]

BOOLEAN: Settings = {"function_set": (AND, XOR), "const_range": None}

_BREEDING = (
    *("population_size", "generations", "tournament_size", "init_depth"),
    *("p_crossover", "p_subtree_mutation", "p_hoist_mutation", "p_point_mutation"),
)
#: The published operators and sizes, under gplearn's names.
PUBLISHED_BREEDING: Settings = {name: getattr(BooleanTransformer(), name) for name in _BREEDING}


class Rung(NamedTuple):
    """A change on top of the rungs before it. `grow` takes a fold and overriding settings, and gives programs."""

    name: str
    grow: Callable[[Fold, Settings], list[Any]]
    #: Whether it makes all the 30 runs in gplearn's own loop.
    slow: bool = False


@dataclass(frozen=True)
class Step:
    """A rung's figures, as means over the folds that it ran on.

    Attributes
    ----------
    gain : Difference
        With unigrams, less unigrams alone, on the same folds. On a single fold the interval is over its documents.
    distinct : float
        Features that are not constant and not the same as another on the training documents.
    examples : list of str
        The first fold's features.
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


def _one_population(settings: Settings, fold: Fold, overrides: Settings) -> list[Any]:
    cells = dense(fold.words().train, bool if "function_set" in settings else np.float32)
    return list(fit_stock(cells, fold.train.y, fold.seed, **settings | overrides))


def _each_class(settings: Settings, penalised: bool, fold: Fold, overrides: Settings) -> list[Any]:
    """F-beta is for one class, so each class has a population, from which gplearn picks as it always does."""
    cells, metric = dense(fold.words().train, bool), FBetaFitness.named("c")
    settings = BOOLEAN | {"metric": metric, "n_components": RUNS_PER_CLASS} | settings | overrides
    fit = _fit_penalised if penalised else fit_stock
    labels = np.unique(fold.train.y).tolist()
    return [program for label in labels for program in fit(cells, fold.train.y == label, fold.seed + label, **settings)]


def _fit_penalised(cells: Any, target: Any, seed: int, **settings: Any) -> SymbolicTransformer:
    """P and C go into the fitness between generations, as on the gplearn engine."""
    stock = SymbolicTransformer(random_state=seed, warm_start=True, stopping_criteria=np.inf, **settings)
    for generations in range(1, stock.generations + 1):
        with np.errstate(all="ignore"):
            stock.set_params(generations=generations).fit(cells, target.astype(float))
        penalise(latest_population(stock), cells, stock.metric.penalties())
    return stock


def _independent_runs(settings: Settings, fold: Fold, overrides: Settings) -> list[Any]:
    return list(evolve(fold, **settings | overrides))


RUNGS = (
    Rung("gplearn's defaults", partial(_one_population, {})),
    Rung("30 features", partial(_one_population, {"n_components": FEATURES})),
    Rung("AND and XOR", partial(_one_population, {"n_components": FEATURES} | BOOLEAN)),
    Rung("F-beta", partial(_each_class, {}, False)),
    Rung("penalties P and C", partial(_each_class, {}, True)),
    Rung("published breeding", partial(_each_class, PUBLISHED_BREEDING, True)),
    Rung("independent runs", partial(_independent_runs, {"metric": "c", "engine": "gplearn"}), slow=True),
    Rung("compiled engine", partial(_independent_runs, {"metric": "c"})),
    Rung("half split H", partial(_independent_runs, {"metric": "ch"})),
)


def climb(fold: Fold, rungs: Sequence[Rung], **overrides: Any) -> dict[str, Outcome]:
    """The unigram SVM, and each rung's last generation of features, alone and with the unigrams."""
    words, y = fold.words(), fold.train.y
    outcomes = {UNIGRAMS: fitted(LinearSVM(), words, y)}
    evolve(fold, metric="c", population_size=2, generations=2)  # Loading the kernels is no rung's cost.
    for rung in tracked("Rungs", rungs, len(rungs)):
        programs, cost = measure(partial(rung.grow, fold, overrides))
        train, test = (outputs(programs, dense(side)) for side in words[:2])
        facts = cost._asdict() | {
            "features": len(programs),
            "distinct": len({column.tobytes() for column in train.T if np.ptp(column)}),
            "nodes": fmean(program.length_ for program in programs),
            "words": count_words(programs),
            "examples": [_spelled(program, words.names) for program in programs],
        }
        outcomes[model_name(rung.name, False)] = Outcome(classify(train, test, y), facts)
        outcomes[model_name(rung.name, True)] = Outcome(classify(train, test, y, words), {})
    return outcomes


def step(results: Results, rung: Rung) -> Step:
    """A rung's figures, from the results of `climb`."""
    alone, joined = model_name(rung.name, False), model_name(rung.name, True)
    if len(results.rounds) > 1:
        gain = results.difference(results.accuracy(joined), results.accuracy(UNIGRAMS))
    else:
        gain = document_difference(results.right(joined), results.right(UNIGRAMS))
    means = {key: fmean(results.facts(alone, key)) for key in ("features", "distinct", "nodes", "words", "seconds")}
    megabytes = results.facts(alone, "megabytes")
    return Step(
        name=rung.name,
        folds=len(results.rounds),
        alone=float(results.accuracy(alone).mean()),
        alone_by_fold=results.accuracy(alone).tolist(),
        with_words=float(results.accuracy(joined).mean()),
        gain=gain,
        megabytes=None if None in megabytes else fmean(megabytes),
        examples=results.facts(alone, "examples")[0],
        **means,
    )


def _spelled(program: Any, names: Any) -> str:
    named = copy(program)
    named.feature_names = names
    return str(named)
