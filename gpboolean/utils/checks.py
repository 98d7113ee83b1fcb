"""Validation of parameters and input texts, and imports of optional dependencies."""

from collections.abc import Collection, Iterable
from importlib import import_module
from math import inf
from numbers import Integral, Real
from types import ModuleType
from typing import Any

from gpboolean.utils.errors import InputError, unknown


def check_integer(name: str, value: Any, lowest: int, highest: float = inf) -> None:
    """Raise an `InputError` unless the parameter is an integer from `lowest` to `highest`, inclusive."""
    _check_range(name, value, Integral, "a whole number", lowest, highest)


def check_number(name: str, value: Any, lowest: float, highest: float = inf) -> None:
    """Raise an `InputError` unless the parameter is a finite number from `lowest` to `highest`, inclusive."""
    _check_range(name, value, Real, "a number", lowest, highest)


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    """Raise an `InputError` unless the value is one of the choices."""
    if not isinstance(value, str) or value not in choices:
        raise unknown(name, value, choices)


def _check_range(name: str, value: Any, kind: type, noun: str, lowest: float, highest: float) -> None:
    has_type = isinstance(value, kind) and not isinstance(value, bool)
    if has_type and lowest <= value <= highest and value != inf:
        return
    bounds = f"of at least {lowest:,}" if highest == inf else f"from {lowest:,} to {highest:,}"
    raise InputError(f"`{name}` must be {noun} {bounds}, not {value!r}.")


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or raise an `InputError` that names the extra to install."""
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise InputError(
            f"{purpose} needs {package}, which is not installed. "
            f'In your clone of gpboolean, run: pip install ".[{extra}]"'
        ) from error


def as_texts(texts: Iterable[str]) -> list[str]:
    """Return the documents as a list of strings, or raise an `InputError` that says what they are instead."""
    if isinstance(texts, str | bytes):
        raise InputError("Expected a list of texts, but got a single one. Wrap it in a list: [text].")
    if hasattr(texts, "shape") and len(texts.shape) != 1:
        raise InputError("Expected a list of texts, but got a table. Pass its text column, such as frame['text'].")
    if not isinstance(texts, list):
        texts = list(texts)
    # Collecting the types first is faster than testing every document.
    if all(issubclass(kind, str) for kind in set(map(type, texts))):
        return texts
    index = next(index for index, text in enumerate(texts) if not isinstance(text, str))
    value = texts[index]
    raise InputError(f"Document {index} is {value!r:.40}, not text. Drop it, or replace it with an empty string.")
