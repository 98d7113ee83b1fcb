"""The complexity penalty: what the parts of a rule must take off the loss to earn their place."""

from typing import NamedTuple

import numpy as np

from gpboolean.gp.jit import kernel
from gpboolean.gp.trees import AND, OPCODES, XOR, Tree
from gpboolean.search.boosted.settings import SETTINGS
from gpboolean.utils.arrays import Floats


class RulePenalties(NamedTuple):
    """The penalty for each term, for each operator by its negated opcode, and for being a rule at all."""

    terms: Floats
    operators: Floats
    rule: float


class PenaltySchedule:
    """A search's penalties. A term's starts from its cost, and rises with each rule that uses the term.

    Attributes
    ----------
    word_penalty : float
        Scales all but the penalty for reuse. That is there to steer, and scaled up it would cost whole rules.
    """

    def __init__(self, term_costs: Floats, n_classes: int, term_penalty: float) -> None:
        self.word_penalty = term_penalty
        self._term_costs = term_costs
        self._term_penalty = term_penalty
        self._uses_by_class = np.zeros((n_classes, len(term_costs)))
        self._uses = np.zeros(len(term_costs))
        self._operator_costs = np.zeros(len(OPCODES) + 1)
        self._operator_costs[-AND] = SETTINGS.and_penalty
        self._operator_costs[-XOR] = SETTINGS.xor_penalty

    def count_uses(self, label: int, tree: Tree, change: int) -> None:
        """Note that a rule for the class has come (`change` 1) or gone (-1). No rule repeats a term."""
        terms = tree[tree >= 0]
        self._uses_by_class[label, terms] += change
        self._uses[terms] += change

    def for_class(self, label: int) -> RulePenalties:
        """Return the penalties for one more rule for the class."""
        own_uses = self._uses_by_class[label]
        # The more classes there are, the more of them must share a word.
        uses = own_uses + (self._uses - own_uses) / (len(self._uses_by_class) - 1)
        unit = self.word_penalty
        return RulePenalties(
            terms=unit * self._term_costs + SETTINGS.reuse_penalty * self._term_penalty * uses,
            operators=unit * self._operator_costs,
            rule=unit * SETTINGS.rule_penalty,
        )


@kernel
def rule_penalty(tree: Tree, penalties: RulePenalties) -> float:
    """Return a tree's complexity penalty, which is infinite if it repeats a term."""
    total = penalties.rule
    for index in range(len(tree)):
        node = tree[index]
        if node < 0:
            total += penalties.operators[-node]
            continue
        total += penalties.terms[node]
        for earlier in range(index):
            if tree[earlier] == node:
                return np.inf
    return total
