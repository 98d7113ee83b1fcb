"""An explanation on the terminal."""

from collections.abc import Iterator
from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from gpboolean.report.passages import Mark, Part, explanation_marks, lead, passage
from gpboolean.report.rules import rule_text
from gpboolean.report.terminal import percent, plain, table
from gpboolean.rules.rule import Rule
from gpboolean.utils.errors import counted
from gpboolean.utils.printable import printable

Record = dict[str, Any]

_LONGEST_TEXT = 6000
_STRONGEST_WORDS = 6
_WIDEST_HEADING = 12
_ABSENCE = "what the text lacks"
# The signs carry the meaning where there is no colour, or no eye for it.
_SIGNS = {"for": "+", "against": "-", "other": "", "blocks": "!"}
_STYLES = {"for": "bold green", "against": "bold red", "other": "bold", "blocks": "bold yellow"}


def explanation_report(explanation: Record) -> RenderableType:
    """The verdict, the text with its deciding words marked, and the sum behind the two likeliest labels."""
    shown = explanation["labels"][:2]
    rival = shown[1]["label"] if len(shown) > 1 else None
    words = sorted(explanation["words"], key=lambda word: -abs(lead(word, shown[0]["label"], rival)))
    marks = explanation_marks(explanation, rival) + _word_marks(words[:_STRONGEST_WORDS], shown[0]["label"], rival)
    text = passage(explanation["text"], marks, _LONGEST_TEXT)
    parts: list[RenderableType] = [_verdict(explanation), Text(), _text(text)]
    parts += [_key(explanation, rival, text)] if marks else []
    if explanation["kind"] == "vote":
        others = [
            rule for rule in explanation["rules"] if not any(row["label"] in rule["contributions"] for row in shown)
        ]
        parts += [Text(), _sum([rule for rule in explanation["rules"] if rule not in others], shown, words)]
        parts += [Text(), _elsewhere(others)] if others else []
    elif explanation["rules"]:
        parts += [Text(), _matches(explanation)]
    if explanation["blocked"]:
        parts += [Text(), _blocked(explanation)]
    return Group(*parts)


def _verdict(explanation: Record) -> Text:
    if explanation["likeliest"] is None:
        return Text.assemble(("No label", "bold"), ": no rule matches.")
    label, confidence = plain(explanation["likeliest"], "bold"), percent(explanation["confidence"])
    if explanation["predicted"] is None:
        below = f" at {confidence}, below the threshold of {explanation['min_confidence']:g}."
        return Text.assemble(("Unsure, so no label", "bold yellow"), ": the likeliest is ", label, below)
    if explanation["kind"] == "query":
        return Text.assemble(label, f", by a rule that was {confidence} precise in training")
    return Text.assemble(label, f", with confidence {confidence}", "" if explanation["rules"] else "; no rule fired")


def _word_marks(words: list[Record], label: Any, rival: Any) -> list[Mark]:
    return [
        Mark(start, end, "for" if amount > 0 else "against", word["term"])
        for word in words
        if (amount := lead(word, label, rival))
        for start, end in word["spans"]
    ]


def _text(text: list[Part]) -> Text:
    shown = Text()
    for part, role in text:
        lines = "\n".join(map(printable, part.split("\n")))
        shown.append(f"[{_SIGNS[role]}{lines}]" if role else lines, _STYLES[role] if role else None)
    return shown


def _key(explanation: Record, rival: Any, text: list[Part]) -> Text:
    meanings = {
        "for": f"favours {explanation['likeliest']}",
        "against": f"favours {rival}",
        "other": "fires another rule",
        "blocks": "blocks a rule",
    }
    used = {part.role for part in text}
    return plain("  ".join(f"[{_SIGNS[role]}word] {words}" for role, words in meanings.items() if role in used), "dim")


def _sum(rules: list[Record], shown: list[Record], words: list[Record]) -> Group:
    labels = [row["label"] for row in shown]
    headings, key = labels, []
    if any(len(str(label)) > _WIDEST_HEADING for label in labels):
        headings = ["first", "second"][: len(labels)]
        key = [plain(f"{heading}: {label}") for heading, label in zip(headings, labels, strict=True)]
    grid = table("#", "what adds to the score", *headings, left=2)
    grid.add_row("", "intercept", *(_signed(row["intercept"]) for row in shown))
    for rule in sorted(rules, key=lambda rule: -abs(lead(rule, labels[0], labels[-1]))):
        votes = (_signed(rule["contributions"][label]) if label in rule["contributions"] else "" for label in labels)
        elsewhere = "" if rule["label"] in labels else f"; gives {_own_weight(rule)}"
        grid.add_row(str(rule["index"] + 1), _rule(rule, _cause(rule) + elsewhere), *votes)
    if words:
        grid.add_row("", Group(*_words(words, labels)), *(_signed(row["words_total"]) for row in shown))
    grid.add_row("", "score", *(_signed(row["score"]) for row in shown), style="bold")
    grid.add_row("", "probability", *(percent(row["probability"]) for row in shown))
    return Group(*key, grid)


def _words(words: list[Record], labels: list[Any]) -> Iterator[RenderableType]:
    yield Text(counted(len(words), "single word"))
    strongest = (f"{word['term']} {_signed(lead(word, labels[0], labels[-1]))}" for word in words[:_STRONGEST_WORDS])
    yield _remark(f"strongest, for {labels[0]} over {labels[-1]}: {', '.join(strongest)}")


def _elsewhere(rules: list[Record]) -> Table:
    grid = table("#", "other rules, fired by", "label", "weight", left=3)
    for rule in sorted(rules, key=_weight, reverse=True):
        cause, weight = _names(rule["terms"]) or _ABSENCE, _signed(_weight(rule))
        grid.add_row(str(rule["index"] + 1), plain(cause), plain(rule["label"]), weight)
    return grid


def _matches(explanation: Record) -> Table:
    grid = table("#", "rules that match; the most precise wins", "label", "precision", left=3)
    for rule in sorted(explanation["rules"], key=_weight, reverse=True):
        grid.add_row(str(rule["index"] + 1), _rule(rule, _cause(rule)), plain(rule["label"]), percent(_weight(rule)))
    return grid


def _blocked(explanation: Record) -> Table:
    grid = table("#", "rules that a word blocked", left=2)
    for rule in explanation["blocked"]:
        lost = _own_weight(rule) if explanation["kind"] == "vote" else rule["label"]
        remark = f"blocked by {_names(rule['blocked_by'])}; would have given {lost}"
        grid.add_row(str(rule["index"] + 1), _rule(rule, remark))
    return grid


def _rule(rule: Record, remark: str) -> Group:
    return Group(rule_text(Rule.parse(rule["rule"])), _remark(remark))


def _remark(remark: str) -> Padding:
    return Padding(plain(remark, "dim"), (0, 0, 0, 2), expand=False)


def _cause(rule: Record) -> str:
    return f"fired by {_names(rule['terms']) or _ABSENCE}"


def _own_weight(rule: Record) -> str:
    return f"{rule['label']} {_signed(_weight(rule))}"


def _weight(rule: Record) -> float:
    return rule["weights"].get(rule["label"], 0.0)


def _names(terms: list[Record]) -> str:
    return ", ".join(term["term"] for term in terms)


def _signed(amount: float) -> str:
    return f"{amount:+.2f}"
