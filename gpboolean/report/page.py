"""The report as one self-contained HTML page. This module gathers what ``templates/`` lays out."""

import re
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from math import ceil, floor, sqrt
from typing import NamedTuple

from gpboolean.analysis.audit import Audit, CurvePoint
from gpboolean.analysis.explanation import Record
from gpboolean.analysis.summary import (
    agreement_sentence,
    baseline_sentence,
    coverage_phrase,
    misleading_sentence,
    out_of_fold,
    precision_phrase,
    summarise,
)
from gpboolean.model.base import Model
from gpboolean.model.records import UNLABELLED, ModelRule
from gpboolean.report import features, metrics
from gpboolean.report.passages import (
    GAP,
    Mark,
    Part,
    by_margin,
    explanation_marks,
    masked_passage,
    multi_label_marks,
    span_marks,
)
from gpboolean.utils.labels import Label
from gpboolean.utils.templates import read_template, render
from gpboolean.validation.metrics import Scores
from gpboolean.validation.retrieval import Retrieval, pooled

_MAX_EXAMPLES = 3
_EXAMPLE_LENGTH = 220
_MAX_ERRORS = 12
_ERROR_LENGTH = 320
_MAX_RULES_PER_ERROR = 6
_MAX_TICKS = 6
# The classes s1 to s5 of page.css.
_SHADES = 5
# In characters: what a count in the confusion matrix takes up anyway, and what a phone has room for.
_COUNT_WIDTH = 4
_PHONE_WIDTH = 40


def render_page(
    subject: Model | Audit,
    name: str = "model",
    data_name: str = "the data given",
    warnings: Sequence[str] | None = None,
) -> str:
    """Render the page, which loads nothing and runs no script but its own.

    Parameters
    ----------
    subject : Model or Audit
        A model alone gives its saved metrics. An audit gives those of its documents, and quotes some of them.
    name, data_name : str
        What to call the model and the documents.
    warnings : list of str, optional
        What to show in place of the subject's own warnings.

    Returns
    -------
    str
    """
    audit = subject if isinstance(subject, Audit) else None
    model = subject.model if isinstance(subject, Audit) else subject
    training = model.training
    summary = summarise(model)
    scores = audit.outcomes.scores if audit else training.held_out or training.scores
    queries = audit.queries if audit else training.held_out_queries or training.trained_queries
    return render(
        "report/page.html",
        name=name,
        data_name=data_name,
        model=model,
        summary=summary,
        audit=audit,
        scores=scores,
        n_queries=len(queries),
        retrieval=_pooled(queries),
        held_out_retrieval=_pooled(training.held_out_queries),
        warnings=(audit or summary).warnings if warnings is None else warnings,
        matrix=_ConfusionMatrix(scores) if scores else None,
        chart=_Chart(audit.curve) if audit else None,
        errors=_confident_errors(audit) if audit else [],
        style=read_template("report/page.css"),
        script=read_template("report/page.js"),
        # What the templates call or quote.
        digest=_digest,
        rule_examples=_rule_examples,
        other_weights=_other_weights,
        weight_remark=features.weight_remark,
        agreement_sentence=agreement_sentence,
        precision_phrase=precision_phrase,
        misleading_sentence=misleading_sentence,
        baseline_sentence=baseline_sentence,
        coverage_phrase=coverage_phrase,
        out_of_fold=out_of_fold,
        features=features,
        metrics=metrics,
        GAP=GAP,
    )


def _pooled(queries: dict[Label, Retrieval]) -> Retrieval | None:
    return pooled(list(queries.values())) if queries else None


def _digest(source: str) -> str:
    """Return the hash by which the content security policy allows a style sheet or a script."""
    return "sha256-" + b64encode(sha256(source.encode()).digest()).decode()


class _Quote(NamedTuple):
    """A passage from a document, with the document's number from 1 and its true labels."""

    number: int
    labels: tuple[Label, ...]
    parts: list[Part]


class _Error(NamedTuple):
    """A wrong prediction, with the explanation's records of the rules that weighed most in it."""

    quote: _Quote
    predicted: list[Label]
    confidence: float
    rules: list[Record]


def _true_labels(audit: Audit, row: int) -> tuple[Label, ...]:
    return audit.outcomes.sets[row] or (UNLABELLED,)


def _quote(audit: Audit, row: int, marks: list[Mark], length: int) -> _Quote:
    return _Quote(row + 1, _true_labels(audit, row), masked_passage(audit.outcomes.texts[row], marks, length))


def _rule_examples(audit: Audit, index: int, right: bool) -> list[tuple[_Quote, int]]:
    """Quote some of a rule's matches, each with the rule's value on it."""
    return [
        (_quote(audit, example.row, span_marks(example.spans, "for"), _EXAMPLE_LENGTH), example.value)
        for example in audit.examples(index, right=right, max_count=_MAX_EXAMPLES)
    ]


def _other_weights(entry: ModelRule) -> list[tuple[Label, float]]:
    return sorted(entry.other_weights.items(), key=lambda pair: -abs(pair[1]))


def _confident_errors(audit: Audit) -> list[_Error]:
    errors = []
    for row in audit.confident_errors(_MAX_ERRORS):
        explanation = audit.saved.explain(audit.outcomes.texts[row])
        truth = _true_labels(audit, row)
        if audit.saved.multi_label:
            predicted = audit.outcomes.predicted[row]
            disputed = set(predicted) ^ set(truth)
            marks = multi_label_marks(explanation, disputed)
            rules = [rule for rule in explanation["rules"] if rule["label"] in disputed]
        else:
            predicted = [explanation["likeliest"]]
            marks = explanation_marks(explanation, truth[0])
            rules = by_margin(explanation["rules"], predicted[0], truth[0])
        quote = _quote(audit, row, [mark for mark in marks if mark.role != "other"], _ERROR_LENGTH)
        errors.append(_Error(quote, predicted or [UNLABELLED], explanation["confidence"], rules[:_MAX_RULES_PER_ERROR]))
    return errors


class _ConfusionMatrix:
    """The names, counts and shades of a confusion matrix."""

    def __init__(self, scores: Scores) -> None:
        self.names = {
            label: "(no match)" if label is None else str(label) for label in metrics.predicted_labels(scores)
        }
        self.counts = {(truth, predicted): count for truth, predicted, count in scores.confusion}
        self._support = {row.label: row.documents for row in scores.labels}

    def shade(self, truth: Label, predicted: Label | None) -> str:
        """Return a cell's CSS classes. The square root keeps a few errors visible beside a full diagonal."""
        share = self.counts.get((truth, predicted), 0) / max(self._support[truth], 1)
        hue = "hit" if truth == predicted else "miss"
        return f"{hue} s{ceil(_SHADES * sqrt(share))}"

    @property
    def crowded(self) -> bool:
        """Whether the names, wrapped between their words, are too wide to stand side by side over the columns."""
        widths = [max(map(len, re.split(r"(?<=[_\s-])", name))) for name in self.names.values()]
        widest = max(widths, default=0)
        return widest > _COUNT_WIDTH and widest + sum(width + 1 for width in widths) > _PHONE_WIDTH


class _Chart:
    """The scales of the chart of accuracy against the number of rules, in the units of its SVG."""

    width = 460
    height = 270
    left = 44
    right = 446
    top = 12
    bottom = 230

    def __init__(self, points: list[CurvePoint]) -> None:
        self.max_rules = max(points[-1].rules, 1)
        self.min_percent = min(10 * floor(10 * min(point.accuracy for point in points)), 90)
        self.rule_ticks = range(0, self.max_rules + 1, _tick_step(self.max_rules))
        self.percent_ticks = range(100, self.min_percent - 1, -_tick_step(100 - self.min_percent))

    def x(self, rules: int) -> float:
        return round(self.left + (self.right - self.left) * rules / self.max_rules, 1)

    def y(self, accuracy: float) -> float:
        height = (self.bottom - self.top) * (100 * accuracy - self.min_percent) / (100 - self.min_percent)
        return round(self.bottom - height, 1)


def _tick_step(span: int) -> int:
    """Return the smallest round step that gives few enough ticks."""
    steps = (digit * 10**power for power in range(len(str(span)) + 1) for digit in (1, 2, 5))
    return next(step for step in steps if span / step <= _MAX_TICKS)
