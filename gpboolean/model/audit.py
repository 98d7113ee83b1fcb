"""The evidence that a reader needs to check a model on labelled texts."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gpboolean.model.curve import CurvePoint, accuracy_by_rules
from gpboolean.model.figures import with_figures
from gpboolean.model.groups import GroupTerm, group_terms
from gpboolean.model.model import Model
from gpboolean.model.outcomes import Outcomes, judge
from gpboolean.model.reasons import deciding_terms
from gpboolean.rules.term import Term
from gpboolean.text.locating import locate
from gpboolean.text.tracing import Span
from gpboolean.validation.metrics import share


class Example(NamedTuple):
    """A document that a rule matches: its place in the data from 0, and where its deciding terms are."""

    row: int
    spans: dict[Term, list[Span]]


@dataclass(frozen=True, eq=False)
class Audit:
    """A model and what it did with some labelled texts. Each finding is worked out when it is first asked for.

    Attributes
    ----------
    saved : Model
        The model, with its training figures.
    groups : list or None
        Each document's group.
    """

    saved: Model
    outcomes: Outcomes
    groups: Sequence[Hashable] | None = None

    @cached_property
    def model(self) -> Model:
        """The model with its rules' figures taken on these documents."""
        return with_figures(self.saved, self.outcomes)

    @property
    def on_training_data(self) -> bool | None:
        """Whether these are the training documents; None if the model has no figures to tell by.

        A model keeps no documents, so this goes by their number and by each rule's matches. It cannot see an overlap.
        """
        if len(self.outcomes.texts) != self.saved.training.documents:
            return False
        pairs = zip(self.saved.rules, self.model.rules, strict=True)
        same = [old.figures.matches == new.figures.matches for old, new in pairs if old.figures and new.figures]
        return all(same) if same else None

    @cached_property
    def curve(self) -> list[CurvePoint]:
        """Accuracy against the number of rules."""
        return accuracy_by_rules(self.saved, self.outcomes)

    @cached_property
    def group_terms(self) -> list[GroupTerm]:
        """The terms that come almost wholly from one group."""
        return [] if self.groups is None else group_terms(self.saved, self.outcomes.presence, self.groups)

    def term_precisions(self, index: int) -> dict[Term, float | None]:
        """For each term of a rule, the share of the rule's matches with that term that have the rule's label."""
        entry, presence = self.saved.rules[index], self.outcomes.presence
        matched = presence.matches(entry.rule)
        hits = matched & self.outcomes.members.get(entry.label, 0)
        having = ((term, presence.bits[term]) for term in entry.rule.terms)
        return {term: share((bits & hits).bit_count(), (bits & matched).bit_count()) for term, bits in having}

    def examples(self, index: int, *, right: bool, most: int) -> list[Example]:
        """Documents that a rule matches, with or without its label. They are drawn at random, so as not to flatter."""
        entry, presence = self.saved.rules[index], self.outcomes.presence
        members = self.outcomes.members.get(entry.label, 0)
        rows = np.flatnonzero(presence.flags(presence.matches(entry.rule) & (members if right else ~members)))
        examples = []
        for row in islice(self._distinct(np.random.default_rng(index).permutation(rows)), most):
            found = locate(self.saved.analyzer, entry.rule.terms, self.outcomes.texts[row])
            examples.append(Example(row, {term: found[term] for term in deciding_terms(entry.rule, found)}))
        return examples

    def confident_errors(self, most: int) -> list[int]:
        """The rows of the wrong answers that the model was surest of."""
        sureness = self.outcomes.sureness
        rows = np.flatnonzero(~self.outcomes.right & (sureness > 0))
        return list(islice(self._distinct(rows[np.argsort(-sureness[rows], kind="stable")]), most))

    def _distinct(self, rows: Iterable[int]) -> Iterator[int]:
        seen = set()
        for row in rows:
            if (text := self.outcomes.texts[row]) not in seen:
                seen.add(text)
                yield int(row)


def audit(model: Model, texts: Iterable[str], labels: Sequence[Any], groups: Sequence[Hashable] | None = None) -> Audit:
    """Apply a model to labelled texts, and keep what is needed to look into it."""
    return Audit(model, judge(model, texts, labels), groups)
