"""What a researcher sets, and sees of a run."""

import csv
import json
import re
from pathlib import Path

import pytest

from gpboolean import BooleanTransformer, BoostedTransformer, load
from gpboolean.cli.main import main
from gpboolean.cli.messages import with_flags
from tests.samples import noisy_tickets

PAPER = "--search paper --population 60 --generations 4"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with open("data.csv", "w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(*noisy_tickets(240), strict=True)])

    def call(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()

    return call


def test_settings_reach_the_transformer_and_the_model_records_them(run):
    settings = "--set function_set=or --set init_depth=2,3 --set metric__beta=1 --set verbose=1"
    report = json.loads(run(f"fit data.csv --no-holdout --json {PAPER} {settings}").out)
    assert set(re.findall(r"\b[A-Z]{2,}\b", " ".join(rule["rule"] for rule in report["rules"]))) == {"OR"}
    assert report["beta"] == 1
    assert report["options"]["search_params"]["init_depth"] == [2, 3]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("tournament=3", "Did you mean 'tournament_size'.*'validation_documents'"),
        ("tournament_size=many", "error: tournament_size must be a whole number"),
        ("tournament_size", "NAME=VALUE"),
        ("target=login", "--target"),
        ("n_components=5 --rules 2", "Give only one"),
        ("metric__half=maybe --search paper", "True or False"),
        ("metric__beta=-1 --search paper", "error: metric__beta must"),
    ],
)
@pytest.mark.parametrize("command", ["fit", "compare --no-gplearn --jobs 1"])
def test_a_wrong_setting_is_refused(run, command, setting, message):
    assert re.search(message, run(f"{command} data.csv --set {setting}", status=2).err)


def test_no_message_names_a_flag_that_does_not_exist(capsys):
    with pytest.raises(SystemExit):
        main(["fit", "--help"])
    flags = set(re.findall(r"--[a-z-]+", capsys.readouterr().out))
    never_named = {"metric", "verbose", "feature_names", "hall_of_fame", "stopping_criteria", "const_range"}
    never_named |= {"max_samples", "warm_start", "low_memory"}
    for name in (BooleanTransformer().get_params() | BoostedTransformer().get_params()).keys() - never_named:
        assert with_flags(f"`{name}`") in {name, *flags}


@pytest.mark.parametrize(("options", "n_rows"), [(PAPER, 4), ("--generations 5 --set verbose=on", 6)])
def test_a_run_is_recorded_by_generation_and_drawn(run, options, n_rows):
    history = json.loads(run(f"fit data.csv --no-holdout --json -o m.json --plot run.svg {options}").out)["history"]
    assert [row["generation"] for row in history] == list(range(n_rows))
    assert all(row["best_fitness"] >= row["mean_fitness"] > 0 and row["mean_size"] >= 1 for row in history)
    assert history[-1]["best_fitness"] >= history[0]["best_fitness"]
    assert load("m.json").training.history[1].mean_size == history[1]["mean_size"]
    run("report m.json --plot again.png")
    assert "generation" in Path("run.svg").read_text() and Path("again.png").stat().st_size


def test_a_rule_without_weight_is_explained(run):
    run(f"fit data.csv --no-holdout {PAPER} -o m.json")
    n_idle = sum(entry.weight < 0.005 for entry in load("m.json").rules)
    assert run("report m.json").out.count("It counts") == run("report m.json --html -").out.count("It counts") == n_idle
    assert n_idle
