"""Rules with sparse weights, kept fitted as rules come, change and go."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpboolean.gp.inverted_index import Lists
from gpboolean.gp.jit import internal, kernel
from gpboolean.search.logistic import Fit, Rows, fit_intercepts, shift, step, step_intercept
from gpboolean.utils.arrays import Floats, Indices

RIDGE = 0.5
#: What a rule's weight for a class other than its own must take off the loss, for each unit of its size.
LASSO = 3.0
#: Once in, it is held back less: the choice needs the penalty, and the size does not.
LASSO_TO_STAY = 0.5
#: Smaller weights for other classes are not worth a reader's time.
SMALLEST_WEIGHT = 0.2

_SETTLING_STEPS = 4


@dataclass(eq=False)
class Member:
    """A rule's own class, the documents that it matches, and its weight for each class."""

    label: int
    rows: Rows
    weights: Floats


class Ensemble:
    """A softmax regression on rules. With two classes, each rule has a weight for its own class alone.

    Parameters
    ----------
    targets : array
        Classes by documents: the probabilities to learn.
    weights : array
        How much each document counts.
    """

    def __init__(self, targets: Floats, weights: Floats) -> None:
        self.fit = Fit.start(np.ascontiguousarray(targets), weights)
        self.classes = len(targets)
        self.members: list[Member] = []
        self.intercepts = np.zeros(self.classes)
        fit_intercepts(self.fit, self.intercepts, 8)

    def table(self) -> Floats:
        """Rules by classes: the weights."""
        return np.array([member.weights for member in self.members]).reshape(-1, self.classes)

    def add(self, label: int, rows: Rows, weights: Floats | None = None) -> Member:
        """Add a rule and fit its weights, from zero or from those given."""
        start = np.zeros(self.classes) if weights is None else weights.copy()
        member = Member(label, np.zeros(0, np.int32), start)
        self.members.append(member)
        self.put_back(member, rows, widen=weights is None)
        return member

    def lift(self, member: Member) -> None:
        """Take a rule's votes off the scores, to be followed by `put_back` or `forget`."""
        shift(self.fit, member.rows, member.weights, -1.0)

    def forget(self, member: Member) -> None:
        """Remove a lifted rule."""
        self.members.remove(member)

    def put_back(self, member: Member, rows: Rows, widen: bool = False) -> None:
        """Put a lifted rule's votes on the documents that it now matches, and refit it with its class's intercept."""
        changed, member.rows = rows.tobytes() != member.rows.tobytes(), rows
        _settle(self.fit, rows, member.label, member.weights, self.intercepts, changed * (_SETTLING_STEPS + widen))

    def refit(self, sweeps: int, widen: bool = False) -> None:
        """Improve all the weights. Only with `widen` are zero weights tried again, which costs far more."""
        if sweeps:
            table, labels = self.table(), np.array([member.label for member in self.members], np.int64)
            matches = Lists.joining([member.rows for member in self.members])
            _refit(self.fit, matches, labels, table, self.intercepts, sweeps, widen)
            for member, weights in zip(self.members, table, strict=True):
                member.weights = weights
        self.fit.normalise()

    def thin(self) -> None:
        """Set the small weights for other classes to zero."""
        table = self.table()
        small = table * (np.abs(table) < SMALLEST_WEIGHT)
        small[range(len(table)), [member.label for member in self.members]] = 0.0
        for index in np.flatnonzero(small.any(axis=1)):
            shift(self.fit, self.members[index].rows, small[index], -1.0)
            self.members[index].weights -= small[index]


@internal
def _improve(fit: Fit, rows: Rows, own: int, weights: Floats, widen: bool) -> None:
    """One step on a rule's weight for its `own` class, on its other weights, and with `widen` on the zero ones."""
    for label in range(len(weights)):
        if label == own or weights[label] != 0 or (widen and len(weights) > 2):
            lasso = 0.0 if label == own else LASSO_TO_STAY if weights[label] != 0 else LASSO
            weights[label] = step(fit, rows, label, weights[label], lasso, RIDGE)


@kernel
def _settle(fit: Fit, rows: Rows, own: int, weights: Floats, intercepts: Floats, steps: int) -> None:
    """Add a rule's votes and improve its weights. A step past the usual ones tries its zero weights."""
    shift(fit, rows, weights, 1.0)
    for index in range(steps):
        _improve(fit, rows, own, weights, index == _SETTLING_STEPS)
        if index % 2:
            intercepts[own] = step_intercept(fit, own, intercepts[own])


@kernel
def _refit(
    fit: Fit, matches: Lists, labels: Indices, table: Floats, intercepts: Floats, sweeps: int, widen: bool
) -> None:
    for sweep in range(sweeps):
        for rule in range(len(labels)):
            rows = matches.items[matches.starts[rule] : matches.starts[rule + 1]]
            _improve(fit, rows, labels[rule], table[rule], widen and sweep == 0)
        fit_intercepts(fit, intercepts, np.int64(1))


def one_hot(y: NDArray[np.int64], classes: int) -> Floats:
    """Labels as targets: classes by documents."""
    return (np.arange(classes)[:, None] == y).astype(np.float64)


def fit_weights(
    matches: Iterable[NDArray[np.bool_]],
    labels: Iterable[int],
    targets: Floats,
    weights: Floats,
    start: Floats | None = None,
) -> tuple[Floats, Floats]:
    """The weights (rules by classes) and intercepts of fixed rules. Weights that are zero in `start` stay so."""
    ensemble = Ensemble(targets, weights / weights.mean())
    for index, (flags, label) in enumerate(zip(matches, labels, strict=True)):
        ensemble.add(label, np.flatnonzero(flags).astype(np.int32), None if start is None else start[index])
    for _ in range(4):
        ensemble.refit(3, widen=start is None)
    ensemble.thin()
    ensemble.refit(15)
    return ensemble.table(), ensemble.intercepts - ensemble.intercepts.mean()
