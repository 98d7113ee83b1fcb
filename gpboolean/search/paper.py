"""The published search: each feature is the best tree of an independent GP run."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice
from math import nan
from statistics import fmean
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from gpboolean.gp import compiled_engine, gplearn_engine
from gpboolean.gp.bitsets import Bitsets, pack_columns
from gpboolean.gp.engine import Engine, Generation, RunConfig, run
from gpboolean.gp.fitness import as_fitness, as_weights, expand_fitness, overrides
from gpboolean.gp.functions import to_functions, to_opcodes
from gpboolean.gp.gplearn_adapter import BooleanProgram, GenerationDetails, Metric, TableFunction
from gpboolean.gp.operators import Breeding
from gpboolean.gp.scoring import check_dense_size
from gpboolean.gp.trees import Individual, tree_output
from gpboolean.search.base import MAX_GENERATIONS, MAX_TERMS, RuleTransformer
from gpboolean.search.training_set import TrainingSet
from gpboolean.utils.checks import check_choice, check_integer, check_number
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.errors import InputError, parameter
from gpboolean.utils.parallel import Workers
from gpboolean.utils.progress import SearchStage, tracked


@dataclass(frozen=True)
class PaperSettings:
    """The constants of the published search. Those that a user can set are parameters of `BooleanTransformer`."""

    #: The runs, and so the features, that each class gets by default.
    runs_per_class: int = 15
    #: The most trees kept of a generation, for a run to fall back on if another run has found its best.
    max_hall_of_fame: int = 64
    #: The greatest depth of a mutation's subtree: ECJ's five levels of nodes, counted in edges as gplearn does.
    mutation_depth: int = 4
    #: The probability that crossover and mutation cut at a function, as in ECJ.
    p_function_cut: float = 0.9
    #: The probability that a growing branch ends. gplearn's, the terminals' share of all symbols, would be nearly 1.
    p_grow_terminal: float = 0.5
    #: The default limit on terms in rules for a search engine. None has XOR, and a chain of 16 expands to 256.
    max_terms_for_engines: int = 16


SETTINGS = PaperSettings()
#: The depth of the largest full tree that the compiled engine can hold, by the most operands that a function takes.
MAX_INIT_DEPTH = {1: 10, 2: 10, 3: 6}

_ENGINES: dict[str, Engine] = {"compiled": compiled_engine.evolve, "gplearn": gplearn_engine.evolve}
_P_FULL = {"half and half": 0.5, "full": 1.0, "grow": 0.0}
_OPERATOR_PROBABILITIES = ("p_crossover", "p_subtree_mutation", "p_hoist_mutation", "p_point_mutation")
_ONLY_ON_GPLEARN = {"p_hoist_mutation": 0.0, "p_point_mutation": 0.0, "p_point_replace": 0.05}
# gplearn's parameters that have no meaning here: the one value that each may have, and the reason.
_FIXED: dict[str, tuple[Any, str]] = {
    "hall_of_fame": (None, "each run gives one feature; set `n_components`"),
    "stopping_criteria": (None, "runs do not stop early; set `generations`"),
    "const_range": (None, "terminals are words, never constants"),
    "max_samples": (1.0, "all the trees of a run are scored on the same documents"),
    "warm_start": (False, "populations are not kept after a fit"),
    "low_memory": (True, "past generations are never kept whole"),
}


class BooleanTransformer(RuleTransformer):
    """Boolean word features by the method of Mayfield and Penstein-Rosé (2010); the defaults are its GP+CWH.

    Each feature is the best tree of an independent run for one class. A run whose best is already taken gives its
    next best, so no two features agree on all the training documents.

    Parameters
    ----------
    n_components : int, optional
        The number of runs, dealt out over the classes, and so the most features. By default 15 for each class.
    metric : FBetaFitness, gplearn fitness or {"gp", "c", "cw", "ch", "cwh"}, optional
        The fitness, or a published configuration's name. By default ``FBetaFitness()``. One from `make_fitness` gets
        `y` and `y_pred` as 0s and 1s, and must give the same program the same score each time.
    parsimony_coefficient : float, default=0
        With a metric from `make_fitness`, the penalty for each node, as in gplearn.
    function_set : tuple, default=("and", "xor")
        Any of "and", "xor", "or", "not" and "nand", and boolean functions of up to three arguments from
        `make_function`.
    engine : {"compiled", "gplearn"}, default="compiled"
        They share the fitness and the meaning of a tree, but not their operators or their results for a seed.
    max_terms : int, optional
        The most terms in a feature, written as a rule. With functions of your own, by default 1,000.
    target : label, optional
        Evolve features for this class alone.
    population_size, generations, tournament_size, init_depth, init_method, p_crossover, p_subtree_mutation
        As in gplearn, with the published values. The first population is generation 0, and depths count edges.
    p_hoist_mutation, p_point_mutation, p_point_replace
        As in gplearn, on its engine only.
    feature_names, n_jobs, verbose, random_state
        As in gplearn. The result does not depend on `n_jobs`.
    hall_of_fame, stopping_criteria, const_range, max_samples, warm_start, low_memory
        These have no meaning here, and `fit` refuses any value but the default.

    Attributes
    ----------
    classes_ : ndarray
        The labels.
    feature_classes_ : ndarray
        The label that each feature was evolved for.
    metric_ : FBetaFitness
        The fitness that was used.
    run_details_ : dict
        gplearn's record of each generation, over all the runs. ``average_penalised_fitness`` and
        ``best_penalised_fitness`` stand beside its raw ones.
    cut_short_ : bool
        Whether a deadline ended the search.
    """

    def __init__(
        self,
        *,
        n_components: int | None = None,
        metric: Metric | str | None = None,
        function_set: Iterable[Any] = ("and", "xor"),
        engine: str = "compiled",
        max_terms: int | None = None,
        target: Any = None,
        population_size: int = 2048,
        generations: int = 15,
        tournament_size: int = 7,
        init_depth: tuple[int, int] = (1, 5),
        init_method: str = "half and half",
        p_crossover: float = 0.5,
        p_subtree_mutation: float = 0.5,
        p_hoist_mutation: float = 0.0,
        p_point_mutation: float = 0.0,
        p_point_replace: float = 0.05,
        feature_names: Sequence[str] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Any = None,
        hall_of_fame: None = None,
        stopping_criteria: None = None,
        const_range: None = None,
        parsimony_coefficient: float = 0.0,
        max_samples: float = 1.0,
        warm_start: bool = False,
        low_memory: bool = True,
    ) -> None:
        self.n_components = n_components
        self.metric = metric
        self.function_set = function_set
        self.engine = engine
        self.max_terms = max_terms
        self.target = target
        self.population_size = population_size
        self.generations = generations
        self.tournament_size = tournament_size
        self.init_depth = init_depth
        self.init_method = init_method
        self.p_crossover = p_crossover
        self.p_subtree_mutation = p_subtree_mutation
        self.p_hoist_mutation = p_hoist_mutation
        self.p_point_mutation = p_point_mutation
        self.p_point_replace = p_point_replace
        self.feature_names = feature_names
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state
        self.hall_of_fame = hall_of_fame
        self.stopping_criteria = stopping_criteria
        self.const_range = const_range
        self.parsimony_coefficient = parsimony_coefficient
        self.max_samples = max_samples
        self.warm_start = warm_start
        self.low_memory = low_memory

    def set_params(self, **params: Any) -> Self:
        """Set parameters. ``metric__beta`` and its like work when `metric` is a name or the default, too."""
        return super().set_params(**expand_fitness(params, "metric", self.metric))

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Evolve the features.

        Parameters
        ----------
        X : array or sparse matrix of shape (documents, terms)
            A non-zero cell means that the document has the term.
        y : array of shape (documents,)
            The labels, of two classes or more.
        sample_weight : array of shape (documents,), optional
            The documents' weights in precision and recall.
        """
        data = self._validate(X, y, sample_weight)
        n_runs = self.n_components or SETTINGS.runs_per_class * len(data.rule_classes)
        labels = list(islice(cycle(data.rule_classes), n_runs))
        random = self._make_generator()
        config = self._run_config(data, n_runs, seed=int(random.integers(2**31)))
        seeds = random.integers(2**31, size=n_runs).tolist()
        columns = pack_columns(data.matrix)
        histories = self._evolve(data, columns, config, labels, seeds)
        if all(np.isnan(generation.average_raw_fitness) for history in histories for generation in history):
            raise InputError("The fitness gave no program a finite score. Check it for a division by zero.")

        self.metric_ = config.metric
        self.cut_short_ = sum(map(len, histories)) < n_runs * self.generations
        generations = range(max(map(len, histories)))
        # For each generation, the features with their classes; and for each run, the best tree of each generation.
        self._picks = list(_distinct_bests(histories, labels, columns, len(data.y)))
        self._runs = [[generation.best for generation in history] for history in histories]
        self._use_generation(-1)
        self._set_run_details([_details(histories, number, config.metric.sign) for number in generations])
        return self

    def at_generation(self, generation: int) -> Self:
        """Return a fitted copy whose features are those of that generation, counted from 0."""
        check_is_fitted(self, "run_details_")
        check_integer("generation", generation, -len(self._picks), len(self._picks) - 1)
        earlier = copy(self)
        earlier._use_generation(generation)
        return earlier

    def best_of_run(self, run: int) -> list[BooleanProgram]:
        """Return one run's best program of each generation, whether or not another run found it too."""
        check_is_fitted(self, "run_details_")
        check_integer("run", run, 0, len(self._runs) - 1)
        return self._to_programs(filter(None, self._runs[run]), self.metric_)

    def _use_generation(self, generation: int) -> None:
        picks = self._picks[generation]
        self.feature_classes_ = self.classes_[[label for label, _ in picks]]
        self._set_programs(self._to_programs((individual for _, individual in picks), self.metric_))

    def _check_parameters(self) -> None:
        for name, (allowed, reason) in _FIXED.items():
            value = getattr(self, name)
            if value != allowed:
                raise InputError(f"{type(self).__name__} cannot honour {name}={value!r}: {reason}.")
        super()._check_parameters()
        check_integer("generations", self.generations, 1, MAX_GENERATIONS)
        check_choice("engine", self.engine, _ENGINES)
        check_choice("init_method", self.init_method, _P_FULL)
        if not isinstance(self.init_depth, tuple | list) or len(self.init_depth) != 2:
            raise InputError(f"`init_depth` must be a pair, such as (1, 5), not {self.init_depth!r}.")
        max_depth = MAX_INIT_DEPTH[max(function.arity for function in to_functions(self.function_set).values())]
        check_integer("init_depth[0]", self.init_depth[0], 1, max_depth)
        check_integer("init_depth[1]", self.init_depth[1], self.init_depth[0], max_depth)
        for name in (*_OPERATOR_PROBABILITIES, "p_point_replace"):
            check_number(name, getattr(self, name), 0, 1)
        for name, allowed in _ONLY_ON_GPLEARN.items():
            if self.engine == "compiled" and getattr(self, name) != allowed:
                raise InputError(
                    f"The compiled engine has only the published operators. For `{name}`, set `engine='gplearn'`."
                )
        if sum(getattr(self, name) for name in _OPERATOR_PROBABILITIES) > 1:
            names = ", ".join(map(parameter, _OPERATOR_PROBABILITIES))
            raise InputError(f"{names} must add up to at most 1. Lower one of them.")

    def _run_config(self, data: TrainingSet, n_runs: int, seed: int) -> RunConfig:
        metric = as_fitness(self.metric, self.parsimony_coefficient)
        functions = to_functions(self.function_set)
        # A formula that repeats an operand doubles at each level, so a small tree can be an endless rule.
        has_own_functions = any(isinstance(function, TableFunction) for function in functions.values())
        max_terms = self.max_terms or (MAX_TERMS if has_own_functions else None)
        breeding = Breeding(
            population_size=int(self.population_size),
            tournament_size=int(self.tournament_size),
            p_crossover=float(self.p_crossover),
            p_subtree_mutation=float(self.p_subtree_mutation),
            min_depth=int(self.init_depth[0]),
            max_depth=int(self.init_depth[1]),
            p_full=_P_FULL[self.init_method],
            mutation_depth=SETTINGS.mutation_depth,
            p_function_cut=SETTINGS.p_function_cut,
            p_grow_terminal=SETTINGS.p_grow_terminal,
            functions=to_opcodes(self.function_set),
            n_terminals=self.n_features_in_,
        )
        passed_on = ("population_size", "tournament_size", "init_method", "p_point_replace", *_OPERATOR_PROBABILITIES)
        gplearn_params = {name: getattr(self, name) for name in passed_on}
        gplearn_params["init_depth"] = tuple(self.init_depth)
        return RunConfig(
            y=data.y,
            metric=metric,
            penalties=metric.penalties(max_terms),
            weights=as_weights(metric.document_weights(data.matrix, data.y, data.weights, seed), len(data.y)),
            functions=functions,
            feature_names=self._input_names(),
            breeding=breeding,
            gplearn_params=gplearn_params,
            generations=self.generations,
            hall_of_fame_size=min(n_runs + 1, SETTINGS.max_hall_of_fame),
        )

    def _evolve(
        self, data: TrainingSet, columns: Bitsets, config: RunConfig, labels: list[int], seeds: list[int]
    ) -> list[list[Generation]]:
        """Make a run for each label, and return each run's generations."""

        def tasks() -> Iterator[tuple[Engine, int, int]]:
            for index, (label, seed) in enumerate(zip(labels, seeds, strict=True)):
                # The first runs start even after the deadline, so that there is some feature to show.
                if index >= 2 and out_of_time():
                    return
                yield _ENGINES[self.engine], label, seed

        is_dense = self.engine == "gplearn" or overrides(config.metric, "score_program")
        if is_dense:
            check_dense_size(*data.matrix.shape)
        holds_gil = is_dense or overrides(config.metric, "__call__")
        documents = columns if self.engine == "compiled" else data.matrix
        with Workers((documents, config), self.n_jobs, prefer="processes" if holds_gil else "threads") as workers:
            return list(tracked(SearchStage("Evolving rules"), workers.map(run, tasks()), len(labels)))


def _distinct_bests(
    histories: list[list[Generation]], labels: list[int], columns: Bitsets, documents: int
) -> Iterator[list[tuple[int, Individual]]]:
    """For each generation, pick each run's best tree whose output is neither constant nor that of an earlier pick."""

    @cache
    def output_of(nodes: bytes) -> bytes:
        return np.packbits(tree_output(np.frombuffer(nodes, np.int32).copy(), columns, documents)).tobytes()

    for number in range(max(map(len, histories))):
        picks = []
        taken = {np.packbits(np.full(documents, constant)).tobytes() for constant in (False, True)}
        for history, label in zip(histories, labels, strict=False):
            for individual in history[min(number, len(history) - 1)].individuals():
                if (output := output_of(individual.tree.tobytes())) not in taken:
                    taken.add(output)
                    picks.append((label, individual))
                    break
        yield sorted(picks, key=lambda pick: pick[0])


def _details(histories: list[list[Generation]], number: int, sign: int) -> GenerationDetails:
    """Sum up one generation over the runs: means of the averages, the best of the best, and the total time."""
    generations = [history[number] for history in histories if number < len(history)]
    bests = filter(None, (generation.best for generation in generations))
    best = max(bests, key=lambda individual: individual.fitness, default=None)
    return GenerationDetails(
        average_length=fmean(generation.average_length for generation in generations),
        average_fitness=fmean(generation.average_raw_fitness for generation in generations),
        best_length=len(best.tree) if best else 0,
        best_fitness=best.raw_fitness if best else nan,
        generation_time=sum(generation.seconds for generation in generations),
        average_penalised_fitness=sign * fmean(generation.average_fitness for generation in generations),
        best_penalised_fitness=sign * best.fitness if best else nan,
    )
