"""The experiments' figures. They need matplotlib, and draw without pyplot, so no display is involved."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

from gpboolean.utils.checks import require
from gpboolean.utils.files import PathLike
from gpboolean.utils.printable import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from common.ladder import Step
    from common.tables import Curves, Row

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#999999"


def save(figure: "Figure", path: PathLike) -> None:
    """Write a figure in the format that the name ends in."""
    figure.savefig(path, dpi=110)


def accuracy_rows(tables: Mapping[str, Sequence["Row"]]) -> "Figure":
    """Each table's rows: our accuracy, the range over the seeds, and the published figure."""
    figure, panels = new_figure(len(tables), 11, 5)
    for axes, (title, rows) in zip(panels, tables.items(), strict=True):
        places = _name_rows(axes, [row.name for row in rows])
        lowest, highest = ([100 * end(row.seeds) for row in rows] for end in (min, max))
        axes.hlines(places, lowest, highest, color=BLUE, label="range of seeds")
        axes.plot([100 * row.accuracy for row in rows], places, "o", color=BLUE, label="ours")
        published = [None if row.published is None else 100 * row.published for row in rows]
        axes.plot(published, places, "D", color=ORANGE, fillstyle="none", label="published")
        axes.set(title=title, xlabel="accuracy, %")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def generations(curves: "Curves") -> "Figure":
    """The publication's Figure 3."""
    figure, (axes,) = new_figure(1, 8, 4.5)
    gains = 100 * curves.gains
    axes.axhline(0, color="black", linewidth=0.8)
    axes.plot(gains.T, color=GREY, linewidth=1)[0].set_label("each fold")
    chosen = [row[generation] for row, generation in zip(gains, curves.tuned_generations, strict=True)]
    axes.plot(curves.tuned_generations, chosen, "o", color=GREEN, label="its tuned generation")
    axes.plot(gains.mean(axis=0), color=BLUE, linewidth=2.5, label="mean")
    axes.axhline(100 * curves.tuned, color=GREEN, linestyle="--", label="tuned")
    axes.axhline(100 * curves.oracle, color=ORANGE, linestyle=":", linewidth=2, label="oracle")
    axes.set(xlabel="generation", ylabel="accuracy less unigrams', points", xticks=range(gains.shape[1]))
    axes.set_title("GP+CH with unigrams, on the test folds")
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    return figure


def tree(nodes: Sequence[tuple[str, int]]) -> "Figure":
    """The publication's Figure 1, from a prefix list of (name, number of operands)."""
    leaves = sum(not operands for _, operands in nodes)
    figure, (axes,) = new_figure(1, max(3, 1.1 * leaves), 3.5)
    _draw_subtree(axes, iter(nodes), count(), 0)
    axes.set_xlim(-0.6, leaves - 0.4)
    axes.margins(y=0.1)
    axes.set_axis_off()
    return figure


def ladder(steps: Sequence["Step"]) -> "Figure":
    """Each rung's accuracy alone, and its time."""
    figure, (accuracy, time) = new_figure(2, 9, 3.8, sharey=True)
    places = _name_rows(accuracy, [step.name for step in steps])
    for place, step in zip(places, steps, strict=True):
        folds = accuracy.plot([100 * share for share in step.alone_by_fold], [place] * step.folds, "|", color=GREY)
    means = accuracy.plot([100 * step.alone for step in steps], places, "o", color=BLUE)
    figure.legend([*folds, *means], ["a fold", "mean"], loc="outside upper center", ncols=2, frameon=False)
    accuracy.set_xlabel("accuracy of the features alone, %")
    _bars(time, [step.seconds for step in steps], "{:,.1f}")
    time.set(xscale="log", xlabel="CPU seconds for a fold")
    return figure


def bars(panels: Mapping[str, Mapping[str, float]], form: str = "{:.1f}", scale: str = "linear") -> "Figure":
    """A panel of labelled bars for each quantity."""
    height = 1.2 + 0.4 * max(map(len, panels.values()))
    figure, all_axes = new_figure(len(panels), max(7, 4 * len(panels)), height)
    for axes, (quantity, values) in zip(all_axes, panels.items(), strict=True):
        _name_rows(axes, list(values))
        _bars(axes, list(values.values()), form)
        axes.set(xscale=scale, xlabel=quantity)
    return figure


def new_figure(count: int, width: float, height: float, rows: int = 1, **options: Any) -> tuple["Figure", list[Any]]:
    """A figure in the house style, and its `count` panels, which fill the `rows` one after another."""
    figure = require("matplotlib.figure", "plot", "Drawing a figure").Figure((width, height), layout="constrained")
    panels = list(figure.subplots(rows, -(-count // rows), squeeze=False, **options).flat)
    for axes in panels[count:]:
        axes.remove()
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels[:count]


def _name_rows(axes: Any, names: Sequence[str]) -> range:
    axes.set_yticks(range(len(names)), map(printable, names), parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(axis="y", color="#eeeeee")
    axes.set_axisbelow(True)
    return range(len(names))


def _bars(axes: Any, values: Sequence[float], form: str) -> None:
    axes.bar_label(axes.barh(range(len(values)), values, height=0.6, color=BLUE), fmt=form, padding=3)
    axes.grid(False)
    axes.margins(x=0.18)


def _draw_subtree(axes: Any, nodes: Iterator[tuple[str, int]], leaves: Iterator[int], depth: int) -> float:
    """Leaves take the next free column, and an operator stands midway above its operands. Gives the root's place."""
    name, operands = next(nodes)
    below = [_draw_subtree(axes, nodes, leaves, depth + 1) for _ in range(operands)]
    place = sum(below) / operands if operands else next(leaves)
    for operand in below:
        axes.plot([place, operand], [-depth, -depth - 1], color=GREY)
    box = {"boxstyle": "round,pad=0.35", "facecolor": BLUE if operands else "white", "edgecolor": BLUE}
    colour = "white" if operands else "black"
    axes.text(place, -depth, printable(name), ha="center", va="center", color=colour, bbox=box, parse_math=False)
    return place
