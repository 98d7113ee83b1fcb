"""The result of `Model.explain` on the terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from gpboolean.analysis.explanation import Record
from gpboolean.analysis.summary import UNLABELLED_NOTE
from gpboolean.model.base import Model
from gpboolean.report.passages import Part, by_margin, explanation_marks, margin, multi_label_marks, passage, term_marks
from gpboolean.report.terminal import plain, rule_text, table
from gpboolean.rules.rule import Rule
from gpboolean.utils.errors import counted, listing
from gpboolean.utils.labels import Label, labels_of
from gpboolean.utils.printable import printable
from gpboolean.utils.templates import percent, signed

_MAX_TEXT_LENGTH = 6000
_MAX_WORDS = 6
_MAX_HEADING_WIDTH = 12
# The signs carry the meaning where there is no colour, or no eye for it.
_SIGNS = {"for": "+", "against": "-", "other": "", "blocks": "!"}
_STYLES = {"for": "bold green", "against": "bold red", "other": "bold", "blocks": "bold yellow"}


def explanation_report(model: Model, explanation: Record) -> RenderableType:
    """Lay out the prediction, the text with its deciding words marked, and the rules behind the likeliest labels."""
    rules = explanation["rules"]
    tables: list[RenderableType]
    if model.rules_stand_alone:
        tables = [_query_table(model, rules)] if rules else []
    elif model.multi_label:
        tables = [_threshold_table(model, explanation)]
    else:
        top_two = explanation["labels"][:2]
        relevant = [rule for rule in rules if any(row["label"] in rule["contributions"] for row in top_two)]
        tables = [_score_table(model, top_two, relevant, explanation["words"])]
        if others := [rule for rule in rules if rule not in relevant]:
            tables.append(_others_table(model, others))
    if explanation["blocked"]:
        tables.append(_blocked_table(model, explanation["blocked"]))
    parts: list[RenderableType] = [_prediction(model, explanation), Text(), *_marked_text(model, explanation)]
    for part in tables:
        parts += [Text(), part]
    if explanation["unfamiliar"]:
        words = listing(explanation["unfamiliar"])
        effect = f"so the confidence goes by {percent(explanation['trust'], digits=0)} of the scores"
        parts += [Text(), plain(f"The text has more unfamiliar words than most training texts, {effect}: {words}.")]
    if _shows_unlabelled_term(model, explanation):
        parts += [Text(), Text(UNLABELLED_NOTE, "dim")]
    return Group(*parts)


def _prediction(model: Model, explanation: Record) -> Text:
    predicted = explanation["predicted"]
    confidence = percent(explanation["confidence"])
    if predicted is None and explanation["likeliest"] is not None:
        below = f"below the threshold of {explanation['min_confidence']:g}."
        abstains = Text.assemble(("The model abstains", "bold yellow"))
        if model.multi_label:
            return Text.assemble(abstains, f": its confidence of {confidence} is {below}")
        likeliest = plain(explanation["likeliest"], "bold")
        return Text.assemble(abstains, ": the likeliest is ", likeliest, f" at {confidence}, {below}")
    if predicted in (None, []):
        cause = "no rule matches" if model.rules_stand_alone else "none reaches its threshold"
        return Text.assemble(("No label", "bold"), f": {cause}.")
    label = Text(", ").join(plain(label, "bold") for label in labels_of(predicted))
    if model.multi_label:
        return Text.assemble(label, f", with confidence {confidence}")
    if explanation["likeliest"] is None:
        return Text.assemble(label, ", the default: no rule matches.")
    if model.rules_stand_alone and model.training.edited:
        return Text.assemble(label, f", by a rule of weight {confidence} in a model that was edited after training")
    if model.rules_stand_alone:
        return Text.assemble(label, f", by a rule that was {confidence} precise in training")
    remark = "" if explanation["rules"] else f"; no {model.rule_noun} fired"
    return Text.assemble(label, f", with confidence {confidence}", remark)


def _marked_text(model: Model, explanation: Record) -> Iterator[Text]:
    labels = [row["label"] for row in explanation["labels"]]
    best = labels[0]
    runner_up = labels[1] if len(labels) > 1 and not model.multi_label else None
    if model.multi_label:
        marks = multi_label_marks(explanation, explanation["predicted"] or ())
    else:
        marks = explanation_marks(explanation, runner_up)
    for word in by_margin(explanation["words"], best, runner_up)[:_MAX_WORDS]:
        if amount := margin(word, best, runner_up):
            marks += term_marks([word], "for" if amount > 0 else "against")
    parts = passage(explanation["text"], marks, _MAX_TEXT_LENGTH)
    text = Text()
    for part in parts:
        lines = "\n".join(map(printable, part.text.split("\n")))
        if part.role:
            text.append(f"[{_SIGNS[part.role]}{lines}]", _STYLES[part.role])
        else:
            text.append(lines)
    yield text
    if marks:
        yield _legend(model, parts, explanation["likeliest"], runner_up)


def _legend(model: Model, parts: list[Part], likeliest: Label | None, runner_up: Label | None) -> Text:
    meanings = {
        "for": "favours a label that is given" if model.multi_label else f"favours {likeliest}",
        "against": "counts against one" if model.multi_label else f"favours {runner_up}",
        "other": f"fires another {model.rule_noun}",
        "blocks": "blocks a term" if model.counts_branches else "blocks a rule",
    }
    used = {part.role for part in parts}
    entries = [f"[{_SIGNS[role]}word] {meaning}" for role, meaning in meanings.items() if role in used]
    return plain("  ".join(entries), "dim")


def _threshold_table(model: Model, explanation: Record) -> Table:
    """Tabulate the sum of each label that is given, has a rule that fired, or else is the likeliest."""
    grid = table("#", "label, and what adds to its log odds", "adds", "probability", "threshold", left=2)
    for row in explanation["labels"]:
        label = row["label"]
        rules = by_margin((rule for rule in explanation["rules"] if label in rule["contributions"]), label, None)
        is_given = row["probability"] >= row["threshold"]
        if not (is_given or rules or label == explanation["likeliest"]):
            continue
        name = Text.assemble(plain(label, "bold"), " (given)" if is_given else "")
        grid.add_row("", name, "", percent(row["probability"]), percent(row["threshold"]))
        grid.add_row("", "intercept", signed(row["intercept"]))
        for rule in rules:
            grid.add_row(_number(rule), _fired_cell(model, rule), signed(rule["contributions"][label]))
        if row["words_total"]:
            words = [word for word in explanation["words"] if label in word["contributions"]]
            grid.add_row("", _words_cell(model, words, label, None), signed(row["words_total"]))
        grid.add_section()
    return grid


def _others_table(model: Model, rules: list[Record]) -> Table:
    title, amount = ("other concepts", "adds") if model.counts_branches else ("other rules, fired by", "weight")
    grid = table("#", title, "label", amount, left=3)
    for rule in sorted(rules, key=_own_contribution, reverse=True):
        cell = _concept_cell(model, rule) if model.counts_branches else plain(_cause(rule))
        grid.add_row(_number(rule), cell, plain(rule["label"]), signed(_own_contribution(rule)))
    return grid


def _score_table(model: Model, columns: list[Record], rules: list[Record], words: list[Record]) -> Group:
    labels = [column["label"] for column in columns]
    best, runner_up = labels[0], labels[-1]
    headings = labels
    legend = []
    if any(len(str(label)) > _MAX_HEADING_WIDTH for label in labels):
        headings = ["first", "second"][: len(labels)]
        legend = [plain(f"{heading}: {label}") for heading, label in zip(headings, labels, strict=True)]
    grid = table("#", "what adds to the score", *headings, left=2)
    grid.add_row("", "intercept", *(signed(column["intercept"]) for column in columns))
    for rule in by_margin(rules, best, runner_up):
        remark = "" if rule["label"] in labels else f"; gives {_own_vote(rule)}"
        votes = rule["contributions"]
        cells = [signed(votes[label]) if label in votes else "" for label in labels]
        grid.add_row(_number(rule), _fired_cell(model, rule, remark), *cells)
    if words:
        totals = (signed(column["words_total"]) for column in columns)
        grid.add_row("", _words_cell(model, words, best, runner_up), *totals)
    grid.add_row("", "score", *(signed(column["score"]) for column in columns), style="bold")
    grid.add_row("", "probability", *(percent(column["probability"]) for column in columns))
    return Group(*legend, grid)


def _query_table(model: Model, rules: list[Record]) -> Table:
    title = "rules that match" if model.multi_label else "rules that match; the most precise wins"
    grid = table("#", title, "label", "precision", left=3)
    for rule in sorted(rules, key=_weight, reverse=True):
        grid.add_row(_number(rule), _fired_cell(model, rule), plain(rule["label"]), percent(_weight(rule)))
    return grid


def _blocked_table(model: Model, rules: list[Record]) -> Table:
    grid = table("#", f"{'terms' if model.counts_branches else 'rules'} that a word blocked", left=2)
    for rule in rules:
        lost = rule["label"] if model.rules_stand_alone else _own_vote(rule)
        remark = f"blocked by {_term_names(rule['blocked_by'])}; would have given {lost}"
        line = _concept_cell(model, rule) if model.counts_branches else rule_text(model.rules[rule["index"]].rule)
        grid.add_row(_number(rule), _with_remark(line, remark))
    return grid


def _concept_cell(model: Model, rule: Record) -> Text:
    """Format a concept as its name, its count unless it was blocked, and the branches in question."""
    unlabelled = model.rules[rule["index"]].unlabelled_terms
    branches = [rule_text(Rule.parse(branch), unlabelled, style="", with_forms=False) for branch in rule["branches"]]
    count = f" ×{rule['count']}" if "count" in rule else ""
    return Text.assemble(plain(rule["name"] or "", "bold"), count, ": ", Text(", ").join(branches))


def _shows_unlabelled_term(model: Model, explanation: Record) -> bool:
    return any(
        term in model.rules[rule["index"]].unlabelled_terms
        for rule in explanation["rules"] + explanation["blocked"]
        for branch in rule["branches"]
        for term in Rule.parse(branch).terms
    )


def _fired_cell(model: Model, rule: Record, remark: str = "") -> RenderableType:
    if model.counts_branches:
        return _concept_cell(model, rule)
    return _with_remark(rule_text(model.rules[rule["index"]].rule), f"fired by {_cause(rule)}{remark}")


def _words_cell(model: Model, words: list[Record], label: Label, rival: Label | None) -> Group:
    strongest = by_margin(words, label, rival)[:_MAX_WORDS]
    listed = ", ".join(f"{_short(word['term'])} {signed(margin(word, label, rival))}" for word in strongest)
    title = Text(counted(len(words), model.words.noun if model.words else "other term"))
    return _with_remark(title, f"strongest{'' if rival is None else f', for {label} over {rival}'}: {listed}")


def _short(term: str) -> str:
    return rule_text(Rule.parse(term), with_forms=False).plain


def _with_remark(line: Text, remark: str) -> Group:
    return Group(line, Padding.indent(plain(remark, "dim"), 2))


def _number(rule: Record) -> str:
    return str(rule["index"] + 1)


def _cause(rule: Record) -> str:
    return _term_names(rule["terms"]) or "what the text lacks"


def _term_names(terms: list[Record]) -> str:
    return ", ".join(term["term"] for term in terms)


def _weight(rule: Record) -> float:
    return rule["weights"].get(rule["label"], 0.0)


def _own_contribution(rule: Record) -> float:
    return rule["count"] * _weight(rule)


def _own_vote(rule: Record) -> str:
    return f"{rule['label']} {signed(_weight(rule))}"
