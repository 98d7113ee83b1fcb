"""Letting long tasks of unequal length share fewer cores, so that no core idles while the last one runs."""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

#: A task keeps its core until it is this far ahead of one that waits. Each change of hands empties a core's cache.
_LEAD = 0.03

_offer: ContextVar[Callable[[float], None] | None] = ContextVar("offer", default=None)


def offer_turn(share_done: float) -> None:
    """Say how much of the running task is done, from 0 to 1, and wait if a task that is further behind needs the core.

    The caller must hold no lock. Outside `Turns.run` this does nothing.
    """
    if (offer := _offer.get()) is not None:
        offer(share_done)


class Turns:
    """Lets no more than `cores` of some numbered tasks run at once, given a thread more than that.

    The early tasks run straight through, in order. The last ``cores + 1`` take turns, so that they end together.
    """

    def __init__(self, cores: int, tasks: int) -> None:
        self._free, self._first_sharing = cores, tasks - cores - 1
        self._waiting: dict[int, float] = {}
        self._changed = threading.Condition()

    def run(self, number: int, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call the function as task `number`, once it has a core."""
        sharing = number >= self._first_sharing
        with self._changed:
            self._take(number, 0.0 if sharing else -1.0)
        token = _offer.set((lambda share: self._offer(number, share)) if sharing else None)
        try:
            return function(*arguments)
        finally:
            _offer.reset(token)
            with self._changed:
                self._give_up()

    def _offer(self, number: int, share: float) -> None:
        with self._changed:
            if not self._free and min(self._waiting.values(), default=1.0) < share - _LEAD:
                self._give_up()
                self._take(number, share)

    def _take(self, number: int, share: float) -> None:
        self._waiting[number] = share
        self._changed.wait_for(lambda: self._free and number == min(self._waiting, key=self._waiting.__getitem__))
        del self._waiting[number]
        self._free -= 1
        self._changed.notify_all()

    def _give_up(self) -> None:
        self._free += 1
        self._changed.notify_all()
