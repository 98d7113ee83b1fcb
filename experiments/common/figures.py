"""The publication's Figure 1, an evolved tree, and Figure 3, the gain by generation."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

from rich.console import Group

from common.plots import BLUE, GREEN, GREY, ORANGE, Figure, new_figure
from common.publication import BEST_FITNESS, UNIGRAMS, Tree, model_name, oracle_accuracy, tuned_accuracy
from gpboolean.evaluation.harness import Results
from gpboolean.report.comparison import format_points, titled
from gpboolean.report.terminal import table
from gpboolean.utils.arrays import Floats
from gpboolean.utils.printable import printable

MODEL = model_name(BEST_FITNESS, with_words=True)


@dataclass(frozen=True)
class GainCurves:
    """The data of Figure 3. A gain is an accuracy minus that of the same fold's unigram SVM.

    Attributes
    ----------
    gains : ndarray of shape (folds, generations)
        The gain of each generation's features.
    tuned_generations : list of int
        Each fold's tuned generation.
    tuned, oracle : float
        The mean gain at the tuned generations, and at the oracle's.
    """

    gains: Floats
    tuned_generations: list[int]
    tuned: float
    oracle: float


def example_tree(results: Results) -> Tree:
    """Return the first fold's fittest feature that has both AND and XOR, or its fittest if none has."""
    trees = results.facts(MODEL, "trees")[0]
    for tree in trees:
        if ("AND", 2) in tree and ("XOR", 2) in tree:
            return tree
    return trees[0]


def gain_curves(results: Results) -> GainCurves:
    """Compute the data of Figure 3."""
    baseline = results.accuracy(UNIGRAMS)
    return GainCurves(
        gains=results.accuracy(MODEL) - baseline[:, None],
        tuned_generations=results.facts(MODEL, "tuned"),
        tuned=float((tuned_accuracy(results, MODEL) - baseline).mean()),
        oracle=float((oracle_accuracy(results, MODEL) - baseline).mean()),
    )


def plot_tree(tree: Tree) -> Figure:
    """Plot Figure 1."""
    n_leaves = sum(arity == 0 for _, arity in tree)
    figure, (axes,) = new_figure(max(3, 1.1 * n_leaves), 3.5)
    _draw_subtree(axes, iter(tree), free_columns=count(), depth=0)
    axes.set_xlim(-0.6, n_leaves - 0.4)
    axes.margins(y=0.1)
    axes.set_axis_off()
    return figure


def _draw_subtree(axes: Any, nodes: Iterator[tuple[str, int]], free_columns: Iterator[int], depth: int) -> float:
    """Draw the next subtree, and return the x position of its root."""
    name, arity = next(nodes)
    children = [_draw_subtree(axes, nodes, free_columns, depth + 1) for _ in range(arity)]
    x = sum(children) / arity if children else next(free_columns)
    for child in children:
        axes.plot([x, child], [-depth, -depth - 1], color=GREY)
    box = {"boxstyle": "round,pad=0.35", "facecolor": BLUE if children else "white", "edgecolor": BLUE}
    colour = "white" if children else "black"
    axes.text(x, -depth, printable(name), ha="center", va="center", color=colour, bbox=box, parse_math=False)
    return x


def plot_gains(curves: GainCurves) -> Figure:
    """Plot Figure 3."""
    figure, (axes,) = new_figure(8, 4.5)
    gains = 100 * curves.gains
    n_folds, n_generations = gains.shape
    tuned_gains = gains[range(n_folds), curves.tuned_generations]
    axes.axhline(0, color="black", linewidth=0.8)
    fold_lines = axes.plot(gains.T, color=GREY, linewidth=1)
    fold_lines[0].set_label("each fold")
    axes.plot(curves.tuned_generations, tuned_gains, "o", color=GREEN, label="its tuned generation")
    axes.plot(gains.mean(axis=0), color=BLUE, linewidth=2.5, label="mean")
    axes.axhline(100 * curves.tuned, color=GREEN, linestyle="--", label="tuned")
    axes.axhline(100 * curves.oracle, color=ORANGE, linestyle=":", linewidth=2, label="oracle")
    axes.set(xlabel="generation", ylabel="gain over unigrams, points", xticks=range(n_generations))
    axes.set_title("GP+CH with unigrams, on the test folds")
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    return figure


def gain_table(curves: GainCurves) -> Group:
    """Tabulate Figure 3."""
    grid = table("generation", "mean", "lowest", "highest", "folds tuned to it", left=0)
    for generation, gains in enumerate(curves.gains.T):
        grid.add_row(
            str(generation),
            format_points(gains.mean()),
            format_points(gains.min()),
            format_points(gains.max()),
            str(curves.tuned_generations.count(generation)),
        )
    levels = f"Tuned: {format_points(curves.tuned)}. Oracle: {format_points(curves.oracle)}."
    return titled("GP+CH with unigrams: gain over the unigrams alone, in points", grid, levels)
