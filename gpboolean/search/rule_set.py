"""Rules with their labels and weights, as a fit works on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from gpboolean.model.base import Model
from gpboolean.model.records import ModelRule, OtherTerm, Scope, WordWeights
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.text.analyzer import Analyzer
from gpboolean.utils.arrays import Flags, Floats
from gpboolean.utils.labels import Label

#: Those of a model's weights.
DECIMALS = 6


@dataclass(frozen=True)
class RuleSet:
    """The one working value of a fit. What it has a value for is fixed, and the rest is still to be fitted.

    Attributes
    ----------
    kind : type
        The subclass of `Model` that the rules are for, which says how they score.
    entries : tuple of ModelRule
        One with no weights is free.
    intercepts, thresholds : dict
        By label.
    words, default_label, scope
        As in `Model`.
    """

    kind: type[Model]
    entries: tuple[ModelRule, ...] = ()
    intercepts: dict[Label, float] = field(default_factory=dict)
    thresholds: dict[Label, float] = field(default_factory=dict)
    words: WordWeights | None = None
    default_label: Label | None = None
    scope: Scope | None = None

    @classmethod
    def of(cls, kind: type[Model], rules: Iterable[Rule], labels: Iterable[Label]) -> Self:
        """Return free rules, given each one's own label."""
        return cls(kind, tuple(ModelRule(rule, label, {}) for rule, label in zip(rules, labels, strict=True)))

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def n_rules(self) -> int:
        """How many entries count against a limit on the rules, which other terms do not."""
        return sum(not isinstance(entry, OtherTerm) for entry in self.entries)

    @property
    def rules(self) -> list[Rule]:
        """The rules alone."""
        return [entry.rule for entry in self.entries]

    @property
    def is_free(self) -> Flags:
        """Which rules' weights are still to be fitted."""
        return np.array([not entry.weights for entry in self.entries], bool)

    def addends(self, analyzer: Analyzer) -> list[tuple[Rule, ...]]:
        """Return each rule's `Model.addends`."""
        return [self.kind.addends(rule, analyzer) for rule in self.rules]

    def classes(self, labels: Sequence[Label]) -> list[int]:
        """Return the index of each rule's own label."""
        return [labels.index(entry.label) for entry in self.entries]

    def weights(self, labels: Sequence[Label]) -> tuple[Floats, Floats]:
        """Return the weights, as rules by labels, and the intercepts. What is not yet fitted is 0."""
        table = [[entry.weights.get(label, 0.0) for label in labels] for entry in self.entries]
        intercepts = [self.intercepts.get(label, 0.0) for label in labels]
        return np.array(table, float).reshape(-1, len(labels)), np.array(intercepts, float)

    def with_weights(self, labels: Sequence[Label], weights: Floats, intercepts: Floats) -> Self:
        """Return the rules with these weights, which are rules by labels, and these intercepts."""
        entries = []
        for entry, row in zip(self.entries, _on_own_class(weights, self.classes(labels)).tolist(), strict=True):
            by_label = {label: value for label, value in zip(labels, row, strict=True) if value or label == entry.label}
            entries.append(replace(entry, weights=by_label))
        return replace(self, entries=tuple(entries), intercepts=dict(zip(labels, intercepts.tolist(), strict=True)))

    def with_words(self, labels: Sequence[Label], words: Sequence[Term], weights: Floats) -> Self:
        """Return the rules with words that vote beside them. The `weights` are words by labels."""
        weights = _on_own_class(weights, [1] * len(words)).round(DECIMALS)
        rows = np.flatnonzero(weights.any(axis=1)).tolist()
        columns = np.flatnonzero(weights.any(axis=0)).tolist()
        table = WordWeights(
            words=tuple(words[row] for row in rows),
            labels=tuple(labels[column] for column in columns),
            weights=tuple(tuple(weights[rows, column].tolist()) for column in columns),
        )
        return replace(self, words=table if rows else None)

    def extended(self, found: Self) -> Self:
        """Return these rules followed by those that a search found beside them, whose intercepts go with both."""
        if self.intercepts and not found.entries:
            return self
        return replace(found, entries=self.entries + found.entries, thresholds=self.thresholds)

    def without_other_terms(self) -> Self:
        """Return the concepts alone, with the weights free that nobody typed."""
        concepts = (entry for entry in self.entries if not isinstance(entry, OtherTerm))
        entries = tuple(entry if entry.typed else replace(entry, weights={}) for entry in concepts)
        return replace(self, entries=entries, intercepts={})

    def for_label(self, label: Label, rest: Label) -> Self:
        """Return a multi-label model's part for one label, as a model of that label against the `rest`."""
        entries = (
            replace(entry, weights={label: entry.weights[label]} if label in entry.weights else {})
            for entry in self.entries
            if entry.label == label
        )
        intercepts = {rest: 0.0, label: self.intercepts[label]} if label in self.intercepts else {}
        return type(self)(self.kind, tuple(entries), intercepts)


def _on_own_class(weights: Floats, classes: list[int]) -> Floats:
    """With two labels only the difference of the scores counts, so move each row's weights to its own class."""
    if weights.shape[1] != 2:
        return weights
    return (weights - weights[:, ::-1]) * np.eye(2)[classes]
