"""Labelled texts, checked and numbered for learning."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpboolean.utils.arrays import Indices
from gpboolean.utils.checks import as_texts, check_number
from gpboolean.utils.errors import InputError, listing
from gpboolean.utils.labels import Label, find_label, labels_of
from gpboolean.validation.metrics import label_order
from gpboolean.validation.splits import Split, duplicate_ids, folds, number


@dataclass(frozen=True)
class Task:
    """What a classifier learns from. `y` numbers the `labels`, and `target` is a number among them too."""

    texts: list[str]
    y: Indices
    labels: tuple[Label, ...]
    weights: NDArray[np.float64]
    groups: Indices | None
    target: int | None

    def document_labels(self) -> list[Label]:
        """Each document's label."""
        return [self.labels[label] for label in self.y.tolist()]

    def take(self, rows: Indices) -> Self:
        """The same task on some of the documents."""
        groups = None if self.groups is None else self.groups[rows]
        texts = [self.texts[row] for row in rows.tolist()]
        return replace(self, texts=texts, y=self.y[rows], weights=self.weights[rows], groups=groups)

    def folds(self, count: int, seed: int) -> list[Split]:
        """Splits for validation, with repeated texts and groups on one side."""
        return folds(self.y.tolist(), count, seed, duplicate_ids(self.texts), self.groups)


def make_task(
    texts: Iterable[str],
    labels: Iterable[Any],
    target: Label | None = None,
    sample_weight: ArrayLike | None = None,
    class_weight: str | dict[Label, float] | None = None,
    groups: Iterable[Hashable] | None = None,
) -> Task:
    """Check the arguments of a classifier's `fit`."""
    texts = as_texts(texts)
    single, target = single_labels(labels, target)
    _check_length("labels", single, texts)
    names = tuple(sorted(set(single), key=label_order))
    if len(names) < 2:
        found = f"All the documents have one class, {names[0]!r}" if names else "There are no documents"
        raise InputError(
            f"{found}. Rules need at least two classes: add examples, or check the label column (--label)."
        )
    numbers = {label: index for index, label in enumerate(names)}
    y = np.fromiter(map(numbers.__getitem__, single), np.int64, len(single))
    weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, dtype=float).ravel()
    _check_length("sample weights", weights, texts)
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError("Sample weights must be finite and not negative.")
    weights = weights * _class_weights(class_weight, names, np.bincount(y, weights))[y]
    if weightless := [name for name, total in zip(names, np.bincount(y, weights), strict=True) if not total]:
        raise InputError(f"The documents of {listing(weightless)} weigh nothing. Give them weight, or remove them.")
    numbered = None if groups is None else number(groups)
    if numbered is not None:
        _check_length("groups", numbered, texts)
    return Task(texts, y, names, weights, numbered, None if target is None else numbers[target])


def single_labels(labels: Iterable[Any], target: Label | None) -> tuple[list[Label], Label | None]:
    """One label a document, and the target as the data spells it. With a target, all else becomes one label."""
    if labels is None or len(getattr(labels, "shape", "1")) != 1:
        raise InputError("Expected a list of labels, one for each text.")
    entries = labels.tolist() if hasattr(labels, "tolist") else labels
    keys = [tuple(entry) if isinstance(entry, list | set | np.ndarray) else entry for entry in entries]
    counts = Counter(keys)
    sets = {key: tuple(map(_checked, labels_of(key))) for key in counts}
    if target is None:
        if several := sum(counts[key] for key, some in sets.items() if len(some) != 1):
            raise InputError(
                f"{several:,} documents have several labels or none. Name the one to learn with --target LABEL "
                f"(target= in Python): {listing(_by_frequency(sets, counts))}."
            )
        return [sets[key][0] for key in keys], None
    names = _by_frequency(sets, counts)
    target = find_label(target, names)
    others = [name for name in names if name != target]
    rest = others[0] if len(others) == 1 and all(len(some) == 1 for some in sets.values()) else f"not {target}"
    return [target if target in sets[key] else rest for key in keys], target


def _by_frequency(sets: dict[Any, tuple[Label, ...]], counts: Counter[Any]) -> list[Label]:
    totals: Counter[Label] = Counter()
    for key, some in sets.items():
        totals.update(dict.fromkeys(some, counts[key]))
    return [label for label, _ in totals.most_common()]


def _checked(label: Any) -> Label:
    label = label.item() if isinstance(label, np.generic) else label
    if not isinstance(label, Label) or (isinstance(label, float) and not np.isfinite(label)):
        raise InputError(f"{label!r} is no label. Use text, numbers or booleans, and drop unlabelled documents.")
    return label


def _check_length(what: str, values: Any, texts: list[str]) -> None:
    if len(values) != len(texts):
        raise InputError(f"There are {len(texts):,} texts but {len(values):,} {what}. Give one for each text.")


def _class_weights(class_weight: Any, names: tuple[Label, ...], totals: NDArray[Any]) -> NDArray[np.float64]:
    factors = np.ones(len(names))
    if isinstance(class_weight, dict):
        for label, factor in class_weight.items():
            check_number(f"The class weight of {label!r}", factor, 0)
            factors[names.index(find_label(label, names))] = factor
    elif class_weight == "balanced":
        np.divide(totals.mean(), totals, out=factors, where=totals > 0)
    elif class_weight is not None:
        raise InputError(f"class_weight must be 'balanced' or a weight for each label, not {class_weight!r}.")
    return factors
