"""Shares of labels: from a coded sample, and without one."""

from dataclasses import replace

import numpy as np
import pytest

from gpboolean import Corpus, InputError, Notice, RuleClassifier, estimate_shares
from gpboolean.validation.inference import difference, powered_shares, prediction_weight, stratified
from gpboolean.validation.quantification import adjusted_count
from tests.model.made_up import model_of
from tests.samples import COMMANDS, classifier_of, noisy_tickets, tagged_tickets

pytestmark = pytest.mark.filterwarnings("ignore::gpboolean.Notice")

MODEL = model_of({"good": {"pos": 2.0}}, ["neg", "pos"], intercepts=(1.0, 0.0))
# It finds 80% of the positives, and takes 10% of the negatives.
TEST = Corpus(["good"] * 800 + ["fair"] * 200 + ["good"] * 100 + ["fair"] * 900, ["pos"] * 1000 + ["neg"] * 1000)


def test_the_count_is_adjusted_as_on_paper_but_not_within_groups():
    texts = ["good"] * 100 + ["fair"] * 400 + ["good"] * 140 + ["fair"] * 360
    with pytest.warns(Notice, match="only its count"):
        result = estimate_shares(MODEL, texts, by=[2020] * 500 + [999] * 500, test=TEST)
    share = result.shares["pos"]
    assert (share.share, share.counted) == pytest.approx((0.2, 0.24))
    assert 0.14 < share.low < 0.17 and 0.23 < share.high < 0.26
    assert list(result.groups) == [999, 2020]
    assert result.groups[2020].shares["pos"] == (None, None, None, 0.2)
    assert result.difference(999, 2020) == {}


@pytest.mark.parametrize(
    ("texts", "test", "cause"),
    [
        (["good", "fair"] * 50, None, "no held-out metrics"),
        (["good and far longer", "fair and far longer"] * 50, TEST, "longer or shorter"),
        (["fair"] * 1000, TEST, "do not fit these texts"),
    ],
)
def test_no_interval_is_given_that_cannot_be_defended(texts, test, cause):
    with pytest.warns(Notice, match=cause):
        assert estimate_shares(MODEL, texts, test=test).shares["pos"][:3] == (None, None, None)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_intervals_cover_the_truth(n_classes):
    random = np.random.default_rng(0)
    covered = []
    for _ in range(100):
        rates = 0.7 * np.eye(n_classes) + 0.3 * random.dirichlet(np.ones(n_classes), n_classes)
        mix = random.dirichlet(np.ones(n_classes))
        estimate = adjusted_count(random.multinomial(100, rates), random.multinomial(500, mix @ rates))
        covered.append((estimate.low <= mix) & (mix <= estimate.high))
    assert 0.92 <= np.mean(covered) < 0.995


def test_a_weak_model_says_so():
    coin = Corpus(["good", "fair"] * 50, ["pos"] * 50 + ["neg"] * 50)
    with pytest.warns(Notice, match="too many or too few"):
        assert estimate_shares(MODEL, ["good", "poor"], test=coin).shares["pos"] == (None, None, None, 0.5)


def test_abstaining_changes_no_share():
    texts = ["good"] * 30 + ["fair"] * 70
    unsure = replace(MODEL, min_confidence=0.99)
    assert estimate_shares(unsure, texts, test=TEST) == estimate_shares(MODEL, texts, test=TEST)


@pytest.mark.parametrize("command", ["fit", "concepts"])
def test_a_shifted_mix_is_found_from_the_held_out_errors(command):
    model = classifier_of(command, cv=3, n_rules=6).fit(*noisy_tickets(900, noise=0.3))
    pairs = zip(*noisy_tickets(3000, seed=1, noise=0.3), strict=True)
    texts = [text for row, (text, label) in enumerate(pairs) if label == "billing" or row < 375]
    share = estimate_shares(model, texts).shares["billing"]
    assert share.low < 0.8 < share.high
    assert abs(share.share - 0.8) < abs(share.counted - 0.8) / 2


def test_each_tag_has_a_share_of_its_own():
    model = classifier_of("fit", multi_label=True, holdout=True).fit(*tagged_tickets())
    texts, tags = tagged_tickets(900, seed=1)
    for sample in (None, Corpus(texts[:200], tags[:200])):
        for tag, share in estimate_shares(model, texts, sample=sample).shares.items():
            assert share.low <= np.mean([tag in own for own in tags]) <= share.high < share.low + 0.45


def population(random, size, share, noise):
    codes = random.random((size, 1)) < share
    return codes.astype(float), (0.2 + 0.6 * codes + random.normal(0, noise, codes.shape)).clip(0, 1)


@pytest.mark.parametrize("seed", range(3))
def test_the_estimate_is_ppi_pys(seed):
    ppi_py = pytest.importorskip("ppi_py")
    codes, predictions = population(np.random.default_rng(seed), 41_000, share=0.3, noise=0.35)
    arguments = codes[:1000], predictions[:1000], predictions[1000:]
    ours = powered_shares(*arguments, n_among=0).estimate()
    weight = prediction_weight(*arguments[:2])
    assert ours.shares == pytest.approx(ppi_py.ppi_mean_pointestimate(*arguments, lam=weight))
    assert np.ravel(ours[1:]) == pytest.approx(np.ravel(ppi_py.ppi_mean_ci(*arguments, alpha=0.05)), abs=0.002)


@pytest.mark.parametrize("n", [3, 15, 100, 280])
@pytest.mark.parametrize(("share", "noise"), [(0.01, 0.1), (0.3, 0.05), (0.3, 0.3), (0.5, 9), (0.97, 0.3)])
def test_intervals_from_a_sample_cover_the_truth_and_have_a_width(n, share, noise):
    random = np.random.default_rng(0)
    covered = []
    for _ in range(300):
        groups = [population(random, size, own, noise) for size, own in ((300, share), (900, 0.4))]
        parts = [powered_shares(codes[:n], guesses[:n], guesses, n) for codes, guesses in groups]
        first, second = (part.estimate() for part in parts)
        truths = [codes.mean() for codes, _ in groups]
        found = [first, stratified(parts, [300, 900]).estimate(), difference(first, second)]
        expected = [truths[0], np.average(truths, weights=[1, 3]), truths[0] - truths[1]]
        assert all(own.low < own.high for own in found)
        covered.append([own.low <= truth <= own.high for own, truth in zip(found, expected, strict=True)])
    assert np.mean(covered, axis=0).min() >= 0.91


def test_a_sample_corrects_a_model_that_errs_only_in_one_group():
    texts = [f"{word} {row}" for row, word in enumerate(["good", "fair"] * 1000)]
    groups = ["plain"] * 1000 + ["ironic"] * 1000 + ["uncoded"]
    labels = ["pos", "neg"] * 500 + ["neg"] * 1000
    rows = range(0, 2000, 9)
    sample = Corpus(*([values[row] for row in rows] for values in (texts, labels, groups)))
    with pytest.warns(Notice, match="No coded text is in 'uncoded'"):
        result = estimate_shares(MODEL, [*texts, "good"], groups, sample=sample)
    plain, ironic = (result.groups[name].shares["pos"] for name in ("plain", "ironic"))
    assert plain.low < 0.5 < plain.high < 0.56
    assert ironic.low == ironic.share == 0 < ironic.high < 0.04 < ironic.counted
    assert result.shares["pos"].low < 0.25 < result.shares["pos"].high
    assert result.groups["uncoded"].shares["pos"].share is None
    assert result.difference("plain", "ironic")["pos"].low > 0.4


def test_a_group_that_was_coded_more_does_not_count_for_more():
    texts = [f"good {row}" for row in range(1000)]
    groups = ["small"] * 100 + ["large"] * 900
    sample = Corpus(texts[:200], ["pos"] * 100 + ["neg"] * 100, groups[:200])
    assert estimate_shares(MODEL, texts, groups, sample=sample).shares["pos"].share == pytest.approx(0.1)


@pytest.mark.parametrize(("command", "learned"), [*((command, 150) for command in COMMANDS), ("concepts", 100)])
def test_a_sample_that_the_model_learned_from_is_predicted_out_of_fold(command, learned):
    texts, labels = noisy_tickets(900, noise=0.3)
    model = classifier_of(command, generations=1).fit(texts[:learned], labels[:learned])
    result = estimate_shares(model, texts, sample=Corpus(texts[:150], labels[:150]))
    assert "out of fold" in result.errors_from
    assert all(share.low < 1 / 3 < share.high < share.low + 0.14 for share in result.shares.values())
    assert "out of fold" not in estimate_shares(model, texts, sample=Corpus(texts[::7], labels[::7])).errors_from


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"texts": []}, "no texts"),
        ({"by": [1, 2]}, "2 values of `by`"),
        ({"model": RuleClassifier()}, "has been fitted"),
        ({"test": TEST, "sample": TEST}, "Leave out `test`"),
        ({"by": [1], "sample": TEST}, "needs its groups"),
        ({"by": [1], "sample": Corpus(["good"], ["pos"], [2])}, "which the texts lack"),
    ],
)
def test_mistakes_are_refused(parameters, message):
    with pytest.raises(InputError, match=message):
        estimate_shares(**{"model": MODEL, "texts": ["good"]} | parameters)


def test_a_label_that_the_test_lacks_has_no_share():
    model = replace(MODEL, labels=("neg", "pos", "other"), intercepts=(1.0, 0.0, -9.0))
    with pytest.warns(Notice, match="count for 'other'"):
        assert estimate_shares(model, ["good", "fair"] * 100, test=TEST).shares["other"].share is None


def test_a_repeated_row_of_the_sample_counts_once_and_a_strange_label_is_named():
    texts = [f"{word} {row}" for row, word in enumerate(["good", "fair"] * 200)]
    labels = ["pos", "neg", "neg", "neg"] * 10
    once, twice = (estimate_shares(MODEL, texts, sample=Corpus(texts[:40] * n, labels * n)) for n in (1, 2))
    assert once.shares == twice.shares
    with pytest.raises(InputError, match="Text 41 .* another label"):
        estimate_shares(MODEL, texts, sample=Corpus(texts[:40] + texts[:1], [*labels, "neg"]))
    with pytest.warns(Notice, match="'ngg', which the model lacks"):
        estimate_shares(MODEL, texts, sample=Corpus(texts[:41], [*labels, "ngg"]))
