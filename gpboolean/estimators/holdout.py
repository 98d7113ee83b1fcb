"""Held-out metrics, for every classifier: on a test set, or on splits that out-of-fold models did not see."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gpboolean.corpus.corpus import Corpus
from gpboolean.estimators.task import Task
from gpboolean.model.base import Model
from gpboolean.model.outcomes import label_sets, outcomes_for_sets, score_predictions
from gpboolean.model.records import SECOND_FIT
from gpboolean.model.warnings import NO_METRICS
from gpboolean.utils.arrays import Indices
from gpboolean.utils.checks import as_texts
from gpboolean.utils.errors import InputError, counted, listing
from gpboolean.utils.labels import Label, label_key, labels_of
from gpboolean.utils.progress import annotate_stages
from gpboolean.validation.duplicates import count_duplicates, duplicate_ids
from gpboolean.validation.retrieval import Retrieval
from gpboolean.validation.splits import Split

TOO_FEW_TO_SPLIT = f"{NO_METRICS}: there are too few distinct texts, or groups, to hold any out."


class Copies(NamedTuple):
    """How many training documents are near-copies of an earlier one, and how many test documents of any of them."""

    in_training: int
    in_test: int


def count_copies(task: Task, test: Corpus | None) -> Copies:
    """Count the near-copies of the training documents. Call it before the search: nobody waits after stopping one."""
    in_test = 0
    if test is not None:
        training_ids, test_ids = np.split(duplicate_ids([*task.texts, *as_texts(test.texts)]), [len(task.texts)])
        in_test = int(np.isin(test_ids, training_ids).sum())
    return Copies(count_duplicates(task.duplicates), in_test)


def with_notices(model: Model, *notices: str) -> Model:
    """Return the model with more warnings stored in it."""
    return replace(model, training=replace(model.training, notices=(*model.training.notices, *notices)))


def check_test_set(test: Corpus, data: Corpus, target: Label | None) -> None:
    """Refuse, before the search, a test set with other labels than `data`."""
    if not isinstance(test, Corpus):
        raise InputError(f"`test` must be a Corpus, such as Corpus(texts, labels), not a {type(test).__name__}.")
    try:
        as_texts(test.texts)
    except InputError as error:
        raise InputError(f"In `test`: {error}") from error
    n_labels = 0 if test.labels is None else len(test.labels)
    if not 0 < len(test.texts) == n_labels:
        raise InputError(f"`test` has {len(test.texts):,} texts and {n_labels:,} labels. Give texts with a label each.")
    known = _distinct_labels(data.labels)
    found = _distinct_labels(test.labels)
    if target is None and set(map(label_key, known)).isdisjoint(map(label_key, found)):
        raise InputError(
            f"The test set's labels ({listing(found)}) are none of the training labels ({listing(known)}). "
            "Give a test set with the same labels."
        )


def hold_out(
    model: Model,
    data: Corpus,
    splits: Sequence[Split],
    out_of_fold_model: Callable[[int], Model | None],
    test: Corpus | None,
    copies: Copies,
    *,
    grouped: bool,
    n_folds: int | None = None,
) -> Model:
    """Return the model with held-out metrics. If they cannot be had, a warning stored in the model says why.

    Parameters
    ----------
    model : Model
        Fitted to all of `data`.
    data : Corpus
        The training documents.
    splits : list of Split
        Used if there is no `test`. The predictions for all their test documents are pooled.
    out_of_fold_model : callable
        Given a split's index, returns a model of its training documents, or None if there was no time for one.
    test : Corpus or None
        Documents that `model` has not seen.
    copies : Copies
        The `count_copies` of the documents.
    grouped : bool
        Whether the splits keep groups together.
    n_folds : int, optional
        How many fits the splits are parts of, if that is fewer than the splits.
    """
    training = replace(model.training, duplicates=copies.in_training, test_overlap=copies.in_test)
    model = replace(model, training=training)
    if test is not None:
        name = Path(test.sources[0].name).name if test.sources else "the test documents"
        return _with_metrics(model, [(model, test)], name)
    if not splits:
        return model
    with annotate_stages("for the hold-out"):
        try:
            models = [out_of_fold_model(index) for index in range(len(splits))]
        except InputError as error:
            return with_notices(model, f"{NO_METRICS}, because the fit without the held-out documents failed. {error}")
        parts = []
        for fitted, split in zip(models, splits, strict=True):
            if fitted is not None:
                parts.append((fitted, _take(data, split.test)))
        in_time = f"time for {len(parts)} of the {len(splits)} folds" if len(splits) > 1 else "no time left"
        if not parts:
            return with_notices(model, f"{NO_METRICS}: there was {in_time}.")
        if len(parts) < len(splits):
            model = with_notices(model, f"There was {in_time} of the held-out metrics.")
        return _with_metrics(model, parts, _describe(n_folds or len(parts), n_folds or len(splits), grouped=grouped))


def _with_metrics(model: Model, parts: list[tuple[Model, Corpus]], source: str) -> Model:
    """Apply each part's model to its documents, and give `model` the pooled metrics."""
    truth = label_sets(model, [label for _, documents in parts for label in documents.labels])
    incomplete = np.concatenate([documents.incomplete for _, documents in parts]).astype(bool)
    predicted: list[Any] = []
    confidences: list[float | None] = []
    matched = {query.label: np.zeros(len(truth), dtype=bool) for query in model.training.queries}
    for fitted, documents in parts:
        rows = slice(len(predicted), len(predicted) + len(documents))
        outcomes = outcomes_for_sets(fitted, as_texts(documents.texts), truth[rows])
        for column, entry in enumerate(fitted.rules):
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
    training = replace(model.training, held_out=scores, held_out_on=source, queries=tuple(queries))
    return replace(model, training=training)


def _describe(n_used: int, n_splits: int, *, grouped: bool) -> str:
    if n_splits == 1:
        held_out = "whole groups" if grouped else "a stratified split"
        return f"{held_out}, {SECOND_FIT}"
    folds = counted(n_used, "fold")
    if grouped:
        folds += " of whole groups"
    return f"in {folds}, each {SECOND_FIT}"


def _take(data: Corpus, rows: Indices) -> Corpus:
    return Corpus(
        texts=[data.texts[row] for row in rows],
        labels=[data.labels[row] for row in rows],
        incomplete=[data.incomplete[row] for row in rows],
    )


def _distinct_labels(entries: Iterable[Any]) -> list[Label]:
    return list(dict.fromkeys(label for entry in entries for label in labels_of(entry)))
