"""Opening a model file, refusing one that is damaged, and dropping the metrics of one that was edited."""

import json
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

from gpboolean._migrations import upgrade_document, upgrade_model
from gpboolean.model.base import KINDS, Model
from gpboolean.model.records import Training, WordWeights
from gpboolean.model.serialization import FORMAT, VERSION, checksum, from_plain
from gpboolean.rules.term import Term
from gpboolean.utils.errors import InputError, listing
from gpboolean.utils.files import PathLike

# Enough to tell a data file, which may be huge, from a model without reading it all.
_HEAD_BYTES = 4096
# Far above any real weight or count, and small enough that sums stay finite.
_MAX_NUMBER = 1e100


def load(path: PathLike) -> Model:
    """Open a saved model.

    Parameters
    ----------
    path : str or path
        A file that `save` or the command line wrote.

    Returns
    -------
    Model
        It has ``predict``, ``predict_proba``, ``explain`` and ``rules_``, and needs neither gplearn nor numba. If the
        file was edited in a way that can change a prediction, the model comes without its metrics and statistics.
    """
    content = _read_json(path)
    model = from_document(content, path)
    saved_checksum = content.get("checksum")
    is_edited = _has_stale_statistics(model) if saved_checksum is None else saved_checksum != checksum(content)
    return _without_metrics(model) if is_edited else model


def from_document(document: dict[str, Any], source: PathLike) -> Model:
    """Build a model from the entries of a file of any version. Messages name it by its `source`."""
    version: Any = document.get("version")
    if type(version) is int and version > VERSION:
        raise InputError(
            f"{source} has model format {version}, which is newer than this gpboolean reads ({VERSION}). "
            "Upgrade gpboolean."
        )
    if version not in range(1, VERSION + 1):
        raise _damaged(source, "Its format version is missing or wrong.")
    kind = document.get("kind")
    if not isinstance(kind, str) or kind not in KINDS:
        raise _damaged(source, f"'model.kind' is missing, or is none of {listing(KINDS)}.")
    content = {name: value for name, value in document.items() if name not in ("format", "version", "kind", "checksum")}
    try:
        model = from_plain(KINDS[kind], upgrade_document(content, version), "model")
        if not 0 <= (model.min_confidence or 0) <= 1:
            raise InputError(f"'model.min_confidence' holds {model.min_confidence}, which is not from 0 to 1.")
        _check_labels(model)
        _check_thresholds(model)
        _check_rules(model)
        _check_word_weights(model.words)
        _check_counts(model.training)
        model.decide([""])  # Tokenises every term.
    except InputError as error:
        raise _damaged(source, str(error)) from error
    return upgrade_model(model, version)


def _has_stale_statistics(model: Model) -> bool:
    """Return whether a model that was measured has a rule with other terms than its statistics are for."""
    if model.training.scores is None:
        return False
    return any(
        entry.figures is None or {row.term for row in entry.figures.terms} != set(entry.rule.terms)
        for entry in model.rules
    )


def _without_metrics(model: Model) -> Model:
    """Keep only what decides the predictions, and the facts about the fit that an edit leaves true."""
    training = replace(
        model.training,
        scores=None,
        held_out=None,
        held_out_without_other_terms=None,
        held_out_on=None,
        second_fit=False,
        promise=None,
        queries=(),
        test_overlap=0,
        giveaways=tuple(found for found in model.training.giveaways if _uses(model, found.term)),
        notices=(),
        edited=True,
    )
    rules = tuple(replace(entry, figures=None, stability=None, evidence=None) for entry in model.rules)
    other_terms = tuple(replace(entry, figures=None) for entry in model.other_terms)
    return replace(model, rules=rules, other_terms=other_terms, training=training)


def _uses(model: Model, term: Term) -> bool:
    return any(term in entry.rule.terms for entry in model.voters)


def _read_json(path: PathLike) -> dict[str, Any]:
    try:
        with Path(path).open("rb") as file:
            head = file.read(_HEAD_BYTES)
            if not head.strip():
                raise _damaged(path, "It is empty.")
            if b"{" not in head[:16]:
                raise _not_a_model(path)
            data = head + file.read()
    except OSError as error:
        fix = "Check the path; 'gpboolean fit DATA -o MODEL' makes one."
        raise InputError(f"Cannot open the model {path}: {error.strerror}. {fix}") from error
    try:
        content = json.loads(data, parse_int=partial(_bounded, int), parse_float=partial(_bounded, float))
    except (ValueError, RecursionError) as error:
        if FORMAT.encode() in head:
            raise _damaged(path, "It is cut off or is not valid JSON.") from error
        raise _not_a_model(path) from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise _not_a_model(path)
    return content


def _bounded(kind: type[float], text: str) -> float:
    """Read an absurd number as infinite, which no entry may be."""
    number = kind(text)
    return number if abs(number) <= _MAX_NUMBER else inf


def _not_a_model(path: PathLike) -> InputError:
    return InputError(f"{path} is not a gpboolean model. Give the file that 'gpboolean fit DATA -o MODEL' wrote.")


def _damaged(path: PathLike, cause: str) -> InputError:
    return InputError(f"The model {path} is damaged. {cause} Restore it from a copy, or fit it again.")


def _check_labels(model: Model) -> None:
    labels = set(model.labels)
    if not labels or not len(labels) == len(model.labels) == len(model.intercepts):
        raise InputError("It needs distinct labels with one intercept each.")
    weighted = {label for entry in model.voters for label in (entry.label, *entry.weights)}
    if model.words:
        weighted.update(model.words.labels)
    if not weighted <= labels:
        raise InputError("A weight belongs to a label that the model lacks.")
    if model.target is not None and (model.target not in labels or len(labels) != 2):
        raise InputError("Its target is not one of two labels.")
    if model.default_label is not None and not (
        model.rules_stand_alone and model.default_label in labels - {model.target}
    ):
        raise InputError("Only queries have a default label, and it is one of their labels, but not their target.")


def _check_thresholds(model: Model) -> None:
    if model.thresholds is None:
        return
    if len(model.thresholds) != len(model.labels) or not all(0 <= value <= 1 for value in model.thresholds):
        raise InputError("'model.thresholds' needs a number from 0 to 1 for each label.")
    if model.target is not None or model.default_label is not None or model.scope is not None:
        raise InputError("A model with thresholds has no target, default label or scope.")


def _check_rules(model: Model) -> None:
    names = set()
    for index, entry in enumerate(model.rules):
        place = f"model.rules[{index}]"
        if not 0 <= (entry.stability or 0) <= 1:
            raise InputError(f"'{place}.stability' holds {entry.stability}, which is not from 0 to 1.")
        if not model.counts_branches:
            continue
        if not (entry.name or "").strip():
            raise InputError(f"'{place}' has no name, and every concept needs one.")
        if entry.name in names:
            raise InputError(f"'{place}.name' holds {entry.name!r:.40}, which is the name of an earlier concept.")
        if entry.label not in entry.weights:
            raise InputError(f"'{place}.weights' has no weight for the concept's own label.")
        names.add(entry.name)
    for index, other in enumerate(model.other_terms):
        if other.rule.term is None or not model.counts_branches:
            raise InputError(f"'model.other_terms[{index}]' is not a single term beside concepts.")


def _check_word_weights(words: WordWeights | None) -> None:
    if words is None:
        return
    row_lengths = {len(row) for row in words.weights}
    if len(words.weights) != len(words.labels) or row_lengths != {len(set(words.words))}:
        raise InputError("Its word weights do not fit its words.")


def _check_counts(training: Training) -> None:
    """Check the counts from which the reports work out shares and intervals."""
    for scores in filter(None, (training.scores, training.held_out)):
        support = {row.label: row.documents for row in scores.labels}
        if scores.multi_label and not all(
            0 <= row.hits <= min(row.documents, row.matches or 0) for row in scores.labels
        ):
            raise InputError("A label's counts contradict each other.")
        for truth, predicted, count in scores.confusion:
            has_column = scores.answered < 1 if predicted is None else predicted in support
            if not has_column or not 0 < count <= support.get(truth, 0):
                raise InputError("Its confusion matrix does not fit its labels.")
    if training.promise and not 0 < training.promise.at_least <= 1:
        raise InputError(f"'model.training.promise' asks for {training.promise}, which is not a share.")
    for query in training.queries:
        by_size = [size.held_out for size in filter(None, (*query.sizes, query.chosen_size))]
        for counts in filter(None, (query.trained, query.held_out, query.incomplete, *by_size)):
            if not 0 <= counts.hits <= min(counts.matches, counts.positives):
                raise InputError("A query's counts contradict each other.")
