import json
import subprocess
import sys
from pathlib import Path

import pytest

from gpboolean.cli.main import main
from tests.samples import tickets, write_csv


@pytest.fixture
def data(tmp_path):
    return write_csv(tmp_path / "tickets.csv", *tickets())


@pytest.fixture
def run(capsys):
    def call(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        return capsys.readouterr()

    return call


def test_a_saved_query_reports_its_promise_and_figures_again(run, data, tmp_path):
    model = tmp_path / "model.json"
    command = ("query", data, "--target", "login", "--min-recall", "95%", "--generations", 6, "--folds", 3, "-o", model)
    printed = run(*command).out
    for expected in ("at 95% recall", "margin: 100.0% recall", "100 of 100 wanted", "33.3% of the", "Size against"):
        assert expected in printed
    assert run("report", model).out == printed
    as_json = json.loads(run(*command, "--json").out)
    assert as_json == json.loads(run("report", model, "--json").out)
    assert as_json["promise"] == {"figure": "recall", "at_least": 0.95}
    assert [size["max_terms"] for size in as_json["queries"][0]["sizes"]] == [1, 2, 4, 8, 16]


def test_the_other_commands_take_a_query_model(run, data, tmp_path):
    model = tmp_path / "model.json"
    assert "100.0% of the documents get a label" in run("query", data, "--for", "fts5", "-o", model).out
    new = write_csv(tmp_path / "new.csv", ["a refund", "hello"], ["billing", "login"])
    lines = run("predict", model, new, "--json").out.splitlines()
    assert [json.loads(line)["predicted"] for line in lines] == ["billing", None]
    assert json.loads(run("evaluate", model, new, "--json").out)["accuracy"] == 0.5
    assert "with 2 rows" in run("predict", model, new, "-o", tmp_path / "labelled.csv").err
    assert "to_tsvector('simple'" in run("export", model, "--to", "postgres").err
    assert len(json.loads(run("export", model, "--to", "fts5", "--json").out)) == 3
    assert "On the 2 documents given" in run("report", model, new).out
    assert "Stand-alone" in run("report", model, "--html", "-").out


def test_a_test_file_gives_the_held_out_figures(run, data, tmp_path):
    test = write_csv(tmp_path / "test.csv", ["reset it", "help", "a parcel"], ["login", "login", "delivery"])
    printed = run("query", data, "--target", "login", "--test", test, "--no-holdout").out
    assert "Held out: 3 documents, test.csv" in printed
    assert "1 of 2 wanted" in printed
    assert printed.splitlines()[2] == "held-out precision 100.0%, recall 50.0%, F1 66.7%, to read 33.3%"


def test_a_tree_that_is_not_there_is_told_of(run, data):
    assert "no rule 2 to draw" in run("query", data, "--target", "login", "--no-holdout", "--tree", 2).err


def test_a_time_limit_marks_the_model(run, data):
    result = run("query", data, "--time-limit", 0)
    assert "cut short" in result.out
    assert "0 of the 5 folds" in " ".join(result.out.split())


@pytest.mark.parametrize("options", [("--min-recall", "most"), ("--min-recall", 95), ("--beta", 2, "--min-recall", 1)])
def test_bad_aims_are_refused(run, data, options):
    assert "--min-recall" in run("query", data, *options, status=2).err


@pytest.fixture
def small(tmp_path):
    texts = ["refund please", "Refunds, thanks", "no [b]refund[/b] \x1b[2J needed", "charged twice", "late parcel"]
    return write_csv(tmp_path / "small.csv", texts, ["billing", "billing", "other", "billing", "other"])


def test_match_counts_and_lists_the_mistakes(run, small):
    found = json.loads(run("match", "refund* AND NOT thanks", small, "--target", "billing", "--json").out)
    assert (found["precision"], found["recall"], found["to_read"]) == pytest.approx((1 / 2, 1 / 3, 2 / 5))
    assert (found["wrongly_taken"], found["missed"]) == ([2], [1, 3])
    assert [(term["hits"], term["wrong"]) for term in found["terms"]] == [(1, 1), (-1, 0)]
    assert [example["terms"] for example in found["examples"]["missed"]] == [["thanks"], []]


def test_match_marks_the_deciding_words_and_keeps_text_as_text(run, small):
    printed = run("match", "refund* AND NOT thanks", small, "--target", "billing").out
    assert r"no [b][refund][/b] \x1b[2J needed" in printed
    assert "Refunds, [!thanks]" in printed


def test_match_picks_a_label_and_tells_of_absent_terms(run, small):
    result = run("match", "parcel OR parsel", small, "--json")
    assert json.loads(result.out)["target"] == "other"
    assert "Scored for 'other'" in result.err
    assert "No document has 'parsel'" in result.err


def test_match_reads_text_as_the_model_or_the_engine_does(run, data, small, tmp_path):
    model = tmp_path / "model.json"
    run("query", data, "--target", "billing", "--stem", "english", "--no-holdout", "-o", model)
    stemmed = json.loads(run("match", "refund", small, "--model", model, "--json").out)
    assert (stemmed["target"], stemmed["hits"]) == ("billing", 2)
    assert json.loads(run("match", "refund", small, "--target", "billing", "--json").out)["hits"] == 1
    assert "FTS5 cannot run this rule" in run("match", "NOT refund", small, "--for", "fts5").err


def test_match_takes_several_labels_a_document(run, tmp_path):
    rows = [{"text": "wheat and corn", "label": ["wheat", "corn"]}, {"text": "wheat", "label": ["wheat"]}]
    (path := tmp_path / "topics.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert "1 of 2 matched" in run("match", "wheat", path, "--target", "corn").out


@pytest.mark.parametrize(("arguments", "message"), [(["a and b"], "upper case"), (["a", "--target", "x"], "Unknown")])
def test_match_refuses_mistakes(run, small, arguments, message):
    assert message in run("match", arguments[0], small, *arguments[1:], status=2).err


def test_match_imports_no_search(small):
    code = (
        f"import sys; from gpboolean.cli.main import main; assert main(['match', 'refund', {small!r}]) == 0; "
        "assert not {'gplearn', 'numba', 'sklearn', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, cwd=Path(small).parent)
