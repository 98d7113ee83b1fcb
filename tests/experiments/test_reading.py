import numpy as np
import pytest

from gpboolean.utils.errors import InputError
from reading import Entry, draw, score
from tests.model.made_up import concepts

ENTRIES = [Entry("ours", "set", list("abcde")), Entry("ours", "set", list("abc")), Entry("theirs", "set", list("abcd"))]


def test_a_list_is_defensible_with_an_idea_and_at_most_a_fifth_struck():
    marks = [{"idea": "x", "strike": ["a", "z"]}, {"idea": "x", "strike": ["a"]}, {"idea": None, "strike": []}]
    assert score(ENTRIES, {str(number): mark for number, mark in enumerate(marks)}) == {
        "ours": {"lists": 2, "defensible": 1, "terms": 8, "struck": 2},
        "theirs": {"lists": 1, "defensible": 0, "terms": 4, "struck": 4},
    }


def test_marks_for_another_sheet_are_refused():
    with pytest.raises(InputError, match="List 0"):
        score(ENTRIES, {})


def test_only_lists_of_three_terms_are_drawn():
    drawn = draw("ours", "set", concepts()[0], 8, np.random.default_rng(0))
    assert sorted(sorted(entry.terms) for entry in drawn) == [
        ["bland", "boring", "dull*", "soporific"],
        ["funny", "great", "witty"],
    ]
