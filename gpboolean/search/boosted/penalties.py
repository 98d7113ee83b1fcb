"""What the parts of a boosted rule must take off the loss to earn their place."""

from typing import NamedTuple

import numpy as np

from gpboolean.gp.jit import kernel
from gpboolean.gp.trees import AND, OPCODES, XOR, Nodes
from gpboolean.utils.arrays import Floats

#: In multiples of a word's price: a term that another rule has, for each such rule; an operator; a rule itself.
REUSE_PRICE = 3.0
OPERATOR_PRICES = {AND: 1.0, XOR: 5.0}
RULE_PRICE = 1.0


class Prices(NamedTuple):
    """The price of each term, of each operator by its negated opcode, and of being a rule at all."""

    terms: Floats
    operators: Floats
    rule: float


class Tariff:
    """A search's prices. They start from each term's cost in words, and rise as its rules use the term.

    Attributes
    ----------
    markup : float
        Multiplies all but the surcharge for reuse. That is there to steer, and marked up it would cost whole rules.
    """

    def __init__(self, costs: Floats, classes: int, word_price: float) -> None:
        self.markup, self._word_price = 1.0, word_price
        self._costs, self._uses, self._all_uses = costs, np.zeros((classes, len(costs))), np.zeros(len(costs))
        self._operators = np.array([OPERATOR_PRICES.get(-index, 0.0) for index in range(len(OPCODES) + 1)])

    def count(self, label: int, tree: Nodes, change: int) -> None:
        """Note that a rule for the class has come (`change` 1) or gone (-1)."""
        own, everyones = self._uses[label].data, self._all_uses.data  # Python reaches these faster than an array.
        for node in tree.tolist():
            if node >= 0:
                own[node] += change
                everyones[node] += change

    def prices(self, label: int) -> Prices:
        """The prices for one more rule for the class."""
        word, reuse = self.markup * self._word_price, REUSE_PRICE * self._word_price
        terms = _term_prices(self._costs, self._uses[label], self._all_uses, len(self._uses), word, reuse)
        return Prices(terms, word * self._operators, word * RULE_PRICE)


@kernel
def _term_prices(costs: Floats, own_uses: Floats, all_uses: Floats, classes: int, word: float, reuse: float) -> Floats:
    prices = np.empty(len(costs))
    for term in range(len(costs)):
        # The more classes there are, the more of them must share a word.
        uses = own_uses[term] + (all_uses[term] - own_uses[term]) / (classes - 1)
        prices[term] = word * costs[term] + reuse * uses
    return prices


@kernel
def price(tree: Nodes, prices: Prices) -> float:
    """What a tree must earn; infinite if it repeats a term."""
    total = prices.rule
    for index in range(len(tree)):
        node = tree[index]
        total += prices.terms[node] if node >= 0 else prices.operators[-node]
        for earlier in range(index if node >= 0 else 0):
            if tree[earlier] == node:
                return np.inf
    return total
