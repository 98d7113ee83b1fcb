"""A model's rules as the glob patterns that dictionaries hold."""

from itertools import product
from typing import NamedTuple

from gpboolean.analysis.warnings import notify_all, unexported_words
from gpboolean.export.targets import Inexpressible
from gpboolean.model.base import Model
from gpboolean.model.records import ModelRule
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import TermKind
from gpboolean.text.shapes import is_unspaced
from gpboolean.utils.errors import InputError, notify, parameter
from gpboolean.utils.names import distinct_name
from gpboolean.utils.printable import printable

_MAX_LISTED = 20


class Category(NamedTuple):
    """A rule, with a name and its patterns."""

    entry: ModelRule
    name: str
    patterns: list[str]


def categories(model: Model, tool: str, reserved: str, skip_refused: bool) -> list[Category]:
    """Return the rules that have patterns. Refuse a branch that has none, or a character that the `tool` reserves."""
    if model.analyzer.negation or model.analyzer.is_custom:
        lacks = "does not mark negation" if model.analyzer.negation else "lacks your tokenizer"
        raise InputError(f"{tool} {lacks}. Learn the model with {parameter('tokenizer', 'default')} alone.")
    found: dict[str, Category] = {}
    refusals = []
    for number, entry in enumerate(model.rules, start=1):
        name = distinct_name(entry.name or f"rule {number}", found, f" {number}")
        patterns: list[str] = []
        for branch in entry.rule.branches:
            try:
                patterns += _patterns(branch, model, reserved)
            except Inexpressible as cause:
                refusals.append(f"  {entry.label}, {name}, {branch}: {cause}.")
        if patterns:
            found[name] = Category(entry, name, list(dict.fromkeys(patterns)))
    if not found:
        raise InputError("\n".join(["The dictionary would be empty: no rule has a branch of one term.", *refusals[:1]]))
    if refusals:
        _refuse(tool, refusals, skip_refused)
    _notify_about_model(model, tool)
    return list(found.values())


def _patterns(branch: Rule, model: Model, reserved: str) -> list[str]:
    """Return the patterns of a branch: one, or with a stemmer one for each form of its words."""
    term = branch.term
    if term is None:
        raise Inexpressible("a pattern cannot combine terms")
    if term.inflections:
        return [pattern for form in term.forms for pattern in _patterns(Rule(form), model, reserved)]
    if term.kind is TermKind.SHAPE:
        raise Inexpressible("a pattern cannot match a shape")
    analyzer = model.analyzer
    tokens = analyzer.term_tokens(term)
    if not set(reserved).isdisjoint("".join(tokens)):
        raise Inexpressible(f"a pattern reads {' and '.join(reserved)} as wildcards or marks")
    forms = [[token, *model.word_forms.get(analyzer.stem_of(token), ())] for token in tokens]
    for place in analyzer.prefix_places(term):
        forms[place] = [tokens[place] + "*"]
    # Other tools tell ß from ss.
    forms = [list(dict.fromkeys([*own, *map(analyzer.fold, own)])) for own in forms]
    return [" ".join(words) for words in product(*forms)]


def _refuse(tool: str, refusals: list[str], skip_refused: bool) -> None:
    lines = [f"{tool} cannot express {len(refusals)} of the branches:", *refusals[:_MAX_LISTED]]
    if len(refusals) > _MAX_LISTED:
        lines.append(f"  and {len(refusals) - _MAX_LISTED} more.")
    message = "\n".join(map(printable, lines))
    if not skip_refused:
        raise InputError(f"{message}\nTo leave them out, add `skip_refused=True`.")
    notify(f"{message}\nThey are left out.")


def _notify_about_model(model: Model, tool: str) -> None:
    """Say where a lookup would find other documents than the model does."""
    if model.analyzer.stem:
        notify(f"Each stem is written as the forms of it that the training texts had; {tool} will miss any other.")
    if any(is_unspaced(term.text) for entry in model.rules for term in entry.rule.terms):
        notify(
            "In a script without spaces, such as Chinese, each character of a pattern is a token. "
            "Split the texts so, as the manual's page on quanteda does."
        )
    notify_all(unexported_words(model))
