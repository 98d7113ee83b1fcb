"""The greedy start of a rule: an OR-list grown by Newton gain."""

from typing import NamedTuple

import numpy as np

from gpboolean.gp.inverted_index import Csr, Ids, matvec, row_dot, top_k
from gpboolean.gp.jit import inlined, kernel, subroutine
from gpboolean.gp.trees import OR, Tree
from gpboolean.search.boosted.settings import SETTINGS
from gpboolean.utils.arrays import Floats, Indices

_L2 = SETTINGS.greedy_l2  # Kernels can read a number, but not a dataclass.


class _Sums(NamedTuple):
    """Each candidate's sums over the unmatched documents, and the size that the list had when they were made."""

    gradients: Floats
    hessians: Floats
    sizes: Indices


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
    sums = _Sums(np.empty(len(candidates)), np.empty(len(candidates)), np.zeros(len(candidates), np.int64))
    terms = np.empty(max_terms, np.int32)
    size, gain = _lazy_greedy(documents_of, candidates, gradients, hessians, hessians.sum(), penalties, sums, terms)
    terms = terms[:size]
    nodes = []
    for term in terms[:-1]:
        nodes += [OR, term]
    return np.array([*nodes, *terms[-1:]], dtype=np.int32), gain - penalties[terms].sum()


@kernel
def _lazy_greedy(
    documents_of: Csr,
    candidates: Ids,
    gradients: Floats,
    hessians: Floats,
    total_hessian: float,
    penalties: Floats,
    sums: _Sums,
    picks: Ids,
) -> tuple[int, float]:
    """Write terms to `picks`, and return their number and gain. A candidate's sums are updated if it looks the best."""
    for index in range(len(candidates)):
        _update_sums(documents_of, candidates[index], gradients, hessians, sums, index)
    size = 0
    gradient = hessian = 0.0
    while size < len(picks):
        best = -1
        best_gain = _newton_gain(gradient, hessian, total_hessian) + 1e-9
        for index in range(len(candidates)):
            gain = _newton_gain(gradient + sums.gradients[index], hessian + sums.hessians[index], total_hessian)
            if gain - penalties[candidates[index]] > best_gain:
                best = index
                best_gain = gain - penalties[candidates[index]]
        if best < 0:
            break
        term = candidates[best]
        if sums.sizes[best] < size:
            _update_sums(documents_of, term, gradients, hessians, sums, best)
            sums.sizes[best] = size
            continue
        picks[size] = term
        size += 1
        gradient += sums.gradients[best]
        hessian += sums.hessians[best]
        for cell in range(documents_of.indptr[term], documents_of.indptr[term + 1]):
            document = documents_of.indices[cell]
            gradients[document] = hessians[document] = 0.0
    return size, _newton_gain(gradient, hessian, total_hessian)


@inlined
def _update_sums(documents_of: Csr, term: int, gradients: Floats, hessians: Floats, sums: _Sums, index: int) -> None:
    sums.gradients[index] = row_dot(documents_of, np.int64(term), gradients)
    sums.hessians[index] = row_dot(documents_of, np.int64(term), hessians)


@subroutine
def _newton_gain(gradient: float, hessian: float, total_hessian: float) -> float:
    """Return what a rule with a positive weight would take off the loss, with the intercept refitted."""
    centred_hessian = hessian * max(1 - hessian / total_hessian, 0.0)
    return max(gradient, 0.0) ** 2 / (2 * (centred_hessian + _L2))
