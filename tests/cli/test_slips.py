"""Slips in the options and the columns, which must not pass without a word."""

import subprocess
import sys
from pathlib import Path

import pytest

from gpboolean import read_corpus
from gpboolean.cli.main import main
from tests.model.made_up import model_of

WITH_MODEL = [
    ["predict", "model.json", "new.csv"],
    ["evaluate", "model.json", "new.csv"],
    ["report", "model.json", "new.csv"],
    ["match", "cold", "new.csv", "--model", "model.json"],
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = (f"Ann Lee{n},N,the soup was cold {n},bad\nBo Ray{n},S,the staff were kind {n},good\n" for n in range(10))
    Path("data.csv").write_text("customer,region,message,label\n" + "".join(rows))
    model_of({"cold": {"bad": 1.0}}, ("bad", "good"), text_columns=("message",), label_column="label").save(
        "model.json"
    )


@pytest.fixture
def told(capsys):
    def told(*arguments, status=0):
        assert main(arguments) == status
        return capsys.readouterr().err

    return told


@pytest.mark.parametrize("command", WITH_MODEL)
def test_names_do_not_stand_in_for_the_missing_text(told, command):
    Path("new.csv").write_text("id,customer,label\n1,Ann Lee,bad\n2,Bo Ray,good\n3,Cy Fox,bad\n")
    assert "lacks the text that the model was trained on, 'message'" in told(*command, status=2)
    assert "lacks" not in told(*command, "--text", "customer")


@pytest.mark.parametrize("command", WITH_MODEL)
def test_other_text_stands_in_with_a_notice(told, command):
    Path("new.csv").write_text("id,body,label\n1,cold,bad\n2,kind,good\n3,late,bad\n")
    assert "'message'. Using 'body' in its place" in told(*command)


def test_other_labels_stand_in_with_a_notice(told):
    Path("new.csv").write_text("message,class\ncold,bad\nkind,good\nlate,bad\n")
    assert "'label'. Using 'class' in their place" in told("evaluate", "model.json", "new.csv")


def test_plain_lines_lack_no_column(told):
    Path("new.txt").write_text("The soup was cold\nKind people\n")
    assert "lacks" not in told("predict", "model.json", "new.txt")


def test_grouping_by_the_label_does_not_make_another_column_the_label(told):
    assert "'label' seems to hold the labels" in told("fit", "data.csv", "--group", "label", status=2)
    assert "labels from 'region'" in told("inspect", "data.csv", "--group", "label", "--label", "region")


def test_grouping_by_the_text_does_not_make_another_column_the_text():
    assert read_corpus("data.csv", group="message").text_columns == ("message",)


def test_an_option_that_drops_a_value_says_so(told):
    match = ["match", "cold", "data.csv"]
    assert "'bad' replaces 'good'" in told(*match, "--target", "good", "--target=bad")
    assert "'region' replaces 'customer'" in told(*match, "--group", "customer", "--group", "region")
    assert "more than once" not in told(*match, "--target", "bad", "--target", "bad", "--examples", "1")
    assert "more than once" not in told(*match, "--text", "message", "--text", "customer")


def test_a_stop_list_is_named_in_any_case(told):
    Path("rules.txt").write_text("cold\n")
    fit = ["fit", "data.csv", "--from-rules", "rules.txt", "--no-holdout", "--stop-words"]
    told(*fit, "English")
    assert "a file with a word on each line, or one of arabic" in told(*fit, "Klingon", status=2)


def test_parquet_values_that_python_lacks_need_no_pandas():
    pa = pytest.importorskip("pyarrow")
    parquet = pytest.importorskip("pyarrow.parquet")
    moment = 1_700_000_000_123_456_789
    nanoseconds = pa.timestamp("ns")
    columns = {
        "message": ["cold", "kind"],
        "at": pa.array([moment, None], nanoseconds),
        "zoned": pa.array([moment, 0], pa.timestamp("ns", "Nowhere/Land")),
        "took": pa.array([1, 2], pa.duration("ns")),
        "clock": pa.array([1, 2], pa.time64("ns")),
        "far": pa.array([3_000_000, 0], pa.date32()),
        "edits": pa.array([[moment], []], pa.list_(nanoseconds)),
        "meta": pa.array([{"at": moment}, None], pa.struct([("at", nanoseconds)])),
        "marks": pa.array([[("seen", moment)], []], pa.map_(pa.string(), nanoseconds)),
    }
    parquet.write_table(pa.table(columns), "new.parquet")
    Path("pandas.py").write_text("raise ImportError")
    command = [sys.executable, "-m", "gpboolean", "predict", "model.json", "new.parquet"]
    _, first, second = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert first.startswith("cold,2023-11-14 22:13:20.123456789,2023-11-14 22:13:20.123456789+00:00,1 ns,")
    assert second.startswith("kind,,")
