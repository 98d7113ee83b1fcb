"""`Rule`, an immutable boolean expression tree over terms, with its parser and its simplifier."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import reduce
from operator import and_, or_, xor
from typing import Any

from gpboolean.rules.term import KEYWORDS, SHAPES, Term, TermKind, has_word, needs_quotes
from gpboolean.utils.errors import InputError, notify, unknown

MAX_SIZE = 10_000
MAX_DEPTH = 100
MAX_CHARACTERS = 1_000_000


class Operator(StrEnum):
    """The operators of a rule."""

    AND = "AND"
    OR = "OR"
    XOR = "XOR"
    NOT = "NOT"


_BITWISE = {Operator.AND: and_, Operator.OR: or_, Operator.XOR: xor}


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
        The number of term occurrences.
    depth : int
        The number of levels of operators.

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
        size = 1 if self.term else sum(operand.size for operand in self.operands)
        depth = max((operand.depth + 1 for operand in self.operands), default=0)
        _check_limits(size, depth)
        object.__setattr__(self, "size", size)
        object.__setattr__(self, "depth", depth)

    @classmethod
    def parse(cls, text: str) -> Rule:
        """Read a rule.

        Parameters
        ----------
        text : str
            The rule in infix form, ``a AND NOT b``, or in the publication's prefix form, ``(AND a (NOT b))``.

        Raises
        ------
        InputError
            If the text is not a rule. The message says where it goes wrong.
        """
        if not isinstance(text, str):
            raise InputError(f"A rule is written as text, such as 'good AND NOT bad', not as {type(text).__name__}.")
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"The rule is longer than {MAX_CHARACTERS:,} characters, which is the limit.")
        if not text.strip():
            raise InputError("The rule is empty. Write one such as: good AND NOT bad")
        return _Parser(text).parse()

    @classmethod
    def join(cls, operator: Operator, operands: Iterable[Rule]) -> Rule:
        """Join rules by AND, OR or XOR, flattening those that have the same operator at their root."""
        flattened: list[Rule] = []
        for operand in operands:
            if operand.operator is operator:
                flattened.extend(operand.operands)
            else:
                flattened.append(operand)
        if len(flattened) == 1:
            return flattened[0]
        if not flattened and operator is Operator.XOR:
            return FALSE
        return cls(operator=operator, operands=tuple(flattened))

    def simplify(self) -> Rule:
        """Return an equivalent rule that is no larger, without repeated, cancelled or absorbed parts.

        The operands that remain keep their order.
        """
        rule = self
        while True:
            simpler = _simplify(rule, known={})
            if simpler == rule:
                return rule
            rule = simpler

    @property
    def terms(self) -> tuple[Term, ...]:
        """The distinct terms, in the order of writing."""
        if self.term:
            return (self.term,)
        return tuple(dict.fromkeys(term for operand in self.operands for term in operand.terms))

    @property
    def branches(self) -> tuple[Rule, ...]:
        """The operands of a top-level OR, or else the rule alone. A concept counts those that a text matches."""
        return self.operands if self.operator is Operator.OR else (self,)

    def evaluate(self, present: Callable[[Term], Any], true: Any = True) -> Any:
        """Return the rule's value, given each term's.

        Parameters
        ----------
        present : callable
            Gives a term's value: a bool for one document, or a boolean array or bitset for many.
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
            false = true ^ true
            return true if self.operator is Operator.AND else false
        return reduce(_BITWISE[self.operator], values)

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
        if self.operator is Operator.NOT:
            return f"NOT {parts[0]}"
        return f" {self.operator} ".join(parts)

    def __repr__(self) -> str:
        return f"Rule.parse({str(self)!r})"


def _check_limits(size: int, depth: int) -> None:
    if size > MAX_SIZE:
        raise InputError(f"The rule has more than {MAX_SIZE:,} terms, which is the limit. Split it into several.")
    if depth > MAX_DEPTH:
        raise InputError(f"The rule is nested more than {MAX_DEPTH} levels deep, which is the limit. Flatten it.")


TRUE = Rule(operator=Operator.AND)
FALSE = Rule(operator=Operator.OR)


def parse_lines(text: str, source: str) -> list[Rule]:
    """Read a rule from each line that is neither blank nor a ``#`` comment. Errors name `source` and the line."""
    rules = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            rules.append(parse_list(line))
        except InputError as error:
            raise InputError(f"{source}, line {number}: {error}") from error
    if not rules:
        raise InputError(f"{source} holds no rule. Write one on each line, such as: refund OR chargeback")
    return rules


def parse_list(text: str) -> Rule:
    """Read a rule as a person types it, with commas or semicolons for OR. A written rule quotes those marks."""
    return Rule.parse(_LIST_MARK.sub(lambda found: found[1] or " OR ", text.rstrip(_LIST_MARKS + " ")))


def parse_term(text: str) -> Term:
    """Read one term. Text that does not parse as one, such as ``waste of`` without quotes, is taken literally."""
    try:
        return Rule.parse(text).term or Term(text)
    except InputError:
        return Term(text)


# Quotes that word processors put in place of straight ones, each with those that may close it in some language.
_CURLY_QUOTES = {"“": "”“", "„": "“”", "”": "”", "«": "»", "»": "«»", "‘": "’", "‚": "‘’", "‹": "›", "「": "」"}
_CURLY = "|".join(rf"{start}[^{ends}]*+[{ends}]\*?" for start, ends in _CURLY_QUOTES.items())
# A term in straight or curly quotes with its star, a parenthesis or an unclosed quote, or a bare word.
_TOKEN = re.compile(rf'"(?:[^"]|"")*+"\*?|{_CURLY}|[()"]|[^\s()"]+')
# Quoted terms and numbers keep their commas.
_LIST_MARKS = ",;，；、"
_LIST_MARK = re.compile(
    rf'("(?:[^"]|"")*+"|(?<!\w)(?:{_CURLY})|\d,\d)|\s*[{_LIST_MARKS}]\s*(?:(?i:or)\s+(?=[^{_LIST_MARKS}]))?'
)
_UNESCAPED_STAR = re.compile(r"(?<!\\)\*")
_FINAL_STAR = re.compile(r"(?<![\s\\*])\*\s*\Z")
_END = ""
_PRECEDENCE = (Operator.OR, Operator.XOR, Operator.AND)  # Lowest first.
_PREFIX_OPERATORS = ("AND", "OR", "XOR", "NAND")
_CONSTANTS = {"TRUE": TRUE, "FALSE": FALSE}


class _Parser:
    """A recursive descent parser.

    In its grammar AND binds tighter than XOR, and XOR than OR::

        infix   = operand {("AND" | "XOR" | "OR") operand}
        prefix  = ("AND" | "XOR" | "OR" | "NAND") operand operand {operand}
        operand = "NOT" operand | "(" infix ")" | "(" prefix ")" | "TRUE" | "FALSE" | term
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self._matches = _TOKEN.finditer(text)
        self._n_leaves = 0
        self._advance()

    def parse(self) -> Rule:
        rule = self._infix(depth=0)
        self._expect(_END)
        return rule

    def _infix(self, depth: int, precedence: int = 0) -> Rule:
        if precedence == len(_PRECEDENCE):
            return self._operand(depth)
        operator = _PRECEDENCE[precedence]
        operands = [self._infix(depth, precedence + 1)]
        while self._accept(operator):
            operands.append(self._infix(depth, precedence + 1))
        return Rule.join(operator, operands)

    def _prefix(self, depth: int) -> Rule:
        name = self._token
        self._advance()
        operands = [self._operand(depth), self._operand(depth)]
        while self._token not in (")", _END):
            operands.append(self._operand(depth))
        if name == "NAND":
            return ~Rule.join(Operator.AND, operands)
        return Rule.join(Operator(name), operands)

    def _operand(self, depth: int) -> Rule:
        if self._token not in ("(", "NOT"):
            self._n_leaves += 1
        # Checked on the way down, or a deep rule would overflow the stack before any `Rule` could refuse it.
        _check_limits(self._n_leaves, depth)
        if self._accept("NOT"):
            return ~self._operand(depth + 1)
        if self._accept("("):
            rule = self._prefix(depth + 1) if self._token in _PREFIX_OPERATORS else self._infix(depth + 1)
            self._expect(")")
            return rule
        rule = _CONSTANTS.get(self._token) or Rule(self._term())
        self._advance()
        return rule

    def _term(self) -> Term:
        token = self._token
        if token in KEYWORDS or token in (")", _END):
            raise self._error("a term is missing")
        if token == '"':
            raise self._error('this quote is never closed; write a quote inside quotes as ""')
        if token.startswith("<") and token.endswith(">") and token != "<>":
            if token[1:-1] not in SHAPES:
                raise unknown("shape", token, [f"<{shape}>" for shape in SHAPES])
            return Term(token[1:-1], TermKind.SHAPE)
        kind = TermKind.PREFIX if token.endswith("*") else TermKind.WORDS
        text = token.removesuffix("*")
        if text[:1] + text[-1:] == '""':
            return self._quoted_term(text[1:-1].replace('""', '"'), kind)
        if text[1:] and text[-1] in _CURLY_QUOTES.get(text[0], ""):
            return self._quoted_term(text[1:-1].strip(), kind)
        if "|" in token:
            # A spreadsheet curls the apostrophe of a form that is typed in it.
            first, *inflections = forms = token.replace("’", "'").split("|")
            if any(map(needs_quotes, forms)):
                raise self._error("a bar joins the forms of a word, as in waste|wasted; join other terms by OR")
            return Term(first, inflections=tuple(inflections))
        if "*" in text or not text or text[0] + text[-1] == "<>":
            raise self._error('a star can only end a word, as in refund*; write a literal star as "*"')
        return Term(text, kind)

    def _quoted_term(self, text: str, kind: TermKind) -> Term:
        if not text.strip():
            raise self._error("the quotes are empty")
        stars: tuple[int, ...] = ()
        if has_word(text):
            if kind is TermKind.WORDS and (star := _FINAL_STAR.search(text)):
                text = text[: star.start()]
                kind = TermKind.PREFIX
            words = text.split()
            stars = tuple(index for index, word in enumerate(words[:-1]) if has_word(word) and _FINAL_STAR.search(word))
            if stars:
                text = " ".join(word[:-1] if index in stars else word for index, word in enumerate(words))
            if _UNESCAPED_STAR.search(text):
                notify(
                    f"In {text!r:.40} a star stands for itself, since a wildcard can only end a word. "
                    r"If that is meant, write it as \*."
                )
        return Term(text.replace("\\*", "*"), kind, stars=stars)

    def _advance(self) -> None:
        match = next(self._matches, None)
        self._token = match[0] if match else _END
        self._offset = match.start() if match else len(self._text)

    def _accept(self, token: str) -> bool:
        """Consume the token if it is next, and tell whether it was."""
        if self._token != token:
            return False
        self._advance()
        return True

    def _expect(self, closing: str) -> None:
        """Consume the token that closes an expression, or raise an error about the one that stands there."""
        if self._accept(closing):
            return
        if self._token == _END:
            raise self._error("a closing parenthesis is missing")
        if self._token == ")":
            raise self._error("this parenthesis closes nothing")
        if self._token in ("NOT", "NAND"):
            raise self._error("write a AND NOT b, or NOT (a AND b)")
        if self._token.upper() in _PRECEDENCE:
            raise self._error(f"operators are upper case, so write {self._token.upper()}")
        raise self._error('an operator is missing; join terms by AND, OR or XOR, or quote a "phrase like this"')

    def _error(self, cause: str) -> InputError:
        excerpt = self._text[self._offset : self._offset + 20]
        place = "its end" if self._token == _END else f"character {self._offset + 1} ({excerpt!r})"
        return InputError(f"Cannot read the rule at {place}: {cause}.")


def _simplify(rule: Rule, known: dict[Rule, bool]) -> Rule:
    """Make one pass over a subtree, given the values that other subtrees must have for this one to matter."""
    if rule in known:
        return TRUE if known[rule] else FALSE
    if rule.operator is None:
        return rule
    if rule.operator is Operator.NOT:
        return _negate(_simplify(rule.operands[0], known))
    if rule.operator is Operator.XOR:
        return _simplify_xor([_simplify(operand, known) for operand in rule.operands])
    return _simplify_and_or(rule.operator, list(rule.operands), known)


def _simplify_and_or(operator: Operator, operands: list[Rule], known: dict[Rule, bool]) -> Rule:
    """Simplify each operand, smallest first, assuming that the ones before it did not decide the result.

    An operand of AND matters only where its siblings are true, and one of OR only where they are false.
    """
    sibling_value = operator is Operator.AND
    absorbing = FALSE if operator is Operator.AND else TRUE
    known = dict(known)
    smallest_first = sorted(range(len(operands)), key=lambda index: operands[index].size)
    for index in smallest_first:
        operand = _simplify(operands[index], known)
        if operand == absorbing:
            return absorbing
        operands[index] = operand
        if operand.operator is Operator.NOT:
            known[operand.operands[0]] = not sibling_value
        elif operand.size:
            known[operand] = sibling_value
    return Rule.join(operator, operands)


def _simplify_xor(operands: list[Rule]) -> Rule:
    """Cancel pairs of equal operands, and move negations outside the XOR."""
    negated = False
    counts: Counter[Rule] = Counter()
    for operand in operands:
        if operand == TRUE or operand.operator is Operator.NOT:
            negated = not negated
            operand = _negate(operand)
        counts.update(operand.operands if operand.operator is Operator.XOR else [operand])
    unpaired = [operand for operand, count in counts.items() if count % 2 == 1 and operand != FALSE]
    rule = Rule.join(Operator.XOR, unpaired)
    return _negate(rule) if negated else rule


def _negate(rule: Rule) -> Rule:
    if rule.operator is Operator.NOT:
        return rule.operands[0]
    if rule == TRUE:
        return FALSE
    if rule == FALSE:
        return TRUE
    return ~rule
