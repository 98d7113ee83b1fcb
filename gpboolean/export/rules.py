"""`export_rules` and `export_model`, which write for any target, and their errors and notices."""

from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

from gpboolean.analysis.warnings import notify_all, unexported_words
from gpboolean.export.targets import Engine, Inexpressible, Target, get_target
from gpboolean.export.translator import Translator
from gpboolean.model.base import Model, as_model
from gpboolean.rules.rule import Rule
from gpboolean.text.analyzer import Analyzer
from gpboolean.utils.errors import InputError, notify, parameter
from gpboolean.utils.labels import Label
from gpboolean.utils.printable import printable

_MAX_LISTED = 8
_MAX_RULE_CHARACTERS = 70


class _Triple(NamedTuple):
    rule: Rule
    label: Label | None
    query: str | dict[str, Any] | None


class ExportedRule(_Triple):
    """One rule with its query, as a ``(rule, label, query)`` tuple.

    Attributes
    ----------
    rule : Rule
        The rule.
    label : label or None
        The label that it was learned for, or None if it came from no model.
    query : str, dict or None
        Its query: a dict for Elasticsearch, and None if the rule was refused and skipped.
    name : str or None
        A concept's name. It is no item of the tuple, which callers unpack into three.
    """

    name: str | None = None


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
    target = get_target(to)
    if not target.has_single_rules:
        raise InputError(f"{target.title} takes a model as a whole. Use export_model.")
    _check_field(field, target)
    model, entries = _read_source(source)
    if model is not None:
        _notify_about_model(model, target)
    if not isinstance(target, Engine):
        write_rule = _module_of(target).write_rule
        return _with_names([entry._replace(query=write_rule(entry.rule)) for entry in entries], model)

    if model is None:
        translator = Translator(target, Analyzer())
    elif model.analyzer.is_custom:
        raise InputError(
            f"The rules are over the tokens of your tokenizer, {model.analyzer.tokenizer}, which {target.title} lacks. "
            f"Learn the model with {parameter('tokenizer', target.name)}."
        )
    else:
        translator = Translator(target, model.analyzer, model.word_forms)
    write = _module_of(target).write
    refusals: dict[int, Inexpressible] = {}
    for index, entry in enumerate(entries):
        try:
            selection = translator.translate(entry.rule)
        except Inexpressible as refusal:
            refusals[index] = refusal
        else:
            entries[index] = entry._replace(query=write(selection, field))
    if refusals:
        message = _describe_refusals(target, entries, refusals)
        if not skip_refused:
            if len(refusals) < len(entries):
                message += "\nTo export just the other rules, add `skip_refused=True`."
            raise InputError(message)
        notify(message)
    _notify_about_tokens(translator)
    return _with_names(entries, model)


def export_model(
    source: Any,
    to: str,
    *,
    dialect: str | None = None,
    table: str | None = None,
    field: str | Sequence[str] | None = None,
    skip_refused: bool = False,
) -> str:
    """Write a whole model as one SQL statement, a quanteda or LIWC dictionary, or a Graphviz graph.

    Parameters
    ----------
    source : Model or fitted classifier
        For SQL, it must have been fitted with ``tokenizer="sql"``.
    to : {"sql", "quanteda", "liwc", "dot"}
        The language.
    dialect : {"duckdb", "postgres", "spark"}
        For SQL, the engine.
    table : str
        For SQL, the table or view of the texts. A dot between plain names separates it from its schema.
    field : str or sequence of str, optional
        For SQL, the text columns. By default they are those that the model was trained on, or else ``text``.
    skip_refused : bool, default=False
        For a dictionary, leave out the branches that it cannot express, with a notice in place of an error.

    Returns
    -------
    str

    Raises
    ------
    InputError
        If the language cannot express the model. The message names the cause and the remedy.
    """
    target = get_target(to)
    if isinstance(target, Engine):
        raise InputError(f"{target.title} takes a query for each rule. Use export_rules.")
    check_sql_options(target, dialect, table)
    fields = [field] if isinstance(field, str) else list(field or ())
    for name in fields:
        _check_field(name, target)
    options = {"dialect": dialect, "table": table, "field": fields, "skip_refused": skip_refused}
    return _module_of(target).write_model(as_model(source), **{name: options[name] for name in target.options})


def check_sql_options(target: Target, dialect: str | None, table: str | None) -> None:
    """Refuse the options of a statement for any other target."""
    if "dialect" not in target.options and (dialect is not None or table is not None):
        raise InputError(
            f"`dialect` and `table` have no meaning with {parameter('to', target.name)}. "
            "Leave them out, or write a statement with `to='sql'`."
        )


def _module_of(target: Target) -> ModuleType:
    return import_module(f"gpboolean.export.{target.name}")


def _check_field(field: str | None, target: Target) -> None:
    if field is None:
        return
    if target.why_no_field:
        to = parameter("to", target.name)
        raise InputError(f"{target.why_no_field}, so `field` has no meaning with {to}. Leave it out.")
    if not isinstance(field, str) or not field.strip() or printable(field) != field:
        raise InputError(f"`field` must be the name of a field, such as body, not {field!r}.")


def _read_source(source: Any) -> tuple[Model | None, list[ExportedRule]]:
    """Return the source's model, if it has one, and its rules with no queries yet."""
    if isinstance(source, str):
        source = Rule.parse(source)
    if isinstance(source, Rule):
        return None, [ExportedRule(source, label=None, query=None)]
    model = getattr(source, "model_", source)
    if not isinstance(model, Model):
        raise InputError(
            f"Cannot export this {type(source).__name__}. Give a rule, a classifier that has been fitted, "
            "or a model from gpboolean.load(path)."
        )
    return model, [ExportedRule(entry.rule, entry.label, query=None) for entry in model.rules]


def _with_names(entries: list[ExportedRule], model: Model | None) -> list[ExportedRule]:
    for entry, source in zip(entries, model.rules if model else (), strict=False):
        entry.name = source.name
    return entries


def _describe_refusals(engine: Engine, entries: Sequence[ExportedRule], refusals: dict[int, Inexpressible]) -> str:
    """Write one message with the rules, the causes and the remedies. `refusals` is keyed by index in `entries`."""
    which = "this rule" if len(entries) == 1 else f"{len(refusals)} of the {len(entries)} rules"
    lines = [f"{engine.title} cannot express {which}:"]
    indices = list(refusals)
    for index in indices[:_MAX_LISTED]:
        text = str(entries[index].rule)
        if len(text) > _MAX_RULE_CHARACTERS:
            text = f"{text[:_MAX_RULE_CHARACTERS]} ..."
        lines.append(f"  rule {index + 1}, {text}: {refusals[index]}.")
    if len(indices) > _MAX_LISTED:
        numbers = ", ".join(str(index + 1) for index in indices[_MAX_LISTED:])
        lines.append(f"  Also refused: rule {numbers}.")
    lines.append(f"Learn the model with {parameter('tokenizer', engine.name)} to get only rules that it can express.")
    remedies = [refusal.remedy for refusal in refusals.values() if refusal.remedy]
    lines.extend(dict.fromkeys(remedies))
    return "\n".join(map(printable, lines))


def _notify_about_model(model: Model, target: Target) -> None:
    """Say what the model does that its exported rules do not."""
    if not model.rules:
        notify("The model has no rules, so there is nothing to export.")
    elif model.counts_branches and isinstance(target, Engine):
        notify(
            "Each query finds the documents that have any term of its concept, but does not count the terms. "
            "The model adds a concept's weight once for each, so the queries alone do not give its labels."
        )
    elif not model.rules_stand_alone:
        notify(
            "This model's rules vote by weight and are not meant to stand alone. "
            "For a rule that does, use 'gpboolean query', or QueryClassifier in Python."
        )
    elif len(model.rules) > 1 and isinstance(target, Engine) and not model.multi_label:
        notify("A document may match several of these queries; the model gives it the label of the most precise.")
    if model.default_label is not None:
        notify(f"The label {model.default_label!r} has no query: it is for the documents that none matches.")
    notify_all(unexported_words(model))


def _notify_about_tokens(translator: Translator) -> None:
    """Say where the engine reads text otherwise than the model, and so may select other documents."""
    engine = translator.engine
    remedy = f"For the same documents there as here, learn the model with {parameter('tokenizer', engine.name)}."
    if not translator.same_tokenizer:
        changes = [f"{word!r} as {tokens!r}" for word, tokens in translator.respelled.items()]
        more = f" and {len(changes) - _MAX_LISTED} more" if len(changes) > _MAX_LISTED else ""
        examples = f" It reads {', '.join(changes[:_MAX_LISTED])}{more}." if changes else ""
        notify(
            f"The rules read text with the {translator.analyzer.tokenizer!r} tokenizer, which differs from "
            f"{engine.title}'s, so it may select other documents.{examples} {remedy}"
        )
    if translator.analyzer.stem:
        notify(
            "Each stem is written as the forms of it that the training texts had; "
            f"{engine.title} will miss any other form. {remedy}"
        )
