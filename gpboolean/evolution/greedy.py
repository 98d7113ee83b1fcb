"""The greedy start of a boosted rule: an OR-list grown by Newton gain."""

import numpy as np

from gpboolean.evolution.compiling import helper, kernel
from gpboolean.evolution.incidence import Lists, largest, list_sum, list_sums
from gpboolean.evolution.trees import OR, Nodes
from gpboolean.support.arrays import Floats

#: Only this many terms, the best by themselves, are tried in a list. Evolution draws on all of them.
SHORTLIST = 150
RIDGE = 1.0


@helper
def _gain(slope: float, curve: float, total_curve: float) -> float:
    """What a rule for the class would take off the loss, with the intercept refitted. Slopes are centred."""
    return max(slope, 0.0) ** 2 / (2 * (curve * max(1 - curve / total_curve, 0.0) + RIDGE))


def greedy_list(lists: Lists, slopes: Floats, curves: Floats, costs: Floats, max_terms: int) -> tuple[Nodes, float]:
    """Add the term that gains most over its cost, while one does. Gives the tree, maybe empty, and its net gain.

    `lists` holds each term's documents. `slopes` and `curves` are the loss's first and second derivatives at each
    document, and are used up.
    """
    # The mean curvature is near enough to rank by, and saves a pass over all the lists.
    alone = list_sums(lists, slopes).clip(0) ** 2 / (np.diff(lists.starts) * curves.mean() + RIDGE) / costs.clip(1e-9)
    terms = largest(alone, max(SHORTLIST, 2 * max_terms))
    picks, gain = _grow(lists, terms, slopes, curves, costs[terms], max_terms)
    tree = np.column_stack([np.full(len(picks), OR), terms[picks]]).ravel()
    return np.r_[tree[:-2], tree[-1:]].astype(np.int32), gain - costs[terms[picks]].sum()


@kernel
def _grow(
    lists: Lists, terms: Nodes, slopes: Floats, curves: Floats, costs: Floats, max_terms: int
) -> tuple[Nodes, float]:
    """A term's sums over the documents not yet matched are brought up to date only when it looks the best."""
    term_slopes, term_curves, summed_at = np.empty(len(terms)), np.empty(len(terms)), np.zeros(len(terms), np.int64)
    for index, term in enumerate(terms):
        term_slopes[index], term_curves[index] = list_sum(lists, term, slopes), list_sum(lists, term, curves)
    picks, size, slope, curve, total_curve = np.empty(max_terms, np.int32), 0, 0.0, 0.0, curves.sum()
    while size < max_terms:
        best, to_beat = -1, _gain(slope, curve, total_curve) + 1e-9
        for index in range(len(terms)):
            net = _gain(slope + term_slopes[index], curve + term_curves[index], total_curve) - costs[index]
            if net > to_beat:
                best, to_beat = index, net
        if best < 0:
            break
        term = terms[best]
        if summed_at[best] < size:
            term_slopes[best], term_curves[best] = list_sum(lists, term, slopes), list_sum(lists, term, curves)
            summed_at[best] = size
            continue
        picks[size], size, slope, curve = best, size + 1, slope + term_slopes[best], curve + term_curves[best]
        for document in lists.items[lists.starts[term] : lists.starts[term + 1]]:
            slopes[document] = curves[document] = 0.0
    return picks[:size], _gain(slope, curve, total_curve)
