"""Which changes to a model's file make its saved metrics void."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from gpboolean import load
from gpboolean.analysis.summary import summarise
from gpboolean.analysis.warnings import GIVEN_RULES
from tests.model.made_up import concepts, reviews

RELEASED = Path(__file__).parents[1] / "released"
STORED = sorted(path for path in RELEASED.glob("version*/*.json") if path.name != "answers.json")

EDITS = {
    "term": lambda content: content["rules"][2].update(rule="dull"),
    "operator": lambda content: content["rules"][1].update(rule='bad AND "waste of"'),
    "weight": lambda content: content["rules"][0].update(weights=[["pos", 0.1]]),
    "rule removed": lambda content: content["rules"].pop(),
    "rule added": lambda content: content["rules"].append({"rule": "x", "label": "pos", "weights": [["pos", 1]]}),
    "intercept": lambda content: content.update(intercepts=[9, 0]),
    "analyzer": lambda content: content["analyzer"].update(negation=True),
}


def reopened(model, path, edit):
    model.save(path)
    content = json.loads(path.read_text())
    edit(content)
    path.write_text(json.dumps(content, sort_keys=True, indent=4))
    return load(path)


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_voids_the_metrics_for_good(tmp_path, name):
    model = reopened(reviews()[0], tmp_path / "m", EDITS[name])
    assert model.training.edited
    assert model.training.scores is None
    assert not any(entry.figures for entry in model.rules)
    model.save(tmp_path / "m")
    assert load(tmp_path / "m").training.edited


def test_names_thresholds_and_layout_may_change(tmp_path):
    def edit(content):
        content["rules"][0]["name"] = "tedium"
        content["min_confidence"] = 0.7
        content["intercepts"][0] = 0

    model = concepts()[0]
    assert reopened(model, tmp_path / "m", edit).training == model.training


@pytest.mark.parametrize("name", ["term", "rule added"])
def test_other_terms_are_noticed_without_a_checksum(tmp_path, name):
    def edit(content):
        del content["checksum"]
        EDITS[name](content)

    assert reopened(reviews()[0], tmp_path / "m", edit).training.edited


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_file_keeps_its_metrics(path):
    assert load(path).training.scores


def test_stored_given_rules_lose_the_metrics_of_a_split(tmp_path):
    model = reviews()[0]
    model = replace(model, training=replace(model.training, held_out=model.training.scores, held_out_on="test.csv"))
    source = "a stratified split, scored by a fit on the rest. Only the weights were held out"

    def edit(content):
        content["version"] = 2
        content["training"]["held_out_on"] = source

    old = reopened(model, tmp_path / "m", edit)
    assert old.training.held_out is None
    assert GIVEN_RULES in summarise(old).warnings
