"""Evolving one boosted rule, with its weights and all the other rules held fixed."""

from typing import NamedTuple

import numpy as np

from gpboolean.evolution.bits import Bits, Planes, blank, weigh
from gpboolean.evolution.chance import State, seeded
from gpboolean.evolution.compiling import helper, inlined, kernel
from gpboolean.evolution.edits import Guide, next_edits
from gpboolean.evolution.incidence import Incidence, Lists, largest, list_sum
from gpboolean.evolution.logistic import Fit, Rows, benefits, net_benefit
from gpboolean.evolution.prices import Prices, price
from gpboolean.evolution.trees import Matches, Nodes, matching, run_tree
from gpboolean.evolution.variation import Population, tree_at
from gpboolean.support.arrays import Floats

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
