"""A word's forms as one term."""

import pytest

from gpboolean import Rule, TermVectorizer
from gpboolean.text.languages import detect_language
from gpboolean.utils.errors import InputError

TEXTS = ["It was wasted, wasted.", "A waste, and the worst.", "He wastes it; bad.", "Wasted is bad and worst."]


def terms_of(texts, **parameters):
    return {str(term) for term in TermVectorizer(min_df=2, **parameters).fit(texts).terms_}


def test_forms_join_under_the_commonest_unless_a_reader_would_not_see_it():
    assert terms_of(TEXTS, inflections="en") >= {"wasted|waste|wastes", "bad", "worst"}
    assert "kinder|kind" in terms_of(["Kinder", "Kinder", "Kind"], inflections="de")


def test_a_possessive_and_a_contraction_are_forms():
    texts = ["the film, you said", "film; you", "the film's end, you're not, don't", "don't"]
    assert terms_of(texts, inflections="en") >= {"film|film's", "you|you're", "don't"}


def test_a_ban_on_one_form_bans_the_word():
    assert not any("wast" in term for term in terms_of(TEXTS, inflections="en", banned=["wastes"]))


def test_a_term_with_forms_is_written_as_it_is_read():
    rule = Rule.parse("waste|wasted OR bad")
    assert [len(term.forms) for term in rule.terms] == [2, 1]
    assert str(rule) == "waste|wasted OR bad"


@pytest.mark.parametrize("text", ["waste|", "|waste", "wast*|waste", "a||b"])
def test_a_misplaced_bar_is_explained(text):
    with pytest.raises(InputError):
        Rule.parse(text)


def test_an_unknown_language_is_refused():
    with pytest.raises(InputError, match="inflections"):
        TermVectorizer(inflections="klingon").fit(TEXTS)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("This is what they said about it.", "en"),
        ("Das ist nicht, was sie darüber gesagt haben.", "de"),
        ("Ce n'est pas ce que nous avons dit pour elle.", "fr"),
        ("qwerty zxcvb", "en"),
    ],
)
def test_function_words_tell_the_language(text, language):
    assert detect_language([text]) == language


def test_a_form_may_have_a_curly_apostrophe():
    assert Rule.parse("card|card’s OR fee") == Rule.parse("card|card's OR fee")
