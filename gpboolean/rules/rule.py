"""An immutable boolean expression over terms."""

from __future__ import annotations

import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import reduce
from typing import Any

from gpboolean.rules.term import KEYWORDS, SHAPES, Term, TermKind
from gpboolean.utils.errors import InputError, unknown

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


MAX_CHARACTERS = 1_000_000

_PIECE = re.compile(r'"(?:[^"]|"")*+"\*?|“[^“”]*+”|[()"]|[^\s()"]+')
_LOOSEST_FIRST = (Operator.OR, Operator.XOR, Operator.AND)
_PREFIX_OPERATORS = ("AND", "OR", "XOR", "NAND")
_CONSTANTS = {"TRUE": TRUE, "FALSE": FALSE}
_END = ""


def parse(text: str) -> Rule:
    """Read a rule, or raise an `InputError` that says where it goes wrong."""
    if not isinstance(text, str):
        raise InputError(f"A rule is written as text, such as 'good AND NOT bad', not as {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The rule is longer than {MAX_CHARACTERS:,} characters, which is the limit.")
    if not text.strip():
        raise InputError("The rule is empty. Write one such as: good AND NOT bad")
    parser = _Parser(text, [(match[0], match.start()) for match in _PIECE.finditer(text)] + [(_END, len(text))])
    rule = parser.chain(depth=0)
    parser.close(_END)
    return rule


def parse_lines(text: str, source: str) -> list[Rule]:
    """Read a rule from each line that is not empty or a comment, which starts with ``#``."""
    rules = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        try:
            rules += [] if line.lstrip()[:1] in ("", "#") else [parse(line)]
        except InputError as error:
            raise InputError(f"{source}, line {number}: {error}") from error
    if not rules:
        raise InputError(f"{source} holds no rule. Write one on each line, such as: refund OR chargeback")
    return rules


def parse_term(text: str) -> Term:
    """Read one term; unquoted words that are no rule, such as ``waste of``, are taken as they stand."""
    try:
        return parse(text).term or Term(text)
    except InputError:
        return Term(text)


@dataclass
class _Parser:
    text: str
    pieces: list[tuple[str, int]]
    position: int = 0
    size: int = 0

    @property
    def piece(self) -> str:
        return self.pieces[self.position][0]

    def take(self, wanted: str) -> bool:
        found = self.piece == wanted
        self.position += found
        return found

    def chain(self, depth: int, level: int = 0) -> Rule:
        if level == len(_LOOSEST_FIRST):
            return self.operand(depth)
        operands = [self.chain(depth, level + 1)]
        while self.take(_LOOSEST_FIRST[level]):
            operands.append(self.chain(depth, level + 1))
        return Rule.join(_LOOSEST_FIRST[level], operands)

    def operand(self, depth: int) -> Rule:
        self.size += self.piece not in ("(", "NOT")
        check_limits(self.size, depth)
        if self.take("NOT"):
            return ~self.operand(depth + 1)
        if self.take("("):
            rule = self.prefix_form(depth + 1) if self.piece in _PREFIX_OPERATORS else self.chain(depth + 1)
            self.close(")")
            return rule
        rule = _CONSTANTS.get(self.piece) or Rule(self.term())
        self.position += 1
        return rule

    def prefix_form(self, depth: int) -> Rule:
        name = self.piece
        self.position += 1
        operands = [self.operand(depth), self.operand(depth)]
        while self.piece not in (")", _END):
            operands.append(self.operand(depth))
        return ~Rule.join(Operator.AND, operands) if name == "NAND" else Rule.join(Operator(name), operands)

    def term(self) -> Term:
        piece = self.piece
        if piece in KEYWORDS or piece in (")", _END):
            raise self.fault("a term is missing")
        if piece == '"':
            raise self.fault('this quote is never closed; write a quote inside quotes as ""')
        if piece[0] == "<" and piece[-1] == ">" and len(piece) > 2:
            if piece[1:-1] not in SHAPES:
                raise unknown("shape", piece, [f"<{shape}>" for shape in SHAPES])
            return Term(piece[1:-1], TermKind.SHAPE)
        kind = TermKind.PREFIX if piece.endswith("*") else TermKind.WORDS
        text = piece.removesuffix("*")
        if text[:1] + text[-1:] in ('""', "“”"):
            text = text[1:-1].replace('""', '"')
        elif "*" in text or not text:
            raise self.fault('a star can only end a word, as in refund*; write a literal star as "*"')
        if not text.strip():
            raise self.fault("the quotes are empty")
        return Term(text, kind)

    def close(self, wanted: str) -> None:
        if self.take(wanted):
            return
        if self.piece == _END:
            raise self.fault("a closing parenthesis is missing")
        if self.piece == ")":
            raise self.fault("this parenthesis closes nothing")
        if self.piece in ("NOT", "NAND"):
            raise self.fault("write a AND NOT b, or NOT (a AND b)")
        if self.piece.upper() in _LOOSEST_FIRST:
            raise self.fault(f"operators are upper case, so write {self.piece.upper()}")
        raise self.fault('an operator is missing; join terms by AND, OR or XOR, or quote a "phrase like this"')

    def fault(self, cause: str) -> InputError:
        start = self.pieces[self.position][1]
        place = "its end" if self.piece == _END else f"character {start + 1} ({self.text[start : start + 20]!r})"
        return InputError(f"Cannot read the rule at {place}: {cause}.")


Known = dict[Rule, bool]


def simplify(rule: Rule) -> Rule:
    """Rewrite until nothing changes. Operands keep their order."""
    while (simpler := _rewrite(rule, {})) != rule:
        rule = simpler
    return rule


def _rewrite(rule: Rule, known: Known) -> Rule:
    """Simplify a part of a rule, given the values that other parts must have for this one to matter."""
    if rule in known:
        return TRUE if known[rule] else FALSE
    if rule.operator is None:
        return rule
    if rule.operator is Operator.NOT:
        return _negate(_rewrite(rule.operands[0], known))
    if rule.operator is Operator.XOR:
        return _parity([_rewrite(operand, known) for operand in rule.operands])
    return _junction(rule.operator, list(rule.operands), known)


def _negate(rule: Rule) -> Rule:
    if rule.operator is Operator.NOT:
        return rule.operands[0]
    return {TRUE: FALSE, FALSE: TRUE}.get(rule) or ~rule


def _junction(operator: Operator, operands: list[Rule], known: Known) -> Rule:
    """An operand of AND matters only where its siblings are true, and one of OR only where they are false."""
    assumed = operator is Operator.AND
    known = dict(known)
    for index in sorted(range(len(operands)), key=lambda index: operands[index].size):
        operand = operands[index] = _rewrite(operands[index], known)
        if operand == (FALSE if assumed else TRUE):
            return operand
        if operand.operator is Operator.NOT:
            known[operand.operands[0]] = not assumed
        elif operand.size:
            known[operand] = assumed
    return Rule.join(operator, operands)


def _parity(operands: list[Rule]) -> Rule:
    """Pairs cancel in XOR, and negations move outside it."""
    flipped = False
    counts: Counter[Rule] = Counter()
    for operand in operands:
        if operand == TRUE or operand.operator is Operator.NOT:
            flipped, operand = not flipped, _negate(operand)
        counts.update(operand.operands if operand.operator is Operator.XOR else [operand])
    rule = Rule.join(Operator.XOR, (part for part, count in counts.items() if count % 2 and part != FALSE))
    return _negate(rule) if flipped else rule
