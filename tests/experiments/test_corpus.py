"""The scripts on a corpus of the user's own."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import claims
import preprocessing
import tables
from common.corpus import CorpusParser, read_study
from common.datasets import read_reviews
from common.script import run_script
from gpboolean import Rule


def write(path, texts, labels):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("body", "kind"), *zip(texts, labels, strict=True)])
    return str(path)


@pytest.fixture
def four_classes(tmp_path):
    random = np.random.default_rng(0)
    words = np.array([f"w{first}{second}" for first in "abcdef" for second in "abcdefghij"])
    labels = np.arange(200) % 4
    texts = [" ".join(words[random.random(60) < np.where(np.arange(60) // 5 == label, 0.6, 0.15)]) for label in labels]
    return write(tmp_path / "four.csv", texts, [f"class {label}" for label in labels])


@pytest.fixture
def arguments(monkeypatch, tmp_path):
    return lambda *given: monkeypatch.setattr("sys.argv", ["script.py", "--quick", "--out", str(tmp_path), *given])


def saved(folder, name):
    return json.loads((folder / f"{name}-quick.json").read_text(encoding="utf-8"))["results"]


def test_chi_squared_gets_as_many_features_as_the_rules_of_four_classes(four_classes, arguments, tmp_path, capsys):
    arguments(four_classes, "--fitness", "ch")
    tables.main()
    results = saved(tmp_path / "four", "tables")
    assert [len(rules) for rules in results["rules"]["GP+CH alone"]] == [60, 60]
    rows = {row["name"]: row for row in results["Table 2: 60 features alone"]}
    assert {"χ², 60 unigrams", "χ², 60 uni- and bigrams", "concepts"} < set(rows)
    assert "GP, tuned" not in rows
    assert all(row["published"] is None for row in rows.values())
    printed = capsys.readouterr().out
    assert "Rules for class 3" in printed
    assert "treebank tokenizer" in printed
    assert "published accuracy" not in printed


@pytest.mark.parametrize("script", [claims, preprocessing])
def test_a_script_reports_and_saves_its_rules(script, four_classes, arguments, tmp_path, capsys):
    arguments(four_classes, "--target", "class 1")
    script.main()
    results = saved(tmp_path / "four-class-1", script.__name__)
    rules = results["rules"]
    while not isinstance(rules, str):
        rules = next(iter(rules.values() if isinstance(rules, dict) else rules))
    assert Rule.parse(rules).terms
    assert "published" not in results.get("ngrams", ())
    printed = capsys.readouterr().out
    assert "Rules for class 1" in printed
    assert "floor" not in printed


def test_the_engine_is_passed_on_and_keeps_its_results_apart(four_classes, arguments, tmp_path):
    for engine in ("compiled", "gplearn"):
        arguments(four_classes, "--target", "class 1", "--fitness", "ch", "--engine", engine)
        tables.main()
    compiled, own_loop = (saved(tmp_path / folder, "tables") for folder in ("four-class-1", "four-class-1-gplearn"))
    assert compiled["rules"] != own_loop["rules"]


@pytest.mark.parametrize(("stride", "is_published"), [(-1, True), (20, False)])
def test_the_reviews_are_known_by_their_content(stride, is_published, arguments, tmp_path):
    arguments(write(tmp_path / "reviews.csv", *read_reviews().every(stride)))
    assert read_study(CorpusParser("A script.").parse_options()).is_published == is_published


def test_a_mistake_in_the_data_is_a_message(arguments, capsys):
    arguments("missing.csv")
    with pytest.raises(SystemExit, match="2"):
        run_script(tables.main)
    assert "missing.csv" in capsys.readouterr().err


def test_a_quick_run_gives_no_verdict_and_settings_reach_the_search(arguments, tmp_path, capsys):
    arguments("--fitness", "ch", "--set", "function_set=or")
    tables.main()
    assert "does not reproduce" not in capsys.readouterr().out
    rules = saved(tmp_path, "tables-function_set-or")["rules"]["GP+CH alone"][0]
    assert {word for rule in rules for word in rule.split() if word in ("AND", "OR", "XOR")} == {"OR"}


def test_help_needs_no_extra_and_a_run_names_it():
    code = """
import runpy, sys
from pathlib import Path
sys.modules.update(dict.fromkeys(["matplotlib", "deap", "imodels", "duckdb", "pyspark", "wittgenstein"]))
for script, option in [*((script, "--help") for script in Path().glob("*.py")), ("tables.py", "--quick")]:
    sys.argv = [str(script), option]
    try:
        runpy.run_path(str(script), run_name="__main__")
    except SystemExit as stop:
        assert stop.code == (0 if option == "--help" else 2), script
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(tables.__file__).parent, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert 'pip install ".[experiments]"' in done.stderr
