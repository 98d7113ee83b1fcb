"""A data set's labels in a model's terms."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from gpboolean.model.model import Model
from gpboolean.support.errors import InputError, listing, notify
from gpboolean.support.labels import Label, label_key

#: What a document with an empty list of labels is scored as.
UNLABELLED = "(no label)"


def labels_of(entry: Any) -> tuple[Label, ...]:
    """A document's labels, whether it has one or several."""
    return tuple(entry) if isinstance(entry, tuple | list | set | frozenset) else (entry,)


def rows_by_label(sets: Iterable[Iterable[Label]]) -> dict[Label, list[int]]:
    """The documents that have each label, given each document's labels."""
    rows = defaultdict(list)
    for row, labels in enumerate(sets):
        for label in labels:
            rows[label].append(row)
    return dict(rows)


def rest_label(labels: Iterable[Label], target: Label) -> Label:
    """Of a model's two labels, the one that is not its target."""
    return next(label for label in labels if label != target)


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
