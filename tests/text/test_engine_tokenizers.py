"""The engines' tokenisers on fixed cases; tests/export compares them with the engines themselves."""

import sqlite3
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpboolean import InputError, Rule, TermVectorizer
from gpboolean.export.targets import ENGINES
from gpboolean.export.translator import expressible
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.tokenizers.fts5 import Fts5Tokenizer


@pytest.mark.parametrize(
    ("engine", "text", "tokens"),
    [
        ("fts5", "Don't, snake_case 3.5!", "don t snake case 3 5"),
        ("fts5", "CAFÉ cafe\u0301 很好吃 <b>x</b>", "cafe cafe 很好吃 b x b"),
        ("fts5", "lone\ud800surrogate nul\0byte", "lone surrogate nul byte"),
        ("postgres", "Don't, well-made CAFÉ ΟΔΟΣ", "don t well-made well made café οδοσ"),
        ("postgres", "covid-19 1.2.3 1e5 10/10 and/or e.g.", "covid -19 1.2.3 1e5 10/10 and/or e.g"),
        ("postgres", "http://example.com/a me@example.com", "example.com/a example.com /a me@example.com"),
        ("postgres", '<a href="x y">go</a>&amp;<script>code</script>on <3', "go on 3"),
        ("postgres", "./here ./there", "./here /there"),
        ("lucene", "Don't, well-made U.S.A. snake_case 1,000.5 İyi", "don't well made u.s.a snake_case 1,000.5 iyi"),
        ("lucene", "很好 カタカナ ดีมาก 👍🏽★! <b>", "很 好 カタカナ ดีมาก 👍🏽 ★ b"),
        ("elasticsearch", "x" * 256, "x" * 255 + " x"),
    ],
)
def test_tokens(engine, text, tokens):
    assert Analyzer(engine).tokens(text) == tokens.split()


@settings(max_examples=150)
@given(st.lists(st.text() | st.text("abE1.,'-@:/_<>& é好カ\u0301\u200d\u202e\u2066\u202f👍"), max_size=4))
@pytest.mark.parametrize("engine", ENGINES[:3])
def test_the_vocabulary_is_expressible_and_each_term_reads_back(engine, texts):
    texts = ["word", *texts]
    vectorizer = TermVectorizer(tokenizer=engine, max_phrase=2, prefixes=True, min_df=1).fit(texts)
    for term in vectorizer.terms_:
        assert expressible(Rule.parse(str(term)), engine)
        assert "".join(vectorizer.analyzer_.term_tokens(term)) == term.text.replace(" ", "")


@pytest.mark.parametrize("engine", ENGINES)
def test_phrases_span_punctuation_and_there_are_no_shapes(engine):
    vectorizer = TermVectorizer(tokenizer=engine, max_phrase=2, min_df=2).fit(["bad. Plot 7?", "bad plot? 8"])
    assert list(vectorizer.get_feature_names_out()) == ["bad", "plot", '"bad plot"']


def test_a_phrase_has_spaces_only_where_the_engine_needs_them():
    assert Analyzer("lucene").write_term(["很", "好"]).text == "很好"
    assert Analyzer("lucene").write_term(["カタ", "カナ"]).text == "カタ カナ"
    assert Analyzer("fts5").write_term(["很", "好"]).text == "很 好"


def test_a_sqlite_without_fts5_is_named(monkeypatch):
    database = Mock(**{"execute.side_effect": sqlite3.OperationalError("no such module: fts5")})
    monkeypatch.setattr(sqlite3, "connect", lambda name: database)
    with pytest.raises(InputError, match="SQLite has FTS5"):
        Fts5Tokenizer()("word")


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don’t, well-made 'CAFÉ' - İyi ΟΔΟΣ", "don't , well made ' café ' - iyi οδοσ"),
        ("3.5x 10/10 3rd Me@a-b.com www.a.com/x-y.", "3.5 x 10/10 3rd me@a-b.com www.a.com/x-y ."),
        ("很好，ดีมาก 한국어 👍\ufe0f <b>&amp;", "很 好 ， ดี ม า ก 한국어 👍 < b > & amp ;"),
    ],
)
def test_sql_tokens(text, tokens):
    assert Analyzer("sql").tokens(text) == tokens.split()


def test_sql_has_shapes_and_keeps_addresses_out_of_the_terms():
    vectorizer = TermVectorizer(tokenizer="sql", min_df=1)
    matrix = vectorizer.fit_transform(["www.a@b.com", "http://a.b", "12.50", "555-1234"])
    names = vectorizer.get_feature_names_out()
    assert [sorted(names[row.indices]) for row in matrix] == [
        ["<email>"],
        ["<url>"],
        ['"12.50"', "<number>"],
        ["<longnumber>"],
    ]
