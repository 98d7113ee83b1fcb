"""Any boolean function of up to three operands: its truth table, its opcode, and its formula as a rule.

Bit ``a + 2 * b + 4 * c`` of a table is the function's value on those operands. With fewer than three, the rest are
ignored. An opcode holds all that a kernel needs. From the lowest bit of its negation up, that is the table, how often
the formula uses each operand, and the arity.
"""

from collections.abc import Iterator, Sequence
from functools import cache

from gpboolean.rules.rule import FALSE, TRUE, Rule
from gpboolean.rules.term import Term

MAX_ARITY = 3
TABLE_BITS = 2**MAX_ARITY
USE_BITS = 4
ARITY_SHIFT = TABLE_BITS + MAX_ARITY * USE_BITS

_ALWAYS = 2**TABLE_BITS - 1
# The table of each operand by itself.
_OPERAND_TABLES = (0b10101010, 0b11001100, 0b11110000)


def table_opcode(table: int, arity: int) -> int:
    """Return the opcode of the function with that truth table."""
    code = arity << ARITY_SHIFT | table
    for operand in _leaves(_formula(table)):
        code += 1 << (TABLE_BITS + operand * USE_BITS)
    return -code


def apply_formula(opcode: int, operands: Sequence[Rule]) -> Rule:
    """Return the rule that applies the function to the operands. It may repeat some, and is not simplified."""
    return _formula(-opcode & _ALWAYS).evaluate(lambda term: operands[int(term.text)], TRUE)


@cache
def _formula(table: int) -> Rule:
    """Return the shortest of the Shannon expansions, as a rule whose terms are the operands' numbers."""
    if table in (0, _ALWAYS):
        return TRUE if table else FALSE
    expansions = []
    for operand, mask in enumerate(_OPERAND_TABLES):
        if_true = table & mask
        if_true |= if_true >> 2**operand
        if_false = table & ~mask
        if_false |= if_false << 2**operand
        if if_true != if_false:
            expansions.append(_expand(Rule(Term(str(operand))), if_true, if_false).simplify())
    return min(expansions, key=lambda rule: rule.size)


def _expand(operand: Rule, if_true: int, if_false: int) -> Rule:
    """Return "if the operand then one table, else the other", with the operand only once where that can be done."""
    then = _formula(if_true)
    otherwise = _formula(if_false)
    if if_true ^ if_false == _ALWAYS:
        return operand ^ otherwise
    if if_true & if_false == if_false:
        return (operand & then) | otherwise
    if if_true & if_false == if_true:
        return (~operand & otherwise) | then
    return (operand & then) | (~operand & otherwise)


def _leaves(rule: Rule) -> Iterator[int]:
    if rule.term:
        yield int(rule.term.text)
    for operand in rule.operands:
        yield from _leaves(operand)
