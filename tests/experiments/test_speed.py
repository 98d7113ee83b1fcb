import numpy as np
import pytest
from deap import gp

from gpboolean import FBetaFitness
from gpboolean.text.presence import to_bits
from speed import TIMERS, bitset_fitness


def test_deap_scores_a_tree_as_the_published_fitness_does():
    a, b, c, positive = np.random.default_rng(0).random((4, 100)) < 0.5
    primitives = gp.PrimitiveSet("rule", 3)
    for name in ("AND", "XOR"):
        primitives.addPrimitive(None, 2, name)
    fitness = bitset_fitness({"ARG0": to_bits(a), "ARG1": to_bits(b), "ARG2": to_bits(c)}, to_bits(positive))
    expected = FBetaFitness.named("gp")(positive, a & (b ^ c), np.ones(100)) - 5 * 0.005
    assert fitness(gp.PrimitiveTree.from_string("AND(ARG0, XOR(ARG1, ARG2))", primitives)) == pytest.approx(expected)


@pytest.mark.parametrize("engine", TIMERS)
def test_each_timed_engine_really_searches(fold, engine):
    X = fold.words().train[:, :6]
    positive = (X[:, 0].toarray() * X[:, 1].toarray()).ravel() > 0
    timing = TIMERS[engine](X, positive, 0, population_size=200, generations=4)
    assert timing.trees == timing.runs * 800
    assert timing.fitness == pytest.approx(1 - 3 * 0.005, abs=0.01)
