"""The two numba decorators: `kernel` for functions that Python calls, and `subroutine` for those that kernels call."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from zlib import crc32

import numba

# Serial kernels that release the GIL run under any joblib back end; `prange` does not survive forks or threads.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
_SUBROUTINE_OPTIONS: dict[str, Any] = _OPTIONS | {
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "forceinline": True,
}


def _source_checksum() -> str:
    """Return a checksum of all the files that hold compiled code."""
    package = Path(__file__).parents[1]
    files = [*package.glob("gp/*.py"), *package.glob("search/**/*.py"), package / "validation" / "metrics.py"]
    sources = b"".join(file.read_bytes() for file in sorted(files))
    return f"{crc32(sources):08x}"


_CHECKSUM = _source_checksum()


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and cache it on disk."""
    # numba watches only a kernel's own file, though it takes in code from others. Its cache goes by this name.
    function.__qualname__ += f"_{_CHECKSUM}"
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # No cache folder is writable.
        return numba.njit(**_OPTIONS)(function)


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code calls. It cannot allocate or return an array.

    Calling it from Python crashes the process.

    Without reference counts its calls are free, and without an entry from Python it compiles twice as fast.
    """
    return numba.njit(**_SUBROUTINE_OPTIONS)(function)
