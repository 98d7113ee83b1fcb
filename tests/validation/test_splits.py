import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gpboolean.validation.duplicates import duplicate_ids
from gpboolean.validation.splits import folds, holdout_fold


def holdout_split(texts, labels, seed):
    return holdout_fold(labels, seed, duplicate_ids(texts))


def test_the_hold_out_is_stratified():
    labels = ["a"] * 490 + ["b"] * 10
    test = holdout_split([str(row) for row in range(500)], labels, seed=0).test
    assert np.unique(np.array(labels)[test], return_counts=True)[1].tolist() == [98, 2]


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 2), st.integers(0, 8)), min_size=1), st.booleans())
def test_no_text_or_group_is_on_both_sides(rows, grouped):
    copies, labels, groups = np.array(rows).T
    for train, test in folds(labels.tolist(), 5, 0, copies, groups if grouped else None):
        assert set(copies[train]).isdisjoint(copies[test])
        assert set(groups[train]).isdisjoint(groups[test]) if grouped else len(train) + len(test) == len(rows)


def test_case_and_spacing_do_not_hide_a_repeat():
    assert duplicate_ids(["Nice song", "other", " nice  SONG"]).tolist() == [0, 1, 0]


def test_a_label_with_one_distinct_text_stays_in_training():
    split = holdout_split(["a", "b", "c", "c"], ["common", "common", "rare", "rare"], seed=0)
    assert split.test.tolist() in ([0], [1])


def test_a_lone_example_stays_in_training_though_its_copy_has_another_label():
    labels = ["common"] * 10 + ["rare"]
    duplicates = np.array([*range(10), 0])
    assert all(10 in split.train for split in folds(labels, 5, 0, duplicates))


def test_nothing_is_held_out_of_one_text_a_label():
    assert holdout_split(["yes", "no"] * 20, ["a", "b"] * 20, seed=0) is None
