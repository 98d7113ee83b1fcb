"""What the searches do where a list gains nothing, a label is rare, or one word settles it."""

import numpy as np
import pytest

from gpboolean import BoostedTransformer, QueryClassifier, RuleClassifier
from gpboolean.gp.operators import tournaments
from gpboolean.gp.random import make_rng

pytestmark = pytest.mark.filterwarnings("ignore::gpboolean.Notice")


@pytest.mark.parametrize("target", [None, True])
def test_a_balanced_xor_is_found_though_neither_word_shows_alone(target):
    random = np.random.default_rng(0)
    X = random.random((1200, 300)) < np.r_[0.5, 0.5, np.full(298, 0.05)]
    y = X[:, 0] ^ X[:, 1]
    noisy = y ^ (random.random(len(y)) < 0.1)
    fitted = BoostedTransformer(target=target, mixed_documents=500, random_state=0).fit(X, noisy)
    assert np.mean((fitted.transform(X) @ fitted.weights_ + fitted.intercepts_).argmax(axis=1) == y) > 0.98


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_rare_label_gets_its_words_and_no_others(class_weight):
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{chr(97 + word)}" for word in random.integers(26, size=4)) for _ in range(2000)]
    tags = [[] for _ in texts]
    for row in range(0, 2000, 70):
        texts[row] += " quince" if row % 140 else " medlar"
        tags[row].append("fruit")
    classifier = RuleClassifier(multi_label=True, class_weight=class_weight, random_state=0).fit(texts, tags)
    assert {str(term) for entry in classifier.model_.rules for term in entry.rule.terms} == {"quince", "medlar"}
    assert classifier.predict(["a medlar", "wa wb"]).tolist() == [["fruit"], []]


def test_a_word_that_settles_a_label_is_its_query():
    texts = [f"{word} {row} please" for row in range(20) for word in ("refund", "parcel", "password")]
    classifier = QueryClassifier(random_state=0).fit(texts, ["a", "b", "c"] * 20)
    assert [rule["rule"] for rule in classifier.rules_] == ["refund", "parcel", "password"]


@pytest.mark.parametrize("size", [1, 2, 7])
def test_tournaments_are_won_as_often_as_theory_says(size):
    winners = tournaments(np.arange(10.0), size, 100_001, make_rng(0))
    assert np.bincount(winners, minlength=10) / len(winners) == pytest.approx(
        np.diff((np.arange(11) / 10) ** size), abs=0.005
    )
