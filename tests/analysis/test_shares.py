"""Shares of labels, corrected for a model's errors."""

from dataclasses import replace

import numpy as np
import pytest

from gpboolean import Corpus, InputError, Notice, RuleClassifier, estimate_shares, read_rules, write_codebook
from gpboolean.analysis.error_rates import carry_optimism, confusion_matrix, expected_errors
from gpboolean.model.records import Optimism
from gpboolean.validation.quantification import AdjustedCount
from tests.model.made_up import model_of
from tests.samples import COMMANDS, classifier_of, noisy_tickets, tagged_tickets

pytestmark = pytest.mark.filterwarnings("ignore::gpboolean.Notice")

MODEL = model_of({"good": {"pos": 2.0}}, ["neg", "pos"], intercepts=(1.0, 0.0))
# It finds 80% of the positives, and takes 10% of the negatives.
TEST = Corpus(["good"] * 800 + ["so so"] * 200 + ["good"] * 100 + ["so so"] * 900, ["pos"] * 1000 + ["neg"] * 1000)


def test_the_count_is_adjusted_as_on_paper():
    texts = ["good"] * 240 + ["so so"] * 760 + ["good"] * 450 + ["so so"] * 550
    result = estimate_shares(MODEL, texts, by=[2020] * 1000 + [999] * 1000, test=TEST)
    assert list(result.groups) == [999, 2020]
    share = result.groups[2020].shares["pos"]
    assert (share.share, share.counted) == pytest.approx((0.2, 0.24))
    assert 0.14 < share.low < 0.17 and 0.23 < share.high < 0.26
    assert result.groups[999].shares["pos"].share == pytest.approx(0.5)
    assert result.shares["neg"].share == pytest.approx(0.65)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_intervals_cover_the_truth(n_classes):
    random = np.random.default_rng(0)
    covered = []
    for _ in range(100):
        rates = 0.7 * np.eye(n_classes) + 0.3 * random.dirichlet(np.ones(n_classes), n_classes)
        mix = random.dirichlet(np.ones(n_classes))
        estimate = AdjustedCount(random.multinomial(100, rates)).estimate(random.multinomial(500, mix @ rates))
        covered.append((estimate.low <= mix) & (mix <= estimate.high))
    assert 0.92 <= np.mean(covered) < 0.995


def test_a_weak_model_says_so():
    coin = Corpus(["good", "so so"] * 50, ["pos"] * 50 + ["neg"] * 50)
    with pytest.warns(Notice, match="too weak"):
        assert estimate_shares(MODEL, ["good", "bad"], test=coin).shares["pos"] == (None, 0, 1, 0.5)


def test_abstaining_changes_no_share():
    texts = ["good"] * 30 + ["so so"] * 70
    unsure = replace(MODEL, min_confidence=0.99)
    assert estimate_shares(unsure, texts, test=TEST) == estimate_shares(MODEL, texts, test=TEST)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_shifted_mix_is_found_by_a_model_and_by_its_correction(command, tmp_path):
    data = noisy_tickets(900, noise=0.3)
    size = {"n_rules": 6} if command == "fit" else {}
    model = classifier_of(command, cv=3, **size).fit(*data).model_
    write_codebook(model, tmp_path / "book.csv")
    corrected = classifier_of(command, rules=tmp_path / "book.csv").fit(*data).model_
    pairs = zip(*noisy_tickets(3000, seed=1, noise=0.3), strict=True)
    texts = [text for row, (text, label) in enumerate(pairs) if label == "billing" or row < 375]
    for counter in (model, corrected):
        share = estimate_shares(counter, texts).shares["billing"]
        assert share.low < 0.8 < share.high
        assert abs(share.share - 0.8) < abs(share.counted - 0.8) / 2


def test_an_unedited_model_expects_its_sources_errors(tmp_path):
    random = np.random.default_rng(0)
    texts, labels = noisy_tickets(200, labels=("billing", "login"), noise=0.5)
    texts = [f"{text} {' '.join(f'x{word}' for word in random.integers(200, size=10))}" for text in texts]
    model = RuleClassifier(search="paper", population_size=200, cv=3, random_state=0).fit(texts, labels).model_
    write_codebook(model, tmp_path / "book.csv")
    again = RuleClassifier(rules=read_rules(tmp_path / "book.csv")).fit(texts, labels).model_
    assert model.training.scores.accuracy > model.training.held_out.accuracy + 0.05
    held_out = confusion_matrix(model.labels, model.training.held_out.confusion)
    assert np.trace(expected_errors(again)[None]) == pytest.approx(np.trace(held_out), abs=0.1)
    with pytest.warns(Notice, match="estimated and not measured"):
        estimate_shares(again, texts)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_tag_has_a_share_of_its_own(command):
    model = classifier_of(command, multi_label=True, holdout=True).fit(*tagged_tickets()).model_
    corrected = classifier_of(command, rules=model).fit(*tagged_tickets())
    for counter in (model, corrected):
        shares = estimate_shares(counter, ["refund parcel"] * 60 + ["refund"] * 30 + ["hello"] * 10).shares
        assert [share.share for share in shares.values()] == pytest.approx([0.9, 0.6, 0], abs=0.05)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((MODEL, ["good"]), "it has none"),
        ((MODEL, [], None, TEST), "no texts"),
        ((MODEL, ["good"], [1, 2], TEST), "2 values of `by`"),
        ((RuleClassifier(), ["good"]), "has been fitted"),
    ],
)
def test_mistakes_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        estimate_shares(*arguments)


def test_a_model_that_was_extended_by_a_label_has_shares():
    old = RuleClassifier(n_rules=4, holdout=True, random_state=0).fit(*noisy_tickets(400, labels=("billing", "login")))
    new = RuleClassifier(n_rules=8, rules=old, extend=True, random_state=0).fit(*noisy_tickets(600))
    shares = estimate_shares(new, noisy_tickets(900, seed=1)[0]).shares
    assert [share.share for share in shares.values()] == pytest.approx([1 / 3] * 3, abs=0.05)


def test_documents_that_the_rules_never_saw_get_no_allowance():
    model = classifier_of("fit", rules=["refund OR invoice OR charged"], target="billing").fit(*noisy_tickets()).model_
    source = [Optimism(None, 100, kappa=0.95, loss=0.3)]
    assert [carry_optimism(model, source, seen)[0].loss for seen in (None, 1.0)] == [0.3, 0]


def test_a_label_that_the_test_lacks_is_named():
    model = replace(MODEL, labels=("neg", "pos", "other"), intercepts=(1.0, 0.0, -9.0))
    with pytest.warns(Notice, match="None of the documents .* has 'other'"):
        assert estimate_shares(model, ["good", "so so"] * 100, test=TEST).shares["other"].share is None
