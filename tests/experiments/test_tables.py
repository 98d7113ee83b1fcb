from functools import partial

import numpy as np
import pytest
from scipy import stats

import tables
from common.publication import CHI2_SAME_SIZE
from gpboolean import RuleClassifier
from gpboolean.evaluation.harness import cross_validate, plan
from gpboolean.report.terminal import show

SMALL = {"population_size": 40, "generations": 3}


@pytest.fixture(scope="module")
def results(task):
    return cross_validate(task, plan(task, 2, [0, 1]), partial(tables.all_models, vectors="corpus", **SMALL))


@pytest.mark.parametrize(("name", "with_words"), [("GP+CWH with unigrams", True), ("GP+CWH alone", False)])
def test_the_tuned_row_is_what_the_classifier_does(task, results, name, with_words):
    fold = results.rounds[0].fold(task)
    classifier = RuleClassifier(search="paper", with_words=with_words, random_state=fold.seed, **SMALL)
    predicted, facts = results.outcomes[0][name]
    assert classifier.fit(fold.train.texts, fold.train.y).model_.training.generation == facts["tuned"]
    assert classifier.predict(fold.test_texts).tolist() == predicted[facts["tuned"]].tolist()


def test_chi_squared_gets_as_many_words_as_the_rules_use(results):
    for outcomes in results.outcomes:
        used = {term for rule in outcomes["GP+CH alone"].facts["rules"] for term in rule.terms}
        assert len(outcomes[CHI2_SAME_SIZE].facts["words"]) == len(used)


def test_rows_are_set_against_unigrams_and_the_published_figure(results):
    unigrams, *others = tables.table_1(results, is_published=True)
    assert (unigrams.published, unigrams.difference) == (0.855, None)
    for row in [*others, *tables.table_2(results, is_published=True)]:
        assert row.difference.mean == pytest.approx(row.accuracy - unigrams.accuracy)
        assert row.seeds == pytest.approx([np.mean(row.folds[:2]), np.mean(row.folds[2:])])
    for row in others[:10]:
        assert row.reproduced == (abs(row.accuracy - row.published) < 0.012 + 1e-9)


def test_the_tables_print_every_row(results, capsys):
    rows = tables.table_2(results, is_published=True)
    show(tables.accuracy_table("Two", rows), tables.tukey_table(tables.tukey_rows(results)))
    lines = capsys.readouterr().out.splitlines()
    for row in rows:
        assert any(line.startswith(row.name) and f"{100 * row.accuracy:.2f}" in line for line in lines)
    assert sum(" of 2" in line for line in lines) == 10


def test_unpaired_tukey_is_scipys():
    scores = np.random.default_rng(1).normal([[0.8], [0.82], [0.85]], 0.02, (3, 5))
    assert tables.tukey_p_values(scores, paired=False) == pytest.approx(stats.tukey_hsd(*scores).pvalue[0, 1:])


def test_paired_tukey_of_two_methods_is_the_paired_t_test():
    scores = np.random.default_rng(2).normal(0.8, 0.02, (2, 5))
    assert tables.tukey_p_values(scores, paired=True) == pytest.approx([stats.ttest_rel(*scores).pvalue])


def test_tukey_finds_no_difference_between_equal_methods():
    assert tables.tukey_p_values([[0.7, 0.8, 0.9, 0.8, 0.7]] * 2, paired=True) == [1]
