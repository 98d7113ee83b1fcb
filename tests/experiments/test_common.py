import json
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from common.baselines import NaiveBayesSVM
from common.datasets import check_folder
from common.plots import new_figure
from common.publication import blind_oracle_accuracy, oracle_accuracy, tuned_accuracy
from common.script import ScriptParser, exit_if_below_floor, save_json
from gpboolean import TermVectorizer
from gpboolean.evaluation.harness import Outcome, Results


@pytest.fixture
def parse(monkeypatch, tmp_path):
    def parse(*arguments):
        monkeypatch.setattr("sys.argv", ["script.py", "--out", str(tmp_path), *arguments])
        return ScriptParser("A script.").parse_options()

    return parse


def test_a_quick_run_has_one_seed_and_files_of_its_own(parse, tmp_path):
    save_json(parse("--seed=4"), "result", np.arange(2))
    save_json(parse("--quick"), "result", Path("quick"))
    full = json.loads((tmp_path / "result.json").read_text())
    quick = json.loads((tmp_path / "result-quick.json").read_text())
    assert (full["options"]["seeds"], full["results"]) == ([4, 5, 6], [0, 1])
    assert (quick["options"]["seeds"], quick["results"]) == ([0], "quick")


def test_only_a_full_run_fails_below_a_floor(parse):
    exit_if_below_floor(parse("--quick"), ["speed"])
    exit_if_below_floor(parse(), [])
    with pytest.raises(SystemExit, match="Below the floor: speed"):
        exit_if_below_floor(parse(), ["speed"])


def test_a_missing_set_is_named(tmp_path, capsys):
    (tmp_path / "trec.train.jsonl").touch()
    with pytest.raises(SystemExit):
        check_folder(ScriptParser("A script."), tmp_path, ["trec"])
    assert "give a folder that holds trec.test.jsonl" in capsys.readouterr().err


@pytest.mark.parametrize("colours", [("red", "green"), ("red", "green", "blue")])
def test_naive_bayes_svm_learns_two_classes_or_three(colours):
    texts = [f"{colour} thing {number}" for colour in colours for number in range(8)]
    fitted = make_pipeline(TermVectorizer(), NaiveBayesSVM()).fit(texts, [text[0] for text in texts])
    assert fitted.predict(["a green thing", "a red thing"]).tolist() == ["g", "r"]


def test_naive_bayes_svm_follows_its_definition():
    y = np.arange(200) % 2
    X = 1.0 * (np.random.default_rng(0).random((200, 40)) < 0.2 + np.outer(y, np.linspace(-0.15, 0.3, 40)))
    p = 1 + X[y == 1].sum(axis=0)
    q = 1 + X[y == 0].sum(axis=0)
    ratios = np.log((p / p.sum()) / (q / q.sum()))
    weights = LinearSVC().fit(X * ratios, y).coef_[0]
    expected = (0.75 * np.abs(weights).mean() + 0.25 * weights) * ratios
    assert NaiveBayesSVM().fit(sparse.csr_matrix(X), y).coef_[0] == pytest.approx(expected, abs=1e-3)


def one_fold(predicted, tuned):
    """Results with a row of predictions for each generation, where the true class is always 1."""
    truth = np.ones(len(predicted[0]), int)
    return Results([None], [truth], [{"x": Outcome(np.array(predicted), {"tuned": tuned})}], [0])


def test_the_three_ways_to_pick_a_generation():
    results = one_fold([[1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 0, 1]], tuned=2)
    assert tuned_accuracy(results, "x").tolist() == [0.25]
    assert oracle_accuracy(results, "x").tolist() == [0.5]
    assert blind_oracle_accuracy(results, "x").tolist() == [0]


def test_the_oracle_gains_on_pure_noise_and_the_blind_one_does_not():
    noise = [one_fold(np.random.default_rng(seed).integers(2, size=(15, 400)), 0) for seed in range(50)]
    assert np.mean([oracle_accuracy(results, "x") for results in noise]) > 0.53
    assert np.mean([blind_oracle_accuracy(results, "x") for results in noise]) == pytest.approx(0.5, abs=0.01)


def test_a_last_row_that_is_not_full_has_no_empty_panel():
    figure, panels = new_figure(6, 4, n_panels=5, n_rows=2)
    assert figure.axes == panels
    assert [axes.get_subplotspec().rowspan.start for axes in panels] == [0, 0, 0, 1, 1]
