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
    """Return a bar's columns. Where room is short the stage's name wraps, and the rest stays whole."""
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
    """A line now and then during a counted stage, and one at once for a wait.

    A stage that was mentioned gets a last line too, and a quick one gets none at all. A wait is mentioned once,
    even if it comes back later.
    """

    def __init__(self) -> None:
        self._last_line_time = time.monotonic()
        self._open_counts: list[str] = []
        # Whether each wait is over. Compiling starts anew for every kernel, so its end is held until the next line.
        self._open_waits: dict[str, bool] = {}
        self._known_waits: set[str] = set()
        self._lock = Lock()

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        with self._lock:
            if total is None or stage in self._known_waits:
                self._on_wait(stage, is_over=done == total)
            else:
                self._on_count(stage, done, total)

    def close(self) -> None:
        """End the stages that are still open. One that has not finished by now was cut short."""
        with self._lock:
            self._end_waits()
            for stage in [*self._open_waits, *self._open_counts]:
                self._say(f"{stage}: stopped")

    def _on_wait(self, stage: str, is_over: bool) -> None:
        if stage not in self._known_waits:
            self._say(f"{stage}...")
            self._known_waits.add(stage)
            self._open_waits[stage] = False
        elif stage in self._open_waits:
            self._open_waits[stage] = is_over

    def _on_count(self, stage: str, done: int, total: int) -> None:
        line_is_due = time.monotonic() - self._last_line_time > _SECONDS_BETWEEN_LINES
        if done >= total and stage in self._open_counts:
            self._open_counts.remove(stage)
            self._say(f"{stage}: done")
        elif 0 < done < total and line_is_due:
            if stage not in self._open_counts:
                self._open_counts.append(stage)
            self._say(f"{stage}: {100 * done // total}%")

    def _end_waits(self) -> None:
        for stage, is_over in list(self._open_waits.items()):
            if is_over:
                del self._open_waits[stage]
                print(printable(f"{stage}: done"), file=sys.stderr)

    def _say(self, line: str) -> None:
        self._end_waits()
        self._last_line_time = time.monotonic()
        print(printable(line), file=sys.stderr)
