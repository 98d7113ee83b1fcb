"""The building blocks of all terminal output. Users' text goes through `plain`, so it is never markup."""

import errno
import json
import sys

from rich import box
from rich.console import Console, RenderableType
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from gpboolean.utils.printable import printable


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")


def console(*, stderr: bool = False) -> Console:
    """A console that reads no markup or emoji codes, and is 80 columns wide off a terminal."""
    on_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return _Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=None if on_terminal else 80)


def show(*parts: RenderableType) -> None:
    """Print results on standard output, with no spaces left at the ends of lines."""
    out = console()
    for part in parts:
        segments = []
        for line in out.render_lines(part, pad=False):
            while line and not line[-1].text.strip():
                line.pop()
            segments += [*line[:-1], *(Segment(last.text.rstrip(), last.style) for last in line[-1:]), Segment.line()]
        out.print(Segments(segments), end="")


def show_json(value: object) -> None:
    """Print a result as JSON. It is all ASCII, so no text in it can steer a terminal."""
    print(json.dumps(value, indent=1, allow_nan=False))


def plain(value: object, style: str = "") -> Text:
    """Any value as one line of literal text."""
    return Text(printable(value), style=style)


def table(*headers: object, left: int = 1) -> Table:
    """A table in the house style: the first `left` columns hold text, and the rest numbers."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, header in enumerate(headers):
        grid.add_column(plain(header), justify="left" if position < left else "right", overflow="fold")
    return grid


def percent(share: float | None, digits: int = 1) -> str:
    """A share as a percentage, or a dash where it is undefined."""
    return "-" if share is None else f"{100 * share:.{digits}f}%"


def interval(ends: tuple[float, float], digits: int = 1) -> str:
    """The ends of an interval of shares, in percent."""
    return " to ".join(f"{100 * end:.{digits}f}" for end in ends)
