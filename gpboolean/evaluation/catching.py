"""Catching the warnings of one thread, while other threads catch theirs.

``warnings.catch_warnings`` changes the whole process, so tasks that overlap on one worker would undo each other's.
Here they share one such block, which the first to start opens and the last to finish closes.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Lock, get_ident
from typing import Any

from gpboolean.utils.errors import Notice

#: The category and the message of each warning.
Caught = list[tuple[type[Warning], str]]

_lock = Lock()
_shared_block = ExitStack()
_by_thread: dict[int, Caught] = {}


@contextmanager
def catch_in_thread() -> Iterator[Caught]:
    """Gather this thread's warnings in a list, in place of showing them. Blocks in one thread may not nest."""
    with _lock:
        if not _by_thread:
            _shared_block.enter_context(warnings.catch_warnings(action="always", category=Notice))
            warnings.showwarning = partial(_keep_or_show, warnings.showwarning)
        caught = _by_thread[get_ident()] = []
    try:
        yield caught
    finally:
        with _lock:
            del _by_thread[get_ident()]
            if not _by_thread:
                _shared_block.close()


def _keep_or_show(show: Callable[..., None], message: Warning | str, category: type[Warning], *place: Any) -> None:
    if (caught := _by_thread.get(get_ident())) is None:
        show(message, category, *place)
    else:
        caught.append((category, str(message)))
