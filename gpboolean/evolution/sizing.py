"""The choice, by the trials, of how much of a boosted search to keep."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.evolution.booster import Draft
from gpboolean.evolution.searching import Outcome, Problem
from gpboolean.evolution.trees import outputs
from gpboolean.evolution.trials import Trial
from gpboolean.support.arrays import Floats
from gpboolean.validation.calibration import NEGLIGIBLE_LOSS, blend, calibrated_losses, is_worse
from gpboolean.validation.splits import Split

#: A smaller draft is taken if its validation loss is within this many standard errors of the best.
TOLERANCE = 0.5
#: A price vouches for the final draft only if pruning cost that no more than this many times what it cost any trial.
MOST_EXTRA_HARM = 2.0


class Rehearsal(NamedTuple):
    """A model fitted on a split's training side: where its rules match among all the documents, and its weights."""

    split: Split
    matches: sparse.csr_matrix
    weights: Floats
    intercepts: Floats


def validated(
    final: Outcome, trials: Sequence[Trial], matrix: sparse.csr_matrix, problem: Problem
) -> tuple[Draft, list[Rehearsal]]:
    """The final search's draft at the price that validates best, and the trials' at that price, all calibrated."""
    tables = [np.vstack(parts) for parts in zip(*(trial.scores for trial in trials), strict=True)]
    rows = np.concatenate([trial.split.test for trial in trials])
    y, weights = problem.y[rows], problem.weights[rows]
    losses = trials[0].losses if len(trials) == 1 else [calibrated_losses(table, y, weights) for table in tables]
    index = smallest_good(losses)
    while index and (_collapsed(final.drafts, trials, index) or _drops_classes(final.drafts, index)):
        index -= 1
    (factor,), shifts = blend([tables[index]], y, weights)

    def calibrated(draft: Draft) -> Draft:
        return draft._replace(weights=factor * draft.weights, intercepts=factor * draft.intercepts + shifts)

    rehearsals = []
    for trial in trials:
        draft = calibrated(trial.drafts[index])
        matches = sparse.csr_matrix(outputs([rule.nodes for rule in draft.rules], matrix))
        rehearsals.append(Rehearsal(trial.split, matches, draft.weights, draft.intercepts))
    return calibrated(final.drafts[index]), rehearsals


def smallest_good(losses: Sequence[Floats]) -> int:
    """The index of the last draft whose validation losses are about the best."""
    best = min(losses, key=np.mean)
    return max(index for index, some in enumerate(losses) if not is_worse(some, best, TOLERANCE))


def _collapsed(final: list[Draft], trials: Sequence[Trial], index: int) -> bool:
    """Whether a price cost the final search far more than the trials, as when it drops a rule that they all kept."""
    own, *others = (drafts[index].loss - drafts[0].loss for drafts in (final, *(trial.drafts for trial in trials)))
    return own > MOST_EXTRA_HARM * max(*others, NEGLIGIBLE_LOSS)


def _drops_classes(final: list[Draft], index: int) -> bool:
    """Whether a price takes the last rule from a class while another has none, so that nothing tells the two apart.

    A few validation documents cannot show what that loses.
    """
    ruled = len(set(final[index].labels))
    return ruled < len(set(final[0].labels)) and ruled < len(final[0].intercepts) - 1
