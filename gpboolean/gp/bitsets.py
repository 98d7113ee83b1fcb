"""Documents as bits: packing terms and weights, and counting over them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpboolean.gp.jit import helper, kernel
from gpboolean.gp.simd import LANE_BYTES, LANE_WORDS, count_both
from gpboolean.utils.errors import InputError

Bits = NDArray[np.uint64]

#: With this many planes, weights are held to about twelve digits.
EXACT_PLANES = 40
MAX_PACKED_BYTES = 8 * 10**9


class Planes(NamedTuple):
    """A weight for each document, as a sum of rows of bits that each carry one value."""

    masks: Bits
    values: NDArray[np.float64]


def presence(matrix: Any) -> sparse.csr_matrix:
    """Any matrix as a sparse one with a 1 for each non-zero cell. The input is left as it is."""
    matrix = sparse.csr_matrix(matrix)
    if not matrix.has_canonical_format or not matrix.data.all():
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    if matrix.dtype == np.float32 and (matrix.data == 1).all():
        return matrix
    return sparse.csr_matrix((np.ones(matrix.nnz, np.float32), matrix.indices, matrix.indptr), shape=matrix.shape)


def blank(rows: int, documents: int) -> Bits:
    """Rows of zero bits, each a whole number of lanes and aligned to one."""
    words = max(1, -(-documents // (64 * LANE_WORDS))) * LANE_WORDS
    memory = np.zeros(rows * words + LANE_WORDS, dtype=np.uint64)
    start = -memory.ctypes.data % LANE_BYTES // 8
    return memory[start : start + rows * words].reshape(rows, words)


def pack_columns(matrix: sparse.csr_matrix) -> Bits:
    """One row of bits for each column of a `presence` matrix."""
    if matrix.shape[0] * matrix.shape[1] > 8 * MAX_PACKED_BYTES:
        raise InputError(
            f"A bit for each of {matrix.shape[0]:,} documents and {matrix.shape[1]:,} terms is past the limit of "
            f"{MAX_PACKED_BYTES // 10**9} GB. Raise min_df (--min-df), or use the boosted search."
        )
    columns = blank(matrix.shape[1], matrix.shape[0])
    _set_bits(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), columns)
    return columns


def pack(flags: NDArray[Any]) -> Bits:
    """One row of bits for each row of flags."""
    rows = blank(*flags.shape)
    packed = np.packbits(flags, axis=1, bitorder="little")
    rows.view(np.uint8)[:, : packed.shape[1]] = packed
    return rows


def unpack(rows: Bits, documents: int) -> NDArray[np.bool_]:
    """The inverse of `pack`, for one row or several."""
    return np.unpackbits(rows.view(np.uint8), axis=-1, count=documents, bitorder="little").view(bool)


def to_planes(weights: NDArray[np.float64], most: int = EXACT_PLANES) -> Planes:
    """Non-negative weights as planes: exactly if they take at most `most` values, or else to `most` binary digits."""
    values = np.unique(weights[weights > 0]).astype(np.float64)
    if len(values) <= most:
        return Planes(pack(weights == values[:, None]), values)
    step = values[-1] / (2**most - 1)
    levels, digits = np.rint(weights / step).astype(np.int64), 1 << np.arange(most)
    return Planes(pack(np.array([levels & digit > 0 for digit in digits])), digits * step)


@helper
def address(rows: Bits, index: int) -> int:
    """Where a row of bits starts in memory. The caller must keep `rows` alive while it uses the address."""
    return np.int64(rows.ctypes.data) + index * rows.strides[0]  # type: ignore[return-value]


@helper
def lanes_of(rows: Bits) -> int:
    """The length of the rows in lanes."""
    return rows.shape[1] // LANE_WORDS


@helper
def weigh(row: int, planes: Planes) -> float:
    """The total weight of the documents in the row at that address."""
    total = 0.0
    for plane in range(len(planes.values)):
        total += planes.values[plane] * count_both(row, address(planes.masks, plane), lanes_of(planes.masks))
    return total


@kernel
def _set_bits(starts: NDArray[np.int64], indices: NDArray[np.int32], columns: Bits) -> None:
    for document in range(len(starts) - 1):
        word, bit = document >> 6, np.uint64(1) << np.uint64(document & 63)
        for cell in range(starts[document], starts[document + 1]):
            columns[indices[cell], word] |= bit
