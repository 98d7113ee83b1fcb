"""Auditing a model on labelled texts: examples, confident errors, the accuracy curve and terms tied to a group."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gpboolean.analysis.explanation import deciding_terms
from gpboolean.analysis.outcomes import Outcomes, predict_outcomes
from gpboolean.analysis.statistics import with_statistics
from gpboolean.analysis.warnings import (
    TRAINING_DATA,
    baseline_warnings,
    counting_warnings,
    duplicate_warnings,
    label_warnings,
    model_warnings,
    overlap_warnings,
)
from gpboolean.model.base import Model, RuleValues
from gpboolean.model.records import ModelRule
from gpboolean.rules.term import Term
from gpboolean.text.offsets import Span
from gpboolean.text.spans import Locator
from gpboolean.text.token_table import BATCH_DOCUMENTS
from gpboolean.utils.arrays import Flags, Floats
from gpboolean.utils.errors import InputError
from gpboolean.utils.labels import Label
from gpboolean.validation.metrics import share, wilson_interval
from gpboolean.validation.retrieval import Retrieval

_MAX_CURVE_POINTS = 41
_MIN_GROUP_TERM_SHARE = 0.9
_MIN_GROUP_TERM_DOCUMENTS = 5


class CurvePoint(NamedTuple):
    """The accuracy of a model's strongest few rules."""

    rules: int
    accuracy: float


class Example(NamedTuple):
    """A document that a rule matches: its index in the data, where its deciding terms are, and the rule's value."""

    row: int
    spans: dict[Term, list[Span]]
    value: int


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
        The indices of the rules that use the term.
    """

    term: Term
    group: Hashable
    documents: int
    share: float
    group_share: float
    rules: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Audit:
    """A model and its predictions on labelled texts. Each finding is worked out when it is first asked for.

    Attributes
    ----------
    saved : Model
        The model, with its training statistics.
    groups : list or None
        Each document's group.
    """

    saved: Model
    outcomes: Outcomes
    groups: Sequence[Hashable] | None = None

    @cached_property
    def model(self) -> Model:
        """The model with its rules' statistics taken on these documents."""
        return with_statistics(self.saved, self.outcomes)

    @cached_property
    def on_training_data(self) -> bool:
        """Whether the model was fitted on just these documents."""
        return are_training_texts(self.saved, self.outcomes.texts)

    @cached_property
    def queries(self) -> dict[Label, Retrieval]:
        """The metrics of each label's query by itself; empty unless the rules stand alone."""
        model = self.saved
        if not model.rules_stand_alone:
            return {}
        metrics = {}
        for label in model.labels if model.target is None else [model.target]:
            own = [index for index, entry in enumerate(model.rules) if entry.label == label]
            positive = self.outcomes.presence.flags(self.outcomes.positives.get(label, 0))
            metrics[label] = Retrieval.of(self.outcomes.fired[:, own].sum(axis=1) > 0, positive)
        return metrics

    @cached_property
    def findings(self) -> list[str]:
        """What is wrong with the metrics on these documents."""
        scores = self.outcomes.scores
        found = []
        if self.on_training_data:
            found.append(TRAINING_DATA)
        else:
            found += overlap_warnings(scores, self.saved.training.held_out)
        positives = {label: bits.bit_count() for label, bits in self.outcomes.positives.items()}
        found += label_warnings(self.saved.labels, self.saved.target, positives)
        found += baseline_warnings(scores, self.queries, "the documents given", self.model.labels)
        found += counting_warnings(scores, positives)
        return found

    @property
    def warnings(self) -> list[str]:
        """Every warning about the metrics on these documents, and then about the model itself."""
        training = self.saved.training
        duplicates = duplicate_warnings(training.duplicates, training.documents) if self.on_training_data else ()
        return [*self.findings, *model_warnings(self.saved), *duplicates]

    @cached_property
    def curve(self) -> list[CurvePoint]:
        """The accuracy as rules are added, the strongest first.

        Nothing is fitted again, and the order comes from the training statistics alone. Unless rules stand alone, one
        that is left out adds its mean contribution, so that the balance between the labels stays as it was.
        Other terms vote throughout.
        """
        model = self.saved
        outcomes = self.outcomes
        order = np.argsort([-_strength(entry) for entry in model.rules], kind="stable")
        sizes = np.unique(np.linspace(0, len(order), _MAX_CURVE_POINTS).round().astype(int)).tolist()
        imputed = np.zeros(len(order)) if model.rules_stand_alone else _mean_values(model, outcomes.fired)
        hits = dict.fromkeys(sizes, 0)
        for start in range(0, len(outcomes.texts), BATCH_DOCUMENTS):
            batch = slice(start, start + BATCH_DOCUMENTS)
            values = outcomes.fired[batch]
            truth = _truth_table(model, outcomes.sets[batch])
            scores = model.word_scores(outcomes.texts[batch]) + model.intercepts
            scores += values[:, len(order) :] @ model.weights[len(order) :]
            for previous_size, size in pairwise([0, *sizes]):
                for rule in order[previous_size:size]:
                    rows = np.flatnonzero(values[:, rule])
                    scores[rows] = model.combine(scores[rows], np.outer(values[rows, rule], model.weights[rule]))
                left_out = order[size:]
                hits[size] += _count_right(model, scores + imputed[left_out] @ model.weights[left_out], truth)
        return [CurvePoint(size, hits[size] / len(outcomes.texts)) for size in sizes]

    @cached_property
    def group_terms(self) -> list[GroupTerm]:
        """The terms that come almost wholly from one group, the commonest first."""
        if self.groups is None:
            return []
        presence = self.outcomes.presence
        code_of = {name: code for code, name in enumerate(dict.fromkeys(self.groups))}
        names = list(code_of)
        codes = np.array([code_of[group] for group in self.groups])
        group_shares = (np.bincount(codes) / len(codes)).tolist()
        flagged = []
        for term, bits in presence.bits.items():
            counts = np.bincount(codes[presence.flags(bits)], minlength=1)
            top = int(counts.argmax())
            in_group = int(counts[top])
            documents = int(counts.sum())
            if _is_concentrated(in_group, documents, group_shares[top]):
                rules = tuple(index for index, entry in enumerate(self.saved.rules) if term in entry.rule.terms)
                flagged.append(GroupTerm(term, names[top], documents, in_group / documents, group_shares[top], rules))
        return sorted(flagged, key=lambda found: -found.documents)

    def term_precisions(self, index: int) -> dict[Term, float | None]:
        """Return a rule's precision on the documents that have each of its terms."""
        entry = self.saved.rules[index]
        presence = self.outcomes.presence
        matched = presence.matches(entry.rule)
        hits = matched & self.outcomes.positives.get(entry.label, 0)
        return {
            term: share((presence.bits[term] & hits).bit_count(), (presence.bits[term] & matched).bit_count())
            for term in entry.rule.terms
        }

    def examples(self, index: int, *, right: bool | None, max_count: int) -> list[Example]:
        """Draw some of a rule's true or false positives, or any matches, at random so that they are typical."""
        entry = self.saved.rules[index]
        presence = self.outcomes.presence
        positives = self.outcomes.positives.get(entry.label, 0)
        wanted = presence.matches(entry.rule) & {True: positives, False: ~positives, None: presence.everything}[right]
        shuffled = np.random.default_rng(index).permutation(np.flatnonzero(presence.flags(wanted)))
        examples = []
        for row in self._first_distinct(shuffled, max_count):
            spans = self._locate(self.outcomes.texts[row])
            deciding = {term: spans[term] for term in deciding_terms(entry.rule, spans)}
            examples.append(Example(row, deciding, int(self.outcomes.fired[row, index])))
        return examples

    def confident_errors(self, max_count: int) -> list[int]:
        """Return the rows of the wrong predictions with the highest confidence."""
        confidences = self.outcomes.confidence_array
        errors = np.flatnonzero(~self.outcomes.correct & (confidences > 0))
        return self._first_distinct(errors[np.argsort(-confidences[errors], kind="stable")], max_count)

    @cached_property
    def _locate(self) -> Callable[[str], dict[Term, list[Span]]]:
        """Locates all the rules' terms in a text, which may be an example of many rules."""
        terms = (term for entry in self.saved.rules for term in entry.rule.terms)
        return cache(Locator(self.saved.analyzer, terms).locate)

    def _first_distinct(self, rows: Iterable[int], max_count: int) -> list[int]:
        row_of_text: dict[str, int] = {}
        for row in rows:
            if len(row_of_text) == max_count:
                break
            row_of_text.setdefault(self.outcomes.texts[row], int(row))
        return list(row_of_text.values())


def audit(model: Model, texts: Iterable[str], labels: Sequence[Any], groups: Sequence[Hashable] | None = None) -> Audit:
    """Apply a model to labelled texts, and keep what is needed to look into it."""
    if groups is not None and len(groups) != len(labels):
        raise InputError(f"There are {len(labels):,} texts but {len(groups):,} groups. Give one for each text.")
    return Audit(model, predict_outcomes(model, texts, labels), groups)


def are_training_texts(model: Model, texts: Sequence[str]) -> bool:
    """Return whether the model was fitted on just these texts. Without a fingerprint, go by what its rules matched."""
    training = model.training
    if len(texts) != training.documents:
        return False
    if training.fingerprint is not None:
        return training.fingerprint.has_texts(texts)
    matches = [entry.figures and entry.figures.matches for entry in model.rules]
    return matches == (model.transform(texts) != 0).sum(axis=0).tolist()


def _count_right(model: Model, scores: Floats, truth: Flags) -> int:
    if model.multi_label:
        return int((model.label_flags(scores) == truth[:, :-1]).all(axis=1).sum())
    return int(truth[np.arange(len(scores)), model.best_labels(scores)].sum())


def _strength(entry: ModelRule) -> float:
    """Return a rule's weight times the training documents that it gets right beyond chance; 0 if that is unknown."""
    statistics = entry.figures
    if statistics is None or not statistics.recall:
        return 0.0
    return entry.weight * statistics.hits * (1 - statistics.coverage / statistics.recall)


def _mean_values(model: Model, values: RuleValues) -> Floats:
    """Estimate each rule's mean value: its coverage in training, if known, times its mean value where it fires."""
    means = []
    for entry, column in zip(model.rules, values.T, strict=False):
        matches = np.count_nonzero(column)
        coverage = entry.figures.coverage if entry.figures else matches / len(column)
        mean_where_fired = column.sum() / matches if matches else 1.0
        means.append(coverage * mean_where_fired)
    return np.array(means)


def _truth_table(model: Model, sets: list[tuple[Label, ...]]) -> Flags:
    """Mark the right predictions, as documents by labels, with a last column for no label."""
    options = [*model.labels, model.unmatched_label]
    rows = {labels: [option in labels for option in options] for labels in set(sets)}
    return np.array([rows[labels] for labels in sets])


def _is_concentrated(in_group: int, documents: int, group_share: float) -> bool:
    if documents < _MIN_GROUP_TERM_DOCUMENTS or in_group < _MIN_GROUP_TERM_SHARE * documents:
        return False
    # A large group has most of every term, so the share must also be surely past halfway from the group's size to all.
    lower_end, _ = wilson_interval(in_group, documents)
    return lower_end > (1 + group_share) / 2
