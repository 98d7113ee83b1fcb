"""From the trials to each label's query and its held-out figures."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpboolean.estimators.query_task import QueryTask
from gpboolean.estimators.query_trials import Trial, Trials
from gpboolean.model.base import Model
from gpboolean.model.outcomes import predict_outcomes, single_truth
from gpboolean.model.records import QueryStatistics, SizeStatistics
from gpboolean.search.query.dataset import Flags
from gpboolean.search.query.evolution import Plan
from gpboolean.utils.labels import Label, rest_label
from gpboolean.validation.metrics import Scores, score
from gpboolean.validation.operating_point import Constraint
from gpboolean.validation.retrieval import Retrieval


def choose_step(promise: Constraint | None, trial: Trial, others: Sequence[Trial], size: int = 0) -> int:
    """Which of a trial's betas to use at one of its sizes, judging by the test sides of the `others`."""
    if promise is None:
        return 0
    validation = sum((other.testing[:, size] for other in others), np.zeros_like(trial.testing[:, size]))
    return promise.choose(trial.training[:, size], validation)


def query_figures(
    label: Label, task: QueryTask, trials: Trials, plan: Plan, promise: Constraint | None
) -> QueryStatistics:
    """The beta chosen for a label, and how such queries did on the folds."""
    folds = trials.folds[label]
    step = choose_step(promise, trials.final[label], folds)
    figures = QueryStatistics(label, plan.betas[step], Retrieval.from_counts(*trials.final[label].training[step, 0]))
    if not folds:
        return figures
    sizes = []
    for size, limit in enumerate(plan.sizes):
        chosen = list(_own_steps(promise, folds, size))
        terms = np.mean([(fold.trees[step][size] >= 0).sum() for fold, step in chosen])
        counts = np.sum([fold.testing[step, size] for fold, step in chosen], axis=0)
        sizes.append(SizeStatistics(limit, float(terms), Retrieval.from_counts(*counts)))
    rows = np.concatenate([split.test for split in trials.splits])
    matched = np.concatenate([fold.matched(step) for fold, step in _own_steps(promise, folds)])
    figures = _with_held_out(figures, matched, task.wanted(label)[rows], task.incomplete[rows])
    return replace(figures, sizes=tuple(reversed(sizes)))


def routing_scores(task: QueryTask, trials: Trials, promise: Constraint | None) -> Scores | None:
    """The scores of the labels that the folds' queries give to the documents that they did not see."""
    if not trials.splits:
        return None
    rows = np.concatenate([split.test for split in trials.splits]).tolist()
    rest = None if task.target is None else rest_label(task.labels, task.target)
    predicted, highest = np.full(len(rows), rest, dtype=object), np.zeros(len(rows))
    for label, folds in trials.folds.items():
        votes = [fold.matched(step) * precision_of(fold, step) for fold, step in _own_steps(promise, folds)]
        vote = np.concatenate(votes)
        predicted[vote > highest], highest = label, np.maximum(highest, vote)
    return score(single_truth([task.sets[row] for row in rows], predicted.tolist()), predicted.tolist())


def precision_of(trial: Trial, step: int) -> float:
    """The training precision of a trial's largest query, which is its weight."""
    return round(Retrieval.from_counts(*trial.training[step, 0]).precision or 0.0, 6)


def tested_on(model: Model, texts: Iterable[str], labels: Sequence[Any], incomplete: ArrayLike, name: str) -> Model:
    """The query model with its held-out figures taken on these documents. Its table of sizes stays as it is."""
    outcomes = predict_outcomes(model, texts, labels)
    fired = {entry.label: outcomes.fired[:, index] for index, entry in enumerate(model.rules)}
    queries = []
    for figures in model.training.queries:
        wanted = np.array([figures.label in some for some in outcomes.sets])
        matched = fired.get(figures.label, np.zeros_like(wanted))
        queries.append(_with_held_out(figures, matched, wanted, np.asarray(incomplete, dtype=bool)))
    training = replace(model.training, queries=tuple(queries), held_out=outcomes.scores, held_out_on=name)
    return replace(model, training=training)


def _own_steps(promise: Constraint | None, folds: list[Trial], size: int = 0) -> Iterator[tuple[Trial, int]]:
    """Each fold with the beta that the other folds choose. Its own results would make any promise look kept."""
    for fold in folds:
        yield fold, choose_step(promise, fold, [other for other in folds if other is not fold], size)


def _with_held_out(figures: QueryStatistics, matched: Flags, wanted: Flags, incomplete: Flags) -> QueryStatistics:
    partial = Retrieval.of(matched[incomplete], wanted[incomplete]) if incomplete.any() else None
    return replace(figures, held_out=Retrieval.of(matched, wanted), incomplete=partial)
