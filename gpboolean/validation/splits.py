"""Stratified splits that keep near-duplicate texts, and groups, together."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from gpboolean.utils.arrays import Indices

_NEVER_TESTED = -1
_MAX_GROUPS_TO_BALANCE = 2000


class Split(NamedTuple):
    """The indices of the training documents and of the test documents."""

    train: Indices
    test: Indices


def factorize(values: Iterable[Hashable]) -> Indices:
    """Number values from 0, in the order in which they first appear."""
    codes: dict[Hashable, int] = {}
    return np.array([codes.setdefault(value, len(codes)) for value in values], dtype=np.int64)


def distinct_per_class(classes: Indices, units: Indices) -> Indices:
    """Count the distinct units, such as `duplicate_ids` or groups, that each class has."""
    n_classes = classes.max() + 1
    return np.bincount(np.unique(units * n_classes + classes) % n_classes)


def folds(
    labels: Iterable[Hashable],
    count: int,
    seed: int,
    duplicates: Indices | None = None,
    groups: Iterable[Hashable] | None = None,
) -> list[Split]:
    """Return stratified folds; fewer than `count` if the data cannot fill them.

    Parameters
    ----------
    labels : iterable
        Each document's label. Without groups, a label with a single distinct text is never tested on.
    count : int
        How many folds.
    seed : int
        Decides the shuffle.
    duplicates : ndarray, optional
        The documents' `duplicate_ids`.
    groups : iterable, optional
        Each document's group. A text that a training group also has is left out of the test documents.
    """
    classes = factorize(labels)
    if duplicates is None:
        duplicates = np.arange(len(classes))
    if groups is None:
        fold_of = _assign_round_robin(classes, duplicates, count, seed)
    else:
        fold_of = _assign_groups(classes, factorize(groups), count, seed)
    splits = []
    for fold in range(count):
        train = np.flatnonzero(fold_of != fold)
        test = np.flatnonzero(fold_of == fold)
        test = test[~np.isin(duplicates[test], duplicates[train])]
        if len(train) and len(test):
            splits.append(Split(train, test))
    return splits


def holdout_fold(
    labels: Iterable[Hashable], seed: int, duplicates: Indices, groups: Iterable[Hashable] | None = None
) -> Split | None:
    """Return the first of five folds that leaves every label to train on, or None if there is none."""
    classes = factorize(labels)
    splits = folds(classes.tolist(), 5, seed, duplicates, groups)
    return next((split for split in splits if np.isin(classes, classes[split.train]).all()), None)


def _assign_round_robin(classes: Indices, units: Indices, count: int, seed: int) -> Indices:
    """Return each document's fold. Each class's units, which stay whole, are shuffled and go to the folds in turn."""
    _, first_documents, unit_of = np.unique(units, return_index=True, return_inverse=True)
    unit_classes = classes[first_documents]
    shuffle = np.random.default_rng(seed).random(len(unit_classes))
    order = np.lexsort((shuffle, unit_classes))
    fold_of = np.empty(len(order), dtype=np.int64)
    fold_of[order] = np.arange(len(order)) % count
    alone_in_class = distinct_per_class(classes, unit_of)[classes] == 1
    fold_of[unit_of[alone_in_class]] = _NEVER_TESTED
    return fold_of[unit_of]


def _assign_groups(classes: Indices, groups: Indices, count: int, seed: int) -> Indices:
    """Return each document's fold. A few large groups must be balanced with care; many small ones even out."""
    from sklearn.model_selection import StratifiedGroupKFold

    n_groups = int(groups.max()) + 1
    class_sizes = np.bincount(classes)
    if n_groups <= count:
        return np.random.default_rng(seed).permutation(n_groups)[groups]
    if n_groups > _MAX_GROUPS_TO_BALANCE or class_sizes.max() < count:
        return _assign_round_robin(classes, groups, count, seed)
    # scikit-learn warns of a class that cannot reach every fold, so such a class counts as the largest.
    strata = np.where(class_sizes[classes] >= count, classes, class_sizes.argmax())
    fold_of = np.empty(len(classes), dtype=np.int64)
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    for fold, (_, test) in enumerate(splitter.split(classes, strata, groups)):
        fold_of[test] = fold
    return fold_of
