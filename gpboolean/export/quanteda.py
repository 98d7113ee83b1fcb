"""A model as a dictionary for the R package quanteda: YAML, with the rules nested under their labels."""

import json
from collections.abc import Iterator
from itertools import product

from gpboolean.analysis.warnings import notify_all, unexported_words
from gpboolean.export.targets import Inexpressible
from gpboolean.model.base import Model
from gpboolean.model.records import ModelRule
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import TermKind
from gpboolean.text.shapes import is_unspaced
from gpboolean.utils.errors import InputError, notify, parameter
from gpboolean.utils.labels import Label
from gpboolean.utils.printable import printable

_MAX_LISTED = 20
_WILDCARDS = frozenset("*?")


def write_model(model: Model, *, skip_refused: bool = False) -> str:
    """Write the dictionary. Each branch of a rule is a pattern, and the weights are in comments."""
    if model.analyzer.negation or model.analyzer.is_custom:
        lacks = "does not mark negation" if model.analyzer.negation else "lacks your tokenizer"
        raise InputError(f"quanteda {lacks}. Learn the model with {parameter('tokenizer', 'default')} alone.")
    entries: dict[Label, list[str]] = {label: [] for label in model.labels}
    refusals = []
    keys: set[tuple[Label, str]] = set()
    for number, entry in enumerate(model.rules, start=1):
        name = entry.name or f"rule {number}"
        while (entry.label, name) in keys:
            name += f" {number}"
        keys.add((entry.label, name))
        patterns: list[str] = []
        for branch in entry.rule.branches:
            try:
                patterns += _patterns(branch, model)
            except Inexpressible as cause:
                refusals.append(f"  {entry.label}, {name}, {branch}: {cause}.")
        if patterns:
            entries[entry.label].append(f"  {_quote(name)}:  # {_describe_weights(entry, model)}")
            entries[entry.label] += [f"    - {_quote(pattern)}" for pattern in dict.fromkeys(patterns)]
    if not any(entries.values()):
        raise InputError("\n".join(["The dictionary would be empty: no rule has a branch of one term.", *refusals[:1]]))
    if refusals:
        _refuse(refusals, skip_refused)
    _notify_about_model(model)
    return "\n".join(_lines(entries, model))


def _patterns(branch: Rule, model: Model) -> list[str]:
    """Return the glob patterns of a branch: one, or with a stemmer one for each form of its words."""
    term = branch.term
    if term is None:
        raise Inexpressible("a pattern cannot combine terms")
    if term.inflections:
        return [pattern for form in term.forms for pattern in _patterns(Rule(form), model)]
    if term.kind is TermKind.SHAPE:
        raise Inexpressible("a pattern cannot match a shape")
    tokens = model.analyzer.term_tokens(term)
    if not _WILDCARDS.isdisjoint("".join(tokens)):
        raise Inexpressible("a pattern reads ? and * as wildcards")
    analyzer = model.analyzer
    forms = [[token, *model.word_forms.get(analyzer.stem_of(token), ())] for token in tokens]
    if term.kind is TermKind.PREFIX:
        forms[-1] = [tokens[-1] + "*"]
    # quanteda tells ß from ss.
    forms = [list(dict.fromkeys([*own, *map(analyzer.fold, own)])) for own in forms]
    return [" ".join(words) for words in product(*forms)]


def _lines(entries: dict[Label, list[str]], model: Model) -> Iterator[str]:
    yield f"# {model.decision_sentence}"
    if model.other_terms:
        yield "# These weights were fitted beside other terms, which are not here."
        yield "# For weights that stand alone, export a model that has no other terms."
    for label, lines in entries.items():
        facts = [f"intercept {model.label_intercepts[label]:g}"] if model.label_intercepts else []
        if model.label_thresholds:
            facts.append(f"threshold {model.label_thresholds[label]:g}")
        line = f"{_quote(str(label))}:"
        if facts:
            line += f"  # {', '.join(facts)}"
        # A key with no patterns would be an empty column of every lookup.
        yield line if lines else f"# {line}"
        yield from lines


def _describe_weights(entry: ModelRule, model: Model) -> str:
    others = [f"{weight:g} for {_quote(str(label))}" for label, weight in entry.weights.items() if label != entry.label]
    return ", ".join([f"{model.weight_name} {entry.weight:g}", *others])


def _quote(text: str) -> str:
    """Quote text for YAML, which reads JSON's strings but allows fewer characters in them."""
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(character if character.isprintable() else f"\\U{ord(character):08x}" for character in quoted)


def _refuse(refusals: list[str], skip_refused: bool) -> None:
    lines = [f"quanteda cannot express {len(refusals)} of the branches:", *refusals[:_MAX_LISTED]]
    if len(refusals) > _MAX_LISTED:
        lines.append(f"  and {len(refusals) - _MAX_LISTED} more.")
    message = "\n".join(map(printable, lines))
    if not skip_refused:
        raise InputError(f"{message}\nTo leave them out, add `skip_refused=True`.")
    notify(f"{message}\nThey are left out.")


def _notify_about_model(model: Model) -> None:
    """Say where a lookup would find other documents than the model does."""
    if model.analyzer.stem:
        notify("Each stem is written as the forms of it that the training texts had; quanteda will miss any other.")
    if any(is_unspaced(term.text) for entry in model.rules for term in entry.rule.terms):
        notify(
            "In a script without spaces, such as Chinese, each character of a pattern is a token. "
            "Split the texts so, as the manual's page on quanteda does."
        )
    notify_all(unexported_words(model))
