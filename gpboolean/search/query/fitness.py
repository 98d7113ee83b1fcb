"""The fitness of a stand-alone query: its F-beta, less a price for all that a reader has to take in.

Documents come in blocks of 64 that are worth the same. What one adds to the hits and to the matches is packed into
the halves of a whole number, a *tally*, so that one pass over a row of bits gives both sums.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpboolean.gp.bitsets import Bits, address, blank, lanes_of
from gpboolean.gp.fitness import FBetaFitness
from gpboolean.gp.jit import internal
from gpboolean.gp.simd import weigh_both
from gpboolean.gp.trees import AND, NOT, Nodes
from gpboolean.utils.arrays import Floats
from gpboolean.validation.metrics import f_beta

BLOCK = 64
#: As in ``(a OR (b AND (c OR d))) AND NOT e``. Deeper rules are hard to read.
MAX_LEVELS = 4

_PRICE_IN_HITS = 0.25
_MIN_PRICE = 0.0002
_HALF = 32
_TOTAL = 2.0**30
_OPERATOR, _LEVELS, _ABSENCE, _NEGATES = range(4)

_f_beta = internal(f_beta)


class Goal(NamedTuple):
    """What a query is judged by.

    Attributes
    ----------
    columns : array
        Each term's documents, then a row of all the documents and a row of none.
    tallies : array
        One row, with the tally of a document in each block.
    positives : float
        The hits of a query that matches everything.
    reach : float
        The share of the documents that a query may match. Any share beyond it comes off the fitness.
    prices, group_price
        What each term, and each NOT or pair of parentheses, takes off the fitness.
    """

    columns: Bits
    tallies: Bits
    positives: float
    beta: float
    reach: float
    prices: Floats
    group_price: float


def query_fitness(beta: float, positives: int) -> FBetaFitness:
    """The published F and P alone. To earn its place a term must be worth a part of one of the `positives`."""
    price = _PRICE_IN_HITS / positives + _MIN_PRICE
    return FBetaFitness(beta=beta, node_penalty=price, correlation_threshold=None, error_weight=1.0, half=False)


def block_tallies(hits: Floats, matches: Floats) -> tuple[Bits, float]:
    """`Goal.tallies` and `Goal.positives`, from what each document is worth. Those that weigh nothing are padding."""
    scale, tallies = _TOTAL / matches.sum(), blank(1, len(matches))
    members = np.count_nonzero(matches.reshape(-1, BLOCK), axis=1)
    high, low = (np.rint(scale * part.reshape(-1, BLOCK).sum(axis=1) / members) for part in (hits, matches))
    tallies[0, : len(members)] = (high.astype(np.int64) << _HALF) + low.astype(np.int64)
    return tallies, float(high @ members)


@internal
def tally(first: int, second: int, goal: Goal) -> int:
    """The tally of the documents that are in both rows."""
    return weigh_both(first, second, address(goal.tallies, 0), lanes_of(goal.tallies))


@internal
def quality(total: int, goal: Goal) -> float:
    """The F-beta of a query with that tally, less what it matches beyond its reach."""
    hits, matches = total >> _HALF, total & (2**_HALF - 1)
    return _f_beta(hits, matches, goal.positives, goal.beta) - max(matches / _TOTAL - goal.reach, 0.0)


@internal
def reading_price(tree: Nodes, goal: Goal, parts: NDArray[np.int64]) -> float:
    """The price of a tree's terms and groups. `parts` is room for four numbers a term.

    It is infinite if the tree repeats a term, nests too deep, or has a NOT that does anything but narrow down words
    that are there. So no part of a query is true of an empty document, and every search engine can run it.
    """
    total, top = 0.0, -1
    for index in range(len(tree) - 1, -1, -1):
        node = tree[index]
        if node >= 0:
            top += 1
            parts[top, _OPERATOR] = parts[top, _LEVELS] = parts[top, _ABSENCE] = parts[top, _NEGATES] = 0
            total += goal.prices[node]
            for earlier in range(index):
                if tree[earlier] == node:
                    return np.inf
        elif node == NOT:
            if parts[top, _NEGATES]:
                return np.inf
            parts[top, _OPERATOR], parts[top, _ABSENCE], parts[top, _NEGATES] = NOT, 1, 1
            total += goal.group_price
        else:
            top -= 1
            if node != AND and parts[top, _ABSENCE] | parts[top + 1, _ABSENCE]:
                return np.inf
            total += goal.group_price * _join(node, parts, top)
    return np.inf if parts[0, _ABSENCE] or parts[0, _LEVELS] > MAX_LEVELS else total


@internal
def _join(operator: int, parts: NDArray[np.int64], top: int) -> int:
    """Put the operator over two parts, and give the pairs of parentheses that this takes."""
    levels, groups = 0, 0
    for part in range(top, top + 2):
        differs = parts[part, _OPERATOR] != operator
        levels = max(levels, parts[part, _LEVELS] + differs)
        groups += differs and NOT < parts[part, _OPERATOR] < 0
    parts[top, _OPERATOR], parts[top, _LEVELS] = operator, levels
    parts[top, _ABSENCE] &= parts[top + 1, _ABSENCE]
    parts[top, _NEGATES] |= parts[top + 1, _NEGATES]
    return groups
