"""The commands that use a saved concept model."""

import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from gpboolean import Notice, export_rules
from gpboolean.cli.main import main
from gpboolean.export.targets import ENGINES
from gpboolean.utils.printable import printable
from tests.model.made_up import ESCAPES, RICH, concepts, model_of
from tests.samples import write_csv


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command beside model.json and data.csv, and returns what it printed."""
    model, texts, labels = concepts()
    monkeypatch.chdir(tmp_path)
    model.save("model.json")
    write_csv("data.csv", texts, labels)

    def run_command(*arguments):
        assert main(list(arguments)) == 0
        return capsys.readouterr()

    return run_command


def test_the_report_is_a_codebook(run):
    report = run("report", "model.json").out
    assert report.splitlines()[:16] == [
        "3 concepts, 11 terms, 3 weights, from 5 documents and 40 unlabelled texts",
        "concept search, word vectors from some/vectors",
        "",
        "Warning: Always answering 'neg' scores 60.0% on the training documents: the",
        "model's 80.0% is not clearly better.",
        "",
        "neg (base rate 40%, intercept +0.00)     weight coverage precision   out of fold",
        "  1  dullness                             +0.50      60%       67%   90% (70-97)",
        "     boring, bland, dull*, soporific†",
        "  3  waste                                +1.00      40%      100%   90% (70-97)",
        '     "waste of", boring',
        "",
        "pos (base rate 40%, intercept +0.25)     weight coverage precision   out of fold",
        "  2  humour                               +0.75      20%      100%   90% (70-97)",
        '     funny AND NOT "not funny", witty, great AND NOT "not great"',
        "",
    ]
    assert report.count("† No labelled text") == 1
    assert "└── soporific†" in run("report", "model.json", "--tree", "1").out


def test_a_long_concept_gives_its_leading_terms_or_all(run):
    phrases = [f'"phrase {number}"' for number in range(40)]
    model = model_of({" OR ".join(phrases): {"a": 1.0}, "alone": {"b" * 70: 1.0}}, kind="concepts", vectors="corpus")
    named = [replace(entry, name=name) for entry, name in zip(model.rules, ["many", "alone"], strict=True)]
    replace(model, rules=tuple(named)).save("long.json")
    short = run("report", "long.json").out
    assert f"     {', '.join(phrases[:5])} +35 more\n" in short
    assert "word vectors learned from the texts" in short
    assert "b" * 70 in short
    assert short.count("alone") == 1
    assert not re.search("†|out of fold", short, re.IGNORECASE)
    whole = run("report", "long.json", "--all-terms").out
    assert re.findall(r'"phrase \d+"', whole) == phrases
    assert "more" not in whole


def test_the_report_as_data(run):
    report = json.loads(run("report", "model.json", "data.csv", "--json").out)
    assert (report["kind"], report["vectors"], report["unlabelled"]) == ("concepts", "some/vectors", 40)
    first = report["rules"][0]
    assert (first["name"], first["out_of_fold_precision"], first["unlabelled_terms"]) == (
        "dullness",
        0.9,
        ["soporific"],
    )


def test_explain_counts_the_terms(run):
    shown = run("explain", "model.json", "Bland, boring, boring and not funny").out
    assert re.search(r"dullness ×2: boring, bland +\+1\.00", shown)
    assert 'blocked by "not funny"; would have given pos +0.75' in shown
    assert "†" not in shown
    assert run("explain", "model.json", "soporific").out.count("†") == 2


def test_explain_counts_for_the_other_labels_too(run):
    model = model_of({"a": {"x": 9.0}, "b": {"y": 8.0}, "c OR d": {"z": 1.0}}, kind="concepts")
    replace(model, rules=tuple(replace(entry, name=entry.label * 2) for entry in model.rules)).save("three.json")
    assert re.search(r"zz ×2: c, d +z +\+2\.00", run("explain", "three.json", "a b c d").out)


def test_predict_evaluate_and_match(run):
    rows = list(map(json.loads, run("predict", "model.json", "data.csv", "--json").out.splitlines()))
    assert [row["predicted"] for row in rows] == ["neg", "neg", "neg", "pos", "neg"]
    assert rows[0]["rules"] == [0, 2]
    assert json.loads(run("evaluate", "model.json", "data.csv", "--json").out)["accuracy"] == 0.8
    assert "precision" in run("match", "boring OR bland", "data.csv", "--model", "model.json").out


@pytest.mark.parametrize("engine", ENGINES)
def test_queries_keep_their_names_and_are_said_not_to_count(run, engine):
    names = ["dullness", "humour", "waste"]
    queries, notices = run("export", "model.json", "--to", engine)
    assert " ".join(notices.split()).count("does not count") == 1
    rows = [line.split("\t") for line in run("export", "model.json", "--to", engine, "--labels").out.splitlines()]
    assert rows == [list(row) for row in zip(["neg", "pos", "neg"], names, queries.splitlines(), strict=True)]
    assert [row["name"] for row in json.loads(run("export", "model.json", "--to", engine, "--json").out)] == names


def test_an_exported_concept_has_a_name_and_still_unpacks_into_three():
    with pytest.warns(Notice):
        first = export_rules(concepts()[0], "dot")[0]
    _, label, _ = first
    assert (label, first.name) == ("neg", "dullness")


def test_names_stay_text(run):
    concepts((RICH, '"\\' + ESCAPES, "a\tb"), vectors=ESCAPES)[0].save("model.json")
    for command in (["report"], ["explain", "boring, witty, not funny"], ["export", "--to", "fts5", "--labels"]):
        shown = run(command[0], "model.json", *command[1:]).out
        assert RICH in shown
        assert all(printable(line) == line.replace("\t", " ") for line in shown.split("\n"))
    assert r'label="2. \"\\\\x1b[2J' in run("export", "model.json", "--to", "dot").out


def test_applying_it_imports_no_search_and_no_vectors(run):
    heavy = {"numba", "gplearn", "sklearn", "onnxruntime", "tokenizers", "huggingface_hub", "sentence_transformers"}
    code = f"import sys; from gpboolean.cli.main import main; sys.exit(main() or {heavy} & set(sys.modules) or 0)"
    subprocess.run([sys.executable, "-c", code, "predict", "model.json", "data.csv"], check=True, capture_output=True)
