"""Vectors for words, phrases and prefixes, and those that are learned from the texts."""

import numpy as np
import pytest

from gpboolean import TermVectorizer
from gpboolean.rules.term import Term
from gpboolean.text.vectors import terms as terms_module
from gpboolean.text.vectors.cooccurrence import WINDOW, _count_pairs
from gpboolean.text.vectors.terms import NO_WORD
from tests.search.synonyms import Synonyms, columns_of, reviews, vocabulary


def words_of(name, terms, vectors):
    return {terms[column].text for column in vectors.columns[vectors.parts[columns_of(terms)[name]].indices]}


def test_pairs_are_counted_within_a_text_and_by_nearness():
    words = ["a", "b", "c", "d"]
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice([*words, "other"], length)) for length in random.integers(9, size=40)]
    expected = np.zeros((4, 4))
    for tokens in map(str.split, texts):
        for first, left in enumerate(tokens):
            for second, right in enumerate(tokens):
                if left in words and right in words and 0 < abs(first - second) <= WINDOW:
                    expected[words.index(left), words.index(right)] += 1 / abs(first - second)
    vectorizer = TermVectorizer()
    counts = _count_pairs(list(map(Term, words)), vectorizer.fit_tokens(texts)[1], vectorizer.analyzer_)
    np.testing.assert_allclose(counts.toarray(), expected, rtol=1e-5)


def test_words_with_the_same_neighbours_get_similar_vectors():
    frames = {"we ate some {} for lunch": ["soup", "rice"], "they drove a {} to town": ["car", "van"]}
    texts = [frame.format(word) for frame, words in frames.items() for word in words] * 5
    _, terms, vectors = vocabulary(texts)
    soup, rice, car, van = vectors.of([columns_of(terms)[word] for word in ["soup", "rice", "car", "van"]])
    assert min(soup @ rice, car @ van) > 0.9
    assert soup @ car < 0.3


def test_unrelated_words_are_orthogonal_whatever_the_models_offset():
    class Shifted(Synonyms):
        def encode(self, strings):
            return super().encode(strings) + 50

    _, terms, vectors = vocabulary(reviews(100)[0], Shifted())
    boring, dull = vectors.of([columns_of(terms)[word] for word in ["boring", "dull"]])
    np.testing.assert_allclose(np.linalg.norm(vectors.words, axis=1), 1, rtol=1e-5)
    assert boring @ dull > 0.6
    assert abs(np.median(vectors.words @ vectors.words.T)) < 0.05


def test_a_phrase_is_mostly_its_rare_word():
    _, terms, vectors = vocabulary(["the plot", "the cast", "the end", "an end"], Synonyms())
    column = columns_of(terms)
    phrase, plot, the = vectors.of([column['"the plot"'], column["plot"], column["the"]])
    assert vectors.columns[vectors.main_words[column['"the plot"']]] == column["plot"]
    assert phrase @ plot > phrase @ the


def test_a_prefix_is_made_of_the_words_that_it_matches():
    words = ["waste", "wasted", "wastes", "wasteful", "was", "water"]
    _, terms, vectors = vocabulary(words * 5, Synonyms())
    prefixes = [name for name in columns_of(terms) if name.endswith("*")]
    assert prefixes
    for prefix in prefixes:
        assert words_of(prefix, terms, vectors) == {word for word in words if word.startswith(prefix[:-1])}


@pytest.mark.parametrize(
    ("texts", "parameters"),
    [
        (["not amusing", "amused", "amused", "amused again"], {"stem": "english", "prefixes": False}),
        (["not very good", "very good"], {"negation": True}),
        (["Very good café", "très bon"], {"tokenizer": "fts5"}),
        (["非常 难吃", "好吃"], {}),
    ],
    ids=["stem", "negation", "fts5", "chinese"],
)
def test_a_phrase_is_made_of_all_its_words(texts, parameters):
    _, terms, vectors = vocabulary(texts, Synonyms(), **parameters)
    phrases = [str(term) for term in terms if terms_module.is_phrase(term)]
    assert phrases
    assert [phrase for phrase in phrases if len(words_of(phrase, terms, vectors)) != 2] == []


def test_only_the_commonest_words_get_a_vector(monkeypatch):
    monkeypatch.setattr(terms_module, "MAX_WORDS", 2)
    _, terms, vectors = vocabulary(["one two three", "one two", "one"], Synonyms())
    rarest = columns_of(terms)["three"]
    assert vectors.main_words[rarest] == NO_WORD
    assert not vectors.of([rarest]).any()
