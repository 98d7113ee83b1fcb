import numpy as np
import pytest

from common.coherence import judge, word_intrusion
from gpboolean import Rule
from gpboolean.model.records import ModelRule

PRAISE = "wonderful OR fantastic OR amazing OR terrific OR marvelous"
CRIME = "murder OR killer OR crime OR criminal OR (robbery AND NOT amazing)"


def rules(*texts, label="a"):
    return [ModelRule(Rule.parse(text), label, {label: 1.0}) for text in texts]


def test_intruders_stand_out_in_rules_of_one_idea():
    assert word_intrusion(rules(PRAISE, CRIME), 0, judge).found > 90


def test_a_judge_that_guesses_finds_one_in_five():
    random = np.random.default_rng(0)
    many = rules(*[PRAISE, CRIME] * 20)
    assert word_intrusion(many, 0, lambda words: random.normal(size=(len(words), 8))).found == pytest.approx(20, abs=3)


def test_short_rules_and_those_alone_under_their_label_are_not_judged():
    some = rules(PRAISE, "table OR chair") + rules(CRIME, label="b")
    assert word_intrusion(some, 0, judge).unjudged == pytest.approx(100 * 7 / 12)


def test_a_model_without_rules_has_nothing_to_judge():
    found, unjudged = word_intrusion([], 0, judge)
    assert np.isnan(found)
    assert unjudged == 100
