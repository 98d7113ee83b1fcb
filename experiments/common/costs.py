"""The CPU time and the memory that a piece of work takes."""

import ctypes
import gc
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")

_PROCESS = Path("/proc/self")
_RESET_PEAK = "5"


class Cost(NamedTuple):
    """CPU seconds, and how far the process's resident memory rose at its peak; the latter only on Linux."""

    seconds: float
    megabytes: float | None


def measure(work: Callable[[], Result]) -> tuple[Result, Cost]:
    """Do the work. Nothing else should be running in this process."""
    before = _reset_peak()
    start = time.process_time()
    result = work()
    seconds = time.process_time() - start
    return result, Cost(seconds, None if before is None else _peak() - before)


def _reset_peak() -> float | None:
    """tracemalloc would be portable, but it slows gplearn severalfold, and so spoils the time."""
    gc.collect()
    with suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)  # Or memory that earlier work freed would be used again unseen.
    try:
        (_PROCESS / "clear_refs").write_text(_RESET_PEAK)
        return _peak()
    except (OSError, IndexError):
        return None


def _peak() -> float:
    return int(re.findall(r"VmHWM:\s+(\d+) kB", (_PROCESS / "status").read_text())[0]) * 1024 / 1e6
