import json
import os
import random
import re
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

from gpboolean import InputError, load
from gpboolean.model.serialization import VERSION
from gpboolean.report.features import feature_report
from gpboolean.report.page import render_page
from gpboolean.report.terminal import show
from tests.model.made_up import concepts, constrained, model_of

SAVED = Path(__file__).parents[1] / "released/version1/columns.json"


def test_a_file_from_the_command_line_opens_whole(tmp_path):
    model = load(SAVED)
    assert model.predict(["A refund, please", "my parcel", "locked out"]).tolist() == ["billing", "delivery", "login"]
    assert model.training.held_out.documents == 60
    assert model.words.words
    assert model.label_column == "label"
    model.save(tmp_path / "again.json")
    assert load(tmp_path / "again.json") == model


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut off"),
        (lambda text: "", "empty"),
        (lambda text: "text,label\n", "not a gpboolean model"),
        (lambda text: '{"a": ' * 100_000, "not a gpboolean model"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "newer"),
        (lambda text: text.replace('"intercepts": [', '"intercepts": [NaN, '), "model.intercepts"),
        (lambda text: text.replace('"intercepts": [', '"intercepts": [1, '), "one intercept each"),
        (lambda text: text.replace('"rule": "', '"rule": "( '), "Cannot read the rule"),
    ],
)
def test_damage_is_named(tmp_path, change, cause):
    (tmp_path / "m").write_text(change(SAVED.read_text()))
    with pytest.raises(InputError, match=cause):
        load(tmp_path / "m")


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (["rules", 1, "weights", 0, 1], "heavy", "'model.rules[1].weights[0][1]' holds 'heavy'"),
        (["rules", 0, "weights"], {"billing": 1.0}, "'model.rules[0].weights' holds {"),
        (["rules", 0, "weights", 0], ["billing"], "'model.rules[0].weights[0]' holds ['billing']"),
        (
            ["rules", 0, "figures", "best_term"],
            "a OR b",
            "'model.rules[0].figures.best_term' is wrong. 'a OR b' is not",
        ),
        (["labels", 2], [], "'model.labels[2]' holds []"),
        (["intercepts", 0], 1e308, "'model.intercepts[0]' holds inf"),
        (["intercepts", 0], float("nan"), "'model.intercepts[0]' holds nan"),
        (["training", "held_out", "documents"], 10**400, "'model.training.held_out.documents' holds inf"),
        (["training", "documents"], 0.5, "'model.training.documents' holds 0.5"),
        (["training", "cut_short"], "partly", "'model.training.cut_short' holds 'partly'"),
        (["training"], {"search": "given"}, "'model.training' has no 'documents'"),
        (["training", "held_out", "auc"], 1, "'model.training.held_out' has an unknown entry, 'auc'"),
        (["min_confidence"], 80, "'model.min_confidence' holds 80"),
        (["colour"], 1, "'model' has an unknown entry, 'colour'"),
        (["analyzer", "tokenizer"], "mine", "'model.analyzer' is wrong. Unknown"),
        (["kind"], "forest", "'model.kind' is missing, or is none of 'vote', 'concepts', 'query'"),
    ],
)
def test_the_place_of_a_fault_is_given(tmp_path, path, value, cause):
    content = json.loads(SAVED.read_text())
    reduce(getitem, path[:-1], content)[path[-1]] = value
    (tmp_path / "m").write_text(json.dumps(content))
    with pytest.raises(InputError, match=re.escape(f"is damaged. {cause}")):
        load(tmp_path / "m")


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("name", None, "'model.rules[1]' has no name"),
        ("name", " ", "'model.rules[1]' has no name"),
        ("name", 3, "'model.rules[1].name' holds 3"),
        ("name", "dullness", "'model.rules[1].name' holds 'dullness', which is the name of an earlier concept"),
        ("stability", 1.5, "'model.rules[1].stability' holds 1.5, which is not from 0 to 1"),
        ("stability", -0.1, "'model.rules[1].stability' holds -0.1"),
        ("weights", [], "'model.rules[1].weights' has no weight for the concept's own label"),
        ("unlabelled_terms", ["a OR b"], "'model.rules[1].unlabelled_terms[0]' is wrong"),
    ],
)
def test_a_damaged_concept_is_refused(tmp_path, key, value, cause):
    concepts()[0].save(tmp_path / "m")
    content = json.loads((tmp_path / "m").read_text())
    content["rules"][1][key] = value
    (tmp_path / "m").write_text(json.dumps(content))
    with pytest.raises(InputError, match=re.escape(f"is damaged. {cause}")):
        load(tmp_path / "m")


@pytest.mark.parametrize("name", ["words", "stems", "paper", "target-query"])
def test_a_file_is_saved_again_byte_for_byte(tmp_path, name):
    stored = SAVED.parents[1] / f"version{VERSION}/{name}.json"
    load(stored).save(tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == stored.read_bytes()


def test_labels_keep_their_types(tmp_path):
    labels = ("1", True, 2, 3.0, "caf\udce9")
    model = model_of({"a": dict(zip(labels, [1.0, 2.0, 3.0, 4.5, 5.0], strict=True))})
    model.save(tmp_path / "m")
    again = load(tmp_path / "m")
    assert repr((again.labels, again.rules[0].weights)) == repr((labels, model.rules[0].weights))


def places(value):
    for key in value if isinstance(value, dict) else range(min(len(value), 3)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("count", [-1, 0, 10**6])
def test_any_wrong_count_is_refused_or_can_be_reported(tmp_path, count):
    constrained()[0].save(tmp_path / "m")
    content, refused = json.loads((tmp_path / "m").read_text()), 0
    for holder, key in [(holder, key) for holder, key in places(content["training"]) if type(holder[key]) is int]:
        right, holder[key] = holder[key], count
        (tmp_path / "m").write_text(json.dumps(content))
        holder[key] = right
        try:
            model = load(tmp_path / "m")
        except InputError:
            refused += 1
        else:
            show(feature_report(model))
            assert "Size against quality" in render_page(model)
    assert refused


def test_a_fuzzed_file_is_refused_or_works(tmp_path, capsys):
    generator, opened = random.Random(0), 0
    strange = [None, True, -1, 0, 1e308, 10**400, "", "x", "(", "\x1b[2J", [], [[]], {}, ["billing", 1]]
    for _ in range(600):
        content = json.loads(SAVED.read_text())
        holder, key = generator.choice(list(places(content)))
        if generator.random() < 0.2:
            del holder[key]
        else:
            holder[key] = generator.choice(strange)
        (tmp_path / "m").write_text(json.dumps(content))
        try:
            model = load(tmp_path / "m")
        except InputError:
            continue
        opened += 1
        assert model.predict_proba(["refund"]).sum() == pytest.approx(1)
        show(feature_report(model))
    assert 30 < opened < 400
    assert "\x1b" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("fault", "raised"), [(OSError(28, "No space left"), InputError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_a_failed_save_leaves_the_earlier_file_whole(tmp_path, monkeypatch, fault, raised):
    def fail(_):
        raise fault

    (tmp_path / "m").write_text("earlier")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        load(SAVED).save(tmp_path / "m")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("word", ["d*mn", "5*", "***"])
def test_a_star_inside_quotes_stays_literal_in_version_1(tmp_path, word):
    path = tmp_path / "model.json"
    model_of({"damn": {0: 1.0}}, (0, 1)).save(path)
    content = json.loads(path.read_text())
    del content["checksum"]
    content["rules"][0]["rule"] = f'"{word}" OR wast*'
    path.write_text(json.dumps(content | {"version": 1}))
    assert load(path).transform([f"a {word} film", "damn 50", "wasted"]).tolist() == [[1], [0], [1]]
