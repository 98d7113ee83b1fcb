"""How long work tells of its progress, and learns that it should stop."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

Callback = Callable[[str, int, int | None], None]
Item = TypeVar("Item")

#: The stage of numba's work, and the first word of the stage that gives a model its rules.
COMPILING, EVOLVING = "Compiling, on first use only", "Evolving"


@dataclass
class Deadline:
    """The moment at which searches hand in the best that they have. It can be sent to other machines."""

    at: float = float("inf")

    @classmethod
    def after(cls, seconds: float | None) -> "Deadline":
        """The deadline that many seconds from now; None is no limit."""
        return cls() if seconds is None else cls(time.time() + seconds)

    def expire(self) -> None:
        """Bring the deadline forward to now."""
        self.at = 0.0

    @property
    def passed(self) -> bool:
        """Whether the time is up."""
        return time.time() >= self.at


# Kept in the context and not in the estimators, which must stay cloneable and picklable.
_callback: ContextVar[Callback | None] = ContextVar("callback", default=None)
_deadline: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


@contextmanager
def watch(callback: Callback | None) -> Iterator[None]:
    """Follow the progress of all gpboolean work inside the ``with`` block.

    Parameters
    ----------
    callback : callable or None
        Called as ``callback(stage, done, total)``; `total` is None where it is not known. None silences the block.
    """
    token = _callback.set(callback)
    try:
        yield
    finally:
        _callback.reset(token)


class Relay:
    """Carries the watcher in force into worker threads. Sent to another process, it carries none."""

    def __init__(self, carry: bool = True) -> None:
        self._callback = _callback.get() if carry else None

    def __reduce__(self) -> tuple[type, tuple[bool]]:
        return Relay, (False,)

    def __call__(self, function: Callable[..., Item], *arguments: object) -> Item:
        with watch(self._callback):
            return function(*arguments)


def advance(stage: str, done: int, total: int | None) -> None:
    """Tell whoever is watching how far a stage has come."""
    if (callback := _callback.get()) is not None:
        callback(stage, done, total)


def tracked(stage: str, items: Iterable[Item], total: int) -> Iterator[Item]:
    """Yield the items, counting each as a step of the stage."""
    advance(stage, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        advance(stage, done, total)


@contextmanager
def stop_at(deadline: Deadline) -> Iterator[Deadline]:
    """Make the searches inside the block heed `deadline`, or an enclosing one if that comes no later."""
    outer = _deadline.get()
    chosen = outer if outer is not None and outer.at <= deadline.at else deadline
    token = _deadline.set(chosen)
    try:
        yield chosen
    finally:
        _deadline.reset(token)


def current_deadline() -> Deadline:
    """The deadline in force."""
    return _deadline.get() or Deadline()
