"""From a model to a paper's figures: sample, evaluate, count and shares."""

import csv
import io
import json
from collections import Counter
from pathlib import Path

import pytest

from gpboolean.cli.main import main
from gpboolean.corpus.batches import RowBatch
from gpboolean.corpus.drawing import draw_rows
from tests.samples import classifier_of, noisy_tickets

TEXTS, LABELS = noisy_tickets(900, seed=1)


def rows_of(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_text(encoding="utf-8-sig"))))


def write(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(rows[0]), *(row.values() for row in rows)])


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    classifier_of("concepts").fit(*noisy_tickets()).save("model.json")
    write("data.csv", [{"id": row, "text": text, "team": "=a" if row < 300 else "b"} for row, text in enumerate(TEXTS)])

    def call(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()

    return call


def test_a_sample_is_drawn_coded_and_used(run):
    assert "gpboolean sample data.csv -n 300 --by team" in " ".join(
        run("shares model.json data.csv --by team").out.split()
    )
    run("sample data.csv -n 90 --by team -o sample.csv")
    rows = rows_of("sample.csv")
    assert Counter((row["team"], row["label"]) for row in rows) == {("'=a", ""): 30, ("b", ""): 60}
    write("sample.csv", [row | {"label": LABELS[int(row["id"])]} for row in rows])
    assert "would be lost" in run("sample data.csv -n 90 -o sample.csv", status=2).err

    command = "shares model.json data.csv --sample sample.csv --by team"
    found = json.loads(run(f"{command} --json -o shares.csv --plot shares.svg").out)
    login = found["groups"]["=a"]["shares"]["login"]
    assert login["low"] < 1 / 3 < login["high"]
    assert len(found["differences"]) == 3
    for entry in found["differences"]:
        first, second = (found["groups"][name]["shares"][entry["label"]]["share"] for name in ("=a", "b"))
        assert entry["low"] < entry["difference"] == pytest.approx(first - second)
        assert 0.1 < entry["high"] - entry["low"] < 0.4
    row = rows_of("shares.csv")[5]
    assert (row["group"], row["coded"], float(row["share"])) == ("'=a", "30", pytest.approx(login["share"], abs=1e-6))
    assert "% of the texts" in Path("shares.svg").read_text()
    assert "b less =a" in run(f"{command} --compare b =a").out

    metrics = json.loads(run("evaluate model.json sample.csv --json").out)
    assert metrics["kappa_interval"][0] < metrics["kappa"] == pytest.approx(metrics["alpha"], abs=0.02)
    assert metrics["baseline"] == max(Counter(LABELS[int(row["id"])] for row in rows).values()) / 90
    run("report model.json sample.csv --codebook book.md")
    assert f"kappa is {metrics['kappa']:.2f}" in Path("book.md").read_text()
    assert "**refund**" in Path("book.md").read_text()


def test_a_sample_keeps_an_earlier_label_apart(run):
    write("old.csv", [{"text": "some words here", "label": "x"}])
    assert run("sample old.csv -n 5").out.split() == ["text,earlier,label", "some", "words", "here,x,"]


def test_every_row_has_the_same_chance():
    batch = RowBatch([[row, "ab"[row < 1]] for row in range(7)], ["text"] * 6 + [""])
    drawn = Counter(cells[0] for seed in range(3000) for cells in draw_rows([batch], 2, 1, seed)[0])
    assert drawn == pytest.approx(dict.fromkeys(range(6), 1000), rel=0.1)


def test_count(run):
    Path("my.dic").write_text("%\n1\twords\n2\t=late\n%\nrefund*\t1\ntoo late\t2\n")
    Path("new.csv").write_text('id,text\n1,"Refund, refunds: too late!"\n2,\n')
    assert run("count my.dic new.csv").out.splitlines() == [
        "id,text,words_2,'=late,words",
        '1,"Refund, refunds: too late!",2,1,4',
        "2,,0,0,0",
    ]
    lines = run("count my.dic new.csv --json --percent").out.splitlines()
    assert json.loads(lines[0]) == {"words": 4, "counts": {"words": 50, "=late": 25}}
    for _ in range(2):
        run("count model.json data.csv -o counts.csv")
    assert [int(row["refund"]) for row in rows_of("counts.csv")] == [text.split().count("refund") for text in TEXTS]
    assert "would be lost" in run("count model.json data.csv -o new.csv", status=2).err
