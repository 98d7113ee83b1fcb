"""The published fitness, which the compiled engine's kernel repeats, and a user's own metric in its place."""

from copy import deepcopy
from math import inf
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from gpboolean.gp.gplearn_adapter import Fitness, Metric, words_of
from gpboolean.gp.svm import out_of_fold_scores
from gpboolean.utils.arrays import Flags, Floats, Indices
from gpboolean.utils.checks import check_choice, check_number
from gpboolean.utils.errors import InputError
from gpboolean.validation.metrics import correlation, f_beta

#: The rows of the publication's tables. Each letter switches on that part, and F and P are always on.
PUBLISHED = ("gp", "c", "cw", "ch", "cwh")


class Penalties(NamedTuple):
    """The fitness's settings as plain numbers, where infinity switches a limit off."""

    beta: float
    node_penalty: float
    correlation_threshold: float
    max_terms: float


class FitnessParts(NamedTuple):
    """A program's fitness and its parts: the raw fitness F, and the penalties P and C."""

    raw_fitness: float
    node_penalty: float
    correlation_penalty: float
    fitness: float


class FBetaFitness(Fitness, BaseEstimator):
    """The fitness of Mayfield and Penstein-Rosé (2010). The defaults are its whole form, GP+CWH.

    `score_program` states the formula. As a gplearn fitness, called with ``(y, y_pred, w)``, it gives F alone. It is
    also a scikit-learn estimator, so ``metric__beta`` can be searched. Both engines follow a subclass's overrides.

    Parameters
    ----------
    beta : float, optional
        F: below 1, precision counts more than recall. By default 1/8, or 1/6 with `half`.
    node_penalty : float, default=0.005
        P: subtracted for each node. 0 switches it off.
    correlation_threshold : float or None, default=0.5
        C: a tree loses what its highest absolute correlation with one of its own words has above this.
        None switches it off.
    error_weight : float, default=2.0
        W: the weight of documents that a cross-validated unigram SVM gets wrong. 1 switches it off.
    half : bool, default=True
        H: each run sees its own stratified half of the documents.
    """

    def __init__(
        self,
        *,
        beta: float | None = None,
        node_penalty: float = 0.005,
        correlation_threshold: float | None = 0.5,
        error_weight: float = 2.0,
        half: bool = True,
    ) -> None:
        self.beta = beta
        self.node_penalty = node_penalty
        self.correlation_threshold = correlation_threshold
        self.error_weight = error_weight
        self.half = half

    @classmethod
    def named(cls, name: str) -> Self:
        """Return a published configuration: "gp", "c", "cw", "ch" or "cwh". Forms such as "GP+CH" work too."""
        parts = name.lower().removeprefix("gp+") if isinstance(name, str) else name
        check_choice("fitness or metric", parts, PUBLISHED)
        return cls(
            correlation_threshold=0.5 if "c" in parts else None,
            error_weight=2.0 if "w" in parts else 1.0,
            half="h" in parts,
        )

    def __sklearn_clone__(self) -> Self:
        # scikit-learn's own clone would lose the parameters that a subclass passes on as **kwargs.
        return deepcopy(self)

    def penalties(self, max_terms: int | None = None) -> Penalties:
        """Check the parameters, and return them as plain numbers."""
        if self.half not in (True, False):
            raise InputError(f"The fitness's half must be True or False, not {self.half!r}.")
        published_beta = 1 / 6 if self.half else 1 / 8
        beta = published_beta if self.beta is None else self.beta
        check_number("metric__beta", beta, 0)
        check_number("node_penalty", self.node_penalty, 0)
        check_number("error_weight", self.error_weight, 0)
        threshold = inf
        if self.correlation_threshold is not None:
            threshold = self.correlation_threshold
            check_number("correlation_threshold", threshold, 0, 1)
        return Penalties(float(beta), float(self.node_penalty), float(threshold), float(max_terms or inf))

    def score_program(
        self, program: Any, X: Any, y: ArrayLike, weights: ArrayLike | None = None, seen: Flags | None = None
    ) -> FitnessParts:
        """Return a program's fitness, F - P - C, with each part.

        Parameters
        ----------
        program : gplearn program
            A boolean program, such as a fitted transformer holds.
        X : array or sparse matrix of shape (documents, terms)
            A non-zero cell means that the document has the term.
        y : array of shape (documents,)
            True or 1 for the documents of the program's class.
        weights : array of shape (documents,), optional
            W, from `document_weights`. By default all documents weigh the same.
        seen : array of shape (documents,), optional
            H, from `seen`. By default all documents count. The engines leave this out, and give only those rows.
        """
        penalties = self.penalties()
        output = program.execute(X)
        rows = slice(None) if seen is None else as_flags("seen", seen, len(output))  # H
        y = as_flags("y", y, len(output))[rows].astype(float)
        output = output[rows]
        words = words_of(program, X)[rows]
        w = np.ones(len(y)) if weights is None else np.asarray(weights)[rows]  # W

        f = self(y, output, w)
        p = penalties.node_penalty * program.length_
        c = 0.0
        if penalties.correlation_threshold < 1:
            c = max(0.0, highest_correlation(output != 0, words) - penalties.correlation_threshold)
        return FitnessParts(f, p, c, fitness=f - self.sign * p - self.sign * c)

    def __call__(self, y: ArrayLike, y_pred: ArrayLike, w: ArrayLike) -> float:
        """F: return the F-beta of the non-zero `y_pred` at finding the non-zero `y`, with documents weighing `w`."""
        matched = np.asarray(y_pred) != 0
        weights = np.asarray(w, dtype=float)
        positive_weights = weights * (np.asarray(y) != 0)
        hits = positive_weights @ matched
        return float(f_beta(hits, weights @ matched, positive_weights.sum(), self.penalties().beta))

    def document_weights(self, matrix: Any, y: Indices, sample_weight: Floats, seed: int) -> Floats:
        """W: return the sample weights, raised for the documents that the unigram SVM gets wrong."""
        if self.error_weight == 1:
            return sample_weight
        wrong = out_of_fold_scores(matrix, y, sample_weight, seed).argmax(axis=1) != y
        return sample_weight * np.where(wrong, self.error_weight, 1.0)

    def seen(self, y: Indices, weights: Floats, seed: int) -> Flags:
        """H: return a mask of the documents that one run sees. Those that weigh nothing are never seen."""
        seen = weights > 0
        if self.half:
            shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(seen))
            for label in np.unique(y):
                members = shuffled[y[shuffled] == label]
                seen[members[1::2]] = False
        return seen


class MetricFitness(FBetaFitness):
    """A metric from gplearn's `make_fitness` in the place of F, with no other part but P, as gplearn would use it."""

    def __init__(self, metric: Metric, node_penalty: float = 0.0) -> None:
        super().__init__(beta=1.0, node_penalty=node_penalty, correlation_threshold=None, error_weight=1.0, half=False)
        self.metric = metric
        self.greater_is_better = metric.greater_is_better

    def __call__(self, y: ArrayLike, y_pred: ArrayLike, w: ArrayLike) -> float:
        return self.metric(y, y_pred, w)


def overrides(fitness: FBetaFitness, method: str) -> bool:
    """Return whether the fitness has its own version of a method, which the kernel therefore cannot stand in for."""
    return getattr(getattr(fitness, method), "__func__", None) is not getattr(FBetaFitness, method)


def as_flags(name: str, values: ArrayLike, documents: int) -> Flags:
    """Return a 0 or 1 for each document as booleans, and refuse anything else, such as labels or row numbers."""
    values = np.asarray(values)
    flags = values == 1
    if values.shape != (documents,) or not (flags | (values == 0)).all():
        raise InputError(f"{name} must be True or False for each of {documents:,} documents, not {values.flat[:3]} ...")
    return flags


def as_weights(values: ArrayLike, documents: int) -> Floats:
    """Return the result of a fitness's `document_weights` as an array, or refuse it."""
    weights = np.asarray(values, dtype=float)
    if weights.shape != (documents,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"document_weights must give a number, 0 or more, for each of {documents:,} documents.")
    return weights


def as_fitness(metric: Any, parsimony_coefficient: float = 0.0) -> FBetaFitness:
    """Return the fitness that a `metric` parameter stands for, as an object of its own."""
    if isinstance(metric, Metric) and not isinstance(metric, FBetaFitness):
        check_number("parsimony_coefficient", parsimony_coefficient, 0)
        return MetricFitness(metric, parsimony_coefficient)
    if parsimony_coefficient != 0:
        raise InputError(
            f"This fitness cannot honour parsimony_coefficient={parsimony_coefficient!r}, since it has a node penalty "
            "of its own. Set FBetaFitness(node_penalty=...)."
        )
    if isinstance(metric, FBetaFitness):
        return deepcopy(metric)
    if callable(metric):
        raise InputError("A fitness of your own must come from gplearn's make_fitness, or be an FBetaFitness instance.")
    return FBetaFitness() if metric is None else FBetaFitness.named(metric)


def expand_fitness(params: dict[str, Any], name: str, current: Any) -> dict[str, Any]:
    """Return the arguments of a `set_params` call, with the fitness as an object if they set one of its parameters."""
    if not any(key.startswith(f"{name}__") for key in params):
        return params
    return params | {name: as_fitness(params.get(name, current))}


def highest_correlation(output: Flags, words: Flags) -> float:
    """C: return the highest absolute correlation of a tree's output with one of the columns of `words`."""
    matches = int(np.count_nonzero(output))
    highest = 0.0
    for word in words.T:
        both = int(np.count_nonzero(word & output))
        having = int(np.count_nonzero(word))
        highest = max(highest, abs(correlation(both, matches, having, len(output))))
    return highest
