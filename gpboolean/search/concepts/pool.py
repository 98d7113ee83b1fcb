"""A label's candidates as the search works on them, and what each would take off the loss."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.gp.inverted_index import Ids
from gpboolean.search.ensemble import L2
from gpboolean.search.logistic import SoftmaxState, feature_derivatives
from gpboolean.utils.arrays import Floats, Indices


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

    def gains(self) -> Floats:
        """Return what each term would take off the loss with a weight of its own, less its penalty."""
        return newton_gain(self.gradients, self.hessians) - self.penalties

    def gain(self) -> float:
        """Return what the terms would take off the loss with one weight for all, less their penalties."""
        return newton_gain(self.gradients.sum(), self.hessians.sum()) - self.penalties.sum()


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

    def gain_on(self, state: SoftmaxState, rows: Ids) -> float:
        """Return what a term that these documents have would take off the loss, with no penalty."""
        gradient, hessian = feature_derivatives(state, rows, self.label)
        return newton_gain(gradient, hessian)

    def derivatives(self, state: SoftmaxState, terms: Indices | slice = slice(None)) -> Derivatives:
        """Return the terms' derivatives, as if the label's intercept were refitted with them."""
        gradients, hessians = state.gradients_and_hessians(self.label)
        documents_of = self.documents_of if isinstance(terms, slice) else self.documents_of[terms]
        sums = documents_of @ hessians
        shares = sums / max(hessians.sum(), 1e-9)
        return Derivatives(
            documents_of @ gradients - shares * gradients.sum(), sums * (1 - shares), self.penalties[terms]
        )


def newton_gain(gradient: Any, hessian: Any) -> Any:
    """Estimate a Newton step's gain. The Hessian of a rare label grows along the step, by a third of the gradient."""
    rise = gradient * (gradient > 0)
    return rise**2 / (2 * (hessian + rise / 3 + L2))
