"""The model file: versioned JSON."""

import json
from pathlib import Path
from typing import Any

from gpboolean.model.base import Model
from gpboolean.model.records import Training
from gpboolean.model.schema import from_plain, to_plain
from gpboolean.utils.errors import InputError
from gpboolean.utils.files import PathLike, atomic_writer

FORMAT = "gpboolean-model"
VERSION = 1

_HEAD_BYTES = 4096


def save(model: Model, path: PathLike) -> None:
    """Write a model, one entry or rule to a line so that files can be compared."""
    content = {"format": FORMAT, "version": VERSION, **to_plain(model)}
    lines = {name: _dump(value) for name, value in content.items()}
    lines["rules"] = "[" + ",".join(f"\n  {_dump(rule)}" for rule in content["rules"]) + "\n ]"
    with atomic_writer(path) as file:
        file.write("{" + ",".join(f'\n "{name}": {line}' for name, line in lines.items()) + "\n}\n")


def load(path: PathLike) -> Model:
    """Open a saved model.

    Parameters
    ----------
    path : str or path
        A file that `save` or the command line wrote.

    Returns
    -------
    Model
        It has ``predict``, ``predict_proba``, ``explain`` and ``rules_``, and needs neither gplearn nor numba.
    """
    content = _read(path)
    version = content.pop("version", None)
    if type(version) is int and version > VERSION:
        raise InputError(
            f"{path} has model format {version}, which is newer than this gpboolean reads ({VERSION}). "
            "Upgrade gpboolean."
        )
    try:
        if version != VERSION:
            raise InputError("Its format version is missing or wrong.")
        model = from_plain(Model, content, "model")
        _check_parts_agree(model)
        _check_counts(model.training)
    except InputError as error:
        raise _damaged(path, str(error)) from error
    return model


def _dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _read(path: PathLike) -> dict[str, Any]:
    stranger = InputError(f"{path} is not a gpboolean model. Give the file that 'gpboolean fit DATA -o MODEL' wrote.")
    try:
        with Path(path).open("rb") as file:
            head = file.read(_HEAD_BYTES)
            if b"{" not in head[:16]:
                raise stranger if head.strip() else _damaged(path, "It is empty.")
            data = head + file.read()
    except OSError as error:
        fix = "Check the path; 'gpboolean fit DATA -o MODEL' makes one."
        raise InputError(f"Cannot open the model {path}: {error.strerror}. {fix}") from error
    try:
        content = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise (
            _damaged(path, "It is cut off or is not valid JSON.") if FORMAT.encode() in head else stranger
        ) from error
    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise stranger
    return content


def _damaged(path: PathLike, cause: str) -> InputError:
    return InputError(f"The model {path} is damaged. {cause} Restore it from a copy, or fit it again.")


def _check_parts_agree(model: Model) -> None:
    labels, words = set(model.labels), model.words
    if not labels or not len(labels) == len(model.labels) == len(model.intercepts):
        raise InputError("It needs distinct labels with one intercept each.")
    used = {label for entry in model.rules for label in (entry.label, *entry.weights)}
    if not labels.issuperset([*used, *(words.labels if words else ())]):
        raise InputError("A weight belongs to a label that the model lacks.")
    if model.target is not None and (model.target not in labels or len(labels) != 2):
        raise InputError("Its target is not one of two labels.")
    if words and (
        len(words.weights) != len(words.labels) or {len(row) for row in words.weights} != {len(set(words.words))}
    ):
        raise InputError("Its word weights do not fit its words.")
    model.decide([""])  # Reads every term, and checks the threshold.


def _check_counts(training: Training) -> None:
    """The reports work out shares and intervals from these counts."""
    for scores in filter(None, (training.scores, training.held_out)):
        sizes = {row.label: row.documents for row in scores.labels}
        columns = {*sizes, *([None] if scores.answered < 1 else [])}
        if not all(0 < count <= sizes.get(truth, 0) and guess in columns for truth, guess, count in scores.confusion):
            raise InputError("Its confusion matrix does not fit its labels.")
    for query in training.queries:
        every = query.trained, query.held_out, query.incomplete, *(size.held_out for size in query.sizes)
        if not all(0 <= one.hits <= min(one.matches, one.positives) for one in filter(None, every)):
            raise InputError("A query's counts contradict each other.")
