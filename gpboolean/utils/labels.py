"""Class labels: comparing their spellings, and grouping documents by them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from gpboolean.utils.errors import unknown

Label = str | int | float | bool

_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")


def label_key(label: Label) -> str:
    """Normalise a label for comparison: drop its case, its extra spaces and the ``.0`` of a whole number."""
    text = unicodedata.normalize("NFC", str(label))
    key = " ".join(text.split()).casefold()
    whole = _WHOLE_NUMBER.fullmatch(key)
    return whole[1] if whole else key


def find_label(wanted: Label, labels: Iterable[Label]) -> Label:
    """Return the label that equals `wanted`, or else has the same `label_key`; raise an `InputError` if none does."""
    labels = list(labels)
    for label in labels:
        if label == wanted:
            return label
    for label in labels:
        if label_key(label) == label_key(wanted):
            return label
    raise unknown("label", wanted, labels)


def speller(labels: Iterable[Label]) -> Callable[[Label], Label]:
    """Return a function that spells a label as these do, and leaves any other as it is."""
    exact = {label: label for label in labels}
    by_key = {label_key(label): label for label in exact}
    return lambda label: exact.get(label, by_key.get(label_key(label), label))


def labels_of(entry: Any) -> tuple[Label, ...]:
    """Return a document's labels as a tuple, whether it has one or several."""
    return tuple(entry) if isinstance(entry, tuple | list | set | frozenset) else (entry,)


def rows_by_label(sets: Iterable[Iterable[Label]]) -> dict[Label, list[int]]:
    """Return the indices of the documents that have each label, given each document's labels."""
    rows = defaultdict(list)
    for row, labels in enumerate(sets):
        for label in labels:
            rows[label].append(row)
    return dict(rows)


def rest_label(labels: Iterable[Label], target: Label) -> Label:
    """Return the negative label of a one-against-the-rest model: the one that is not its target."""
    return next(label for label in labels if label != target)
