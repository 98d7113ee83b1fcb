import json
import subprocess
import sys

import pytest

from gpboolean.cli.main import main
from gpboolean.export.rules import export_model
from gpboolean.export.targets import ENGINES, TARGETS, WITH_TOKENIZER
from tests.export.models import model_of

STATEMENT = ["--to", "sql", "--dialect", "duckdb", "--table", "texts"]


@pytest.fixture
def export(tmp_path, capsys):
    def run(model, *options):
        model.save(tmp_path / "model.json")
        status = main(["export", str(tmp_path / "model.json"), *options])
        return status, *capsys.readouterr()

    return run


def test_one_query_a_line_and_notices_apart(export):
    status, out, err = export(model_of(["b AND NOT c", "a"], "fts5", kind="vote"), "--to", "fts5")
    assert (status, out) == (0, '"b" NOT "c"\n"a"\n')
    assert err.startswith("note:") and "not meant to stand alone" in err


def test_json_keeps_the_models_order(export):
    _, out, _ = export(model_of(["b", "a*"]), "--to", "elasticsearch", "--field", "body", "--json")
    assert json.loads(out) == [
        {"rule": "b", "query": {"match_phrase": {"body": "b"}}},
        {"rule": "a*", "query": {"prefix": {"body": "a"}}},
    ]


def test_labels(export):
    model = model_of(["好"], "elasticsearch")
    assert export(model, "--to", "elasticsearch", "--labels") == (0, 'yes\t{"match_phrase": {"text": "好"}}\n', "")
    assert json.loads(export(model, "--to", "lucene", "--labels", "--json")[1])[0]["label"] == "yes"


def test_a_refusal_prints_no_query_unless_asked_to_skip(export):
    model = model_of(["a", 'b OR "?"'])
    status, out, err = export(model, "--to", "lucene")
    assert (status, out) == (2, "") and 'rule 2, b OR "?"' in err and "--for lucene" in err
    assert "add --skip-refused." in err
    status, out, err = export(model, "--to", "lucene", "--skip-refused")
    assert (status, out) == (0, '"a"\n') and 'rule 2, b OR "?"' in err


def test_dot_is_one_graph_or_one_for_each_rule(export):
    model = model_of(["a", "<url>"])
    assert export(model, "--to", "dot")[1].count("digraph") == 1
    records = json.loads(export(model, "--to", "dot", "--json")[1])
    assert [record["query"].count("digraph") for record in records] == [1, 1]


@pytest.mark.parametrize("to", TARGETS)
@pytest.mark.parametrize("options", [[], ["--skip-refused", "--labels"], ["--skip-refused", "--labels", "--json"]])
def test_no_control_code_reaches_the_terminal(export, to, options):
    rules = ['"\x1b[31mred"', '"a\u202eb"', '"a\u2066b"', '"a\x9bb" AND <url>', '"a\nb"']
    model = model_of(rules, to if to in WITH_TOKENIZER else "default", label="\x1b]0;title\x07\x9b")
    _, out, err = export(model, "--to", to, *options, *(STATEMENT[2:] if to == "sql" else []))
    assert out + err and not set(out + err) & set("\x1b\x07\x9b\u202e\u2066")


def test_a_notice_that_quotes_words_names_the_flag(export):
    _, _, err = export(model_of(["don't"]), "--to", "fts5")
    assert "--for fts5" in " ".join(err.split())


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ([], "--to"),
        (["--to", "sqlite"], "'fts5'"),
        (["--to", "postgres", "--table", "texts"], "--table have no meaning with --to postgres"),
        (["--to", "quanteda", "--field", "body"], "--field has no meaning with --to quanteda"),
        (STATEMENT, "--from-rules model.json --for sql"),
        (["--to", "postgres", "--field", "body"], "--field has no meaning with --to postgres"),
    ],
)
def test_mistakes(export, options, hint):
    status, out, err = export(model_of(["a"]), *options)
    assert (status, out) == (2, "") and hint in err


@pytest.mark.parametrize("tokenizer", ["default", "postgres", "sql"])
def test_export_imports_nothing_heavy(tmp_path, tokenizer):
    model_of(["a XOR b", "c"], tokenizer).save(tmp_path / "model.json")
    options = [STATEMENT] if tokenizer == "sql" else [["--to", to] for to in [*ENGINES, "dot", "quanteda"]]
    script = (
        "import sys; from gpboolean.cli.main import main\n"
        f"assert not any(main(['export', 'model.json', '--skip-refused', *own]) for own in {options})\n"
        "assert not {'gplearn', 'numba', 'scipy', 'sklearn'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_statement_is_plain_text_or_json(export):
    model = model_of(["a"], "sql")
    status, out, err = export(model, *STATEMENT, "--field", "title", "--field", "body")
    assert (status, err) == (0, "")
    assert out == export_model(model, "sql", dialect="duckdb", table="texts", field=["title", "body"]) + "\n"
    assert json.loads(export(model, *STATEMENT, "--field", "title", "--field", "body", "--json")[1]) == {
        "sql": out[:-1]
    }


@pytest.mark.parametrize(("left_out", "flag"), [(slice(2, 4), "--dialect"), (slice(4, 6), "--table")])
def test_a_statement_needs_its_engine_and_table(export, left_out, flag):
    options = list(STATEMENT)
    del options[left_out]
    status, out, err = export(model_of(["a"], "sql"), *options)
    assert (status, out) == (2, "") and flag in err
