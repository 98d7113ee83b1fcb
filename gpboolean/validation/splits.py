"""Stratified splits that keep repeated texts, and groups, on one side."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gpboolean.utils.arrays import Indices
from gpboolean.utils.errors import InputError, listing

_ALWAYS_TRAINED_ON = -1
_MAX_GROUPS_BALANCED = 2000


class Split(NamedTuple):
    """The documents on each side, by index."""

    train: Indices
    test: Indices


def number(values: Iterable[Hashable]) -> Indices:
    """Number values from 0, in the order in which they first appear."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], dtype=np.int64)


def duplicate_ids(texts: Iterable[str]) -> Indices:
    """A number for each text, shared by texts that differ only in letter case and white space."""
    return number(hash("".join(text.casefold().split())) for text in texts)


def folds(
    labels: Iterable[Hashable],
    count: int,
    seed: int,
    copies: Indices | None = None,
    groups: Iterable[Hashable] | None = None,
) -> list[Split]:
    """Stratified folds; fewer than `count` if the data cannot fill them.

    Parameters
    ----------
    labels : iterable
        Each document's label. Without groups, a label with a single distinct text is never on a test side.
    count : int
        How many folds.
    seed : int
        Decides the shuffle.
    copies : array, optional
        The documents' `repeats`.
    groups : iterable, optional
        Each document's group. A text that a training group also has is left out of the test side.
    """
    classes = number(labels)
    copies = np.arange(len(classes)) if copies is None else copies
    if groups is None:
        fold_of = _deal(classes, copies, count, seed)
    else:
        fold_of = _deal_groups(classes, number(groups), count, seed)
    splits = []
    for fold in range(count):
        train, test = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        splits.append(Split(train, test[~np.isin(copies[test], copies[train])]))
    return [split for split in splits if len(split.train) and len(split.test)]


def holdout_split(
    texts: Sequence[str], labels: Sequence[Hashable], seed: int, groups: Sequence[Hashable] | None = None
) -> Split:
    """About a fifth of the documents to test on, with every label left on the training side."""
    fix = "or skip the held-out figure (--no-holdout), or give a test file (--test)"
    copies, classes = duplicate_ids(texts), number(labels)
    names = list(dict.fromkeys(labels))
    distinct = np.bincount(np.unique(copies * len(names) + classes) % len(names))
    if small := [name for name, texts_of_label in zip(names, distinct, strict=True) if texts_of_label < 2]:
        raise InputError(
            f"Too few documents to split: only one distinct text has the label {listing(small)}. "
            f"Add examples or remove the label, {fix}."
        )
    for split in folds(classes.tolist(), 5, seed, copies, groups):
        if np.bincount(classes[split.train], minlength=len(names)).all():
            return split
    unit = "text" if groups is None else "group"
    raise InputError(f"No {unit} can be held out with every label left to train on. Add more {unit}s, {fix}.")


def _deal(classes: Indices, units: Indices, count: int, seed: int) -> Indices:
    """Deal each class's shuffled units out to the folds in turn."""
    _, first, unit_of = np.unique(units, return_index=True, return_inverse=True)
    unit_class = classes[first]
    order = np.lexsort((np.random.default_rng(seed).random(len(first)), unit_class))
    fold_of = np.empty(len(first), dtype=np.int64)
    fold_of[order] = np.arange(len(first)) % count
    fold_of[np.bincount(unit_class)[unit_class] == 1] = _ALWAYS_TRAINED_ON
    return fold_of[unit_of]


def _deal_groups(classes: Indices, groups: Indices, count: int, seed: int) -> Indices:
    """A few large groups must be balanced with care; many small ones even out by themselves."""
    from sklearn.model_selection import StratifiedGroupKFold

    total = int(groups.max()) + 1
    if total <= count:
        return np.random.default_rng(seed).permutation(total)[groups]
    if total > _MAX_GROUPS_BALANCED or np.bincount(classes).max() < count:
        return _deal(classes, groups, count, seed)
    common = np.where(np.bincount(classes)[classes] >= count, classes, np.bincount(classes).argmax())
    fold_of = np.empty(len(classes), dtype=np.int64)
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    for fold, (_, test) in enumerate(splitter.split(classes, common, groups)):
        fold_of[test] = fold
    return fold_of
