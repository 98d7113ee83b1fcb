"""The parts of the page that need documents: thresholds, the number of rules, confident errors and groups."""

from collections.abc import Iterator, Sequence
from math import floor
from xml.etree.ElementTree import Element

from gpboolean.model.audit import Audit, CurvePoint
from gpboolean.model.outcomes import UNLABELLED
from gpboolean.report import groups
from gpboolean.report.answered import NO_TRADE_OFF, answered_cells, telling_rows, unmatched_remark
from gpboolean.report.markup import (
    Child,
    Column,
    joined,
    note,
    own_words,
    quoted,
    rule_link,
    scrolling,
    simple_table,
    tag,
)
from gpboolean.report.passages import explanation_marks, lead, passage
from gpboolean.report.terminal import percent
from gpboolean.utils.errors import counted

_ERRORS = 12
_PASSAGE_LENGTH = 320
_RULES_AN_ERROR = 6
_WIDTH, _HEIGHT = 460, 270
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 446, 12, 230
_MAX_TICKS = 6


def trade_offs_section(audit: Audit) -> list[Child]:
    """What is gained by answering less, and lost by reading less."""
    return [tag("div", tag("div", _thresholds(audit)), tag("div", _curve(audit)), class_="pair")]


def errors_section(audit: Audit) -> list[Child]:
    """The wrong answers that the model was surest of."""
    rows = audit.confident_errors(_ERRORS)
    if not rows:
        return [note("No rule or vote gave one of these documents a wrong label.")]
    key = note(
        "These show where the rules mislead, or where the data's own label is wrong. Marked words ",
        tag("mark", "favour the wrong answer", class_="for"),
        ", ",
        tag("mark", "favour the true label", class_="against"),
        " or ",
        tag("mark", "block a rule", class_="blocks"),
        ".",
    )
    return [key, tag("div", (_error(audit, row) for row in rows), class_="pair errors")]


def groups_section(audit: Audit) -> list[Child]:
    """The terms that one group all but owns."""
    if not audit.group_terms:
        return [note(groups.NONE_FOUND)]
    columns = [Column("Term", False), Column("Group", False), Column("Rules", False), Column("Documents with it")]
    columns += [Column("Of those, in the group"), Column("Group's share of all")]
    rows: Iterator[list[Child]] = (
        [
            own_words(found.term, "term"),
            own_words(found.group),
            joined(map(rule_link, found.rules), " "),
            f"{found.documents:,}",
            percent(found.share, 0),
            percent(found.group_share, 0),
        ]
        for found in audit.group_terms
    )
    advice = note("These terms come almost wholly from one group. They may name a source, and fail on new ones.")
    return [advice, scrolling(groups.TITLE, simple_table(columns, rows))]


def _thresholds(audit: Audit) -> list[Child]:
    saved = audit.saved.min_confidence
    columns = [Column("Confidence", False), Column("Answered"), Column("Right"), Column("Errors")]
    rows: list[list[Child]] = []
    for row in telling_rows(audit.outcomes, saved):
        answered, _, accuracy, _, errors = answered_cells(row)
        name = f"≥ {row.min_confidence:g}" if row.min_confidence else "any"
        badge = tag("span", "saved", class_="flag") if row.min_confidence == saved else None
        bar = tag("meter", value=f"{row.answered:.2f}", aria_hidden="true")
        rows.append([[name, badge], [bar, answered], accuracy, errors])
    unmatched = f" {unmatched_remark(audit.saved)}" if audit.saved.rules_stand_alone else None
    advice = note("With a threshold, the model leaves the documents that it is unsure of to a person.", unmatched)
    figures = simple_table(columns, rows) if rows else tag("p", NO_TRADE_OFF)
    return [tag("h3", "Share answered against accuracy"), figures, advice]


def _curve(audit: Audit) -> list[Child]:
    points = audit.curve
    numbers = simple_table([Column("Rules"), Column("Accuracy")], ([f"{n:,}", percent(share)] for n, share in points))
    return [
        tag("h3", "Accuracy against the number of rules"),
        _chart(points),
        note(
            "The strongest rules come first, with their weights unchanged. A smaller model fitted afresh may do better."
        ),
        tag("details", tag("summary", "The numbers"), numbers),
    ]


def _chart(points: Sequence[CurvePoint]) -> Element:
    most = max(points[-1].rules, 1)
    lowest = min(floor(10 * min(point.accuracy for point in points)) * 10, 90)

    def x(rules: int) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * rules / most, 1)

    def y(accuracy: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (100 * accuracy - lowest) / (100 - lowest), 1)

    levels = range(100, lowest - 1, -_step(100 - lowest))
    parts: list[Child] = [
        tag("path", d="".join(f"M{_LEFT} {y(level / 100)}H{_RIGHT}" for level in levels)),
        (tag("text", f"{level}%", x=_LEFT - 8, y=y(level / 100) + 4, text_anchor="end") for level in levels),
        (tag("text", str(n), x=x(n), y=_BOTTOM + 18, text_anchor="middle") for n in range(0, most + 1, _step(most))),
        tag("text", "rules", x=(_LEFT + _RIGHT) // 2, y=_HEIGHT - 4, text_anchor="middle"),
        tag("polyline", points=" ".join(f"{x(rules)},{y(accuracy)}" for rules, accuracy in points)),
        (tag("circle", tag("title", f"{counted(n, 'rule')}: {percent(a)}"), cx=x(n), cy=y(a), r=3) for n, a in points),
    ]
    summary = (
        f"Accuracy goes from {percent(points[0].accuracy)} with no rule to {percent(points[-1].accuracy)} with all"
    )
    return tag("svg", parts, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", class_="chart", role="img", aria_label=summary)


def _step(span: int) -> int:
    """The smallest round step that gives few enough ticks."""
    steps = (digit * 10**power for power in range(len(str(span)) + 1) for digit in (1, 2, 5))
    return next(step for step in steps if span / step <= _MAX_TICKS)


def _error(audit: Audit, row: int) -> Element:
    text, labels = audit.outcomes.texts[row], audit.outcomes.sets[row] or (UNLABELLED,)
    explanation = audit.saved.explain(text)
    guess, truth = explanation["likeliest"], labels[0]
    marks = (mark for mark in explanation_marks(explanation, truth) if mark.role != "other")
    verdict = tag(
        "p",
        ["Predicted ", own_words(guess, "label"), f" at {percent(explanation['confidence'])}, but labelled "],
        joined((own_words(label, "label") for label in labels), " "),
    )
    rules = sorted(explanation["rules"], key=lambda rule: -abs(lead(rule, guess, truth)))[:_RULES_AN_ERROR]
    links = joined((rule_link(rule["index"]) for rule in rules), " ")
    caption = tag("figcaption", f"Document {row + 1:,}; ", ["weightiest rules ", links] if rules else "no rule fired")
    return tag("figure", verdict, quoted(passage(text, marks, _PASSAGE_LENGTH)), caption)
