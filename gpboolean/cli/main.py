"""The entry point: pick the command, and turn a user's mistake into one message."""

import argparse
import io
import os
import signal
import sys
import textwrap
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import Any, NoReturn

from gpboolean.cli.messages import tell, with_flags
from gpboolean.cli.scheduler import on_scheduler
from gpboolean.utils.errors import InputError, Notice, notify

# Each is a module here with `add_arguments` and `run`. They import the library inside `run`, to keep --help quick.
COMMANDS = (
    "concepts",
    "fit",
    "query",
    "match",
    "report",
    "predict",
    "count",
    "sample",
    "shares",
    "evaluate",
    "diff",
    "compare",
    "explain",
    "inspect",
    "export",
)

USER_ERROR = 2
INTERRUPTED = 130
CLOSED_PIPE = 141


class _StoreOnce(argparse.Action):
    """Keeps an option's last value, as argparse does, but says so where that drops an earlier one."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, value: Any, flag: str | None = None
    ) -> None:
        given = vars(namespace).setdefault("given_options", set())
        earlier = getattr(namespace, self.dest)
        if self.dest in given and value != earlier:
            notify(f"{flag} takes one value, and was given more than once: {value!r} replaces {earlier!r}.")
        given.add(self.dest)
        setattr(namespace, self.dest, value)


class _ShortUsage(argparse.HelpFormatter):
    """Gives the usage in a line, and the options' bare names below it. With their values they would fill a screen."""

    _flags: Sequence[str] = ()

    def add_usage(self, usage: Any, actions: Any, groups: Any, prefix: str | None = None) -> None:
        needed = [action for action in actions if action.required or not action.option_strings]
        shown = (action for action in actions if action not in needed and action.help != argparse.SUPPRESS)
        self._flags = [flag for action in shown for flag in action.option_strings]
        super().add_usage(usage, [argparse.Action(["options"], "options", nargs=0), *needed], (), prefix)

    def format_help(self) -> str:
        index = textwrap.fill(
            " ".join(self._flags), 78, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
        )
        return super().format_help().replace("\n\n", f"\n{index}\n\n", 1)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=_ShortUsage, **settings)
        self.register("action", None, _StoreOnce)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[:1].upper()}{message[1:]}. See '{self.prog} --help'.")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print("gpboolean", version("gpboolean"))
        parser.exit()


def _build_parser(names: Sequence[str]) -> argparse.ArgumentParser:
    """Return the parser of a command line that has these commands."""
    parser = _Parser(
        prog="gpboolean",
        description="Learn a few readable boolean word rules from labelled text.",
        epilog="To try it on the bundled corpus: gpboolean concepts movie-reviews",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog=parser.prog)
    for name in names:
        module = import_module(f"gpboolean.cli.{name}")
        summary = module.__doc__ or ""
        command = commands.add_parser(name, help=summary.splitlines()[0], description=summary, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    return run_as_command(lambda: _run(sys.argv[1:] if argv is None else argv))


def run_as_command(work: Callable[[], None]) -> int:
    """Do some work with its notices and a user's mistakes as plain messages, and return the exit status."""
    _set_encodings()
    try:
        with warnings.catch_warnings(), _unwinding_on_sigterm():
            warnings.simplefilter("default", Notice)
            warnings.showwarning = _show_warning
            work()
        sys.stdout.flush()
    except InputError as error:
        _tell("error", error)
        return USER_ERROR
    except KeyboardInterrupt:
        return INTERRUPTED
    except MemoryError:
        _tell("error", "There is not enough memory. Try fewer documents or labels, or `n_jobs=1`.")
        return USER_ERROR
    except BrokenPipeError:
        # Python flushes standard output once more as it exits, and would complain of the closed pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CLOSED_PIPE
    except OSError as error:
        _tell("error", f"{error.filename or 'Input or output failed'}: {error.strerror or error}.")
        return USER_ERROR
    return 0


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """Let a request to end, or a closed terminal, remove temporary files and stop workers on the way out."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in numbers if is_main and signal.getsignal(number) is signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _set_encodings() -> None:
    """Write results to a file or a pipe as UTF-8. In a narrower encoding, escapes would change a rule's meaning."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(errors="backslashreplace")


def _run(argv: Sequence[str]) -> None:
    named = [name for name in argv[:1] if name in COMMANDS]
    parser = _build_parser(named or COMMANDS)  # A command does not wait for the other commands' imports.
    arguments, unrecognized = parser.parse_known_args(argv)
    if unrecognized:  # argparse would point to the top help, which lists no command's options.
        command = " ".join([parser.prog, *named])
        raise InputError(f"Unrecognized arguments: {' '.join(unrecognized)}. See '{command} --help'.")
    if "run" in arguments:
        scheduler = getattr(arguments, "scheduler", None)
        with nullcontext() if scheduler is None else on_scheduler(scheduler):
            arguments.run(arguments)
    else:
        parser.print_help()


def _show_warning(message: object, category: type, *_: object, **__: object) -> None:
    _tell("note" if issubclass(category, Notice) else "warning", message)


def _tell(kind: str, message: object) -> None:
    for line in with_flags(f"{kind}: {message}").split("\n"):
        tell(line)
