"""An immutable boolean expression over terms."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import reduce
from typing import Any

from gpboolean.rules.term import Term
from gpboolean.support.errors import InputError

MAX_SIZE = 10_000
MAX_DEPTH = 100


class Operator(StrEnum):
    """The operators of a rule."""

    AND = "AND"
    OR = "OR"
    XOR = "XOR"
    NOT = "NOT"


_APPLY = {Operator.AND: operator.and_, Operator.OR: operator.or_, Operator.XOR: operator.xor}


@dataclass(frozen=True, repr=False)
class Rule:
    """A boolean expression that is true or false of a document.

    Build one with `Rule.parse`, or from others with ``&``, ``|``, ``^`` and ``~``. ``str(rule)`` gives text that
    `Rule.parse` reads back as the same rule.

    Attributes
    ----------
    term : Term or None
        The term, if the rule is a single one.
    operator : Operator or None
        Otherwise the operator. An AND of nothing is ``TRUE`` and an OR of nothing is ``FALSE``.
    operands : tuple of Rule
        What the operator joins.
    size : int
        The count of term occurrences.
    depth : int
        The levels of operators.

    Examples
    --------
    >>> str(Rule.parse("(AND best (XOR thrilling subtle))"))
    'best AND (thrilling XOR subtle)'
    """

    term: Term | None = None
    operator: Operator | None = None
    operands: tuple[Rule, ...] = ()
    size: int = field(init=False, compare=False)
    depth: int = field(init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", 1 if self.term else sum(operand.size for operand in self.operands))
        object.__setattr__(self, "depth", max((operand.depth + 1 for operand in self.operands), default=0))
        check_limits(self.size, self.depth)

    @classmethod
    def parse(cls, text: str) -> Rule:
        """Read a rule, in the usual form or the published prefix form."""
        from gpboolean.rules.parser import parse

        return parse(text)

    @classmethod
    def join(cls, operator: Operator, operands: Iterable[Rule]) -> Rule:
        """Join rules by AND, OR or XOR, merging those that have the same operator on top."""
        flat = tuple(part for rule in operands for part in (rule.operands if rule.operator is operator else (rule,)))
        if len(flat) == 1:
            return flat[0]
        if not flat and operator is Operator.XOR:
            return FALSE
        return cls(operator=operator, operands=flat)

    def simplify(self) -> Rule:
        """An equivalent rule that is no larger, without repeated, cancelled or absorbed parts."""
        from gpboolean.rules.simplify import simplify

        return simplify(self)

    @property
    def terms(self) -> tuple[Term, ...]:
        """The distinct terms, in the order of writing."""
        if self.term:
            return (self.term,)
        return tuple(dict.fromkeys(term for operand in self.operands for term in operand.terms))

    def evaluate(self, present: Callable[[Term], Any], true: Any = True) -> Any:
        """The rule's value, given each term's.

        Parameters
        ----------
        present : callable
            Gives a term's value: a bool for one document, or a boolean array or bit set for many.
        true : bool, array or int
            The value of a term that every document has.
        """
        if self.operator is None:
            assert self.term
            return present(self.term)
        values = [operand.evaluate(present, true) for operand in self.operands]
        if self.operator is Operator.NOT:
            return true ^ values[0]
        if not values:
            return true if self.operator is Operator.AND else true ^ true
        return reduce(_APPLY[self.operator], values)

    def __and__(self, other: Rule) -> Rule:
        return Rule.join(Operator.AND, (self, other))

    def __or__(self, other: Rule) -> Rule:
        return Rule.join(Operator.OR, (self, other))

    def __xor__(self, other: Rule) -> Rule:
        return Rule.join(Operator.XOR, (self, other))

    def __invert__(self) -> Rule:
        return Rule(operator=Operator.NOT, operands=(self,))

    def __str__(self) -> str:
        if self.term:
            return str(self.term)
        if not self.operands:
            return "TRUE" if self.operator is Operator.AND else "FALSE"
        parts = [f"({operand})" if len(operand.operands) > 1 else str(operand) for operand in self.operands]
        return f"NOT {parts[0]}" if self.operator is Operator.NOT else f" {self.operator} ".join(parts)

    def __repr__(self) -> str:
        return f"Rule.parse({str(self)!r})"


def check_limits(size: int, depth: int) -> None:
    """Refuse a rule that is too large or too deep to handle."""
    if size > MAX_SIZE:
        raise InputError(f"The rule has more than {MAX_SIZE:,} terms, which is the limit. Split it into several.")
    if depth > MAX_DEPTH:
        raise InputError(f"The rule is nested more than {MAX_DEPTH} levels deep, which is the limit. Flatten it.")


TRUE = Rule(operator=Operator.AND)
FALSE = Rule(operator=Operator.OR)
