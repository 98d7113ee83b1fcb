"""The commands that correct, compare and count with a model."""

import csv
import io
import json

import pytest

from gpboolean.cli.main import main
from tests.model.made_up import AWKWARD_LABELS
from tests.samples import COMMANDS, CUES, noisy_tickets, tagged_tickets, write_csv


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv("data.csv", *noisy_tickets())
    lines = (json.dumps({"text": text, "tags": tags}) for text, tags in zip(*tagged_tickets(), strict=True))
    (tmp_path / "tags.jsonl").write_text("\n".join(lines))

    def call(line, status=0):
        arguments = line.split()
        if arguments[0] == "concepts":
            arguments += ["--vectors", "corpus"]
        if arguments[0] == "fit" and "--from-rules" not in arguments:
            arguments += ["--rules", "6"]
        if arguments[0] in COMMANDS:
            arguments += ["--jobs", "1"]
        assert main(arguments) == status
        return capsys.readouterr()

    return call


@pytest.mark.parametrize("command", COMMANDS)
def test_a_model_is_corrected_compared_and_used_to_count(run, command, tmp_path):
    run(f"{command} data.csv -o old.json")
    run("report old.json --codebook book.csv")
    run(f"{command} data.csv --from-rules book.csv -o same.json")
    assert "The models are the same" in run("diff old.json same.json").out

    with open("book.csv", "a", encoding="utf-8") as file:
        file.write("login,mine,zebra OR password\n")
    assert "No training document has 'zebra'" in run(f"{command} data.csv --from-rules book.csv -o new.json").out
    assert "mine, for login" in run("diff old.json new.json data.csv").out
    diff = json.loads(run("diff old.json new.json data.csv --json").out)
    assert "zebra" in diff["terms_added"]
    assert diff["better"] + diff["worse"] + diff["neither"] == len(diff["changed"])

    (tmp_path / "new.csv").write_text("text,label,year\n" + "refund,,1\n" * 40 + "a parcel,,2\n" * 40)
    assert "0 of 80 documents changed" in run("diff old.json new.json new.csv").out
    shares = json.loads(run("shares new.json new.csv --by year --json").out)
    assert shares["groups"]["2"]["shares"]["delivery"] == {"share": None, "low": None, "high": None, "counted": 1}


@pytest.mark.parametrize("command", COMMANDS)
def test_probabilities(run, command):
    run(f"{command} data.csv --no-holdout -o model.json")
    rows = list(csv.DictReader(io.StringIO(run("predict model.json data.csv --probabilities").out)))
    records = map(json.loads, run("predict model.json data.csv --probabilities --json").out.splitlines())
    for row, record in zip(rows, records, strict=True):
        probabilities = record["probabilities"]
        assert {label: float(row[f"probability_{label}"]) for label in CUES} == pytest.approx(probabilities, abs=1e-6)
        assert sum(probabilities.values()) == pytest.approx(1, abs=1e-5)
        assert max(probabilities, key=probabilities.get) == record["predicted"]


def test_probabilities_may_be_added_twice(run):
    write_csv("upper.csv", *noisy_tickets(60)[:1], [label.upper() for label in noisy_tickets(60)[1]])
    run("fit upper.csv --no-holdout -o model.json")
    run("predict model.json data.csv --probabilities -o first.csv")
    header = run("predict model.json first.csv --probabilities").out.partition("\n")[0].strip().split(",")
    assert len(set(header)) == len(header)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_a_multi_label_model(run, command, tmp_path):
    assert "micro-F1" in run(f"{command} tags.jsonl --multi-label --target billing --target login -o m.json").out
    (tmp_path / "new.txt").write_text("refund my password\nhello there\n")
    predictions = map(json.loads, run("predict m.json new.txt --json").out.splitlines())
    assert [record["predicted"] for record in predictions] == [["billing", "login"], []]
    assert "refund my password,billing|login," in run("predict m.json new.txt").out
    evaluation = run("evaluate m.json tags.jsonl").out
    assert all(word in evaluation for word in ("billing", "login", "micro", "macro"))
    assert json.loads(run("explain m.json refund,password --json").out)["predicted"] == ["billing", "login"]
    assert all(label in run("explain m.json refund,password").out for label in ("billing", "login"))
    run("report m.json tags.jsonl --html page.html")
    assert "micro" in (tmp_path / "page.html").read_text()


def test_several_labels_call_for_the_option(run):
    assert "add --multi-label" in run("fit tags.jsonl", status=2).err


def test_labels_stay_text_in_the_new_reports(run):
    texts, labels = noisy_tickets(labels=("billing", "login"))
    write_csv("odd.csv", texts, [AWKWARD_LABELS[label == "login"] for label in labels])
    run("fit odd.csv --label label --label-separator none -o odd.json")
    run("fit data.csv -o plain.json")
    for line in ("shares odd.json odd.csv --by label", "diff plain.json odd.json"):
        printed = run(line).out
        assert "\x1b" not in printed
        assert "[bold" in printed
