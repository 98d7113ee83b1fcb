"""The share of documents answered against their accuracy, on the terminal and as JSON."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from gpboolean.model.base import Model
from gpboolean.model.outcomes import THRESHOLDS, Answered, Outcomes, unmatched_label
from gpboolean.model.schema import to_plain
from gpboolean.report.scores import labelled_phrase
from gpboolean.report.terminal import interval, percent, plain, table

NO_TRADE_OFF = f"No threshold up to {THRESHOLDS[-1]:g} changes an answer on these documents."


def answered_report(model: Model, outcomes: Outcomes, override: float | None) -> Iterator[RenderableType]:
    """The table of thresholds, and what the one in force does."""
    threshold = model.threshold(override)
    rows = telling_rows(outcomes, threshold)
    yield Text("Share answered against accuracy", "bold")
    grid = table("min. confidence", "answered", "documents", "accuracy", "95% interval", "errors")
    for row in rows:
        in_force = row.min_confidence == threshold
        grid.add_row(f"{row.min_confidence:g}{' *' * in_force}", *answered_cells(row), style="bold" if in_force else "")
    yield grid if rows else Text(NO_TRADE_OFF)
    if model.rules_stand_alone:
        yield plain(unmatched_remark(model), "dim")
    if threshold is None:
        yield Text("The model has no threshold; predict takes one as --min-confidence.", "dim")
    else:
        yield Text(f"{'* ' * bool(rows)}{_origin(model, override)}: {outcome_phrase(outcomes.at(threshold))}.")


def telling_rows(outcomes: Outcomes, threshold: float | None) -> list[Answered]:
    """The thresholds that answer fewer than the one before, and the one in force; none if all answer alike."""
    rows = outcomes.by_confidence(threshold)
    if rows[0].documents == rows[-1].documents:
        return []
    changes = (row for last, row in pairwise(rows) if row.documents < last.documents or row.min_confidence == threshold)
    return [rows[0], *changes]


def threshold_remark(model: Model, override: float | None) -> list[Text]:
    """A reminder that the main figures pay no heed to the threshold, where there is one."""
    threshold = model.threshold(override)
    remark = f"These figures count every document; the threshold of {threshold or 0:g} is applied at the end."
    return [Text(remark)] if threshold else []


def unmatched_remark(model: Model) -> str:
    """How the table of thresholds treats a query model."""
    fate = "a text that none matches is not answered"
    if (rest := unmatched_label(model)) is not None:
        fate = f"a text that it does not match counts as {rest!r} at any threshold, though predict leaves it empty"
    return f"A query's confidence is its precision in training; {fate}."


def answered_cells(row: Answered) -> list[str]:
    """The share answered, their number, their accuracy, its interval and the errors."""
    ends = interval(row.accuracy_interval) if row.documents else "-"
    return [percent(row.answered), f"{row.documents:,}", percent(row.accuracy), ends, f"{row.errors:,}"]


def outcome_phrase(row: Answered) -> str:
    """What a threshold does, in words."""
    return labelled_phrase(row.answered, row.accuracy)


def answered_as_json(model: Model, outcomes: Outcomes, override: float | None) -> dict[str, Any]:
    """What ``evaluate --json`` says of thresholds."""
    threshold = model.threshold(override)
    return {
        "saved_min_confidence": model.min_confidence,
        "at_min_confidence": None if threshold is None else to_plain(outcomes.at(threshold)),
        "by_confidence": to_plain(outcomes.by_confidence(threshold)),
    }


def _origin(model: Model, override: float | None) -> str:
    if override is None:
        return "The threshold saved with the model"
    saved = "" if model.min_confidence is None else f", in place of the saved {model.min_confidence:g}"
    return f"The threshold given{saved}"
