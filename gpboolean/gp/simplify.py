"""Making an evolved tree fit to read: no dead terms, XOR only where it beats OR, and the strongest term first."""

from collections.abc import Iterator

from gpboolean.gp.bitsets import Bits
from gpboolean.gp.trees import Nodes, from_rule, to_rule
from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term
from gpboolean.validation.metrics import correlation


def tidy(tree: Nodes, columns: Bits, documents: int, positives: int) -> Nodes:
    """The tree tidied, as judged on the first `documents`, of which the set `positives` have its class.

    The result is empty if the tree is true of none of them or of all.
    """
    judge = _Judge(tree, columns, documents, positives)
    rule = to_rule(tree, lambda column: Term(str(column))).simplify()
    if judge.matches(rule) in (0, judge.everything):
        return tree[:0]
    while simpler := judge.simplified(rule):
        rule = simpler
    return from_rule(judge.ordered(rule), lambda term: int(term.text))


class _Judge:
    def __init__(self, tree: Nodes, columns: Bits, documents: int, positives: int) -> None:
        self.everything = (1 << documents) - 1
        rows = {str(column): columns[column].tobytes() for column in tree[tree >= 0].tolist()}
        self._bits = {name: int.from_bytes(row, "little") & self.everything for name, row in rows.items()}
        self._documents, self._positives, self._positive_count = documents, positives, positives.bit_count()

    def matches(self, rule: Rule) -> int:
        return rule.evaluate(lambda term: self._bits[term.text], self.everything)

    def strength(self, rule: Rule) -> float:
        matched = self.matches(rule)
        both = (matched & self._positives).bit_count()
        return correlation(both, matched.bit_count(), self._positive_count, self._documents)

    def simplified(self, rule: Rule) -> Rule | None:
        """The first simpler rule that does as well, and is false of an empty text."""
        matched = self.matches(rule)
        for other in _simpler(rule):
            shorter = other.size < rule.size
            good = self.matches(other) == matched if shorter else self.strength(other) >= self.strength(rule)
            if good and not other.evaluate(lambda _: False):
                return other
        return None

    def ordered(self, rule: Rule) -> Rule:
        if not rule.operands:
            return rule
        operands = sorted(rule.operands, key=lambda part: (part.operator is Operator.NOT, -self.strength(part)))
        return Rule(operator=rule.operator, operands=tuple(map(self.ordered, operands)))


def _simpler(rule: Rule) -> Iterator[Rule]:
    """The rule with one operand left out, or with one XOR made an OR."""
    if rule.operator is Operator.NOT:
        yield from (~inner for inner in _simpler(rule.operands[0]))
    elif rule.operator is not None:
        if rule.operator is Operator.XOR:
            yield Rule.join(Operator.OR, rule.operands)
        for index, operand in enumerate(rule.operands):
            before, after = rule.operands[:index], rule.operands[index + 1 :]
            yield Rule.join(rule.operator, (*before, *after))
            yield from (Rule.join(rule.operator, (*before, inner, *after)) for inner in _simpler(operand))
