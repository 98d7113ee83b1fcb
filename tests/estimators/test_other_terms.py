"""The terms that vote beside the concepts, from the fit to every place that shows or reads them."""

import csv
import json
import pickle

import numpy as np
import pytest

from gpboolean import Corpus, RuleClassifier, diff_models, export_rules, load, write_codebook
from gpboolean.cli.main import main
from gpboolean.utils.errors import InputError, Notice
from tests.samples import CUES, classifier_of, tagged_tickets, tickets, write_csv

TEXTS, LABELS = tickets()
NEW = tickets(seed=1)


def concepts(**parameters):
    return classifier_of("concepts", **parameters)


def others(model):
    return [str(entry.rule) for entry in model.other_terms]


@pytest.fixture(scope="module")
def fitted():
    """Each of nine words gives a label, and three of them may be concepts."""
    return concepts(n_rules=3, holdout=True).fit(TEXTS, LABELS)


def test_they_take_what_the_concepts_leave_and_are_no_features(fitted):
    model = fitted.model_
    cues = {word for words in CUES.values() for word in words}
    assert {str(entry.rule) for entry in model.voters} >= cues
    assert len(model.other_terms) < 15
    assert fitted.score(*NEW) == 1
    assert fitted.transform(NEW[0]).shape == (300, 3)
    assert len(fitted.rules_) == len(fitted.get_feature_names_out()) == 3
    assert [row["rule"] for row in fitted.other_terms_] == others(model)
    assert max(index for fired in model.decide(NEW[0]).fired for index in fired) == 2


@pytest.mark.parametrize("limit", [0, 2])
@pytest.mark.parametrize("multi_label", [False, True])
def test_the_limit_holds(limit, multi_label):
    data = tagged_tickets() if multi_label else (TEXTS, LABELS)
    model = concepts(n_rules=3, other_terms=limit, multi_label=multi_label).fit(*data).model_
    assert len(model.other_terms) == limit


def test_held_out_metrics_are_given_with_and_without_them(fitted):
    pure = concepts(n_rules=3, other_terms=0).fit(TEXTS, LABELS, test=Corpus(*NEW)).model_.training
    tested = concepts(n_rules=3).fit(TEXTS, LABELS, test=Corpus(*NEW)).model_.training
    assert pure.held_out_without_other_terms is None
    assert tested.held_out_without_other_terms.accuracy == pytest.approx(pure.held_out.accuracy, abs=0.05)
    for training in (tested, fitted.model_.training):
        assert training.held_out.accuracy == 1
        assert training.held_out_without_other_terms.accuracy < 0.8


def test_several_labels_have_them_too():
    fitted = concepts(n_rules=3, multi_label=True, holdout=True).fit(*tagged_tickets())
    training = fitted.model_.training
    assert {entry.label for entry in fitted.model_.other_terms} == set(CUES)
    assert fitted.score(*tagged_tickets(seed=1)) > 0.95
    assert training.held_out_without_other_terms.macro_f1 < training.held_out.macro_f1 - 0.2


def test_an_explanation_names_them_and_adds_up(fitted):
    other = fitted.model_.other_terms[0]
    record = fitted.explain(f"{other.rule} {fitted.model_.rules[0].rule}")
    assert [word["term"] for word in record["words"]] == [str(other.rule)]
    assert record["words"][0]["contributions"] == other.weights
    parts = record["intercept"] + record["words_total"] + sum(rule["contribution"] for rule in record["rules"])
    assert parts == pytest.approx(record["score"])


def test_a_file_and_a_pickle_keep_them_and_an_edit_is_noticed(fitted, tmp_path):
    path = tmp_path / "model.json"
    fitted.save(path)
    assert load(path) == pickle.loads(pickle.dumps(fitted)).model_ == fitted.model_
    content = json.loads(path.read_text())
    content["other_terms"].pop()
    path.write_text(json.dumps(content))
    assert load(path).training.edited
    content["other_terms"][0]["rule"] = "this OR that"
    path.write_text(json.dumps(content))
    with pytest.raises(InputError, match=r"other_terms\[0\]"):
        load(path)


def test_a_codebook_takes_them_back_struck_or_named_as_a_concept(fitted, tmp_path):
    path = tmp_path / "book.csv"
    write_codebook(fitted, path)
    assert concepts(rules=path).fit(TEXTS, LABELS).model_.voters == fitted.model_.voters
    with open(path, encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    struck = rows.pop(3)
    rows[3]["name"] = "mine"
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    model = concepts(rules=path).fit(TEXTS, LABELS).model_
    assert struck["name"] == "(other term)"
    assert model.rules[3].name == "mine"
    assert others(model) == others(fitted.model_)[2:]
    changes = diff_models(fitted, model).other_terms
    assert [(change.status, str(change.rule.old)) for change in changes] == [
        ("removed", struck["rule"]),
        ("removed", rows[3]["rule"]),
    ]


def test_deleting_them_all_from_a_codebook_frees_the_weights(fitted, tmp_path):
    path = tmp_path / "book.csv"
    write_codebook(fitted, path)
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:4]))
    with pytest.warns(Notice, match="fitted anew"):
        model = concepts(rules=path).fit(TEXTS, LABELS).model_
    assert model.voters == concepts(rules=fitted, other_terms=0).fit(TEXTS, LABELS).model_.voters


def test_a_ban_drops_a_given_one(fitted):
    banned = others(fitted.model_)[0]
    model = concepts(rules=fitted, extend=True, banned=[banned]).fit(TEXTS, LABELS).model_
    assert banned not in [str(entry.rule) for entry in model.voters]


def test_asking_for_them_beside_listed_rules_needs_a_search():
    with pytest.raises(InputError, match="extend"):
        concepts(rules=["refund"], other_terms=5).fit(TEXTS, LABELS)


def test_an_extension_keeps_them_and_adds_more(fitted):
    texts = TEXTS + [f"{text} {cue}" for text in ("waa wab", "wba wcc") * 10 for cue in ("1984", "2001")]
    model = concepts(rules=fitted, extend=True).fit(texts, LABELS + ["login"] * 40).model_
    kept = fitted.model_.other_terms
    assert [entry.weights for entry in model.other_terms[: len(kept)]] == [entry.weights for entry in kept]
    assert model.predict(["waa wab 1984"]).tolist() == ["login"]
    assert len(model.voters) > len(fitted.model_.voters)


def test_a_model_can_be_made_a_pure_dictionary(fitted):
    model = concepts(rules=fitted, other_terms=0).fit(TEXTS, LABELS).model_
    assert [entry.rule for entry in model.voters] == [entry.rule for entry in fitted.model_.rules]


def test_what_cannot_hold_them_says_so(fitted):
    with pytest.warns(Notice, match="other terms are not kept"):
        assert len(RuleClassifier(rules=fitted).fit(TEXTS, LABELS).model_.voters) == 3
    with pytest.warns(Notice) as notices:
        assert len(export_rules(fitted, "fts5")) == 3
    assert any("exported without the" in str(notice.message) for notice in notices)


def test_the_commands_show_them_apart(fitted, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    fitted.save("model.json")
    concepts(n_rules=3, other_terms=0).fit(TEXTS, LABELS).save("pure.json")
    write_csv("data.csv", *NEW)
    term = others(fitted.model_)[0]

    def run(*arguments):
        assert main(list(arguments)) == 0
        return capsys.readouterr().out

    report = run("report", "model.json")
    assert "without them the held-out accuracy is" in report
    assert term in report.partition("\nOther terms")[2]
    content = json.loads(run("report", "model.json", "data.csv", "--json"))
    assert (len(content["rules"]), content["other_terms"][0]["rule"]) == (3, term)
    assert content["other_terms"][0]["matches"] == np.sum([term in text.split() for text in NEW[0]])
    assert term in run("report", "model.json", "data.csv", "--html", "-").partition('id="other-terms"')[2]
    assert "1 other term" in run("explain", "model.json", term)
    assert f"{term} for" in run("diff", "pure.json", "model.json").partition("Other terms")[2]
