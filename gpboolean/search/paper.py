"""The published method as a gplearn transformer."""

from collections.abc import Iterable, Sequence
from copy import copy
from itertools import cycle, islice, takewhile
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from gpboolean.gp import compiled_engine, gplearn_engine
from gpboolean.gp.bitsets import Bits, pack_columns
from gpboolean.gp.fitness import FBetaFitness
from gpboolean.gp.gplearn_adapter import BooleanProgram, opcodes_of
from gpboolean.gp.operators import Breeding
from gpboolean.gp.runs import Generation, Individual, Search, run, run_details
from gpboolean.gp.trees import output
from gpboolean.search.base import MAX_GENERATIONS, Examples, RuleTransformer
from gpboolean.utils.checks import check_choice, check_integer, check_number
from gpboolean.utils.deadline import current_deadline
from gpboolean.utils.errors import InputError
from gpboolean.utils.parallel import Workers
from gpboolean.utils.parameters import store_parameters
from gpboolean.utils.progress import SearchStage, tracked

RUNS_PER_CLASS = 15
MAX_INIT_DEPTH = 10

_ENGINES = {"compiled": compiled_engine.evolve, "gplearn": gplearn_engine.evolve}
_FULL_SHARE = {"half and half": 0.5, "full": 1.0, "grow": 0.0}
_METHODS = ("p_crossover", "p_subtree_mutation", "p_hoist_mutation", "p_point_mutation")
_ONLY_ON_GPLEARN = {"p_hoist_mutation": 0.0, "p_point_mutation": 0.0, "p_point_replace": 0.05}
_MAX_LEADERS = 64
#: gplearn's parameters that have no meaning here: the one value that each may have, and the reason.
_FIXED: dict[str, tuple[Any, str]] = {
    "hall_of_fame": (None, "each run gives one feature; set n_components"),
    "stopping_criteria": (None, "runs do not stop early; set generations"),
    "const_range": (None, "terminals are words, never constants"),
    "parsimony_coefficient": (0.0, "the node penalty belongs to the fitness; set FBetaFitness(node_penalty=...)"),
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
    metric : FBetaFitness or {"gp", "c", "cw", "ch", "cwh"}, optional
        The fitness, or a published configuration's name. By default ``FBetaFitness()``.
    function_set : tuple of str, default=("and", "xor")
        Any of "and", "xor", "or", "not" and "nand".
    engine : {"compiled", "gplearn"}, default="compiled"
        They share the fitness and the meaning of a tree, but not their operators or their results for a seed.
    max_terms : int, optional
        The most terms in a feature.
    target : label, optional
        Evolve features for this class alone.
    population_size, generations, tournament_size, init_depth, init_method, p_crossover, p_subtree_mutation
        As in gplearn, with the published values. The first population is generation 0, and depths count edges.
    p_hoist_mutation, p_point_mutation, p_point_replace
        As in gplearn, on its engine only.
    feature_names, n_jobs, verbose, random_state
        As in gplearn. The result does not depend on `n_jobs`.
    hall_of_fame, stopping_criteria, const_range, parsimony_coefficient, max_samples, warm_start, low_memory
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
        gplearn's record of each generation, over all the runs.
    cut_short_ : bool
        Whether a deadline ended the search.
    """

    def __init__(
        self,
        *,
        n_components: int | None = None,
        metric: FBetaFitness | str | None = None,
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
        store_parameters(self, locals(), BooleanTransformer)

    def set_params(self, **params: Any) -> Self:
        """Set parameters. ``metric__beta`` and its like work when `metric` is a name or the default, too."""
        if any(name.startswith("metric__") for name in params):
            params["metric"] = _fitness(params.get("metric", self.metric))
        return super().set_params(**params)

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
        examples = self._examples(X, y, sample_weight)
        labels = list(islice(cycle(examples.wanted), self.n_components or RUNS_PER_CLASS * len(examples.wanted)))
        search = self._search(examples, leaders=min(len(labels) + 1, _MAX_LEADERS))
        columns = pack_columns(examples.matrix)
        self._runs = self._evolve(examples, columns, search, labels)
        self.metric_ = search.metric
        self.cut_short_ = sum(map(len, self._runs)) < len(labels) * self.generations
        self.run_details_ = run_details(self._runs)
        self._picks = [
            _distinct(self._runs, labels, generation, columns, len(examples.y))
            for generation in self.run_details_["generation"]
        ]
        self._use_generation(-1)
        # Only each run's best is asked for from here on.
        self._runs = [[next(kept.individuals(), None) for kept in generations] for generations in self._runs]
        if self.verbose:
            self._print_run_details()
        return self

    def at_generation(self, generation: int) -> Self:
        """A fitted copy whose features are those of that generation, counted from 0."""
        check_is_fitted(self, "run_details_")
        check_integer("generation", generation, -len(self._picks), len(self._picks) - 1)
        earlier = copy(self)
        earlier._use_generation(generation)
        return earlier

    def best_of_run(self, run: int) -> list[BooleanProgram]:
        """One run's best program of each generation, whether or not another run found it too."""
        check_is_fitted(self, "run_details_")
        check_integer("run", run, 0, len(self._runs) - 1)
        return self._programs_of(filter(None, self._runs[run]), self.metric_)

    def _use_generation(self, generation: int) -> None:
        picks = self._picks[generation]
        self.feature_classes_ = self.classes_[[label for label, _ in picks]]
        self._hold(self._programs_of((individual for _, individual in picks), self.metric_))

    def _check_parameters(self) -> None:
        for name, (allowed, reason) in _FIXED.items():
            if (value := getattr(self, name)) != allowed:
                raise InputError(f"{type(self).__name__} cannot honour {name}={value!r}: {reason}.")
        super()._check_parameters()
        check_integer("generations", self.generations, 1, MAX_GENERATIONS)
        check_choice("engine", self.engine, _ENGINES)
        check_choice("init_method", self.init_method, _FULL_SHARE)
        if not isinstance(self.init_depth, tuple | list) or len(self.init_depth) != 2:
            raise InputError(f"init_depth must be a pair, such as (1, 5), not {self.init_depth!r}.")
        check_integer("init_depth[0]", self.init_depth[0], 1, MAX_INIT_DEPTH)
        check_integer("init_depth[1]", self.init_depth[1], self.init_depth[0], MAX_INIT_DEPTH)
        for name in (*_METHODS, "p_point_replace"):
            check_number(name, getattr(self, name), 0, 1)
        for name, allowed in _ONLY_ON_GPLEARN.items():
            if self.engine == "compiled" and getattr(self, name) != allowed:
                raise InputError(f"The compiled engine has only the published operators. For {name}, use 'gplearn'.")
        if sum(getattr(self, name) for name in _METHODS) > 1:
            raise InputError(f"{', '.join(_METHODS)} must add up to at most 1. Lower one of them.")

    def _search(self, examples: Examples, leaders: int) -> Search:
        metric = _fitness(self.metric)
        penalties = metric.penalties(self.max_terms)
        breeding = Breeding(
            population_size=int(self.population_size),
            tournament_size=int(self.tournament_size),
            p_crossover=float(self.p_crossover),
            p_subtree_mutation=float(self.p_subtree_mutation),
            min_depth=int(self.init_depth[0]),
            max_depth=int(self.init_depth[1]),
            p_full=_FULL_SHARE[self.init_method],
            functions=opcodes_of(self.function_set),
            terminals=self.n_features_in_,
        )
        passed_on = ("population_size", "tournament_size", "init_method", "p_point_replace", *_METHODS)
        options = {name: getattr(self, name) for name in passed_on} | {"init_depth": tuple(self.init_depth)}
        seed = int(examples.random.integers(2**31))
        weights = metric.document_weights(examples.matrix, examples.y, examples.weights, seed)
        return Search(examples.y, weights, metric, penalties, breeding, self.generations, leaders, options)

    def _evolve(self, examples: Examples, columns: Bits, search: Search, labels: list[int]) -> list[Any]:
        compiled = self.engine == "compiled"
        if not compiled:
            gplearn_engine.check_fits(examples.matrix)
        deadline = current_deadline()
        seeds = examples.random.integers(2**31, size=len(labels)).tolist()
        # Past the deadline only the first runs start, so that there is some feature to show.
        started = takewhile(lambda index: index < 2 or not deadline.passed, range(len(labels)))
        tasks = ((_ENGINES[self.engine], labels[index], seeds[index], deadline) for index in started)
        shared = (columns if compiled else examples.matrix, search)
        with Workers(shared, self.n_jobs, "threads" if compiled else "processes") as workers:
            return list(tracked(SearchStage("Evolving rules"), workers.map(run, tasks), len(labels)))


def _fitness(metric: Any) -> FBetaFitness:
    if isinstance(metric, FBetaFitness):
        return clone(metric)
    return FBetaFitness() if metric is None else FBetaFitness.named(metric)


def _distinct(
    runs: list[list[Generation]], labels: list[int], generation: int, columns: Bits, documents: int
) -> list[tuple[int, Individual]]:
    """Each run's best tree that is neither constant nor the same, on the training documents, as an earlier pick."""
    picks, taken = [], {np.packbits(np.full(documents, value)).tobytes() for value in (False, True)}
    for kept, label in zip(runs, labels, strict=False):
        for individual in kept[min(generation, len(kept) - 1)].individuals():
            values = np.packbits(output(individual.nodes, columns, documents)).tobytes()
            if values not in taken:
                taken.add(values)
                picks.append((label, individual._replace(nodes=individual.nodes.copy())))
                break
    return sorted(picks, key=lambda pick: pick[0])
