import json

import pytest

from gpboolean.cli.main import main
from tests.corpus.samples import CSV, TEXTS


@pytest.fixture
def data(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text(CSV.replace(",", ";") + "No label here;\n", encoding="utf-16")
    return path


def test_json_says_how_the_file_was_read(data, capsys):
    assert main(["inspect", str(data), "--json"]) == 0
    printed = capsys.readouterr()
    facts = json.loads(printed.out)
    assert (facts["documents"], facts["labels"], facts["skipped"]) == (8, {"neg": 4, "pos": 4}, {"no label": 1})
    assert (facts["format"], facts["encoding"], facts["files"][0]["delimiter"]) == ("csv", "utf-16", ";")
    assert facts["first_rows"][0] == {"text": TEXTS[0], "label": "neg"}
    assert "(line 10) with no label" in printed.err
    assert "text from 'text', labels from 'label'" in printed.err


def test_the_terminal_shows_the_same(data, capsys):
    assert main(["inspect", str(data)]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert all(part in shown for part in ("utf-16", "semicolon", "neg 4 50.0%", "1 with no label", TEXTS[0]))


def test_texts_and_labels_cannot_steer_the_terminal(data, capsys):
    data.write_text("text,label\n\x1b[2J[bold]one,[/red]\ntwé,\x1b[31m\n", encoding="utf-8")
    assert main(["inspect", str(data)]) == 0
    shown = capsys.readouterr().out
    assert "\x1b" not in shown
    assert "[bold]one" in shown


def test_a_file_without_labels_can_be_inspected(data, capsys):
    data.write_text("\n".join(TEXTS), encoding="utf-8")
    assert main(["inspect", str(data), "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["documents"], facts["labels"], facts["label_column"]) == (8, {}, None)


@pytest.mark.parametrize(
    "options",
    [
        ["--label", "9"],
        ["--delimiter", ""],
        ["--quote", "x"],
        ["--format", "xlsx"],
        ["--group", "1", "--group-by-file"],
    ],
)
def test_a_wrong_option_is_one_message(data, capsys, options):
    assert main(["inspect", str(data), *options]) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("error:")) == ("", 1)
