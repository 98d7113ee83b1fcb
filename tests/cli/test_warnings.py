"""Each warning on the terminal, in the JSON, on the page and in the notebook; and the metrics that are withheld."""

import html
import json
import re
from pathlib import Path

import numpy as np
import pytest

from gpboolean import load
from gpboolean.cli.main import main
from gpboolean.cli.messages import with_flags
from tests.samples import FILLER, tickets, write_csv

FIT = ("fit", "--rules", "3", "--jobs", "1")
CONCEPTS = ("concepts", "--rules", "3", "--vectors", "corpus", "--jobs", "1")
QUERY = ("query", "--max-terms", "3", "--jobs", "1")
each_learner = pytest.mark.parametrize("learn", [FIT, CONCEPTS, QUERY], ids=lambda command: command[0])


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_csv("train.csv", *tickets(150))

    def command(*arguments):
        status = main(arguments)
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return printed

    return command


def words(text):
    return " ".join(text.split())


def visible(markup):
    return words(html.unescape(re.sub("<[^>]*>", " ", markup)))


def page_head(run, *arguments):
    page = run("report", *arguments, "--html", "-").out
    return visible(page[page.index("<header>") : page.index("</header>")])


def assert_warns_everywhere(run, command, phrase):
    """Learn m.json, and find the phrase in a warning that every form shows above the rules."""
    warnings = json.loads(run(*command, "-o", "m.json", "--json").out)["warnings"]
    assert any(phrase in warning for warning in warnings), warnings
    assert json.loads(run("report", "m.json", "--json").out)["warnings"] == warnings
    terminal = words(re.split(r"^.*\bcoverage\b", run("report", "m.json").out, flags=re.MULTILINE)[0])
    notebook = with_flags(visible(load("m.json")._repr_html_().split("<table>")[0]))
    for shown in (terminal, page_head(run, "m.json"), notebook):
        assert all(warning in shown for warning in warnings)


def noise(count, seed=0):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(FILLER, 8)) for _ in range(count)]


@each_learner
def test_a_sound_model_has_no_warning(run, learn):
    assert json.loads(run(*learn, "train.csv", "--json").out)["warnings"] == []
    assert json.loads(run(*learn, "train.csv", "--json", "--no-holdout").out)["warnings"] == []


@each_learner
def test_no_better_than_a_constant_answer(run, learn):
    texts, labels = tickets(150, seed=1)
    write_csv("test.csv", texts, labels[1:] + labels[:1])
    assert_warns_everywhere(run, [*learn, "train.csv", "--test", "test.csv"], "not clearly better")


@each_learner
def test_a_header_on_most_of_a_label(run, learn):
    labels = ["spam", "ham"] * 100
    texts = [f"junkfolder {text}" if row % 2 == 0 and row > 12 else text for row, text in enumerate(noise(200))]
    write_csv("train.csv", texts, labels)
    assert_warns_everywhere(run, [*learn, "train.csv"], "gives the label 'spam' away: it is in 93 of that label's 100")


def test_a_word_in_every_text_does_not_give_the_majority_away(run):
    write_csv("train.csv", [f"the {text}" for text in noise(300)], ["rare"] * 15 + ["usual"] * 285)
    Path("rules.txt").write_text("the\nwaa")
    assert "away" not in run("fit", "train.csv", "--from-rules", "rules.txt").out


@each_learner
def test_near_duplicates_are_counted(run, learn):
    texts, labels = tickets(150)
    write_csv("train.csv", texts + [text.upper() for text in texts[:20]], labels + labels[:20])
    assert_warns_everywhere(run, [*learn, "train.csv"], "20 of the 170 training documents")


@each_learner
@pytest.mark.parametrize("new", [0, 30])
def test_a_test_set_that_overlaps_is_not_called_held_out(run, learn, new):
    texts, labels = tickets(150)
    new_texts, new_labels = tickets(new, seed=1)
    write_csv("test.csv", [text.upper() for text in texts[:30]] + new_texts, labels[:30] + new_labels)
    assert_warns_everywhere(run, [*learn, "train.csv", "--test", "test.csv"], "30 of the test texts")
    for shown in (run("report", "m.json").out, page_head(run, "m.json"), visible(load("m.json")._repr_html_())):
        assert not re.search("held.out|unseen", shown, re.IGNORECASE)


def test_a_search_that_was_cut_short(run):
    assert_warns_everywhere(run, [*FIT, "train.csv", "--time-limit", "0"], "cut short")


@pytest.mark.parametrize("phrase", ["Too few examples", "only to narrow that search"])
def test_a_querys_warnings(run, phrase):
    assert_warns_everywhere(run, [*QUERY, "train.csv", "--target", "login", "--min-recall", "0.99"], phrase)


def test_a_label_that_the_test_set_lacks(run):
    write_csv("test.csv", *tickets(60, seed=1, labels=("billing", "login")))
    assert_warns_everywhere(run, [*FIT, "train.csv", "--test", "test.csv"], "No held-out document has 'delivery'")


def test_given_rules_get_held_out_metrics_only_from_a_test_set(run):
    Path("rules.txt").write_text("refund OR invoice OR charged\nparcel OR courier OR late")
    given = ["fit", "train.csv", "--from-rules", "rules.txt"]
    assert_warns_everywhere(run, given, "documents that the rules have not seen as --test")
    assert load("m.json").training.held_out is None
    assert "Training accuracy" in page_head(run, "m.json")

    write_csv("test.csv", *tickets(60, seed=1))
    assert_warns_everywhere(run, [*given, "--test", "test.csv"], "unseen only if")
    assert load("m.json").training.held_out.documents == 60
    assert "unseen in training" not in page_head(run, "m.json")
    assert "held-out" not in (page_head(run, "m.json") + run("report", "m.json").out).lower()


def test_an_accuracy_far_above_the_held_out_one_is_doubted(run):
    labels = np.random.default_rng(0).choice(["a", "b"], 150).tolist()
    texts = [f"{text} {label}{row // 6}x" for row, (text, label) in enumerate(zip(noise(150), labels, strict=True))]
    write_csv("train.csv", texts, labels)
    write_csv("test.csv", noise(150, seed=1), labels)
    write_csv("part.csv", texts[10:], labels[10:])
    Path("rules.txt").write_text(" OR ".join(f"a{number}x" for number in range(25)))
    run("fit", "train.csv", "--from-rules", "rules.txt", "--test", "test.csv", "-o", "m.json")
    assert "clearly above" in json.loads(run("evaluate", "m.json", "part.csv", "--json").out)["warnings"][0]
    assert "clearly above" not in run("evaluate", "m.json", "test.csv").out


def test_compare_warns_of_a_term_that_gives_the_label_away(run):
    labels = ["spam", "ham"] * 60
    write_csv("train.csv", [f"{text} junk" if row % 2 else text for row, text in enumerate(noise(120))], labels)
    compared = run("compare", "train.csv", "--rules", "3", "--folds", "3", "--no-gplearn", "--jobs", "1", "--json")
    assert "'junk' gives the label 'ham' away" in json.loads(compared.out)["warnings"][0]


def test_labels_that_seldom_repeat_are_doubted(run):
    write_csv("train.csv", noise(130), [f"CUST-{row % 60}" for row in range(130)])
    assert "may hold ids or dates" in run(*FIT, "train.csv", "--no-holdout").out


def test_given_rules_that_fail_even_in_training(run):
    Path("rules.txt").write_text("waa")
    assert_warns_everywhere(run, ["fit", "train.csv", "--from-rules", "rules.txt"], "not clearly better")


@each_learner
def test_the_training_data_in_another_order_is_not_unseen(run, learn):
    run(*learn, "train.csv", "-o", "m.json")
    texts, labels = tickets(150)
    write_csv("again.csv", texts[::-1], labels[::-1])
    warning = "These are the training documents, so the metrics are optimistic."
    for command in ("evaluate", "report"):
        assert warning in run(command, "m.json", "again.csv").out
        assert json.loads(run(command, "m.json", "again.csv", "--json").out)["warnings"] == [warning]
    head = page_head(run, "m.json", "again.csv")
    assert warning in head
    assert "unseen" not in head


@each_learner
def test_an_edited_model_shows_no_old_figure_and_can_be_measured_anew(run, learn):
    run(*learn, "train.csv", "-o", "m.json")
    content = json.loads(Path("m.json").read_text())
    for entry, word in zip(content["rules"], FILLER, strict=False):
        entry["rule"] = f"waa OR x{word}"
    Path("m.json").write_text(json.dumps(content))
    page = run("report", "m.json", "--html", "-").out
    body = visible(page[page.index("<body>") : page.index("</main>")])
    for shown in (run("report", "m.json").out, body, visible(load("m.json")._repr_html_())):
        assert "was edited" in shown
        assert "%" not in shown
    assert "precise in training" not in run("explain", "m.json", "waa").out
    assert "waa" in run("export", "m.json", "--to", "dot").out
    assert "%" in page_head(run, "m.json", "train.csv")
    assert json.loads(run("evaluate", "m.json", "train.csv", "--json").out)["accuracy"] < 1


def test_a_querys_page_and_evaluation_lead_with_retrieval(run):
    texts, labels = tickets(150)
    run(*QUERY, "train.csv", "--target", "login", "-o", "m.json")
    write_csv("new.csv", texts[:30] + noise(10), labels[:30] + ["login"] * 10)
    head = page_head(run, "m.json", "new.csv")
    assert re.search("Recall 50.0% .* Precision 100.0% .* To read 25.0% .* Missed 10 of 20 wanted", head)
    assert "accuracy" not in (head + page_head(run, "m.json")).lower()
    printed = run("evaluate", "m.json", "new.csv").out
    assert printed.index("recall") < printed.index("accuracy")


def test_evaluate_counts_several_labels_as_the_querys_report_does(run):
    billing, _ = tickets(40, labels=("billing",))
    login, _ = tickets(40, seed=1, labels=("login",))
    texts, labels = tickets(150, seed=2)
    both = [f"{first} {second}" for first, second in zip(billing, login, strict=True)]
    write_csv("train.csv", texts + both, labels + ["billing;login"] * 40)
    trained = json.loads(run(*QUERY, "train.csv", "-o", "m.json", "--json").out)["queries"]
    evaluation = json.loads(run("evaluate", "m.json", "train.csv", "--json").out)
    assert evaluation["queries"] == [{"label": query["label"], **query["trained"]} for query in trained]
    assert [query["positives"] for query in evaluation["queries"]] == [90, 50, 90]
    assert any("several labels" in warning for warning in evaluation["warnings"])


def test_a_warning_is_a_notice_unless_the_report_shows_it(run):
    run(*FIT, "train.csv", "-o", "m.json")
    assert "".join(run("evaluate", "m.json", "train.csv")).count("optimistic") == 1
    assert "optimistic" in run("evaluate", "m.json", "train.csv", "--json").err
    assert "optimistic" in run("report", "m.json", "train.csv", "--html", "m.html").err
