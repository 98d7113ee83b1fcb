import csv
import io
import json
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from gpboolean import VoteModel
from gpboolean.cli.main import main
from gpboolean.corpus import batches, writers
from gpboolean.model.records import ModelRule, Training, WordWeights
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.text.analyzer import Analyzer
from tests.corpus.samples import delimited
from tests.model.made_up import model_of

ADDED = ["predicted", "confidence", "rules"]


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rules = (ModelRule(Rule.parse("cold OR late"), 0, {0: 2.0}), ModelRule(Rule.parse("kind"), 1, {1: 3.0}))
    model = VoteModel(Analyzer(), (0, 1), rules, (0.0, 0.0), Training("given", 8), text_columns=("body",))
    model.save("model.json")
    return model


@pytest.fixture
def predict(tmp_path, capsys):
    def predict(content, *options, name="data.csv", status=0):
        (tmp_path / name).write_bytes(content.encode())
        assert main(["predict", "model.json", name, *options]) == status
        return capsys.readouterr()

    return predict


def rows_of(printed):
    return list(csv.reader(io.StringIO(printed.out, newline="")))


def test_the_input_comes_back_with_three_more_columns(predict):
    rows = [["id", "text", "Body"], ["007", "kind", 'Cold, "late"\r\nsoup'], ["8", "cold", "late but kind "]]
    assert rows_of(predict(delimited(rows))) == [
        rows[0] + ADDED,
        rows[1] + ["0", "0.8808", "#1"],
        rows[2] + ["1", "0.7311", "#1 #2"],
    ]


def test_json_has_a_line_for_each_row_whatever_the_batch(predict, model, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_ROWS", 2)
    texts = ["cold soup", "kind", "late but kind", "nothing", "late"]
    printed = predict("\n".join(texts), "--json", name="data.txt")
    expected = [dict(zip(ADDED, row, strict=True)) for row in zip(*model.decide(texts), strict=True)]
    assert list(map(json.loads, printed.out.splitlines())) == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("data.txt", "cold\n\nkind\n"),
        ("data.csv", "id,body\n1,cold\n2,\n3,kind\n"),
        ("data.csv", "id,body\n1,cold\n,\n3,kind\n,\n"),
        ("data.jsonl", '{"body": "cold"}\n{}\n{"body": "kind"}\n'),
    ],
)
def test_a_row_with_no_text_keeps_its_place(predict, name, content):
    printed = predict(content, name=name)
    assert [row[-3] for row in rows_of(printed)[1:]] == ["0", "", "1"]
    assert "found no text in 1 row" in printed.err


def test_min_confidence(predict):
    printed = predict("body\ncold\nkind\n", "--min-confidence", "0.9", "--json")
    assert [json.loads(line)["predicted"] for line in printed.out.splitlines()] == [None, 1]
    assert "from 0 to 1" in predict("body\ncold\n", "--min-confidence", "90", status=2).err


@pytest.mark.parametrize("form", [(), ("--json",)])
def test_the_rows_that_get_no_label_are_counted_by_cause(predict, monkeypatch, form):
    monkeypatch.setattr(batches, "_BATCH_ROWS", 2)
    content = "id,body\n1,cold\n2,soup\n3,\n4,kind\n5,bread\n"
    assert "no query" not in predict(content, *form).err
    model_of({"cold": {0: 0.6}, "kind": {1: 0.9}}, kind="query", text_columns=("body",)).save("model.json")
    told = predict(content, "--min-confidence", "0.8", *form).err
    assert "2 of 5 rows matched no query" in told
    assert "1 of 5 rows fell below the confidence of 0.8" in told
    assert "got no label" not in predict("body\ncold\nkind\n", *form).err


def test_formulas_stay_text_and_numbers_stay_numbers(predict):
    cells = ["=1+1", " +A1", "@home", "-2+3", "\tx", "-5", "+1.5e3", "-", "a=b"]
    rows = rows_of(predict(delimited([["body", "=x"], *(["cold", cell] for cell in cells)])))
    assert [row[1] for row in rows] == [f"'{cell}" for cell in ["=x", *cells[:5]]] + cells[5:]


def test_added_columns_do_not_clash(predict):
    header = rows_of(predict("body,Predicted,predicted_2,rules\ncold,1,1,x\n"))[0]
    assert header[4:] == ["predicted_3", "confidence", "rules_2"]


def test_a_file_is_marked_as_utf8_for_spreadsheets(predict, tmp_path):
    assert predict("body\ncafé\n", "-o", "out.csv").out == ""
    assert (tmp_path / "out.csv").read_bytes().startswith("\ufeffbody,predicted,confidence,rules\r\ncafé,".encode())


@pytest.mark.parametrize("output", ["data.csv", "./model.json"])
def test_an_input_is_not_written_over(predict, tmp_path, output):
    assert "also an input" in predict("body\ncold\n", "-o", output, status=2).err
    assert (tmp_path / "data.csv").read_text() == "body\ncold\n"


def test_an_input_that_the_shell_opened_is_not_written_over(tmp_path, monkeypatch):
    (tmp_path / "data.csv").write_text("body\ncold\n")
    with open("data.csv") as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert main(["predict", "model.json", "-", "-o", "data.csv"]) == 2


def test_a_late_fault_leaves_the_earlier_output_whole(predict, tmp_path):
    predict("body\nkind\n", "-o", "out.csv")
    earlier = (tmp_path / "out.csv").read_bytes()
    printed = predict('{"body": "cold"}\n' * 8000 + '{"body": "ki', "-o", "out.csv", name="data.jsonl", status=2)
    assert "line 8001" in printed.err
    assert (tmp_path / "out.csv").read_bytes() == earlier


def test_a_json_file_holds_one_array_whatever_the_batch(predict, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_ROWS", 2)
    content = "id,body\n1,cold\n2,\n3,kind\n"
    lines = predict(content, "--json").out.splitlines()
    predict(content, "-o", "out.JSON")
    assert json.loads((tmp_path / "out.JSON").read_bytes()) == list(map(json.loads, lines))
    assert ".jsonl" in predict(content, "--json", "-o", "out.JSON").err
    assert (tmp_path / "out.JSON").read_text().splitlines() == lines


@pytest.mark.parametrize("name", ["out.parquet", "out.html", "out.csv.gz"])
def test_a_name_that_promises_another_format_is_refused(predict, name):
    assert "does not write" in predict("body\ncold\n", "-o", name, status=2).err


def test_several_files_line_up(predict, tmp_path):
    (tmp_path / "more.csv").write_text("body,extra,id\nkind,x,2\n")
    printed = predict("id,body\n1,cold\n", "more.csv")
    assert [row[:4] for row in rows_of(printed)] == [
        ["id", "body", "extra", "predicted"],
        ["1", "cold", "", "0"],
        ["2", "kind", "x", "1"],
    ]


def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_ROWS", 200)

    def peak(rows):
        (tmp_path / "data.csv").write_text("id,body\n" + f"1,cold {'soup' * 100}\n" * rows)
        tracemalloc.start()
        try:
            assert main(["predict", "model.json", "data.csv", "-o", "out.csv"]) == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(24_000) < 1.5 * peak(6_000)


def test_several_jobs_give_the_same_rows(predict, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_ROWS", 3)
    content = delimited([["id", "body"], *([str(row), ["cold", "kind", "", "soup"][row % 4]] for row in range(50))])
    assert predict(content, "--jobs", "2", "--min-confidence", "0.6") == predict(content, "--min-confidence", "0.6")
    assert "cannot be 0" in predict(content, "--jobs", "0", "-o", "out.csv", status=2).err


def test_one_job_imports_neither_joblib_nor_another_command(predict):
    predict("body\ncold\n")
    unused = "{'joblib', 'rich', 'gpboolean.cli.fit'}"
    code = f"import sys; from gpboolean.cli.main import main; sys.exit(main() or {unused} & set(sys.modules) or 0)"
    subprocess.run([sys.executable, "-c", code, "predict", "model.json", "data.csv"], check=True, capture_output=True)


def test_rows_that_no_rule_decided_are_counted_with_a_threshold_that_empties_them(predict, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_ROWS", 2)
    content = "id,body\n1,cold\n2,soup\n3,\n4,kind\n5,bread\n"
    told = predict(content).err
    assert "2 of 5 rows matched no rule, and got 0" in told and "--min-confidence 0.51." in told
    printed = predict(content, "--min-confidence", "0.51")
    assert "no rule" not in printed.err
    assert [row[2] for row in rows_of(printed)[1:]] == ["0", "", "", "1", ""]


@pytest.mark.parametrize(
    ("rules", "parts", "told"),
    [
        ({"kind": {1: 1.0}}, {}, False),
        ({"kind": {1: 1.0}}, {"intercepts": (0.0, 1.0), "target": 1}, True),
        ({"kind": {1: 1.0}, "cold": {0: 1.0}}, {"target": 1}, False),
        ({"kind": {1: 1.0}, "cold": {0: 1.0}}, {"words": WordWeights((Term("soup"),), (1,), ((1.0,),))}, False),
        ({}, {}, True),
    ],
)
def test_no_match_is_no_news_where_it_means_the_rest_or_words_vote(predict, rules, parts, told):
    model_of(rules, (0, 1), text_columns=("body",), **parts).save("model.json")
    assert ("matched no rule" in predict("body\nsoup\n").err) == told


def test_a_model_that_was_cut_short_is_noted_once(predict, model, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_ROWS", 1)
    assert "cut short" not in predict("body\ncold\nkind\n").err
    Path("model.json").unlink()
    replace(model, training=replace(model.training, cut_short=True)).save("model.json")
    assert predict("body\ncold\nkind\n").err.count("cut short") == 1


def test_a_workbook_holds_every_cell_as_the_same_text(predict):
    cells = ["=1+1", "#N/A", "007", " a\r\nb ", "bell\x07\ufffe", "_x0041_", "<b>&好😀"]
    predict(delimited([["body", "=x"], *(["cold", cell] for cell in cells)]), "-o", "out.xlsx")
    rows = list(load_workbook("out.xlsx").active)
    assert {cell.data_type for row in rows for cell in row} == {"s"}
    expected = [["body", "=x", *ADDED], *(["cold", cell, "0", "0.8808", "#1"] for cell in cells)]
    assert [[unescape(cell.value) for cell in row] for row in rows] == expected


def test_a_workbook_keeps_to_excels_limits(predict, tmp_path, monkeypatch):
    monkeypatch.setattr(writers, "_MAX_ROWS", 3)
    assert "cut cells in 1 row (row 3)" in predict(f"body\ncold\nkind {'😀' * 20_000}\n", "-o", "out.xlsx").err
    assert "at most 3 rows" in predict("body\ncold\nkind\nlate\n", "-o", "out.xlsx", status=2).err
    assert "cannot hold JSON" in predict("body\ncold\n", "-o", "out.xlsx", "--json", status=2).err
    assert load_workbook("out.xlsx").active["A3"].value == "kind " + "😀" * 16_381


def test_the_threshold_offered_for_a_lopsided_model_is_below_one(predict, model):
    replace(model, intercepts=(3.0, -3.0)).save("model.json")
    assert "--min-confidence 0.998." in predict("body\nsoup\n").err
