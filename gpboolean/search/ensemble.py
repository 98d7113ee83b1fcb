"""A rule ensemble: sparse softmax weights on rules, kept fitted as rules come, change and go."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from gpboolean.gp.inverted_index import Csr, Ids
from gpboolean.gp.jit import kernel, subroutine
from gpboolean.search.logistic import SoftmaxState, add_feature, fit_intercepts, update_intercept, update_weight
from gpboolean.utils.arrays import Floats, Indices

L2 = 0.5
#: The L1 penalty that a rule's weight for a class other than its own must overcome to become non-zero.
L1_TO_ENTER = 3.0
#: Once in, it is shrunk less, as in the relaxed lasso: the selection needs the penalty, and the size does not.
L1_TO_STAY = 0.5
#: Smaller weights for other classes are not worth a reader's time.
MIN_WEIGHT = 0.2

# The Newton steps that a rule's weights get when its matches change.
_STEPS = 4
# Offsets may leave a class far behind, and a step is at most 1.
_INTERCEPT_STEPS_WITH_OFFSETS = 30


@dataclass(eq=False)
class Member:
    """A rule's own class, the documents that it matches (each as often as it counts), and its weight for each class."""

    label: int
    rows: Ids
    weights: Floats

    @property
    def own_weight(self) -> float:
        """Its weight for its own class."""
        return self.weights[self.label]


class RuleEnsemble:
    """A softmax regression on rules. With two classes, each rule has a weight for its own class alone.

    Parameters
    ----------
    targets : ndarray of shape (classes, documents)
        The probabilities to learn.
    weights : ndarray of shape (documents,)
        The sample weights.
    offsets : ndarray of shape (documents, classes), optional
        A part of the scores that is fixed.
    """

    def __init__(self, targets: Floats, weights: Floats, offsets: Floats | None = None) -> None:
        self.state = SoftmaxState.initial(targets, weights)
        self.members: list[Member] = []
        self.intercepts = np.zeros(len(targets))
        if offsets is not None:
            self.state.odds[:] = softmax(offsets, axis=1).T
            self.state.normalise()
        fit_intercepts(self.state, self.intercepts, 8 if offsets is None else _INTERCEPT_STEPS_WITH_OFFSETS)

    def labels(self) -> list[int]:
        """Return each rule's own class."""
        return [member.label for member in self.members]

    def weights(self) -> Floats:
        """Return the weights, as rules by classes."""
        return np.array([member.weights for member in self.members]).reshape(-1, len(self.intercepts))

    def add(self, label: int, rows: Ids, initial_weights: Floats | None = None) -> Member:
        """Add a rule and fit its weights. Given `initial_weights`, those that are zero stay so."""
        weights = np.zeros(len(self.intercepts)) if initial_weights is None else initial_weights.copy()
        member = Member(label, np.zeros(0, np.int32), weights)
        self.members.append(member)
        self.attach(member, rows, try_zeros=initial_weights is None)
        return member

    def detach(self, member: Member) -> None:
        """Take a rule's weights off the scores. Follow this with `attach` or `remove`."""
        add_feature(self.state, member.rows, member.weights, -1.0)

    def attach(self, member: Member, rows: Ids, try_zeros: bool = False) -> None:
        """Add a detached rule's weights to the scores of the `rows` that it matches, and refit it if those changed."""
        add_feature(self.state, rows, member.weights, 1.0)
        if not np.array_equal(rows, member.rows):
            member.rows = rows
            _fit_one(self.state, rows, member.label, member.weights, self.intercepts, try_zeros)

    def remove(self, member: Member) -> None:
        """Forget a detached rule."""
        self.members.remove(member)

    def refit(self, sweeps: int, try_zeros: bool = False) -> None:
        """Improve all the weights. Zero weights are tried again only with `try_zeros`, which costs far more."""
        if sweeps:
            weights = self.weights()
            rows_of = Csr.from_rows([member.rows for member in self.members])
            labels = np.array(self.labels(), np.int64)
            _fit_all(self.state, rows_of, labels, weights, self.intercepts, sweeps, try_zeros)
            for member, row in zip(self.members, weights, strict=True):
                member.weights = row
        self.state.normalise()

    def finish(self, try_zeros: bool = True) -> None:
        """Fit the weights to the end, without the small ones for other classes."""
        for _ in range(4):
            self.refit(sweeps=3, try_zeros=try_zeros)
        self.drop_small_weights()
        self.refit(sweeps=15)

    def drop_small_weights(self) -> None:
        """Set each rule's small weights for other classes to zero."""
        weights = self.weights()
        small = weights * (np.abs(weights) < MIN_WEIGHT)
        small[range(len(weights)), self.labels()] = 0.0
        for index in np.flatnonzero(small.any(axis=1)):
            member = self.members[index]
            add_feature(self.state, member.rows, small[index], -1.0)
            member.weights -= small[index]


def fit_weights(
    values: Iterable[NDArray[Any]],
    labels: Iterable[int],
    targets: Floats,
    sample_weight: Floats,
    initial_weights: Floats | None = None,
    offsets: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Fit fixed rules, given each one's flags or counts, and its class. Return their weights, and the intercepts.

    The weights are rules by classes, and those that are zero in `initial_weights` stay so.
    """
    ensemble = RuleEnsemble(targets, sample_weight, offsets)
    for index, (counts, label) in enumerate(zip(values, labels, strict=True)):
        rows = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        ensemble.add(label, rows, None if initial_weights is None else initial_weights[index])
    ensemble.finish(try_zeros=initial_weights is None)
    return ensemble.weights(), ensemble.intercepts - ensemble.intercepts.mean()


@kernel
def _fit_one(state: SoftmaxState, rows: Ids, own: int, weights: Floats, intercepts: Floats, try_zeros: bool) -> None:
    """Improve one rule's weights and its class's intercept. With `try_zeros`, one more step tries its zero weights."""
    for step in range(_STEPS + try_zeros):
        _update_rule(state, rows, own, weights, step == _STEPS)
        if step % 2:
            intercepts[own] = update_intercept(state, own, intercepts[own])


@kernel
def _fit_all(
    state: SoftmaxState,
    rows_of: Csr,
    labels: Indices,
    weights: Floats,
    intercepts: Floats,
    sweeps: int,
    try_zeros: bool,
) -> None:
    for sweep in range(sweeps):
        for rule in range(len(labels)):
            rows = rows_of.indices[rows_of.indptr[rule] : rows_of.indptr[rule + 1]]
            _update_rule(state, rows, labels[rule], weights[rule], try_zeros and sweep == 0)
        for label in range(len(intercepts)):
            intercepts[label] = update_intercept(state, label, intercepts[label])


@subroutine
def _update_rule(state: SoftmaxState, rows: Ids, own: int, weights: Floats, try_zeros: bool) -> None:
    """Take one step on a rule's weight for its `own` class, on its other weights, and perhaps on the zero ones."""
    for label in range(len(weights)):
        if label == own:
            l1 = 0.0
        elif weights[label] != 0:
            l1 = L1_TO_STAY
        elif try_zeros and len(weights) > 2:
            l1 = L1_TO_ENTER
        else:
            continue
        weights[label] = update_weight(state, rows, label, weights[label], l1, L2)
