"""Useful terms that fit no concept, each with a weight of its own."""

from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np

from gpboolean.search.concepts.problem import Problem
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.search.concepts.student import Student, make_student
from gpboolean.search.ensemble import Member
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.progress import tracked

# Fewer show nothing, and then a model with no term would be of no use.
_MIN_VALIDATION_DOCUMENTS = 30


def add_other_terms(student: Student, taken: Sequence[int], limit: int) -> Iterator[dict[Member, int]]:
    """Add the terms that gain most, in growing steps up to the `limit`. After each, yield the columns of all so far."""
    ensemble = student.ensemble
    added: dict[Member, int] = {}
    for step in range(1, SETTINGS.other_term_steps + 1):
        offers = []
        for pool in student.pools.values():
            gains = pool.derivatives(ensemble.state).gains()
            is_offered = (gains > SETTINGS.other_term_penalty) & ~np.isin(pool.columns, [*taken, *added.values()])
            offers += [(gains[term], pool.label, term) for term in np.flatnonzero(is_offered)]
        goal = ceil(limit * (step / SETTINGS.other_term_steps) ** 2)
        for gain, label, term in sorted(offers, reverse=True):
            if len(added) == goal:
                break
            pool = student.pools[label]
            rows = pool.rows(np.array([term]))
            # A word and its phrase may both have been offered for the same documents.
            if pool.gain_on(ensemble.state, rows) > gain / 2:
                added[ensemble.add(label, rows)] = int(pool.columns[term])
        ensemble.refit(sweeps=1)
        yield added


def validated_steps(problem: Problem, concepts: Sequence[tuple[int, Indices]], limit: int) -> int:
    """Return how many steps of `add_other_terms` the folds call for, beside their own versions of the concepts."""
    versions = [problem.versions(*concept) for concept in concepts]
    losses = []
    tested: list[int] = []
    for number, fold in enumerate(tracked("Choosing other terms", problem.folds, len(problem.folds))):
        if len(tested) >= SETTINGS.validation_documents:
            continue
        student = make_student(problem, fold.split, fold.teacher, fold.candidates)
        taken: list[int] = []
        for (label, _), own in zip(concepts, versions, strict=True):
            if columns := np.setdiff1d(own[number], taken).tolist():
                pool = student.pools[label]
                student.ensemble.add(label, pool.rows(np.flatnonzero(np.isin(pool.columns, columns))))
                taken += columns
        student.ensemble.refit(sweeps=3)
        losses.append([student.test_losses(), *(student.test_losses() for _ in add_other_terms(student, taken, limit))])
        tested += fold.split.test.tolist()
    if len(tested) < _MIN_VALIDATION_DOCUMENTS:
        return SETTINGS.other_term_steps
    return _fewest_steps(np.hstack(losses), problem.data.weights[tested])


def _fewest_steps(losses: Floats, weights: Floats) -> int:
    """Return the first row of `losses`, which are steps by validation documents, that is about as good as the best."""
    shares = weights / weights.sum()
    excess = losses - losses[(losses @ shares).argmin()]
    means = excess @ shares
    errors = np.sqrt((excess - means[:, None]) ** 2 @ shares**2)
    return int(np.argmax(means <= SETTINGS.tolerance * errors))
