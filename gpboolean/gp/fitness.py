"""The published fitness (Mayfield and Penstein-Rosé, 2010), defined once for both engines.

    fitness = F - node_penalty * nodes - max(0, correlation - correlation_threshold)

F is the tree's F-beta, and the correlation is the highest between the tree and one of its own words. Both are taken
on a random half of the documents (H), and in F the errors of a unigram SVM weigh more (W).
"""

from math import inf
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from gpboolean.gp.gplearn_adapter import Fitness
from gpboolean.gp.svm import out_of_fold_scores
from gpboolean.utils.arrays import Flags, Floats, Indices
from gpboolean.utils.checks import check_choice, check_number
from gpboolean.validation.metrics import correlation, f_beta

#: The rows of the publication's tables. Each letter switches on that part, and F and P are always on.
PUBLISHED = ("gp", "c", "cw", "ch", "cwh")


class Penalties(NamedTuple):
    """The fitness's settings as plain numbers, where infinity switches a limit off."""

    beta: float
    node_penalty: float
    correlation_threshold: float
    max_terms: float


def penalised_fitness(score: float, nodes: int, terms: int, highest_correlation: float, penalties: Penalties) -> float:
    """Return a tree's fitness: its F-beta `score` less the node and correlation penalties; -inf if too large."""
    if terms > penalties.max_terms:
        return -inf
    excess = max(0.0, highest_correlation - penalties.correlation_threshold)
    return score - penalties.node_penalty * nodes - excess


class FBetaFitness(Fitness, BaseEstimator):
    """The fitness of Mayfield and Penstein-Rosé (2010). The defaults are its whole form, GP+CWH.

    It is a gplearn fitness: calling it with ``(y, y_pred, w)`` gives the weighted F-beta. P and C need the tree, so
    `BooleanTransformer` applies them. It is also a scikit-learn estimator, so ``metric__beta`` can be searched.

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

    def penalties(self, max_terms: int | None = None) -> Penalties:
        """Check the parameters, and return them as plain numbers."""
        published_beta = 1 / 6 if self.half else 1 / 8
        beta = published_beta if self.beta is None else self.beta
        check_number("beta", beta, 0)
        check_number("node_penalty", self.node_penalty, 0)
        check_number("error_weight", self.error_weight, 0)
        threshold = inf
        if self.correlation_threshold is not None:
            threshold = self.correlation_threshold
            check_number("correlation_threshold", threshold, 0, 1)
        return Penalties(float(beta), float(self.node_penalty), float(threshold), float(max_terms or inf))

    def __call__(self, y: ArrayLike, y_pred: ArrayLike, w: ArrayLike) -> float:
        """Return the F-beta of the non-zero `y_pred` at finding the non-zero `y`, with documents weighted by `w`."""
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
        """H: return which documents one run sees. Those that weigh nothing are never seen."""
        seen = weights > 0
        if self.half:
            shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(seen))
            for label in np.unique(y):
                members = shuffled[y[shuffled] == label]
                seen[members[1::2]] = False
        return seen


def highest_correlation(output: Flags, words: Flags) -> float:
    """C: return the highest absolute correlation of a tree's output with one of the columns of `words`."""
    matches = int(np.count_nonzero(output))
    highest = 0.0
    for word in words.T:
        both = int(np.count_nonzero(word & output))
        having = int(np.count_nonzero(word))
        highest = max(highest, abs(correlation(both, matches, having, len(output))))
    return highest
