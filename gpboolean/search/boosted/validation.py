"""The final boosted search, and the trials beside it that show how it does on documents that it has not seen."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.gp.trees import outputs
from gpboolean.search.boosted.boosting import Draft, Outcome, Plan, Problem, draft_scores, search
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.deadline import Deadline, current_deadline
from gpboolean.utils.parallel import Task, Workers
from gpboolean.utils.progress import SearchStage
from gpboolean.validation.calibration import NEGLIGIBLE_LOSS, blend, calibrated_losses, is_worse
from gpboolean.validation.splits import Split, folds, number

#: The teacher is set aside if a search without it is better by this many standard errors, and by this share of the
#: loss. On many documents the first is soon passed, since two seeds of one search differ by a few percent.
CLEAR_MARGIN, CLEAR_SHARE = 2.0, 0.05
#: A trial's figures are as unsure as its small classes', so the largest counts for at most this many times the rest.
MAX_DOMINANCE = 2

_TRIAL = "Choosing the model's size, trial {}"


class Trial(NamedTuple):
    """A search on a split's training side: its drafts, and the scores and losses of each on the test side."""

    split: Split
    drafts: list[Draft]
    scores: list[Floats]
    losses: list[Floats]


def usable_splits(
    matrix: sparse.csr_matrix, problem: Problem, splits: Iterable[Split] | None, documents: int, seed: int
) -> list[Split]:
    """The first splits, until they test that many documents. By default, fifths that keep equal rows together."""
    if splits is None:
        fingerprints = matrix @ np.random.default_rng(0).random(matrix.shape[1])
        splits = folds(problem.y.tolist(), 5, seed, number(fingerprints.tolist()))
    chosen: list[Split] = []
    for sides in splits:
        if _evidence(problem, chosen) >= documents:
            break
        train, test = (rows[problem.weights[rows] > 0] for rows in map(np.asarray, sides))
        # A search that never saw a class says nothing about the final one, which sees them all.
        test = test[np.isin(problem.y[test], problem.y[train])]
        if len(test) and np.ptp(problem.y[train]):
            chosen.append(Split(train, test))
    return chosen


def _evidence(problem: Problem, splits: list[Split]) -> int:
    """How many documents the splits test, where those of a dominant class count only up to a limit."""
    sizes = np.zeros(problem.classes, np.int64)
    for _, test in splits:
        sizes += np.bincount(problem.y[test], minlength=problem.classes)
    others = sizes.sum() - sizes.max()
    return int(others + min(sizes.max(), MAX_DOMINANCE * others))


def run_searches(
    matrix: sparse.csr_matrix, problem: Problem, splits: list[Split], seed: int, n_jobs: int | None
) -> tuple[Outcome, list[Trial]]:
    """The search on all the documents, and a trial on each split; no trials if the time ran out.

    The teacher is linear, so it hides any class that depends on how words combine. The first split is therefore also
    tried without it, and if that is clearly better, so is everything else.
    """
    deadline = current_deadline()
    tasks: list[Task] = [
        (Plan(np.flatnonzero(problem.weights), True, SearchStage("Evolving rules"), seed), None, deadline)
    ]
    tasks += [
        (Plan(train, True, _TRIAL.format(n), seed + n), test, deadline) for n, (train, test) in enumerate(splits, 1)
    ]
    untaught = [(plan._replace(taught=False), test, deadline) for plan, test, _ in tasks]
    with Workers((matrix, problem), n_jobs) as workers:
        if not splits or not problem.mixed:
            results = list(workers.map(_run, tasks))
        else:
            plan, test, _ = untaught.pop(1)
            check = plan._replace(stage=_TRIAL.format(len(tasks))), test, deadline
            *results, rival = list(workers.map(_run, [*tasks, check]))
            if not deadline.passed and teacher_misleads(results[1].losses, rival.losses):
                results = list(workers.map(_run, untaught))
                results.insert(1, rival)
    return results[0], [] if deadline.passed else results[1:]


def teacher_misleads(taught: list[Floats], untaught: list[Floats]) -> bool:
    """Whether the best draft on the labels alone is clearly better than the teacher's best, given their losses."""
    losses, rival = min(taught, key=np.mean), min(untaught, key=np.mean)
    return is_worse(losses, rival, CLEAR_MARGIN) and rival.mean() < (1 - CLEAR_SHARE) * losses.mean()


def _run(
    matrix: sparse.csr_matrix, problem: Problem, plan: Plan, test: Indices | None, deadline: Deadline
) -> Outcome | Trial | None:
    """The final search if there is nothing to `test`, or else a trial, which is of no use once the time is up."""
    if test is None:
        return search(matrix, problem, plan, deadline, to_read=True)
    if deadline.passed:
        return None
    drafts = search(matrix, problem, plan, deadline, to_read=False).drafts
    scores = draft_scores(drafts, matrix[test])
    losses = [calibrated_losses(table, problem.y[test], problem.weights[test]) for table in scores]
    return Trial(Split(plan.rows, test), drafts, scores, losses)


#: A smaller draft is taken if its validation loss is within this many standard errors of the best.
TOLERANCE = 0.5
#: A price vouches for the final draft only if pruning cost that no more than this many times what it cost any trial.
MAX_EXTRA_HARM = 2.0


class OutOfFoldModel(NamedTuple):
    """A model fitted on a split's training side: where its rules match among all the documents, and its weights."""

    split: Split
    matches: sparse.csr_matrix
    weights: Floats
    intercepts: Floats


def validated(
    final: Outcome, trials: Sequence[Trial], matrix: sparse.csr_matrix, problem: Problem
) -> tuple[Draft, list[OutOfFoldModel]]:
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
        rehearsals.append(OutOfFoldModel(trial.split, matches, draft.weights, draft.intercepts))
    return calibrated(final.drafts[index]), rehearsals


def smallest_good(losses: Sequence[Floats]) -> int:
    """The index of the last draft whose validation losses are about the best."""
    best = min(losses, key=np.mean)
    return max(index for index, some in enumerate(losses) if not is_worse(some, best, TOLERANCE))


def _collapsed(final: list[Draft], trials: Sequence[Trial], index: int) -> bool:
    """Whether a price cost the final search far more than the trials, as when it drops a rule that they all kept."""
    own, *others = (drafts[index].loss - drafts[0].loss for drafts in (final, *(trial.drafts for trial in trials)))
    return own > MAX_EXTRA_HARM * max(*others, NEGLIGIBLE_LOSS)


def _drops_classes(final: list[Draft], index: int) -> bool:
    """Whether a price takes the last rule from a class while another has none, so that nothing tells the two apart.

    A few validation documents cannot show what that loses.
    """
    ruled = len(set(final[index].labels))
    return ruled < len(set(final[0].labels)) and ruled < len(final[0].intercepts) - 1
