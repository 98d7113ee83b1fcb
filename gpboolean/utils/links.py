"""How a task stays in touch with its caller: it gets the shared data, tells of its progress, and hears when to stop."""

import json
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from gpboolean.utils.deadline import Deadline, current_deadline
from gpboolean.utils.progress import Relay, advance

#: The arguments of `advance`.
Step = tuple[str, int, int | None]


class Link:
    """The link to tasks in this process, and the pattern for the others. A link travels with every task.

    Tasks use `shared`, `stopped` and `tell`. The caller uses `exchange` several times a second, and then `close`.
    """

    def __init__(self, shared: tuple[Any, ...]) -> None:
        self._shared, self._deadline, self._relay, self._stop = shared, current_deadline(), Relay(), False

    def shared(self) -> tuple[Any, ...]:
        """The data that all the tasks share."""
        return self._shared

    def stopped(self) -> bool:
        """Whether the task should hand in what it has."""
        return self._stop or self._deadline.passed

    def tell(self, stage: str, done: int, total: int | None) -> None:
        """Pass a task's progress on to the caller."""
        self._relay(advance, stage, done, total)

    def exchange(self, stop: bool) -> list[Step]:
        """Say whether the tasks should stop, and collect the progress that has not been shown yet."""
        self._stop = stop
        return []

    def close(self) -> None:
        """Free what the link holds."""


class FolderLink(Link):
    """The link to other processes on this machine, through a temporary folder.

    A joblib back end whose workers cannot see the folder still heeds a time limit, by their own clocks.
    """

    def __init__(self, shared: tuple[Any, ...]) -> None:
        super().__init__(shared)
        self._folder, self._read = Path(tempfile.mkdtemp(prefix="gpboolean-")), 0

    def stopped(self) -> bool:
        return self._deadline.passed or (self._folder / "stop").exists()

    def tell(self, stage: str, done: int, total: int | None) -> None:
        with suppress(OSError), open(self._folder / "progress", "ab", buffering=0) as file:
            file.write(json.dumps([stage, done, total]).encode() + b"\n")

    def exchange(self, stop: bool) -> list[Step]:
        with suppress(OSError, ValueError):
            if stop:
                (self._folder / "stop").touch()
            with open(self._folder / "progress", "rb") as file:
                file.seek(self._read)
                lines = [line for line in file if line.endswith(b"\n")]
            self._read += sum(map(len, lines))
            return [tuple(json.loads(line)) for line in lines]
        return []

    def close(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


class LinkedDeadline(Deadline):
    """A task's view of its caller's deadline, which Ctrl-C can bring forward while the task runs."""

    def __init__(self, link: Link, passed: bool) -> None:
        super().__init__(0.0 if passed else float("inf"))
        self._link = link

    @property
    def passed(self) -> bool:
        """Whether the time is up."""
        return super().passed or self._link.stopped()
