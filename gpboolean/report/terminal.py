"""The building blocks of all terminal output. Users' text goes through `plain`, so it is never markup."""

import errno
import json
import sys
from collections.abc import Container

from rich import box
from rich.console import Console, RenderableType
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from gpboolean.analysis.summary import UNLABELLED_MARK
from gpboolean.model.base import Model
from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term
from gpboolean.utils.labels import Label
from gpboolean.utils.printable import printable
from gpboolean.utils.templates import signed

_OPERATOR_STYLE = "cyan"


class _Console(Console):
    def on_broken_pipe(self) -> None:
        # rich would end the process here.
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")


def console(*, stderr: bool = False) -> Console:
    """Make a console that reads no markup or emoji codes, and is 80 columns wide off a terminal."""
    stream = sys.stderr if stderr else sys.stdout
    return _Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=None if stream.isatty() else 80)


def show(*parts: RenderableType) -> None:
    """Print results on standard output, with no spaces left at the ends of lines.

    Parameters
    ----------
    *parts : str or rich renderable
        What to print, such as a `gpboolean.report.features.feature_report`.
    """
    output = console()
    for part in parts:
        segments = []
        for line in output.render_lines(part, pad=False):
            segments += _strip_end(line)
            segments.append(Segment.line())
        output.print(Segments(segments), end="")


def _strip_end(line: list[Segment]) -> list[Segment]:
    while line:
        last = line.pop()
        if last.text.strip():
            return [*line, Segment(last.text.rstrip(), last.style)]
    return []


def show_json(value: object) -> None:
    """Print a result as JSON. It is all ASCII, so no text in it can steer a terminal."""
    print(json.dumps(value, indent=1, allow_nan=False))


def plain(value: object, style: str = "") -> Text:
    """Return any value as one line of literal text."""
    return Text(printable(value), style=style)


def table(*headers: object, left: int = 1) -> Table:
    """Make a table whose first `left` columns hold text, and the rest numbers."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, header in enumerate(headers):
        grid.add_column(plain(header), justify="left" if position < left else "right", overflow="fold")
    return grid


def score_remark(model: Model, label: Label) -> str:
    """Say where a label's score starts, and in a multi-label model what probability it must reach."""
    threshold = f", threshold {model.label_thresholds[label]:.2f}" if model.multi_label else ""
    return f"intercept {signed(model.label_intercepts[label])}{threshold}"


def rule_text(rule: Rule, unlabelled: Container[Term] = (), style: str = "bold", with_forms: bool = True) -> Text:
    """Return ``str(rule)`` with the terms in `style`, the operators in colour, and the `unlabelled` terms marked."""
    if not rule.operands:
        shown = rule.term.forms[0] if rule.term and not with_forms else rule
        return plain(f"{shown}{UNLABELLED_MARK}" if rule.term in unlabelled else shown, style)
    parts = []
    for operand in rule.operands:
        part = rule_text(operand, unlabelled, style, with_forms)
        parts.append(Text.assemble("(", part, ")") if len(operand.operands) > 1 else part)
    if rule.operator is Operator.NOT:
        return Text.assemble(("NOT ", _OPERATOR_STYLE), parts[0])
    return Text.assemble((f" {rule.operator} ", _OPERATOR_STYLE)).join(parts)


def rule_tree(rule: Rule, unlabelled: Container[Term] = ()) -> Tree:
    """Draw a rule as a tree, with the `unlabelled` terms marked."""
    if not rule.operands:
        return Tree(rule_text(rule, unlabelled))
    tree = Tree(Text(str(rule.operator), _OPERATOR_STYLE))
    tree.children = [rule_tree(operand, unlabelled) for operand in rule.operands]
    return tree
