"""How kernels are compiled and cached."""

import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

import numba
from numba.core import event

from gpboolean.utils.progress import COMPILING, advance
from gpboolean.validation import metrics

# Serial kernels that release the GIL run under any joblib back end; `prange` does not survive forks or threads.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
_UNCOUNTED: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, **_OPTIONS}

# numba's cache watches only a kernel's own file, but kernels take in functions from the others.
_SOURCES = [
    *(file for name in ("gp", "search") for file in sorted((Path(__file__).parents[1] / name).rglob("*.py"))),
    Path(metrics.__file__),
]
_EDITION = f"{crc32(b''.join(source.read_bytes() for source in _SOURCES)):08x}"


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and cache it on disk where that is possible."""
    function.__qualname__ += f"_{_EDITION}"  # The cache's files go by this name.
    try:
        return _cached(function)
    except RuntimeError:  # Neither the install folder nor the home folder is writable.
        return _cached_in(_private_folder(), function)


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that allocates nothing, into the kernels that call it. Python must never call it.

    Without reference counts its calls are free, and without an entry from Python it compiles twice as fast.
    """
    return numba.njit(forceinline=True, **_UNCOUNTED)(function)


def internal(function: Callable[..., Any]) -> Any:
    """A large `helper`, which is called and not copied into each caller."""
    return numba.njit(**_UNCOUNTED)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Paste a function into the helpers that call it: a helper cannot return a slice of an array, but this can."""
    return numba.njit(inline="always", **_OPTIONS)(function)


def _cached(function: Callable[..., Any]) -> Any:
    """A cache only saves time, but numba would end the work if the disk that holds it is full."""
    compiled: Any = numba.njit(cache=True, **_OPTIONS)(function)
    if (cache := getattr(compiled, "_cache", None)) is not None:
        save = cache.save_overload

        def save_if_possible(*arguments: Any) -> None:
            with suppress(OSError):
                save(*arguments)

        cache.save_overload = save_if_possible
    return compiled


def _private_folder() -> Path | None:
    """A temporary folder that no other user can write to, since the cache holds machine code."""
    try:
        folder = Path(tempfile.gettempdir()) / f"gpboolean-{os.getuid()}"
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
    except (OSError, AttributeError):
        return None
    return folder if status.st_uid == os.getuid() and status.st_mode == stat.S_IFDIR | 0o700 else None


def _cached_in(folder: Path | None, function: Callable[..., Any]) -> Any:
    config: Any = numba.config
    setting, config.CACHE_DIR = config.CACHE_DIR, str(folder or "")
    try:
        return _cached(function)
    except RuntimeError:
        return numba.njit(**_OPTIONS)(function)
    finally:
        config.CACHE_DIR = setting


class _Announcer(event.Listener):
    """Reports compiling as a stage. numba sends these events only when its cache has no answer."""

    depth = 0

    def on_start(self, compiling: Any) -> None:
        self.depth += 1
        if self.depth == 1 and compiling.data["dispatcher"].py_func.__module__.startswith("gpboolean."):
            advance(COMPILING, 0, None)

    def on_end(self, compiling: Any) -> None:
        self.depth -= 1
        if self.depth == 0 and compiling.data["dispatcher"].py_func.__module__.startswith("gpboolean."):
            advance(COMPILING, 1, 1)


event.register("numba:compile", _Announcer())
