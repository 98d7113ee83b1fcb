"""Accuracy against the size of the model."""

from collections.abc import Mapping, Sequence

from common.plots import BLUE, GREY, ORANGE, new_figure, save
from gpboolean.utils.files import PathLike
from gpboolean.utils.printable import printable

_COLUMNS = 3
_TICKS = [first * 10**power for power in range(6) for first in (1, 3)]
_COLOURS = (BLUE, ORANGE, GREY)


def draw_sizes(curves: Mapping[str, Mapping[str, Sequence[tuple[float, float]]]], path: PathLike) -> None:
    """A panel for each set, with a line through each kind of model's (terms, score) points. One point is a level."""
    rows = -(-len(curves) // _COLUMNS)
    figure, panels = new_figure(len(curves), 3.6 * min(_COLUMNS, len(curves)), 3 * rows, rows)
    for axes, (name, kinds) in zip(panels, curves.items(), strict=True):
        axes.set(xscale="log", xlabel="terms", ylabel="score, %")
        axes.set_title(printable(name), parse_math=False)
        for (kind, points), colour in zip(kinds.items(), _COLOURS, strict=False):
            if len(points) == 1:
                axes.axhline(points[0][1], color=colour, linestyle="--", label=kind)
            else:
                axes.plot(*zip(*sorted(points), strict=True), "o-", color=colour, label=kind)
        axes.minorticks_off()
        low, high = axes.get_xlim()
        ticks = [tick for tick in _TICKS if low <= tick <= high]
        axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(_COLOURS), frameon=False)
    save(figure, path)
