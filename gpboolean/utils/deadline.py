"""How a search learns that it should stop.

The deadline is held in a context variable, never in an argument or an estimator, which must stay cloneable and
picklable. `gpboolean.utils.parallel.Workers` carries it into threads, processes and Dask workers.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Self

#: How often a deadline and progress pass between a caller and its tasks in other processes.
POLL_SECONDS = 0.2


@dataclass
class Deadline:
    """The moment at which searches stop and return their best result so far.

    Parameters
    ----------
    at : float
        In seconds, as `time.time` gives them.
    is_stopped : callable, optional
        Returns True if the search should stop before then.
    """

    at: float = float("inf")
    is_stopped: Callable[[], bool] | None = None

    @classmethod
    def after(cls, seconds: float | None) -> Self:
        """Make the deadline that many seconds from now; None is no limit."""
        return cls() if seconds is None else cls(time.time() + seconds)

    def halfway(self) -> "Deadline":
        """Return the deadline of a step that must leave half of the remaining time to the next."""
        return Deadline((time.time() + self.at) / 2, is_stopped=lambda: self.passed)

    def expire(self) -> None:
        """Bring the deadline forward to now."""
        self.at = 0.0

    @property
    def passed(self) -> bool:
        """Whether the time is up."""
        if time.time() >= self.at:
            return True
        return self.is_stopped is not None and self.is_stopped()


_deadline: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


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
    """Return the deadline in force."""
    return _deadline.get() or Deadline()


def out_of_time() -> bool:
    """Return whether the deadline in force has passed."""
    return current_deadline().passed
