"""HTML as a tree of elements. Strings only ever enter as text or as attribute values, which the writer escapes."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, tostring

from gpboolean.report.passages import GAP, Part
from gpboolean.report.terminal import percent
from gpboolean.rules.rule import Operator, Rule
from gpboolean.utils.printable import printable

Child = Element | str | None | Iterable["Child"]


class Column(NamedTuple):
    """A table's column: its title, whether it holds numbers, and the direction of its first sort if it has one."""

    title: str
    numeric: bool = True
    sort: str | None = None


def tag(name: str, /, *children: Child, **attributes: Any) -> Element:
    """An element. ``class_`` is ``class`` and ``aria_label`` is ``aria-label``; a None is left out."""
    given = {key.rstrip("_").replace("_", "-"): value for key, value in attributes.items() if value is not None}
    element = Element(name, {key: printable(value) for key, value in given.items()})
    _append(element, children)
    return element


def to_html(element: Element) -> str:
    """The element as text."""
    return tostring(element, encoding="unicode", method="html")


def own_words(value: object, class_: str | None = None) -> Element:
    """A label, a term or a name of the user's. It may wrap at underscores, and cannot reorder its neighbours."""
    return tag("bdi", joined(str(value).split("_"), ["_", tag("wbr")]), class_=class_)


def rule_line(rule: Rule) -> list[Child]:
    """``str(rule)``, with the operators set apart from the terms."""
    if not rule.operands:
        return [own_words(rule)]
    operator = tag("span", str(rule.operator), class_="op")
    parts: list[Child] = [
        ["(", rule_line(part), ")"] if len(part.operands) > 1 else rule_line(part) for part in rule.operands
    ]
    if rule.operator is Operator.NOT:
        return [operator, " ", parts[0]]
    return joined(parts, [" ", operator, " "])


def joined(parts: Iterable[Child], separator: Child) -> list[Child]:
    """The parts with the separator between them."""
    return [child for part in parts for child in (separator, part)][1:]


def quoted(parts: Iterable[Part]) -> Element:
    """A passage, with its highlights."""
    return tag("blockquote", map(_part, parts), dir="auto")


def rule_link(index: int) -> Element:
    """A link that opens a rule, given its index from 0."""
    return tag("a", f"#{index + 1}", href=f"#rule-{index + 1}")


def header_row(columns: Sequence[Column]) -> Element:
    """The head of a table; the page's script sorts by the columns that have a button."""
    cells = (
        tag(
            "th",
            tag("button", title, type="button", data_sort=sort) if sort else title,
            scope="col",
            class_="n" if numeric else None,
        )
        for title, numeric, sort in columns
    )
    return tag("thead", tag("tr", cells))


def simple_table(columns: Sequence[Column], rows: Iterable[Sequence[Child]], **attributes: Any) -> Element:
    """A table of ready cells. With ``data_limit``, the page's script shows that many rows until asked for more."""
    body = (
        tag(
            "tr",
            (
                tag("td", cell, class_="n" if column.numeric else None)
                for column, cell in zip(columns, row, strict=True)
            ),
        )
        for row in rows
    )
    return tag("table", header_row(columns), tag("tbody", body), **attributes)


def scrolling(name: str, content: Element) -> Element:
    """A frame for what may be wider than the screen, which the keyboard can scroll."""
    return tag("div", content, class_="scroll", tabindex=0, role="region", aria_label=name)


def share_cell(share: float | None, name: str | None = None) -> Element:
    """A percentage that sorts by its exact value. A narrow screen shows `name` beside it."""
    return tag("td", percent(share), class_="n", data_value=f"{-1 if share is None else share:.5f}", data_name=name)


def note(*children: Child) -> Element:
    """A line of small print."""
    return tag("p", *children, class_="note")


def _part(part: Part) -> Child:
    if part is GAP:
        return tag("span", " […] ", class_="gap")
    return tag("mark", part.text, class_=part.role) if part.role else part.text


def _append(element: Element, child: Child) -> None:
    if isinstance(child, Element):
        element.append(copy(child))  # The text after an element is kept on it, so one used twice needs two copies.
    elif isinstance(child, str) and len(element):
        element[-1].tail = (element[-1].tail or "") + printable(child)
    elif isinstance(child, str):
        element.text = (element.text or "") + printable(child)
    elif child is not None:
        for part in child:
            _append(element, part)
