"""What the time limit and Ctrl-C do to a command that learns a model."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gpboolean.cli.data import tell
from gpboolean.support.errors import notify
from gpboolean.support.progress import COMPILING, EVOLVING, Callback, Deadline, Relay, advance, stop_at


class Interrupts:
    """Lets the time limit or Ctrl-C end the searches, so that the best model so far can be saved to `output`."""

    def __init__(self, time_limit: float | None, output: str | None) -> None:
        self._deadline, self._output = Deadline.after(time_limit), output
        self._pressed = self._begun = self._compiled = self._has_rules = self._first_was_late = False

    @contextmanager
    def heeded(self) -> Iterator[None]:
        """A block that runs to its end after Ctrl-C, and then raises `KeyboardInterrupt`. A second one cannot wait."""
        in_main_thread = threading.current_thread() is threading.main_thread()
        before = signal.signal(signal.SIGINT, self._wind_up) if in_main_thread else None
        try:
            with stop_at(self._deadline):
                yield
        finally:
            if before is not None:
                signal.signal(signal.SIGINT, before)
        if self._pressed:
            raise KeyboardInterrupt
        if self._first_was_late:
            notify(
                "The time was up before the first rule was finished. Reading the words, and compiling on first use, "
                "count against the limit. Raise --time-limit."
            )

    def follower(self) -> Callback:
        """A watcher that learns how far the search has come, and passes everything on to the one in force."""
        relay = Relay()

        def follow(stage: str, done: int, total: int | None) -> None:
            self._compiled |= stage == COMPILING
            self._begun |= stage.startswith(EVOLVING)
            if done and stage.startswith(EVOLVING) and not self._has_rules:
                self._has_rules, self._first_was_late = True, self._deadline.passed
            relay(advance, stage, done, total)

        return follow

    def _wind_up(self, *_: object) -> None:
        self._pressed = True
        self._deadline.expire()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if self._has_rules or (self._begun and not self._compiled):
            tell("Stopping, to keep the best model so far. Press Ctrl-C again to discard it.")
        elif self._output is not None and not Path(self._output).exists():
            tell("Stopping as soon as there is a rule to save. Press Ctrl-C again to stop now, with no model.")
        else:  # A model of one rule is not worth the wait, nor the file that it would replace.
            tell("Stopped before the first rule." + (f" {self._output} is as it was." if self._output else ""))
            raise KeyboardInterrupt
