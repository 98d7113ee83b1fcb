"""Simplifying an evolved tree by its outputs: no dead terms, XOR only where it beats OR, the strongest term first."""

from collections.abc import Iterator

from gpboolean.gp.bitsets import Bitsets
from gpboolean.gp.trees import Tree, from_rule, to_rule
from gpboolean.rules.rule import Operator, Rule
from gpboolean.validation.metrics import correlation


def simplify_tree(tree: Tree, columns: Bitsets, documents: int, positives: int) -> Tree:
    """Return a simpler tree that does as well on the first `documents`; an empty one if it is constant on them.

    `positives` has a bit set for each document of the tree's class.
    """
    simplifier = _Simplifier(tree, columns, documents, positives)
    rule = to_rule(tree).simplify()
    if simplifier.is_constant(rule):
        return tree[:0]
    while simpler := simplifier.simplify_once(rule):
        rule = simpler
    return from_rule(simplifier.strongest_first(rule))


class _Simplifier:
    """Judges rules over a tree's terms, with sets of documents held as Python integers."""

    def __init__(self, tree: Tree, columns: Bitsets, documents: int, positives: int) -> None:
        self._documents = documents
        self._everything = (1 << documents) - 1
        self._positives = positives
        self._positive_count = positives.bit_count()
        self._documents_of = {
            str(column): int.from_bytes(columns[column].tobytes(), "little") & self._everything
            for column in tree[tree >= 0].tolist()
        }

    def is_constant(self, rule: Rule) -> bool:
        return self._matches(rule) in (0, self._everything)

    def simplify_once(self, rule: Rule) -> Rule | None:
        """Return the first simpler rule that does as well, and is false of an empty text."""
        matches = self._matches(rule)
        for candidate in _simpler_rules(rule):
            if candidate.size < rule.size:
                as_good = self._matches(candidate) == matches
            else:
                as_good = self._correlation(candidate) >= self._correlation(rule)
            if as_good and not candidate.evaluate(lambda _: False):
                return candidate
        return None

    def strongest_first(self, rule: Rule) -> Rule:
        """Order the operands at every level by their correlation with the class, with negations last."""
        if not rule.operands:
            return rule
        operands = sorted(rule.operands, key=lambda part: (part.operator is Operator.NOT, -self._correlation(part)))
        return Rule(operator=rule.operator, operands=tuple(map(self.strongest_first, operands)))

    def _matches(self, rule: Rule) -> int:
        return rule.evaluate(lambda term: self._documents_of[term.text], self._everything)

    def _correlation(self, rule: Rule) -> float:
        matches = self._matches(rule)
        hits = (matches & self._positives).bit_count()
        return correlation(hits, matches.bit_count(), self._positive_count, self._documents)


def _simpler_rules(rule: Rule) -> Iterator[Rule]:
    """Yield the rule with one operand left out, or with one XOR made an OR, in every way."""
    if rule.operator is None:
        return
    if rule.operator is Operator.NOT:
        for simpler in _simpler_rules(rule.operands[0]):
            yield ~simpler
        return
    if rule.operator is Operator.XOR:
        yield Rule.join(Operator.OR, rule.operands)
    for index, operand in enumerate(rule.operands):
        before = rule.operands[:index]
        after = rule.operands[index + 1 :]
        yield Rule.join(rule.operator, (*before, *after))
        for simpler in _simpler_rules(operand):
            yield Rule.join(rule.operator, (*before, simpler, *after))
