import copy
import pickle
from dataclasses import fields, replace

import pytest

from gpboolean import InputError, load
from gpboolean.model.base import Model, QueryModel, VoteModel
from tests.model.made_up import model_of, reviews

KINDS = [("vote", VoteModel), ("query", QueryModel)]


@pytest.mark.parametrize(("kind", "subclass"), KINDS)
def test_every_way_to_a_model_gives_the_class_of_its_kind(kind, subclass, tmp_path):
    model = model_of({"good": {"pos": 0.6}}, ["neg", "pos"], kind)
    parts = {entry.name: getattr(model, entry.name) for entry in fields(model) if entry.name != "kind"}
    model.save(tmp_path / "model.json")
    for again in (
        model,
        subclass(**parts),
        Model(kind=kind, **parts),
        replace(VoteModel(**parts), kind=kind),
        replace(QueryModel(**parts), kind=kind),
        load(tmp_path / "model.json"),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
    ):
        assert type(again) is subclass
        assert again == model


def test_an_unknown_kind_is_refused():
    with pytest.raises(InputError, match="Unknown kind 'votes'"):
        model_of({"good": {"pos": 1.0}}, kind="votes")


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


def test_a_query_model_has_no_probabilities():
    with pytest.raises(InputError, match="A query model has no probabilities.*precision"):
        model_of({"good": {"pos": 0.6}}, kind="query").predict_proba(["good"])
