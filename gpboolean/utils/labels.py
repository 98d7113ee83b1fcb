"""When two spellings are the same label."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from gpboolean.utils.errors import unknown

Label = str | int | float | bool

_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")


def label_key(label: Label) -> str:
    """What is left of a label without its letter case, its extra spaces and the ``.0`` of a whole number."""
    key = " ".join(unicodedata.normalize("NFC", str(label)).split()).casefold()
    whole = _WHOLE_NUMBER.fullmatch(key)
    return whole[1] if whole else key


def find_label(wanted: Label, labels: Iterable[Label]) -> Label:
    """The one of `labels` that `wanted` spells, or an error that lists them."""
    labels = list(labels)
    for same in (lambda label: label == wanted, lambda label: label_key(label) == label_key(wanted)):
        for label in filter(same, labels):
            return label
    raise unknown("label", wanted, labels)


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
