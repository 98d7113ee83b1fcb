"""The sample of a large corpus that a search reads, and what still learns from all the documents."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.estimators.task import Task
from gpboolean.estimators.vote import Vote
from gpboolean.model.base import RuleValues
from gpboolean.search.boosted.settings import SETTINGS
from gpboolean.search.ensemble import fit_weights
from gpboolean.search.logistic import one_hot
from gpboolean.search.online import OnlineRegression, online_variances
from gpboolean.search.teacher import Teacher, effective_weights
from gpboolean.text.matcher import TermMatcher
from gpboolean.text.token_table import BATCH_DOCUMENTS
from gpboolean.text.vectorizer import to_matrix
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.progress import advance


class Sample(NamedTuple):
    """A `task` on some `rows` of a `whole` one, weighted so that each class counts as it does there."""

    task: Task
    rows: Indices
    whole: Task

    @property
    def is_whole(self) -> bool:
        """Whether the corpus was small enough to take no sample."""
        return self.task is self.whole

    def topped_up_texts(self) -> list[str]:
        """Return the sample's texts and others, up to its limit on characters. Short texts have few words each."""
        others = np.delete(np.arange(len(self.whole.y)), self.rows)
        drawn = [self.whole.texts[row] for row in np.random.default_rng(0).permutation(others).tolist()]
        room = SETTINGS.max_characters - sum(map(len, self.task.texts))
        return self.task.texts + drawn[: np.searchsorted(np.cumsum(list(map(len, drawn))), room)]


class OnlineFit(NamedTuple):
    """A teacher, its scores for some documents before it had seen them, and whether a deadline ended its pass."""

    teacher: Teacher
    unseen_scores: Floats
    cut_short: bool


def search_sample(task: Task, seed: int) -> Sample:
    """Take the task itself if it is small enough. Otherwise subsample its large classes, and weight them up."""
    whole = Sample(task, np.arange(len(task.y)), task)
    budget = document_budget(task.texts, task.y.max() + 1)
    if len(task.texts) <= budget:
        return whole
    members = [np.flatnonzero((task.y == label) & (task.weights > 0)) for label in np.unique(task.y)]
    # From the smallest up, a class is taken whole while it fits in an equal share of the budget that is left.
    for done, size in enumerate(sorted(map(len, members))):
        limit = budget // (len(members) - done)
        if limit < size:
            break
        budget -= size
    limit = max(limit, SETTINGS.min_documents_per_class)
    random = np.random.default_rng(seed)
    rows = np.sort(np.concatenate([random.choice(own, min(len(own), limit), replace=False) for own in members]))
    if len(rows) == len(task.y):
        return whole
    sampled = task.take(rows)
    class_totals = np.bincount(task.y, task.weights)[sampled.y]
    sampled.weights[:] *= class_totals / np.bincount(sampled.y, sampled.weights)[sampled.y]
    return Sample(sampled, rows, task)


def document_budget(texts: list[str], n_classes: int) -> int:
    """Return the most texts like these that a search reads."""
    mean_length = max(1.0, sum(map(len, texts)) / len(texts))
    return int(min(SETTINGS.max_documents, SETTINGS.max_characters / mean_length, SETTINGS.max_cells / n_classes))


def teacher_of_all(
    sample: Sample, matrix: sparse.csr_matrix, matcher: TermMatcher, term_costs: Floats, tested: Indices
) -> OnlineFit:
    """Fit a teacher to all the documents, a block at a time, until the deadline.

    `matrix` is what the matcher finds in the sample. Its `tested` rows, and the documents related to them, come last.
    """
    whole = sample.whole
    weights = effective_weights(whole.weights)
    sampled_weights = one_hot(sample.task.y, len(whole.labels)) * effective_weights(sample.task.weights)
    variances = online_variances(matrix, sampled_weights, term_costs)
    class_weights = np.bincount(whole.y, weights, len(whole.labels)).astype(float)
    regression = OnlineRegression(variances, class_weights)
    n_done = 0

    def learn(rows: Indices) -> None:
        nonlocal n_done
        for block in _blocks(rows, min(len(sample.rows), BATCH_DOCUMENTS)):
            if n_done and out_of_time():
                return
            batches = matcher.batches([whole.texts[row] for row in block.tolist()])
            regression.update(to_matrix(matcher, batches), whole.y[block], weights[block])
            n_done += len(block)
            advance("Learning from all the documents", n_done, len(whole.y))

    comes_last = whole.related_to(sample.rows[tested])
    learn(np.flatnonzero(~comes_last))
    scores = regression.teacher().scores(matrix[tested])
    learn(np.flatnonzero(comes_last))
    return OnlineFit(regression.teacher(), scores, cut_short=n_done < len(whole.y))


def _blocks(rows: Indices, max_size: int) -> Iterator[Indices]:
    """Share the rows out at random, since a file may be sorted by label or by date."""
    if len(rows):
        yield from np.array_split(np.random.default_rng(0).permutation(rows), ceil(len(rows) / max_size))


def refit_to_all(vote: Vote, sample: Sample, values: RuleValues) -> Vote:
    """Fit a vote's non-zero weights to all the documents, given the rules' values on them.

    The rules were chosen to fit the sample's labels, so those would make the weights too large. As far as a document's
    weight went into the sample, it takes the vote's own probabilities for its label.
    """
    whole = sample.whole
    targets = one_hot(whole.y, len(whole.labels))
    inflation = sample.task.weights / whole.weights[sample.rows]
    so_far = Teacher(vote.weights, vote.intercepts)
    sampled_values = sparse.csr_matrix(values[sample.rows])
    targets[:, sample.rows] = so_far.soft_labels(sampled_values, targets[:, sample.rows], inflation / inflation.max())
    sample_weight = whole.weights / whole.weights.mean()
    weights, intercepts = fit_weights(values.T, vote.classes, targets, sample_weight, initial_weights=vote.weights)
    return vote._replace(weights=weights, intercepts=intercepts)
