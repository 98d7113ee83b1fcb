"""How the library tells of a user's mistake, and of things that a user should know."""

import sys
import warnings
from collections.abc import Iterable
from difflib import get_close_matches

_MAX_LISTED = 12
# This package, and those that stand between it and the user's line in a pipeline, a search or a decorator.
_NOT_THE_CALLER = frozenset({"gpboolean", "gplearn", "sklearn", "joblib", "contextlib"})


class InputError(ValueError):
    """A mistake in the data or the options. The message names the cause and the fix."""


class NothingFoundError(InputError):
    """The documents gave a search nothing to learn from."""


class Notice(UserWarning):
    """Something that the user should know, which does not stop the work."""


def notify(message: str) -> None:
    """Raise a `Notice` as a warning at the user's own line; the command line prints it on standard error."""
    frame, level = sys._getframe(), 1
    while frame.f_back and str(frame.f_globals.get("__name__")).partition(".")[0] in _NOT_THE_CALLER:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, Notice, stacklevel=level)


def parameter(name: str, value: str | float | None = None) -> str:
    """Name a parameter in a message, alone or with a value. The command line shows it as the flag that sets it."""
    return f"`{name}`" if value is None else f"`{name}={value!r}`"


def listing(values: Iterable[object]) -> str:
    """Quote values for a message, cutting a long list short."""
    quoted = [repr(value) for value in values]
    more = len(quoted) - _MAX_LISTED
    return ", ".join(quoted[:_MAX_LISTED]) + (f" and {more} more" if more > 0 else "")


def unknown(what: str, value: object, choices: Iterable[object]) -> InputError:
    """The error for a value that is not among the choices, with the nearest one as a hint."""
    choices = list(choices)
    close = get_close_matches(str(value), [str(choice) for choice in choices], n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"Unknown {what} {value!r}.{hint} Choose from {listing(choices)}.")


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 rule" or "2,000 documents"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
