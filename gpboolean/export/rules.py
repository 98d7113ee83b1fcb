"""Exporting a model's rules, with what the user should know about the result."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, NamedTuple

from gpboolean.export.dot import rule_graph
from gpboolean.export.engines import FORMATS, Inexpressible, get_engine
from gpboolean.export.translator import Translator
from gpboolean.model.base import Model
from gpboolean.rules.rule import Rule
from gpboolean.text.analyzer import Analyzer
from gpboolean.utils.checks import check_choice
from gpboolean.utils.errors import InputError, notify
from gpboolean.utils.labels import Label
from gpboolean.utils.printable import printable

_MAX_NAMED = 8
_LONGEST_NAME = 70


class ExportedRule(NamedTuple):
    """A rule, the label that it was learned for, and its query: text, a dict for Elasticsearch, None if skipped."""

    rule: Rule
    label: Label | None
    query: str | dict[str, Any] | None


def export_rules(source: Any, to: str, *, field: str | None = None, skip_refused: bool = False) -> list[ExportedRule]:
    """Write each rule as a query for a search engine, or as a Graphviz graph.

    Parameters
    ----------
    source : Model, fitted classifier, Rule or str
        The rules. A single rule is read with the default tokeniser.
    to : {"fts5", "postgres", "lucene", "elasticsearch", "dot"}
        The query language.
    field : str, optional
        The column or field to search. Without it FTS5 searches all columns, Lucene its default field, and
        Elasticsearch ``text``.
    skip_refused : bool, default=False
        Give a notice and a query of None for each rule that the engine cannot express, in place of an error.

    Returns
    -------
    list of ExportedRule
        In the model's order.

    Raises
    ------
    InputError
        If the engine cannot express a rule. The message names the rules, the causes and the remedy.

    Examples
    --------
    >>> export_rules("good AND NOT bad", "postgres")[0].query
    "'good' & !'bad'"
    """
    check_choice("format", to, FORMATS)
    _check_field(field, to)
    model, entries = _open(source)
    if model is not None:
        _tell_of_model(model, to)
    if to == "dot":
        return [entry._replace(query=rule_graph(entry.rule)) for entry in entries]
    analyzer, word_forms = (Analyzer(), {}) if model is None else (model.analyzer, model.word_forms)
    translator = Translator(get_engine(to), analyzer, word_forms)
    write = import_module(f"gpboolean.export.{to}").write
    refused: dict[int, Inexpressible] = {}
    for index, entry in enumerate(entries):
        try:
            entries[index] = entry._replace(query=write(translator.translate(entry.rule), field))
        except Inexpressible as refusal:
            refused[index] = refusal
    if refused:
        message = _refusal(translator, entries, refused)
        if not skip_refused:
            others = "\nTo export just the other rules, add --skip-refused." if len(refused) < len(entries) else ""
            raise InputError(message + others)
        notify(message)
    _tell_of_reading(translator)
    return entries


def _check_field(field: str | None, to: str) -> None:
    if field is None:
        return
    if to == "dot" or not get_engine(to).fields:
        reason = "A graph has no fields" if to == "dot" else "The SQL around a tsquery names the column"
        raise InputError(f"{reason}, so --field has no meaning with --to {to}. Leave it out.")
    if not isinstance(field, str) or not field.strip() or printable(field) != field:
        raise InputError(f"--field must be the name of a field, such as body, not {field!r}.")


def _open(source: Any) -> tuple[Model | None, list[ExportedRule]]:
    if isinstance(source, str | Rule):
        return None, [ExportedRule(Rule.parse(source) if isinstance(source, str) else source, None, None)]
    model = getattr(source, "model_", source)
    if not isinstance(model, Model):
        raise InputError(
            f"Cannot export this {type(source).__name__}. Give a rule, a classifier that has been fitted, "
            "or a model from gpboolean.load(path)."
        )
    return model, [ExportedRule(entry.rule, entry.label, None) for entry in model.rules]


def _refusal(translator: Translator, entries: Sequence[ExportedRule], refused: dict[int, Inexpressible]) -> str:
    engine = translator.engine
    share = "this rule" if len(entries) == 1 else f"{len(refused)} of the {len(entries)} rules"
    lines = [f"{engine.title} cannot express {share}:"]
    for index, refusal in list(refused.items())[:_MAX_NAMED]:
        text = str(entries[index].rule)
        name = text if len(text) <= _LONGEST_NAME else f"{text[:_LONGEST_NAME]} ..."
        lines.append(f"  rule {index + 1}, {name}: {refusal}.")
    if others := [str(index + 1) for index in refused][_MAX_NAMED:]:
        lines.append(f"  Also refused: rule {', '.join(others)}.")
    lines.append(f"Run fit or query with --for {engine.name}, which learns only rules that it can express.")
    lines += dict.fromkeys(refusal.remedy for refusal in refused.values() if refusal.remedy)
    return "\n".join(map(printable, lines))


def _tell_of_model(model: Model, to: str) -> None:
    if not model.rules:
        notify("The model has no rules, so there is nothing to export.")
    elif model.kind == "vote":
        notify(
            "This model's rules vote by weight and are not meant to stand alone. "
            "For a rule that does, use 'gpboolean query'."
        )
    elif len(model.rules) > 1 and to != "dot":
        notify("A document may match several of these queries; the model gives it the label of the most precise.")
    if model.words is not None:
        notify(f"The {len(model.words.words):,} single words that vote beside the rules are not exported.")


def _tell_of_reading(translator: Translator) -> None:
    engine, analyzer = translator.engine, translator.analyzer
    remedy = f"For the same documents there as here, run fit or query with --for {engine.name}."
    if not translator.reads_alike:
        changes = [f"{word!r} as {tokens!r}" for word, tokens in translator.respelled.items()]
        more = f" and {len(changes) - _MAX_NAMED} more" if len(changes) > _MAX_NAMED else ""
        examples = f" It reads {', '.join(changes[:_MAX_NAMED])}{more}." if changes else ""
        notify(
            f"The rules read text with the {analyzer.tokenizer!r} tokenizer, which differs from {engine.title}'s, "
            f"so it may select other documents.{examples} {remedy}"
        )
    if analyzer.stem:
        notify(
            "Each stem is written as the forms of it that the training texts had; "
            f"{engine.title} will miss any other form. {remedy}"
        )
