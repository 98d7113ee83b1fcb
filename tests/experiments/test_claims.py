from functools import partial

import numpy as np
import pytest
from sklearn.metrics import fbeta_score

import claims
from gpboolean.evaluation.harness import cross_validate, plan
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.validation.splits import Split


def test_feature_statistics_match_plain_numpy():
    a, b, positive, train = np.random.default_rng(0).random((4, 200)) < [[0.3], [0.2], [0.5], [0.7]]
    column_of = {Term("a"): a, Term("b"): b}.__getitem__
    split = Split(np.flatnonzero(train), np.flatnonzero(~train))
    found = claims.feature_statistics(Rule.parse("a XOR b"), column_of, positive, split, beta=0.5)

    def score(matched, side):
        return fbeta_score(positive[side], matched[side], beta=0.5)

    expected = claims.FeatureStatistics(
        train=score(a ^ b, train),
        best_word_train=max(score(a, train), score(b, train)),
        test=score(a ^ b, ~train),
        best_word_test=max(score(a, ~train), score(b, ~train)),
        correlation=max(abs(np.corrcoef((a ^ b)[train], word[train])[0, 1]) for word in (a, b)),
        only_xor=True,
        list_similarity=(a ^ b).sum() / (a | b).sum(),
    )
    assert found == pytest.approx(expected)


def test_the_correlation_penalty_shows_in_the_claims(task):
    method = partial(claims.claim_models, population_size=200, generations=4, n_components=4)
    results = cross_validate(task, plan(task, 2, [0]), method)
    column_of = claims.term_columns(task.texts, {})
    plain, penalised = (claims.summarise_features(task, column_of, results, name) for name in ("GP", "GP+C"))
    assert plain.features == penalised.features == 8
    assert penalised.mean_correlation < plain.mean_correlation
    published, *others = claims.function_set_rows(results)
    assert [row.alone_difference.mean for row in others] == pytest.approx(
        [row.alone - published.alone for row in others]
    )


def test_ngrams_do_not_span_documents():
    counts = claims.count_ngrams(["a b a b", "c d."])
    assert counts == {"split on spaces": [4, 3, 2, 1], "default tokeniser": [5, 4, 3, 1], "NLTK treebank": [5, 4, 3, 1]}
