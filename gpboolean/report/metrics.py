"""Metrics on the terminal and as JSON: accuracy, the confusion matrix, and coverage at each confidence threshold."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from gpboolean.analysis.audit import Audit
from gpboolean.analysis.outcomes import THRESHOLDS, Coverage, Outcomes
from gpboolean.analysis.summary import (
    MetricRow,
    agreement_sentence,
    baseline_sentence,
    coverage_phrase,
    scores_coverage_phrase,
)
from gpboolean.model.base import Model
from gpboolean.model.serialization import to_plain
from gpboolean.report.terminal import plain, table
from gpboolean.report.validation import concept_records, concept_table
from gpboolean.utils.labels import Label
from gpboolean.utils.templates import interval, percent
from gpboolean.validation.agreement import Agreement, agreement
from gpboolean.validation.metrics import Scores
from gpboolean.validation.retrieval import Retrieval

COVERAGE_TITLE = "Coverage against accuracy"
NO_TRADE_OFF = f"No threshold up to {THRESHOLDS[-1]:g} changes a prediction on these documents."
MAX_LABELS_IN_MATRIX = 8

_MAX_MATRIX_WIDTH = 60
_MAX_CONFUSIONS = 15
_NO_LABEL = "(none)"


def evaluation_report(audit: Audit, min_confidence: float | None, warnings: Sequence[str]) -> RenderableType:
    """Lay out what ``evaluate`` prints. `min_confidence` is a threshold in place of the model's."""
    model = audit.saved
    scores = audit.outcomes.scores
    threshold = model.threshold(min_confidence)
    accuracy: list[RenderableType] = [accuracy_line(scores), *detail_lines(scores)]
    accuracy[1:1] = map(plain, filter(None, (baseline_sentence(scores), agreement_sentence(scores))))
    if threshold:
        note = f"These metrics count every document; the threshold of {threshold:g} is applied at the end."
        accuracy.append(Text(note))
    shown_warnings = warning_lines(warnings)
    parts: list[RenderableType]
    # Accuracy flatters the query for a rare label.
    if audit.queries and not model.multi_label:
        parts = [query_table(audit.queries), *shown_warnings, Text(), Text("As a classifier", "bold"), *accuracy]
    else:
        parts = [*accuracy, *shown_warnings]
    parts += [Text(), label_table(scores), Text()]
    if not scores.multi_label:
        parts += [_confusion_section(scores), Text()]
    if model.counts_branches and model.rules:
        parts += [concept_table(audit.model), Text()]
    parts += _coverage_section(model, audit.outcomes, min_confidence)
    return Group(*parts)


def evaluation_as_json(audit: Audit, min_confidence: float | None, warnings: Sequence[str]) -> dict[str, Any]:
    """Return `evaluation_report` as data."""
    model = audit.saved
    outcomes = audit.outcomes
    threshold = model.threshold(min_confidence)
    return {
        "warnings": list(warnings),
        **scores_as_json(outcomes.scores),
        "concepts": concept_records(audit.model),
        "queries": [{"label": label, **to_plain(metrics)} for label, metrics in audit.queries.items()],
        "saved_min_confidence": model.min_confidence,
        "at_min_confidence": None if threshold is None else to_plain(outcomes.at(threshold)),
        "by_confidence": to_plain(outcomes.by_confidence(threshold)),
    }


def scores_as_json(scores: Scores) -> dict[str, Any]:
    """Return the metrics as data, with the confusion matrix in full, or else the means over the labels."""
    found = agreement(scores)
    record = to_plain(scores) | {"baseline": scores.baseline}
    for name, coefficient in zip(Agreement._fields, found or (None, None), strict=True):
        record |= {name: coefficient and coefficient.value, f"{name}_interval": coefficient and coefficient.interval}
    if scores.multi_label:
        means = {name: mean._asdict() for name, mean in scores.means.items()}
        return record | means | {"micro_f1": scores.means["micro"].f1, "confusion": None}
    columns, rows = confusion_matrix(scores)
    return record | {"confusion": {"predicted": columns, "matrix": rows}}


def accuracy_line(scores: Scores) -> Text:
    """Format the accuracy, its interval and macro-F1; with several labels a document, micro-F1 comes first."""
    if scores.multi_label:
        details = f", macro-F1 {percent(scores.macro_f1)}, all labels right for {percent(scores.accuracy)}"
        return Text.assemble("micro-F1 ", (percent(scores.means["micro"].f1), "bold"), details)
    details = f" (95% interval {interval(scores.accuracy_interval)}), macro-F1 {percent(scores.macro_f1)}"
    return Text.assemble("accuracy ", (percent(scores.accuracy), "bold"), details)


def detail_lines(scores: Scores) -> Iterator[Text]:
    """Format the calibration error and the coverage, where they apply."""
    if scores.calibration_error is not None:
        yield Text(f"calibration error {percent(scores.calibration_error)} (mean gap of confidence and accuracy)")
    if scores.answered < 1:
        yield Text(scores_coverage_phrase(scores))


def query_metric_lines(rows: list[MetricRow]) -> list[Text]:
    """Format a query's metrics, one to a line."""
    return [Text.assemble(f"{row.name:10}", (f"{row.value:>6}", "bold"), f" {row.details}") for row in rows]


def warning_lines(warnings: Sequence[str]) -> Iterator[Text]:
    """Format each warning as a paragraph."""
    for warning in warnings:
        yield Text()
        yield Text.assemble(("Warning: ", "bold yellow"), plain(warning, "yellow"))


def query_table(queries: Mapping[Label, Retrieval]) -> Group:
    """Tabulate the metrics of each label's query, on all the documents that have the label."""
    grid = table("label", "documents", "missed", "recall", "precision", "F1", "to read")
    for label, query in queries.items():
        shares = (query.recall, query.precision, query.f1, query.to_read)
        grid.add_row(plain(label), f"{query.positives:,}", f"{query.missed:,}", *map(percent, shares))
    return Group(Text("Each query by itself", "bold"), grid)


def label_table(scores: Scores, weakest: int | None = None) -> Table:
    """Tabulate each label's precision, recall and F1, or those of the `weakest` few if there are more."""
    rows = list(scores.labels)
    header = "label"
    if weakest is not None and len(rows) > weakest:
        header = f"the {weakest} weakest of {len(rows)} labels"
        rows = sorted(rows, key=lambda row: row.f1)[:weakest]
    grid = table(header, "documents", "precision", "recall", "F1")
    for row in rows:
        grid.add_row(plain(row.label), f"{row.documents:,}", *map(percent, (row.precision, row.recall, row.f1)))
    for name, mean in scores.means.items():
        grid.add_row(f"({name} mean)", "", *map(percent, mean), style="bold")
    return grid


def predicted_labels(scores: Scores) -> list[Label | None]:
    """Return the columns of the confusion matrix: the labels, and None if some documents got none."""
    labels: list[Label | None] = [row.label for row in scores.labels]
    if scores.answered < 1:
        labels.append(None)
    return labels


def confusion_matrix(scores: Scores) -> tuple[list[Label | None], list[list[int]]]:
    """Return the `predicted_labels`, and their counts for each true label."""
    counts = {(truth, predicted): count for truth, predicted, count in scores.confusion}
    columns = predicted_labels(scores)
    return columns, [[counts.get((row.label, predicted), 0) for predicted in columns] for row in scores.labels]


def confusions(scores: Scores) -> list[tuple[Label, Label | None, int]]:
    """Return the cells of the confusion matrix that are off its diagonal, the largest first."""
    return [(truth, predicted, count) for truth, predicted, count in scores.confusion if truth != predicted]


def _confusion_section(scores: Scores) -> Group:
    width = sum(max(len(str(row.label)), 5) + 2 for row in scores.labels)
    if len(scores.labels) > MAX_LABELS_IN_MATRIX or width > _MAX_MATRIX_WIDTH:
        grid = table("true label", "predicted", "documents", left=2)
        for truth, predicted, count in confusions(scores)[:_MAX_CONFUSIONS]:
            grid.add_row(plain(truth), plain(_NO_LABEL if predicted is None else predicted), f"{count:,}")
        return Group(Text("Commonest confusions (--json has the whole matrix)", "bold"), grid)
    columns, matrix = confusion_matrix(scores)
    grid = table("true \\ predicted", *(_NO_LABEL if label is None else label for label in columns))
    for row, counts in zip(scores.labels, matrix, strict=True):
        grid.add_row(plain(row.label), *(f"{count:,}" for count in counts))
    return Group(Text("Confusion matrix", "bold"), grid)


def coverage_rows(outcomes: Outcomes, threshold: float | None) -> list[Coverage]:
    """Return the thresholds that lower the coverage, and the one in force; none if all have the same coverage."""
    rows = outcomes.by_confidence(threshold)
    if rows[0].documents == rows[-1].documents:
        return []
    kept = [rows[0]]
    for previous, row in pairwise(rows):
        if row.documents < previous.documents or row.min_confidence == threshold:
            kept.append(row)
    return kept


def unmatched_note(model: Model) -> str | None:
    """Say how the table of coverage treats a text that no rule matches, if that needs saying."""
    if model.multi_label:
        source = "its queries' precisions in training" if model.rules_stand_alone else "each decision's probability"
        return f"A document is right if all its labels are, and its confidence is the product of {source}."
    if not model.rules_stand_alone:
        return None
    if model.unmatched_label is None:
        return "A query's confidence is its precision in training; a text that none matches gets no label."
    if model.default_label is not None:
        return "A query's confidence is its precision in training; the default label is given at any threshold."
    return (
        "A query's confidence is its precision in training; a text that it does not match counts as "
        f"{model.unmatched_label!r} at any threshold, though predict leaves it empty."
    )


def _coverage_section(model: Model, outcomes: Outcomes, override: float | None) -> Iterator[RenderableType]:
    threshold = model.threshold(override)
    rows = coverage_rows(outcomes, threshold)
    yield Text(COVERAGE_TITLE, "bold")
    yield _coverage_table(rows, threshold) if rows else Text(NO_TRADE_OFF)
    if note := unmatched_note(model):
        yield plain(note, "dim")
    if threshold is None:
        yield Text("The model has no threshold to abstain by; predict takes one as --min-confidence.", "dim")
        return
    if override is None:
        origin = "The threshold saved with the model"
    elif model.min_confidence is None:
        origin = "The threshold given"
    else:
        origin = f"The threshold given, in place of the saved {model.min_confidence:g}"
    star = "* " if rows else ""
    effect = outcomes.at(threshold)
    yield Text(f"{star}{origin}: {coverage_phrase(effect.answered, effect.accuracy)}.")


def _coverage_table(rows: list[Coverage], threshold: float | None) -> Table:
    grid = table("min. confidence", "coverage", "documents", "accuracy", "95% interval", "errors")
    for row in rows:
        in_force = row.min_confidence == threshold
        grid.add_row(
            f"{row.min_confidence:g} *" if in_force else f"{row.min_confidence:g}",
            percent(row.answered),
            f"{row.documents:,}",
            percent(row.accuracy),
            interval(row.accuracy_interval) if row.documents else "-",
            f"{row.errors:,}",
            style="bold" if in_force else "",
        )
    return grid
