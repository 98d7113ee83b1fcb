"""Type aliases for the commonest kinds of array, and the way from indices to flags."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


def row_flags(rows: ArrayLike, n_documents: int) -> Flags:
    """Return a flag for each document, which is set at these indices."""
    return np.bincount(np.asarray(rows, np.int64), minlength=n_documents) > 0
