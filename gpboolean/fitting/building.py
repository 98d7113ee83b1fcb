"""From a weighted rule set to a `Model`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gpboolean.model.base import Model
from gpboolean.model.records import ModelRule, OtherTerm, Training
from gpboolean.search.concepts.naming import distinct_name
from gpboolean.search.dataset import Dataset
from gpboolean.search.rule_set import DECIMALS, RuleSet


def build_model(rules: RuleSet, data: Dataset, training: Training, **records: Any) -> Model:
    """Return the rules as a model, with any of its other `records`. A label without an intercept is left out."""
    labels = tuple(label for label in data.labels if label in rules.intercepts)
    rounded = list(map(_rounded, rules.entries))
    entries = tuple(entry for entry in rounded if not isinstance(entry, OtherTerm))
    thresholds = None
    if data.multi_label:
        # Any match of a query counts.
        thresholds = tuple(
            0.0 if rules.kind.rules_stand_alone else rules.thresholds.get(label, 0.5) for label in labels
        )
    return rules.kind(
        analyzer=data.terms.reading.analyzer,
        labels=labels,
        rules=tuple(_named(entries, training.given)) if rules.kind.counts_branches else entries,
        intercepts=tuple(round(rules.intercepts[label], DECIMALS) for label in labels),
        training=training,
        words=rules.words,
        other_terms=tuple(entry for entry in rounded if isinstance(entry, OtherTerm)),
        target=data.target_label,
        default_label=rules.default_label,
        thresholds=thresholds,
        scope=rules.scope,
        **records,
    )


def _rounded(entry: ModelRule) -> ModelRule:
    weights = {label: round(weight, DECIMALS) for label, weight in entry.weights.items()}
    return replace(
        entry, weights={label: weight for label, weight in weights.items() if weight or label == entry.label}
    )


def _named(entries: tuple[ModelRule, ...], n_given: int) -> Iterator[ModelRule]:
    """Give each concept a name of its own. Those of the first `n_given` stay as a person wrote them."""
    taken = {entry.name for entry in entries[:n_given] if entry.name}
    for index, entry in enumerate(entries):
        if index < n_given and entry.name:
            yield entry
            continue
        name = distinct_name(
            [entry.name] if entry.name else [term.text for term in entry.rule.terms] or ["rule"], taken
        )
        taken.add(name)
        yield replace(entry, name=name)
