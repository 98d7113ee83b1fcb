"""A model as a dictionary for the R package quanteda: YAML, with the rules nested under their labels."""

import json
from collections.abc import Iterator

from gpboolean.codebook.dictionaries import LABELLED_YAML
from gpboolean.export.patterns import categories
from gpboolean.model.base import Model
from gpboolean.model.records import ModelRule
from gpboolean.utils.labels import Label


def write_model(model: Model, *, skip_refused: bool = False) -> str:
    """Write the dictionary. Each branch of a rule is a pattern, and the weights are in comments."""
    entries: dict[Label, list[str]] = {label: [] for label in model.labels}
    for entry, name, patterns in categories(model, "quanteda", "?*", skip_refused):
        entries[entry.label].append(f"  {_quote(name)}:  # {_describe_weights(entry, model)}")
        entries[entry.label] += [f"    - {_quote(pattern)}" for pattern in patterns]
    return "\n".join(_lines(entries, model))


def _lines(entries: dict[Label, list[str]], model: Model) -> Iterator[str]:
    yield LABELLED_YAML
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
