"""The page's figures for each label, and its confusion matrix."""

import re
from collections.abc import Iterator
from math import ceil, sqrt
from xml.etree.ElementTree import Element

from gpboolean.report.markup import Child, Column, header_row, note, own_words, scrolling, share_cell, simple_table, tag
from gpboolean.report.scores import confusion_matrix
from gpboolean.utils.labels import Label
from gpboolean.validation.metrics import Scores

_MAX_LABELS_IN_TABLE = 8
_ROWS_AT_FIRST = 10
_MAX_CONFUSIONS = 300
_SHADES = 5
_CELL = 11
_MARGIN = 210
_LONGEST_NAME = 34
_NO_LABEL = "(no match)"
# In characters: what a count takes up anyway, and what a phone has room for.
_COUNT_WIDTH = 4
_MATRIX_WIDTH = 40


def scores_section(scores: Scores) -> list[Child]:
    """The confusion matrix beside each label's figures; with many labels, the worst of each and then a map."""
    order = tag("small", "the weakest first") if len(scores.labels) > _ROWS_AT_FIRST else None
    labels = tag("div", tag("h3", "Each label ", order), scrolling("Each label's figures", _labels(scores)))
    if len(scores.labels) <= _MAX_LABELS_IN_TABLE:
        matrix = tag("div", tag("h3", "Confusion matrix"), scrolling("Confusion matrix", _matrix(scores)))
        return [tag("div", matrix, labels, class_="pair")]
    whole = tag(
        "details",
        tag("summary", "The whole confusion matrix"),
        note("A row is a true label and a column a predicted one. Point at a cell for its count."),
        scrolling("Confusion matrix", _map(scores)),
    )
    return [
        tag("div", tag("div", tag("h3", "Commonest confusions"), _confusions(scores)), labels, class_="pair"),
        whole,
    ]


def _labels(scores: Scores) -> Element:
    columns = [Column("Label", False, "ascending"), Column("Documents", True, "descending")]
    columns += [Column(name, True, "ascending") for name in ("Precision", "Recall", "F1")]
    many = len(scores.labels) > _ROWS_AT_FIRST
    rows = (
        tag(
            "tr",
            tag("td", own_words(row.label)),
            tag("td", f"{row.documents:,}", class_="n", data_value=row.documents),
            map(share_cell, (row.precision, row.recall, row.f1)),
        )
        for row in (sorted(scores.labels, key=lambda row: row.f1) if many else scores.labels)
    )
    return tag(
        "table",
        header_row(columns),
        tag("tbody", rows),
        id="label-table",
        data_limit=_ROWS_AT_FIRST,
        data_noun="labels",
    )


def _name(label: Label | None) -> str:
    return _NO_LABEL if label is None else str(label)


def _shade(truth: Label, guess: Label | None, share: float) -> str:
    """The square root keeps a few errors visible beside a full diagonal."""
    return f"{'hit' if truth == guess else 'miss'} s{ceil(_SHADES * sqrt(share))}"


def _matrix(scores: Scores) -> Element:
    columns, counts = confusion_matrix(scores)
    names = (tag("th", own_words(_name(label)), scope="col") for label in columns)
    head = tag("thead", tag("tr", tag("td", "predicted\u00a0→", tag("br"), "true\u00a0↓"), names))
    rows = (
        tag(
            "tr",
            tag("th", own_words(row.label), scope="row"),
            (
                tag("td", f"{count:,}", class_=_shade(row.label, guess, count / max(row.documents, 1)))
                for guess, count in zip(columns, line, strict=True)
            ),
        )
        for row, line in zip(scores.labels, counts, strict=True)
    )
    return tag("table", head, tag("tbody", rows), class_="matrix turned" if _crowded(columns) else "matrix")


def _crowded(columns: list[Label | None]) -> bool:
    """Whether the names, wrapped between their words, are too wide to stand side by side over the columns."""
    widths = [max(map(len, re.split(r"(?<=[_\s-])", _name(label)))) for label in columns]
    return max(widths, default=0) > _COUNT_WIDTH and max(widths) + sum(width + 1 for width in widths) > _MATRIX_WIDTH


def _confusions(scores: Scores) -> Element:
    mistakes = [cell for cell in scores.confusion if cell[0] != cell[1]][:_MAX_CONFUSIONS]
    rows: Iterator[list[Child]] = (
        [own_words(truth), own_words(_name(guess)), f"{count:,}"] for truth, guess, count in mistakes
    )
    columns = [Column("True label", False), Column("Predicted", False), Column("Documents")]
    table = simple_table(columns, rows, data_limit=_ROWS_AT_FIRST, data_noun="commonest")
    return table if mistakes else note("There are none.")


def _map(scores: Scores) -> Element:
    """Only the cells that hold a document are drawn, so the size goes with the mistakes and not with labels squared."""
    labels: list[Label | None] = [row.label for row in scores.labels] + [None] * (scores.answered < 1)
    places = {label: _MARGIN + _CELL * place for place, label in enumerate(labels)}
    sizes = {row.label: row.documents for row in scores.labels}
    cells = (
        tag(
            "rect",
            tag("title", f"{count:,} of {truth} predicted as {_name(guess)}"),
            x=places[guess],
            y=places[truth],
            width=_CELL - 1,
            height=_CELL - 1,
            class_=_shade(truth, guess, count / sizes[truth]),
        )
        for truth, guess, count in scores.confusion
    )
    side = _MARGIN + _CELL * len(labels)
    return tag(
        "svg",
        _axes(places, side),
        cells,
        width=side,
        height=side,
        class_="map",
        role="img",
        aria_label="Confusion matrix",
    )


def _axes(places: dict[Label | None, int], side: int) -> Iterator[Element]:
    yield tag("path", d="".join(f"M{_MARGIN} {at - 0.5}H{side}M{at - 0.5} {_MARGIN}V{side}" for at in places.values()))
    for label, place in places.items():
        name = _name(label)
        name = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
        yield tag("text", name, transform=f"translate({place + _CELL - 3} {_MARGIN - 5}) rotate(-90)")
        if label is not None:
            yield tag("text", name, x=_MARGIN - 5, y=place + _CELL - 3, text_anchor="end")
