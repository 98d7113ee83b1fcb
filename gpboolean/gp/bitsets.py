"""Sets of documents as rows of bits, and document weights in a form that population counts can sum."""

from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpboolean.gp.jit import kernel, subroutine
from gpboolean.gp.simd import LANE_BYTES, LANE_WORDS, popcount_and
from gpboolean.utils.arrays import Flags, Floats, Indices
from gpboolean.utils.errors import InputError

#: A table of 64-bit words, with a bitset in each row and a bit for each document.
Bitsets = NDArray[np.uint64]

MAX_PACKED_BYTES = 8 * 10**9

# With this many binary digits, weights are held to about twelve decimal ones.
_MAX_SLICES = 40


class BitSlicedWeights(NamedTuple):
    """A document's weight is the sum of the `values` of those `slices` that have its bit set."""

    slices: Bitsets
    values: Floats


def binarize(matrix: Any) -> sparse.csr_matrix:
    """Return a sparse matrix with a 1 for each non-zero cell. The input is left as it is."""
    matrix = sparse.csr_matrix(matrix)
    if not matrix.has_canonical_format or not matrix.data.all():
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    if matrix.dtype == np.float32 and (matrix.data == 1).all():
        return matrix
    ones = np.ones(matrix.nnz, np.float32)
    return sparse.csr_matrix((ones, matrix.indices, matrix.indptr), shape=matrix.shape)


def empty_bitsets(count: int, documents: int) -> Bitsets:
    """Return `count` empty bitsets, each a whole number of lanes long and aligned to a lane."""
    lanes = max(1, ceil(documents / (64 * LANE_WORDS)))
    words = lanes * LANE_WORDS
    memory = np.zeros(count * words + LANE_WORDS, dtype=np.uint64)
    start = (-memory.__array_interface__["data"][0] % LANE_BYTES) // 8
    return memory[start : start + count * words].reshape(count, words)


def pack_columns(matrix: sparse.csr_matrix) -> Bitsets:
    """Return a bitset for each column of a binary matrix."""
    documents, terms = matrix.shape
    if documents * terms > 8 * MAX_PACKED_BYTES:
        raise InputError(
            f"A bit for each of {documents:,} documents and {terms:,} terms is past the limit of "
            f"{MAX_PACKED_BYTES // 10**9} GB. Raise `min_df`, or use the boosted search."
        )
    columns = empty_bitsets(terms, documents)
    _set_bits(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), columns)
    return columns


@kernel
def _set_bits(indptr: Indices, indices: NDArray[np.int32], columns: Bitsets) -> None:
    for document in range(len(indptr) - 1):
        word = document >> 6
        bit = np.uint64(1) << np.uint64(document & 63)
        for cell in range(indptr[document], indptr[document + 1]):
            columns[indices[cell], word] |= bit


def pack(flags: Flags) -> Bitsets:
    """Return a bitset for each row of a boolean table."""
    bitsets = empty_bitsets(*flags.shape)
    packed = np.packbits(flags, axis=1, bitorder="little")
    bitsets.view(np.uint8)[:, : packed.shape[1]] = packed
    return bitsets


def unpack(bitsets: Bitsets, documents: int) -> Flags:
    """Invert `pack`, for one bitset or several."""
    return np.unpackbits(bitsets.view(np.uint8), axis=-1, count=documents, bitorder="little").view(bool)


def slice_weights(weights: Floats) -> BitSlicedWeights:
    """Slice non-negative weights: by value if they take only a few values, and otherwise by binary digit."""
    values = np.unique(weights[weights > 0]).astype(np.float64)
    if len(values) <= _MAX_SLICES:
        return BitSlicedWeights(pack(weights == values[:, None]), values)
    step = values[-1] / (2**_MAX_SLICES - 1)
    levels = np.rint(weights / step).astype(np.int64)
    digits = 1 << np.arange(_MAX_SLICES)
    slices = np.array([(levels & digit) > 0 for digit in digits])
    return BitSlicedWeights(pack(slices), digits * step)


@subroutine
def address(bitsets: Bitsets, row: int) -> int:
    """Return where a bitset starts in memory. The caller must keep `bitsets` alive while it uses the address."""
    return np.int64(bitsets.ctypes.data) + row * bitsets.strides[0]  # type: ignore[return-value]


@subroutine
def lane_count(bitsets: Bitsets) -> int:
    """Return the length of the bitsets in lanes."""
    return bitsets.shape[1] // LANE_WORDS


@subroutine
def total_weight(bitset: int, weights: BitSlicedWeights) -> float:
    """Sum the weights of the documents in the bitset at that address."""
    lanes = lane_count(weights.slices)
    total = 0.0
    for row in range(len(weights.values)):
        total += weights.values[row] * popcount_and(bitset, address(weights.slices, row), lanes)
    return total
