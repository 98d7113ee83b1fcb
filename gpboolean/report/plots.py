"""Pictures for the commands. They are drawn without pyplot, so they need no display."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from gpboolean.model.records import GenerationStatistics
from gpboolean.utils.checks import require

#: Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE = "#0072b2"
ORANGE = "#d55e00"
GREEN = "#009e73"


def new_figure(width: float, height: float) -> Any:
    """Return an empty figure of that size in inches."""
    return require("matplotlib.figure", "plot", "A plot").Figure((width, height), layout="constrained")


def to_picture(figure: Any, format: str) -> bytes:
    """Return the bytes of a figure's file."""
    picture = io.BytesIO()
    figure.savefig(picture, format=format, dpi=150)
    return picture.getvalue()


def plot_histories(histories: Mapping[str, Sequence[GenerationStatistics]]) -> Any:
    """Draw the fitness and the tree size by generation, with up to three searches on the same axes."""
    figure = new_figure(9, 3.8)
    titles = {"fitness": "fitness, by each search's own measure" if len(histories) > 1 else "fitness", "size": "nodes"}
    for axes, (quantity, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        for (name, history), colour in zip(histories.items(), (BLUE, ORANGE, GREEN), strict=False):
            for which, style in (("best", "-"), ("mean", "--")):
                values = [getattr(row, f"{which}_{quantity}") for row in history]
                axes.plot(values, style, marker=".", color=colour, label=f"{name}: {which}")
        axes.set(xlabel="generation", ylabel=title)
        axes.locator_params("x", integer=True)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure
