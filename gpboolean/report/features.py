"""The feature report: the whole model, rule by rule."""

from collections.abc import Collection, Iterator
from fractions import Fraction
from itertools import groupby
from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from gpboolean.model.base import Model
from gpboolean.model.records import ModelRule, RuleStatistics
from gpboolean.model.schema import to_plain
from gpboolean.report.doubts import doubts
from gpboolean.report.queries import held_out_section, label_remarks, promise_sentence
from gpboolean.report.rules import rule_text, rule_tree
from gpboolean.report.scores import NOT_HELD_OUT, cautions, headline, label_table, remarks, scores_as_json
from gpboolean.report.terminal import percent, plain
from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term
from gpboolean.utils.errors import counted
from gpboolean.validation.metrics import Scores

_WIDTHS = (3, 7, 8, 10, 7, 6, 6)
_INDENT = (0, 0, 0, _WIDTHS[0] + 2)
_BEST_WORD_WIDTH = 80 - sum(_WIDTHS) - len(_WIDTHS)
_WEAKEST_LABELS = 8
_MAX_CARRIERS = 3
_SEARCHES = {
    "boosted": "boosted search",
    "paper": "the published search",
    "given": "weights fitted to given rules",
    "query": "stand-alone queries",
}


def feature_report(model: Model, measured: Scores | None = None, trees: Collection[int] = ()) -> RenderableType:
    """The report.

    Parameters
    ----------
    model : Model
        The model, with the figures to show on its rules.
    measured : Scores, optional
        Its scores on the data that those figures come from, if that is not the training data.
    trees : collection of int
        The rules to draw as trees, numbered from 1.
    """
    source = "the training documents, so they flatter"
    if measured is not None:
        source = f"the {counted(measured.documents, 'document')} given"
    parts: list[RenderableType] = [*_title(model), Text()]
    for label, entries in groupby(enumerate(model.rules, 1), key=lambda numbered: numbered[1].label):
        parts += [_heading(model, label), Text(_columns(model), "dim")]
        for number, entry in entries:
            parts += [*_rule(model, number, entry, number in trees), Text()]
    parts += _without_rule(model)
    parts += [Text(f"The rules' figures are from {source}. {_legend(model)}", "dim"), Text()]
    warnings = (Padding(plain(doubt, "yellow"), (1, 0, 0, 0)) for doubt in doubts(model))
    return Group(*parts, *_accuracy(model, measured), *warnings)


def report_as_json(model: Model, measured: Scores | None = None) -> dict[str, Any]:
    """The report as ``--json`` gives it."""
    training = model.training
    return to_plain(training) | {
        "rules": model.rules_,
        "labels": list(model.labels),
        "intercepts": dict(zip(model.labels, model.intercepts, strict=True)),
        "words": len(model.words.words) if model.words else 0,
        "figures_from": "training" if measured is None else "data",
        "scores": scores_as_json(measured or training.scores),
        "held_out": scores_as_json(training.held_out),
    }


def _title(model: Model) -> Iterator[Text]:
    training = model.training
    terms = sum(entry.rule.size for entry in model.rules)
    weights = sum(len(entry.weights) for entry in model.rules)
    size = f"{counted(len(model.rules), 'rule')}, {counted(terms, 'term')}"
    size += f", {counted(weights, 'weight')}" if not model.rules_stand_alone else ""
    yield Text(f"{size}, from {counted(training.documents, 'document')}", "bold")
    details = [_SEARCHES.get(training.search, training.search)]
    details += [f"generation {training.generation}"] if training.generation is not None else []
    details += [f"seed {training.seed}"] if training.seed is not None else []
    details += [f"{model.analyzer.stem} stems"] if model.analyzer.stem else []
    details += [f"{model.analyzer.tokenizer} tokenizer"] if model.analyzer.tokenizer != "default" else []
    details += [f"no label below a confidence of {model.min_confidence:g}"] if model.min_confidence else []
    yield plain(", ".join(details), "dim")
    if training.held_out and training.search in ("boosted", "paper"):
        yield Text.assemble("held-out ", headline(training.held_out))
    if training.promise:
        yield Text(promise_sentence(training.promise))
    if model.words:
        yield Text(f"{counted(len(model.words.words), 'single word')} vote as well, and are not shown.")
    if training.cut_short:
        yield Text("The search was cut short: these are the best rules found by then.", "yellow")


def _heading(model: Model, label: Any) -> Text:
    heading = Text.assemble(
        "Rules for " if not model.rules_stand_alone else "Query for ", plain(label, "bold underline")
    )
    if not model.rules_stand_alone:
        heading.append(f" (its score starts at {model.intercepts[model.labels.index(label)]:+.2f})", "dim")
    return heading


def _without_rule(model: Model) -> list[Text]:
    starts = ", ".join(f"{label} ({start:+.2f})" for label, start in model.starts_without_rule.items())
    return [plain(f"Labels with no rule of their own, and where their scores start: {starts}."), Text()] * bool(starts)


def _cells(*cells: str) -> str:
    return "".join(cell.rjust(width) + " " for cell, width in zip(cells, _WIDTHS, strict=False))


def _columns(model: Model) -> str:
    weight = "weight" if not model.rules_stand_alone else ""
    return _cells("#", weight, "coverage", "precision", "recall", "corr.", "F") + " best word's F"


def _legend(model: Model) -> str:
    beta = Fraction(model.training.beta).limit_denominator(100)
    name = "F1" if beta == 1 else f"F-beta with beta {beta}"
    return (
        f"F is {name}, for the rule and for the best of its words alone. Corr. is its highest correlation with one of "
        "its words. 'Carried by' gives the share of its matches that have the term."
    )


def _rule(model: Model, number: int, entry: ModelRule, as_tree: bool) -> Iterator[RenderableType]:
    weight = f"{entry.weight:+.2f}" if not model.rules_stand_alone else ""
    yield _figures(str(number), weight, entry.figures)
    yield Padding(rule_tree(entry.rule) if as_tree else rule_text(entry.rule), _INDENT, expand=False)
    yield from (Padding(line, _INDENT, expand=False) for line in _rule_remarks(model, entry))


def _rule_remarks(model: Model, entry: ModelRule) -> Iterator[Text]:
    if entry.figures and (carriers := _carriers(entry.rule, entry.figures)):
        yield plain(f"carried by {carriers}", "dim")
    yield from map(Text, label_remarks(model.training, entry.label))
    others = sorted((pair for pair in entry.weights.items() if pair[0] != entry.label), key=lambda pair: -pair[1])
    if others:
        yield plain(f"also {', '.join(f'{label} {weight:+.2f}' for label, weight in others)}", "dim")


def _figures(number: str, weight: str, figures: RuleStatistics | None) -> RenderableType:
    if figures is None:
        return Text(_cells(number, weight))
    shares = map(percent, (figures.coverage, figures.precision, figures.recall))
    row = Table.grid(padding=0)
    row.add_column(no_wrap=True)
    row.add_column(no_wrap=True, max_width=_BEST_WORD_WIDTH)
    numbers = _cells(number, weight, *shares, f"{figures.correlation:.2f}", f"{figures.f_beta:.2f}")
    row.add_row(numbers, plain(f" {figures.best_term_f_beta:.2f} {figures.best_term or ''}"))
    return row


def _carriers(rule: Rule, figures: RuleStatistics) -> str:
    if len(figures.terms) < 2:
        return ""
    sought = set(_sought(rule))
    strongest = sorted((one for one in figures.terms if one.share and one.term in sought), key=lambda one: -one.share)
    return ", ".join(f"{term.term} {percent(term.share, 0)}" for term in strongest[:_MAX_CARRIERS])


def _sought(rule: Rule) -> Iterator[Term]:
    """The terms outside any NOT. Of an AND only the first part counts: it is the strongest, and the rest narrow it."""
    if rule.term:
        yield rule.term
    if rule.operator is Operator.NOT:
        return
    wanted = [part for part in rule.operands if part.operator is not Operator.NOT]
    for operand in wanted[:1] if rule.operator is Operator.AND else wanted:
        yield from _sought(operand)


def _accuracy(model: Model, measured: Scores | None) -> Iterator[RenderableType]:
    training = model.training
    if training.queries:
        yield from held_out_section(model)
    if measured is not None:
        yield from _section(f"On the {counted(measured.documents, 'document')} given", measured)
    if training.queries or measured is not None:
        return
    if training.scores:
        yield Text(f"Training accuracy {percent(training.scores.accuracy)}: not a forecast for new texts.", "dim")
    if training.held_out:
        title = f"Held out: {counted(training.held_out.documents, 'document')}, {training.held_out_on}"
        yield from _section(title, training.held_out)
        yield from (Padding(Text(caution, "yellow"), (1, 0, 0, 0)) for caution in cautions(training.held_out))
    else:
        yield Text(NOT_HELD_OUT)


def _section(title: str, scores: Scores) -> Iterator[RenderableType]:
    yield from (Text(), plain(title, "bold"), headline(scores), *remarks(scores), Text())
    yield label_table(scores, _WEAKEST_LABELS)
