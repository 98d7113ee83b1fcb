"""Several labels a document: indicator matrices, and the choice of the labels to learn."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpboolean.codebook.given import GivenRules
from gpboolean.utils.errors import InputError, counted, listing
from gpboolean.utils.labels import Label, find_label, label_key, labels_of

#: With fewer, a label has hardly any left to validate on.
MIN_EXAMPLES = 10


def from_indicators(y: Any, columns: list[Label] | None = None) -> tuple[Any, list[Label] | None]:
    """Return an indicator matrix as lists of labels, with its columns' labels; anything else as it is, with None.

    The labels are `columns` if they are known, or else a DataFrame's column names, or else the numbers from 0.
    """
    shape: tuple[int, ...] = getattr(y, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        return y, None
    table = y.toarray() if sparse.issparse(y) else np.asarray(y)
    if not np.isin(table, (0, 1)).all():
        raise InputError("A table of labels must hold only 0 and 1, with a column for each label. Or give lists.")
    columns = columns or list(getattr(y, "columns", range(shape[1])))
    if len(set(columns)) != shape[1]:
        raise InputError(
            f"The table of labels has {shape[1]} columns, where it needs one for each of {listing(columns)}."
        )
    return [[columns[column] for column in np.flatnonzero(row)] for row in table], columns


def to_indicators(label_lists: Iterable[list[Label] | None], columns: Sequence[Label]) -> NDArray[np.int64]:
    """Return lists of labels as documents by labels."""
    rows = [[label in (labels or ()) for label in columns] for labels in label_lists]
    return np.array(rows, np.int64).reshape(-1, len(columns))


def choose_labels(
    target: Any, given: GivenRules | None, extend: bool, counts: Counter[Label], n_documents: int
) -> tuple[list[Label], list[str]]:
    """Return the labels for a multi-label model to learn, given how many documents have each, and any notices.

    Targets and the labels of given rules are learned however rare they are.
    """
    chosen = [] if target is None else [find_label(label, counts) for label in labels_of(target)]
    is_open = target is None
    if given is not None:
        chosen += [entry.find(entry.label, counts) for entry in given.rules if entry.label is not None]
        known = set(map(label_key, given.thresholds))
        chosen += [label for label in counts if label_key(label) in known]
        is_open &= extend or any(entry.label is None for entry in given.rules)
    notices = []
    if is_open:
        rare = [label for label, count in counts.most_common() if count < MIN_EXAMPLES and label not in chosen]
        chosen += counts.keys() - rare
        if not chosen:
            raise InputError(f"No label has {MIN_EXAMPLES} examples. Add some, or name those to learn with `target`.")
        if rare:
            notices.append(
                f"Left out {counted(len(rare), 'label')} of {len(counts):,} with fewer than {MIN_EXAMPLES} examples: "
                f"{listing(rare)}. To learn one all the same, name it and the others that you want with `target`."
            )
    if everywhere := [label for label, count in counts.items() if label in chosen and count == n_documents]:
        notices.append(f"Left out {listing(everywhere)}, which every document has.")
        chosen = [label for label in chosen if label not in everywhere]
    if not chosen:
        raise InputError(f"Every document has {listing(everywhere)}. Add documents that do not.")
    return chosen, notices
