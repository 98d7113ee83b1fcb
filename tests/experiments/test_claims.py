from functools import partial

import numpy as np
import pytest
from common import claims
from sklearn.metrics import fbeta_score

from gpboolean.evaluation.harness import cross_validate, plan
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.text.presence import Presence, to_bits


def test_traits_match_plain_numpy():
    a, b, wanted, train = np.random.default_rng(0).random((4, 200)) < [[0.3], [0.2], [0.5], [0.7]]
    presence = Presence(200, {Term("a"): to_bits(a), Term("b"): to_bits(b)})
    found = claims.traits(Rule.parse("a XOR b"), presence, *map(to_bits, (wanted, train, ~train)), 0.5)

    def score(matched, side):
        return fbeta_score(wanted[side], matched[side], beta=0.5)

    expected = claims.Traits(
        train=score(a ^ b, train),
        best_word_train=max(score(a, train), score(b, train)),
        test=score(a ^ b, ~train),
        best_word_test=max(score(a, ~train), score(b, ~train)),
        correlation=max(abs(np.corrcoef((a ^ b)[train], word[train])[0, 1]) for word in (a, b)),
        only_xor=True,
        list_share=(a ^ b).sum() / (a | b).sum(),
    )
    assert found == pytest.approx(expected)


def test_the_correlation_penalty_shows_in_the_claims(task):
    method = partial(claims.claim_models, population_size=200, generations=4, n_components=4)
    results = cross_validate(task, plan(task, 2, [0]), method)
    plain, penalised = (claims.feature_claims(task, results, name) for name in ("GP", "GP+C"))
    assert plain.features == penalised.features == 8
    assert penalised.mean_correlation < plain.mean_correlation
    published, *others = claims.function_set_rows(results)
    assert [row.alone_difference.mean for row in others] == pytest.approx(
        [row.alone - published.alone for row in others]
    )


def test_ngrams_do_not_span_documents():
    counts = claims.ngram_counts(["a b a b", "c d."])
    assert counts == {"split on spaces": [4, 3, 2, 1], "default tokeniser": [5, 4, 3, 1]}
