import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpboolean import Rule, TermVectorizer
from gpboolean.rules.term import Term, TermKind
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.matcher import TermMatcher
from gpboolean.text.spans import locate

WORDS = ["forced", "forcing", "swim", "swims", "swimming", "sw", "."]


def phrases(shortest, longest):
    return st.lists(st.sampled_from(WORDS), min_size=shortest, max_size=longest).map(" ".join)


def plainly_starts(analyzer, term, tokens):
    *words, last = term.text.split()
    for start in range(len(tokens) - len(words)):
        *before, token = tokens[start : start + len(words) + 1]
        if term.kind is TermKind.PREFIX:
            ends_well = token.startswith(last)
        else:
            ends_well = analyzer.stem_of(token) == analyzer.stem_of(last)
        if ends_well and list(map(analyzer.stem_of, before)) == list(map(analyzer.stem_of, words)):
            yield start


@given(
    st.lists(st.builds(Term, phrases(1, 3), st.sampled_from([TermKind.WORDS, TermKind.PREFIX])), min_size=1),
    st.lists(phrases(0, 8), min_size=1),
    st.sampled_from([None, "english"]),
)
def test_the_matcher_agrees_with_a_plain_search(terms, texts, stem):
    analyzer = Analyzer(stem=stem)
    matcher = TermMatcher(analyzer, terms)
    batch = matcher.read(texts)
    positions, columns = matcher.occurrences(batch)
    expected = [
        (row, column)
        for row, text in enumerate(texts)
        for column, term in enumerate(terms)
        for _ in plainly_starts(analyzer, term, text.split())
    ]
    assert sorted(zip(batch.rows()[positions].tolist(), columns.tolist(), strict=True)) == expected


@pytest.mark.parametrize(
    ("tokenizer", "rule", "text", "expected"),
    [
        ("default", '"forced swim*"', "A Forced-Swimming test, not forced to swim", ["Forced-Swimming"]),
        ("default", "well-mad*", "Well made, well-mannered", ["Well made"]),
        ("postgres", '"a well-ma*"', "A well-made film, a well man", ["A well-made"]),
    ],
)
def test_the_span_covers_the_whole_phrase(tokenizer, rule, text, expected):
    (spans,) = locate(Analyzer(tokenizer), Rule.parse(rule).terms, text).values()
    assert [text[start:end] for start, end in spans] == expected


def test_a_ban_takes_the_phrases_and_leaves_their_words():
    vectorizer = TermVectorizer(min_df=1, max_phrase=3, banned=['"forced swim*"']).fit(["forced swimming test"])
    assert {term.text for term in vectorizer.terms_} == {"forced", "swimming", "test", "swimming test"}
