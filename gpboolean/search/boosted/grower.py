"""The greedy start of a boosted rule: an OR-list grown by Newton gain."""

from typing import NamedTuple

import numpy as np

from gpboolean.gp.bitsets import Bits, Planes, blank, weigh
from gpboolean.gp.guided_mutation import Guide, next_edits
from gpboolean.gp.inverted_index import Incidence, Lists, largest, list_sum, list_sums
from gpboolean.gp.jit import helper, inlined, kernel
from gpboolean.gp.operators import Population, tree_at
from gpboolean.gp.random import State, seeded
from gpboolean.gp.trees import OR, Matches, Nodes, matching, run_tree
from gpboolean.search.boosted.penalties import Prices, price
from gpboolean.search.logistic import Fit, Rows, benefits, net_benefit
from gpboolean.utils.arrays import Floats

#: Only this many terms, the best by themselves, are tried in a list. Evolution draws on all of them.
SHORTLIST = 150
GREEDY_RIDGE = 1.0


@helper
def _gain(slope: float, curve: float, total_curve: float) -> float:
    """What a rule for the class would take off the loss, with the intercept refitted. Slopes are centred."""
    return max(slope, 0.0) ** 2 / (2 * (curve * max(1 - curve / total_curve, 0.0) + GREEDY_RIDGE))


def greedy_list(lists: Lists, slopes: Floats, curves: Floats, costs: Floats, max_terms: int) -> tuple[Nodes, float]:
    """Add the term that gains most over its cost, while one does. Gives the tree, maybe empty, and its net gain.

    `lists` holds each term's documents. `slopes` and `curves` are the loss's first and second derivatives at each
    document, and are used up.
    """
    # The mean curvature is near enough to rank by, and saves a pass over all the lists.
    alone = (
        list_sums(lists, slopes).clip(0) ** 2
        / (np.diff(lists.starts) * curves.mean() + GREEDY_RIDGE)
        / costs.clip(1e-9)
    )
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


_DIGITS = 12
_PROMISING_TERMS = np.int64(200)  # For a plain number, numba would compile `largest` a second time.
#: Slots for the fitness of trees already seen: small edits of the same few winners repeat often.
_REMEMBERED = 2048


class Workshop(NamedTuple):
    """What stays the same from rule to rule: the documents, the settings, working memory and the random state."""

    data: Incidence
    max_terms: int
    population_size: int
    tournament_size: int
    scratch: Bits
    masks: Bits
    state: State

    @classmethod
    def of(cls, data: Incidence, max_terms: int, population_size: int, tournament_size: int, seed: int) -> "Workshop":
        """A workshop with memory of its own."""
        documents = len(data.terms_of.starts) - 1
        scratch, masks = blank(max_terms + 1, documents), blank(_DIGITS + 1, documents)
        return cls(data, max_terms, population_size, tournament_size, scratch, masks, seeded(seed))


@kernel
def revise(
    tree: Nodes,
    rows: Rows,
    label: int,
    weights: Floats,
    fit: Fit,
    prices: Prices,
    edits: Nodes,
    generations: int,
    shop: Workshop,
) -> tuple[Nodes, Matches, float]:
    """Evolve a rule that matches `rows`, and is not in the `fit`, for the documents that its weights would help.

    Gives the new tree, its matches, and what it takes off the loss. It is one kernel because threads
    lose time at each return to Python.
    """
    gains = benefits(fit, weights)
    if generations:
        promising = missed = np.zeros(1, np.int32)
        if len(edits) > 1:  # Dropping terms, the only edit that comes alone, needs no guidance.
            promising, missed = _openings(shop.data.documents_of, gains, rows, prices)
        guide = Guide(gains, promising, missed, edits, shop.max_terms, shop.tournament_size)
        tree = _refine(tree, guide, benefit_planes(gains, shop.masks), prices, generations, shop)
    matches = matching(tree, shop.data.columns, len(gains), shop.scratch)
    return tree, matches, net_benefit(fit, gains, matches.rows, label)


@kernel
def benefit_planes(gains: Floats, masks: Bits) -> Planes:
    """Signed benefits to twelve binary digits, in `masks`. The last document is empty, and matching it is ruled out.

    A rule that is true of an empty text says what is absent, which is hard to read and no search engine runs alone.
    """
    most, levels = 1e-12, np.zeros(64, np.int64)
    for benefit in gains:
        most = max(most, abs(benefit))
    step = most / (2 ** (_DIGITS - 1) - 1)
    for word in range((len(gains) + 63) // 64):
        some = gains[64 * word : 64 * word + 64]
        for place in range(len(some)):
            levels[place] = np.rint(some[place] / step)
        for digit in range(_DIGITS):
            bits = np.int64(0)
            for place in range(len(some)):
                bits |= (levels[place] >> digit & 1) << place
            masks[digit, word] = bits
    masks[_DIGITS, (len(gains) - 1) >> 6] = 1 << ((len(gains) - 1) & 63)
    values = np.empty(_DIGITS + 1)
    for digit in range(_DIGITS):
        values[digit] = step * (1 << digit)
    values[-2], values[-1] = -values[-2], -1e12  # Two's complement.
    return Planes(masks, values)


@kernel
def _openings(documents_of: Lists, gains: Floats, matched: Nodes, prices: Prices) -> tuple[Nodes, Nodes]:
    """Beyond the documents that a rule has `matched`: the terms that promise most, and the documents it misses most."""
    gains = gains.copy()
    for row in matched:
        gains[row] = 0.0
    worth, missed, count, most = np.empty(len(prices.terms)), np.empty(len(gains), np.int32), 0, 0.0
    for term in range(len(worth)):
        worth[term] = list_sum(documents_of, term, gains) - prices.terms[term]
    for benefit in gains:
        most = max(most, benefit)
    for row in range(len(gains)):
        missed[count] = row
        count += gains[row] >= most / 2
    return largest(worth, _PROMISING_TERMS), missed[:count]


@helper
def _fingerprint(tree: Nodes) -> np.uint64:
    mixed = np.uint64(len(tree))
    for index in range(len(tree)):
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ np.uint32(tree[index])) * np.uint64(0x9E3779B97F4A7C15)
    return mixed


@helper
def _fitness(tree: Nodes, columns: Bits, planes: Planes, prices: Prices, scratch: Bits, stack: Nodes) -> float:
    cost = price(tree, prices)
    return weigh(run_tree(tree, columns, scratch, stack), planes) - cost if cost < np.inf else -np.inf


@inlined
def _refine(tree: Nodes, guide: Guide, planes: Planes, prices: Prices, generations: int, shop: Workshop) -> Nodes:
    """The fittest descendant of a tree, where fitness is the benefit of the matched documents less the price."""
    data, _, size, _, scratch, _, state = shop
    stack, starts = np.empty(len(scratch), np.int64), np.zeros(2, np.int64)
    seen, remembered = np.zeros(_REMEMBERED, np.uint64), np.zeros(_REMEMBERED)
    starts[1] = len(tree)
    population, fitness = Population(tree, starts), np.zeros(1)
    for _ in range(generations):
        population, fitness = next_edits(population, fitness, size, data, guide, state), np.empty(size)
        for index in range(size):
            child = tree_at(population, index)
            key = _fingerprint(child)
            slot = (key >> np.uint64(32)) % np.uint64(_REMEMBERED)
            if seen[slot] != key:
                seen[slot], remembered[slot] = key, _fitness(child, data.columns, planes, prices, scratch, stack)
            fitness[index] = remembered[slot]
    return tree_at(population, np.argmax(fitness)).copy()
