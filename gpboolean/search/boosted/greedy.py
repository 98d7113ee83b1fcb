"""The greedy start of a rule: an OR-list grown by Newton gain."""

import numpy as np

from gpboolean.gp.inverted_index import Csr, Ids, matvec, row_dot, top_k
from gpboolean.gp.jit import kernel, subroutine
from gpboolean.gp.trees import OR, Tree
from gpboolean.search.boosted.settings import SETTINGS
from gpboolean.utils.arrays import Floats

_L2 = SETTINGS.greedy_l2  # Kernels can read a number, but not a dataclass.


def greedy_or_list(
    documents_of: Csr, gradients: Floats, hessians: Floats, penalties: Floats, max_terms: int
) -> tuple[Tree, float]:
    """Add the term with the best penalised gain, while that is positive. Return the tree and its penalised gain.

    The tree may be empty. `gradients` must be centred, and they and the `hessians` are overwritten.
    """
    # The mean Hessian is near enough to rank by, and saves a pass over all the postings.
    term_hessians = np.diff(documents_of.indptr) * hessians.mean()
    gains_alone = matvec(documents_of, gradients).clip(0) ** 2 / (term_hessians + _L2)
    candidates = top_k(gains_alone / penalties.clip(1e-9), max(SETTINGS.greedy_terms, 2 * max_terms))
    picks, gain = _lazy_greedy(documents_of, candidates, gradients, hessians, penalties[candidates], max_terms)
    terms = candidates[picks]
    nodes = []
    for term in terms[:-1]:
        nodes += [OR, term]
    return np.array([*nodes, *terms[-1:]], dtype=np.int32), gain - penalties[terms].sum()


@kernel
def _lazy_greedy(
    documents_of: Csr, candidates: Ids, gradients: Floats, hessians: Floats, penalties: Floats, max_terms: int
) -> tuple[Ids, float]:
    """Pick candidates. A candidate's sums over the unmatched documents are updated only when it looks the best."""
    term_gradients = np.empty(len(candidates))
    term_hessians = np.empty(len(candidates))
    for index, term in enumerate(candidates):
        term_gradients[index] = row_dot(documents_of, term, gradients)
        term_hessians[index] = row_dot(documents_of, term, hessians)
    size_when_summed = np.zeros(len(candidates), np.int64)
    total_hessian = hessians.sum()
    picks = np.empty(max_terms, np.int32)
    size = 0
    gradient = hessian = 0.0
    while size < max_terms:
        best = -1
        best_gain = _newton_gain(gradient, hessian, total_hessian) + 1e-9
        for index in range(len(candidates)):
            gain = _newton_gain(gradient + term_gradients[index], hessian + term_hessians[index], total_hessian)
            if gain - penalties[index] > best_gain:
                best = index
                best_gain = gain - penalties[index]
        if best < 0:
            break
        term = candidates[best]
        if size_when_summed[best] < size:
            term_gradients[best] = row_dot(documents_of, term, gradients)
            term_hessians[best] = row_dot(documents_of, term, hessians)
            size_when_summed[best] = size
            continue
        picks[size] = best
        size += 1
        gradient += term_gradients[best]
        hessian += term_hessians[best]
        for document in documents_of.indices[documents_of.indptr[term] : documents_of.indptr[term + 1]]:
            gradients[document] = hessians[document] = 0.0
    return picks[:size], _newton_gain(gradient, hessian, total_hessian)


@subroutine
def _newton_gain(gradient: float, hessian: float, total_hessian: float) -> float:
    """Return what a rule with a positive weight would take off the loss, with the intercept refitted."""
    centred_hessian = hessian * max(1 - hessian / total_hessian, 0.0)
    return max(gradient, 0.0) ** 2 / (2 * (centred_hessian + _L2))
