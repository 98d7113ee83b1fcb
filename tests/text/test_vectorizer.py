import pickle
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from gpboolean import InputError, Rule, TermVectorizer
from gpboolean.rules.term import TermKind
from gpboolean.text import matcher, token_table, vocabulary
from gpboolean.text.shapes import shape_of

WORDS = ["bore", "bored", "boring", "not", "good", "Good", ".", "12", "123456", "好", "吃", "don't", "www.example.com"]
TEXTS = st.lists(st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join), max_size=12)


def plainly_has(analyzer, text, term):
    tokens = analyzer.tokens(text)
    if term.kind is TermKind.SHAPE:
        return term.text in map(shape_of, tokens)
    if term.kind is TermKind.PREFIX:
        return any(token.startswith(term.text) for token in tokens)
    stems, wanted = [list(map(analyzer.stem_of, some)) for some in (tokens, analyzer.term_tokens(term))]
    return any(stems[start : start + len(wanted)] == wanted for start in range(len(stems)))


@given(
    TEXTS, TEXTS, st.sampled_from(["default", "tweet", "treebank"]), st.sampled_from([None, "english"]), st.booleans()
)
def test_matrix_agrees_with_a_plain_search(train, test, tokenizer, stem, negation):
    train = [*train, "good", "good"]
    options = {"tokenizer": tokenizer, "stem": stem, "negation": negation}
    vectorizer = TermVectorizer(**options, max_phrase=3, prefixes=True, min_df=2)
    for texts, matrix in [(train, vectorizer.fit_transform(train)), (test, vectorizer.transform(test))]:
        terms = [Rule.parse(name).term for name in vectorizer.get_feature_names_out()]
        expected = [[plainly_has(vectorizer.analyzer_, text, term) for term in terms] for text in texts]
        assert matrix.toarray().tolist() == expected


@given(st.lists(st.lists(st.sampled_from("abc"), max_size=8), max_size=20))
def test_vocabulary_is_every_common_phrase_whatever_the_batches(documents):
    documents = [*documents, ["a"], ["a"]]
    runs = ({" ".join(d[i : i + n]) for n in (1, 2, 3) for i in range(len(d) - n + 1)} for d in documents)
    counts = Counter(phrase for found in runs for phrase in found)
    texts = [" ".join(document) for document in documents]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(token_table, "BATCH_CHARACTERS", 10)
        patch.setattr(vocabulary, "_MAX_PENDING_BATCHES", 2)
        patch.setattr(matcher, "_MAX_CACHED_TOKENS", 2)
        vectorizer = TermVectorizer(max_phrase=3, min_df=2)
        assert (vectorizer.fit_transform(texts) != vectorizer.transform(texts)).nnz == 0
    assert {term.text for term in vectorizer.terms_} == {phrase for phrase, count in counts.items() if count >= 2}


def names(texts, **options):
    return TermVectorizer(min_df=1, **options).fit(texts).get_feature_names_out().tolist()


def test_a_stem_is_named_by_its_commonest_word():
    assert names(["boring boring", "bored"], stem="english") == ["boring"]


def test_addresses_and_long_numbers_count_only_by_shape():
    assert names(["5 a@example.com 0800123456"]) == ["5", "<email>", "<number>", "<longnumber>"]


def test_unspaced_phrases_are_written_without_spaces():
    assert "好吃" in names(["好吃"], max_phrase=2)


def test_stop_words_may_stand_in_phrases_but_banned_terms_may_not():
    assert names(["waste of the"], max_phrase=2, stop_words="english") == ["waste", '"waste of"']
    texts = ["refund refunds now"] * 2
    assert "refund*" in names(texts, prefixes=True)
    assert names(texts, max_phrase=2, prefixes=True, banned=["Refunds"]) == ["now", "refund"]


def test_a_banned_prefix_covers_longer_words_and_shorter_prefixes():
    assert names(["refunded refunds now"] * 2, prefixes=True, banned=["refunde*"]) == ["now", "refunds"]


def test_a_ban_covers_a_shapes_tokens_and_each_term_of_a_rule():
    assert names(["call 911 or write"], banned=["<number>", "call OR write"]) == ["or"]


def test_a_negated_address_is_still_only_a_shape():
    assert names(["not a@example.com"], negation=True) == ["not", "<email>"]


def test_pickle_and_clone_after_use():
    vectorizer = TermVectorizer(min_df=1, stem="english").fit(["good films"])
    assert pickle.loads(pickle.dumps(vectorizer)).transform(["film"]).toarray().tolist() == [[1, 0]]
    assert clone(vectorizer).fit(["bad"]).vocabulary_ == {"bad": 0}


@pytest.mark.parametrize(
    ("texts", "options", "cause"),
    [
        (["a", "b"], {}, "No usable words"),
        ([], {}, "lower the cut-off \\(`min_df`\\)"),
        (["a"], {"stop_words": "klingon"}, "`stop_words` must be"),
        (["a"], {"banned": "a"}, "`banned` must be"),
        ("one text", {}, "Wrap it"),
        (["a", None], {}, "Document 1 is None"),
        (["a"], {"tokenizer": "twet"}, "Did you mean 'tweet'"),
        (["a"], {"stem": "klingon"}, "Unknown stemmer language"),
        (["a"], {"banned": ["<URL>"]}, "Unknown shape"),
        (["a"], {"min_df": 0.5}, "whole number"),
    ],
)
def test_refusals(texts, options, cause):
    with pytest.raises(InputError, match=cause):
        TermVectorizer(**options).fit(texts)


@pytest.mark.parametrize("name", ["English", "ENGLISH"])
def test_the_stop_lists_name_may_be_in_any_case(name):
    assert names(["the bill"], stop_words=name) == ["bill"]


def test_english_stop_words_spare_words_that_can_name_a_topic():
    assert names(["the bill for my top up"], stop_words="english") == ["bill", "top"]


@pytest.mark.parametrize(("language", "text"), [("German", "der Hund und Katze"), ("french", "le Hund et la Katze")])
def test_a_language_names_its_stop_words(language, text):
    vectorizer = TermVectorizer(stop_words=language, min_df=1).fit([text])
    assert sorted(vectorizer.vocabulary_) == ["hund", "katze"]
