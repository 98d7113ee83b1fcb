"""The fitness of a set of concepts: its log loss, plus penalties for incoherence and size. Lower is better.

A mutation changes a few of many documents' scores, so each function gives the change that it would make.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpboolean.gp.inverted_index import Csr, Ids
from gpboolean.gp.jit import allocating_kernel, kernel, subroutine
from gpboolean.search.ensemble import L2
from gpboolean.search.logistic import SoftmaxState, feature_derivatives, intercept_derivatives
from gpboolean.utils.arrays import Floats, Indices

_EPSILON = 1e-9


class Pool(NamedTuple):
    """One class's candidate branches, as the kernels read them.

    Attributes
    ----------
    documents_of : Csr
        The documents of the distillation set that each branch matches.
    similarities : ndarray of shape (branches, branches)
        Their cosines.
    overlaps : Csr
        For each branch, itself and those that would count the same word again.
    lengths, size_penalties : ndarray
        The number of terms in each branch, and what it must take off the loss.
    """

    documents_of: Csr
    similarities: NDArray[np.float32]
    overlaps: Csr
    lengths: Indices
    size_penalties: Floats


class Coherence(NamedTuple):
    """A branch pays ``penalty * exp(-similarity / scale)``, for its mean similarity to the rest of its concept."""

    penalty: float
    scale: float


class Slack(NamedTuple):
    """The intercepts' gradients and Hessians, from which follows what refitting them would take off the loss.

    A common term raises a score almost everywhere. It can be judged only with the intercept making up for that.
    """

    gradients: Floats
    hessians: Floats


@allocating_kernel
def measure_slack(state: SoftmaxState) -> Slack:
    """Return the intercepts' derivatives."""
    slack = Slack(np.empty(len(state.odds)), np.empty(len(state.odds)))
    for label in range(len(state.odds)):
        gradient, hessian = intercept_derivatives(state, label)
        slack.gradients[label] = gradient
        slack.hessians[label] = hessian + _EPSILON
    return slack


@allocating_kernel
def loss_reduction(state: SoftmaxState, slack: Slack, rows: Ids, change: Floats) -> tuple[float, Floats]:
    """Return how far the loss falls with this `change` to a feature's weights, and the intercepts' new gradients."""
    labels = np.flatnonzero(change)
    factors = np.exp(change[labels])
    growth = np.ones(len(labels))
    gradients = slack.gradients.copy()
    reduction = 0.0
    count = 0
    for index in range(len(rows)):
        count += 1
        for position in range(len(labels)):
            growth[position] *= factors[position]
        row = np.uint32(rows[index])
        if index + 1 < len(rows) and rows[index + 1] == row:
            continue  # The document's count is not complete yet.
        weight = state.weights[row]
        scale = 1 / state.totals[row]
        total = 1.0
        for position, label in enumerate(labels):
            total += state.odds[label, row] * scale * (growth[position] - 1)
            reduction += weight * count * change[label] * state.targets[label, row]
        total = max(total, _EPSILON)
        reduction -= weight * np.log(total)
        for position, label in enumerate(labels):
            gradients[label] -= weight * state.odds[label, row] * scale * (growth[position] / total - 1)
            growth[position] = 1.0
        count = 0
    for label in labels:
        before = slack.gradients[label]
        after = gradients[label]
        hessian = slack.hessians[label]
        # A Newton step's gain, damped since it overshoots where the intercept is far off.
        reduction += after**2 / (2 * hessian + abs(after)) - before**2 / (2 * hessian + abs(before))
    return reduction, gradients


@allocating_kernel
def newton_gain(state: SoftmaxState, rows: Ids, weights: Floats) -> float:
    """Estimate how far the loss would fall if a feature's non-zero `weights` were refitted."""
    gain = 0.0
    for label in np.flatnonzero(weights):
        gradient, hessian = feature_derivatives(state, rows, label)
        gain += gradient**2 / (2 * (hessian + L2))
    return gain


@kernel
def concept_penalty(pool: Pool, coherence: Coherence, branches: Indices) -> float:
    """Return the penalties of a concept's branches, for size and incoherence."""
    penalty = 0.0
    for branch in branches:
        total = 0.0
        for other in branches:
            if other != branch:
                total += pool.similarities[branch, other]
        penalty += pool.size_penalties[branch] + incoherence(coherence, total, len(branches) - 1)
    return penalty


@subroutine
def incoherence(coherence: Coherence, total_similarity: float, n_others: int) -> float:
    """Return a branch's penalty, given the sum of its similarities to the concept's other branches."""
    if n_others == 0:
        return 0.0
    return coherence.penalty * np.exp(-total_similarity / (n_others * coherence.scale))
