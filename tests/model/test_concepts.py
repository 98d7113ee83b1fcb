"""Concept models: their counts, statistics and explanations."""

import pickle
import random

import numpy as np
import pytest

from gpboolean import ConceptModel, Rule, load
from tests.model.made_up import IMAGE, SCRIPT, concepts, model_of, trained_on

WORDS = [f"w{number}" for number in range(60)]


@pytest.mark.parametrize(
    ("rule", "branches"),
    [
        ("a", ["a"]),
        ("a AND (b OR c)", ["a AND (b OR c)"]),
        ('a OR (b AND NOT "not b") OR (c* OR d)', ["a", 'b AND NOT "not b"', "c*", "d"]),
        ("FALSE", []),
    ],
)
def test_the_branches_of_a_rule(rule, branches):
    assert Rule.parse(rule).branches == tuple(map(Rule.parse, branches))


def plain_count(branches, words):
    return sum(wanted in words and unwanted not in words for wanted, unwanted in branches)


def test_counts_statistics_and_explanations_agree_with_a_plain_version():
    generator = random.Random(0)
    lists = [
        [(word, generator.choice([None, None, *WORDS[:2]])) for word in generator.sample(WORDS[2:], size)]
        for size in (1, 2, 7, 40, 58)
    ]
    rules = {
        " OR ".join(f"({word} AND NOT {veto})" if veto else word for word, veto in branches): {"ab"[index % 2]: 0.1}
        for index, branches in enumerate(lists)
    }
    documents = [generator.choices(WORDS, k=generator.choice([0, 3, 30, 300])) for _ in range(101)]
    texts = [" ".join(words) for words in documents]
    model = trained_on(model_of(rules, kind="concepts"), texts, generator.choices("ab", k=len(texts)))
    expected = np.array([[plain_count(branches, words) for branches in lists] for words in documents])

    assert model.transform(texts).dtype.kind == "i"
    assert model.transform(texts).tolist() == expected.tolist()
    assert model.transform([]).shape == (0, len(lists))
    odds = np.exp(expected @ model.weights)
    assert model.predict_proba(texts) == pytest.approx(odds / odds.sum(axis=1, keepdims=True))
    for entry, branches, counts in zip(model.rules, lists, expected.T, strict=True):
        assert entry.figures.matches == np.count_nonzero(counts)
        for row in entry.figures.terms:
            without = [plain_count(branches, set(words) - {row.term.text}) for words in documents]
            assert row.decides == np.count_nonzero(counts != without)
    for text, counts in zip(texts[:20], expected, strict=False):
        why = model.explain(text)
        assert [rule["count"] for rule in why["rules"]] == counts[counts > 0].tolist()
        assert all(len(rule["branches"]) == rule["count"] for rule in why["rules"])
        assert why["intercept"] + sum(rule["contribution"] for rule in why["rules"]) == pytest.approx(why["score"])


def test_a_branch_is_blocked_although_its_concept_fires():
    why = concepts()[0].explain("Witty, but not funny and not great")
    [fired] = why["rules"]
    assert (fired["name"], fired["count"], fired["branches"]) == ("humour", 1, ["witty"])
    assert [term["term"] for term in fired["terms"]] == ["witty"]
    blocked = [(rule["name"], rule["terms"][0]["term"], rule["blocked_by"][0]["term"]) for rule in why["blocked"]]
    assert blocked == [("humour", "funny", '"not funny"'), ("humour", "great", '"not great"')]


def test_a_file_and_a_pickle_lose_nothing(tmp_path):
    model, texts, _ = concepts()
    model.save(tmp_path / "m")
    for again in (load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        assert type(again) is ConceptModel
        assert again == model
        assert again.transform(texts)[0].tolist() == [2, 0, 1]


def test_the_notebook_shows_names_and_marks_as_text():
    html = concepts((SCRIPT, "humour", "waste"), vectors=IMAGE)[0]._repr_html_()
    for part in ("3 concepts for 2 labels", "humour", "<bdi>soporific</bdi>†", "90% (70-97)", "40 unlabelled texts"):
        assert part in html
    assert "<script" not in html
    assert "<img" not in html
