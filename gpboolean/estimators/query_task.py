"""Labelled texts for queries, where a document may have any number of labels."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpboolean.estimators.task import Task, make_task, single_labels
from gpboolean.search.query.dataset import Flags
from gpboolean.utils.arrays import Indices
from gpboolean.utils.errors import InputError
from gpboolean.utils.labels import Label, labels_of, rows_by_label
from gpboolean.validation.metrics import label_order


@dataclass(frozen=True)
class QueryTask:
    """What queries are learned from.

    Attributes
    ----------
    strata : Task
        The texts, each under the rarest of its labels, which is what folds must spread evenly.
    sets : list of tuple
        Each document's labels; with a target, that or the rest.
    members : dict
        The documents of each label that is to get a query.
    incomplete : array
        Which documents have an empty text column.
    """

    strata: Task
    sets: list[tuple[Label, ...]]
    labels: tuple[Label, ...]
    target: Label | None
    members: dict[Label, Indices]
    incomplete: Flags

    def wanted(self, label: Label) -> Flags:
        """Whether each document has the label."""
        return np.bincount(self.members[label], minlength=len(self.sets)) > 0


def make_query_task(
    texts: Iterable[str],
    labels: Iterable[Any],
    target: Label | None = None,
    groups: Iterable[Hashable] | None = None,
    incomplete: ArrayLike | None = None,
) -> QueryTask:
    """Check the arguments of `QueryClassifier.fit`."""
    if target is None:
        sets = _label_sets(labels)
        counts = Counter(chain.from_iterable(sets))
        if not counts:
            raise InputError("No document has a label. Check the label column (--label).")
        strata = make_task(texts, [min(some, key=counts.__getitem__, default="") for some in sets], groups=groups)
        names = tuple(sorted(counts, key=label_order))
    else:
        strata = make_task(texts, labels, target, groups=groups)
        sets, names = [(strata.labels[label],) for label in strata.y.tolist()], strata.labels
        target = names[strata.target or 0]
    flags = np.zeros(len(sets), dtype=bool) if incomplete is None else np.asarray(incomplete, dtype=bool)
    if flags.shape != (len(sets),):
        raise InputError(f"There are {len(sets):,} texts but {flags.size:,} incomplete flags. Give one for each text.")
    rows = rows_by_label(sets)
    members = {label: np.array(rows[label]) for label in (names if target is None else [target])}
    return QueryTask(strata, sets, names, target, members, flags)


def _label_sets(labels: Any) -> list[tuple[Label, ...]]:
    if labels is None or len(getattr(labels, "shape", "1")) != 1:
        raise InputError("Expected a label, or a list of labels, for each text; not a table of indicators.")
    entries = (entry.tolist() if isinstance(entry, np.ndarray) else entry for entry in labels)
    sets = [labels_of(entry) for entry in entries]
    checked = iter(single_labels(list(chain.from_iterable(sets)), None)[0])
    # Sorted, because the order of a set differs from one process to the next.
    return [tuple(sorted({next(checked) for _ in some}, key=label_order)) for some in sets]
