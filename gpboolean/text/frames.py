"""The labels of a document-term matrix, which scikit-learn's `set_output` needs and a SciPy matrix lacks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.rules.term import Term


class Axes(NamedTuple):
    """The pandas index of a matrix's rows, and the term of each of its columns, where they are known."""

    row_index: Any = None
    terms: Sequence[Term] | None = None


def set_axes(matrix: sparse.csr_matrix, texts: Any, terms: Sequence[Term]) -> None:
    """Label the matrix of `texts` for a pipeline's next step. SciPy leaves the labels off any matrix made from it."""
    matrix.gpboolean_axes = Axes(texts.index if hasattr(texts, "iloc") else None, terms)


def get_axes(matrix: Any) -> Axes:
    """Return the labels that `set_axes` gave the matrix, if it did."""
    return getattr(matrix, "gpboolean_axes", Axes())


def to_pandas(values: Any, index: Any, columns: Any = None) -> Any:
    """Return a pandas DataFrame of the values. Its columns are sparse if they are a sparse 0/1 matrix."""
    import pandas as pd

    if sparse.issparse(values):
        # Some versions of pandas fill a sparse column of floats with NaN, not 0.
        return pd.DataFrame.sparse.from_spmatrix(values.astype(np.int32), index, columns)
    return pd.DataFrame(values, index, columns)
