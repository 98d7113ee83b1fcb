"""Rendering HTML templates, and the number formats that they share with the terminal."""

import re
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from gpboolean.utils.errors import counted
from gpboolean.utils.printable import printable

if TYPE_CHECKING:
    from jinja2 import Environment


def percent(share: float | None, digits: int = 1) -> str:
    """Format a share as a percentage, or as a dash where it is undefined."""
    return "-" if share is None else f"{100 * share:.{digits}f}%"


def interval(ends: tuple[float, float], digits: int = 1) -> str:
    """Format the ends of an interval of shares, in percent."""
    return " to ".join(f"{100 * end:.{digits}f}" for end in ends)


def signed(weight: float) -> str:
    """Format a weight or a score, with its sign."""
    return f"{weight:+.2f}"


def render(template: str, /, **context: Any) -> str:
    """Render a template, named as ``"report/page.html"`` for ``gpboolean/report/templates/page.html``.

    Every value is escaped and made `printable`, unless it is `markupsafe.Markup`.
    """
    return _environment().get_template(template).render(context)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FunctionLoader, StrictUndefined

    environment = Environment(
        loader=FunctionLoader(_read_unindented),
        autoescape=True,
        finalize=lambda value: value if hasattr(value, "__html__") else printable(value),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        percent=percent, interval=interval, signed=signed, counted=counted, thousands="{:,}".format
    )
    return environment


def read_template(template: str) -> str:
    """Read a file from a package's ``templates`` folder, named as for `render`."""
    package, name = template.split("/")
    return files("gpboolean").joinpath(package, "templates", name).read_text(encoding="utf-8")


def _read_unindented(template: str) -> str:
    # Indentation inside loops would be repeated all through the output.
    return re.sub(r"(?m)^ +", "", read_template(template))
