"""Stock gplearn on a presence matrix, given its best chance: column-major input, and features scaled for the SVM."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gplearn.genetic import SymbolicTransformer
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from gpboolean.evaluation.baselines import BestWords, LinearSVM
from gpboolean.evaluation.harness import Words
from gpboolean.utils.arrays import Floats, Indices

#: gplearn takes only dense input, and this many cells are 400 MB in each worker.
MAX_CELLS = 100_000_000

_BALANCED_DEVIATION = 0.5


def dense(matrix: sparse.csr_matrix, dtype: type = np.float32) -> NDArray[Any]:
    """The matrix in the layout that gplearn, which reads a column at a time, is fastest on."""
    return matrix.astype(dtype).toarray(order="F")


def cut_to_fit(words: Words, y: Indices) -> Words:
    """The words with the highest χ² on the training side, as many as a dense matrix has room for."""
    room = max(1, MAX_CELLS // max(words.train.shape[0], words.test.shape[0]))
    if len(words.names) <= room:
        return words
    kept = BestWords(room).fit(words.train, y).get_support(indices=True)
    return Words(words.train[:, kept], words.test[:, kept], words.names[kept])


def fit_stock(cells: NDArray[Any], target: NDArray[Any], seed: int, **parameters: Any) -> SymbolicTransformer:
    """A fitted `SymbolicTransformer`, with its defaults but for `parameters`."""
    with np.errstate(all="ignore"):
        return SymbolicTransformer(random_state=seed, **parameters).fit(cells, target.astype(float))


def outputs(programs: Sequence[Any], cells: NDArray[Any]) -> Floats:
    """Documents by programs: their values, with 0 where the arithmetic overflowed."""
    with np.errstate(all="ignore"):
        values = np.column_stack([program.execute(cells) for program in programs]).astype(np.float32)
    return np.nan_to_num(values, posinf=0, neginf=0).astype(np.float64)


def classify(train: Floats, test: Floats, y: Indices, words: Words | None = None) -> Indices:
    """The SVM's classes for `test`, from programs' `outputs` and, if given, the words.

    Real values are scaled to the spread of a feature that half the documents have, so that none drowns the words.
    """
    if not np.isin(train, (0, 1)).all():
        scaler = StandardScaler().fit(train)
        train, test = (_BALANCED_DEVIATION * scaler.transform(side) for side in (train, test))
    if words is not None:
        train, test = sparse.hstack([train, words.train], "csr"), sparse.hstack([test, words.test], "csr")
    return LinearSVM().fit(train, y).predict(test)


def count_words(programs: Sequence[Any]) -> int:
    """How many distinct columns the programs read."""
    return len({node for program in programs for node in program.program if isinstance(node, int)})
