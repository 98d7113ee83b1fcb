"""No output destroys a person's work, or leaves their texts lying about."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gpboolean import diff_models, load
from gpboolean.cli.main import main
from tests.samples import classifier_of, noisy_tickets, tickets, write_csv

FIT = "fit data.csv --rules 3 --no-holdout --jobs 1 -o model.json"
OUTPUTS = {
    "model.json": FIT,
    "out.csv": "predict model.json data.csv -o out.csv",
    "out.jsonl": "predict model.json data.csv -o out.jsonl",
    "page.html": "report model.json --html page.html",
    "book.md": "report model.json --codebook book.md",
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "data.csv", *noisy_tickets())

    def call(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr()

    call(FIT)
    return call


@pytest.mark.parametrize("name", OUTPUTS)
def test_an_output_is_replaced_only_while_it_is_untouched(run, name):
    run(OUTPUTS[name])
    run(f"{FIT} --rules 4")
    run(OUTPUTS[name])
    assert set(os.listdir()) == {"data.csv", "model.json", name}
    changed = Path(name).read_bytes().replace(b"login", b"logon")
    Path(name).write_bytes(changed)
    assert "would be lost" in run(OUTPUTS[name], status=2).err
    assert Path(name).read_bytes() == changed


def test_a_file_that_there_is_no_record_of_is_kept(run):
    Path("out.csv").write_text("text,predicted,confidence,rules\nhello,mine,,\n")
    assert "kept as out.old.csv" in run(OUTPUTS["out.csv"]).err
    assert "mine" in Path("out.old.csv").read_text()


def test_a_model_that_was_cut_short_goes_beside_a_finished_one(run):
    before = Path("model.json").read_bytes()
    assert "finished model" in run(f"{FIT} --time-limit 0", status=2).err
    assert Path("model.json").read_bytes() == before
    assert load("model.new.json").training.cut_short


def test_a_fresh_search_does_not_replace_corrected_rules(run):
    Path("rules.txt").write_text("refund, invoice")
    for _ in range(2):
        run("fit data.csv --from-rules rules.txt -o model.json")
    assert "given or corrected" in run(FIT, status=2).err
    assert len(load("model.json").rules) == 1


def test_a_late_key_is_repeated(run):
    records = [*[{"text": "refund"}] * 2100, {"text": "late", "escalated": "yes"}]
    Path("new.jsonl").write_text("\n".join(map(json.dumps, records)))
    lines = run("predict model.json new.jsonl").out.splitlines()
    assert lines[0].startswith("text,escalated,") and lines[-1].startswith("late,yes,")


def test_a_label_of_the_model_needs_no_question(run):
    texts, labels = tickets()
    write_csv(Path("na.csv"), texts, [label.replace("login", "NA") for label in labels])
    assert "--keep-label NA" in run("fit na.csv -o na.json", status=2).err
    run("fit na.csv --keep-label NA --rules 3 --no-holdout -o na.json")
    assert json.loads(run("evaluate na.json na.csv --json").out)["accuracy"] == 1


def test_too_many_labels_are_refused(run):
    write_csv(Path("many.csv"), ["card"] * 6003, [f"L{row % 2001}" for row in range(6003)])
    assert "limit is 2,000" in run("fit many.csv", status=2).err


def test_new_data_gets_no_warning_about_the_training_data(run):
    texts, labels = tickets(100)
    write_csv(Path("data.csv"), texts * 2, labels * 2)
    assert "Near-duplicates" in run(FIT).out
    write_csv(Path("new.csv"), *tickets(seed=1))
    assert json.loads(run("evaluate model.json new.csv --json").out)["warnings"] == []


def test_diff_counts_accuracy_as_evaluate_does():
    data = noisy_tickets()
    unsure = classifier_of("fit", min_confidence=0.99).fit(*data)
    assert None in unsure.predict(data[0])
    assert diff_models(unsure, unsure, *data).scores.new.accuracy == unsure.model_.training.scores.accuracy


def test_sigterm_leaves_no_file_and_nobody_else_can_read_one_before(run):
    command = [sys.executable, "-m", "gpboolean", "predict", "model.json", "data.csv", "pipe", "-o", "out.csv"]
    os.mkfifo("pipe")
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process, open("pipe", "w"):
        while not (temporary := list(Path().glob(".out.csv*"))):
            time.sleep(0.01)
        assert temporary[0].stat().st_mode & 0o077 == 0
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert set(os.listdir()) == {"data.csv", "model.json", "pipe"}


@pytest.mark.parametrize("limit", [3000, 30_000])
def test_a_workbook_on_a_full_disk_gets_one_message(run, limit):
    script = f"""import resource, signal, sys, openpyxl
from gpboolean.cli.main import main
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))
sys.exit(main("predict model.json data.csv -o out.xlsx".split()))"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("error:")) == (2, 1)
    assert "Traceback" not in done.stderr


def test_a_damaged_kernel_is_compiled_again(tmp_path):
    (tmp_path / "one.py").write_text("from gpboolean.gp.jit import kernel\n@kernel\ndef f(x): return 2\nprint(f(1))")

    def result():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.run([sys.executable, tmp_path / "one.py"], capture_output=True, env=environment).stdout

    assert result() == b"2\n"
    for pattern in ("*.nbc", "*.nbi"):
        (cached,) = tmp_path.rglob(pattern)
        cached.write_bytes(cached.read_bytes()[:40])
        assert result() == b"2\n"
        assert cached.stat().st_size > 40
