"""Operating points: the beta that meets a constraint on unseen documents, and the threshold with the best F1."""

from dataclasses import dataclass
from math import ceil, log
from typing import Literal

import numpy as np

from gpboolean.utils.arrays import Flags, Floats, Indices
from gpboolean.validation.retrieval import Retrieval

#: A table whose last axis holds the arguments of `Retrieval.from_counts`.
Counts = Indices

_SIGNIFICANCE = 0.05
# The cross-validated metric must pass the constraint by this many standard errors, since the choice favours luck.
_MARGIN_IN_STANDARD_ERRORS = 0.75
# The first and last beta to try, as powers of 2, and the betas to each doubling.
_LOG_BETA_RANGE = {"recall": (-2, 6), "precision": (2, -5)}
_BETAS_PER_DOUBLING = 3
# An F1 starts from that of so many examples with this F1, which decides only where there are hardly any.
_PRIOR_EXAMPLES = 2
_PRIOR_F1 = 0.6


def f1_threshold(probabilities: Floats, positive: Flags) -> float:
    """Return the probability from which to give a label, for the best F1, from documents that the model has not seen.

    For calibrated probabilities it is half that best F1 (Lipton, Elkan and Naryanaswamy, 2014), which a few examples
    show far more steadily than they do the best cut itself.
    """
    hits = np.r_[0, np.cumsum(positive[np.argsort(-probabilities, kind="stable")])]
    matches = np.arange(len(hits))
    f1 = 2 * (hits + _PRIOR_EXAMPLES * _PRIOR_F1) / (matches + positive.sum() + 2 * _PRIOR_EXAMPLES)
    # A cut can fall only between two different probabilities.
    is_cut = np.diff(np.r_[np.inf, -np.sort(-probabilities), -np.inf]) != 0
    return float(f1[is_cut].max() / 2)


@dataclass(frozen=True)
class Constraint:
    """That the metric `figure` be `at_least` this on unseen documents, with the other as high as that allows."""

    figure: Literal["recall", "precision"]
    at_least: float

    def __str__(self) -> str:
        return f"{100 * self.at_least:g}% {self.figure}"

    @property
    def betas(self) -> tuple[float, ...]:
        """The betas to try, each giving up more of the other metric than the one before."""
        first, last = _LOG_BETA_RANGE[self.figure]
        count = abs(last - first) * _BETAS_PER_DOUBLING + 1
        return tuple(np.logspace(first, last, count, base=2).round(3).tolist())

    @property
    def examples_needed(self) -> int | None:
        """How many trials, all of them hits, show that it is met with 95% confidence; None if no number can."""
        return None if self.at_least >= 1 else ceil(log(_SIGNIFICANCE) / log(self.at_least))

    def support(self, metrics: Retrieval) -> int:
        """Return the number of documents that the constrained metric is a share of."""
        return metrics.positives if self.figure == "recall" else metrics.matches

    def is_met(self, metrics: Retrieval) -> bool:
        """Return whether the metrics meet the constraint."""
        return (getattr(metrics, self.figure) or 0.0) >= self.at_least

    def choose(self, training: Counts, validation: Counts) -> int:
        """Return the index of the beta whose query should be used.

        Parameters
        ----------
        training : ndarray
            For each beta, its query's counts on the documents that it was learned from.
        validation : ndarray
            For each beta, the counts on unseen documents of queries learned in the same way. If they hold no
            positive document, the training counts have to do.
        """
        if not validation[:, 1].any():
            validation = training
        in_training, _, _ = self._metrics(training)
        constrained, other, support = self._metrics(validation)
        # Where no beta meets a bound, those that come nearest are eligible.
        eligible = in_training >= min(self.at_least, in_training.max())
        eligible &= constrained >= np.minimum(self._with_margin(support), constrained[eligible].max())
        # Of equals, the one nearest to a beta of 1 is the least likely to differ from its folds.
        distance_from_one = np.abs(np.log(self.betas))
        return int(np.lexsort((distance_from_one, -other, ~eligible))[0])

    def scores(self, counts: Counts) -> Floats:
        """Return the other metric of each row, or minus infinity where it meets the constraint worse than the last."""
        constrained, other, support = self._metrics(counts)
        return np.where(constrained >= np.minimum(self._with_margin(support), constrained[-1]), other, -np.inf)

    def _with_margin(self, support: Counts) -> Floats:
        return self.at_least + _MARGIN_IN_STANDARD_ERRORS * np.sqrt(self.at_least * (1 - self.at_least) / support)

    def _metrics(self, counts: Counts) -> tuple[Floats, Floats, Counts]:
        """Return the constrained metric, the other one, and the `support`."""
        _, positives, matches, hits = counts.T
        positives = np.maximum(positives, 1)
        matches = np.maximum(matches, 1)
        if self.figure == "recall":
            return hits / positives, hits / matches, positives
        return hits / matches, hits / positives, matches
