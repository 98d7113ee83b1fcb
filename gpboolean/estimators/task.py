"""From texts and labels, as scikit-learn passes them, to a checked `Dataset`."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sized
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpboolean.search.dataset import Dataset, LabelSet, class_weights
from gpboolean.search.term_matrix import Reading, TermMatrix
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.checks import as_texts, check_number
from gpboolean.utils.errors import InputError, LabelNotice, listing, notify
from gpboolean.utils.labels import Label, find_label, label_key, labels_of
from gpboolean.validation.duplicates import duplicate_ids
from gpboolean.validation.fingerprint import Fingerprint
from gpboolean.validation.labels import MAX_LABELS, check_classes, label_notices
from gpboolean.validation.metrics import label_order
from gpboolean.validation.splits import factorize

#: Given each label's count and the number of documents, returns the labels to learn and any notices.
ChooseLabels = Callable[[Counter[Label], int], tuple[list[Label], list[str]]]

BINARY_ADVICE = "Give y == LABEL as the labels, with `target=True`."


def make_task(
    texts: Iterable[str],
    labels: Iterable[Any],
    target: Label | None = None,
    sample_weight: ArrayLike | None = None,
    class_weight: str | dict[Label, float] | None = None,
    groups: Iterable[Hashable] | None = None,
    *,
    incomplete: ArrayLike | None = None,
    default_label: Label | None = None,
    several_labels: bool = False,
    multi_label: ChooseLabels | None = None,
) -> Dataset:
    """Check labelled texts, and number their labels.

    Parameters
    ----------
    texts : list of str
        The documents.
    labels : list
        Each text's label; with a `target`, it may be a list of labels.
    target : label, optional
        The label to tell from all the others.
    sample_weight, class_weight : optional
        How much each text counts, and each class, as in `RuleClassifier`.
    groups : list, optional
        Each text's group, which splits keep together.
    incomplete, default_label : optional
        As in `QueryClassifier`.
    several_labels : bool, default=False
        Allow a text to have several labels, or none, although a model will give it one.
    multi_label : callable, optional
        For a model that gives each text all its labels, the function that chooses those to learn.

    Returns
    -------
    Dataset
    """
    texts = as_texts(texts)
    given_sets = _label_sets(labels)
    counts = Counter(chain.from_iterable(given_sets))
    if given_sets and not counts:
        raise InputError("No document has a label. Check that `y` gives the labels.")
    if target is not None:
        target = _find_target(target, counts, labels)
    if target is None or counts[target] == 1:  # A target with several examples is a class, whatever the rest are.
        check_classes(counts)

    n_several = sum(len(own) != 1 for own in given_sets)
    merges_labels = target is not None and (len(counts) != 2 or n_several > 0)
    notices: list[str] = []
    label_sets = given_sets
    if multi_label is not None:
        chosen, notices = multi_label(counts, len(given_sets))
        label_sets = _relabelled(given_sets, lambda own: tuple(label for label in own if label in chosen))
    elif target is not None:
        rest = _rest_label(target, list(counts), default_label, merges_labels)
        label_sets = _relabelled(given_sets, lambda own: (target if target in own else rest,))
    elif n_several and not several_labels:
        raise InputError(
            f"{n_several:,} documents have several labels or none. To learn them all, add `multi_label=True`. "
            f"Or name the one to learn with `target`: {listing(label for label, _ in counts.most_common())}."
        )
    _check_length("labels", label_sets, texts)
    names, y = _number_labels(label_sets)
    if len(names) > MAX_LABELS:
        raise InputError(
            f"There are {len(names):,} labels, and the limit is {MAX_LABELS:,}. Merge them into broader ones, or "
            "learn one against the rest with `target`."
        )

    sample_weights = _sample_weights(sample_weight, texts)
    class_weight = _spelled_class_weight(class_weight, counts if multi_label else names)
    weights = sample_weights
    if class_weight is not None and multi_label is None:
        weights = weights * class_weights(class_weight, names, np.bincount(y, weights))[y]
    group_ids = None if groups is None else factorize(groups)
    _check_length("groups", y if group_ids is None else group_ids, texts)
    is_incomplete = np.zeros(len(y), bool) if incomplete is None else np.asarray(incomplete, bool).ravel()
    _check_length("incomplete flags", is_incomplete, texts)
    data = Dataset(
        terms=TermMatrix(texts, Reading()),
        labels=names,
        label_sets=label_sets,
        y=y,
        weights=weights,
        groups=group_ids,
        incomplete=is_incomplete,
        duplicates=duplicate_ids(texts),
        fingerprint=Fingerprint.of(texts, given_sets, sample_weights),
        target=None if target is None else names.index(target),
        default_label=None if default_label is None else find_label(default_label, names),
        multi_label=multi_label is not None,
        class_weight=class_weight if multi_label else None,
        merges_labels=merges_labels,
    )
    factors = class_weight if isinstance(class_weight, dict) else {}
    if weightless := [
        label for label, rows in data.positives.items() if not (data.weights[rows].any() and factors.get(label, 1))
    ]:
        raise InputError(f"The documents of {listing(weightless)} weigh nothing. Give them weight, or remove them.")
    if multi_label is None:
        single = [label for label, rows in data.positives.items() if np.ptp(data.duplicates[rows]) == 0]
        notices += label_notices(names, single, len(texts))
    for notice in notices:
        notify(notice, LabelNotice)
    return replace(data, notices=tuple(notices))


def _label_sets(labels: Any) -> list[LabelSet]:
    """Return each document's labels as a tuple, sorted since the order of a set differs between processes."""
    if labels is None or getattr(labels, "ndim", 1) != 1:
        raise InputError("Expected a list of labels: for each text a label, or a list of labels.")
    entries = labels.tolist() if hasattr(labels, "tolist") else labels
    keys = [tuple(entry) if isinstance(entry, list | set | np.ndarray) else entry for entry in entries]
    return _relabelled(keys, lambda key: tuple(sorted(set(map(_check_label, labels_of(key))), key=label_order)))


def _relabelled(entries: list[Any], change: Callable[[Any], Any]) -> list[Any]:
    """Change each document's entry, with the work done once for each distinct one."""
    try:
        changed = {entry: change(entry) for entry in dict.fromkeys(entries)}
    except TypeError as error:
        raise InputError("A label must be text, a number or a boolean, and several go in one list.") from error
    return list(map(changed.__getitem__, entries))


def _check_label(label: Any) -> Label:
    if isinstance(label, np.generic):
        label = label.item()
    if not isinstance(label, Label) or (isinstance(label, float) and not np.isfinite(label)):
        raise InputError(f"{label!r} is no label. Use text, numbers or booleans, and drop unlabelled documents.")
    return label


def _find_target(target: Label, counts: Counter[Label], labels: Any) -> Label:
    try:
        return find_label(target, (label for label, _ in counts.most_common()))
    except InputError as error:
        if not (isinstance(labels, np.ndarray) and labels.dtype.kind == "i"):
            raise
        raise InputError(f"{error} For probabilities, cross_val_predict numbers the labels. {BINARY_ADVICE}") from error


def _rest_label(target: Label, names: list[Label], default_label: Label | None, merges_labels: bool) -> Label:
    """Return what the documents without the target are called."""
    if default_label is None:
        return f"not {target}" if merges_labels else next(name for name in names if name != target)
    rest = next((name for name in names if label_key(name) == label_key(default_label)), _check_label(default_label))
    if rest == target:
        raise InputError(f"`default_label` is for the texts that the query does not match, so it cannot be {target!r}.")
    return rest


def _number_labels(label_sets: list[LabelSet]) -> tuple[tuple[Label, ...], Indices]:
    """Return the labels in order, and the index of each document's rarest. One with none gets an index of its own."""
    counts = Counter(chain.from_iterable(label_sets))
    names = tuple(sorted(counts, key=label_order))
    index_of = {label: index for index, label in enumerate(names)}
    y = _relabelled(label_sets, lambda own: index_of[min(own, key=counts.__getitem__)] if own else len(names))
    if len(set(y)) < 2:
        found = f"All the documents have one class, {names[y[0]]!r}" if y else "There are no documents"
        raise InputError(f"{found}. Rules need at least two classes: add examples, or check that `y` gives the labels.")
    return names, np.array(y, np.int64)


def _sample_weights(sample_weight: ArrayLike | None, texts: list[str]) -> Floats:
    weights = np.ones(len(texts)) if sample_weight is None else np.asarray(sample_weight, dtype=float).ravel()
    _check_length("sample weights", weights, texts)
    if not np.isfinite(weights).all() or (weights < 0).any() or not weights.any():
        raise InputError("Sample weights must be finite and not negative, and some must be above 0.")
    return weights


def _spelled_class_weight(class_weight: Any, names: Iterable[Label]) -> Any:
    if isinstance(class_weight, dict):
        for label, factor in class_weight.items():
            check_number(f"class_weight[{label!r}]", factor, 0)
        return {find_label(label, names): factor for label, factor in class_weight.items()}
    if class_weight not in (None, "balanced"):
        raise InputError(f"`class_weight` must be 'balanced' or a weight for each label, not {class_weight!r}.")
    return class_weight


def _check_length(what: str, values: Sized, texts: list[str]) -> None:
    if len(values) != len(texts):
        raise InputError(f"There are {len(texts):,} texts but {len(values):,} {what}. Give one for each text.")
