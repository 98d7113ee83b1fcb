import pickle
import warnings

import numpy as np
import pytest
from sklearn.base import clone

from gpboolean import Corpus, InputError, Notice, QueryClassifier, Rule, load, watch
from gpboolean.export.targets import ENGINES
from gpboolean.export.translator import expressible
from gpboolean.utils.deadline import Deadline, stop_at
from tests.samples import CUES, FILLER, tickets

pytestmark = pytest.mark.filterwarnings("ignore::gpboolean.Notice")


def fit(texts, labels, groups=None, incomplete=None, test=None, **options):
    options = {"random_state": 0, "generations": 6, "cv": 3} | options
    return QueryClassifier(**options).fit(texts, labels, groups, incomplete, test)


def notices(*arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", Notice)
        fit(*arguments, **options)
    return "\n".join(str(one.message) for one in caught)


def graded(count, seed=0):
    """Cue words that range from sure signs of "yes" to weak ones, so that recall and precision trade off."""
    random = np.random.default_rng(seed)
    chances = {"sure": 0.99, "likely": 0.85, "maybe": 0.5, "faint": 0.3, "none": 0.005}
    cues = random.choice(list(chances), count, p=[0.08, 0.08, 0.1, 0.14, 0.6])
    texts = [" ".join([cue, *random.choice(FILLER, 5)]) for cue in cues]
    return texts, ["yes" if random.random() < chances[cue] else "no" for cue in cues]


def test_each_label_gets_its_cue_words_and_other_texts_get_none(tmp_path):
    fitted = fit(*tickets())
    assert {row["label"]: set(row["rule"].split(" OR ")) for row in fitted.rules_} == {
        k: set(v) for k, v in CUES.items()
    }
    texts = ["my parcel", "good morning", ""]
    fitted.save(tmp_path / "model.json")
    for model in (fitted, load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fitted))):
        assert model.predict(texts).tolist() == ["delivery", None, None]
    assert load(tmp_path / "model.json").training == fitted.model_.training
    assert clone(fitted).get_params() == fitted.get_params()


def test_with_a_target_no_label_is_right_for_the_rest():
    fitted = fit(*tickets(), target="LOGIN")
    assert fitted.classes_.tolist() == ["login", "not login"]
    assert [row["label"] for row in fitted.rules_] == ["login"]
    assert fitted.score(*tickets(seed=1)) == fitted.model_.training.held_out.accuracy == 1


@pytest.mark.parametrize("limit", [1, 2, 5, 16])
def test_rules_keep_to_the_limit_and_have_no_dead_or_repeated_terms(limit):
    model = fit(*graded(400), max_terms=limit).model_
    for entry in model.rules:
        assert len(entry.rule.terms) == entry.rule.size <= limit
        assert all(term.decides for term in entry.figures.terms)
        assert entry.weights == {entry.label: pytest.approx(entry.figures.precision, abs=1e-6)}
    assert not model.transform([""]).any()
    sizes = model.training.queries[0].sizes
    assert sizes[-1].max_terms == limit
    assert all(size.terms <= size.max_terms for size in sizes)


def test_the_strongest_term_comes_first():
    texts = ["zebra x"] * 40 + ["apple x"] * 8 + ["mango x"] * 20 + ["x"] * 60
    assert fit(texts, [1] * 68 + [0] * 60, target=1, holdout=False).rules_[0]["rule"] == "zebra OR mango OR apple"


def test_phrases_and_prefixes_are_used_where_they_help():
    random = np.random.default_rng(0)
    wanted = ["new york", "antidepressant", "antidepressants", "antidepressive"]
    cues = random.choice([*wanted, "new", "york", "york new", "other"], 400)
    texts = [f"{random.choice(FILLER)} {cue} {random.choice(FILLER)}" for cue in cues]
    fitted = fit(texts, np.isin(cues, wanted), target=True, max_terms=2)
    assert set(fitted.rules_[0]["rule"].split(" OR ")) == {'"new york"', "antidepress*"}


@pytest.mark.parametrize(
    ("aim", "cues"),
    [
        ({"min_recall": 0.9}, {"sure", "likely", "maybe", "faint"}),
        ({"min_precision": 0.97}, {"sure"}),
        ({"min_precision": 0.87}, {"sure", "likely"}),
        ({"beta": 0.2}, {"sure"}),
        ({"beta": 3}, {"sure", "likely", "maybe", "faint"}),
    ],
)
def test_the_aim_decides_how_far_the_query_goes_and_holds_on_new_documents(aim, cues):
    texts, labels = graded(6000, seed=1)
    fitted = fit(*graded(3000), test=Corpus(texts, labels), target="yes", max_terms=4, **aim)
    unseen = fitted.model_.training.queries[0].held_out
    assert unseen.documents == 6000
    assert unseen.recall >= aim.get("min_recall", 0)
    assert unseen.precision >= aim.get("min_precision", 0)
    probes = ["sure", "likely", "maybe", "faint", "none"]
    assert {cue for cue in probes if fitted.predict([cue])[0]} == cues


def test_documents_may_have_several_labels_or_none():
    texts, labels = tickets()
    texts += ["refund for the late parcel"] * 5 + ["hello there"] * 5
    labels = [[label] for label in labels] + [{"billing", "delivery"}] * 5 + [[]] * 5
    every, one = fit(texts, labels), fit(texts, labels, target="delivery")
    assert [(row["precision"], row["recall"]) for row in every.rules_ + one.rules_] == [(1, 1)] * 4
    assert [row["hits"] for row in every.rules_] == [105, 105, 100]


@pytest.mark.parametrize("by", ["groups", "copies"])
def test_what_only_a_group_or_a_copy_gives_away_is_not_counted_as_found(by):
    authors = np.repeat(np.arange(24), 10)
    texts = [f"name{author} {FILLER[row % 10] if by == 'groups' else 'same'}" for row, author in enumerate(authors)]
    training = fit(texts, authors % 3 == 0, authors if by == "groups" else None, target=True).model_.training
    assert training.queries[0].trained.recall == 1
    assert (training.queries[0].held_out.precision or 0) < 0.4


def test_workers_change_nothing():
    one, two = (fit(*graded(500), min_recall=0.9, max_terms=2, n_jobs=jobs).model_ for jobs in (1, 2))
    assert (one.rules, one.training) == (two.rules, two.training)


def test_held_out_figures_do_not_change_the_rules():
    with_folds, without = (fit(*graded(500), holdout=holdout).model_ for holdout in (True, False))
    assert with_folds.rules == without.rules
    assert without.training.held_out is None


@pytest.mark.parametrize("engine", ENGINES)
def test_an_engine_can_run_what_is_learned_for_it(engine):
    texts = [f"{cue} {word}" for cue in ("$ http://a.b/c don't", "plain") for word in FILLER]
    model = fit(texts, ["spam"] * 64 + ["ham"] * 64, tokenizer=engine, holdout=False).model_
    assert [expressible(entry.rule, engine) for entry in model.rules] == [True, True]


def test_stems_keep_their_forms_and_banned_terms_stay_out():
    fitted = fit(*tickets(), target="billing", stem="english", banned=["refund"], holdout=False)
    assert fitted.model_.word_forms["charg"] == ("charged",)
    assert "refund" not in {term.text for term in Rule.parse(fitted.rules_[0]["rule"]).terms}


def test_a_deadline_that_has_passed_still_gives_rules():
    model = fit(*tickets(), time_limit=0, min_recall=0.9).model_
    assert (len(model.rules), model.training.cut_short, model.training.held_out) == (3, True, None)
    assert "rests on the training documents" in notices(*tickets(), time_limit=0, min_recall=0.9)


def test_a_deadline_costs_the_folds_first():
    def expire_after_one_fold(stage, done, total):
        if (stage, done) == ("Evolving queries", 2):
            deadline.expire()

    with stop_at(Deadline()) as deadline, watch(expire_after_one_fold):
        training = fit(*tickets(), target="login").model_.training
    assert training.cut_short  # The query's size rests on one fold.
    assert training.held_out.documents == 100


def test_too_few_examples_are_told_of():
    assert "takes 59 hits in 59, and 'login' has 58" in notices(*tickets(176), target="login", min_recall=0.95)
    assert notices(*tickets(177), target="login", min_recall=0.95) == ""


def test_missed_documents_with_an_empty_column_are_told_of():
    texts, labels = tickets()
    incomplete = [row < 30 for row in range(300)]
    bare = [f"title{row}" if row < 30 else text for row, text in enumerate(texts)]
    assert "empty text column make up 10 of the 10" in notices(bare, labels, None, incomplete, target="login")
    assert notices(texts, labels, None, incomplete, target="login") == ""
    assert "below the constraint" in notices(bare, labels, target="login", min_recall=0.99)


def test_a_label_that_no_term_finds_is_told_of():
    texts, labels = tickets()
    assert "No query was found for 'odd'" in notices([*texts, "unheard"], [*labels, "odd"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_recall": 95}, "min_recall"),
        ({"min_precision": 0}, "min_precision"),
        ({"min_recall": 0.9, "min_precision": 0.9}, "only one"),
        ({"beta": float("nan")}, "beta"),
        ({"max_terms": 0}, "max_terms"),
        ({"cv": 1}, "cv"),
        ({"target": "logon"}, "Did you mean 'login'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        fit(*tickets(30), **options)


@pytest.mark.parametrize(
    ("labels", "message"),
    [(2 * np.eye(3), "0 and 1"), (["a", "b"], "3 texts"), (["a"] * 3, "one class"), (["a", None, "b"], "no label")],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        fit(["x", "y", "z"], labels)


def test_recall_counts_more_only_where_queries_compete_for_each_text():
    texts, labels = tickets(60)
    several = [[label] for label in labels[:-1]] + [["login", "billing"]]
    fits = fit(texts, labels), fit(texts, labels, beta=0.5), fit(texts, labels, target="login"), fit(texts, several)
    assert [one.model_.training.queries[0].beta for one in fits] == [1.25, 0.5, 1, 1]
