"""Cohen's kappa and Krippendorff's alpha."""

from itertools import permutations

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from gpboolean.validation.agreement import agreement
from gpboolean.validation.metrics import score, score_sets


def plain_alpha(first, second):
    """One less the disagreement within the documents, over that between any two values."""
    expected = np.mean([one != other for one, other in permutations([*first, *second], 2)])
    return 1 - np.mean([one != other for one, other in zip(first, second, strict=True)]) / expected


@pytest.mark.parametrize("seed", range(5))
def test_the_coefficients_are_those_of_their_definitions(seed):
    random = np.random.default_rng(seed)
    truth = random.choice(list("abc"), 60, p=[0.6, 0.3, 0.1]).tolist()
    predicted = [label if random.random() < 0.7 else random.choice(["a", "d", None]) for label in truth]
    kappa, alpha = agreement(score(truth, predicted))
    assert kappa.value == pytest.approx(cohen_kappa_score(truth, list(map(str, predicted))))
    assert alpha.value == pytest.approx(plain_alpha(truth, predicted))
    assert kappa.interval[0] < kappa.value < kappa.interval[1]


def test_perfect_agreement_on_a_few_documents_is_not_certain():
    kappa, _ = agreement(score(list("ab" * 10), list("ab" * 10)))
    assert kappa.interval[0] < 0.9 and kappa.interval[1] == kappa.value == 1
    assert agreement(score(["a"], ["a"])) is None


def test_several_labels_get_their_mean():
    truth, predicted = ["a", "ab", "", "b"], ["a", "a", "", "ab"]
    each = [cohen_kappa_score(*([label in own for own in side] for side in (truth, predicted))) for label in "ab"]
    found = agreement(score_sets(truth, predicted, "abc", [1.0] * 4))
    assert found.kappa == (pytest.approx(np.mean(each)), None)
