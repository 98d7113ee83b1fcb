"""Evolving one boosted rule, with its weights and all the other rules held fixed."""

import numpy as np

from gpboolean.evolution.bits import Bits, Planes, blank, weigh
from gpboolean.evolution.chance import State
from gpboolean.evolution.compiling import helper, kernel
from gpboolean.evolution.edits import Guide, next_edits
from gpboolean.evolution.incidence import Incidence, Lists, largest, list_sum
from gpboolean.evolution.prices import Prices, price
from gpboolean.evolution.trees import Nodes, run_tree
from gpboolean.evolution.variation import Population, tree_at
from gpboolean.support.arrays import Floats

_DIGITS = 12
# Two's complement, and then the plane of the empty document, which outweighs all the others.
_PLANE_VALUES = np.r_[2.0 ** np.arange(_DIGITS - 1), -(2.0 ** (_DIGITS - 1)), -1e30]
_PROMISING_TERMS = 200
#: Slots for the fitness of trees already seen: small edits of the same few winners repeat often.
_REMEMBERED = 2048


def benefit_planes(benefits: Floats) -> Planes:
    """Signed benefits to twelve binary digits. The last document is empty, and matching it is ruled out.

    A rule that is true of an empty text says what is absent, which is hard to read and no search engine runs alone.
    """
    masks = blank(_DIGITS + 1, len(benefits))
    return Planes(masks, _set_digits(benefits, masks) * _PLANE_VALUES)


@kernel
def _set_digits(benefits: Floats, masks: Bits) -> float:
    """Write the benefits as multiples of a step, and give the step."""
    most, levels = 1e-12, np.zeros(64, np.int64)
    for benefit in benefits:
        most = max(most, abs(benefit))
    step = most / (2 ** (_DIGITS - 1) - 1)
    for word in range((len(benefits) + 63) // 64):
        some = benefits[64 * word : 64 * word + 64]
        for place in range(len(some)):
            levels[place] = np.rint(some[place] / step)
        for digit in range(_DIGITS):
            bits = np.int64(0)
            for place in range(len(some)):
                bits |= (levels[place] >> digit & 1) << place
            masks[digit, word] = bits
    masks[_DIGITS, (len(benefits) - 1) >> 6] = 1 << ((len(benefits) - 1) & 63)
    return step


@kernel
def openings(documents_of: Lists, benefits: Floats, matched: Nodes, prices: Prices) -> tuple[Nodes, Nodes]:
    """Beyond the documents that a rule has `matched`: the terms that promise most, and the documents it misses most."""
    benefits = benefits.copy()
    for row in matched:
        benefits[row] = 0.0
    worth, missed, count, most = np.empty(len(prices.terms)), np.empty(len(benefits), np.int32), 0, 0.0
    for term in range(len(worth)):
        worth[term] = list_sum(documents_of, term, benefits) - prices.terms[term]
    for benefit in benefits:
        most = max(most, benefit)
    for row in range(len(benefits)):
        missed[count] = row
        count += benefits[row] >= most / 2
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


@kernel
def refine(
    tree: Nodes,
    data: Incidence,
    guide: Guide,
    planes: Planes,
    prices: Prices,
    size: int,
    generations: int,
    scratch: Bits,
    state: State,
) -> Nodes:
    """The fittest descendant of a tree, where fitness is the benefit of the matched documents less the price.

    `scratch` needs a row for each term that a tree may have.
    """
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
