"""A promise about unseen documents, and choosing the query that keeps it."""

from dataclasses import dataclass
from math import ceil, log
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gpboolean.validation.retrieval import Retrieval

#: The last axis holds the arguments of `Retrieval.from_counts`.
Counts = NDArray[np.int64]

_RISK = 0.05
#: The cross-validated figure must pass the promise by this many standard errors, since the choice favours lucky ones.
_CAUTION = 0.5
_STEPS_AN_OCTAVE = 3
_OCTAVES = {"recall": (-2, 6), "precision": (2, -5)}


@dataclass(frozen=True)
class Constraint:
    """That the `figure` will be `at_least` this on unseen documents, with the other figure as high as that allows."""

    figure: Literal["recall", "precision"]
    at_least: float

    def __str__(self) -> str:
        return f"{100 * self.at_least:g}% {self.figure}"

    @property
    def betas(self) -> tuple[float, ...]:
        """The betas to try, each giving up more of the other figure than the one before."""
        first, last = _OCTAVES[self.figure]
        return tuple(np.logspace(first, last, abs(last - first) * _STEPS_AN_OCTAVE + 1, base=2).round(3).tolist())

    @property
    def examples_needed(self) -> int | None:
        """How many trials, all of them hits, show the promise with 95% confidence; None if no number can."""
        return None if self.at_least >= 1 else ceil(log(_RISK) / log(self.at_least))

    def trials(self, figures: Retrieval) -> int:
        """The documents that the promised figure is a share of."""
        return figures.positives if self.figure == "recall" else figures.matches

    def kept_by(self, figures: Retrieval) -> bool:
        """Whether the figures reach the promise."""
        return (getattr(figures, self.figure) or 0.0) >= self.at_least

    def choose(self, training: Counts, validation: Counts) -> int:
        """The number of the beta whose query should be used.

        Parameters
        ----------
        training : array
            For each beta, its query's counts on the documents that it was learned from.
        validation : array
            For each beta, the counts on unseen documents of queries learned in the same way. If they hold no
            example, the training counts have to do.
        """
        validation = validation if validation[:, 1].any() else training
        (trained, _, _), (promised, other, trials) = self._figures(training), self._figures(validation)
        eligible = trained >= min(self.at_least, trained.max())
        margin = _CAUTION * np.sqrt(self.at_least * (1 - self.at_least) / trials)
        eligible &= promised >= np.minimum(self.at_least + margin, promised[eligible].max())
        # Of equals, the one nearest to a beta of 1 is the least likely to differ from its folds.
        return int(np.lexsort((np.abs(np.log(self.betas)), -other, ~eligible))[0])

    def _figures(self, counts: Counts) -> tuple[NDArray[np.float64], NDArray[np.float64], Counts]:
        """The promised figure, the other one, and the `trials`."""
        positives, matches, hits = np.maximum(counts[:, 1], 1), np.maximum(counts[:, 2], 1), counts[:, 3]
        trials, others = (positives, matches) if self.figure == "recall" else (matches, positives)
        return hits / trials, hits / others, trials
