"""The --set option, which passes any parameter to a search's transformer."""

import argparse
import ast
from collections.abc import Callable, Iterable
from typing import Any

# These are worked out from the data, so a value would be wrong or lost.
_REFUSED = {"target": "--target", "class_weight": "--class-weight", "feature_names": "the terms of DATA"}
_WORDS = {"true": True, "false": False, "none": None}


def add_set_argument(add: Callable[..., Any]) -> None:
    """Add the option."""
    summary = "any parameter of the search's transformer, such as tournament_size=20 or function_set=and,or; repeatable"
    add("--set", type=_setting, action="append", metavar="NAME=VALUE", help=summary)


def search_params(settings: Iterable[tuple[str, Any]] | None) -> dict[str, Any] | None:
    """Return the option's values as parameters, of which the last of a name counts."""
    return dict(settings) if settings else None


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not (name and value):
        raise argparse.ArgumentTypeError(f"write NAME=VALUE, such as tournament_size=20, not {text!r}")
    name = name.replace("-", "_")
    if name in _REFUSED:
        raise argparse.ArgumentTypeError(f"{name} comes from {_REFUSED[name]}")
    items = tuple(_literal(item.strip()) for item in value.strip("()[]").split(",") if item.strip())
    return name, items[0] if len(items) == 1 and name != "function_set" else items


def _literal(text: str) -> Any:
    try:
        return _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return text
