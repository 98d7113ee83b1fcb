"""Progress on standard error: bars on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from rich.progress import BarColumn, Progress, ProgressColumn, TaskID, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column

from gpboolean.report.terminal import console
from gpboolean.utils.printable import printable
from gpboolean.utils.progress import watch

_SECONDS_BETWEEN_LINES = 10
_BAR_WIDTH = 16


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show the stages of the work inside the ``with`` block."""
    if not sys.stderr.isatty():
        lines = _Lines()
        with watch(lines):
            yield
        lines.close()
        return
    bars = Progress(*_columns(), console=console(stderr=True), transient=True, redirect_stdout=False)
    with bars, watch(_Bars(bars)):
        yield


def _columns() -> list[ProgressColumn]:
    """Where room is short the stage's name wraps, and the rest stays whole."""
    return [
        TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold")),
        BarColumn(_BAR_WIDTH, table_column=Column(no_wrap=True)),
        TaskProgressColumn(table_column=Column(no_wrap=True)),
        TimeElapsedColumn(table_column=Column(no_wrap=True)),
    ]


class _Bars:
    """One bar for each stage under way."""

    def __init__(self, bars: Progress) -> None:
        self._bars = bars
        self._tasks: dict[str, TaskID] = {}
        self._lock = Lock()

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        with self._lock:
            if stage not in self._tasks:
                self._tasks[stage] = self._bars.add_task(printable(stage), total=total)
            self._bars.update(self._tasks[stage], completed=done, total=total)
            if done == total:
                self._bars.remove_task(self._tasks.pop(stage))


class _Lines:
    """A line now and then during long work, and one at once for a wait of unknown length.

    A stage that was mentioned gets a last line too, and a quick one gets none at all. A wait is told of once,
    even if it comes back later, or with a remark in brackets after its name.
    """

    def __init__(self) -> None:
        self._last = time.monotonic()
        self._counting: list[str] = []
        # Whether each wait is over. Compiling starts anew for every kernel, so its end waits for the next line.
        self._waits: dict[str, bool] = {}
        self._told: set[str] = set()
        self._lock = Lock()

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        with self._lock:
            wait = stage.partition(" (")[0]
            if wait in self._waits:
                self._waits[wait] = done == total
            elif total is None and wait not in self._told:
                self._say(f"{wait}...")
                self._waits[wait] = False
                self._told.add(wait)
            elif total is None:
                return
            elif done >= total and stage in self._counting:
                self._counting.remove(stage)
                self._say(f"{stage}: done")
            elif 0 < done < total and time.monotonic() - self._last > _SECONDS_BETWEEN_LINES:
                self._counting += [] if stage in self._counting else [stage]
                self._say(f"{stage}: {100 * done // total}%")

    def close(self) -> None:
        """End what is still open. A stage that has not come to its end by now was cut short."""
        with self._lock:
            self._end_waits()
            for stage in [*self._waits, *self._counting]:
                self._say(f"{stage}: stopped")

    def _end_waits(self) -> None:
        for stage in [stage for stage, over in self._waits.items() if over]:
            del self._waits[stage]
            print(printable(f"{stage}: done"), file=sys.stderr)

    def _say(self, line: str) -> None:
        self._end_waits()
        self._last = time.monotonic()
        print(printable(line), file=sys.stderr)
