import unicodedata
from collections import defaultdict
from itertools import pairwise

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.text.alignment import token_spans
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.presence import Scanner
from gpboolean.text.spans import locate
from gpboolean.text.tokenizers.base import TOKENIZERS

PIECES = [
    *["a", "b", "amp", "http", "not", "Don't", "don’t", "cannot", "well-made", "3.50", "-5", "/usr/bin", "x_y"],
    *["<b>", "</b>", "<br/>", "<ACME>", "<script>cue a</script>", "<!-- cue -->", '<a href="http://x.org/a">'],
    *["&amp;", "&amp;lt;", "&amp;amp;lt;", "&eacute;", "&#x41;", "&foo;", "http://x.org/a-b?c=http://y", "a@b.com"],
    *[
        '"',
        "''",
        "``",
        "“",
        "...",
        ". . .",
        "!!!!!",
        ":-)",
        "-",
        "--",
        "(",
        "™",
        "℃",
        "½",
        "ﬁn",
        "ＡＢ",
        "İ",
        "ß",
        "ΟΣ",
    ],
    *["é", "e\u0301", "\u0301", "so\u00adft", "\u200b", "\u202f", "哈哈哈哈哈", "好吃", "ｶﾞ", "한글", "น้ำ", "हिन्दी"],
    *["سَلام", "שלום", "👩\u200d💻", "❤\ufe0f", "🇫🇷", "\x00", "\x1b[31m", " ", " ", " ", "\n"],
]
junk = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def located(text, term, **options):
    term = Rule.parse(term).term
    return [text[start:end] for start, end in locate(Analyzer(**options), [term], text).get(term, [])]


@pytest.mark.parametrize(
    ("text", "term", "options", "expected"),
    [
        ("Bad, badly BAD", "bad", {}, ["Bad", "BAD"]),
        ("a Waste\n <b>of</b> time", '"waste of"', {}, ["Waste\n <b>of"]),
        ("well-made, well made", '"well made"', {}, ["well-made", "well made"]),
        ("Refunds, prefund", "refund*", {}, ["Refunds"]),
        ('<a href="http://x.org/a">see</a> www.y.com.', "<url>", {}, ["http://x.org/a", "www.y.com"]),
        ("caf&eacute; CAFE\u0301 cafe", "café", {}, ["caf&eacute;", "CAFE\u0301"]),
        ("İİ ﬁne ＦＩＮＥ fi\u00adne", "fine", {}, ["ﬁne", "ＦＩＮＥ", "fi\u00adne"]),
        ("I don’t", "don't", {}, ["don’t"]),
        ("不好吃，好 吃", "好吃", {}, ["好吃", "好 吃"]),
        ("זה לא טוב", '"לא טוב"', {}, ["לא טוב"]),
        ("bored by bores", "boring", {"stem": "english"}, ["bored", "bores"]),
        ("good, not Good", "good_NEG", {"negation": True}, ["Good"]),
        ('"I cannot," he said', "not", {"tokenizer": "treebank"}, ["not"]),
        ("wow!!!!!! . . . #Fun :-)", '"#fun :-)"', {"tokenizer": "tweet"}, ["#Fun :-)"]),
        ("<b>Crème</b>", '"b creme"', {"tokenizer": "fts5"}, ["b>Crème"]),
        ("Well-Made, made", "made", {"tokenizer": "postgres"}, ["Made", "made"]),
        ("U.S.A. usa", '"u.s.a"', {"tokenizer": "lucene"}, ["U.S.A"]),
        ("<script>bad</script>", "bad", {}, []),
    ],
)
def test_the_span_is_what_the_writer_typed(text, term, options, expected):
    assert located(text, term, **options) == expected


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@settings(max_examples=60)
@given(before=junk, after=junk, negation=st.booleans())
def test_a_word_is_found_in_its_place_whatever_surrounds_it(tokenizer, before, after, negation):
    text = f"{before} , Marker {after}"
    term = Rule.parse("marker*").term
    found = locate(Analyzer(tokenizer, negation=negation), [term], text)
    assert found == {term: [(len(before) + 3, len(before) + 9)]}


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@settings(max_examples=40)
@given(text=junk | st.text(max_size=20))
def test_every_token_has_a_span_and_terms_agree_with_the_scanner(tokenizer, text):
    analyzer = Analyzer(tokenizer, stem="english")
    spans = token_spans(analyzer, text)
    assert len(spans) == len(analyzer.tokens(text))
    assert all(0 <= start < end <= len(text) for start, end in spans)
    terms = Rule.parse('a OR b OR cue OR "well made" OR do* OR <url> OR <number> OR 好吃').terms
    present = {term for term, bits in Scanner(analyzer, terms).scan([text]).bits.items() if bits}
    assert set(locate(analyzer, terms, text)) == present


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=8))
def test_the_span_of_a_plain_word_reads_back_as_that_word(tokenizer, pieces):
    analyzer, text = Analyzer(tokenizer), " ".join(pieces)
    for token, (start, end) in zip(analyzer.tokens(text), token_spans(analyzer, text), strict=True):
        if token.isascii() and token.isalpha():
            assert token in analyzer.tokens(text[start:end])


@pytest.mark.parametrize("tokenizer", ["default", "sql", "fts5", "lucene"])
@settings(max_examples=100)
@given(text=junk, negation=st.booleans())
def test_aligning_chunk_by_chunk_gives_the_spans_of_the_whole_text(tokenizer, text, negation):
    # An accent that markup parts from its letter may or may not be in the letter's span.
    assume(not any(first == ">" and unicodedata.combining(second) for first, second in pairwise(text)))
    analyzer = Analyzer(tokenizer, negation=negation)
    expected = defaultdict(list)
    for token, span in zip(analyzer.tokens(text), token_spans(analyzer, text), strict=True):
        if token[0].isalnum() and analyzer.term_tokens(Term(token)) == (token,):
            expected[Term(token)].append(span)
    assert locate(analyzer, expected, text) == expected
