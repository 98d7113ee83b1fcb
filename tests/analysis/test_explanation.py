import json
from dataclasses import replace
from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpboolean import InputError, Rule, RuleClassifier
from gpboolean.analysis.explanation import blocking_terms, deciding_terms
from gpboolean.model.records import WordWeights
from gpboolean.rules.term import Term
from tests.model.made_up import model_of, reviews
from tests.samples import tickets

WORDS = list("abcde")
rules = st.recursive(
    st.sampled_from(WORDS).map(Rule.parse),
    lambda inner: (
        st.builds(
            lambda a, b, join: join(a, b), inner, inner, st.sampled_from([Rule.__and__, Rule.__or__, Rule.__xor__])
        )
        | inner.map(Rule.__invert__)
    ),
    max_leaves=6,
)
texts = st.lists(st.sampled_from([*WORDS, "other"]), max_size=6).map(" ".join)
weights = st.floats(-5, 5)


@st.composite
def models(draw, count):
    labels = tuple(range(count))
    table = draw(
        st.dictionaries(rules.map(str), st.dictionaries(st.sampled_from(labels), weights, min_size=1), max_size=4)
    )
    words = WordWeights(
        (Term("a"), Term("other")), labels[1:], tuple(draw(st.tuples(weights, weights)) for _ in labels[1:])
    )
    intercepts = tuple(draw(weights) for _ in labels)
    return model_of(table, labels, intercepts=intercepts, words=draw(st.sampled_from([None, words])))


@pytest.mark.parametrize("count", [2, 5])
@given(data=st.data(), text=texts)
def test_the_parts_add_up_to_the_score_that_predict_uses(count, data, text):
    model = data.draw(models(count))
    why = model.explain(text)
    assert ([why["predicted"]], [why["confidence"]], [[rule["index"] for rule in why["rules"]]]) == model.decide([text])
    assert why["likeliest"] == why["predicted"]
    total = why["intercept"] + why["words_total"] + sum(rule["contribution"] for rule in why["rules"])
    assert total == pytest.approx(why["score"], abs=1e-9)
    scores = model.scores([text], model.transform([text]))[0]
    for row in why["labels"]:
        by_rules, by_words = (
            sum(part["contributions"].get(row["label"], 0) for part in why[k]) for k in ("rules", "words")
        )
        assert (by_rules, by_words) == pytest.approx((row["rules_total"], row["words_total"]), abs=1e-9)
        assert row["intercept"] + by_rules + by_words == pytest.approx(scores[row["label"]], abs=1e-9)
        assert row["probability"] == model.predict_proba([text])[0, row["label"]]


@given(rule=rules, present=st.sets(st.sampled_from(WORDS).map(Term)))
def test_blockers_free_the_rule_and_none_is_missed(rule, present):
    def true_without(removed):
        return rule.evaluate((present - set(removed)).__contains__)

    blockers = blocking_terms(rule, present)
    can_be_freed = not true_without(()) and any(
        true_without(some) for n in range(6) for some in combinations(present, n)
    )
    assert set(blockers) <= present
    if blockers:
        assert can_be_freed and true_without(blockers)
    elif rule.size == len(rule.terms):
        assert not can_be_freed


@pytest.mark.parametrize(
    ("rule", "text", "deciding", "blocking"),
    [
        ("a OR (b AND c)", "ab", "a", ""),
        ("a OR (b AND c)", "abc", "abc", ""),
        ("a AND NOT (b OR c)", "abc", "bc", "bc"),
        ("a AND NOT b", "b", "b", ""),
        ("a XOR b", "ab", "ab", "b"),
        ("NOT a", "", "", ""),
    ],
)
def test_reasons(rule, text, deciding, blocking):
    rule, present = Rule.parse(rule), set(map(Term, text))
    assert deciding_terms(rule, present) == list(map(Term, deciding))
    assert blocking_terms(rule, present) == list(map(Term, blocking))


def test_a_worked_example():
    why = reviews()[0].explain("Not good, a Waste of fun")
    assert (why["predicted"], why["score"], why["intercept"]) == ("neg", 3.25, 0.25)
    assert [(rule["index"], rule["contribution"], rule["terms"]) for rule in why["rules"]] == [
        (1, 3.0, [{"term": '"waste of"', "spans": [[12, 20]]}]),
        (2, 0.0, [{"term": "fun*", "spans": [[21, 24]]}]),
    ]
    (blocked,) = why["blocked"]
    assert blocked["terms"] == [{"term": "good", "spans": [[4, 8]]}]
    assert blocked["blocked_by"] == [{"term": "not", "spans": [[0, 3]]}]
    assert json.loads(json.dumps(why)) == why


def test_below_the_threshold_there_is_no_label_but_still_a_reason():
    model = replace(reviews()[0], min_confidence=0.9)
    assert [model.explain("good")[key] for key in ("predicted", "likeliest", "score")] == [None, "pos", 2.0]
    assert model.explain("good", min_confidence=0)["predicted"] == "pos"


def test_of_queries_only_the_most_precise_counts():
    model = model_of({"a": {"x": 0.6}, "a AND b": {"x": 0.9}, "b": {"y": 0.7}}, kind="query")
    why = model.explain("a b")
    assert (why["predicted"], why["confidence"], why["score"]) == ("x", 0.9, 0.9)
    assert [rule["contribution"] for rule in why["rules"]] == [0, 0.9, 0]
    assert [model.explain("c")[key] for key in ("predicted", "likeliest", "confidence", "rules")] == [None] * 3 + [[]]


def test_a_list_of_texts_is_refused():
    with pytest.raises(InputError, match="one text"):
        reviews()[0].explain(["good"])


def test_a_classifier_explains_and_shows_its_model():
    classifier = RuleClassifier(search="paper", population_size=30, generations=2, with_words=True, random_state=0)
    assert "Training accuracy" not in classifier._repr_mimebundle_()["text/html"]
    classifier.fit(*tickets(90))
    why = classifier.explain("my parcel is late")
    assert why == classifier.model_.explain("my parcel is late")
    assert why["predicted"] == "delivery" and why["words_total"] > 0
    assert pd.DataFrame(classifier.rules_)["rule"].tolist() == [str(entry.rule) for entry in classifier.model_.rules]
    assert "Training accuracy" in classifier._repr_html_()
    assert classifier._repr_mimebundle_()["text/html"] == classifier.model_._repr_html_()
