"""Labelled texts, checked and numbered for learning."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence, Sized
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpboolean.model.warnings import notify_all
from gpboolean.utils.arrays import Flags, Floats, Indices
from gpboolean.utils.checks import as_texts, check_number
from gpboolean.utils.errors import InputError, is_cross_validating, listing
from gpboolean.utils.labels import Label, find_label, label_key, labels_of, rest_label, rows_by_label
from gpboolean.validation.duplicates import duplicate_ids
from gpboolean.validation.labels import check_classes, label_notices
from gpboolean.validation.metrics import label_order
from gpboolean.validation.splits import Split, distinct_per_class, factorize, folds, holdout_fold

LabelSet = tuple[Label, ...]
Result = TypeVar("Result")

#: Two people seldom write the same text if it is longer than this.
MAX_ANSWER_CHARACTERS = 50
BINARY_ADVICE = "Give y == LABEL as the labels, with `target=True`."


@dataclass(frozen=True)
class Task:
    """Texts with one label each. `y` holds indices into `labels`, and `target` is one too.

    `duplicates` holds the texts' `duplicate_ids`, and `notices` what was said of the labels when the task was made.
    `merges_labels` says that one label stands for several of the user's. Tasks on the same texts may share a `cache`.
    """

    texts: list[str]
    y: Indices
    labels: tuple[Label, ...]
    weights: Floats
    groups: Indices | None
    target: int | None
    duplicates: Indices
    notices: tuple[str, ...] = ()
    merges_labels: bool = False
    cache: dict[Hashable, Any] | None = None

    def cached(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Return what depends on the texts alone, computing it only once if there is a `cache`."""
        if self.cache is None:
            return compute()
        if key not in self.cache:
            self.cache[key] = compute()
        return self.cache[key]

    def document_labels(self) -> list[Label]:
        """Return each document's label."""
        return [self.labels[label] for label in self.y.tolist()]

    def take(self, rows: Indices) -> Self:
        """Return the same task on some of the documents."""
        texts = [self.texts[row] for row in rows.tolist()]
        groups = None if self.groups is None else self.groups[rows]
        return replace(
            self,
            texts=texts,
            y=self.y[rows],
            weights=self.weights[rows],
            groups=groups,
            duplicates=self.duplicates[rows],
            cache=None,
        )

    def without_absent_labels(self) -> Self:
        """Return the task with only the labels that its documents have. A fold can lack one that a group holds."""
        present, y = np.unique(self.y, return_inverse=True)
        if len(present) < 2:  # A search refuses that, and a target would lose its place.
            return self
        return replace(self, y=y, labels=tuple(self.labels[label] for label in present))

    def folds(self, count: int, seed: int) -> list[Split]:
        """Return stratified folds that keep near-duplicates, and groups, together."""
        return folds(self.y.tolist(), count, seed, self.duplicates, self.groups)

    def validation_folds(self, count: int, seed: int) -> list[Split]:
        """Return folds to choose and calibrate a model on. Only the `repeated_answers` may cross them."""
        return folds(self.y.tolist(), count, seed, self._validation_units(), self.groups)

    def related_to(self, rows: Indices) -> Flags:
        """Flag those documents, and the ones that `validation_folds` would keep with them."""
        units = self._validation_units()
        is_related = np.isin(units, units[rows])
        return is_related if self.groups is None else is_related | np.isin(self.groups, self.groups[rows])

    def _validation_units(self) -> Indices:
        return np.where(self.repeated_answers(), self.duplicates.max() + 1 + np.arange(len(self.y)), self.duplicates)

    def repeated_answers(self) -> Flags:
        """Flag the short texts that occur word for word more than once.

        People give these by themselves, as in a survey, so they are no copies, and new texts will hold them too.
        """
        counts = Counter(text for text in self.texts if len(text) <= MAX_ANSWER_CHARACTERS)
        return np.array([len(text) <= MAX_ANSWER_CHARACTERS and counts[text] > 1 for text in self.texts])

    def holdout(self, seed: int) -> Split | None:
        """Hold out about 20% with every label left to train on. Return None if that cannot be done."""
        return holdout_fold(self.y.tolist(), seed, self.duplicates, self.groups)


@dataclass(frozen=True)
class MultiLabelTask:
    """Texts with any number of labels each.

    Attributes
    ----------
    strata : Task
        The texts, each under the rarest of its labels, which is what folds must spread evenly.
    label_sets : list of tuple
        Each document's labels; with a target, that or the rest.
    default_label : label or None
        The label that is not learned, and is given where no other applies.
    positives : dict
        The documents of each label that is to be learned.
    incomplete : ndarray
        Which documents have an empty text column.
    """

    strata: Task
    label_sets: list[LabelSet]
    labels: tuple[Label, ...]
    target: Label | None
    default_label: Label | None
    positives: dict[Label, Indices]
    incomplete: Flags

    def with_default(self, default: Label) -> Self:
        """Return the task in which that label is the default, and is not learned."""
        positives = {label: rows for label, rows in self.positives.items() if label != default}
        return replace(self, default_label=default, positives=positives)

    def take(self, rows: Indices) -> Self:
        """Return the same task on some of the documents."""
        label_sets = [self.label_sets[row] for row in rows.tolist()]
        found = rows_by_label(label_sets)
        return replace(
            self,
            strata=self.strata.take(rows),
            label_sets=label_sets,
            positives={label: np.array(found.get(label, []), np.int64) for label in self.positives},
            incomplete=self.incomplete[rows],
        )

    def is_single_label(self) -> bool:
        """Return whether every document has exactly one label."""
        return all(len(labels) == 1 for labels in self.label_sets)


def make_task(
    texts: Iterable[str],
    labels: Iterable[Any],
    target: Label | None = None,
    sample_weight: ArrayLike | None = None,
    class_weight: str | dict[Label, float] | None = None,
    groups: Iterable[Hashable] | None = None,
) -> Task:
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

    Returns
    -------
    Task
    """
    return _single_label_task(as_texts(texts), labels, target, None, sample_weight, class_weight, groups)


def _single_label_task(
    texts: list[str],
    labels: Iterable[Any],
    target: Label | None,
    rest: Label | None,
    sample_weight: ArrayLike | None = None,
    class_weight: str | dict[Label, float] | None = None,
    groups: Iterable[Hashable] | None = None,
) -> Task:
    document_labels, target, merges_labels = _single_labels(labels, target, rest)
    task = _number_labels(texts, document_labels, target, sample_weight, class_weight, groups)
    task = replace(task, merges_labels=merges_labels)
    single = np.flatnonzero(distinct_per_class(task.y, task.duplicates) == 1)
    return _with_notices(task, task.labels, [task.labels[label] for label in single])


def _with_notices(task: Task, labels: Sequence[Label], single: Sequence[Label]) -> Task:
    """Give the `label_notices`, and return the task with a record of them."""
    notices = tuple(label_notices(labels, single, len(task.texts)))
    notify_all(notices)
    return replace(task, notices=notices)


def _number_labels(
    texts: list[str],
    document_labels: list[Label],
    target: Label | None = None,
    sample_weight: ArrayLike | None = None,
    class_weight: str | dict[Label, float] | None = None,
    groups: Iterable[Hashable] | None = None,
) -> Task:
    _check_length("labels", document_labels, texts)
    names = tuple(sorted(set(document_labels), key=label_order))
    if len(names) < 2:
        found = f"All the documents have one class, {names[0]!r}" if names else "There are no documents"
        raise InputError(f"{found}. Rules need at least two classes: add examples, or check that `y` gives the labels.")
    index_of = {label: index for index, label in enumerate(names)}
    y = np.fromiter(map(index_of.__getitem__, document_labels), np.int64, len(texts))

    weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, dtype=float).ravel()
    _check_length("sample weights", weights, texts)
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError("Sample weights must be finite and not negative.")
    weights = weights * class_weights(class_weight, names, np.bincount(y, weights))[y]
    weightless = [names[label] for label in np.flatnonzero(np.bincount(y, weights) == 0)]
    if weightless:
        raise InputError(f"The documents of {listing(weightless)} weigh nothing. Give them weight, or remove them.")

    group_ids = None
    if groups is not None:
        group_ids = factorize(groups)
        _check_length("groups", group_ids, texts)
    return Task(texts, y, names, weights, group_ids, None if target is None else index_of[target], duplicate_ids(texts))


def make_query_task(
    texts: Iterable[str],
    labels: Iterable[Any],
    target: Label | None = None,
    groups: Iterable[Hashable] | None = None,
    incomplete: ArrayLike | None = None,
    default_label: Label | None = None,
) -> MultiLabelTask:
    """Check texts for queries that give one label, though a text may have a list.

    With a `target`, `default_label` names the rest.
    """
    if target is None:
        label_sets = _label_sets(labels)
        counts = Counter(chain.from_iterable(label_sets))
        if not counts:
            raise InputError("No document has a label. Check that `y` gives the labels.")
        check_classes(counts)
        rarest = [min(own, key=counts.__getitem__, default="") for own in label_sets]
        strata = _number_labels(as_texts(texts), rarest, groups=groups)
        names = tuple(sorted(counts, key=label_order))
        default_label = None if default_label is None else find_label(default_label, names)
        learned = tuple(label for label in names if label != default_label)
        rows = rows_by_label(label_sets)
        single = [label for label in learned if np.ptp(strata.duplicates[rows[label]]) == 0]
        strata = _with_notices(strata, names, single)
    else:
        strata = _single_label_task(as_texts(texts), labels, target, default_label, groups=groups)
        label_sets = [(label,) for label in strata.document_labels()]
        names = strata.labels
        target = find_label(target, names)
        default_label = None if default_label is None else rest_label(names, target)
        learned = (target,)
        rows = rows_by_label(label_sets)
    positives = {label: np.array(rows[label]) for label in learned}
    return MultiLabelTask(strata, label_sets, names, target, default_label, positives, _flags(incomplete, strata))


def make_tagging_task(
    texts: Iterable[str],
    labels: Iterable[Any],
    choose: Callable[[Counter[Label], int], tuple[list[Label], list[str]]],
    sample_weight: ArrayLike | None = None,
    groups: Iterable[Hashable] | None = None,
    incomplete: ArrayLike | None = None,
) -> MultiLabelTask:
    """Check texts for a multi-label model, and keep only the labels that it is to learn.

    `choose` gets each label's count and the number of documents, and returns those labels and any notices.
    """
    label_sets = _label_sets(labels)
    counts = Counter(chain.from_iterable(label_sets))
    if not counts:
        raise InputError("No document has a label. Check that `y` gives the labels.")
    check_classes(counts)
    chosen, notices = choose(counts, len(label_sets))
    notify_all(notices)
    wanted = set(chosen)
    label_sets = [tuple(label for label in own if label in wanted) for own in label_sets]
    rarest = [min(own, key=counts.__getitem__, default="") for own in label_sets]
    strata = _number_labels(as_texts(texts), rarest, sample_weight=sample_weight, groups=groups)
    strata = replace(strata, notices=tuple(notices))
    names = tuple(sorted(wanted, key=label_order))
    rows = rows_by_label(label_sets)
    positives = {label: np.array(rows[label]) for label in names}
    return MultiLabelTask(strata, label_sets, names, None, None, positives, _flags(incomplete, strata))


def _flags(incomplete: ArrayLike | None, task: Task) -> Flags:
    flags = np.zeros(len(task.y), dtype=bool) if incomplete is None else np.asarray(incomplete, dtype=bool).ravel()
    _check_length("incomplete flags", flags, task.texts)
    return flags


def _single_labels(
    labels: Iterable[Any], target: Label | None, rest: Label | None
) -> tuple[list[Label], Label | None, bool]:
    """Return one label a document, the target as the data spells it, and whether its `rest` merges several labels."""
    if not _is_one_dimensional(labels):
        raise InputError("Expected a list of labels, one for each text.")
    entries = labels.tolist() if hasattr(labels, "tolist") else labels
    # The work is done once for each distinct entry.
    keys = [tuple(entry) if isinstance(entry, list | set | np.ndarray) else entry for entry in entries]
    counts = Counter(keys)
    sets = {key: tuple(map(_check_label, labels_of(key))) for key in counts}
    totals: Counter[Label] = Counter()
    for key, own in sets.items():
        totals.update(dict.fromkeys(own, counts[key]))
    names = [label for label, _ in totals.most_common()]
    not_single = sum(counts[key] for key, own in sets.items() if len(own) != 1)

    if target is None:
        check_classes(totals)
        if not_single:
            raise InputError(
                f"{not_single:,} documents have several labels or none. To learn them all, add `multi_label=True`. "
                f"Or name the one to learn with `target`: {listing(names)}."
            )
        return [sets[key][0] for key in keys], None, False
    target = _find_target(target, names)
    if totals[target] == 1:  # A target with several examples is a class, whatever the rest are.
        check_classes(totals)
    others = [name for name in names if name != target]
    merges_labels = len(others) != 1 or not_single > 0
    if rest is None:
        rest = f"not {target}" if merges_labels else others[0]
    else:
        rest = next((name for name in names if label_key(name) == label_key(rest)), _check_label(rest))
    if rest == target:
        raise InputError(f"`default_label` is for the texts that the query does not match, so it cannot be {target!r}.")
    return [target if target in sets[key] else rest for key in keys], target, merges_labels


def _find_target(target: Label, names: list[Label]) -> Label:
    try:
        return find_label(target, names)
    except InputError as error:
        if not is_cross_validating():
            raise
        raise InputError(f"{error} For probabilities, cross_val_predict numbers the labels. {BINARY_ADVICE}") from error


def _label_sets(labels: Any) -> list[LabelSet]:
    if not _is_one_dimensional(labels):
        raise InputError("Expected a label, or a list of labels, for each text; not a table of indicators.")
    label_sets = []
    for entry in labels:
        own = labels_of(entry.tolist() if isinstance(entry, np.ndarray) else entry)
        # Sorted, because the order of a set differs from one process to the next.
        label_sets.append(tuple(sorted(set(map(_check_label, own)), key=label_order)))
    return label_sets


def _is_one_dimensional(labels: Any) -> bool:
    return labels is not None and getattr(labels, "ndim", 1) == 1


def _check_label(label: Any) -> Label:
    if isinstance(label, np.generic):
        label = label.item()
    if not isinstance(label, Label) or (isinstance(label, float) and not np.isfinite(label)):
        raise InputError(f"{label!r} is no label. Use text, numbers or booleans, and drop unlabelled documents.")
    return label


def _check_length(what: str, values: Sized, texts: list[str]) -> None:
    if len(values) != len(texts):
        raise InputError(f"There are {len(texts):,} texts but {len(values):,} {what}. Give one for each text.")


def class_weights(class_weight: Any, names: tuple[Label, ...], totals: NDArray[Any]) -> Floats:
    """Return each class's factor under the `class_weight` parameter, given the total weight of its documents."""
    factors = np.ones(len(names))
    if isinstance(class_weight, dict):
        for label, factor in class_weight.items():
            check_number(f"class_weight[{label!r}]", factor, 0)
            factors[names.index(find_label(label, names))] = factor
    elif class_weight == "balanced":
        np.divide(totals.mean(), totals, out=factors, where=totals > 0)
    elif class_weight is not None:
        raise InputError(f"`class_weight` must be 'balanced' or a weight for each label, not {class_weight!r}.")
    return factors
