import ctypes
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from gpboolean import Rule, load
from gpboolean.analysis.summary import summarise
from gpboolean.cli.main import COMMANDS, main
from gpboolean.report import progress
from gpboolean.utils.progress import watch
from tests.samples import tickets, write_csv

EARLIER_MODEL = '{"format": "gpboolean-model"}'

PAPER = ["--search", "paper", "--population", "200", "--generations", "3"]


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv("train.csv", *tickets())


@pytest.fixture
def run(capsys):
    def command(*arguments, status=0):
        returned, (out, err) = main(arguments), capsys.readouterr()
        assert returned == status, err
        return out if status == 0 else err

    return command


@pytest.mark.parametrize("options", [[], PAPER])
def test_fit_prints_the_report_that_the_saved_model_gives(run, options):
    printed = run("fit", "train.csv", "-o", "m.json", *options)
    assert printed == run("report", "m.json")
    assert "Held out: 60 documents" in printed
    assert "from the training documents" in printed
    assert max(map(len, printed.splitlines())) <= 80
    assert not any(line.endswith(" ") or "\x1b" in line for line in printed.splitlines())
    for rule in json.loads(run("report", "m.json", "--json"))["rules"]:
        assert Rule.parse(rule["rule"]).size == rule["size"]
        assert rule["weights"][rule["label"]] == rule["weight"]


def test_the_test_file_gives_the_figure_and_steers_nothing(run):
    texts, labels = tickets(90, seed=1)
    right, wrong = (
        json.loads(run("fit", "train.csv", "--json", "--test", write_csv("test.csv", texts, some)))
        for some in (labels, labels[1:] + labels[:1])
    )
    assert right["rules"] == wrong["rules"]
    assert (right["held_out"]["accuracy"], wrong["held_out"]["accuracy"]) == (1, 0)


def test_figures_on_other_data_are_right(run):
    with open("rules.txt", "w", encoding="utf-8-sig") as file:
        file.write("# money\n\nrefund OR invoice\n")
    run("fit", "train.csv", "--from-rules", "rules.txt", "-o", "m.json")
    write_csv(
        "new.csv",
        ["refund", "refund invoice", "invoice", "charged", "late"],
        ["billing", "billing", "login", "billing", "login"],
    )
    (rule,) = json.loads(run("report", "m.json", "new.csv", "--json"))["rules"]
    figures = [rule[name] for name in ("coverage", "precision", "recall", "f_beta", "best_term_f_beta", "correlation")]
    assert figures == pytest.approx([3 / 5, 2 / 3, 2 / 3, 2 / 3, 4 / 5, 2 / 3])
    assert run("report", "m.json", "--plain") == "refund OR invoice\n"
    assert "└── invoice" in run("report", "m.json", "--tree")


def test_labels_stay_text_in_the_report(run):
    texts, labels = tickets()
    write_csv("train.csv", texts, [f"[red]:smile:\x1b[2J{label}" for label in labels])
    assert "[red]:smile:\\x1b[2Jlogin" in run("fit", "train.csv", "--no-holdout", "--encoding", "utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--label", "topic"], "topic"),
        (["--search", "fast"], "boosted"),
        (["--rules", "0"], "--rules"),
        (["--seed", "-1"], "--seed"),
        (["--population", "1000000000"], "1,000,000"),
        (["--target", "logn"], "Did you mean 'login'"),
        (["--from-rules", "missing.txt"], "missing.txt"),
        (["--from-rules", "train.csv"], "has no column named 'rule'"),
        (["-o", "train.csv"], "also an input"),
        (["-o", "nowhere/m.json"], "folder does not exist"),
    ],
)
def test_a_mistake_gets_one_message(run, arguments, cause):
    errors = [line for line in run("fit", "train.csv", *arguments, status=2).splitlines() if line.startswith("error:")]
    assert len(errors) == 1
    assert cause in errors[0]


@pytest.mark.parametrize("command", ["fit", "query"])
def test_a_label_with_one_example_is_a_warning_and_stops_nothing(run, command):
    texts, labels = tickets()
    write_csv("train.csv", [*texts, "odd"], [*labels, "rare"])
    run(command, "train.csv", "-o", "model.json")
    warnings = summarise(load("model.json")).warnings
    assert sum("one distinct text has the label 'rare'" in warning for warning in warnings) == 1


def test_a_failing_held_out_fit_does_not_lose_the_model(run):
    write_csv("train.csv", [f"{word} {row}x" for row in range(5) for word in ("good", "bad")], ["a", "b"] * 5)
    assert "No held-out metrics" in run("fit", "train.csv", "--min-df", "5", "-o", "m.json", "--text", "text")
    assert load("m.json").predict(["good", "bad"]).tolist() == ["a", "b"]


def test_a_model_no_better_than_guessing_says_so(run):
    texts, _ = tickets()
    write_csv("train.csv", texts, ["rare" if row % 10 == 0 else "usual" for row in range(300)])
    printed = run("fit", "train.csv")
    assert "Always answering 'usual' scores 90.0%" in printed
    assert "Most of 'rare' is missed" in printed


def test_a_model_does_not_overwrite_a_data_file(run):
    assert "would be lost" in run("fit", "train.csv", "-o", write_csv("new.csv", *tickets()), status=2)


def test_ctrl_c_saves_the_best_so_far(run, monkeypatch):
    presses = iter([True])

    def press(stage, done, total):
        if stage == "Evolving rules" and done and next(presses, False):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(progress, "progress_bars", lambda: watch(press))
    assert "Saved the model" in run("fit", "train.csv", "-o", "m.json", "--jobs", "1", status=130)
    assert load("m.json").training.cut_short
    assert "cut short" in run("report", "m.json")


def press_at(monkeypatch, wanted):
    presses = iter([True])

    def press(stage, done, total):
        if stage == wanted and next(presses, False):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(progress, "progress_bars", lambda: watch(press))


@pytest.mark.parametrize("command", ["fit", "query"])
def test_ctrl_c_before_the_search_leaves_an_earlier_model_alone(run, monkeypatch, command):
    Path("m.json").write_text(EARLIER_MODEL)
    press_at(monkeypatch, "Reading words")
    assert "m.json is as it was" in run(command, "train.csv", "-o", "m.json", status=130)
    assert Path("m.json").read_text() == EARLIER_MODEL


@pytest.mark.parametrize("aftermath", [None, RuntimeError])
def test_a_ctrl_c_that_foreign_code_drops_still_ends_the_command(run, monkeypatch, aftermath):
    callback = ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))

    def press(stage, done, total):
        if stage == "Reading words":
            callback()
            if aftermath:
                raise aftermath

    Path("m.json").write_text(EARLIER_MODEL)
    monkeypatch.setattr(progress, "progress_bars", lambda: watch(press))
    assert "Traceback" not in run("fit", "train.csv", "-o", "m.json", status=130)
    assert Path("m.json").read_text() == EARLIER_MODEL


def test_ctrl_c_before_the_search_still_saves_where_nothing_is_replaced(run, monkeypatch):
    press_at(monkeypatch, "Reading words")
    assert "as soon as there is a rule" in run("fit", "train.csv", "-o", "m.json", status=130)
    assert load("m.json").training.cut_short


@pytest.mark.parametrize(("limit", "explained"), [("0", True), ("9999", False)])
def test_a_limit_that_leaves_no_time_to_search_is_explained(run, capsys, limit, explained):
    assert main(["fit", "train.csv", "--time-limit", limit, "--no-holdout"]) == 0
    assert ("Raise --time-limit" in capsys.readouterr().err) == explained


def test_the_second_fit_says_what_it_is_for(run, monkeypatch):
    stages = []
    monkeypatch.setattr(progress, "progress_bars", lambda: watch(lambda stage, done, total: stages.append(stage)))
    run("fit", "train.csv", "--rules", "3")
    second = stages.index("Evolving rules (for the hold-out)")
    assert "Evolving rules" in stages[:second]
    assert all(stage.endswith("hold-out)") for stage in stages[second:])


def imports_of(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "gpboolean", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_light_commands_import_nothing_heavy(run):
    run("fit", "train.csv", "--no-holdout", "-o", "m.json")
    assert "numpy" not in imports_of("--help")
    for command in (["predict", "train.csv"], ["explain", "refund"], ["export", "--to", "dot"], ["report"]):
        imported = imports_of(command[0], "m.json", *command[1:])
        assert "numpy" in imported
        assert imported.isdisjoint({"gplearn", "numba", "sklearn", "scipy", "nltk"})


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(capsys, command):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    usage, rest = capsys.readouterr().out.split("\n\n", 1)
    assert f"gpboolean {command}" in usage
    assert set(re.findall(r"^  (-[\w-]+)", rest, re.MULTILINE)) <= set(usage.split())


@pytest.mark.parametrize("command", [["report"], ["predict", "train.csv"], ["report", "--json"]])
def test_a_closed_pipe_is_silent(run, command):
    run("fit", "train.csv", "--no-holdout", "-o", "m.json")
    reading, writing = os.pipe()
    os.close(reading)
    arguments = [sys.executable, "-m", "gpboolean", command[0], "m.json", *command[1:]]
    done = subprocess.run(arguments, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert done.returncode == 141
    assert "pipe" not in done.stderr.lower()
