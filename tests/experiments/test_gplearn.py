"""Stock gplearn, the ladder and the speed peers."""

import sys
from functools import partial

import numpy as np
import pytest
from common import peers
from common.costs import measure
from common.ladder import RUNGS, climb, step
from gplearn.genetic import SymbolicTransformer

from gpboolean.evaluation import stock
from gpboolean.evaluation.harness import cross_validate, plan
from gpboolean.gp.fitness import FBetaFitness
from gpboolean.text.presence import to_bits

SMALL = {"population_size": 100, "generations": 2}


@pytest.fixture(scope="module")
def fold(task):
    return plan(task, 3, [0])[0].fold(task)


def test_the_first_rung_is_stock_gplearn(fold):
    theirs = SymbolicTransformer(random_state=fold.seed, **SMALL).fit(fold.words().train.toarray(), fold.train.y)
    assert list(map(str, RUNGS[0].grow(fold, SMALL))) == list(map(str, theirs))


def test_the_ladder_goes_from_arithmetic_to_distinct_boolean_features(task):
    rungs = [rung for rung in RUNGS if not rung.slow]
    results = cross_validate(task, plan(task, 3, [0])[:1], partial(climb, rungs=rungs, **SMALL))
    steps = [step(results, rung) for rung in rungs]
    assert [one.features for one in steps] == [10] + [30] * 7
    assert ["XOR(" in " ".join(one.examples) for one in steps] == [False] * 2 + [True] * 6
    assert steps[-1].distinct == 30
    assert steps[3].examples != steps[4].examples, "the penalties must reach the tournaments"
    assert all(one.alone > 0.6 for one in steps)


def test_the_vocabulary_is_cut_to_the_best_words_that_fit(fold, monkeypatch):
    assert stock.cut_to_fit(fold.words(), fold.train.y) is fold.words()
    monkeypatch.setattr(stock, "MAX_CELLS", 120 * 5)
    cut = stock.cut_to_fit(fold.words(), fold.train.y)
    assert (cut.train.shape, cut.test.shape) == ((120, 5), (60, 5))
    assert set(cut.names) <= set(fold.words().names[:12])


def test_the_scale_of_a_real_valued_feature_does_not_matter(fold):
    train, test = (np.asarray(side[:, :6].sum(axis=1), dtype=float) for side in fold.words()[:2])
    plain, scaled = (stock.classify(k * train, k * test, fold.train.y, fold.words()) for k in (1, 1e6))
    assert plain.tolist() == scaled.tolist()


def test_deap_scores_a_tree_as_the_published_fitness_does():
    from deap import gp

    a, b, c, wanted = np.random.default_rng(0).random((4, 100)) < 0.5
    primitives = gp.PrimitiveSet("rule", 3)
    for name in ("AND", "XOR"):
        primitives.addPrimitive(None, 2, name)
    fitness = peers.bit_set_fitness(
        dict(zip(primitives.arguments, map(to_bits, (a, b, c)), strict=True)), to_bits(wanted)
    )
    expected = FBetaFitness.named("gp")(wanted, a & (b ^ c), np.ones(100)) - 5 * 0.005
    assert fitness(gp.PrimitiveTree.from_string("AND(ARG0, XOR(ARG1, ARG2))", primitives)) == pytest.approx(expected)


@pytest.mark.parametrize("timed", [peers.time_compiled, peers.time_deap, peers.time_gplearn])
def test_each_timed_engine_really_searches(fold, timed):
    matrix = fold.words().train[:, :6]
    wanted = (matrix[:, 0].toarray() * matrix[:, 1].toarray()).ravel() > 0
    timing = timed(matrix, wanted, 0, population_size=200, generations=4)
    assert timing.trees == timing.runs * 800
    assert timing.fitness == pytest.approx(1 - 3 * 0.005, abs=0.01)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can reset a process's peak memory")
def test_each_peak_is_measured_afresh():
    large, small = (measure(lambda size=size: np.ones(size, np.uint8).sum())[1] for size in (80_000_000, 20_000_000))
    assert (large.megabytes, small.megabytes) == pytest.approx((80, 20), abs=5)
