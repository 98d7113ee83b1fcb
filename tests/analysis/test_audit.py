from dataclasses import replace

import numpy as np
import pytest

from gpboolean.analysis.audit import audit
from gpboolean.rules.term import Term
from tests.model.made_up import many_labels, model_of, reviews, trained_on


def queries(target=None):
    _, texts, labels = reviews()
    rules = {"good OR great": {"pos": 0.6}} | ({} if target else {"bad OR waste": {"neg": 0.7}})
    return trained_on(model_of(rules, ["neg", "pos"], "query", target=target), texts, labels), texts, labels


def several_labels():
    model, texts, labels = reviews()
    return model, texts, [("neg", "pos") if row == 6 else (label,) for row, label in enumerate(labels)]


CASES = [reviews, many_labels, queries, lambda: queries("pos"), several_labels]


@pytest.mark.parametrize("case", CASES)
def test_the_curve_and_the_thresholds_agree_with_the_scores(case):
    found = audit(*case())
    assert found.outcomes.at(0).answered == found.outcomes.scores.answered
    assert found.curve[-1] == (len(found.model.rules), found.outcomes.scores.accuracy)


@pytest.mark.parametrize("case", CASES)
def test_each_threshold_covers_what_decide_does(case):
    model, texts, labels = case()
    outcomes = audit(model, texts, labels).outcomes
    rows = outcomes.by_confidence(max(outcomes.confidence_array))
    for row in rows:
        decided, _, fired = model.decide(texts, row.min_confidence)
        skipped = "neg" if model.target else None
        decided = [
            label if rules or model.kind == "vote" else skipped for label, rules in zip(decided, fired, strict=True)
        ]
        answers = zip(decided, outcomes.sets, strict=True)
        right = [guess in truth for guess, truth in answers if guess is not None]
        assert (row.documents, row.errors, row.answered) == (len(right), right.count(False), len(right) / len(texts))
        assert row.accuracy == (np.mean(right) if right else None)
    assert rows[0].documents > rows[-1].documents


def test_the_curve_adds_the_strongest_rule_first_and_keeps_the_mean_of_the_rest():
    model = model_of({"weak": {"b": 1.0}, "strong": {"b": 4.0}}, ["a", "b"], intercepts=(1.5, 0.0))
    texts, labels = ["strong", "strong", "strong weak", "weak", ""], ["b", "b", "b", "a", "a"]
    # With no rule, b's mean of 2.8 beats a. With "strong" alone, the rest get 0.4 and go to a.
    assert audit(trained_on(model, texts, labels), texts, labels).curve == [(0, 0.6), (1, 1.0), (2, 1.0)]


def test_examples_are_matches_that_are_right_or_wrong_as_asked():
    found = audit(*reviews())
    assert {example.row for example in found.examples(0, right=True, max_count=5)} == {0, 1}
    assert found.examples(1, right=False, max_count=5) == [(6, {Term("bad"): [(4, 7)]}, 1)]
    assert len(found.examples(0, right=True, max_count=1)) == 1
    assert found.term_precisions(0) == {Term("good"): 0.5, Term("great"): 1.0, Term("not"): None}


def test_errors_come_most_confident_first_and_a_repeated_text_once():
    model, texts, labels = reviews()
    assert audit(model, texts[::-1] * 2, labels[::-1] * 2).confident_errors(5) == [1, 0]


def test_training_data_is_told_from_other_data():
    model, texts, labels = reviews()
    assert audit(model, texts[::-1], labels[::-1]).on_training_data is True
    assert audit(model, [f"{text}\r\n" for text in texts], labels).on_training_data is True
    assert audit(model, ["good!", *texts[1:]], labels).on_training_data is False
    assert audit(model, texts[1:], labels[1:]).on_training_data is False
    assert audit(model, ["bad", *texts[1:]], labels).on_training_data is False
    bare = replace(model, training=replace(model.training, fingerprint=None))
    assert audit(bare, texts, labels).on_training_data is True
    assert audit(bare, ["bad", *texts[1:]], labels).on_training_data is False


def test_a_term_is_flagged_only_where_one_group_owns_it_beyond_chance():
    model = model_of({"signature OR everywhere OR rare OR usual OR absent": {"a": 1.0}}, ["a", "b"])
    rows = [("signature everywhere", "small")] * 10 + [("rare everywhere", "tiny")] * 3
    rows += [("usual", "large")] * 20 + [("everywhere", "large")] * 150
    texts, groups = zip(*rows, strict=True)
    (found,) = audit(model, texts, ["a"] * len(rows), groups).group_terms
    assert (found.term, found.group, found.documents, found.share, found.rules) == (
        Term("signature"),
        "small",
        10,
        1,
        (0,),
    )
