"""The normal form that every search engine can run: AND, OR and set difference, with at most one NOT, at the root.

No clause is true of an empty document. Each rule is such a clause or the complement of one, so De Morgan's laws can
always move a negation either into a difference or to the root, and the move adds no terms.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term


class Kind(Enum):
    """What a clause asks of a document."""

    WORDS = "has these tokens in a row"
    PREFIX = "has these tokens in a row, the last as the start of a token"
    ALL = "matches all of the parts"
    ANY = "matches any of the parts"
    WITHOUT = "matches the first part and not the second"


@dataclass(frozen=True, eq=False, repr=False)
class Clause:
    """A node of a query: a leaf with `tokens`, or an operator with `parts`.

    Clauses share their parts, so that the `size` and `depth` of a huge one are known without writing it out.
    """

    kind: Kind
    parts: tuple[Clause, ...] = ()
    tokens: tuple[str, ...] = ()
    size: int = field(init=False)
    depth: int = field(init=False)

    def __post_init__(self) -> None:
        size = 1 if self.tokens else sum(part.size for part in self.parts)
        depth = max((part.depth + 1 for part in self.parts), default=0)
        object.__setattr__(self, "size", size)
        object.__setattr__(self, "depth", depth)

    def operands(self, kind: Kind) -> tuple[Clause, ...]:
        """Return its parts if it is of that kind, and otherwise itself alone."""
        return self.parts if self.kind is kind else (self,)


class Selection(NamedTuple):
    """The documents that match a clause or, if `negated`, all the others."""

    clause: Clause
    negated: bool = False


NOTHING = Clause(Kind.ANY)

# `NOTHING` for languages with no constants: a document cannot both have a word and lack it.
_ANY_WORD = Clause(Kind.WORDS, tokens=("a",))
_CONTRADICTION = Clause(Kind.WITHOUT, (_ANY_WORD, _ANY_WORD))


def normal_form(rule: Rule, term_clauses: Mapping[Term, Clause]) -> Selection:
    """Return the selection that a rule makes, given the clause of each of its terms."""
    if rule.term:
        return Selection(term_clauses[rule.term])
    operands = [normal_form(operand, term_clauses) for operand in rule.operands]
    if rule.operator is Operator.NOT:
        return Selection(operands[0].clause, negated=not operands[0].negated)

    positive = [operand.clause for operand in operands if not operand.negated]
    negative = [operand.clause for operand in operands if operand.negated]
    if rule.operator is Operator.XOR:
        return Selection(_xor_of([operand.clause for operand in operands]), negated=len(negative) % 2 == 1)
    if rule.operator is Operator.AND:
        if positive:
            return Selection(_all_of(positive, excluding=negative))
        return Selection(any_of(negative), negated=True)
    if negative:
        return Selection(_all_of(negative, excluding=positive), negated=True)
    return Selection(any_of(positive))


def any_of(clauses: Iterable[Clause]) -> Clause:
    """Return the union of the clauses."""
    return _join(Kind.ANY, clauses)


def _all_of(clauses: Sequence[Clause], excluding: Sequence[Clause] = ()) -> Clause:
    """Return the intersection of the clauses less the union of `excluding`, with a single difference at the root."""
    required = []
    excluded = []
    for clause in clauses:
        if clause.size == 0:
            return NOTHING
        if clause.kind is Kind.WITHOUT:
            required.append(clause.parts[0])
            excluded.append(clause.parts[1])
        else:
            required.append(clause)
    intersection = _join(Kind.ALL, required)
    union = any_of([*excluded, *excluding])
    return Clause(Kind.WITHOUT, (intersection, union)) if union.size else intersection


def _xor_of(clauses: Sequence[Clause]) -> Clause:
    """Expand XOR, which no engine has, as ``(a OR b) without (a AND b)``.

    Each pairing writes both sides twice, so the smallest are paired first, as in Huffman coding: n terms become about
    n squared. Each pair is written in the rule's own order.
    """
    if not clauses:
        return NOTHING
    by_position = dict(enumerate(clauses))
    heap = sorted((clause.size, position) for position, clause in by_position.items())
    while len(heap) > 1:
        _, smallest = heapq.heappop(heap)
        _, next_smallest = heapq.heappop(heap)
        left, right = sorted((smallest, next_smallest))
        pair = [by_position[left], by_position.pop(right)]
        by_position[left] = _all_of([any_of(pair)], excluding=[_all_of(pair)])
        heapq.heappush(heap, (by_position[left].size, left))
    return by_position[0]


def _join(kind: Kind, clauses: Iterable[Clause]) -> Clause:
    parts = tuple(part for clause in clauses for part in clause.operands(kind))
    return parts[0] if len(parts) == 1 else Clause(kind, parts)


def write_infix(
    clause: Clause, write_leaf: Callable[[Clause], str], operators: Mapping[Kind, str], *, is_operand: bool = False
) -> str:
    """Write a clause with infix operators. Every mix of them gets parentheses, since engines differ in precedence.

    Parameters
    ----------
    clause : Clause
        What to write.
    write_leaf : callable
        Writes a word, a phrase or a prefix.
    operators : mapping
        What stands between the parts of each other kind of clause.
    is_operand : bool, default=False
        Whether the result will be an operand, and so needs parentheses unless it is a leaf.
    """
    if clause.tokens:
        return write_leaf(clause)
    if not clause.parts:
        clause = _CONTRADICTION
    parts = [write_infix(part, write_leaf, operators, is_operand=True) for part in clause.parts]
    text = operators[clause.kind].join(parts)
    return f"({text})" if is_operand else text
