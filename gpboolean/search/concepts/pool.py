"""A label's candidates as the search works on them, and what each would take off the loss."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.gp.inverted_index import Ids
from gpboolean.gp.jit import kernel
from gpboolean.search.ensemble import L2
from gpboolean.search.logistic import SoftmaxState, feature_derivatives, intercept_derivatives
from gpboolean.utils.arrays import Flags, Floats, Indices

_NEWTON_STEPS = 7
_MAX_STEP = 1.5
# No Newton step from even odds is longer than 2.
_DECISIVE_STEP = 2.5


class Derivatives(NamedTuple):
    """For some terms: the gradient and the Hessian of a weight on each, and its penalty.

    They are added up over a concept, which leaves out that its terms may meet in a text.
    """

    gradients: Floats
    hessians: Floats
    penalties: Floats

    def take(self, places: Indices) -> "Derivatives":
        """Return those of some of the terms."""
        return Derivatives(self.gradients[places], self.hessians[places], self.penalties[places])

    @property
    def are_decisive(self) -> Flags:
        """Whether each term's own weight would be so large that its gain is underrated."""
        return self.gradients > _DECISIVE_STEP * (self.hessians + L2)

    def gains(self) -> Floats:
        """Return what each term would take off the loss with a weight of its own, less its penalty."""
        return estimated_gain(self.gradients, self.hessians) - self.penalties

    def gain(self) -> float:
        """Return what the terms would take off the loss with one weight for all, less their penalties."""
        return estimated_gain(self.gradients.sum(), self.hessians.sum()) - self.penalties.sum()


@dataclass(frozen=True, eq=False)
class Pool:
    """A label's candidate terms. Elsewhere a term is given by its place here.

    Attributes
    ----------
    label : int
    columns : ndarray
        Each term's column in the corpus's matrix.
    documents_of : sparse matrix
        Terms by the documents that the student learns from.
    penalties : ndarray
        What each term must take off the loss.
    """

    label: int
    columns: Indices
    documents_of: sparse.csr_matrix
    penalties: Floats

    def rows(self, terms: Indices) -> Ids:
        """Return the documents that have the terms, each as often as it counts."""
        indices = self.documents_of.indices
        starts = self.documents_of.indptr
        return np.sort(np.concatenate([indices[starts[term] : starts[term + 1]] for term in terms]))

    def fitted_gain(self, state: SoftmaxState, terms: Indices) -> float:
        """Return what a concept takes off the loss once its own weight and its label's intercept are fitted."""
        rows, counts = np.unique(self.rows(terms), return_counts=True)
        return _fitted_gain(state, rows, counts, self.label) - self.penalties[terms].sum()

    def gain_on(self, state: SoftmaxState, rows: Ids) -> float:
        """Return what a term that these documents have would take off the loss, with no penalty."""
        gradient, hessian = feature_derivatives(state, rows, self.label)
        return estimated_gain(gradient, hessian)

    def derivatives(self, state: SoftmaxState, terms: Indices | slice = slice(None)) -> Derivatives:
        """Return the terms' derivatives, as if the label's intercept were refitted with them."""
        gradients, hessians = state.gradients_and_hessians(self.label)
        documents_of = self.documents_of if isinstance(terms, slice) else self.documents_of[terms]
        sums = documents_of @ hessians
        shares = sums / max(hessians.sum(), 1e-9)
        return Derivatives(
            documents_of @ gradients - shares * gradients.sum(), sums * (1 - shares), self.penalties[terms]
        )


def estimated_gain(gradient: Any, hessian: Any) -> Any:
    """Estimate what a positive weight would take off the loss. This is exact for a rare label, whose Hessian grows."""
    rise = gradient * (gradient > 0)
    return (hessian + L2 + rise) * np.log1p(rise / (hessian + L2)) - rise


@kernel
def _fitted_gain(state: SoftmaxState, rows: Ids, counts: Indices, label: int) -> float:
    """Take Newton steps on a weight and a shift of the intercept. Outside `rows`, the label is taken for rare."""
    rest_gradient, rest_hessian = intercept_derivatives(state, label)
    for row in rows:
        before = state.odds[label, row] / state.totals[row]
        rest_gradient -= state.weights[row] * (state.targets[label, row] - before)
        rest_hessian -= state.weights[row] * before * (1 - before)
    rest_hessian = max(rest_hessian, 1e-6)
    weight = shift = best = 0.0
    for _ in range(_NEWTON_STEPS):
        gain = rest_gradient * shift - rest_hessian * (np.expm1(shift) - shift) - L2 * weight**2 / 2
        by_weight, by_shift = -L2 * weight, rest_gradient - rest_hessian * np.expm1(shift)
        weight_weight, weight_shift, shift_shift = L2, 0.0, rest_hessian * np.exp(shift)
        for index, row in enumerate(rows):
            change = counts[index] * weight + shift
            before = state.odds[label, row] / state.totals[row]
            growth = 1 + before * np.expm1(change)
            after = 1 - (1 - before) / growth
            error = state.weights[row] * (state.targets[label, row] - after)
            curvature = state.weights[row] * after * (1 - after)
            gain += state.weights[row] * (state.targets[label, row] * change - np.log(growth))
            by_weight += counts[index] * error
            by_shift += error
            weight_weight += counts[index] ** 2 * curvature
            weight_shift += counts[index] * curvature
            shift_shift += curvature
        best = max(best, gain)
        determinant = weight_weight * shift_shift - weight_shift**2
        weight_step = (by_weight * shift_shift - by_shift * weight_shift) / determinant
        shift_step = (by_shift * weight_weight - by_weight * weight_shift) / determinant
        scale = _MAX_STEP / max(abs(weight_step), abs(shift_step), _MAX_STEP)
        weight += scale * weight_step
        shift += scale * shift_step
        if abs(weight_step) + abs(shift_step) < 0.01:
            break
    return best
