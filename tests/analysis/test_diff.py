"""What changed between two models."""

from dataclasses import replace

import pytest

from gpboolean import diff_models
from gpboolean.analysis.diff import Change
from tests.model.made_up import model_of

OLD = model_of({"good OR fine": {"pos": 1.0}, "bad": {"neg": 2.0}, "dull": {"neg": 2.0}, "odd": {"neg": 2.0}})
NEW = model_of({"bad": {"neg": 2.0}, "good OR great": {"pos": 1.5}, "dull": {"neg": 0.5}, "fun": {"pos": 3.0}})


def test_a_model_does_not_differ_from_itself_in_another_order():
    diff = diff_models(OLD, replace(OLD, rules=OLD.rules[::-1]), ["good", "bad"])
    assert (diff.rules, diff.unchanged, diff.changed) == ([], 4, [])


def test_rules_are_paired_by_their_terms():
    diff = diff_models(OLD, NEW)
    by_numbers = {(change.number.old, change.number.new): change for change in diff.rules}
    assert {numbers: change.status for numbers, change in by_numbers.items()} == {
        (1, 2): "changed",
        (3, 3): "changed",
        (None, 4): "added",
        (4, None): "removed",
    }
    assert [list(map(str, terms)) for terms in (diff.terms_added, diff.terms_removed)] == [
        ["great", "fun"],
        ["fine", "odd"],
    ]
    assert by_numbers[3, 3].weights == {"neg": Change(2.0, 0.5)}


def test_changed_documents_are_judged_by_their_labels():
    texts = ["bad", "fun but bad", "good but dull", "good but odd"]
    diff = diff_models(OLD, NEW, texts, ["neg", "pos", "neg", "pos"])
    assert [(change.row, change.outcome) for change in diff.changed] == [(1, "better"), (2, "worse"), (3, "better")]
    assert (diff.scores.old.accuracy, diff.scores.new.accuracy) == (0.5, 0.75)
    assert [change.outcome for change in diff_models(OLD, NEW, texts).changed] == [None] * 3


def test_the_sign_test():
    assert diff_models(OLD, NEW, ["fun but bad"] * 6, ["pos"] * 6).p_value == pytest.approx(2 / 2**6)


def test_a_list_of_labels_is_better_if_it_has_fewer_errors():
    old, new = (replace(model, intercepts=(-0.75, -0.75), thresholds=(0.5, 0.5)) for model in (OLD, NEW))
    diff = diff_models(old, new, ["fun but bad", "dull"], [["neg", "pos"], ["neg"]])
    assert [change.outcome for change in diff.changed] == ["better", "worse"]
