"""Laying out SQL expressions: on one line if they are short, and otherwise one operand a line."""

from collections.abc import Iterable, Sequence
from textwrap import indent

#: Each operator is a level of the engine's syntax tree, whose depth is limited.
MAX_OPERANDS = 100

_MAX_WIDTH = 90


def indented(text: str) -> str:
    """Indent each line by one level."""
    return indent(text, "    ")


def listed(expressions: Iterable[str]) -> str:
    """Write an indented list, one item a line."""
    return indented(",\n".join(expressions))


def joined(operator: str, operands: Sequence[str]) -> str:
    """Join the operands by an infix operator, in groups if they are many."""
    while len(operands) > MAX_OPERANDS:
        groups = (operands[start : start + MAX_OPERANDS] for start in range(0, len(operands), MAX_OPERANDS))
        operands = [enclosed(joined(operator, group)) for group in groups]
    line = f" {operator} ".join(operands)
    return f"\n{operator} ".join(operands) if len(line) > _MAX_WIDTH or "\n" in line else line


def padded(expression: str) -> str:
    """Prepare an expression to stand between parentheses: if it has several lines, they are indented between them."""
    return f"\n{indented(expression)}\n" if "\n" in expression else expression


def enclosed(expression: str) -> str:
    """Put an expression between parentheses."""
    return f"({padded(expression)})"


def aliased(expression: str, name: str) -> str:
    """Write a column of a ``SELECT``."""
    return name if expression == name else f"{expression} AS {name}"


def case(branches: Iterable[tuple[str, str]], default: str = "NULL") -> str:
    """Write the value of the first branch whose condition holds."""
    lines = [f"WHEN {condition} THEN {value}" for condition, value in branches]
    if not lines:
        return default
    if default != "NULL":
        lines.append(f"ELSE {default}")
    body = "\n".join(lines)
    return f"CASE\n{indented(body)}\nEND"
