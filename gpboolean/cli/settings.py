"""The --set option, which passes any parameter to a search's transformer."""

import argparse
import ast
from collections.abc import Callable
from typing import Any

from gpboolean.utils.errors import InputError

# These are worked out from the data, so a value would be wrong or lost.
_REFUSED = {"target": "--target", "class_weight": "--class-weight", "feature_names": "the terms of DATA"}
_OPTIONS = {
    "n_components": "rules",
    "max_terms": "max_terms",
    "metric": "fitness",
    "population_size": "population",
    "generations": "generations",
}
_WORDS = {"none": None} | dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)


def add_set_argument(add: Callable[..., Any]) -> None:
    """Add the option."""
    summary = "any parameter of the search's transformer, such as tournament_size=20 or function_set=and,or; repeatable"
    add("--set", type=_setting, action="append", metavar="NAME=VALUE", help=summary)


def search_params(arguments: argparse.Namespace) -> dict[str, Any] | None:
    """Return the option's values as parameters, of which the last of a name counts."""
    settings = dict(arguments.set or ())
    for name, option in _OPTIONS.items():
        if name in settings and getattr(arguments, option, None) is not None:
            raise InputError(f"--set {name} and --{option.replace('_', '-')} set the same thing. Give only one.")
    return settings or None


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
