"""Reporting the progress of long work to a watcher.

Work is reported in named stages. A counted stage has a total. A wait has none, and ends with the step 1 of 1.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Callback = Callable[[str, int, int | None], None]
Item = TypeVar("Item")

COMPILING = "Compiling, on first use only"


class SearchStage(str):
    """The name of a fit's main search. Once this stage has advanced, stopping the fit still gives a model."""


# Kept in the context and not in the estimators, which must stay cloneable and picklable.
_callback: ContextVar[Callback | None] = ContextVar("callback", default=None)
_announcing: ContextVar[bool] = ContextVar("announcing", default=False)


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


def current_watcher() -> Callback:
    """Return the callback in force, or one that does nothing."""
    callback = _callback.get()
    return _ignore if callback is None else callback


def _ignore(stage: str, done: int, total: int | None) -> None:
    pass


def advance(stage: str, done: int, total: int | None) -> None:
    """Tell the watcher how far a stage has come."""
    current_watcher()(stage, done, total)


def tracked(stage: str, items: Iterable[Item], total: int) -> Iterator[Item]:
    """Yield the items, counting each as a step of the stage."""
    advance(stage, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        advance(stage, done, total)


def annotate_stages(remark: str) -> AbstractContextManager[None]:
    """Report each counted stage of the block to the enclosing watcher as ``"stage (remark)"``.

    A `SearchStage` stays one. A wait, such as compiling, keeps its name.
    """
    report = current_watcher()

    def annotate(stage: str, done: int, total: int | None) -> None:
        report(type(stage)(f"{stage} ({remark})"), done, total)

    return _divert_counts(annotate)


def hide_counts() -> AbstractContextManager[None]:
    """Report only the waits of the block to the enclosing watcher."""
    return _divert_counts(_ignore)


def _divert_counts(callback: Callback) -> AbstractContextManager[None]:
    """Send the counted stages of the block to `callback`, and the waits to the enclosing watcher."""
    report = current_watcher()
    waits: set[str] = set()

    def route(stage: str, done: int, total: int | None) -> None:
        if total is None:
            waits.add(stage)
        receiver = report if stage in waits else callback
        receiver(stage, done, total)

    return watch(route)


@contextmanager
def announce_compiling() -> Iterator[None]:
    """Report the wait `COMPILING` whenever numba compiles one of this package's kernels during the block.

    This imports numba. `gpboolean.utils.parallel.Workers` does the same in the processes that run the block's tasks.
    """
    from numba.core import event

    class Listener(event.Listener):
        """numba sends these events only when its cache has no answer, and for one thread at a time."""

        outermost = None

        def on_start(self, compiling: Any) -> None:
            dispatcher = compiling.data["dispatcher"]
            # A generated function has no module.
            if self.outermost is None and str(dispatcher.__module__).startswith("gpboolean."):
                self.outermost = dispatcher
                advance(COMPILING, 0, None)

        def on_end(self, compiling: Any) -> None:
            if compiling.data["dispatcher"] is self.outermost:
                self.outermost = None
                advance(COMPILING, 1, 1)

    token = _announcing.set(True)
    try:
        with event.install_listener("numba:compile", Listener()):
            yield
    finally:
        _announcing.reset(token)


def is_announcing() -> bool:
    """Return whether `announce_compiling` is in force."""
    return _announcing.get()
