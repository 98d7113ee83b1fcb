from functools import partial

import numpy as np
import pytest

from common.figures import gain_curves, plot_gains, plot_tree
from common.publication import BEST_FITNESS, evolved_models
from gpboolean.evaluation.harness import cross_validate, plan


def test_figure_3_draws_each_fold_and_the_two_levels(task):
    method = partial(evolved_models, fitnesses=[BEST_FITNESS], population_size=40, generations=3)
    curves = gain_curves(cross_validate(task, plan(task, 2, [0, 1]), method))
    lines = plot_gains(curves).axes[0].lines
    assert all(any(np.array_equal(line.get_ydata(), 100 * gains) for line in lines) for gains in curves.gains)
    levels = {line.get_label(): line.get_ydata()[0] for line in lines}
    assert levels["oracle"] == pytest.approx(100 * curves.gains.max(axis=1).mean())
    assert levels["tuned"] <= levels["oracle"]


def test_a_drawn_tree_keeps_words_as_text(tmp_path):
    figure = plot_tree([("AND", 2), (r"$\nosuch$", 0), ("XOR", 2), ("b", 0), ("c", 0)])
    figure.savefig(tmp_path / "tree.png")
    places = {text.get_text(): text.get_position() for text in figure.axes[0].texts}
    assert places == {"AND": (0.75, 0), r"$\nosuch$": (0, -1), "XOR": (1.5, -1), "b": (1, -2), "c": (2, -2)}
