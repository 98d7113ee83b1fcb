from functools import partial

import numpy as np
import pytest
from common import plots, reproduction, tables
from common.publication import AS_MANY_WORDS, table_models

from gpboolean.estimators.rule_classifier import RuleClassifier
from gpboolean.evaluation.harness import Outcome, Results, cross_validate, plan
from gpboolean.report.terminal import show
from gpboolean.rules.rule import Rule

SMALL = {"population_size": 40, "generations": 3}


@pytest.fixture(scope="module")
def results(task):
    return cross_validate(task, plan(task, 2, [0, 1]), partial(table_models, **SMALL))


def series(right, tuned):
    """Results of one round, in which the true class is always 1."""
    return Results([None], [np.ones(len(right[0]), int)], [{"x": Outcome(np.array(right), {"tuned": tuned})}], [0])


def test_the_three_ways_to_pick_a_generation():
    picked = series([[1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 0, 1]], tuned=2)
    assert tables.tuned(picked, "x").tolist() == [0.25]
    assert tables.oracle(picked, "x").tolist() == [0.5]
    assert tables.blind_oracle(picked, "x").tolist() == [0]


def test_the_oracle_gains_on_pure_noise_and_the_blind_one_does_not():
    noise = [series(np.random.default_rng(seed).integers(2, size=(15, 400)), 0) for seed in range(50)]
    assert np.mean([tables.oracle(one, "x") for one in noise]) > 0.53
    assert np.mean([tables.blind_oracle(one, "x") for one in noise]) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(("name", "with_words"), [("GP+CWH with unigrams", True), ("GP+CWH alone", False)])
def test_the_tuned_row_is_what_the_classifier_does(task, results, name, with_words):
    fold = results.rounds[0].fold(task)
    classifier = RuleClassifier(search="paper", with_words=with_words, random_state=fold.seed, **SMALL)
    predicted, facts = results.outcomes[0][name]
    assert classifier.fit(fold.train.texts, fold.train.y).model_.training.generation == facts["tuned"]
    assert classifier.predict(fold.test_texts).tolist() == predicted[facts["tuned"]].tolist()


def test_chi_squared_gets_as_many_words_as_the_rules_use(results):
    for outcomes in results.outcomes:
        used = {term for text in outcomes["GP+CH alone"].facts["rules"] for term in Rule.parse(text).terms}
        assert len(outcomes[AS_MANY_WORDS].facts["words"]) == len(used)


def test_rows_are_set_against_unigrams_and_the_published_figure(results):
    unigrams, *others = tables.table_1(results)
    assert (unigrams.published, unigrams.difference) == (0.855, None)
    for row in [*others, *tables.table_2(results)]:
        assert row.difference.mean == pytest.approx(row.accuracy - unigrams.accuracy)
        assert row.seeds == pytest.approx([np.mean(row.folds[:2]), np.mean(row.folds[2:])])
    for row in others[:10]:
        assert row.reproduced == (abs(row.accuracy - row.published) < 0.012 + 1e-9)


def test_the_tables_print_every_row(results, capsys):
    rows = tables.table_2(results)
    show(reproduction.accuracy_table("Two", rows), reproduction.tukey_table(tables.tukey_rows(results)))
    lines = capsys.readouterr().out.splitlines()
    for row in rows:
        assert any(line.startswith(row.name) and f"{100 * row.accuracy:.2f}" in line for line in lines)
    assert sum(" of 2" in line for line in lines) == 10


def test_figure_3_draws_each_fold_and_the_two_levels(results):
    curves = tables.curves(results)
    lines = plots.generations(curves).axes[0].lines
    assert all(any(np.array_equal(line.get_ydata(), 100 * gains) for line in lines) for gains in curves.gains)
    levels = {line.get_label(): line.get_ydata()[0] for line in lines}
    assert levels["oracle"] == pytest.approx(100 * curves.gains.max(axis=1).mean())
    assert levels["tuned"] <= levels["oracle"]


def test_a_drawn_tree_keeps_words_as_text(tmp_path):
    figure = plots.tree([("AND", 2), (r"$\nosuch$", 0), ("XOR", 2), ("b", 0), ("c", 0)])
    plots.save(figure, tmp_path / "tree.png")
    places = {text.get_text(): text.get_position() for text in figure.axes[0].texts}
    assert places == {"AND": (0.75, 0), r"$\nosuch$": (0, -1), "XOR": (1.5, -1), "b": (1, -2), "c": (2, -2)}
