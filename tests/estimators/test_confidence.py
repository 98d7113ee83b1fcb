"""Confidence in texts that fit no label, and what becomes of small labels."""

import numpy as np
import pytest

from gpboolean import ConceptClassifier, Corpus, RuleClassifier, load
from gpboolean.analysis.summary import summarise
from gpboolean.model.base import softmax
from gpboolean.text.matcher import digest
from tests.search.synonyms import Synonyms, reviews

TEXTS, LABELS = reviews(400)
STRANGE = "boring quarks bind hadrons through gluon exchange"


@pytest.fixture(scope="module", params=[RuleClassifier(n_rules=4), ConceptClassifier(vectors=Synonyms())])
def model(request):
    return request.param.set_params(random_state=0).fit([f"{text} mrs okonkwo" for text in TEXTS], LABELS).model_


def test_a_text_of_strange_words_keeps_its_label_and_loses_its_confidence(model):
    labels, (alone, among_others), _ = model.decide(["boring", STRANGE])
    assert labels == ["neg", "neg"]
    assert among_others < 0.52 < 0.7 < alone
    assert model.predict_proba([STRANGE]).max() == among_others
    assert model.decide([STRANGE], min_confidence=0.6).labels == [None]


def test_a_usual_text_has_the_softmax_of_its_scores(model):
    texts = reviews(50, seed=1)[0]
    np.testing.assert_array_equal(model.predict_proba(texts), softmax(model.scores(texts, model.values(texts))))


def test_familiarity_is_the_plain_count(model):
    texts = ["", "?", STRANGE, "boring " * 300 + "zz", *TEXTS[:5]]
    tokens = map(model.analyzer.tokens, texts)
    expected = [(1 + sum(digest(token) in model.scope.digests for token in own)) / (1 + len(own)) for own in tokens]
    assert model.scan(texts).familiarity.tolist() == expected


def test_an_explanation_names_the_strange_words(model):
    explanation = model.explain(STRANGE)
    assert explanation["unfamiliar"] == STRANGE.split()[1:]
    assert explanation["trust"] == pytest.approx((2 / 8) ** 3)
    assert explanation["labels"][0]["probability"] == explanation["confidence"]


def test_the_file_keeps_the_scope_but_not_its_words(model, tmp_path):
    model.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").decide([STRANGE]) == model.decide([STRANGE])
    assert digest("okonkwo") in model.scope.digests
    assert "okonkwo" not in (tmp_path / "model.json").read_text()


def skewed(count, seed):
    return reviews(count, seed, labels=("neg", "pos", "pos", "pos", "pos"), own=0.15, other=0.07)


def test_a_small_label_is_found_more_often_than_its_probability_alone_would(monkeypatch):
    texts, labels = skewed(3000, seed=1)

    def recall_and_accuracy():
        predicted = ConceptClassifier(vectors=Synonyms()).fit(*skewed(1000, seed=0)).predict(texts)
        return np.mean(predicted[np.equal(labels, "neg")] == "neg"), np.mean(predicted == labels)

    recall, accuracy = recall_and_accuracy()
    monkeypatch.setattr("gpboolean.search.concepts.search.ConceptSearch.favours_small_labels", False)
    plain_recall, plain_accuracy = recall_and_accuracy()
    assert recall > plain_recall + 0.1
    assert accuracy > plain_accuracy - 0.03


def test_a_correction_does_not_favour_a_small_label_twice():
    first = ConceptClassifier(vectors=Synonyms()).fit(*skewed(1000, seed=0))
    assert ConceptClassifier(rules=first).fit(*skewed(1000, seed=0)).model_.intercepts == first.model_.intercepts


def test_the_summary_has_the_baseline_and_the_weakest_label():
    test = Corpus(["funny", "funny", "funny", "funny", "boring dull ugly hideous"], ["pos", "pos", "pos", "neg", "neg"])
    model = RuleClassifier(n_rules=4, random_state=0).fit(TEXTS, LABELS, test=test).model_
    expected = "Always giving 'pos' would score 60.0%. The lowest recall is 50.0%, for 'neg' (1 of 2)."
    assert summarise(model).baseline == expected
