"""What the time limit and Ctrl-C do to a command that learns a model."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gpboolean.cli.notices import tell
from gpboolean.utils.deadline import Deadline, stop_at
from gpboolean.utils.errors import notify
from gpboolean.utils.progress import COMPILING, Relay, SearchStage, advance, watch


class Interrupts:
    """Lets the time limit or Ctrl-C end the searches, so that the best model so far can be saved to `output`."""

    def __init__(self, time_limit: float | None, output: str | None) -> None:
        self._deadline, self._output = Deadline.after(time_limit), output
        self._pressed = self._given_up = False
        self._begun = self._compiled = self._has_rules = self._first_was_late = False

    @contextmanager
    def heeded(self) -> Iterator[None]:
        """A block that runs to its end after Ctrl-C, and then raises `KeyboardInterrupt`. A second one cannot wait."""
        in_main_thread = threading.current_thread() is threading.main_thread()
        before = signal.signal(signal.SIGINT, self._on_ctrl_c) if in_main_thread else None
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

    @contextmanager
    def learning(self) -> Iterator[None]:
        """The part of that block whose progress shows whether there is anything to keep yet.

        LLVM calls back into Python as it compiles. A `KeyboardInterrupt` raised there is printed and dropped, and may
        leave an error in its place, so it is raised again here.
        """
        relay, complain = Relay(), sys.unraisablehook

        def follow(stage: str, done: int, total: int | None) -> None:
            self._note(stage, done)
            relay(advance, stage, done, total)

        def complain_of_others(dropped: Any) -> None:
            if not self._given_up:
                complain(dropped)

        sys.unraisablehook = complain_of_others
        try:
            with watch(follow):
                yield
        finally:
            sys.unraisablehook = complain
            if self._given_up:
                raise KeyboardInterrupt

    def _note(self, stage: str, done: int) -> None:
        self._compiled |= stage == COMPILING
        self._begun |= isinstance(stage, SearchStage)
        if done and isinstance(stage, SearchStage) and not self._has_rules:
            self._has_rules, self._first_was_late = True, self._deadline.passed

    def _on_ctrl_c(self, *_: object) -> None:
        again, self._pressed = self._pressed, True
        self._deadline.expire()
        if not again and (self._has_rules or (self._begun and not self._compiled)):
            tell("Stopping, to keep the best model so far. Press Ctrl-C again to discard it.")
        elif not again and self._output is not None and not Path(self._output).exists():
            tell("Stopping as soon as there is a rule to save. Press Ctrl-C again to stop now, with no model.")
        else:
            if not again:  # A model of one rule is not worth the wait, nor the file that it would replace.
                tell("Stopped before the first rule." + (f" {self._output} is as it was." if self._output else ""))
            self._given_up = True
            raise KeyboardInterrupt
