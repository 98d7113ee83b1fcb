"""Corpora that are larger than a search's sample, which these tests make small."""

from dataclasses import replace

import numpy as np
import pytest

from gpboolean import ConceptClassifier, ConceptModel, Rule, RuleClassifier, VoteModel, export_model, load, watch
from gpboolean.analysis.summary import summarise
from gpboolean.estimators.task import make_task
from gpboolean.fitting import pipeline
from gpboolean.search import sampling
from gpboolean.search.rule_set import RuleSet
from gpboolean.search.weights import weigh_on_whole
from gpboolean.utils.deadline import Deadline, current_deadline
from gpboolean.utils.errors import InputError, Notice

SAMPLE = 300
WORDS = np.array([first + second + "x" for first in "bcdfghjklmnpqrstvw" for second in "aeiouy"])


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(sampling, "SETTINGS", replace(sampling.SETTINGS, max_documents=SAMPLE))


def spread_evidence(count, seed):
    """Each of many words says a little. The rows are sorted by label."""
    random = np.random.default_rng(seed)
    drawn = random.integers(len(WORDS), size=(count, 12))
    y = (2 * (drawn % 2) - 1).sum(axis=1) + random.logistic(size=count) > 0
    rows = np.argsort(y, kind="stable")
    return [" ".join(words) for words in WORDS[drawn[rows]]], np.where(y[rows], "odd", "even").tolist()


def word_order(count, seed):
    """Only pairs tell the classes apart, and there are too many of them for a few rules."""
    random = np.random.default_rng(seed)
    drawn = np.array([random.choice(12, 2, replace=False) for _ in range(count)])
    noise = random.choice(WORDS[20:], size=(count, 5))
    texts = [f"{' '.join(pair)}. {', '.join(rest)}" for pair, rest in zip(WORDS[drawn], noise, strict=True)]
    return texts, np.where((drawn[:, 0] < drawn[:, 1]) ^ (drawn.sum(axis=1) % 2), "a", "b").tolist()


def with_words(**params):
    return RuleClassifier(with_words=True, n_rules=3, generations=2, random_state=0, **params)


def concepts(**params):
    return ConceptClassifier(vectors="corpus", n_rules=4, random_state=0, **params)


@pytest.mark.parametrize("make", [with_words, concepts])
def test_documents_beyond_the_sample_make_a_better_model(make):
    texts, labels = spread_evidence(20 * SAMPLE, seed=0)
    test = spread_evidence(2000, seed=1)
    from_sample = make().fit(texts[::20], labels[::20]).score(*test)
    assert make().fit(texts, labels).score(*test) > from_sample + 0.05


def test_pairs_of_words_vote_and_are_saved_explained_and_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SETTINGS", replace(sampling.SETTINGS, max_documents=1500))
    classifier = with_words(tokenizer="sql").fit(*word_order(4000, seed=0))
    texts, labels = word_order(500, seed=1)
    assert classifier.score(texts, labels) > 0.95
    classifier.save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert list(model.predict(texts)) == classifier.predict(texts).tolist()
    assert any(word["spans"] == [[0, 7]] for word in model.explain(texts[0])["words"])
    assert "other terms vote as well" in summarise(model).words
    with pytest.raises(InputError, match="other terms vote"):
        export_model(model, "sql", dialect="duckdb", table="texts")


def test_a_limit_of_one_word_to_a_phrase_keeps_pairs_out():
    model = with_words(max_phrase=1).fit(*word_order(4 * SAMPLE, seed=0)).model_
    assert model.words.noun == "single word"


@pytest.mark.parametrize("make", [with_words, concepts])
@pytest.mark.parametrize("target", ["even", "odd"])
def test_either_label_may_be_the_target(make, target):
    classifier = make(target=target).fit(*spread_evidence(10 * SAMPLE, seed=0))
    texts, labels = spread_evidence(1000, seed=1)
    assert np.mean((classifier.predict(texts) == target) == (np.array(labels) == target)) > 0.65


@pytest.mark.parametrize("make", [with_words, concepts])
def test_a_class_that_is_wholly_in_the_sample_is_still_found(make):
    texts, labels = spread_evidence(10 * SAMPLE, seed=0)
    rare = [f"{text} refund my money" for text in spread_evidence(40, seed=2)[0]]
    classifier = make().set_params(n_rules=None).fit(texts + rare[:20], labels + ["rare"] * 20)
    assert np.mean(classifier.predict(rare[20:]) == "rare") > 0.8
    assert "rare" not in classifier.predict(spread_evidence(500, seed=1)[0])


@pytest.mark.parametrize("make", [with_words, concepts])
def test_a_deadline_ends_the_pass_over_the_documents_and_leaves_a_model(make):
    steps = []

    def stop_after_a_block(stage, done, total):
        if stage == "Learning from all the documents":
            steps.append(done)
            current_deadline().expire()

    with watch(stop_after_a_block):
        classifier = make().fit(*spread_evidence(10 * SAMPLE, seed=0))
    assert len(steps) == 1
    assert classifier.model_.training.cut_short
    assert classifier.score(*spread_evidence(500, seed=1)) > 0.55


def test_training_metrics_with_words_come_from_a_part_of_every_class(monkeypatch):
    monkeypatch.setattr(pipeline, "_MAX_SCANNED_DOCUMENTS", 500)
    texts, labels = spread_evidence(2000, seed=0)
    rows = np.column_stack([np.arange(500), np.arange(1500, 2000)]).ravel()  # The labels alternate.
    training = with_words().fit([texts[row] for row in rows], [labels[row] for row in rows]).model_.training
    assert training.documents == 1000
    assert [row.documents for row in training.scores.labels] == [250, 250]


def refitted(kind, rules, weight, sample):
    rules = RuleSet.of(kind, map(Rule.parse, rules), ["odd"] * len(rules))
    return weigh_on_whole(rules.with_weights(sample.labels, np.tile([0, weight], (len(rules), 1)), np.zeros(2)), sample)


def test_a_refit_does_not_believe_what_holds_in_the_sample_alone():
    texts, labels = spread_evidence(SAMPLE + 40, seed=0)
    sample = make_task(texts, labels).sample(seed=0)
    for row in sample.rows[sample.y == 1][::2]:
        texts[row] += " cue"
    assert 0 < refitted(VoteModel, ["cue"], 0.5, sample).entries[0].weight < 1


@pytest.mark.parametrize("n_rules", [1, 2])
def test_a_concept_that_all_the_documents_speak_against_is_dropped(n_rules):
    sample = make_task(*spread_evidence(10 * SAMPLE, seed=0)).sample(seed=0)
    wrong_and_right = [" OR ".join(WORDS[:20:2]), " OR ".join(WORDS[1:20:2])][:n_rules]
    kept = refitted(ConceptModel, wrong_and_right, 0.1, sample)
    assert list(map(str, kept.rules)) == wrong_and_right[1:]
    if not kept:
        assert kept.intercepts["odd"] - kept.intercepts["even"] == pytest.approx(0, abs=0.1)


def test_unlabelled_texts_that_find_no_room_get_a_notice():
    texts, labels = spread_evidence(2 * SAMPLE, seed=0)
    with pytest.warns(Notice, match="unlabelled texts were not used"):
        concepts().fit(texts, labels, unlabelled=spread_evidence(50, seed=1)[0])


def test_pairs_of_words_vote_beside_given_rules_too(monkeypatch):
    monkeypatch.setattr(sampling, "SETTINGS", replace(sampling.SETTINGS, max_documents=1500))
    classifier = RuleClassifier(rules=[WORDS[0]], with_words=True).fit(*word_order(4000, seed=0))
    assert classifier.score(*word_order(500, seed=1)) > 0.95


def test_copies_and_groups_of_validation_documents_are_related_to_them():
    long = "the parcel that I ordered last week has still not come, and nobody answers"
    task = make_task([long, long + "!", "yes", "yes", "late", "fine"], list("ababab"), groups=[0, 1, 2, 3, 2, 4])
    assert np.flatnonzero(task.related_to(np.array([0, 2]))).tolist() == [0, 1, 2, 4]


def test_a_sample_holds_only_documents_that_count_and_keeps_the_weight_of_each_class():
    texts, labels = spread_evidence(10 * SAMPLE, seed=0)
    weights = np.where(np.array(labels) == "even", np.arange(len(texts)) % 3, 0.0)
    weights[-4:] = 50
    task = make_task(texts, labels, sample_weight=weights)
    sample = task.sample(seed=0)
    assert np.bincount(sample.y).tolist() == [SAMPLE - 4, 4]
    assert np.bincount(sample.y, sample.weights) == pytest.approx(np.bincount(task.y, task.weights))
    assert set(with_words().fit(texts, labels, sample_weight=weights).classes_) == {"even", "odd"}


def test_classes_that_are_all_too_small_to_subsample_are_no_sample():
    texts, _ = spread_evidence(SAMPLE + 100, seed=0)
    assert make_task(texts, list("abcdefghij") * 40).sample(seed=0).whole is None


def test_a_halfway_deadline_leaves_time_and_follows_an_interruption():
    deadline = Deadline.after(1000)
    halfway = deadline.halfway()
    assert deadline.at - halfway.at == pytest.approx(500, abs=10)
    assert not halfway.passed
    deadline.expire()
    assert halfway.passed


@pytest.mark.parametrize("make", [with_words, concepts])
@pytest.mark.parametrize(("count", "lone_label"), [(SAMPLE // 2, "a"), (2 * SAMPLE, "z")])
def test_a_class_that_one_group_holds_is_missing_from_a_fold(make, count, lone_label):
    texts, labels = spread_evidence(count, seed=0)
    groups = [*(np.arange(count) % 7), *[7] * 20]
    texts += [f"{text} refund my money" for text in spread_evidence(20, seed=1)[0]]
    classifier = make().set_params(cv=4).fit(texts, labels + [lone_label] * 20, groups=groups)
    assert classifier.model_.training.held_out.accuracy > 0.4
