"""explain, evaluate's thresholds, and report's page and groups."""

import io
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from gpboolean import load
from gpboolean.cli.main import main
from gpboolean.model.records import WordWeights
from gpboolean.rules.term import Term
from tests.model.made_up import ESCAPES, RICH, SCRIPT, awkward, constrained, model_of, reviews
from tests.samples import write_csv


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command beside a model, the same with a threshold, and their data; gives its output, spaces evened."""
    monkeypatch.chdir(tmp_path)
    model, texts, labels = reviews()
    model.save("model.json")
    replace(model, min_confidence=0.85).save("careful.json")
    write_csv("data.csv", texts, labels)

    def command(*arguments, status=0, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        assert main(arguments) == status
        captured = capsys.readouterr()
        command.raw = captured.out
        return " ".join((captured.err if status else captured.out).split())

    return command


def test_explain_marks_the_words_and_shows_the_sum(run):
    shown = run("explain", "model.json", "Not good, a Waste of fun")
    assert "neg, with confidence 94.0% [!Not] good, a [+Waste of] [-fun]" in shown
    assert 'intercept +0.25 +0.00 2 bad OR "waste of" +3.00 fired by "waste of" 3 fun* +0.50' in shown
    assert "score +3.25 +0.50" in shown
    assert "blocked by not; would have given pos +2.00" in shown


def test_explain_reads_standard_input_and_writes_json(run):
    shown = run("explain", "model.json", "-", "--json", stdin="\ufeffgood café\n".encode())
    assert json.loads(shown) == load("model.json").explain("good café")


def test_explain_says_when_it_abstains(run):
    assert "the likeliest is pos at 56.2%, below the threshold of 0.85" in run("explain", "careful.json", "fun")
    assert run("explain", "careful.json", "fun", "--min-confidence", "0").startswith("pos, with confidence")


def test_explain_with_single_words_and_long_labels(run):
    words = WordWeights((Term("late"), Term("thanks")), ("delivery_problem",), ((1.5, -0.25),))
    rules = {"parcel": {"delivery_problem": 1.0}, "card": {"cards": 0.5}, "pin": {"login": 0.1}}
    model_of(rules, words=words).save("words.json")
    shown = run("explain", "words.json", "parcel late, card, pin, thanks")
    assert "[+parcel] [+late], [-card], [pin], [-thanks]" in shown
    assert "first: delivery_problem second: cards" in shown
    assert "2 single words +1.25 +0.00" in shown
    assert shown.endswith("3 pin login +0.10")
    assert "score +2.25 +0.50" in shown


def test_explain_a_query(run):
    model_of({"a": {"x": 0.6}, "b AND NOT c": {"y": 0.7}}, kind="query").save("query.json")
    assert "y, by a rule that was 70.0% precise in training [-a] [+b]" in run("explain", "query.json", "a b")
    shown = run("explain", "query.json", "b c")
    assert "no rule matches. b [!c]" in shown and "blocked by c; would have given y" in shown


def test_explain_imports_no_learning_library(run):
    heavy = "{'gplearn', 'numba', 'scipy', 'sklearn'}"
    code = f"import sys; from gpboolean.cli.main import main; sys.exit(main() or {heavy} & set(sys.modules) or 0)"
    done = subprocess.run([sys.executable, "-c", code, "explain", "model.json", "good"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "[+good]" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["explain", "model.json", "good", "--jsno"], b"", "--jsno. See 'gpboolean explain --help'"),
        (["explain", "model.json", " "], b"", "text is empty"),
        (["explain", "model.json", "-"], bytes(range(256)), "binary data"),
        (["explain", "model.json", "good", "--min-confidence", "80"], b"", "from 0 to 1"),
        (["evaluate", "model.json", "data.csv", "--min-confidence", "nan"], b"", "from 0 to 1"),
        (["report", "model.json", "data.csv", "--html", "data.csv"], b"", "also an input"),
        (["report", "model.json", "--html", "model.json"], b"", "also an input"),
        (["report", "model.json", "--html", "missing/page.html"], b"", "folder does not exist"),
        (["report", "model.json", "--group", "author"], b"", "Give DATA"),
    ],
)
def test_mistakes(run, arguments, stdin, message):
    assert message in run(*arguments, status=2, stdin=stdin)


def test_evaluate_is_clear_about_the_saved_threshold(run):
    shown = run("evaluate", "careful.json", "data.csv")
    assert shown.startswith("accuracy 75.0%") and "These metrics count every document" in shown
    assert "saved with the model: 75.0% of the documents get a label, and 66.7% of those are right" in shown
    assert "in place of the saved 0.85: no document" in run(
        "evaluate", "careful.json", "data.csv", "--min-confidence", "1"
    )
    assert "has no threshold" in run("evaluate", "model.json", "data.csv")


@pytest.mark.parametrize("override", [[], ["--min-confidence", "0.93"], ["--min-confidence", "0"]])
def test_evaluate_counts_what_predict_answers(run, override):
    metrics = json.loads(run("evaluate", "careful.json", "data.csv", "--json", *override))
    run("predict", "careful.json", "data.csv", "--json", *override)
    answered = sum(json.loads(line)["predicted"] is not None for line in run.raw.splitlines())
    assert metrics["at_min_confidence"]["documents"] == answered
    assert metrics["at_min_confidence"] in metrics["by_confidence"]
    assert (metrics["accuracy"], metrics["saved_min_confidence"]) == (0.75, 0.85)


def test_what_a_targets_query_skips_is_the_rest_all_through_evaluate(run):
    constrained()[0].save("query.json")
    metrics = json.loads(run("evaluate", "query.json", "data.csv", "--json", "--min-confidence", "70%"))
    first, strict = metrics["by_confidence"][0], metrics["at_min_confidence"]
    assert (first["answered"], first["accuracy"]) == (metrics["answered"], metrics["accuracy"]) == (1, 0.5)
    assert (strict["documents"], strict["errors"]) == (4, 2)
    assert "does not match counts as 'neg'" in run("evaluate", "query.json", "data.csv")


def test_the_page_is_written_and_names_no_folder(run, tmp_path):
    assert run("report", str(tmp_path / "model.json"), str(tmp_path / "data.csv"), "--html", "page.html") == ""
    page = Path("page.html").read_text(encoding="utf-8")
    assert "data.csv" in page and "grief" in page and tmp_path.name not in page
    run("report", "model.json", "data.csv", "--html", "-")
    assert run.raw == page


def test_groups_are_flagged_in_every_form(run):
    write_csv("ann.csv", [f"fun {number}" for number in range(20)], ["pos", "neg"] * 10)
    write_csv("bob.csv", [f"dull {number}" for number in range(30)], ["pos", "neg"] * 15)
    arguments = ["report", "model.json", "ann.csv", "bob.csv", "--group-by-file"]
    (found,) = json.loads(run(*arguments, "--json"))["group_terms"]
    assert (found["term"], found["documents"], found["share"], found["group_share"]) == ("fun*", 20, 1.0, 0.4)
    assert f"fun* {found['group']} #3 20 100% 40%" in run(*arguments)
    assert run(*arguments, "--html", "-").count('class="flag"') == 2


def test_markup_and_escape_codes_do_not_reach_the_terminal(run):
    model, texts, labels = awkward()
    model.save("awkward.json")
    rows = [{"text": text, "label": label, "who": ESCAPES + text} for text, label in zip(texts, labels, strict=True)]
    Path("awkward.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows * 6))
    assert "[bold red]loud[+[/nothing]] :smile:" in run("explain", "awkward.json", f"{RICH} {ESCAPES} {SCRIPT}")
    commands = [("explain", "awkward.json", text) for text in texts]
    commands += [
        ("evaluate", "awkward.json", "awkward.jsonl"),
        ("report", "awkward.json", "awkward.jsonl", "--group", "who"),
    ]
    for command in commands:
        assert "script" in run(*command)
        assert run.raw.replace("\n", "").isprintable()


def test_explain_reads_a_legacy_encoding_from_standard_input(run):
    assert "café" in run("explain", "model.json", "-", stdin=b"caf\xe9")
