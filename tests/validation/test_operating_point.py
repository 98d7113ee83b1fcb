import numpy as np
import pytest

from gpboolean.validation.operating_point import Constraint
from gpboolean.validation.retrieval import Retrieval, incomplete_warning, pooled

RECALL = Constraint("recall", 0.9)
STEPS = len(RECALL.betas)


def ladder(hits, matches, positives=1000):
    return np.column_stack(np.broadcast_arrays(10_000, positives, matches, hits)).astype(np.int64)


RISING = np.linspace(760, 1000, STEPS).round()
WIDENING = np.linspace(1000, 9000, STEPS).round()


@pytest.mark.parametrize(("at_least", "needed"), [(0.95, 59), (0.9, 29), (0.99, 299), (1.0, None)])
def test_examples_needed(at_least, needed):
    assert Constraint("recall", at_least).examples_needed == needed


def test_each_beta_gives_up_more_of_the_other_figure():
    assert (np.diff(RECALL.betas) > 0).all()
    assert (np.diff(Constraint("precision", 0.9).betas) < 0).all()


def test_unseen_documents_decide_and_must_pass_the_promise_by_a_margin():
    chosen = RECALL.choose(ladder(1000, WIDENING), ladder(RISING, WIDENING))
    assert RISING[chosen - 1 : chosen + 1].tolist() == [900, 910]


def test_the_query_must_also_keep_the_promise_in_training():
    assert RISING[RECALL.choose(ladder(RISING, WIDENING), ladder(1000, WIDENING))] == 900


def test_a_promise_out_of_reach_gets_the_nearest():
    assert RECALL.choose(ladder(1000, WIDENING), ladder(np.minimum(RISING, 800), WIDENING)) == 4


def test_without_unseen_examples_the_training_figures_decide():
    assert RISING[RECALL.choose(ladder(RISING, WIDENING), np.zeros((STEPS, 4), np.int64))] == 910


def test_of_equals_a_beta_of_one_wins():
    perfect = ladder(np.full(STEPS, 1000), 1000)
    assert RECALL.betas[RECALL.choose(perfect, perfect)] == 1


def test_a_query_that_matches_nothing_keeps_no_promise_of_precision():
    promise = Constraint("precision", 0.9)
    counts = ladder(np.zeros(len(promise.betas)), 0)
    counts[:2, 2:] = [[1000, 800], [500, 480]]
    assert promise.choose(counts, counts) == 1
    assert not promise.is_met(Retrieval.from_counts(10, 5, 0, 0))


def test_figures_and_pooling():
    one = Retrieval.of(np.array([1, 1, 1, 0, 0], bool), np.array([1, 0, 0, 1, 0], bool))
    assert (one.precision, one.recall, one.f1, one.to_read) == pytest.approx((1 / 3, 1 / 2, 0.4, 0.6))
    assert pooled([one, Retrieval.from_counts(5, 1, 1, 1)]).counts == (10, 3, 4, 2)


@pytest.mark.parametrize(("found", "warns"), [(4, True), (9, False), (10, False)])
def test_incomplete_documents_are_blamed_only_if_they_are_missed_more(found, warns):
    whole, part = Retrieval.from_counts(500, 100, 200, 81 + found), Retrieval.from_counts(50, 10, 20, found)
    assert bool(incomplete_warning(whole, part)) == warns
