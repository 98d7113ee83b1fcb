"""Which documents have which terms, in the three forms that the guided searches read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpboolean.gp.bitsets import Bits, pack_columns
from gpboolean.gp.jit import helper, kernel


class Lists(NamedTuple):
    """A sparse matrix's indices: list `i` is ``items[starts[i]:starts[i + 1]]``."""

    starts: NDArray[np.int64]
    items: NDArray[np.int32]

    @classmethod
    def of(cls, matrix: sparse.csr_matrix | sparse.csc_matrix) -> "Lists":
        """The rows of a CSR matrix, or the columns of a CSC one."""
        return cls(matrix.indptr.astype(np.int64), np.require(matrix.indices, np.int32, ["C", "W"]))

    @classmethod
    def joining(cls, lists: Sequence[NDArray[np.int32]]) -> "Lists":
        """Some arrays end to end."""
        return cls(np.cumsum([0, *map(len, lists)]), np.concatenate([np.zeros(0, np.int32), *lists]))


class Incidence(NamedTuple):
    """Each term's documents as bits and as a list, and each document's terms."""

    columns: Bits
    documents_of: Lists
    terms_of: Lists

    @classmethod
    def of(cls, matrix: sparse.csr_matrix) -> "Incidence":
        """From a presence matrix."""
        return cls(pack_columns(matrix), Lists.of(matrix.tocsc()), Lists.of(matrix))


@helper
def list_sum(lists: Lists, index: int, values: NDArray[np.float64]) -> float:
    """The sum of the values of one list's items, in four strands so that no addition waits for the last."""
    items = lists.items[lists.starts[index] : lists.starts[index + 1]]
    first = second = third = fourth = 0.0
    for four in range(len(items) // 4):
        first += values[np.uint32(items[4 * four])]
        second += values[np.uint32(items[4 * four + 1])]
        third += values[np.uint32(items[4 * four + 2])]
        fourth += values[np.uint32(items[4 * four + 3])]
    for cell in range(len(items) // 4 * 4, len(items)):
        first += values[items[cell]]
    return first + second + third + fourth


@kernel
def list_sums(lists: Lists, values: NDArray[np.float64]) -> NDArray[np.float64]:
    """`list_sum` for every list."""
    sums = np.empty(len(lists.starts) - 1)
    for index in range(len(sums)):
        sums[index] = list_sum(lists, index, values)
    return sums


@kernel
def largest(values: NDArray[np.float64], count: int) -> NDArray[np.int32]:
    """The indices of the `count` largest values, largest first, and the earlier first among equals."""
    best, held = np.empty(min(count, len(values)) + 1, np.int32), 0
    for index in range(len(values)):
        place = held
        while place and values[best[place - 1]] < values[index]:
            best[place] = best[place - 1]
            place -= 1
        best[place], held = index, min(held + 1, len(best) - 1)
    return best[:held]
