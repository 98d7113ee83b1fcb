"""A model's accuracy, per-label figures and confusion matrix on the terminal."""

from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from gpboolean.model.schema import to_plain
from gpboolean.report.terminal import interval, percent, plain, table
from gpboolean.utils.labels import Label
from gpboolean.utils.printable import printable
from gpboolean.validation.metrics import Scores, share

NOT_HELD_OUT = "No held-out figure was taken; 'gpboolean evaluate MODEL DATA' gives one on new data."

_MAX_LABELS_IN_MATRIX = 8
_CONFUSIONS_LISTED = 15
_NO_LABEL = "(none)"
_MINORITY = 0.25


def headline(scores: Scores) -> Text:
    """The main figures in one line."""
    line = Text.assemble("accuracy ", (percent(scores.accuracy), "bold"))
    return line.append(f" (95% interval {interval(scores.accuracy_interval)}), macro-F1 {percent(scores.macro_f1)}")


def remarks(scores: Scores) -> list[Text]:
    """What else there is to say of the predictions."""
    lines = []
    if scores.calibration_error is not None:
        lines.append(f"calibration error {percent(scores.calibration_error)} (mean gap of confidence and accuracy)")
    if scores.answered < 1:
        lines.append(labelled_phrase(scores.answered, share(scores.accuracy, scores.answered)))
    return [Text(line) for line in lines]


def labelled_phrase(answered: float, right: float | None) -> str:
    """The share of the documents that get a label and the share of those that are right, in words."""
    if not answered:
        return "no document gets a label"
    return f"{percent(answered)} of the documents get a label, and {percent(right)} of those are right"


def cautions(scores: Scores) -> list[str]:
    """What a high accuracy may hide: that guessing does as well, or that a small label is mostly missed."""
    if not any(row.documents for row in scores.labels):
        return []
    commonest = max(scores.labels, key=lambda row: row.documents)
    rarest = min((row for row in scores.labels if row.documents), key=lambda row: row.documents)
    guessing, found = commonest.documents / max(scores.documents, 1), []
    if scores.accuracy_interval[0] <= guessing:
        found.append(f"Always answering {commonest.label!r} scores {percent(guessing)}: this is not clearly better.")
    if rarest.documents < _MINORITY * commonest.documents and (rarest.recall or 0) < 0.5:
        found.append(f"Most of {rarest.label!r} is missed. Try --class-weight balanced, or query --min-recall.")
    return list(map(printable, found))


def label_table(scores: Scores, weakest: int | None = None) -> RenderableType:
    """Precision, recall and F1 of each label, or of the `weakest` few if there are more."""
    rows, header = list(scores.labels), "label"
    if weakest is not None and len(rows) > weakest:
        rows, header = sorted(rows, key=lambda row: row.f1)[:weakest], f"the {weakest} weakest of {len(rows)} labels"
    grid = table(header, "documents", "precision", "recall", "F1")
    for row in rows:
        grid.add_row(plain(row.label), f"{row.documents:,}", *map(percent, (row.precision, row.recall, row.f1)))
    return grid


def confusion(scores: Scores) -> RenderableType:
    """The confusion matrix; with many labels, its largest mistakes."""
    labels = [row.label for row in scores.labels]
    if len(labels) > _MAX_LABELS_IN_MATRIX or sum(max(len(str(label)), 5) + 2 for label in labels) > 60:
        grid = table("true label", "predicted", "documents", left=2)
        for truth, guess, count in [cell for cell in scores.confusion if cell[0] != cell[1]][:_CONFUSIONS_LISTED]:
            grid.add_row(plain(truth), plain(_NO_LABEL if guess is None else guess), f"{count:,}")
        return Group(Text("Commonest confusions (--json has the whole matrix)", "bold"), grid)
    columns, rows = confusion_matrix(scores)
    grid = table("true \\ predicted", *(_NO_LABEL if label is None else label for label in columns))
    for label, counts in zip(labels, rows, strict=True):
        grid.add_row(plain(label), *(f"{count:,}" for count in counts))
    return Group(Text("Confusion matrix", "bold"), grid)


def confusion_matrix(scores: Scores) -> tuple[list[Label | None], list[list[int]]]:
    """The predicted labels, ending in None if some documents got none, and their counts for each true label."""
    cells = {(truth, guess): count for truth, guess, count in scores.confusion}
    columns: list[Label | None] = [row.label for row in scores.labels]
    columns += [None] * (scores.answered < 1)
    return columns, [[cells.get((row.label, guess), 0) for guess in columns] for row in scores.labels]


def scores_as_json(scores: Scores | None) -> dict[str, Any] | None:
    """The figures as ``--json`` gives them."""
    if scores is None:
        return None
    columns, rows = confusion_matrix(scores)
    return to_plain(scores) | {"confusion": {"predicted": columns, "matrix": rows}}
