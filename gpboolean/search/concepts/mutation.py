"""The mutations of one branch: add it to a concept, drop it, move it, or put it in place of those that it overlaps.

The last of these narrows ``funny`` to ``funny AND NOT "not funny"``, and exchanges words for their prefix. A concept
counts its branches, so each mutation adds some weights to the scores of one branch's documents.
"""

from typing import NamedTuple

import numpy as np

from gpboolean.gp.inverted_index import Ids
from gpboolean.gp.jit import allocating_kernel, subroutine
from gpboolean.search.concepts.fitness import Coherence, Pool, Slack, incoherence, loss_reduction
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.search.ensemble import L2
from gpboolean.search.logistic import (
    SoftmaxState,
    add_feature,
    feature_derivatives,
    intercept_derivatives,
    update_intercept,
)
from gpboolean.utils.arrays import Floats, Indices

#: The concept of a branch that is in none.
UNUSED = -1

_MAX_DISPLACEMENT = SETTINGS.max_displacement
# The loss is corrected for intercepts that are off by up to this much. Beyond it they are refitted.
_MAX_SLACK = 0.05
# Keeps a Hessian positive for a term that nearly every document has.
_MIN_VARIATION = 0.02


class Membership(NamedTuple):
    """One class's concepts, as the kernels change them.

    Attributes
    ----------
    weights : ndarray of shape (concepts, classes)
    sizes, room : ndarray
        Each concept's number of branches, and how many more terms it may have.
    concept_of, totals : ndarray
        Each branch's concept or `UNUSED`, and the sum of its similarities to that concept's other branches.
    """

    label: int
    weights: Floats
    sizes: Indices
    room: Indices
    concept_of: Indices
    totals: Floats


@allocating_kernel
def mutate_branches(
    state: SoftmaxState, slack: Slack, intercepts: Floats, pool: Pool, coherence: Coherence, concepts: Membership
) -> Floats:
    """Try the most promising mutation of each branch in turn, and keep it if the fitness improves.

    The weights stay fixed. Return an estimate of what each unused branch would take off the loss by itself.
    """
    gains_alone = np.zeros(len(concepts.concept_of))
    for branch in range(len(gains_alone)):
        gains_alone[branch] = _mutate(state, slack, pool, coherence, concepts, branch)
        for label in range(len(intercepts)):
            if abs(slack.gradients[label]) > _MAX_SLACK * slack.hessians[label]:
                intercepts[label] = update_intercept(state, label, intercepts[label])
                slack.gradients[label] = intercept_derivatives(state, label)[0]
    return gains_alone


@allocating_kernel
def _mutate(
    state: SoftmaxState, slack: Slack, pool: Pool, coherence: Coherence, concepts: Membership, branch: int
) -> float:
    """Take out the branch or those that it overlaps, put it where it does best, and undo that if it is no gain.

    Return its gain alone, as `mutate_branches` does; that is 0 if it, or one that overlaps it, is then in a concept.
    """
    rows = _rows(pool, branch)
    overlapping = pool.overlaps.indices[pool.overlaps.indptr[branch] : pool.overlaps.indptr[branch + 1]]
    leaving = []
    for other in overlapping:
        if concepts.concept_of[other] != UNUSED:
            if len(_rows(pool, other)) > _MAX_DISPLACEMENT * len(rows):
                return 0.0
            leaving.append((np.int64(other), concepts.concept_of[other]))
    home = concepts.concept_of[branch]
    is_open = concepts.sizes > 0
    old_gradients = slack.gradients.copy()

    improvement = 0.0
    for other, concept in leaving:
        _assign(pool, concepts, other, UNUSED)
        improvement += _joining_penalties(pool, coherence, concepts, other)[concept]
        reduction, gradients = loss_reduction(state, slack, _rows(pool, other), -concepts.weights[concept])
        improvement += reduction
        _apply(state, slack, _rows(pool, other), -concepts.weights[concept], gradients)

    derivatives = np.full((len(slack.gradients), 2), np.nan)
    penalties = _joining_penalties(pool, coherence, concepts, branch)
    target = UNUSED
    best = 0.0
    for concept in range(len(penalties)):
        if is_open[concept] and pool.lengths[branch] <= concepts.room[concept]:
            estimate = _estimate_gain(state, slack, rows, concepts.weights[concept], derivatives) - penalties[concept]
            if estimate > best:
                best = estimate
                target = concept
    if target != UNUSED and target != home:
        reduction, gradients = loss_reduction(state, slack, rows, concepts.weights[target])
        if reduction - penalties[target] + min(improvement, 0.0) > 0:
            _apply(state, slack, rows, concepts.weights[target], gradients)
            _assign(pool, concepts, branch, target)
            return 0.0

    is_dropped = home != UNUSED and improvement > 0
    if is_dropped or not leaving:
        gradient, hessian = _derivatives(state, slack, rows, concepts.label, derivatives)
        return max(gradient, 0.0) ** 2 / (2 * hessian + abs(gradient) / 2 + L2)
    for other, concept in leaving:
        _apply(state, slack, _rows(pool, other), concepts.weights[concept], old_gradients)
        _assign(pool, concepts, other, concept)
    return 0.0


@allocating_kernel
def _joining_penalties(pool: Pool, coherence: Coherence, concepts: Membership, branch: int) -> Floats:
    """Return how much each concept's penalty would rise if an unused branch joined it."""
    penalties = np.full(len(concepts.sizes), pool.size_penalties[branch])
    totals = np.zeros(len(concepts.sizes))
    for other, concept in enumerate(concepts.concept_of):
        if concept != UNUSED:
            similarity = pool.similarities[branch, other]
            size = concepts.sizes[concept]
            totals[concept] += similarity
            penalties[concept] += incoherence(coherence, concepts.totals[other] + similarity, size)
            penalties[concept] -= incoherence(coherence, concepts.totals[other], size - 1)
    for concept, size in enumerate(concepts.sizes):
        penalties[concept] += incoherence(coherence, totals[concept], size)
        # A branch must lower the loss, or concepts would be padded with words that only make them look coherent.
        penalties[concept] = max(penalties[concept], pool.size_penalties[branch])
    return penalties


@subroutine
def _estimate_gain(state: SoftmaxState, slack: Slack, rows: Ids, weights: Floats, cache: Floats) -> float:
    """Return what these weights for a branch would take off the loss, to the second order."""
    gain = 0.0
    for label in range(len(weights)):
        if weights[label] != 0:
            gradient, hessian = _derivatives(state, slack, rows, label, cache)
            gain += gradient * weights[label] - hessian * weights[label] ** 2 / 2
    return gain


@subroutine
def _derivatives(state: SoftmaxState, slack: Slack, rows: Ids, label: int, cache: Floats) -> tuple[float, float]:
    """Return the gradient and the Hessian of a branch's weight for a class, with the intercept refitted."""
    if np.isnan(cache[label, 0]):
        gradient, hessian = feature_derivatives(state, rows, label)
        share = hessian / slack.hessians[label]
        cache[label, 0] = gradient - share * slack.gradients[label]
        cache[label, 1] = hessian * max(1 - share, _MIN_VARIATION)
    return cache[label, 0], cache[label, 1]


@subroutine
def _apply(state: SoftmaxState, slack: Slack, rows: Ids, change: Floats, new_gradients: Floats) -> None:
    add_feature(state, rows, change, 1.0)
    for label in range(len(new_gradients)):
        slack.gradients[label] = new_gradients[label]


@subroutine
def _assign(pool: Pool, concepts: Membership, branch: int, concept: int) -> None:
    """Put an unused branch into a concept, or make a used one `UNUSED`."""
    changed = max(concept, concepts.concept_of[branch])
    sign = -1 if concept == UNUSED else 1
    concepts.concept_of[branch] = UNUSED
    concepts.totals[branch] = 0.0
    for other in range(len(concepts.concept_of)):
        if concepts.concept_of[other] == changed:
            concepts.totals[other] += sign * pool.similarities[branch, other]
            concepts.totals[branch] += pool.similarities[branch, other]
    concepts.concept_of[branch] = concept
    concepts.sizes[changed] += sign
    concepts.room[changed] -= sign * pool.lengths[branch]


@allocating_kernel
def _rows(pool: Pool, branch: int) -> Ids:
    return pool.documents_of.indices[pool.documents_of.indptr[branch] : pool.documents_of.indptr[branch + 1]]
