"""What the searches keep and leave out: planted rules, short answers, catch-all labels."""

import json
from dataclasses import replace

import numpy as np
import pytest

from gpboolean import ConceptClassifier, InputError, QueryClassifier, Rule, RuleClassifier, load
from gpboolean.analysis.summary import summarise

pytestmark = pytest.mark.filterwarnings("ignore::gpboolean.Notice")

CUES = {"chargeback": 0.08, "refund": 0.35, "invoice": 0.35, "paid": 0.3}


def planted(seed, count=1500, noise=0.05):
    random = np.random.default_rng(seed)
    texts = []
    labels = []
    for _ in range(count):
        cues = {cue for cue, chance in CUES.items() if random.random() < chance}
        words = [*sorted(cues), "the", *(f"w{number}" for number in random.integers(1500, size=10))]
        wanted = "chargeback" in cues or cues >= {"refund", "invoice"} and "paid" not in cues
        texts.append(" ".join(random.permutation(words)))
        labels.append("billing" if wanted != (random.random() < noise) else "other")
    return texts, labels


def terms(fitted):
    return {term.text for row in fitted.rules_ for term in Rule.parse(row["rule"]).terms}


@pytest.fixture(scope="module")
def routed():
    return QueryClassifier(random_state=0).fit(*planted(0))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("classifier", [RuleClassifier, QueryClassifier])
def test_a_planted_rule_comes_back_with_at_most_one_chance_term(classifier, seed):
    fitted = classifier(random_state=seed).fit(*planted(seed))
    assert len(terms(fitted) - set(CUES)) <= 1
    assert fitted.score(*planted(99, noise=0)) > 0.98


@pytest.mark.parametrize("classifier", [RuleClassifier(), ConceptClassifier(vectors="corpus"), QueryClassifier()])
def test_repeated_short_answers_are_learned(classifier):
    answers = dict.fromkeys(["good", "great", "fine", "lovely"], "pos") | dict.fromkeys(["bad", "rude", "slow"], "neg")
    texts = list(answers) * 30
    labels = [answers[text] for text in texts]
    assert classifier.set_params(random_state=0).fit(texts, labels).score(texts, labels) == 1


def test_the_chosen_size_is_as_good_as_any_in_the_table(routed):
    [query] = routed.model_.training.queries
    assert [size.max_terms for size in query.sizes] == [1, 2, 4, 8, 16]
    assert query.chosen_size.max_terms <= 5
    assert query.chosen_size.held_out.f1 >= max(size.held_out.f1 for size in query.sizes) - 0.01
    assert "size: up to" in summarise(routed.model_).query_remarks["billing"][0]


def test_skipping_the_held_out_metrics_changes_no_query(routed):
    fitted = QueryClassifier(holdout=False, random_state=0).fit(*planted(0))
    assert (fitted.rules_, fitted.model_.training.held_out) == (routed.rules_, None)


def test_a_catch_all_label_is_the_stated_default(routed):
    model = routed.model_
    assert (model.default_label, [entry.label for entry in model.rules]) == ("other", ["billing"])
    assert "gets the default, 'other'" in summarise(model).default
    assert model.training.held_out.answered == 1
    assert model.decide(["hello", "a chargeback"], min_confidence=1)[:2] == (
        ["other", None],
        [None, model.weights.max()],
    )
    assert model.explain("hello")["predicted"] == "other"


def test_of_two_catch_alls_one_is_the_default_and_the_other_gets_words_of_its_own():
    random = np.random.default_rng(0)
    labels = ["a", "b"] * 400 + ["b"]
    texts = [f"the {f'cue{label}' if random.random() < 0.4 else ''} w{row} x{row}" for row, label in enumerate(labels)]
    fitted = QueryClassifier(random_state=0).fit(texts, labels)
    assert (fitted.model_.default_label, terms(fitted)) == ("b", {"cuea"})


def test_a_catch_all_target_keeps_its_query_with_a_warning():
    model = QueryClassifier(target="other", random_state=0).fit(*planted(0)).model_
    assert (model.default_label, model.rules[0].label) == (None, "other")
    assert any("No words of its own mark 'other'" in warning for warning in summarise(model).warnings)


def test_a_given_default_gets_no_query():
    fitted = QueryClassifier(default_label="BILLING", generations=3, random_state=0).fit(*planted(0))
    assert [row["label"] for row in fitted.rules_] == ["other"]
    assert fitted.predict([""]).tolist() == ["billing"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"default_label": "othre"}, "Did you mean 'other'"),
        ({"default_label": "other", "target": "other"}, "cannot be"),
    ],
)
def test_a_wrong_default_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        QueryClassifier(**options).fit(*planted(0, count=50))


def test_the_default_is_saved_and_an_edit_of_it_is_noticed(routed, tmp_path):
    path = tmp_path / "model.json"
    routed.save(path)
    assert load(path) == routed.model_
    path.write_text(json.dumps(json.loads(path.read_text()) | {"default_label": "billing"}))
    assert load(path).training.edited
    path.unlink()
    replace(routed.model_, default_label="unknown").save(path)
    with pytest.raises(InputError, match="default label"):
        load(path)


def test_random_labels_give_no_concept_and_say_so(tmp_path):
    texts, _ = planted(0, count=200)
    labels = np.random.default_rng(1).choice(["a", "b"], 200).tolist()
    ConceptClassifier(vectors="corpus", holdout=True, random_state=0).fit(texts * 3, labels * 3).save(tmp_path / "m")
    model = load(tmp_path / "m")
    assert (model.rules, len(set(model.predict(texts)))) == ((), 1)
    assert "No concept did better than chance" in summarise(model).warnings[0]
    assert model.training.held_out is None
