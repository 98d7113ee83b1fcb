"""A model's predictions on labelled texts, beside the true labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gpboolean.analysis.warnings import label_warnings, notify_all
from gpboolean.model.base import Model, RuleValues
from gpboolean.model.records import UNLABELLED
from gpboolean.text.presence import Presence, to_bits
from gpboolean.utils.arrays import Flags, Floats
from gpboolean.utils.checks import as_texts
from gpboolean.utils.errors import InputError, listing
from gpboolean.utils.labels import Label, labels_of, rest_label, rows_by_label, speller
from gpboolean.validation.metrics import Scores, score, score_sets, share, wilson_interval

#: The confidence thresholds of the table of coverage against accuracy.
THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Coverage:
    """Coverage and accuracy at one confidence threshold.

    A document that a target's query does not match gets the rest's label at any threshold.

    Attributes
    ----------
    documents, errors : int
        How many documents get a label, and how many of those get a wrong one.
    answered : float
        The coverage: their share of all the documents.
    accuracy : float or None
        The share of them that are right.
    """

    min_confidence: float
    documents: int
    errors: int
    answered: float
    accuracy: float | None
    accuracy_interval: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A model's predictions on labelled texts, with no confidence threshold.

    Attributes
    ----------
    sets : list of tuple
        Each document's true labels, as the model spells them.
    presence, fired
        The texts' `Model.scan` and `Model.values`.
    tags : tuple or None
        The labels of a multi-label model, whose predictions are lists.
    """

    texts: list[str]
    sets: list[tuple[Label, ...]]
    presence: Presence
    fired: RuleValues
    predicted: list[Any]
    confidences: list[float | None]
    tags: tuple[Label, ...] | None = None

    @cached_property
    def scores(self) -> Scores:
        """Accuracy, each label's metrics and the confusion matrix."""
        return score_predictions(self.sets, self.predicted, self.confidences, self.tags)

    @cached_property
    def positives(self) -> dict[Label, int]:
        """The bit set of the documents that have each label. A label that none has is left out."""
        return {label: to_bits(np.bincount(rows)) for label, rows in rows_by_label(self.sets).items()}

    @cached_property
    def correct(self) -> Flags:
        """Whether each document got one of its labels, or from a multi-label model exactly its own."""
        return np.array([is_right(label, truth) for label, truth in zip(self.predicted, self.sets, strict=True)])

    @cached_property
    def confidence_array(self) -> Floats:
        """The confidences, with 0 where no query matches."""
        return np.array([confidence or 0.0 for confidence in self.confidences])

    def at(self, min_confidence: float) -> Coverage:
        """Measure coverage and accuracy when the model abstains below this threshold."""
        abstains = (self.confidence_array > 0) & (self.confidence_array < min_confidence)
        covered = self._has_label & ~abstains
        documents = int(covered.sum())
        hits = int(self.correct[covered].sum())
        return Coverage(
            min_confidence=min_confidence,
            documents=documents,
            errors=documents - hits,
            answered=documents / len(covered),
            accuracy=share(hits, documents),
            accuracy_interval=wilson_interval(hits, documents),
        )

    def by_confidence(self, also: float | None = None) -> list[Coverage]:
        """Measure coverage and accuracy at the `THRESHOLDS`, and `also` at one more."""
        return [self.at(threshold) for threshold in sorted({*THRESHOLDS, also or 0.0})]

    @cached_property
    def _has_label(self) -> Flags:
        return np.array([label is not None for label in self.predicted])


def predict_outcomes(model: Model, texts: Iterable[str], labels: Sequence[Any]) -> Outcomes:
    """Apply a model to labelled texts."""
    texts = as_texts(texts)
    if len(texts) != len(labels):
        raise InputError(f"There are {len(texts):,} texts but {len(labels):,} labels. Give one label for each text.")
    return outcomes_for_sets(model, texts, label_sets(model, labels))


def outcomes_for_sets(
    model: Model, texts: list[str], sets: list[tuple[Label, ...]], presence: Presence | None = None
) -> Outcomes:
    """Do as `predict_outcomes`, given `label_sets`, and the texts' `Model.scan` if it is at hand."""
    presence = presence or model.scan(texts, "Applying rules")
    inputs = model.read(texts, presence)
    predicted, confidences = model.answers(texts, inputs, min_confidence=None)
    unmatched = model.unmatched_label
    predicted = [unmatched if label is None else label for label in predicted]
    tags = model.labels if model.multi_label else None
    return Outcomes(texts, sets, presence, inputs.values, predicted, confidences, tags)


def log_lengths(texts: Sequence[str]) -> Floats:
    """Return the logarithm of each text's length."""
    return np.log1p(list(map(len, texts)))


def mean_lengths(texts: Sequence[str], sets: Sequence[tuple[Label, ...]]) -> dict[Label, float]:
    """Return the mean of the `log_lengths` of each label's texts."""
    lengths = log_lengths(texts)
    return {label: round(float(lengths[rows].mean()), 3) for label, rows in rows_by_label(sets).items()}


def is_right(predicted: Any, truth: tuple[Label, ...]) -> bool:
    """Return whether a label is among the true ones, or a list of labels is exactly those."""
    return set(predicted) == set(truth) if isinstance(predicted, list) else predicted in truth


def score_predictions(
    sets: Sequence[tuple[Label, ...]],
    predicted: Sequence[Any],
    confidences: Sequence[float | None],
    tags: Sequence[Label] | None,
) -> Scores:
    """Score single labels, or else lists of these `tags`."""
    if tags is not None:
        return score_sets(sets, predicted, tags, confidences)
    # A document counts under the predicted label if it has that, and otherwise under its first.
    pairs = zip(sets, predicted, strict=True)
    truth = [label if label in labels else next(iter(labels), UNLABELLED) for labels, label in pairs]
    return score(truth, predicted, confidences)


def label_sets(model: Model, labels: Sequence[Any], *, warn: bool = True) -> list[tuple[Label, ...]]:
    """Return each document's labels as the model spells them. With a target, that is the target or the rest.

    A multi-label model is judged on its own labels alone, so others are left out.
    """
    if not len(labels):
        raise InputError("There are no labelled documents to measure on. Give data with at least one.")
    known = set(model.labels)
    respell = speller(model.labels)
    entries = [labels_of(entry) for entry in labels]
    respelled = {entry: tuple(map(respell, entry)) for entry in set(entries)}
    found = {label for entry in respelled.values() for label in entry}
    if model.target is not None:
        rest = rest_label(model.labels, model.target)
        for entry, spelling in respelled.items():
            respelled[entry] = (model.target,) if model.target in spelling else (rest,)
    elif found.isdisjoint(known) and (found or not model.multi_label):
        raise InputError(
            f"The data's labels ({listing(sorted(found, key=str))}) are none of the model's "
            f"({listing(model.labels)}). Name the right column with `label`."
        )
    if model.multi_label:
        return [tuple(label for label in respelled[entry] if label in known) for entry in entries]
    notify_all(label_warnings(model.labels, model.target, found) if warn else ())
    return [respelled[entry] for entry in entries]
