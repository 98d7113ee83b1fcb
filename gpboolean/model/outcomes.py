"""A data set's labels in a model's terms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpboolean.model.base import Model
from gpboolean.text.presence import Presence, to_bits
from gpboolean.utils.arrays import Floats
from gpboolean.utils.checks import as_texts
from gpboolean.utils.errors import InputError, listing, notify
from gpboolean.utils.labels import Label, label_key, labels_of, rest_label, rows_by_label
from gpboolean.validation.metrics import Scores, score, share, wilson_interval

#: What a document with an empty list of labels is scored as.
UNLABELLED = "(no label)"


def label_sets(model: Model, labels: Sequence[Any]) -> list[tuple[Label, ...]]:
    """Each document's labels, spelled as the model spells them. With a target, that is the target or the rest."""
    if not len(labels):
        raise InputError("There are no labelled documents to measure on. Give data with at least one.")
    spelling = {label_key(label): label for label in model.labels}
    own = set(model.labels)
    entries = [labels_of(entry) for entry in labels]
    known = {
        entry: tuple(label if label in own else spelling.get(label_key(label), label) for label in entry)
        for entry in set(entries)
    }
    found = {label for entry in known.values() for label in entry}
    if model.target is not None:
        if model.target not in found:
            notify(f"No document here has the model's target label, {model.target!r}.")
        rest = rest_label(model.labels, model.target)
        known = {entry: (model.target if model.target in spelled else rest,) for entry, spelled in known.items()}
    elif found.isdisjoint(own):
        raise InputError(
            f"The data's labels ({listing(sorted(found, key=str))}) are none of the model's "
            f"({listing(model.labels)}). Name the right column with --label."
        )
    elif strangers := found - own:
        notify(f"The model cannot predict {listing(sorted(strangers, key=str))}; those documents count as errors.")
    return [known[entry] for entry in entries]


def single_truth(sets: Sequence[tuple[Label, ...]], predicted: Sequence[Label | None]) -> list[Label]:
    """One true label a document: of several, the predicted one if it is among them, and otherwise the first."""
    return [
        guess if guess is not None and guess in labels else (*labels, UNLABELLED)[0]
        for labels, guess in zip(sets, predicted, strict=True)
    ]


THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Answered:
    """The documents that get a label at one threshold. Those that a target's query skips get the rest's at any.

    Attributes
    ----------
    documents, errors : int
        How many get a label, and how many of those get a wrong one.
    answered : float
        Their share of all the documents.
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
    """A model's answers to labelled texts, with no confidence threshold.

    Attributes
    ----------
    sets : list of tuple
        Each document's labels, as the model spells them.
    fired : array
        Documents by rules: where each rule is true.
    """

    texts: list[str]
    sets: list[tuple[Label, ...]]
    presence: Presence
    fired: NDArray[np.bool_]
    predicted: list[Label | None]
    confidences: list[float | None]

    @cached_property
    def scores(self) -> Scores:
        """Accuracy, each label's figures and the confusion matrix."""
        return score(single_truth(self.sets, self.predicted), self.predicted, self.confidences)

    @cached_property
    def members(self) -> dict[Label, int]:
        """The set of documents that have each label. A label that none has is left out."""
        return {label: to_bits(np.bincount(rows)) for label, rows in rows_by_label(self.sets).items()}

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        """Whether each document got one of its labels."""
        return np.array([guess in labels for guess, labels in zip(self.predicted, self.sets, strict=True)])

    @cached_property
    def sureness(self) -> Floats:
        """The confidences, with 0 where no query matches."""
        return np.array([confidence or 0.0 for confidence in self.confidences])

    def at(self, min_confidence: float) -> Answered:
        """What is left of the answers with this threshold."""
        unsure = (self.sureness > 0) & (self.sureness < min_confidence)
        chosen = self._labelled & ~unsure
        count, hits = int(chosen.sum()), int(self.right[chosen].sum())
        interval = wilson_interval(hits, count)
        return Answered(min_confidence, count, count - hits, count / len(chosen), share(hits, count), interval)

    def by_confidence(self, also: float | None = None) -> list[Answered]:
        """The same for the usual thresholds, and `also` for one more."""
        return [self.at(threshold) for threshold in sorted({*THRESHOLDS, also or 0.0})]

    @cached_property
    def _labelled(self) -> NDArray[np.bool_]:
        return np.array([guess is not None for guess in self.predicted])


def predict_outcomes(
    model: Model, texts: Iterable[str], labels: Sequence[Any], presence: Presence | None = None
) -> Outcomes:
    """Apply a model to labelled texts. `presence` is their `Model.scan`, if it is at hand."""
    texts = as_texts(texts)
    if len(texts) != len(labels):
        raise InputError(f"There are {len(texts):,} texts but {len(labels):,} labels. Give one label for each text.")
    sets = label_sets(model, labels)
    presence = presence or model.scan(texts, "Applying rules")
    fired = model.fired(presence)
    predicted, confidences = model.answers(texts, fired, None)
    otherwise = model.unmatched_label
    predicted = [otherwise if label is None else label for label in predicted]
    return Outcomes(texts, sets, presence, fired, predicted, confidences)


def unmatched_label(model: Model) -> Label | None:
    """What a document that no query matches is scored as: the rest, if there is a target."""
    return model.unmatched_label
