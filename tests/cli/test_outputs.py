import os
import subprocess
import sys
from pathlib import Path

import pytest
from openpyxl import Workbook

from gpboolean import InputError, load
from gpboolean.cli.main import main
from tests.model.made_up import model_of

FIT = ["fit", "data.csv", "--from-rules", "rules.txt", "--no-holdout", "--jobs", "1", "-o"]
PAGE = ["report", "model.json", "--html"]
PREDICT = ["predict", "model.json", "data.csv", "-o"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = (f"{number},плохо {number},0\n{number},kind {number},1\n" for number in range(10))
    Path("data.csv").write_text("id,text,label\n" + "".join(rows), encoding="utf-8")
    Path("rules.txt").write_text("плохо\nkind\n", encoding="utf-8")
    model_of({"плохо": {0: 1.0}}, (0, 1), text_columns=("text",)).save("model.json")


def run(*arguments, stdout=subprocess.PIPE, **environment):
    command = [sys.executable, "-m", "gpboolean", *arguments]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=os.environ | environment)


@pytest.mark.parametrize("command", [FIT, ["query", "data.csv", "-o"], ["concepts", "data.csv", "-o"], PAGE, PREDICT])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("other.csv", "text,label\ngood,1\n"),
        ("other.json", '[{"text": "\\"format\\": \\"gpboolean-model\\"", "label": 1}]'),
        ("checked.csv", "text,predicted,confidence,rules,corrected\ngood,1,0.9,#1,0\n"),
        ("index.html", "<!doctype html><title>Home</title>"),
        ("notes", "Call back."),
    ],
)
def test_no_output_replaces_a_users_file(command, name, content, capsys):
    Path(name).write_text(content)
    assert main([*command, name]) == 2
    assert "would be lost" in capsys.readouterr().err
    assert Path(name).read_text() == content


@pytest.mark.parametrize("first", [FIT, PAGE, PREDICT])
@pytest.mark.parametrize("second", [FIT, PAGE, PREDICT])
def test_an_output_replaces_an_empty_file_or_its_own_kind(first, second):
    Path("out").touch()
    assert main([*first, "out"]) == 0
    assert main([*second, "out"]) == (0 if second == first else 2)


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.json", "out.jsonl", "out.xlsx"])
def test_predictions_replace_earlier_ones_in_each_format(name):
    assert [main([*PREDICT, name]), main([*PREDICT, name])] == [0, 0]


def test_a_users_workbook_is_kept():
    book = Workbook()
    book.active.append(["text", "label"])
    book.save("mine.xlsx")
    assert main([*PREDICT, "mine.xlsx"]) == 2


def test_a_link_does_not_hide_the_file_and_python_is_guarded_too():
    content = Path("data.csv").read_bytes()
    Path("link.html").symlink_to("data.csv")
    assert main([*PAGE, "link.html"]) == 2
    with pytest.raises(InputError, match="would be lost"):
        load("model.json").save("data.csv")
    assert Path("data.csv").read_bytes() == content
    assert not list(Path().glob(".*.tmp"))


def test_a_folders_name_is_not_made_a_file():
    assert main([*PREDICT, "results/"]) == 2


def test_a_misleading_extension_gets_a_notice(capsys):
    assert main([*PAGE, "page.pdf"]) == 0
    assert "will hold a web page" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "start"),
    [([*PREDICT, "/dev/stdout"], "id,"), ([*PAGE, "/dev/fd/1"], "<!doctype"), ([*FIT, "/dev/stdout"], "{")],
)
def test_standard_output_by_name_appends(command, start):
    Path("log").write_text("earlier\n")
    with open("log", "a") as log:
        assert run(*command, stdout=log).returncode == 0
    assert Path("log").read_text(encoding="utf-8").startswith(f"earlier\n{start}")


@pytest.mark.parametrize(
    "command",
    [
        ["export", "model.json", "--to", "fts5"],
        ["report", "model.json", "--plain"],
        ["report", "model.json"],
        ["predict", "model.json", "data.csv"],
    ],
)
def test_a_redirect_is_utf8_whatever_the_locale(command):
    assert "плохо" in run(*command, PYTHONIOENCODING="cp1252").stdout.decode("utf-8")
