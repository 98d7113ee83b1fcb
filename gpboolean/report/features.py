"""The feature report: the whole model on the terminal, rule by rule, and as JSON."""

from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from gpboolean.analysis.audit import GroupTerm
from gpboolean.analysis.summary import Summary, held_out_title, summarise
from gpboolean.model.base import Model
from gpboolean.model.records import ModelRule, RuleStatistics
from gpboolean.model.serialization import to_plain
from gpboolean.report.concepts import Codebook
from gpboolean.report.metrics import (
    accuracy_line,
    detail_lines,
    label_table,
    query_metric_lines,
    scores_as_json,
    warning_lines,
)
from gpboolean.report.terminal import plain, rule_text, rule_tree, score_remark, table
from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term
from gpboolean.utils.errors import counted
from gpboolean.utils.labels import Label, rows_by_label
from gpboolean.utils.templates import percent, signed
from gpboolean.validation.metrics import Scores

GROUP_TERMS_TITLE = "Terms that come almost wholly from one group"
NO_GROUP_TERMS = "No term comes almost wholly from one group."

_NOT_HELD_OUT = "No held-out metrics were taken; 'gpboolean evaluate MODEL DATA' gives them on new data."
_COLUMN_WIDTHS = (3, 7, 8, 10, 7, 6, 6)
_BEST_WORD_WIDTH = 80 - sum(_COLUMN_WIDTHS) - len(_COLUMN_WIDTHS)
_RULE_INDENT = _COLUMN_WIDTHS[0] + 2
_MAX_LABELS = 8
_MAX_LEADING_TERMS = 3
_SEARCH_NAMES = {
    "boosted": "boosted search",
    "paper": "the published search",
    "given": "given rules",
    "concepts": "concept search",
    "query": "stand-alone queries",
}


def feature_report(
    model: Model,
    measured: Scores | None = None,
    trees: Collection[int] = (),
    *,
    all_terms: bool = False,
    warnings: Sequence[str] | None = None,
) -> RenderableType:
    """Lay out a model's rules, their statistics and its metrics.

    Parameters
    ----------
    model : Model
        The model, with the statistics to show on its rules.
    measured : Scores, optional
        Its metrics on the data that those statistics come from, if that is not the training data.
    trees : collection of int
        The rules to draw as trees, numbered from 1.
    all_terms : bool, default=False
        Show every term of a concept, and not just the leading ones. Other rules are always shown whole.
    warnings : list of str, optional
        What to show in place of the model's own, such as those of the audit that `measured` is from.

    Returns
    -------
    rich renderable
        To print with `gpboolean.report.terminal.show`.
    """
    summary = summarise(model)
    source = _statistics_source(model, measured)
    rules: list[RenderableType]
    if model.counts_branches:
        codebook = Codebook(model, summary, trees, all_terms)
        rules = [codebook, *_labels_without_rule(summary), *codebook.legend(source)]
    else:
        rules = [*_rules(model, summary, trees), *_labels_without_rule(summary)]
        if source:
            rules.append(_legend(model, source))
    return Group(
        *_header(model, summary),
        *warning_lines(summary.warnings if warnings is None else warnings),
        Text(),
        *rules,
        Text(),
        *_metrics(model, summary, measured),
    )


def report_as_json(
    model: Model, measured: Scores | None, warnings: Sequence[str], group_terms: Sequence[GroupTerm] | None
) -> dict[str, Any]:
    """Return `feature_report` as data, and `group_terms_report` if the documents have groups."""
    training = model.training
    scores = measured or training.scores
    alone = training.held_out_without_other_terms
    return {
        "warnings": list(warnings),
        **to_plain(training),
        "options": model.options,
        "class_weight": to_plain(model.options.get("class_weight")),
        "kind": model.kind,
        "vectors": model.vectors,
        "rules": model.rules_,
        "other_terms": model.other_terms_,
        "labels": list(model.labels),
        "intercepts": dict(zip(model.labels, model.intercepts, strict=True)),
        "default_label": model.default_label,
        "multi_label": model.multi_label,
        "thresholds": model.label_thresholds,
        "words": len(model.words.words) if model.words else 0,
        "figures_from": "training" if measured is None else "data",
        "scores": scores_as_json(scores) if scores else None,
        "held_out": scores_as_json(training.held_out) if training.held_out else None,
        "held_out_without_other_terms": scores_as_json(alone) if alone else None,
        **({} if group_terms is None else {"group_terms": to_plain(group_terms)}),
    }


def group_terms_report(flagged: Sequence[GroupTerm]) -> RenderableType:
    """Tabulate the terms that come almost wholly from one group."""
    if not flagged:
        return Text(NO_GROUP_TERMS)
    grid = table("term", "group", "rules", "documents", "in the group", "group's size", left=3)
    for found in flagged:
        grid.add_row(
            plain(found.term),
            plain(found.group),
            " ".join(f"#{index + 1}" for index in found.rules) or "other term",
            f"{found.documents:,}",
            percent(found.share, digits=0),
            percent(found.group_share, digits=0),
        )
    advice = "They may name a source rather than a subject, and fail on new groups. Learn with --ban TERM to drop one."
    return Group(Text(GROUP_TERMS_TITLE, "bold yellow"), grid, Text(advice, "dim"))


def _header(model: Model, summary: Summary) -> Iterator[Text]:
    training = model.training
    n_terms = sum(entry.rule.size for entry in model.rules)
    sizes = [counted(len(model.rules), model.rule_noun), counted(n_terms, "term")]
    if not model.rules_stand_alone:
        sizes.append(counted(sum(len(entry.weights) for entry in model.rules), model.weight_name))
    yield Text(f"{', '.join(sizes)}, from {summary.source}", "bold")
    yield plain(", ".join(_settings(model, summary)), "dim")
    # Queries are judged by recall and precision.
    if training.held_out and (model.multi_label or not model.rules_stand_alone):
        yield Text.assemble(f"{training.held_out_name} ", accuracy_line(training.held_out))
    elif summary.held_out_queries:
        metrics = ", ".join(f"{row.name} {row.value}" for row in summary.held_out_queries.rows)
        yield Text(f"{training.held_out_name} {metrics}")
    yield from map(
        plain, filter(None, (summary.baseline, summary.given, summary.default, summary.constraint, summary.words))
    )


def _settings(model: Model, summary: Summary) -> Iterator[str]:
    training = model.training
    yield _SEARCH_NAMES.get(training.search, training.search)
    if training.generation is not None:
        yield f"generation {training.generation}"
    if training.seed is not None:
        yield f"seed {training.seed}"
    if summary.vectors:
        yield summary.vectors
    if model.analyzer.stem:
        yield f"{model.analyzer.stem} stems"
    if model.analyzer.tokenizer != "default":
        yield f"{model.analyzer.tokenizer} tokenizer"
    if model.multi_label:
        yield "several labels a text"
    if model.min_confidence:
        yield f"no label below a confidence of {model.min_confidence:g}"


def _rules(model: Model, summary: Summary, trees: Collection[int]) -> Iterator[RenderableType]:
    # The weight of a rule that stands alone is its precision, which has a column already.
    weighted = not model.rules_stand_alone
    headings = _columns("#", model.weight_name if weighted else "", "coverage", "precision", "recall", "corr.", "F")
    for label, indices in rows_by_label([entry.label] for entry in model.rules).items():
        yield _label_heading(model, label)
        yield Text(f"{headings} best word's F", "dim")
        for index in indices:
            entry = model.rules[index]
            number = index + 1
            yield _statistics_row(number, signed(entry.weight) if weighted else "", entry.figures)
            drawn = rule_tree(entry.rule) if number in trees else rule_text(entry.rule)
            name = [plain(entry.name, "italic")] if entry.name else []
            for line in (*name, drawn, *_rule_remarks(model, entry, summary, index == indices[-1])):
                yield Padding.indent(line, _RULE_INDENT)
            yield Text()


def _labels_without_rule(summary: Summary) -> Iterator[Text]:
    if summary.starts_without_rule:
        intercepts = (f"{label} ({signed(intercept)})" for label, intercept in summary.starts_without_rule.items())
        yield plain(f"{Summary.without_rule_title}: {', '.join(intercepts)}.")
        yield Text()


def _label_heading(model: Model, label: Label) -> Text:
    name = plain(label, "bold underline")
    if model.rules_stand_alone:
        return Text.assemble("Query for ", name)
    return Text.assemble("Rules for ", name, (f" ({score_remark(model, label)})", "dim"))


def _columns(*cells: str) -> str:
    return "".join(cell.rjust(width) + " " for cell, width in zip(cells, _COLUMN_WIDTHS, strict=False))


def _statistics_row(number: int, weight: str, statistics: RuleStatistics | None) -> RenderableType:
    if statistics is None:
        return Text(_columns(str(number), weight))
    numbers = _columns(
        str(number),
        weight,
        percent(statistics.coverage),
        percent(statistics.precision),
        percent(statistics.recall),
        f"{statistics.correlation:.2f}",
        f"{statistics.f_beta:.2f}",
    )
    row = Table.grid(padding=0)
    row.add_column(no_wrap=True)
    row.add_column(no_wrap=True, max_width=_BEST_WORD_WIDTH)
    row.add_row(numbers, plain(f" {statistics.best_term_f_beta:.2f} {statistics.best_term or ''}"))
    return row


def _rule_remarks(model: Model, entry: ModelRule, summary: Summary, is_last_of_label: bool) -> Iterator[Text]:
    if remark := weight_remark(model, entry):
        yield Text(remark, "yellow")
    if leading := _leading_terms(entry):
        yield plain(f"carried by {', '.join(leading)}", "dim")
    for remark in summary.query_remarks.get(entry.label, ()) if is_last_of_label else ():
        yield Text(remark)
    others = sorted(entry.other_weights.items(), key=lambda pair: -pair[1])
    if others:
        yield plain(f"also {', '.join(f'{label} {signed(weight)}' for label, weight in others)}", "dim")


def weight_remark(model: Model, entry: ModelRule) -> str | None:
    """Explain a weight that does not speak for its rule's label. Only the published search keeps such rules."""
    if model.training.search != "paper" or round(entry.weight, 2) > 0:
        return None
    effect = "against its label" if round(entry.weight, 2) else "for nothing"
    return f"It counts {effect}: it was evolved alone, and the SVM finds that other features cover its matches."


def _leading_terms(entry: ModelRule) -> list[str]:
    """Name the terms that are in most of a rule's matches, with their shares."""
    if entry.figures is None or len(entry.figures.terms) < 2:
        return []
    positive = set(_positive_terms(entry.rule))
    candidates = [row for row in entry.figures.terms if row.share and row.term in positive]
    candidates.sort(key=lambda row: -row.share)
    return [f"{row.term} {percent(row.share, digits=0)}" for row in candidates[:_MAX_LEADING_TERMS]]


def _positive_terms(rule: Rule) -> Iterator[Term]:
    """Yield the terms outside any NOT. Only an AND's first part counts: it is the strongest, and the rest narrow it."""
    if rule.term:
        yield rule.term
    if rule.operator is Operator.NOT:
        return
    operands = [operand for operand in rule.operands if operand.operator is not Operator.NOT]
    if rule.operator is Operator.AND:
        operands = operands[:1]
    for operand in operands:
        yield from _positive_terms(operand)


def _statistics_source(model: Model, measured: Scores | None) -> str | None:
    if measured is not None:
        return f"the {counted(measured.documents, 'document')} given"
    training = model.training
    if training.edited:
        return None
    if training.scores and training.scores.documents < training.documents:
        return f"{training.scores.documents:,} of the training documents, so they are optimistic"
    return "the training documents, so they are optimistic"


def _legend(model: Model, source: str) -> Text:
    beta = Fraction(model.training.beta).limit_denominator(100)
    f_name = "F1" if beta == 1 else f"F-beta with beta {beta}"
    return Text(
        f"The rules' statistics are from {source}. F is {f_name}, for the rule and for the best of its words alone. "
        "Corr. is its highest correlation with one of its words. "
        "'Carried by' gives the share of its matches that have the term.",
        "dim",
    )


def _metrics(model: Model, summary: Summary, measured: Scores | None) -> Iterator[RenderableType]:
    training = model.training
    if training.queries:
        yield from _held_out_queries(summary)
    elif measured is None:
        if training.scores:
            metric, value = training.scores.headline
            yield Text(f"Training {metric} {percent(value)}, which is optimistic for new texts.", "dim")
        if training.held_out:
            yield from _scores_section(held_out_title(training, training.held_out.documents), training.held_out)
    if measured is not None:
        yield from _scores_section(f"On the {counted(measured.documents, 'document')} given", measured)
    elif training.edited:
        yield Text("'gpboolean evaluate MODEL DATA' gives new metrics.")
    elif not (training.held_out or training.held_out_queries):
        yield Text(_NOT_HELD_OUT)


def _held_out_queries(summary: Summary) -> Iterator[RenderableType]:
    held_out = summary.held_out_queries
    if held_out is None:
        return
    yield plain(held_out.title, "bold")
    yield from map(Text, held_out.preamble)
    yield from query_metric_lines(held_out.rows)
    for remark in held_out.remarks:
        yield Text(remark.text, "yellow" if remark.warning else "")
    if summary.size_rows:
        grid = table(*summary.size_columns, left=0)
        for row in summary.size_rows:
            grid.add_row(*row)
        yield from (Text(), Text(summary.size_title, "bold"), grid)


def _scores_section(title: str, scores: Scores) -> list[RenderableType]:
    weakest_labels = label_table(scores, weakest=_MAX_LABELS)
    return [Text(), plain(title, "bold"), accuracy_line(scores), *detail_lines(scores), Text(), weakest_labels]
