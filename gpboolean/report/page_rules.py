"""The page's table of rules, each of which opens on its tree, its terms and its passages."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from gpboolean.model.audit import Audit, Example
from gpboolean.model.base import Model
from gpboolean.model.outcomes import UNLABELLED
from gpboolean.model.records import ModelRule, RuleStatistics
from gpboolean.report.markup import (
    Child,
    Column,
    header_row,
    joined,
    note,
    own_words,
    quoted,
    rule_line,
    share_cell,
    simple_table,
    tag,
)
from gpboolean.report.passages import Mark, passage
from gpboolean.report.queries import label_remarks
from gpboolean.report.terminal import percent
from gpboolean.rules.rule import Operator, Rule
from gpboolean.utils.errors import counted

_ROWS_AT_FIRST = 30
_EXAMPLES = 3
_PASSAGE_LENGTH = 220
_MAX_OTHER_WEIGHTS = 12
_MEANINGS = {Operator.AND: "all of", Operator.OR: "any of", Operator.XOR: "an odd number of", Operator.NOT: "not"}


def rules_section(model: Model, audit: Audit | None) -> list[Child]:
    """The search box and the table."""
    columns = [Column("#", False, "ascending"), Column("Rule", False), Column("Label", False, "ascending")]
    names = ["Weight"] * (not model.rules_stand_alone) + ["Matches", "Precision", "Recall"]
    columns += [Column(name, True, "descending") for name in names]
    rows = (_rule(model, audit, index, len(columns)) for index in range(len(model.rules)))
    table = tag("table", header_row(columns), rows, id="rule-table", data_limit=_ROWS_AT_FIRST, data_noun="rules")
    return [_introduction(model), _without_rule(model), _controls(model), table]


def _introduction(model: Model) -> Element:
    how = "Of the rules that match a text, the one that was most precise in training gives the label."
    if not model.rules_stand_alone:
        how = "Each rule that matches a text adds its weight to a label's score, and the highest score wins."
    return note(
        f"{how} Precision is the share of a rule's matches that have its label; recall is the share of that label's "
        "documents that it matches. Open a rule to see the evidence."
    )


def _without_rule(model: Model) -> Element | None:
    starts = model.starts_without_rule
    named = joined(([own_words(label, "label"), f" {start:+.2f}"] for label, start in starts.items()), ", ")
    lead = "Labels with no rule of their own, and where their scores start: "
    return note(lead, named, ".") if starts else None


def _controls(model: Model) -> Element:
    labels = dict.fromkeys(entry.label for entry in model.rules)
    options = (tag("option", str(label), value=model.labels.index(label)) for label in labels)
    return tag(
        "div",
        tag("label", "Search", tag("input", type="search", id="search", placeholder="a term or a label", dir="auto")),
        tag("label", "Label", tag("select", tag("option", "all", value=""), options, id="label")),
        class_="controls",
    )


def _rule(model: Model, audit: Audit | None, index: int, width: int) -> Element:
    entry, number = model.rules[index], index + 1
    figures, weight = entry.figures, entry.weight
    flagged = audit is not None and any(index in found.rules for found in audit.group_terms)
    line = tag("span", rule_line(entry.rule), class_="rule")
    opener = tag("button", line, type="button", aria_expanded="false", aria_controls=f"about-{number}")
    cells = [
        tag("td", str(number), class_="number", data_value=number),
        tag("td", opener, tag("span", "one group", class_="flag") if flagged else None, class_="text"),
        tag("td", own_words(entry.label, "label"), class_="for-label"),
        _number_cell(f"{weight:+.2f}", weight, "weight") if not model.rules_stand_alone else None,
        _number_cell(f"{figures.matches:,}" if figures else "-", figures.matches if figures else -1, "matches"),
        share_cell(figures.precision if figures else None, "precision"),
        share_cell(figures.recall if figures else None, "recall"),
    ]
    about = tag("td", tag("div", _about(model, audit, index), class_="pair"), colspan=width)
    rows = tag("tr", cells), tag("tr", about, class_="about", id=f"about-{number}")
    return tag("tbody", rows, id=f"rule-{number}", data_label=model.labels.index(entry.label))


def _number_cell(text: str, value: float, name: str) -> Element:
    return tag("td", text, class_="n", data_value=value, data_name=name)


def _about(model: Model, audit: Audit | None, index: int) -> Iterator[Element]:
    entry = model.rules[index]
    tree, remarks = tag("ul", _branch(entry.rule), class_="tree"), [*label_remarks(model.training, entry.label)]
    if not model.rules_stand_alone:
        remarks.append(f"its label's score starts at {model.intercepts[model.labels.index(entry.label)]:+.2f}.")
    yield tag("div", tag("h3", "Tree"), tree, _other_weights(entry), (note(line.capitalize()) for line in remarks))
    if entry.figures is None:
        return
    yield tag("div", tag("h3", "Terms"), _terms(entry.figures, audit, index))
    if audit is not None:
        yield _examples(audit, index, entry.figures.hits, right=True)
        yield _examples(audit, index, entry.figures.matches - entry.figures.hits, right=False)


def _branch(rule: Rule) -> Element:
    if rule.operator is None or not rule.operands:
        return tag("li", own_words(rule, "term"))
    meaning = "just one of" if rule.operator is Operator.XOR and len(rule.operands) == 2 else _MEANINGS[rule.operator]
    title: Child = [
        tag("span", str(rule.operator), class_="op"),
        " ",
        None if meaning == "not" else tag("small", meaning),
    ]
    return tag("li", title, tag("ul", map(_branch, rule.operands)))


def _other_weights(entry: ModelRule) -> Element | None:
    others = sorted((pair for pair in entry.weights.items() if pair[0] != entry.label), key=lambda pair: -abs(pair[1]))
    votes = joined(([own_words(label), f" {weight:+.2f}"] for label, weight in others[:_MAX_OTHER_WEIGHTS]), ", ")
    more = len(others) - _MAX_OTHER_WEIGHTS
    return note("It also gives ", votes, f" and {more} smaller weights." if more > 0 else ".") if others else None


def _terms(figures: RuleStatistics, audit: Audit | None, index: int) -> list[Element]:
    precisions = audit.term_precisions(index) if audit else {}
    flagged = {found.term for found in audit.group_terms} if audit else set()
    rows: Iterator[list[Child]] = (
        [
            [own_words(term.term, "term"), tag("span", "one group", class_="flag") if term.term in flagged else None],
            [tag("meter", value=f"{term.share:.2f}", aria_hidden="true"), percent(term.share, 0)],
            f"{term.decides:,}",
            *([percent(precisions[term.term], 0)] if audit else []),
        ]
        for term in sorted(figures.terms, key=lambda term: -term.decides)
    )
    columns = [Column("Term", False), Column("In matches"), Column("Decides"), *[Column("Right")] * bool(audit)]
    return [
        simple_table(columns, rows),
        note("Decides: documents on which the rule would answer otherwise without it."),
    ]


def _examples(audit: Audit, index: int, count: int, *, right: bool) -> Element:
    examples = audit.examples(index, right=right, most=_EXAMPLES)
    drawn = f"{len(examples)} of {count:,}, at random" if len(examples) < count else counted(count, "document")
    title = tag("h3", "Right " if right else "Wrong ", tag("small", drawn))
    return tag("div", title, (_example(audit, example) for example in examples), class_="right" if right else "wrong")


def _example(audit: Audit, example: Example) -> Element:
    marks = (Mark(start, end, "for", str(term)) for term, spans in example.spans.items() for start, end in spans)
    labels = joined(map(own_words, audit.outcomes.sets[example.row] or (UNLABELLED,)), ", ")
    caption = tag("figcaption", f"Document {example.row + 1:,}, labelled ", labels)
    return tag("figure", quoted(passage(audit.outcomes.texts[example.row], marks, _PASSAGE_LENGTH)), caption)
