"""The numba decorators: two for functions that Python calls, and two for those that only compiled code calls.

LLVM optimises a function again in each function that calls it, so the time to compile grows with the depth of the
calls. It grows too with the reference counting that any function needs which allocates an array.

In inner loops an index is cast to an unsigned type, which spares numba its check for negative ones.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

import numba
from numba.core.caching import FunctionCache

# Serial kernels that release the GIL run under any joblib back end; `prange` does not survive forks or threads.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_WITHOUT_ALLOCATION: dict[str, Any] = _OPTIONS | {"_nrt": False}


def _source_checksum() -> str:
    """Return a checksum of all the files that hold compiled code."""
    package = Path(__file__).parents[1]
    files = [*package.glob("gp/*.py"), *package.glob("search/**/*.py"), package / "validation" / "metrics.py"]
    sources = b"".join(file.read_bytes() for file in sorted(files))
    return f"{crc32(sources):08x}"


_CHECKSUM = _source_checksum()


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and cache it on disk. It cannot allocate or return an array."""
    return _cached(function, _WITHOUT_ALLOCATION)


def allocating_kernel(function: Callable[..., Any]) -> Any:
    """Compile a `kernel` that may allocate and return arrays."""
    return _cached(function, _OPTIONS)


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code calls. It cannot allocate or return an array.

    Calling it from Python crashes the process. Without that entry it compiles twice as fast.
    """
    options: dict[str, Any] = _WITHOUT_ALLOCATION | {"no_cpython_wrapper": True, "forceinline": True}
    return numba.njit(**options)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a function only as part of its caller. This is the cheapest way for one that is called in one place."""
    return numba.njit(inline="always")(function)


def _cached(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    # numba watches only a kernel's own file, though it takes in code from others. Its cache goes by this name.
    function.__qualname__ += f"_{_CHECKSUM}"
    dispatcher = numba.njit(**options)(function)
    with suppress(RuntimeError):  # No cache folder is writable.
        dispatcher._cache = _ForgivingCache(function)
    return dispatcher


class _ForgivingCache(FunctionCache):
    """numba's cache on disk, where a damaged file or a full disk costs only the time to compile."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # Unpickling fails in many ways.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)
