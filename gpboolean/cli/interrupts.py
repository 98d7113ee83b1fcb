"""What the time limit and Ctrl-C do to a command that learns a model."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from gpboolean.cli.messages import tell
from gpboolean.utils.deadline import Deadline, stop_at
from gpboolean.utils.errors import notify
from gpboolean.utils.progress import COMPILING, SearchStage, announce_compiling, current_watcher, watch


class Interrupts:
    """Lets the time limit or Ctrl-C end the searches, so that the best model so far can be saved.

    Parameters
    ----------
    time_limit : float or None
        Seconds from now.
    output : str or None
        Where the model will be saved. A file that is there already is not replaced after a very early Ctrl-C.
    """

    def __init__(self, time_limit: float | None, output: str | None) -> None:
        self._deadline = Deadline.after(time_limit)
        self._output = output
        self._pressed = False
        self._aborted = False
        self._had_to_compile = False
        self._search_started = False
        self._has_rule = False
        self._first_rule_was_late = False

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """Let the block finish after Ctrl-C, and then raise `KeyboardInterrupt`. A second Ctrl-C raises at once."""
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
        if self._first_rule_was_late:
            notify(
                "The time was up before the first rule was finished. Reading the words, and compiling on first use, "
                "count against the limit. Raise --time-limit."
            )

    @contextmanager
    def learning(self) -> Iterator[None]:
        """Follow the progress of the block, to know whether there is a rule to keep, and announce any compiling.

        LLVM calls back into Python as it compiles. A `KeyboardInterrupt` raised there is printed and dropped, and may
        leave an error in its place, so it is raised again here.
        """
        report = current_watcher()
        previous_hook = sys.unraisablehook

        def follow(stage: str, done: int, total: int | None) -> None:
            self._note_progress(stage, done)
            report(stage, done, total)

        def hook(unraisable: Any) -> None:
            if not self._aborted:
                previous_hook(unraisable)

        sys.unraisablehook = hook
        try:
            with watch(follow), announce_compiling():
                yield
        finally:
            sys.unraisablehook = previous_hook
            if self._aborted:
                raise KeyboardInterrupt

    def _note_progress(self, stage: str, done: int) -> None:
        if stage == COMPILING:
            self._had_to_compile = True
        if isinstance(stage, SearchStage):
            self._search_started = True
            if done and not self._has_rule:
                self._has_rule = True
                self._first_rule_was_late = self._deadline.passed

    def _on_ctrl_c(self, *_: object) -> None:
        self._deadline.expire()
        if self._pressed:
            self._abort()
        self._pressed = True
        rule_is_near = self._search_started and not self._had_to_compile
        if self._has_rule or rule_is_near:
            tell("Stopping, to keep the best model so far. Press Ctrl-C again to discard it.")
        elif self._output is None:
            tell("Stopped before the first rule.")
            self._abort()
        elif Path(self._output).exists():
            # A model of one rule is not worth the file that it would replace.
            tell(f"Stopped before the first rule. {self._output} is as it was.")
            self._abort()
        else:
            tell("Stopping as soon as there is a rule to save. Press Ctrl-C again to stop now, with no model.")

    def _abort(self) -> NoReturn:
        self._aborted = True
        raise KeyboardInterrupt
