import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpboolean.text.analyzer import Analyzer
from gpboolean.text.shapes import shape_of


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don’t stop, it's well-made!", ["don't", "stop", ",", "it's", "well", "made", "!"]),
        ("यह फ़िल्म अच्छी", ["यह", "फ़िल्म", "अच्छी"]),
        ("很好吃ok", ["很", "好", "吃", "ok"]),
        ("ดีมาก", ["ดี", "ม", "า", "ก"]),
        ("wow👍🏽👨‍👩‍👧🇫🇷❤️", ["wow", "👍", "👨‍👩‍👧", "🇫🇷", "❤"]),
        ("\ufefffr\u200bee ＦＲＥＥ soft\u00adware", ["free", "free", "software"]),
        ("cafe\u0301 CAFÉ İyi", ["café", "café", "iyi"]),
        ("a<br />b &amp;lt; <!-- c --><style>p{}</style>d&nbsp;e", ["a", "b", "<", "d", "e"]),
        ("x <b and c> y", ["x", "<", "b", "and", "c", ">", "y"]),
        ('<a href="http://example.com/a">go</a>', ["go", "¶", "http://example.com/a"]),
        ("(see www.example.com/a?b=1).", ["(", "see", "www.example.com/a?b=1", ")", "."]),
        ("10/10, 3.5 80's 2nd", ["10/10", ",", "3.5", "80's", "2nd"]),
    ],
)
def test_default_tokens(text, tokens):
    assert Analyzer().tokens(text) == tokens


@pytest.mark.parametrize(
    ("token", "shape"),
    [
        ("https://example.com/x", "url"),
        ("example.org", "url"),
        ("a.b@example.com", "email"),
        ("1999", "number"),
        ("0800-123456", "longnumber"),
        ("josé.garcía@correo.es", "email"),
        ("иван@почта.рф", "email"),
        ("gb17nwbk21944697403859", "longnumber"),
        ("a3f9c2e", "longnumber"),
        ("2nd", None),
        ("cyp2d6", None),
    ],
)
def test_shapes(token, shape):
    assert Analyzer().tokens(f"({token}).")[1] == token
    assert shape_of(token) == shape


@settings(max_examples=600)
@given(st.text() | st.text("ab1.,'-_@:/ é好ดี\u0301\u200d👍🏽²ßبًـ"))
def test_each_default_token_reads_back_as_itself(text):
    analyzer = Analyzer()
    for token in analyzer.tokens(text):
        assert analyzer.tokens(token) == [token]


def test_nltk_tokenizers():
    assert Analyzer("tweet").tokens("@you #Fun :-)") == ["@you", "#fun", ":-)"]
    assert Analyzer("treebank").tokens("Don't go. Stay.") == ["do", "n't", "go", ".", "stay", "."]


def test_negation_ends_at_punctuation():
    assert Analyzer(negation=True).tokens("It isn't good. Good!") == ["it", "isn't", "good_NEG", ".", "good", "!"]
