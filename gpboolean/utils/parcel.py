"""Data that is packed for another machine, and arrives as the kernels like it."""

import pickle
from threading import Lock
from typing import Any

import cloudpickle
import numpy as np

_CACHE_LINE = 64


class Parcel:
    """A pickled value whose arrays come out writable and aligned to a cache line.

    Dask's own transport can leave them read-only or unaligned. To numba those are other types, for which every kernel
    would be compiled again.
    """

    _opening = Lock()

    def __init__(self, value: Any) -> None:
        buffers: list[pickle.PickleBuffer] = []
        self._pickled: bytes = cloudpickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        self._buffers = [buffer.raw().tobytes() for buffer in buffers]

    def open(self) -> Any:
        """The value. It is unpacked once, however many threads ask."""
        with self._opening:
            if self._pickled:
                self._value = pickle.loads(self._pickled, buffers=map(_aligned, self._buffers))
                self._pickled, self._buffers = b"", []
        return self._value


def _aligned(data: bytes) -> Any:
    memory = np.empty(len(data) + _CACHE_LINE, np.uint8)
    place = memory[-memory.ctypes.data % _CACHE_LINE :][: len(data)]
    place[:] = np.frombuffer(data, np.uint8)
    return place
