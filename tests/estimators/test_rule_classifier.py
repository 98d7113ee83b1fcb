import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

from gpboolean import InputError, Notice, Rule, RuleClassifier, load, watch
from gpboolean.estimators.task import make_task
from gpboolean.search import sampling
from tests.samples import CUES, FILLER, tickets

PAPER = {"search": "paper", "population_size": 200, "generations": 4, "n_rules": 18}


def fit(texts=None, labels=None, **options):
    return RuleClassifier(random_state=0, **options).fit(*(tickets() if texts is None else (texts, labels)))


@pytest.mark.parametrize("options", [{}, PAPER], ids=["boosted", "paper"])
@pytest.mark.parametrize("with_words", [False, True])
@pytest.mark.parametrize("classes", [2, 3])
def test_it_learns_and_a_saved_copy_answers_alike(tmp_path, options, with_words, classes):
    labels = tuple(CUES)[:classes]
    classifier, (texts, truth) = fit(*tickets(labels=labels), with_words=with_words, **options), tickets(90, 1, labels)
    assert classifier.score(texts, truth) > 0.9
    assert (classifier.model_.words is not None) == with_words
    probabilities = classifier.predict_proba(texts)
    assert (classifier.classes_[probabilities.argmax(axis=1)] == classifier.predict(texts)).all()
    classifier.save(tmp_path / "model.json")
    for copy in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(classifier))):
        assert (copy.predict_proba(texts) == probabilities).all()
        assert copy.rules_ == classifier.rules_


@pytest.mark.parametrize("pair", [(0, 1), (False, True), (0.5, 2.0), ("1", "Ünï"), (1, "one")])
def test_labels_keep_their_types(tmp_path, pair):
    texts = ["good film", "bad film"] * 10
    fit(texts, list(pair) * 10, rules=["good"]).save(tmp_path / "model.json")
    predicted = load(tmp_path / "model.json").predict(texts[:2]).tolist()
    assert [(label, type(label)) for label in predicted] == [(label, type(label)) for label in pair]


@pytest.mark.parametrize("options", [{}, {"with_words": True}, PAPER])
@pytest.mark.parametrize("target", ["billing", "zoo"])
def test_a_target_gets_all_the_rules(options, target):
    texts, labels = tickets()
    classifier = fit(texts, [[label.replace("billing", target), "any"] for label in labels], target=target, **options)
    assert {rule["label"] for rule in classifier.rules_} == {target}
    assert classifier.predict(["refund", "parcel"]).tolist() == [target, f"not {target}"]


def test_class_weight_finds_more_of_a_two_percent_minority():
    random = np.random.default_rng(0)
    y = np.arange(3000) % 50 == 0
    hinted = random.random(3000) < np.where(y, 0.9, 0.05)
    texts = [" ".join([*random.choice(FILLER, 5), "hint" * int(hint)]) for hint in hinted]
    plain, balanced = (
        fit(texts[:2000], y[:2000], class_weight=way).predict(texts[2000:]) for way in (None, "balanced")
    )
    assert plain[y[2000:]].mean() < 0.3 < 0.7 < balanced[y[2000:]].mean()


def test_banned_terms_and_stop_words_stay_out():
    classifier = fit(banned=["refund", "parc*"], stop_words=["late"], max_phrase=1)
    words = {term.text for entry in classifier.model_.rules for term in entry.rule.terms}
    assert "invoice" in words
    assert words.isdisjoint({"refund", "parcel", "late"})


def test_given_rules_are_kept_as_written_and_read_through_the_stemmer():
    rules = ["Refunds OR invoices OR charging", Rule.parse("parcels OR courier OR late OR typo")]
    with pytest.warns(Notice, match="typo"):
        classifier = fit(rules=rules, stem="english", with_words=True)
    assert [(r["rule"], r["label"]) for r in classifier.rules_] == [(rules[0], "billing"), (str(rules[1]), "delivery")]
    assert classifier.score(*tickets(seed=1)) == 1
    assert classifier.model_.word_forms["charg"] == ("charged",)


def test_a_large_corpus_is_searched_on_a_sample_that_keeps_small_classes(monkeypatch):
    monkeypatch.setattr(sampling, "SETTINGS", replace(sampling.SETTINGS, max_documents=200))
    texts, labels = (
        a + b for a, b in zip(tickets(900, 0, ("billing", "login")), tickets(20, 1, ("delivery",)), strict=True)
    )
    sample = make_task(texts, labels).sample(seed=0)
    assert np.bincount(sample.y).tolist() == [90, 20, 90]
    assert np.bincount(sample.y, sample.weights) == pytest.approx([450, 20, 450])
    classifier = fit(texts, labels)
    assert classifier.model_.training.scores.documents == 920
    assert classifier.score(*tickets(seed=2)) > 0.95


@pytest.mark.parametrize("options", [{}, {"with_words": True}, PAPER])
def test_with_no_time_there_is_still_a_model_marked_as_cut_short(options):
    model = fit(time_limit=0, **options).model_
    assert model.training.cut_short
    assert model.rules


def test_progress_is_reported_from_worker_threads():
    steps = []
    with watch(lambda *step: steps.append(step)):
        fit(n_jobs=2)
    assert [done == total for stage, done, total in steps if stage == "Evolving rules"][-2:] == [False, True]


def test_cross_validation_by_scikit_learn():
    assert cross_val_score(RuleClassifier(random_state=0), *tickets(), cv=2).min() > 0.9


@pytest.mark.parametrize(
    ("texts", "labels", "options", "cause"),
    [
        (["a b"] * 4, ["x"] * 4, {}, "one class"),
        (["a", "b"], ["x"], {}, "2 texts but 1 labels"),
        (["a", "b"], ["x", None], {}, "None is no label"),
        (["a", "b"], [["x", "y"], ["x"]], {}, "`target`"),
        (["a", "b"], ["spam", "ham"], {"target": "spma"}, "Did you mean 'spam'"),
        (["", ""], ["x", "y"], {}, "No usable words"),
        (["same"] * 8, ["x", "y"] * 4, {}, "no rule"),
        (["same"] * 8, ["x", "y"] * 4, PAPER, "no rule"),
        (["a", "b"], ["x", "y"], {"search": "magic"}, "Unknown search"),
        (["a", "b"], ["x", "y"], {"fitness": "ch"}, "search='paper'"),
        (["a", "b"], ["x", "y"], {"rules": ["c"]}, "None of the rules"),
        (["a", "b"], ["x", "y"], {"class_weight": "even"}, "class_weight"),
        (["a", "b"], ["x", "y"], {"n_rules": 0}, "`n_rules` must"),
        (["a", "b"], ["x", "y"], {"holdout": 0.5}, "True or False"),
    ],
)
def test_refusals(texts, labels, options, cause):
    with pytest.raises(InputError, match=cause):
        fit(texts, labels, **options)


@pytest.mark.parametrize("others", [1, 7])
def test_a_class_that_is_all_one_group_does_not_spoil_the_weights(others):
    texts, labels = tickets(600)
    groups = [label if label == "login" else f"{label} {row % others}" for row, label in enumerate(labels)]
    assert RuleClassifier(random_state=0).fit(texts, labels, groups=groups).score(*tickets(seed=1)) > 0.99


@pytest.mark.parametrize("options", [{}, PAPER])
def test_the_scale_of_the_weights_does_not_matter(options):
    usual, tiny = (RuleClassifier(random_state=0, **options).fit(*tickets(), np.full(300, w)) for w in (1, 2.0**-600))
    assert usual.rules_ == tiny.rules_
