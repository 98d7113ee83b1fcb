"""Held-out metrics: on a test set, or on folds that were fitted without their test documents."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from gpboolean.analysis.outcomes import label_sets, mean_lengths, outcomes_for_sets, score_predictions
from gpboolean.analysis.warnings import NO_METRICS
from gpboolean.corpus.corpus import Corpus
from gpboolean.fitting.building import build_model
from gpboolean.model.base import Model
from gpboolean.model.records import Training
from gpboolean.search.dataset import Dataset, LabelSet
from gpboolean.search.search import Finding, OutOfFold
from gpboolean.utils.checks import as_texts
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.errors import InputError, counted, listing
from gpboolean.utils.labels import Label, label_key, labels_of
from gpboolean.utils.progress import annotate_stages
from gpboolean.validation.duplicates import duplicate_ids
from gpboolean.validation.retrieval import Retrieval
from gpboolean.validation.splits import Split


class Folds(NamedTuple):
    """Splits, each with a model that has not seen its test documents.

    Attributes
    ----------
    finished, planned : int
        How many fits were finished, and how many were wanted.
    failure : str or None
        The message of the error that stopped one, if any.
    without_other_terms : list
        As `models`, with the concepts alone, if the fits weighed those.
    """

    models: Sequence[tuple[Split, Model]] = ()
    finished: int = 0
    planned: int = 0
    failure: str | None = None
    without_other_terms: Sequence[tuple[Split, Model]] = ()

    @classmethod
    def of(cls, fitted: Sequence[OutOfFold], planned: int, data: Dataset) -> Self:
        """Make a model of each fold's rules."""
        models = [(split, build_model(rules, data, Training("fold", len(split.train)))) for split, rules in fitted]
        return cls(models, len(models), planned)

    @property
    def ran_out_of_time(self) -> bool:
        """Whether a deadline cost some of the fits."""
        return self.finished < self.planned and self.failure is None


class _Part(NamedTuple):
    """Some documents, and a model that has not seen them."""

    model: Model
    texts: list[str]
    label_sets: list[LabelSet]
    incomplete: Sequence[bool]


def fit_folds(data: Dataset, cv: int | None, seed: int, fit: Callable[[Dataset], Finding]) -> Folds:
    """Fit the training documents of `cv` folds, or of one split, while there is time to finish."""
    splits = [split for split in [data.holdout(seed)] if split] if cv is None else data.folds(cv, seed)
    fitted = []
    alone = []
    for split in splits:
        try:
            finding = None if out_of_time() else fit(data.take(split.train).without_absent_labels())
        except InputError as error:
            return Folds(planned=len(splits), failure=str(error))
        if finding is None or finding.training.cut_short:
            break
        fitted.append(OutOfFold(split, finding.rules))
        if finding.without_other_terms is not None:
            alone.append(OutOfFold(split, finding.without_other_terms))
    return Folds.of(fitted, len(splits), data)._replace(without_other_terms=Folds.of(alone, 0, data).models)


def check_test_set(test: Corpus, data: Dataset) -> int:
    """Refuse a test set with other labels than `data`. Return how many of its texts are near-copies of the data's."""
    if not isinstance(test, Corpus):
        raise InputError(f"`test` must be a Corpus, such as Corpus(texts, labels), not a {type(test).__name__}.")
    try:
        as_texts(test.texts)
    except InputError as error:
        raise InputError(f"In `test`: {error}") from error
    n_labels = 0 if test.labels is None else len(test.labels)
    if not 0 < len(test.texts) == n_labels:
        raise InputError(f"`test` has {len(test.texts):,} texts and {n_labels:,} labels. Give texts with a label each.")
    found = _distinct_labels(test.labels)
    if data.target is None and set(map(label_key, data.labels)).isdisjoint(map(label_key, found)):
        raise InputError(
            f"The test set's labels ({listing(found)}) are none of the training labels ({listing(data.labels)}). "
            "Give a test set with the same labels."
        )
    training_ids, test_ids = np.split(duplicate_ids([*data.texts, *as_texts(test.texts)]), [len(data.y)])
    return int(np.isin(test_ids, training_ids).sum())


def measure_on_test(model: Model, test: Corpus, without_other_terms: Model | None) -> Training:
    """Return the model's record with its metrics, and those of its concepts alone, on unseen documents."""
    part = _Part(model, as_texts(test.texts), label_sets(model, list(test.labels)), test.incomplete)
    name = Path(test.sources[0].name).name if test.sources else "the test documents"
    alone = [part._replace(model=without_other_terms)] if without_other_terms else []
    return replace(_measure(model, [part], alone), held_out_on=name)


def measure_on_folds(model: Model, data: Dataset, folds: Folds) -> Training:
    """Return the model's record with the pooled metrics of each fold's own model, or with why there are none."""
    training = model.training
    if not folds.planned:
        return training.with_notices(f"{NO_METRICS}: there are too few distinct texts, or groups, to hold any out.")
    if folds.failure is not None:
        return training.with_notices(
            f"{NO_METRICS}, because the fit without the held-out documents failed. {folds.failure}"
        )
    in_time = f"time for {folds.finished} of the {folds.planned} folds" if folds.planned > 1 else "no time left"
    if not folds.finished:
        return training.with_notices(f"{NO_METRICS}: there was {in_time}.")
    parts = _parts(folds.models, data)
    with annotate_stages("for the hold-out"):
        training = _measure(model, parts, _parts(folds.without_other_terms, data))
    training = replace(training, held_out_on=_describe(folds, data), second_fit=True)
    return training.with_notices(f"There was {in_time} of the held-out metrics.") if folds.ran_out_of_time else training


def _parts(models: Sequence[tuple[Split, Model]], data: Dataset) -> list[_Part]:
    tested = ((model, data.take(split.test)) for split, model in models)
    return [_Part(model, part.texts, part.label_sets, part.incomplete.tolist()) for model, part in tested]


def _describe(folds: Folds, data: Dataset) -> str:
    if folds.planned == 1:
        return f"{'a stratified split' if data.groups is None else 'whole groups'}, scored by a fit on the rest"
    groups = "" if data.groups is None else " of whole groups"
    return f"in {counted(folds.finished, 'fold')}{groups}, each scored by a fit on the rest"


def _measure(model: Model, parts: Sequence[_Part], without_other_terms: Sequence[_Part] = ()) -> Training:
    truth = [labels for part in parts for labels in part.label_sets]
    incomplete = np.concatenate([part.incomplete for part in parts]).astype(bool)
    predicted: list[Any] = []
    confidences: list[float | None] = []
    matched = {query.label: np.zeros(len(truth), dtype=bool) for query in model.training.queries}
    for part in parts:
        rows = slice(len(predicted), len(predicted) + len(part.texts))
        outcomes = outcomes_for_sets(part.model, part.texts, part.label_sets)
        for column, entry in enumerate(part.model.rules):
            if entry.label in matched:
                matched[entry.label][rows] |= outcomes.fired[:, column]
        predicted += outcomes.predicted
        confidences += outcomes.confidences

    queries = []
    for query in model.training.queries:
        found = matched[query.label]
        positive = np.array([query.label in labels for labels in truth])
        on_incomplete = Retrieval.of(found[incomplete], positive[incomplete]) if incomplete.any() else None
        queries.append(replace(query, held_out=Retrieval.of(found, positive), incomplete=on_incomplete))
    scores = score_predictions(truth, predicted, confidences, model.labels if model.multi_label else None)
    alone = _measure(model, without_other_terms).held_out if model.other_terms and without_other_terms else None
    lengths = mean_lengths([text for part in parts for text in part.texts], truth)
    return replace(
        model.training,
        held_out=scores,
        held_out_without_other_terms=alone,
        held_out_lengths=lengths,
        queries=tuple(queries),
    )


def _distinct_labels(entries: Iterable[Any]) -> list[Label]:
    return list(dict.fromkeys(label for entry in entries for label in labels_of(entry)))
