import sys
from functools import partial

import numpy as np
import pytest
from gplearn.genetic import SymbolicTransformer
from scipy import stats

from gpboolean.evaluation.harness import cross_validate, plan
from gplearn_defaults import STEPS, document_difference, measure_cost, step_models, summarise_step

SMALL = {"population_size": 100, "generations": 2}


def test_the_first_step_is_stock_gplearn(fold):
    theirs = SymbolicTransformer(random_state=fold.seed, **SMALL).fit(fold.words().train.toarray(), fold.train.y)
    assert list(map(str, STEPS[0].search(fold, **SMALL))) == list(map(str, theirs))


def test_the_steps_go_from_arithmetic_to_distinct_boolean_features(task):
    steps = [step for step in STEPS if not step.slow]
    results = cross_validate(task, plan(task, 3, [0])[:1], partial(step_models, steps=steps, **SMALL))
    rows = [summarise_step(results, step) for step in steps]
    assert [row.features for row in rows] == [10] + [30] * 7
    assert ["XOR(" in " ".join(row.examples) for row in rows] == [False] * 2 + [True] * 6
    assert rows[-1].distinct == 30
    assert rows[3].examples != rows[4].examples, "the penalties must reach the tournaments"
    assert all(row.alone > 0.6 for row in rows)


def test_document_difference_is_the_paired_t_test():
    first, second = np.random.default_rng(0).random((2, 300)) < [[0.8], [0.7]]
    expected = stats.ttest_rel(first * 1.0, second * 1.0)
    difference = document_difference(first, second)
    assert (difference.low, difference.high) == pytest.approx(tuple(expected.confidence_interval()))
    assert difference.p_value == pytest.approx(expected.pvalue)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can reset a process's peak memory")
def test_each_peak_is_measured_afresh():
    _, large = measure_cost(lambda: np.ones(80_000_000, np.uint8).sum())
    _, small = measure_cost(lambda: np.ones(20_000_000, np.uint8).sum())
    assert (large.megabytes, small.megabytes) == pytest.approx((80, 20), abs=5)
