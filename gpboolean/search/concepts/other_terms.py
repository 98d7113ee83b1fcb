"""Useful terms that fit no concept, each with a weight of its own."""

from collections.abc import Collection, Iterator
from itertools import islice
from math import ceil

import numpy as np

from gpboolean.search.concepts.problem import Problem
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.search.concepts.student import Student, make_student
from gpboolean.search.ensemble import Member
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.progress import tracked


def add_other_terms(problem: Problem, student: Student, taken: Indices, limit: int) -> dict[Member, int]:
    """Add as few terms as validation allows beside the concepts, which have `taken` some. Return each one's column."""
    if problem.signal_left(taken) < SETTINGS.min_other_terms_z:
        return {}
    in_concepts = set(taken.tolist())
    steps = _steps(student, limit, excluded=in_concepts)
    return next(islice(steps, _validated_step(problem, in_concepts, limit), None))


def _steps(
    student: Student, limit: int, excluded: Collection[int] = (), uncounted: Collection[int] = ()
) -> Iterator[dict[Member, int]]:
    """Add the terms that gain most, in growing steps from none to the `limit`. After each, yield all so far."""
    ensemble = student.ensemble
    added: dict[Member, int] = {}
    count = 0
    for step in range(SETTINGS.other_term_steps + 1):
        goal = ceil(limit * (step / SETTINGS.other_term_steps) ** 2)
        offers = []
        for pool in student.pools.values():
            gains = pool.derivatives(ensemble.state).gains()
            is_offered = (gains > 0) & ~np.isin(pool.columns, [*excluded, *added.values()])
            offers += [(gains[term], pool.label, term) for term in np.flatnonzero(is_offered)]
        for gain, label, term in sorted(offers, reverse=True):
            pool = student.pools[label]
            column = int(pool.columns[term])
            if count == goal and column not in uncounted:
                break
            rows = pool.rows(np.array([term]))
            # A word and its phrase may both have been offered for the same documents.
            if pool.gain_on(ensemble.state, rows) > gain / 2:
                added[ensemble.add(label, rows)] = column
                count += column not in uncounted
        ensemble.refit(sweeps=1)
        yield added


def _validated_step(problem: Problem, in_concepts: set[int], limit: int) -> int:
    """Return the first step that the folds show to be as good as the last.

    The concepts were kept for doing well on the folds, so what they leave would do too badly there. A fold therefore
    picks all its terms by itself, and those that are in a concept are only left out of the count.
    """
    losses = []
    tested: list[int] = []
    for fold in tracked("Choosing other terms", problem.folds, len(problem.folds)):
        if len(tested) < SETTINGS.validation_documents and not out_of_time():
            student = make_student(problem, fold.split, fold.teacher, fold.candidates)
            losses.append([student.test_losses() for _ in _steps(student, limit, uncounted=in_concepts)])
            tested += fold.split.test.tolist()
    if not tested:
        return SETTINGS.other_term_steps
    return _first_as_good(np.hstack(losses), problem.data.weights[tested])


def _first_as_good(losses: Floats, weights: Floats) -> int:
    """Return the first row of `losses`, which are steps by documents, whose mean is surely not above the last's."""
    shares = weights / weights.sum()
    excess = losses - losses[-1]
    means = excess @ shares
    errors = np.sqrt((excess - means[:, None]) ** 2 @ shares**2)
    return int(np.argmax(means + errors <= SETTINGS.tolerance))
