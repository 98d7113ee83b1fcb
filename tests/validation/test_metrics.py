import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from gpboolean.validation.calibration import fit_stacking
from gpboolean.validation.metrics import calibration_error, score, wilson_interval


def test_scores_agree_with_scikit_learn():
    truth, predicted = np.random.default_rng(0).integers(0, 4, (2, 200)).tolist()
    scores = score(truth, predicted)
    assert scores.accuracy == metrics.accuracy_score(truth, predicted)
    assert scores.macro_f1 == pytest.approx(metrics.f1_score(truth, predicted, average="macro"))
    assert [row.recall for row in scores.labels] == pytest.approx(metrics.recall_score(truth, predicted, average=None))


def test_no_answer_counts_as_wrong():
    scores = score(["a", "b"], ["a", None])
    assert (scores.accuracy, scores.answered) == (0.5, 0.5)


def test_wilson_interval_agrees_with_scipy():
    assert wilson_interval(7, 20) == pytest.approx(tuple(stats.binomtest(7, 20).proportion_ci(method="wilson")))


def test_calibration_error():
    assert calibration_error([0.9, 0.9, 0.6, 0.6], [1, 1, 0, 1]) == pytest.approx(0.1)


def test_fit_stacking_recovers_the_true_scale_and_drops_noise():
    random = np.random.default_rng(0)
    signal, noise = random.normal(size=(2, 5000, 3))
    y = (2 * signal + random.gumbel(size=signal.shape)).argmax(axis=1)
    assert fit_stacking([signal, noise], y, np.ones(len(y)))[0] == pytest.approx([2, 0], abs=0.1)
