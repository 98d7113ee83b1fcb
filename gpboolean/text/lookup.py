"""Tables that answer a whole array of look-ups at once."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from gpboolean.utils.arrays import Indices

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_SLOTS_PER_KEY = 4
_EMPTY, _SHARED = -1, -2


def slots_for(count: int) -> int:
    """The size of a hash table in which few of that many keys collide."""
    return 1 << (_SLOTS_PER_KEY * count + 1).bit_length()


def hashed(keys: NDArray, slots: int) -> Indices:
    """The slot of each 64-bit key, in a table whose size comes from `slots_for`."""
    return (keys.view(np.uint64) * _GOLDEN >> np.uint64(65 - slots.bit_length())).view(np.int64)


class KeyIndex:
    """Finds the places of keys in a sorted array; several times faster than `numpy.searchsorted` alone."""

    def __init__(self, keys: Indices) -> None:
        self.keys = keys
        self._table = np.full(slots_for(len(keys)), _EMPTY, np.int32)
        slots = hashed(keys, len(self._table))
        self._table[slots] = np.arange(len(keys))
        self._table[slots[self._table[slots] != np.arange(len(keys))]] = _SHARED

    def find(self, wanted: Indices) -> tuple[NDArray, NDArray]:
        """The indices of those `wanted` that are keys, and the place of each among the keys."""
        places = self._table.take(hashed(wanted, len(self._table)))
        indices = np.flatnonzero(places != _EMPTY)
        places, wanted = places.take(indices).astype(np.int64), wanted.take(indices)
        shared = np.flatnonzero(places == _SHARED)
        places[shared] = np.minimum(np.searchsorted(self.keys, wanted[shared]), len(self.keys) - 1)
        found = np.flatnonzero(self.keys.take(places) == wanted)
        return indices.take(found), places.take(found)


class GrowingLists:
    """A list of whole numbers for each number from 0."""

    def __init__(self, lists: Iterable[Sequence[int]] = ()) -> None:
        self._new = list(lists)
        self._sizes, self._starts, self._items = np.zeros(0, np.int32), np.zeros(0, np.int64), np.zeros(0, np.int32)
        self._count = self._length = 0

    def append(self, items: Sequence[int]) -> None:
        """Add the list for the next number."""
        self._new.append(items)

    def joined(self, numbers: NDArray) -> tuple[NDArray[np.int32], Indices]:
        """The lists of `numbers` end to end, and where each ends."""
        self._take_in()
        sizes = self._sizes.take(numbers)
        ends = np.cumsum(sizes, dtype=np.int64)
        places = np.repeat(self._starts.take(numbers) + sizes - ends, sizes)
        return self._items.take(places + np.arange(len(places))), ends

    def gather(self, numbers: NDArray) -> tuple[Indices, NDArray[np.int32]]:
        """For lists that are mostly empty: the index in `numbers` that each item came from, and the items."""
        self._take_in()
        sizes = self._sizes.take(numbers)
        indices = np.flatnonzero(sizes > 0)
        return np.repeat(indices, sizes.take(indices)), self.joined(numbers.take(indices))[0]

    def _take_in(self) -> None:
        if not self._new:
            return
        sizes = np.fromiter(map(len, self._new), np.int32, len(self._new))
        items = np.fromiter(chain.from_iterable(self._new), np.int32)
        self._sizes = _written(self._sizes, self._count, sizes)
        self._starts = _written(self._starts, self._count, self._length + np.cumsum(sizes) - sizes)
        self._items = _written(self._items, self._length, items)
        self._count, self._length, self._new = self._count + len(sizes), self._length + len(items), []


def _written(array: NDArray, start: int, values: NDArray) -> NDArray:
    """The array with the values from `start` on, or a copy with room to spare if they do not fit."""
    if start + len(values) > len(array):
        array = np.concatenate([array[:start], np.zeros(start + len(values), array.dtype)])
    array[start : start + len(values)] = values
    return array
