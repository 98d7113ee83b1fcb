"""How long work tells of its progress."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Callback = Callable[[str, int, int | None], None]
Item = TypeVar("Item")

COMPILING = "Compiling, on first use only"


class SearchStage(str):
    """The name of a stage whose first step leaves the fit with a rule to keep, should it be stopped."""


# Kept in the context and not in the estimators, which must stay cloneable and picklable.
_callback: ContextVar[Callback | None] = ContextVar("callback", default=None)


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


@contextmanager
def annotate_stages(remark: str) -> Iterator[None]:
    """Report each counted stage of the block to the enclosing watcher as ``"stage (remark)"``.

    A `SearchStage` stays one. A stage of unknown length, such as compiling, keeps its name.
    """
    report = current_watcher()
    uncounted: set[str] = set()

    def annotate(stage: str, done: int, total: int | None) -> None:
        if total is None:
            uncounted.add(stage)
        if stage not in uncounted:
            stage = type(stage)(f"{stage} ({remark})")
        report(stage, done, total)

    with watch(annotate):
        yield


def current_watcher() -> Callback:
    """Return the callback in force, or one that does nothing."""
    callback = _callback.get()
    return _ignore if callback is None else callback


def _ignore(stage: str, done: int, total: int | None) -> None:
    pass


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
