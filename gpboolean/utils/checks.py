"""Checks of parameters, of input, and that an extra is installed."""

from collections.abc import Collection, Iterable
from importlib import import_module
from math import inf
from numbers import Integral, Real
from types import ModuleType
from typing import Any

from gpboolean.utils.errors import InputError, unknown


def check_integer(name: str, value: Any, lowest: int, highest: float = inf) -> None:
    """Refuse a value that is not a whole number in the range."""
    _check(name, value, Integral, "a whole number", lowest, highest)


def check_number(name: str, value: Any, lowest: float, highest: float = inf) -> None:
    """Refuse a value that is not a finite number in the range."""
    _check(name, value, Real, "a number", lowest, highest)


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    """Refuse a value that is not one of the choices."""
    if not isinstance(value, str) or value not in choices:
        raise unknown(name, value, choices)


def _check(name: str, value: Any, kind: type, noun: str, lowest: float, highest: float) -> None:
    number: Any = value
    if isinstance(value, bool) or not isinstance(value, kind) or not lowest <= number <= highest or number == inf:
        span = f"of at least {lowest:,}" if highest == inf else f"from {lowest:,} to {highest:,}"
        raise InputError(f"`{name}` must be {noun} {span}, not {value!r}.")


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import a module that comes with an extra, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs {module.partition('.')[0]}, which is not installed. "
            f'In your clone of gpboolean, run: pip install ".[{extra}]"'
        ) from error


def as_texts(texts: Iterable[str]) -> list[str]:
    """The documents as a list of strings, or an error that says what they are instead."""
    if isinstance(texts, str | bytes):
        raise InputError("Expected a list of texts, but got a single one. Wrap it in a list: [text].")
    if len(getattr(texts, "shape", "1")) != 1:
        raise InputError("Expected a list of texts, but got a table. Pass its text column, such as frame['text'].")
    texts = texts if isinstance(texts, list) else list(texts)
    if not all(issubclass(kind, str) for kind in set(map(type, texts))):
        index, value = next((index, text) for index, text in enumerate(texts) if not isinstance(text, str))
        raise InputError(f"Document {index} is {value!r:.40}, not text. Drop it, or replace it with an empty string.")
    return texts
