"""`gpboolean concepts` and `compare --search concepts`, and what a model that they learned looks like."""

import html
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

import gpboolean
from gpboolean import ConceptClassifier
from gpboolean.cli.main import main
from tests.samples import write_csv
from tests.search.synonyms import GROUPS, Synonyms, reviews, with_unseen

TEXTS, LABELS = reviews(300)
QUICK = ("--vectors", "corpus", "--jobs", "1")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command beside data.csv, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    write_csv("data.csv", TEXTS, LABELS)

    def run_command(*arguments, status=0):
        assert main(list(arguments)) == status
        return capsys.readouterr()

    return run_command


def test_the_json_report_is_the_saved_models(run):
    report = json.loads(run("concepts", "data.csv", *QUICK, "--rules", "4", "--json", "-o", "model.json").out)
    assert (report["kind"], report["vectors"]) == ("concepts", "corpus")
    assert 1 <= len(report["rules"]) <= 4
    assert report["rules"] == json.loads(run("report", "model.json", "--json").out)["rules"]


def test_limits_and_target_reach_the_search(run):
    run("concepts", "data.csv", *QUICK, "--max-terms", "2", "--target", "pos", "--generations", "1", "-o", "m.json")
    assert all(len(entry.rule.branches) <= 2 and entry.label == "pos" for entry in gpboolean.load("m.json").rules)


def test_unlabelled_texts_come_from_files_and_from_blank_labels(run):
    write_csv("some.csv", TEXTS + with_unseen(30), LABELS + [""] * 30)
    Path("more.txt").write_text("\n".join(with_unseen(50)))
    shown = run("concepts", "some.csv", *QUICK, "--unlabelled", "more.txt", "--no-holdout", "-o", "model.json").out
    assert "300 documents and 80 unlabelled texts" in " ".join(shown.split())
    assert list(gpboolean.load("model.json").labels) == ["neg", "pos"]


def test_the_model_does_not_overwrite_the_unlabelled_texts(run):
    Path("more.txt").write_text("a text\n")
    run("concepts", "data.csv", *QUICK, "--unlabelled", "more.txt", "-o", "more.txt", status=2)
    assert Path("more.txt").read_text() == "a text\n"


def test_all_terms(run):
    shown = run("concepts", "data.csv", *QUICK, "--rules", "2", "--all-terms", "--no-holdout", "-o", "model.json").out
    assert not re.search(r"\+\d+ more", shown)
    for entry in gpboolean.load("model.json").rules:
        assert all(str(branch) in " ".join(shown.split()) for branch in entry.rule.branches)


@pytest.mark.parametrize(
    "command", [["concepts"], ["compare", "--search", "concepts", "--folds", "2", "--no-gplearn"]], ids=lambda c: c[0]
)
def test_without_the_hub_there_is_one_notice(run, command):
    write_csv("english.csv", [f"it is the film that we saw and it was {text}" for text in TEXTS], LABELS)
    shown, notices = run(*command, "english.csv", "--jobs", "1", "--json")
    assert " ".join(notices.split()).count("Cannot get the word vectors") == 1
    assert json.loads(shown)


def test_compare(run):
    shown = run("compare", "data.csv", "--search", "concepts", *QUICK, "--folds", "2", "--no-gplearn").out
    assert "our concepts" in shown
    assert "--search" in run("compare", "data.csv", *QUICK, status=2).err


def test_mistakes_are_told_in_the_commands_words(run):
    write_csv("same.csv", ["the same text"] * 20, ["a", "b"] * 10)
    assert not re.search(r"\bX\b|min_df", run("concepts", "same.csv", *QUICK, status=2).err)
    assert "--rules" in run("concepts", "data.csv", *QUICK, "--rules", "0", status=2).err
    assert "absent.txt" in run("concepts", "data.csv", *QUICK, "--unlabelled", "absent.txt", status=2).err


@pytest.fixture(scope="module")
def three_labels():
    """A learned model, whose first concept is sure to have a weight for another label."""
    classifier = ConceptClassifier(vectors=Synonyms(), n_rules=6, random_state=0)
    model = classifier.fit(*reviews(labels=tuple(GROUPS))).model_
    first, *rest = sorted(model.rules, key=lambda entry: (entry.label, -len(entry.rule.branches)))
    return replace(model, rules=(replace(first, weights=first.weights | {"query": -0.77}), *rest))


def test_a_weight_for_another_label_is_reported(run, three_labels):
    three_labels.save("model.json")
    run("report", "model.json", "data.csv", "--html", "page.html")
    page = html.unescape(re.sub("<[^>]*>", " ", Path("page.html").read_text(encoding="utf-8")))
    for shown in (run("report", "model.json").out, page):
        assert all(entry.name in shown for entry in three_labels.rules)
        assert re.search(r"query\s+[-−]0\.77|[-−]0\.77\s+(for )?query", shown)


def test_a_weight_for_another_label_is_counted_in_an_explanation(run, three_labels):
    three_labels.save("model.json")
    first = three_labels.rules[0]
    text = " ".join(branch.terms[0].text for branch in first.rule.branches[:2]) + " who why price fee how"
    shown = run("explain", "model.json", text).out
    assert f"{first.name} ×2" in shown
    assert re.search(r"[-−]1\.54", shown)
