"""Rules as trees in Graphviz's language."""

from collections.abc import Iterable, Iterator
from itertools import count

from gpboolean.model.base import Model
from gpboolean.rules.rule import Rule
from gpboolean.utils.printable import printable

# Graphviz reads backslashes and HTML entities even inside quotes, and no quoted string beyond 16 kB.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_LONGEST_STRING = 2000


def rule_graph(rule: Rule) -> str:
    """One rule as a graph."""
    return "\n".join(_block("digraph rule", _tree(rule, count())))


def model_graph(model: Model) -> str:
    """All of a model's rules as one graph, each in a box that gives its number, label and weight."""
    numbers = count()
    measure = "precision" if model.kind == "query" else "weight"
    lines: list[str] = []
    for position, entry in enumerate(model.rules, 1):
        title = f"{position}. {entry.label} ({measure} {entry.weights.get(entry.label, 0.0):.2f})"
        lines += _block(f"subgraph cluster_{position}", [f"label={_quote(title)};", *_tree(entry.rule, numbers)])
    # Side by side, the trees of a whole model would make a strip too wide to read.
    return "\n".join(_block("digraph rules", ["rankdir=LR;", *lines]))


def _block(head: str, lines: Iterable[str]) -> list[str]:
    return [f"{head} {{", *(f"  {line}" for line in lines), "}"]


def _tree(rule: Rule, numbers: Iterator[int], parent: str | None = None) -> Iterator[str]:
    node = f"n{next(numbers)}"
    name, shape = (rule.operator, "ellipse") if rule.operands else (rule, "box")
    yield f"{node} [label={_quote(name)}, shape={shape}];"
    if parent:
        yield f"{parent} -> {node};"
    for operand in rule.operands:
        yield from _tree(operand, numbers, node)


def _quote(name: object) -> str:
    text = printable(name)
    parts = (text[start : start + _LONGEST_STRING] for start in range(0, len(text), _LONGEST_STRING))
    return " + ".join(f'"{part.translate(_ESCAPES)}"' for part in parts)
