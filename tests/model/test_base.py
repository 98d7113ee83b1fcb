import copy
import pickle
from dataclasses import fields, replace

import numpy as np
import pytest

from gpboolean import load
from gpboolean.analysis.audit import audit
from gpboolean.model.base import QueryModel, VoteModel
from gpboolean.report.page import render_page
from tests.model.made_up import measure, model_of, reviews

KINDS = [("vote", VoteModel), ("query", QueryModel)]


class CountingModel(VoteModel):
    """A vote in which a rule's value is the number of its branches that a text has."""

    def rule_values(self, addends, presence):
        return np.column_stack([presence.fired(rule.branches).sum(axis=1) for (rule,) in addends])


def parts_of(model):
    return {entry.name: getattr(model, entry.name) for entry in fields(model)}


@pytest.fixture
def counting():
    """A model that needs two dull words to say "neg", and texts that it gets right."""
    model = model_of({"boring OR bland OR dull": {"neg": 1.0}}, ["neg", "pos"], intercepts=(0.0, 1.5))
    texts = ["boring, bland and dull", "boring and bland", "bland and dull", "boring", "fine"]
    return CountingModel(**parts_of(model)), texts, ["neg", "neg", "neg", "pos", "pos"]


@pytest.mark.parametrize(("kind", "subclass"), KINDS)
def test_every_way_to_a_model_gives_the_class_of_its_kind(kind, subclass, tmp_path):
    model = model_of({"good": {"pos": 0.6}}, ["neg", "pos"], kind)
    parts = parts_of(model)
    model.save(tmp_path / "model.json")
    for again in (
        model,
        subclass(**parts),
        load(tmp_path / "model.json"),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
    ):
        assert type(again) is subclass
        assert again == model


def test_a_pickle_holds_no_caches():
    model = replace(reviews()[0])
    before = pickle.dumps(model)
    model.predict(["good"])
    assert pickle.dumps(model) == before


def test_only_a_targets_query_has_a_label_for_unmatched_texts():
    rules = {"good": {"pos": 0.6}}
    assert model_of(rules, ["neg", "pos"], "query", target="pos").unmatched_label == "neg"
    assert model_of(rules, ["neg", "pos"], "query").unmatched_label is None
    assert model_of(rules, ["neg", "pos"], "vote", target="pos").unmatched_label is None


def test_a_query_gives_its_precision_as_the_probability():
    model = model_of({"good": {"pos": 0.6}}, ["neg", "pos"], kind="query")
    assert model.predict_proba(["good", "dull"]) == pytest.approx(np.array([[0.4, 0.6], [1, 0]]))


def test_counts_multiply_the_weights(counting):
    model, texts, labels = counting
    assert model.transform(texts).tolist() == [[3], [2], [2], [1], [0]]
    assert model.scores(texts, model.transform(texts))[:, 0].tolist() == [3, 2, 2, 1, 0]
    assert model.predict(texts).tolist() == labels
    assert model.decide(texts).fired == [[0], [0], [0], [0], []]


def test_an_explanation_of_counts_adds_up(counting):
    why = counting[0].explain("boring and bland")
    (rule,) = why["rules"]
    assert (why["score"], why["labels"][0]["rules_total"], rule["contribution"]) == (2, 2, 2)
    assert [term["term"] for term in rule["terms"]] == ["boring", "bland"]


def test_the_statistics_of_counts(counting):
    model, _ = measure(*counting)
    statistics = model.rules[0].figures
    assert type(model) is CountingModel
    assert (statistics.matches, statistics.hits) == (4, 3)
    assert [term.decides for term in statistics.terms] == [3, 3, 2]
    assert statistics.correlation == pytest.approx(np.corrcoef([3, 2, 2, 1, 0], [1, 1, 1, 0, 0])[0, 1])


def test_the_curve_of_counts_imputes_their_mean(counting):
    model, texts, labels = counting
    found = audit(measure(*counting)[0], texts, labels)
    # The mean count of 1.6 beats the intercept of 1.5, which the coverage of 0.8 would not.
    assert found.curve == [(0, 0.6), (1, 1.0)]
    assert "from 60.0% with no rule to 100.0% with all" in render_page(found)
