"""Lists of labels, to and from an indicator matrix."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpboolean.utils.errors import InputError, listing
from gpboolean.utils.labels import Label


def from_indicators(y: Any, columns: list[Label] | None = None) -> tuple[Any, list[Label] | None]:
    """Return an indicator matrix as lists of labels, with its columns' labels; anything else as it is, with None.

    The labels are `columns` if they are known, or else a DataFrame's column names, or else the numbers from 0.
    """
    shape: tuple[int, ...] = getattr(y, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        return y, None
    table = y.toarray() if hasattr(y, "toarray") else np.asarray(y)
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
