"""Rules as trees in Graphviz's DOT language."""

from collections.abc import Iterable, Iterator
from itertools import count

from gpboolean.model.base import Model
from gpboolean.rules.rule import Rule
from gpboolean.utils.printable import printable

# Graphviz reads backslashes and HTML entities even inside quotes, and no quoted string beyond 16 kB.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_MAX_STRING_LENGTH = 2000


def write_rule(rule: Rule) -> str:
    """Write one rule as a graph."""
    return "\n".join(_block("digraph rule", _tree(rule, node_ids=count())))


def model_graph(model: Model) -> str:
    """Write all of a model's rules as one graph.

    Parameters
    ----------
    model : Model
        A model from `gpboolean.load`, or a fitted classifier's ``model_``.

    Returns
    -------
    str
        The graph in DOT. Each rule is in a box that gives its number, any name, its label and its weight.
    """
    node_ids = count()
    # Side by side, the trees of a whole model would make a strip too wide to read.
    lines = ["rankdir=LR;"]
    for number, entry in enumerate(model.rules, start=1):
        name = "" if entry.name is None else f"{entry.name}, for "
        title = f"{number}. {name}{entry.label} ({model.weight_name} {entry.weight:.2f})"
        lines += _block(f"subgraph cluster_{number}", [f"label={_quote(title)};", *_tree(entry.rule, node_ids)])
    return "\n".join(_block("digraph rules", lines))


# The name that every target's module has.
write_model = model_graph


def _block(head: str, lines: Iterable[str]) -> list[str]:
    indented = [f"  {line}" for line in lines]
    return [head + " {", *indented, "}"]


def _tree(rule: Rule, node_ids: Iterator[int], parent: str | None = None) -> Iterator[str]:
    """Yield the statements for the rule's nodes and edges, depth first."""
    node = f"n{next(node_ids)}"
    if rule.operands:
        yield f"{node} [label={_quote(rule.operator)}, shape=ellipse];"
    else:
        yield f"{node} [label={_quote(rule)}, shape=box];"
    if parent:
        yield f"{parent} -> {node};"
    for operand in rule.operands:
        yield from _tree(operand, node_ids, parent=node)


def _quote(label: object) -> str:
    text = printable(label)
    parts = [text[start : start + _MAX_STRING_LENGTH] for start in range(0, len(text), _MAX_STRING_LENGTH)]
    return " + ".join(f'"{part.translate(_ESCAPES)}"' for part in parts)
