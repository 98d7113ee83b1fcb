import numpy as np
import pytest
from common.benchmark import Trial, estimate, resampled_scores
from sklearn.metrics import f1_score

from gpboolean.validation.metrics import wilson_interval


def test_scores_and_intervals_agree_with_the_plain_ones():
    truth, guessed = np.random.default_rng(0).integers(0, 3, (2, 900)).tolist()
    accuracy, f1 = (estimate(resampled_scores(truth, [Trial(guessed)], macro, 0)) for macro in (False, True))
    hits = np.equal(truth, guessed).sum()
    assert accuracy.mean == pytest.approx(hits / 9)
    assert (accuracy.low, accuracy.high) == pytest.approx(100 * np.array(wilson_interval(hits, 900)), abs=0.4)
    assert f1.mean == pytest.approx(100 * f1_score(truth, guessed, average="macro"))
