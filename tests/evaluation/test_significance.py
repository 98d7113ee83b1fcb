import numpy as np
import pytest
from scipy import stats

from gpboolean.evaluation.significance import Difference, paired_difference
from gpboolean.utils.errors import InputError
from gpboolean.validation.splits import folds

SPLITS = folds([0, 1] * 1000, 5, 0)


def test_corrected_interval_worked_out_on_paper():
    # Gaps of 1 to 5 points: mean 3, variance 2.5, and 2.5 * (1/5 + 1/4) = 1.125. t(4) is 2.7764.
    difference = paired_difference([0.81, 0.82, 0.83, 0.84, 0.85], [0.8] * 5, SPLITS)
    assert difference.mean == pytest.approx(0.03)
    assert difference.high - difference.mean == pytest.approx(0.027764 * 1.125**0.5, rel=1e-4)
    assert difference.real and difference.p_value < 0.05


def test_repeating_does_not_shrink_the_interval_to_nothing():
    gaps = np.array([-0.01, 0.02, 0.0, 0.015, -0.005])
    assert stats.ttest_1samp(np.tile(gaps, 100), 0).pvalue < 1e-6
    assert not paired_difference(np.tile(0.8 + gaps, (100, 1)), np.full((100, 5), 0.8), SPLITS * 100).real


def test_tiny_folds_that_agree_by_luck_prove_nothing():
    assert not paired_difference([0.75] * 5, [0.5] * 5, folds([0, 1] * 10, 5, 0)).real


def test_equal_methods_do_not_differ():
    scores = [0.7, 0.8, 0.9, 0.8, 0.7]
    difference = paired_difference(scores, scores, SPLITS)
    assert (difference.mean, difference.p_value, difference.real) == (0, 1, False)


def test_a_difference_without_variance_is_certain():
    assert Difference.from_t_test(0.0, 0.0, 9) == Difference(0, 0, 0, p_value=1)
    assert Difference.from_t_test(0.5, 0.0, 9) == Difference(0.5, 0.5, 0.5, p_value=0)


@pytest.mark.parametrize(("first", "second"), [([0.5], [0.6]), ([0.5, 0.6], [0.5, 0.6, 0.7])])
def test_unpaired_scores_are_refused(first, second):
    with pytest.raises(InputError, match="at least two"):
        paired_difference(first, second, SPLITS)
