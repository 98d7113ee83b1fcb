"""The library's exceptions and warnings, and helpers for their messages."""

import sys
import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from types import FrameType

_MAX_LISTED = 12
# A warning is attributed to the first frame outside these: pipelines, grid searches and decorators call us too.
_LIBRARY_PACKAGES = frozenset({"gpboolean", "gplearn", "sklearn", "joblib", "contextlib"})


class InputError(ValueError):
    """A mistake in the data or the options. The message names the cause and the fix."""


class NothingFoundError(InputError):
    """The documents hold no term or rule that a search could use."""


class Notice(UserWarning):
    """A warning about the data or the result, which does not stop the work."""


class ReportedNotice(Notice):
    """A notice that the report repeats among its warnings, so that one screen need not show both."""


class LabelNotice(ReportedNotice):
    """A doubt about the labels themselves, which a fit on a part of the documents has no need to repeat."""


def notify(message: str, category: type[Notice] = Notice) -> None:
    """Issue a `Notice`, attributed to the user's own line. The command line prints it on standard error."""
    frame = sys._getframe()
    stacklevel = 1
    while frame.f_back and _package_of(frame) in _LIBRARY_PACKAGES:
        frame = frame.f_back
        stacklevel += 1
    warnings.warn(message, category, stacklevel=stacklevel)


def _package_of(frame: FrameType) -> str:
    module = str(frame.f_globals.get("__name__"))
    return module.partition(".")[0]


def parameter(name: str, value: str | float | None = None) -> str:
    """Name a parameter in a message, alone or with a value. The command line shows it as the flag that sets it."""
    return f"`{name}`" if value is None else f"`{name}={value!r}`"


def listing(values: Iterable[object]) -> str:
    """Quote values for a message, cutting a long list short."""
    quoted = [repr(value) for value in values]
    shown = ", ".join(quoted[:_MAX_LISTED])
    n_hidden = len(quoted) - _MAX_LISTED
    return f"{shown} and {n_hidden} more" if n_hidden > 0 else shown


def unknown(what: str, value: object, choices: Iterable[object], *, lists_all: bool = False) -> InputError:
    """Return the error for a value that is not among the choices, with the nearest one as a hint."""
    choices = list(choices)
    close = get_close_matches(str(value), [str(choice) for choice in choices], n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    listed = ", ".join(map(repr, choices)) if lists_all else listing(choices)
    return InputError(f"Unknown {what} {value!r}.{hint} Choose from {listed}.")


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, such as "1 rule" or "2,000 documents"."""
    plural = "" if count == 1 else "s"
    return f"{count:,} {noun}{plural}"
