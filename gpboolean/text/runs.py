"""Cutting texts at ASCII white space and numbering the runs, with no Python object for a run seen before."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from gpboolean.text.lookup import hashed, slots_for

#: The number of the run that closes each text.
END = 0

# UTF-8 has neither the byte FE, which marks the end of a text, nor FF, which pads a run to the length of a key.
_END_MARK = b"\xfe"
_KEY_BYTES = 16
_PADDING = np.frombuffer(b"".join((b"\0" * n).ljust(_KEY_BYTES, b"\xff") for n in range(_KEY_BYTES + 1)), np.uint64)
_HEAD_PADDING, _TAIL_PADDING = _PADDING[::2].copy(), _PADDING[1::2].copy()
_TAIL_FACTOR = np.uint64(0xBF58476D1CE4E5B9)


class RunNumbers(dict[bytes, int]):
    """Numbers each distinct run, and tells `on_new` of each as it gets the next number.

    A table in front of the dictionary holds short runs by their exact bytes. Those that are too long for it, or whose
    slot another run took first, are looked up one by one.
    """

    def __init__(self, on_new: Callable[[str], None]) -> None:
        super().__init__({_END_MARK: END})
        self._on_new = on_new
        self._empty_table()

    def __missing__(self, run: bytes) -> int:
        self._on_new(run.decode("utf-8", "surrogatepass"))
        self[run] = number = len(self)
        return number

    def read(self, texts: Iterable[str]) -> NDArray[np.int32]:
        """The numbers of the texts' runs, each text closed by `END`."""
        encoded = (text.encode("utf-8", "surrogatepass") for text in texts)
        raw = b" " + (b" %b " % _END_MARK).join([*encoded, b" " * _KEY_BYTES])
        starts, ends = _bounds(raw)
        sizes = np.minimum(ends - starts, _KEY_BYTES)
        words = np.ndarray(len(raw) - 7, np.uint64, raw, strides=1)
        heads, tails = words[starts] | _HEAD_PADDING.take(sizes), words[starts + 8] | _TAIL_PADDING.take(sizes)
        slots = self._slots(heads, tails)
        numbers = self._numbers.take(slots)
        known = (self._heads.take(slots) == heads) & (self._tails.take(slots) == tails) & (sizes < _KEY_BYTES)
        missed = np.flatnonzero(~known)
        numbers[missed] = [self[raw[a:b]] for a, b in zip(starts[missed].tolist(), ends[missed].tolist(), strict=True)]
        short = missed[sizes[missed] < _KEY_BYTES]
        self._remember(heads[short], tails[short], numbers[short])
        return numbers

    def _slots(self, heads: NDArray[np.uint64], tails: NDArray[np.uint64]) -> NDArray[np.int64]:
        return hashed(heads + (heads >> np.uint64(32)) + tails * _TAIL_FACTOR, len(self._numbers))

    def _empty_table(self) -> None:
        """No key has a tail of zero, since a short run is always padded."""
        size = slots_for(len(self))
        self._heads, self._tails = np.zeros((2, size), np.uint64)
        self._numbers = np.zeros(size, np.int32)

    def _remember(self, heads: NDArray[np.uint64], tails: NDArray[np.uint64], numbers: NDArray[np.int32]) -> None:
        if slots_for(len(self)) > len(self._numbers):
            held = np.flatnonzero(self._tails)
            earlier = self._heads[held], self._tails[held], self._numbers[held]
            self._empty_table()
            self._remember(*earlier)
        slots = self._slots(heads, tails)
        # Of the runs that want a slot, the first to occur gets it: that tends to be the commonest.
        slots, first = np.unique(slots, return_index=True)
        free = self._tails[slots] == 0
        slots, first = slots[free], first[free]
        self._heads[slots], self._tails[slots], self._numbers[slots] = heads[first], tails[first], numbers[first]


def _bounds(raw: bytes) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where each run starts and ends, in bytes that start and end with a space."""
    codes = np.frombuffer(raw, np.uint8)
    blank = (codes == ord(" ")) | (codes - np.uint8(ord("\t")) <= ord("\r") - ord("\t"))
    edges = np.flatnonzero(blank[1:] != blank[:-1])
    return edges[::2] + 1, edges[1::2] + 1
