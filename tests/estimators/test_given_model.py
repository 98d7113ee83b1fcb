"""What a fit takes over from the model that its rules came from, and what it works out anew."""

import json
from dataclasses import replace
from functools import cache
from unittest import mock

import numpy as np
import pytest

from gpboolean import ConceptClassifier, InputError, Notice, Rule, RuleClassifier, load, write_codebook
from gpboolean.cli.main import main
from gpboolean.search import teacher
from tests.codebook.test_codebook import edited
from tests.samples import COMMANDS, classifier_of, noisy_tickets, tagged_tickets, tickets, write_csv
from tests.search.synonyms import UNSEEN, Synonyms, reviews, with_unseen

pytestmark = pytest.mark.filterwarnings("ignore::gpboolean.Notice")

TEXTS, LABELS = noisy_tickets()


@cache
def fitted(command):
    return classifier_of(command).fit(TEXTS, LABELS).model_


@cache
def concepts():
    return ConceptClassifier(vectors=Synonyms(), n_rules=4, random_state=0).fit(*reviews()).model_


def words_of(rules):
    return {word for entry in rules for term in entry.rule.terms for word in term.text.split()}


def strike_a_word(rows):
    rows[0]["rule"] = rows[0]["rule"].rpartition(" OR ")[0] or f"{rows[0]['rule']} AND NOT zebra"


class Counted(Synonyms):
    calls = 0

    def encode(self, strings):
        self.calls += 1
        return super().encode(strings)


@pytest.mark.parametrize("command", ["fit", "concepts"])
def test_sample_weights_count_on_the_same_texts(command):
    old = fitted(command)
    weights = np.where(np.array(LABELS) == "login", 30, 1)
    new = classifier_of(command, rules=old).fit(TEXTS, LABELS, sample_weight=weights).model_
    assert new.training.refitted == len(old.rules)
    assert new.predict_proba([""])[0, 2] > old.predict_proba([""])[0, 2] + 0.3
    again = classifier_of(command, rules=new).fit(TEXTS[::-1], LABELS[::-1], sample_weight=2 * weights[::-1]).model_
    assert (again.training.refitted, again.intercepts) == (0, new.intercepts)


def test_other_documents_with_the_same_counts_get_new_weights():
    texts = [f"{TEXTS[0]} zzz", *TEXTS[1:]]
    assert RuleClassifier(rules=fitted("fit")).fit(texts, LABELS).model_.training.refitted == len(fitted("fit").rules)


@pytest.mark.parametrize(
    ("flags", "tokenizer", "negation"),
    [([], "tweet", True), (["--tokenizer", "default"], "default", True), (["--no-negation"], "tweet", False)],
)
def test_a_setting_is_inherited_unless_it_is_given_even_as_its_default(tmp_path, flags, tokenizer, negation):
    data = write_csv(tmp_path / "data.csv", TEXTS, LABELS)
    RuleClassifier(rules=["refund"], tokenizer="tweet", negation=True).fit(TEXTS, LABELS).save(tmp_path / "old.json")
    assert main(["fit", data, "--from-rules", f"{tmp_path}/old.json", *flags, "-o", f"{tmp_path}/new.json"]) == 0
    analyzer = load(tmp_path / "new.json").analyzer
    assert (analyzer.tokenizer, analyzer.negation) == (tokenizer, negation)


@pytest.mark.parametrize("source", ["model.json", "book.csv"])
@pytest.mark.parametrize("command", COMMANDS)
def test_extending_remembers_the_options_through_a_correction(command, source, tmp_path):
    options = {"banned": ["refund"], "stop_words": ["password"], "max_terms": 1, "max_phrase": 1}
    two_labels = tickets(200, labels=("billing", "login"))
    first = classifier_of(command, **options).fit(*two_labels).model_
    first = replace(first, rules=first.rules[:1])
    old = classifier_of(command, rules=first).fit(*two_labels).model_
    old.save(tmp_path / "model.json")
    write_codebook(old, tmp_path / "book.csv")
    new = classifier_of(command, rules=tmp_path / source, extend=True).fit(*tickets()).model_
    added = new.rules[len(old.rules) :]
    assert not {"refund", "password"} & words_of(added)
    assert {entry.rule.size for entry in added} == {1}
    forgetful = classifier_of(command, rules=replace(old, options={}), extend=True).fit(*tickets()).model_
    assert {"refund", "password"} & words_of(forgetful.rules)


def test_a_new_ban_adds_to_the_old_one_and_another_limit_replaces_it():
    old = RuleClassifier(banned=["parcel"], max_terms=1, random_state=0).fit(*tickets(90, labels=("billing", "login")))
    new = RuleClassifier(rules=old, extend=True, banned=iter(["courier"]), max_terms=12, random_state=0).fit(*tickets())
    assert not {"parcel", "courier"} & words_of(new.model_.rules)
    assert (new.model_.options["banned"], new.model_.options["max_terms"]) == (("parcel", "courier"), 12)


@pytest.mark.parametrize("parameter", ["banned", "stop_words"])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_search_does_not_take_a_forbidden_word_from_a_given_rule(command, parameter):
    classifier = classifier_of(command, rules=["refund AND waa"], extend=True, target="billing", max_phrase=1)
    added = words_of(classifier.set_params(**{parameter: ["refund"]}).fit(TEXTS, LABELS).model_.rules[1:])
    assert "invoice" in added
    assert "refund" not in added


def test_a_given_option_wins_over_inherited_search_params():
    old = RuleClassifier(search_params={"max_terms": 1, "passes": 1}, n_rules=1, random_state=0).fit(TEXTS, LABELS)
    new = RuleClassifier(rules=old, extend=True, max_terms=5, random_state=0).fit(TEXTS, LABELS).model_
    assert max(entry.rule.size for entry in new.rules) > 1
    assert new.options["search_params"] == {"passes": 1}


def test_thresholds_are_chosen_anew_with_the_weights_unless_they_were_typed(tmp_path):
    old = RuleClassifier(multi_label=True, random_state=0).fit(*tagged_tickets()).model_
    texts, tags = tagged_tickets(seed=1)
    tags = [own * (row % 5 < 2) for row, own in enumerate(tags)]
    path = edited(old, tmp_path / "book.csv", lambda rows: rows[0].update(threshold="0.9"))
    new = RuleClassifier(rules=path, random_state=0).fit(texts, tags).model_
    assert new.thresholds[0] == 0.9
    assert new.predict(["parcel password"]).tolist() == [["delivery", "login"]]


def test_other_vectors_get_a_notice_and_a_calibration_of_their_own(tmp_path):
    path = edited(concepts(), tmp_path / "book.csv", strike_a_word)
    with pytest.warns(Notice, match="made with the vectors 'Synonyms', and this fit used 'corpus'"):
        new = ConceptClassifier(rules=path, vectors="corpus").fit(*reviews()).model_
    assert new.training.calibrations[None].scale != concepts().training.calibrations[None].scale


def test_another_search_inherits_the_terms_but_not_the_limits():
    old = RuleClassifier(banned=["parcel"], max_terms=1, random_state=0).fit(TEXTS, LABELS)
    options = classifier_of("concepts", rules=old).fit(TEXTS, LABELS).model_.options
    assert options == {"search": "concepts", "vectors": "corpus", "banned": ("parcel",)}


def test_a_model_records_no_code_and_no_path(tmp_path, monkeypatch):
    (tmp_path / "encoder").mkdir()
    ConceptClassifier(rules=concepts(), vectors=str(tmp_path / "encoder")).fit(*reviews()).save(tmp_path / "m.json")
    assert json.loads((tmp_path / "m.json").read_text())["options"] == [["search", "concepts"]]


def test_a_list_that_no_cell_can_hold_leaves_the_codebook_readable(tmp_path):
    model = replace(fitted("fit"), options={"stop_words": tuple(f"word{number}" for number in range(9000))})
    with pytest.warns(Notice, match="`stop_words` is too long"):
        write_codebook(model, tmp_path / "book.xlsx")
    assert RuleClassifier(rules=tmp_path / "book.xlsx").fit(TEXTS, LABELS).rules_ == model.rules_


def test_unchanged_concepts_need_no_vectors_and_keep_their_name():
    vectors = Counted()
    new = ConceptClassifier(rules=concepts(), vectors=vectors).fit(*reviews()).model_
    assert (vectors.calls, new.vectors, new.rules) == (0, "Synonyms", concepts().rules)
    assert ConceptClassifier(rules=concepts(), vectors="nobody/has-this").fit(*reviews()).model_.vectors == "Synonyms"


def test_an_edited_concept_is_weighed_by_the_teacher_that_made_it(tmp_path):
    """Only that teacher's vectors tell that the unseen word is like the concept's others."""

    def edit(rows):
        rows.append({"label": "neg", "name": "new", "rule": UNSEEN})

    path = edited(concepts(), tmp_path / "book.csv", edit)
    unlabelled = [f"{text} {UNSEEN}" if row % 2 else text for row, text in enumerate(reviews(400, seed=1)[0])]
    new = ConceptClassifier(rules=path, vectors=Synonyms()).fit(*reviews(), unlabelled=unlabelled).model_
    assert new.rules[-1].weight > 0.3
    assert new.rules[-1].unlabelled_terms == Rule.parse(UNSEEN).terms
    assert (new.training.unlabelled, new.vectors, new.training.notices) == (400, "Synonyms", ())


def test_a_term_that_only_unlabelled_texts_have_stays_marked():
    old = ConceptClassifier(vectors=Synonyms(), n_rules=4, random_state=0).fit(*reviews(), unlabelled=with_unseen(400))
    assert ConceptClassifier(rules=old).fit(*reviews()).rules_ == old.rules_


@pytest.mark.parametrize("command", ["fit", "concepts"])
def test_striking_a_word_costs_one_fit_of_the_teacher(command, tmp_path):
    def teacher_fits(path, texts):
        with mock.patch.object(teacher, "prior_variances", wraps=teacher.prior_variances) as fit:
            model = classifier_of(command, rules=path).fit(texts, LABELS).model_
        return fit.call_count, model.rules[0].weight

    path = edited(fitted(command), tmp_path / "book.csv", strike_a_word)
    on_the_same, weight = teacher_fits(path, TEXTS)
    on_others, validated_weight = teacher_fits(path, [f"{TEXTS[0]} zzz", *TEXTS[1:]])
    assert (on_the_same, on_others) == (1, 6)
    assert weight == pytest.approx(validated_weight, rel=0.25)


@pytest.mark.parametrize("command", ["fit", "concepts"])
def test_a_class_weight_may_name_a_label_that_is_too_rare_to_learn(command):
    texts, tags = tagged_tickets()
    tags = [own + ["rare"] * (row < 3) for row, own in enumerate(tags)]
    classifier = classifier_of(command, multi_label=True, class_weight={"rare": 5, "login": 2}).fit(texts, tags)
    assert classifier.classes_.tolist() == ["billing", "delivery", "login"]
    with pytest.raises(InputError, match="Unknown label 'rear'"):
        classifier.set_params(class_weight={"rear": 5}).fit(texts, tags)
    with pytest.raises(InputError, match="'login' weigh nothing"):
        classifier.set_params(class_weight={"login": 0}).fit(texts, tags)


def test_a_tags_class_weight_is_not_that_of_another_tags_rest():
    texts, tags = tagged_tickets()
    tags = [[tag.replace("login", "not billing") for tag in own] for own in tags]
    plain, weighted = (
        RuleClassifier(multi_label=True, class_weight=weight, rules=["refund", "password"]).fit(texts, tags).model_
        for weight in (None, {"not billing": 50})
    )
    assert plain.intercepts[0] == weighted.intercepts[0]
