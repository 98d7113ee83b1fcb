"""Given rules: their weights, what a search adds to them, and seeds."""

import numpy as np
import pytest

from gpboolean import ConceptClassifier, InputError, Notice, QueryClassifier, RuleClassifier
from gpboolean.analysis.outcomes import predict_outcomes
from tests.samples import COMMANDS, CUES, FILLER, classifier_of, noisy_tickets, planted, tagged_tickets, tickets
from tests.search.synonyms import Synonyms, reviews

pytestmark = pytest.mark.filterwarnings("ignore::gpboolean.Notice")


def described(rules):
    return [(entry.label, entry.name, entry.rule) for entry in rules]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_tenth_more_of_the_same_changes_little(command):
    texts, labels = noisy_tickets(660)
    old = classifier_of(command).fit(texts[:600], labels[:600]).model_
    new = classifier_of(command, rules=old, extend=True).fit(texts, labels).model_
    assert described(new.rules[: len(old.rules)]) == described(old.rules)
    unseen, _ = noisy_tickets(seed=1)
    assert np.mean(old.predict(unseen) != new.predict(unseen)) <= 0.03


@pytest.mark.parametrize("command", COMMANDS)
def test_a_new_label_is_learned(command):
    old = classifier_of(command).fit(*tickets(200, labels=("billing", "login"))).model_
    new = classifier_of(command, rules=old, extend=True).fit(*tickets())
    assert described(new.model_.rules[: len(old.rules)]) == described(old.rules)
    assert new.score(*tickets(seed=1)) > 0.95


@pytest.mark.parametrize("command", COMMANDS)
def test_a_new_tag_is_learned_and_the_others_stay(command):
    texts, tags = tagged_tickets()
    earlier = [[tag for tag in own if tag != "login"] for own in tags]
    old = classifier_of(command, multi_label=True).fit(texts, earlier).model_
    new = classifier_of(command, rules=old, extend=True).fit(texts, tags)
    assert described(new.model_.rules[: len(old.rules)]) == described(old.rules)
    assert new.score(*tagged_tickets(seed=1)) > 0.95


@pytest.mark.parametrize("command", COMMANDS)
def test_missing_words_are_learned(command):
    given = ["refund", "parcel OR courier OR late", "password OR locked OR reset"]
    new = classifier_of(command, rules=given, extend=True).fit(*tickets()).model_
    assert [str(entry.rule) for entry in new.rules[:3]] == given
    assert new.predict(CUES["billing"]).tolist() == ["billing"] * 3
    added = {term.text for entry in new.rules[3:] if entry.label == "billing" for term in entry.rule.terms}
    assert added >= {"invoice", "charged"}


@pytest.mark.parametrize("command", ["fit", "concepts"])
def test_the_limit_counts_the_given_rules(command):
    assert len(classifier_of(command, rules=["refund"], extend=True, n_rules=2).fit(*tickets()).rules_) == 2
    with pytest.raises(InputError, match="no room"):
        classifier_of(command, rules=["refund", "parcel"], extend=True, n_rules=2).fit(*tickets())


@pytest.mark.parametrize("command", COMMANDS)
def test_extending_needs_rules_and_a_search_needs_extending(command):
    with pytest.raises(InputError, match="Name them with `rules`"):
        classifier_of(command, extend=True).fit(*tickets(30))
    with pytest.raises(InputError, match="Leave out `generations`"):
        classifier_of(command, rules=["refund"], generations=1).fit(*tickets(30))


def test_rules_that_fit_only_chance_get_little_weight():
    random = np.random.default_rng(0)
    words = [first + second for first in FILLER for second in "abcdefgh"]
    texts = [" ".join(random.choice(words, 12)) for _ in range(1300)]
    labels = random.choice(["a", "b"], 1300).tolist()
    pairs = list(zip(texts[:300], labels[:300], strict=True))
    lean = {word: sum((label == "a") - 0.5 for text, label in pairs if word in text) for word in words}
    ranked = sorted(words, key=lean.get)
    rules = [" OR ".join(ranked[start:][:6]) for start in (0, 6, 12, -6, -12, -18)]
    model = RuleClassifier(rules=rules).fit(texts[:300], labels[:300]).model_
    assert model.training.scores.accuracy > 0.65
    assert predict_outcomes(model, texts[300:], labels[300:]).scores.calibration_error < 0.08


def test_a_rule_that_no_linear_model_knows_gets_its_full_weight():
    matrix, _ = planted()
    texts = [" ".join(np.array(FILLER[:12])[row]) for row in matrix]
    classifier = RuleClassifier(rules=["waa XOR wab"]).fit(texts, matrix[:, 0] ^ matrix[:, 1])
    assert classifier.predict_proba(["waa", "waa wab"])[:, 1] == pytest.approx([1, 0], abs=0.05)


def test_a_query_keeps_its_aim():
    old = QueryClassifier(target="login", min_recall=0.8, random_state=0).fit(*noisy_tickets()).model_
    new = QueryClassifier(rules=old, extend=True, random_state=0).fit(*noisy_tickets(330)).model_
    assert (new.target, new.training.promise) == ("login", old.training.promise)


def test_the_one_label_without_a_listed_query_is_the_default():
    assert QueryClassifier(rules=["refund", "parcel"]).fit(*tickets()).predict(["hello"]).tolist() == ["login"]
    assert QueryClassifier(rules=["refund"]).fit(*tickets()).predict(["hello"]).tolist() == [None]


def seeded(tmp_path, rows):
    (tmp_path / "seeds.csv").write_text(f"label,name,rule,seed\n{rows}")
    return tmp_path / "seeds.csv"


def test_a_seed_grows_into_its_own_idea(tmp_path):
    path = seeded(tmp_path, "neg,tedium,bland,yes\npos,,witty,\n")
    grown, plain = ConceptClassifier(rules=path, vectors=Synonyms(), random_state=0).fit(*reviews()).model_.rules
    assert (grown.name, grown.rule.terms[0].text) == ("tedium", "bland")
    assert {term.text for term in grown.rule.terms} == {"bland", "boring", "dull", "tedious"}
    assert str(plain.rule) == "witty"


def test_a_seed_under_the_wrong_label_gets_a_notice(tmp_path):
    classifier = ConceptClassifier(rules=seeded(tmp_path, "pos,tedium,bland,yes\n"), vectors=Synonyms())
    with pytest.warns(Notice, match="The seed 'tedium' did not grow"):
        classifier.fit(*reviews())


def test_only_concepts_take_seeds(tmp_path):
    with pytest.raises(InputError, match="row 2: Only a concept"):
        RuleClassifier(rules=seeded(tmp_path, "neg,,bland,yes\n")).fit(*reviews())
