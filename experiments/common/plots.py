"""The style of the scripts' figures. They are drawn without pyplot, so they need no display."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

from common.script import Options, output_path
from gpboolean.report import plots
from gpboolean.utils.printable import printable

#: matplotlib is imported only to draw, so that --help works without it.
Figure = Any

BLUE = plots.BLUE
ORANGE = plots.ORANGE
GREEN = plots.GREEN
GREY = "#999999"


def new_figure(
    width: float, height: float, *, n_panels: int = 1, n_rows: int = 1, sharey: bool = False
) -> tuple[Figure, list[Any]]:
    """Return a figure of that size in inches, and its panels, which fill the rows one after another."""
    figure = plots.new_figure(width, height)
    grid = figure.subplots(n_rows, ceil(n_panels / n_rows), squeeze=False, sharey=sharey)
    panels = list(grid.flat)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    for unused in panels[n_panels:]:
        unused.remove()
    return figure, panels[:n_panels]


def save_figure(options: Options, name: str, figure: Figure) -> None:
    """Write a figure to the output folder, as PNG."""
    figure.savefig(output_path(options, name, "png"), dpi=110)


def label_rows(axes: Any, names: Sequence[str]) -> range:
    """Label a panel's rows from the top down, and return their y positions."""
    positions = range(len(names))
    axes.set_yticks(positions, [printable(name) for name in names], parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(axis="y", color="#eeeeee")
    axes.set_axisbelow(True)
    return positions


def draw_bars(axes: Any, values: Sequence[float], value_format: str) -> None:
    """Draw a horizontal bar in each row, with its value at its end."""
    bars = axes.barh(range(len(values)), values, height=0.6, color=BLUE)
    axes.bar_label(bars, fmt=value_format, padding=3)
    axes.grid(False)
    axes.margins(x=0.18)


def plot_bars(
    quantities: Mapping[str, Mapping[str, float]], value_format: str = "{:.1f}", scale: str = "linear"
) -> Figure:
    """Plot a panel of named bars for each quantity."""
    n_bars = max(len(values) for values in quantities.values())
    figure, panels = new_figure(max(7, 4 * len(quantities)), 1.2 + 0.4 * n_bars, n_panels=len(quantities))
    for axes, (quantity, values) in zip(panels, quantities.items(), strict=True):
        label_rows(axes, list(values))
        draw_bars(axes, list(values.values()), value_format)
        axes.set(xscale=scale, xlabel=quantity)
    return figure
