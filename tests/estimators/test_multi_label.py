"""One model for several labels a text."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import f1_score, precision_recall_fscore_support
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer

from gpboolean import InputError, Notice, RuleClassifier, diff_models, load
from gpboolean.analysis.outcomes import predict_outcomes
from gpboolean.validation.operating_point import f1_threshold
from tests.samples import COMMANDS, CUES, classifier_of, tagged_tickets

pytestmark = pytest.mark.filterwarnings("ignore::gpboolean.Notice")

TEXTS, TAGS = tagged_tickets()
NEW_TEXTS, NEW_TAGS = tagged_tickets(seed=1)
INDICATORS = MultiLabelBinarizer().fit_transform(TAGS)


@cache
def fitted(command):
    return classifier_of(command, multi_label=True, holdout=True).fit(TEXTS, TAGS)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_text_gets_all_its_labels(command, tmp_path):
    classifier = fitted(command)
    assert classifier.predict(["refund for a parcel", "hello"]).tolist() == [["billing", "delivery"], []]
    assert classifier.score(NEW_TEXTS, NEW_TAGS) > 0.95
    assert classifier.model_.training.held_out.means["micro"].f1 > 0.95
    classifier.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json") == classifier.model_ == pickle.loads(pickle.dumps(classifier)).model_


@pytest.mark.parametrize("command", COMMANDS)
def test_workers_change_nothing(command):
    parallel = classifier_of(command, multi_label=True, holdout=True, n_jobs=2).fit(TEXTS, TAGS)
    assert parallel.model_ == fitted(command).model_


@pytest.mark.parametrize("command", ["fit", "concepts"])
def test_a_label_is_given_from_its_threshold(command):
    model = fitted(command).model_
    expected = model.predict_proba(NEW_TEXTS) >= model.thresholds
    assert (MultiLabelBinarizer().fit_transform(model.predict(NEW_TEXTS)) == expected).all()


def test_the_metrics_agree_with_scikit_learn():
    model = fitted("fit").model_
    tags = [*NEW_TAGS[:200], *TAGS[200:]]
    scores = predict_outcomes(model, NEW_TEXTS, tags).scores
    truth, predicted = (MultiLabelBinarizer().fit_transform(lists) for lists in (tags, model.predict(NEW_TEXTS)))
    for average, mean in scores.means.items():
        assert mean == pytest.approx(precision_recall_fscore_support(truth, predicted, average=average)[:3])
    assert [row.f1 for row in scores.labels] == pytest.approx(f1_score(truth, predicted, average=None))
    assert scores.accuracy == (truth == predicted).all(axis=1).mean() < 0.9


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, lambda table: pd.DataFrame(table, columns=list(CUES))])
def test_an_indicator_matrix_is_answered_with_one(form):
    classifier = classifier_of("query").fit(TEXTS, form(INDICATORS))
    assert classifier.predict(["refund for a parcel", "hello"]).tolist() == [[1, 1, 0], [0, 0, 0]]
    assert classifier.score(TEXTS, form(INDICATORS)) == 1


def test_a_column_that_is_left_out_stays_in_the_answer():
    table = np.c_[np.arange(len(TEXTS)) < 3, INDICATORS]
    classifier = classifier_of("fit").fit(TEXTS, table)
    assert classifier.predict(["refund"]).tolist() == [[0, 1, 0, 0]]
    assert classifier.predict_proba(["refund"]).round().tolist() == [[0, 1, 0, 0]]


def test_scikit_learns_scorers_work():
    assert cross_val_score(classifier_of("query"), TEXTS, INDICATORS, scoring="f1_micro", cv=2).min() > 0.95


@pytest.mark.parametrize("command", COMMANDS)
def test_rare_labels_are_left_out_unless_they_are_targets(command):
    texts = [text + " zebra" * (row < 6) for row, text in enumerate(TEXTS)]
    tags = [own + ["rare"] * (row < 6) for row, own in enumerate(TAGS)]
    with pytest.warns(Notice, match="Left out 1 label of 4 with fewer than 10 examples: 'rare'"):
        assert classifier_of(command, multi_label=True).fit(texts, tags).classes_.tolist() == list(CUES)
    chosen = classifier_of(command, target=["rare", "login"]).fit(texts, tags)
    assert chosen.classes_.tolist() == ["login", "rare"]
    assert any(rule["label"] == "rare" and rule["rule"].startswith("zebra") for rule in chosen.rules_)


def test_the_limit_on_rules_is_for_all_the_labels():
    assert len(RuleClassifier(multi_label=True, n_rules=3, random_state=0).fit(TEXTS, TAGS).rules_) == 3
    with pytest.raises(InputError, match="need at least 3"):
        RuleClassifier(multi_label=True, n_rules=2).fit(TEXTS, TAGS)


def test_the_threshold_is_near_the_best_cut_of_calibrated_probabilities():
    random = np.random.default_rng(0)
    probabilities = random.beta(0.3, 3, 20_000)
    positive = random.random(20_000) < probabilities
    best = max(f1_score(positive, probabilities >= cut) for cut in np.arange(0.05, 0.6, 0.025))
    assert f1_score(positive, probabilities >= f1_threshold(probabilities, positive)) > best - 0.005
    assert f1_score(positive, probabilities >= 0.5) < best - 0.1


def test_balanced_weights_do_not_give_a_rare_label_to_every_text():
    random = np.random.default_rng(0)
    is_rare = random.random(600) < 0.04
    has_cue = random.random(600) < np.where(is_rare, 0.6, 0.03)
    texts = [f"{'grain' if cue else 'oil'} {('up', 'down')[row % 2]} w{row}" for row, cue in enumerate(has_cue)]
    tags = [[("up", "down")[row % 2], *["rare"] * int(rare)] for row, rare in enumerate(is_rare)]
    fitted = RuleClassifier(multi_label=True, class_weight="balanced", max_phrase=1, random_state=0).fit(texts, tags)
    assert ["rare" in labels for labels in fitted.predict(["grain up", "oil up"])] == [True, False]


@pytest.mark.parametrize("command", COMMANDS)
def test_listed_rules_need_not_cover_every_label(command):
    classifier = classifier_of(command, multi_label=True, rules=["refund", "parcel"]).fit(TEXTS, TAGS)
    assert classifier.predict(["refund parcel"]).tolist()[0][:2] == ["billing", "delivery"]


def test_a_given_label_may_lie_in_one_group():
    texts = [text + " zebra" * (row < 12) for row, text in enumerate(TEXTS)]
    tags = [own + ["rare"] * (row < 12) for row, own in enumerate(TAGS)]
    classifier = RuleClassifier(multi_label=True, rules=["zebra", "refund"], cv=3, random_state=0)
    assert "rare" in classifier.fit(texts, tags, groups=np.arange(len(texts)) // 12).predict(["zebra"])[0]


def test_a_diff_counts_a_label_that_came():
    old = classifier_of("query", target=["login"]).fit(TEXTS, TAGS)
    diff = diff_models(old, fitted("query"), NEW_TEXTS, NEW_TAGS)
    assert diff.outcomes == {"better": sum(bool(set(tags) - {"login"}) for tags in NEW_TAGS)}
    assert diff.scores.old.means["micro"].f1 < 0.6
    from_matrix = classifier_of("query").fit(TEXTS, INDICATORS)
    assert diff_models(from_matrix, from_matrix, TEXTS, INDICATORS).scores.new.accuracy == 1
