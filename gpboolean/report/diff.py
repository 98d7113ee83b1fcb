"""The result of `diff_models`, on the terminal and as JSON."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from gpboolean.analysis.diff import Change, DocumentChange, ModelDiff, RuleChange
from gpboolean.model.serialization import to_plain
from gpboolean.report.metrics import scores_as_json, warning_lines
from gpboolean.report.passages import passage
from gpboolean.report.terminal import plain, rule_text, table
from gpboolean.utils.errors import counted
from gpboolean.utils.templates import percent, signed

_SIGNS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}
_INDENT = 4
_MAX_MOVES = 10
_MAX_LISTED = 8
_EXAMPLE_LENGTH = 140
_SIGNIFICANCE = 0.05


def diff_report(diff: ModelDiff, texts: Sequence[str], n_examples: int, warnings: Sequence[str]) -> RenderableType:
    """Lay out the changes to the model, and then those to the `texts`, quoting that many of each outcome."""
    parts = list(_model_section(diff))
    if diff.documents is not None:
        parts += [Text(), *_document_section(diff, texts, n_examples)]
    return Group(*parts, *warning_lines(warnings))


def diff_as_json(diff: ModelDiff, warnings: Sequence[str]) -> dict[str, Any]:
    """Return `diff_report` as data, with every changed document."""
    content = {"warnings": list(warnings), **to_plain(diff)}
    for name in ("settings", "intercepts", "thresholds"):
        content[name] = dict(content[name])
    for rule in content["rules"] + content["other_terms"]:
        rule["weights"] = dict(rule["weights"])
    if diff.scores is not None:
        content["scores"] = {"old": scores_as_json(diff.scores.old), "new": scores_as_json(diff.scores.new)}
        content |= {outcome: diff.outcomes[outcome] for outcome in ("better", "worse", "neither")}
        content["p_value"] = diff.p_value
    return content


def _model_section(diff: ModelDiff) -> Iterator[RenderableType]:
    labels_changed = diff.labels_added or diff.labels_removed
    if not (diff.rules or diff.other_terms or diff.settings or diff.intercepts or diff.thresholds or labels_changed):
        yield Text(f"The models are the same: {counted(diff.unchanged, 'rule')}, with the same weights.", "bold")
        return
    counts: Counter[str] = Counter(change.status for change in diff.rules)
    rules = ", ".join(f"{counts[status]:,} {status}" for status in _SIGNS)
    yield Text(f"Rules: {rules}, {diff.unchanged:,} the same", "bold")
    yield Text(f"Terms: {len(diff.terms_added):,} came, {len(diff.terms_removed):,} went")
    for verb, labels in (("added", diff.labels_added), ("removed", diff.labels_removed)):
        if labels:
            yield plain(f"Labels {verb}: {', '.join(map(str, labels))}")
    for name, change in diff.settings.items():
        yield plain(f"{name.replace('_', ' ').capitalize()}: {_setting(change.old)} → {_setting(change.new)}")
    for rule in diff.rules:
        yield Text()
        yield _rule_heading(rule)
        yield from (Padding.indent(line, _INDENT) for line in _rule_details(rule))
    if diff.other_terms:
        yield from _other_terms(diff.other_terms)
    for title, changes in (("Intercepts", diff.intercepts), ("Thresholds", diff.thresholds)):
        if changes:
            yield Text()
            yield plain(f"{title}: {_moves(changes)}")


def _other_terms(changes: Sequence[RuleChange]) -> Iterator[RenderableType]:
    yield Text()
    yield Text("Other terms", "bold")
    for status, (sign, style) in _SIGNS.items():
        moves = {
            f"{change.rule.new or change.rule.old} for {label}": move
            for change in changes
            for label, move in change.weights.items()
            if change.status == status and (status == "changed" or label in (change.label.old, change.label.new))
        }
        if moves:
            count = sum(change.status == status for change in changes)
            line = Text.assemble((f"{sign} {count:,} {status}: ", style), plain(_moves(moves)))
            yield Padding.indent(line, _INDENT)


def _setting(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)


def _rule_heading(change: RuleChange) -> Text:
    sign, style = _SIGNS[change.status]
    side = "old" if change.status == "removed" else "new"
    number, label, name = (getattr(part, side) for part in (change.number, change.label, change.name))
    heading = Text.assemble(
        (f"{sign} #{number} ", style), plain(f"{name}, " if name else "", "bold"), plain(f"for {label}")
    )
    if change.status == "changed" and change.number.old != number:
        heading.append(f" (was #{change.number.old})", "dim")
    return heading


def _rule_details(change: RuleChange) -> Iterator[Text]:
    if change.status != "changed":
        yield rule_text(change.rule.new or change.rule.old, style="")
    else:
        for noun, part in (("name", change.name), ("label", change.label)):
            if part.old != part.new:
                yield plain(f"{noun} was {'none' if part.old is None else part.old}")
        if change.terms_added:
            yield plain(f"+ {', '.join(map(str, change.terms_added))}", "green")
        if change.terms_removed:
            yield plain(f"- {', '.join(map(str, change.terms_removed))}", "red")
        # Where a rule is more than a list, its terms do not say how it changed.
        is_list = not any(branch.operands for rule in (change.rule.old, change.rule.new) for branch in rule.branches)
        if change.rule.old != change.rule.new and not (is_list and (change.terms_added or change.terms_removed)):
            yield Text.assemble(("now ", "dim"), rule_text(change.rule.new, style=""))
    if change.weights:
        yield plain(f"weight {_moves(change.weights)}")


def _moves(changes: Mapping[Any, Change]) -> str:
    """List the numbers that moved most."""
    by_size = sorted(changes.items(), key=lambda pair: -abs((pair[1].new or 0) - (pair[1].old or 0)))
    listed = ", ".join(f"{label} {_move(change)}" for label, change in by_size[:_MAX_LISTED])
    return listed if len(changes) <= _MAX_LISTED else f"{listed} and {len(changes) - _MAX_LISTED:,} smaller"


def _move(change: Change) -> str:
    if change.old is None:
        return signed(change.new)
    if change.new is None:
        return f"was {signed(change.old)}"
    if signed(change.old) == signed(change.new):
        return f"{change.old:+.4f} → {change.new:+.4f}"
    return f"{signed(change.old)} → {signed(change.new)}"


def _document_section(diff: ModelDiff, texts: Sequence[str], n_examples: int) -> Iterator[RenderableType]:
    share = percent(len(diff.changed) / max(len(texts), 1))
    yield Text(f"{len(diff.changed):,} of {counted(len(texts), 'document')} changed label ({share})", "bold")
    if not diff.changed:
        return
    if diff.scores is not None:
        outcomes = diff.outcomes
        verdict = "more than chance would give" if diff.p_value < _SIGNIFICANCE else "which could be chance"
        yield Text(
            f"{outcomes['better']:,} for the better, {outcomes['worse']:,} for the worse and {outcomes['neither']:,} "
            f"neither: a difference {'that is ' * (diff.p_value < _SIGNIFICANCE)}{verdict} (p = {diff.p_value:.2g})."
        )
        (old_name, old_value), (new_name, new_value) = diff.scores.old.headline, diff.scores.new.headline
        if old_name == new_name:
            yield Text(f"{old_name} {percent(old_value)} → {percent(new_value)}")
    yield Text()
    yield _move_table(diff)
    for outcome, title in (("worse", "For the worse"), ("better", "For the better"), (None, "Changed")):
        if examples := [change for change in diff.changed if change.outcome == outcome][:n_examples]:
            yield Text()
            yield Text(title, "bold")
            for change in examples:
                yield from _example(change, texts[change.row])


def _move_table(diff: ModelDiff) -> RenderableType:
    has_truth = diff.scores is not None
    moves: dict[tuple[str, str], Counter[str | None]] = {}
    for change in diff.changed:
        moves.setdefault((_label_text(change.old), _label_text(change.new)), Counter())[change.outcome] += 1
    grid = table("from", "to", "documents", *(["better", "worse"] if has_truth else []), left=2)
    for (old, new), outcomes in sorted(moves.items(), key=lambda pair: -pair[1].total())[:_MAX_MOVES]:
        counts = [outcomes.total(), *([outcomes["better"], outcomes["worse"]] if has_truth else [])]
        grid.add_row(plain(old), plain(new), *(f"{count:,}" for count in counts))
    return grid


def _example(change: DocumentChange, text: str) -> Iterator[RenderableType]:
    truth = "" if change.truth is None else f", labelled {_label_text(list(change.truth))}"
    yield plain(f"Document {change.row + 1:,}{truth}: {_label_text(change.old)} → {_label_text(change.new)}")
    yield Padding.indent(plain("".join(part.text for part in passage(text, [], _EXAMPLE_LENGTH)), "dim"), _INDENT)


def _label_text(predicted: Any) -> str:
    if predicted is None or predicted == []:
        return "(none)"
    return ", ".join(map(str, predicted)) if isinstance(predicted, list) else str(predicted)
