"""Accuracy against the number of rules."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpboolean.model.base import Model
from gpboolean.model.outcomes import Outcomes, predict_outcomes
from gpboolean.model.reasons import deciding_terms
from gpboolean.model.records import ModelRule
from gpboolean.model.statistics import with_statistics
from gpboolean.rules.term import Term
from gpboolean.text.presence import Presence
from gpboolean.text.spans import Span, locate
from gpboolean.text.stream import BATCH_DOCUMENTS
from gpboolean.utils.arrays import Floats
from gpboolean.utils.errors import InputError
from gpboolean.validation.metrics import share, wilson_interval

_MAX_POINTS = 41


class CurvePoint(NamedTuple):
    """The accuracy of a model's strongest few rules."""

    rules: int
    accuracy: float


def accuracy_by_rules(model: Model, outcomes: Outcomes) -> list[CurvePoint]:
    """The accuracy as rules are added, the strongest first.

    Nothing is fitted again, and the order comes from the training figures alone. In a vote, a rule that is left out
    adds its mean contribution, so that the balance between the labels stays as it was.
    """
    coverage = _coverage(model, outcomes)
    order = np.argsort([-_strength(entry) for entry in model.rules], kind="stable")
    counts = np.unique(np.linspace(0, len(order), _MAX_POINTS).round().astype(int)).tolist()
    hits = np.zeros(len(counts))
    for start in range(0, len(outcomes.texts), BATCH_DOCUMENTS):
        rows = slice(start, start + BATCH_DOCUMENTS)
        fired, truth = outcomes.fired[rows], _truth(model, outcomes, rows)
        scores = model.word_scores(outcomes.texts[rows]) + model.intercepts
        for point, (before, count) in enumerate(zip([0, *counts], counts, strict=False)):
            for rule in order[before:count]:
                model.combine(scores, fired[:, [rule]] * model.weights[rule], out=scores)
            chosen = _choose(model, scores, coverage[order[count:]] @ model.weights[order[count:]])
            hits[point] += truth[np.arange(len(chosen)), chosen].sum()
    return [CurvePoint(count, hit / len(outcomes.texts)) for count, hit in zip(counts, hits.tolist(), strict=True)]


def _coverage(model: Model, outcomes: Outcomes) -> Floats:
    here = outcomes.fired.mean(axis=0)
    return np.array([entry.figures.coverage if entry.figures else here[at] for at, entry in enumerate(model.rules)])


def _strength(entry: ModelRule) -> float:
    """A rule's weight times the training documents that it gets right beyond chance; 0 if that is not known."""
    figures = entry.figures
    if figures is None or not figures.recall:
        return 0.0
    return entry.weight * figures.hits * (1 - figures.coverage / figures.recall)


def _truth(model: Model, outcomes: Outcomes, rows: slice) -> NDArray[np.bool_]:
    """Documents by labels, with a last column for no label: whether that answer is right."""
    options = [*model.labels, model.unmatched_label]
    known = {labels: [option in labels for option in options] for labels in set(outcomes.sets[rows])}
    return np.array([known[labels] for labels in outcomes.sets[rows]])


def _choose(model: Model, scores: Floats, left_out: Floats) -> NDArray[np.intp]:
    return model.best_labels(scores if model.rules_stand_alone else scores + left_out)[0]


MIN_SHARE = 0.9
MIN_DOCUMENTS = 5


@dataclass(frozen=True)
class GroupTerm:
    """A term whose documents are nearly all in one group.

    Attributes
    ----------
    documents : int
        The documents that have the term.
    share, group_share : float
        The group's share of those, and of all documents.
    rules : tuple of int
        The rules that use the term, from 0.
    """

    term: Term
    group: Hashable
    documents: int
    share: float
    group_share: float
    rules: tuple[int, ...]


def group_terms(model: Model, presence: Presence, groups: Sequence[Hashable]) -> list[GroupTerm]:
    """The model's terms that one group all but owns, the commonest first."""
    if len(groups) != presence.documents:
        raise InputError(f"There are {presence.documents:,} texts but {len(groups):,} groups. Give one for each text.")
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    names, members = list(numbers), np.array([numbers[group] for group in groups])
    sizes = np.bincount(members) / len(members)
    flagged = []
    for term, bits in presence.bits.items():
        counts = np.bincount(members[presence.flags(bits)], minlength=1)
        top, documents = int(counts.argmax()), int(counts.sum())
        if _stands_out(int(counts[top]), documents, sizes[top]):
            rules = tuple(index for index, entry in enumerate(model.rules) if term in entry.rule.terms)
            flagged.append(
                GroupTerm(term, names[top], documents, counts[top].item() / documents, sizes[top].item(), rules)
            )
    return sorted(flagged, key=lambda found: -found.documents)


def _stands_out(inside: int, documents: int, group_share: float) -> bool:
    """A large group has most of every term, so the share must also be surely past halfway from its size to all."""
    if documents < MIN_DOCUMENTS or inside < MIN_SHARE * documents:
        return False
    return wilson_interval(inside, documents)[0] > (1 + group_share) / 2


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
        return with_statistics(self.saved, self.outcomes)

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
    return Audit(model, predict_outcomes(model, texts, labels), groups)
