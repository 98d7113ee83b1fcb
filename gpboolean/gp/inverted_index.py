"""Which documents have which terms, in the three forms that the guided searches read."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpboolean.gp.bitsets import Bitsets, pack_columns
from gpboolean.gp.jit import kernel, subroutine
from gpboolean.utils.arrays import Floats, Indices

#: The numbers of some documents or terms.
Ids = NDArray[np.int32]


class Csr(NamedTuple):
    """The CSR arrays of a binary matrix: row `i` has the columns ``indices[indptr[i]:indptr[i + 1]]``."""

    indptr: Indices
    indices: Ids

    @classmethod
    def from_matrix(cls, matrix: sparse.csr_matrix | sparse.csc_matrix) -> Self:
        """Take the rows of a CSR matrix, or the columns of a CSC one."""
        return cls(matrix.indptr.astype(np.int64), np.require(matrix.indices, np.int32, ["C", "W"]))

    @classmethod
    def from_rows(cls, rows: Sequence[Ids]) -> Self:
        """Put some rows end to end."""
        indptr = np.cumsum([0, *map(len, rows)])
        return cls(indptr, np.concatenate([np.zeros(0, np.int32), *rows]))


class InvertedIndex(NamedTuple):
    """Each term's documents as a bitset and as a postings list, and each document's terms."""

    columns: Bitsets
    documents_of: Csr
    terms_of: Csr

    @classmethod
    def from_matrix(cls, matrix: sparse.csr_matrix) -> Self:
        """Index a binary matrix of documents by terms."""
        return cls(pack_columns(matrix), Csr.from_matrix(matrix.tocsc()), Csr.from_matrix(matrix))


@subroutine
def row_dot(csr: Csr, row: int, values: Floats) -> float:
    """Sum the values at one row's columns, in four accumulators so that no addition waits for the last."""
    columns = csr.indices[csr.indptr[row] : csr.indptr[row + 1]]
    first = second = third = fourth = 0.0
    # Unsigned indices spare numba its check for negative ones.
    for block in range(len(columns) // 4):
        first += values[np.uint32(columns[4 * block])]
        second += values[np.uint32(columns[4 * block + 1])]
        third += values[np.uint32(columns[4 * block + 2])]
        fourth += values[np.uint32(columns[4 * block + 3])]
    for position in range(len(columns) // 4 * 4, len(columns)):
        first += values[columns[position]]
    return first + second + third + fourth


def matvec(csr: Csr, values: Floats) -> Floats:
    """Multiply the matrix by a vector, without the GIL."""
    sums = np.empty(len(csr.indptr) - 1)
    _row_dots(csr, values, sums)
    return sums


@kernel
def _row_dots(csr: Csr, values: Floats, sums: Floats) -> None:
    for row in range(len(sums)):
        sums[row] = row_dot(csr, row, values)


def top_k(values: Floats, k: int) -> Ids:
    """Return the indices of the `k` largest values, largest first, and the earlier first among equals."""
    best = np.empty(min(k, len(values)) + 1, np.int32)
    _insert_in_order(values, best)
    return best[:-1]


@kernel
def _insert_in_order(values: Floats, best: Ids) -> None:
    """Sort by insertion, letting the last place overflow. `np.partition` is slow where many values are equal."""
    size = 0
    for index in range(len(values)):
        position = size
        while position > 0 and values[best[position - 1]] < values[index]:
            best[position] = best[position - 1]
            position -= 1
        best[position] = index
        size = min(size + 1, len(best) - 1)
