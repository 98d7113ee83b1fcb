import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpboolean import InputError
from gpboolean.validation.splits import duplicate_ids, folds, holdout_split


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


def test_a_class_too_small_to_split_is_named():
    with pytest.raises(InputError, match=r"'rare'.*holdout=False"):
        holdout_split(["a", "b", "c", "c"], ["common", "common", "rare", "rare"], seed=0)
