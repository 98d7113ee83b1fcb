import csv
import json
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from gpboolean.cli.main import main
from gpboolean.evaluation import baselines, comparison
from gpboolean.evaluation.significance import Difference
from gpboolean.report.comparison import verdict

NOISE = [f"w{first}{second}" for first in "abcd" for second in "abcdefghij"]


@pytest.fixture(autouse=True)
def small_searches(monkeypatch):
    monkeypatch.setattr(baselines, "fit_gplearn", partial(baselines.fit_gplearn, population_size=100, generations=2))
    small = partial(comparison.RuleClassifier, population_size=100, generations=4)
    monkeypatch.setattr(comparison, "RuleClassifier", small)


@pytest.fixture
def run(tmp_path, capsys):
    def run(rows, *options):
        with open(tmp_path / "data.csv", "w", newline="") as file:
            csv.writer(file).writerows([("text", "label", "author")[: len(rows[0])], *rows])
        columns = ("--text", "text", "--label", "label")
        status = main(["compare", str(tmp_path / "data.csv"), *columns, "--jobs=1", *options])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def scores(run):
    def scores(rows, *options):
        status, out, err = run(rows, "--json", "--no-gplearn", "--rules=4", *options)
        assert status == 0, err
        found = json.loads(out)
        return found | {"methods": {method.pop("key"): method for method in found["methods"]}}

    return scores


def noise(count, seed=0):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(NOISE, 6)) for _ in range(count)]


def easy(labels):
    return [(f"{text} about {label}", label) for text, label in zip(noise(len(labels)), labels, strict=True)]


def table_rows(out):
    return out.split("─\n")[1].splitlines()


def test_the_table_has_every_rival_and_fits_80_columns(run):
    status, out, _ = run(easy(["cats", "dogs"] * 50), "--rules=4", "--max-terms=3", "--folds=2", "--search=paper")
    assert status == 0
    rows = ["our rules", "χ², 4 words", "χ², 12 words", "full SVM", "gplearn's defaults", "commonest label"]
    assert [line.split("  ")[0] for line in table_rows(out)[:6]] == rows
    assert "100 documents, 2 labels, 2 folds" in out
    assert max(map(len, out.splitlines())) <= 80


def test_the_verdict_follows_the_intervals():
    leads = {"ours": None, "a": (0.01, 0.05), "b": (-0.01, 0.2), "c": (-0.05, -0.01), "d": (0.1, 0.3)}
    methods = [SimpleNamespace(name=name, lead=ends and Difference(0, *ends, 0)) for name, ends in leads.items()]
    assert verdict(SimpleNamespace(methods=methods)) == [
        "The rules are significantly better than: a; d.",
        "The rules are significantly worse than: c.",
        "Chance could explain the difference from: b.",
    ]


def test_a_significant_loss_is_called_one(run):
    rows = [(f"{text} {NOISE[row % 20]}x", row % 2) for row, text in enumerate(noise(200))]
    out = run(rows, "--rules=2", "--max-terms=1", "--no-gplearn")[1]
    assert "The rules are significantly worse than: full SVM." in out


def test_json_holds_the_budget_and_the_paired_leads(scores):
    found = scores(easy(["cats", "dogs"] * 30), "--folds=3", "--repeats=2", "--seed=7", "--max-terms=2")
    rules = found["methods"].pop("rules")
    assert (found["folds"], found["seeds"], len(rules["folds"]), rules["lead"]) == (3, [7, 8], 6, None)
    assert rules["features"] <= 4 and rules["terms"] <= 8
    assert [found["methods"][key]["features"] for key in ("chi_squared_rules", "chi_squared_terms")] == [4, 8]
    for rival in found["methods"].values():
        assert rival["lead"]["mean"] == pytest.approx(rules["accuracy"] - rival["accuracy"])


def test_the_seed_decides_the_scores(scores):
    rows = [(text, row % 2) for row, text in enumerate(noise(80))]
    first, again, other = (
        scores(rows, f"--seed={seed}", "--folds=2")["methods"]["rules"]["folds"] for seed in (1, 1, 2)
    )
    assert first == again != other


def test_repeated_texts_cannot_be_memorised(scores):
    rows = [(f"{text} own{row}x", row % 2) for row, text in enumerate(noise(60))] * 5
    assert scores(rows, "--folds=3")["methods"]["svm"]["accuracy"] < 0.7


def test_near_copies_cannot_be_memorised(scores):
    originals = [(f"{text} own{row}x", row % 2) for row, text in enumerate(noise(60))]
    rows = [(f"RT @user{copy}: {text} #tag{copy}", label) for copy in range(5) for text, label in originals]
    found = scores(rows, "--folds=3")
    assert found["methods"]["svm"]["accuracy"] < 0.7
    assert found["near_duplicates"] == 240


def test_every_warning_is_a_notice_and_in_the_json_and_above_the_table(run):
    rows = [("fine", "a"), ("good", "a"), ("poor", "b"), ("bad", "b"), ("what", "lone")] * 4
    _, out, err = run(rows, "--json", "--no-gplearn")
    warnings = json.loads(out)["warnings"]
    for part in (
        "not clearly better",
        "one distinct text has the label 'lone'",
        "15 of the 20",
        "for 5 folds",
        "leave out",
    ):
        assert sum(part in warning for warning in warnings) == 1
    head = " ".join(run(rows, "--no-gplearn")[1].split("─")[0].split())
    assert all(warning in head and warning in err for warning in warnings)


def test_sound_data_gets_no_warning(scores):
    rows = [(f"{text} {NOISE[row % 4]}x", row % 2) for row, text in enumerate(noise(80))]
    assert scores(rows)["warnings"] == []


def test_groups_stay_on_one_side(scores):
    rows = [(f"{text} by{row % 20}x", row % 2, f"author {row % 20}") for row, text in enumerate(noise(300))]
    assert scores(rows)["methods"]["svm"]["accuracy"] > 0.95
    grouped = scores(rows, "--group=author")
    assert grouped["grouped"] and grouped["methods"]["svm"]["accuracy"] < 0.7


def test_a_rare_target_is_judged_by_macro_f1(scores):
    rows = easy(["cats", "dogs", "mice", "owls", "bats"] * 20)
    found = scores(rows, "--target=OWLS")
    assert (found["labels"], found["metric"]) == (["not owls", "owls"], "macro_f1")
    assert found["methods"]["commonest"]["folds"] == pytest.approx([4 / 9] * 5)
    assert scores(rows, "--target=owls", "--metric=accuracy")["methods"]["commonest"]["folds"] == [0.8] * 5


def test_a_fold_with_no_rule_is_scored_as_the_commonest_label(scores, monkeypatch):
    fit, blinded = comparison.RuleClassifier.func.fit, iter([False, True, False])

    def fit_one_fold_blind(self, texts, labels, **options):
        return fit(self, ["the same"] * len(texts) if next(blinded) else texts, labels, **options)

    monkeypatch.setattr(comparison.RuleClassifier.func, "fit", fit_one_fold_blind)
    found = scores(easy(["cats", "cats", "dogs"] * 30), "--folds=3")
    assert found["folds_without_rules"] == 1
    assert found["methods"]["rules"]["folds"] == pytest.approx([1, 2 / 3, 1])


@pytest.mark.parametrize(
    ("text", "search"), [("the word{}x", "boosted"), ("the word{}x", "paper"), ("word{}x", "boosted")]
)
def test_a_search_that_finds_no_rule_is_reported(run, text, search):
    rows = [(text.format(word), "ab"[row % 4 == 0]) for row, word in enumerate(NOISE)]
    status, out, err = run(rows, "--folds=2", "--rules=2", f"--search={search}")
    assert status == 0, err
    assert "found no rule on 2 of the 2 folds" in err
    assert "(--text, --label)" in err and "(--min-df 1)" in err
    assert "Warning: The search found no rule on 2 of the 2 folds" in out
    assert table_rows(out)[0].split()[2] == "75.0"


def test_what_handicaps_gplearn_is_said(run, monkeypatch):
    monkeypatch.setattr(baselines, "MAX_DENSE_CELLS", 45 * 7)
    _, out, err = run(easy(["cats", "dogs", "mice"] * 30), "--folds=2", "--rules=3")
    assert "cut to the 7 best" in " ".join(out.split())
    assert "cut to the 7 best by χ²" in err and "--target is fairer" in err


@pytest.mark.parametrize(
    ("labels", "option", "message"),
    [
        ("abababab", "--folds=1", "--folds"),
        ("abababab", "--rules=0", "--rules"),
        ("abababab", "--max-terms=0", "--max-terms"),
        ("abababab", "--min-df=99", "No usable words"),
        ("abababab", "--repeats=0", "--repeats"),
        ("abababab", "--seed=-1", "--seed"),
        ("abababab", "--jobs=0", "--jobs"),
        ("abababab", "--target=c", "Unknown label"),
        ("abcdefghijklmnop", "--folds=2", "looks like ids"),
        ("aaaa", "--folds=2", "one class"),
        ("ab", "--folds=2", "Too few distinct texts"),
    ],
)
def test_a_mistake_gets_a_message(run, labels, option, message):
    status, out, err = run(easy(labels), option)
    assert (status, out) == (2, "")
    assert message in err.splitlines()[-1]


def test_the_fitness_reaches_the_published_search(scores, monkeypatch):
    fitnesses = []
    small = comparison.RuleClassifier

    def record(**parameters):
        fitnesses.append(parameters["fitness"])
        return small(**parameters)

    monkeypatch.setattr(comparison, "RuleClassifier", record)
    scores(easy(["cats", "dogs"] * 30), "--search=paper", "--fitness=CH", "--folds=2")
    assert fitnesses == ["ch", "ch"]


def test_with_words_reads_what_one_short_rule_cannot(scores):
    rows = [(f"{text} {NOISE[row % 20]}x", row % 2) for row, text in enumerate(noise(200))]
    alone, stacked = (scores(rows, "--max-terms=1", *flag)["methods"]["rules"] for flag in ([], ["--with-words"]))
    assert stacked["name"] == "our rules and words"
    assert alone["terms"] <= 4 and stacked["terms"] >= 60
    assert alone["accuracy"] < 0.8 < 0.95 < stacked["accuracy"]


@pytest.mark.parametrize(
    ("options", "advice"),
    [(["--fitness=ch"], "Add --search paper"), (["--search=concepts", "--with-words"], "Leave out --with-words")],
)
def test_an_option_of_another_search_is_refused(run, options, advice):
    status, _, err = run(easy(["cats", "dogs"] * 30), *options)
    assert status == 2
    assert advice in " ".join(err.split())
