import numpy as np
import pytest
from sklearn.metrics import f1_score

from accuracy import SVM, plot_sizes
from common.scores import Estimate, bootstrap_scores, estimate
from gpboolean.validation.metrics import wilson_interval


def test_scores_and_intervals_agree_with_the_plain_ones():
    y_true, predicted = np.random.default_rng(0).integers(0, 3, (2, 900)).tolist()
    accuracy = estimate(bootstrap_scores(y_true, [predicted], macro_f1=False, seed=0))
    f1 = estimate(bootstrap_scores(y_true, [predicted], macro_f1=True, seed=0))
    hits = np.equal(y_true, predicted).sum()
    assert accuracy.mean == pytest.approx(hits / 9)
    assert (accuracy.low, accuracy.high) == pytest.approx(100 * np.array(wilson_interval(hits, 900)), abs=0.4)
    assert f1.mean == pytest.approx(100 * f1_score(y_true, predicted, average="macro"))


def test_sizes_are_drawn_whatever_a_set_is_called(tmp_path):
    points = {"rules 0.1": (10, 70), "rules 1": (100, 80), "χ² 1": (30, 75), SVM: (5000, 85)}
    rows = {title: {"terms": terms, "score": Estimate(score, 0, 100)} for title, (terms, score) in points.items()}
    plot_sizes({r"$\nosuch$": rows}).savefig(tmp_path / "sizes.png")
    assert (tmp_path / "sizes.png").read_bytes().startswith(b"\x89PNG")
