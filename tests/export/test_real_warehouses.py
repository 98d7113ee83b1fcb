"""Statements on real DuckDB, PostgreSQL and Spark, against the model's own answers."""

import random
import sys
import unicodedata
from dataclasses import replace

import pytest

from gpboolean import ConceptClassifier, InputError, export_model, read_corpus
from gpboolean.model.base import KINDS
from gpboolean.model.records import ModelRule, Scope, Training
from gpboolean.rules.rule import FALSE, TRUE, Rule
from gpboolean.rules.term import SHAPES, Term, TermKind
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.matcher import digest
from tests.export.models import chain, random_rule
from tests.export.real.warehouses import answers

SQL = Analyzer("sql")
AWKWARD = [
    "it's",
    'say "no"',
    "back\\slash\\",
    "-- dashes",
    "/* star */",
    "'); DROP TABLE texts; --",
    "100% _of_ .*[a-z]+$ (x|y)",
    "`tick` $$ :name ?",
    "好 👍 é",
]
CONTROL = ["line\nbreak\\\n-- x", "\x1b[2J\u202e", "${env:HOME} ${spark.app.name}"]
PIECES = [
    *"abz019_'’-.,:/@%+#=&~? \t\n\r\x0b\x1c\x85\xa0\u200d\ufe0f\u3000ÀßİıΣςЖك،क्।ก่ั好ー한👍",
    *["http://", "https://", "www.", ".com", "me@", "12345", "3.5", "don't", "\U0001d400"],
]


def model_of(kind, rules, labels, intercepts=None, **parts):
    """`rules` holds each rule with its weights, its own label's first, and may add a name."""
    entries = [ModelRule(rule, next(iter(weights)), weights, None, *name) for rule, weights, *name in rules]
    intercepts = intercepts or [0.0] * len(labels)
    return KINDS[kind](SQL, tuple(labels), tuple(entries), tuple(intercepts), Training("given", 0), **parts)


@pytest.fixture
def check(warehouse, dialect):
    """Compare a statement's answers with the model's, and return the labels."""

    def check(model, texts):
        warehouse.create("texts", {"text": texts})
        labels, confidences = answers(warehouse, export_model(model, "sql", dialect=dialect, table="texts"))
        expected = model.decide([text or "" for text in texts])
        assert labels == expected.labels
        assert confidences == [value and pytest.approx(value, rel=1e-9, abs=1e-12) for value in expected.confidences]
        assert {type(value) for value in confidences} <= {float, int, type(None)}
        return labels

    return check


def test_confidence_falls_with_strange_words(check):
    scope = Scope(tuple(map(digest, ["good", "好", "!", "it's", ""])), usual=0.9)
    model = model_of("vote", [(Rule.parse("good"), {"a": 3.0})], "abc", [0.0, 1.0, 0.5], scope=scope)
    assert check(model, ["good", "good pizza", "It's 好 GOOD good! x", "pizza", " ", None]) == list("aaabbb")


def tokens_of(warehouse, dialect, texts):
    warehouse.create("texts", {"text": texts})
    statement = export_model(model_of("query", [], "ab"), "sql", dialect=dialect, table="texts")
    last_select = statement.rindex("SELECT COLUMNS" if dialect == "duckdb" else "SELECT")
    if dialect == "postgres":
        rows = warehouse.select(f"{statement[:last_select]} SELECT words FROM tokenised_texts) AS answer")
    else:
        rows = warehouse.select(f"{statement[:last_select]} SELECT input_row.*, words FROM tokenised_texts")
    return [row["words"].split() for row in sorted(rows, key=lambda row: row["id"])]


def test_tokens_of_random_text(warehouse, dialect):
    generator = random.Random(0)
    texts = ["".join(generator.choices(PIECES, k=generator.randint(0, 12))) for _ in range(5000)]
    texts += [piece * 20_000 for piece in ["a", "a'", "a.", "1.", "1"]]
    assert tokens_of(warehouse, dialect, texts) == list(map(SQL.tokens, texts))


def test_tokens_of_every_character(warehouse, dialect):
    """Unicode 3.2 stands for the characters that are old enough for every engine's case tables."""
    characters = map(chr, range(1, sys.maxunicode))
    known = [one for one in characters if unicodedata.ucd_3_2_0.category(one) not in ("Cn", "Cs", "Co")]
    texts = [" ".join(f"a{one}b" for one in known[start : start + 100]) for start in range(0, len(known), 100)]
    for text, tokens in zip(texts, tokens_of(warehouse, dialect, texts), strict=True):
        assert tokens == SQL.tokens(text)


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("kind", ["vote", "concepts", "query"])
def test_random_models(check, kind, multi_label):
    generator = random.Random(0)
    words = ["a", "b", "ab", "abc", "好", "吃", "?", "1.5", "123456", "www.a.b", "a@b.c"]
    texts = [" ".join(generator.choices(words, k=generator.randint(0, 6))) for _ in range(500)]
    terms = [*map(Term, ["a", "b", "ab", "a b", "好吃", "?"]), *(Term(shape, TermKind.SHAPE) for shape in SHAPES)]
    terms += [Term("ab", TermKind.PREFIX), Term("b a", TermKind.PREFIX), Term("a ? a", stars=(0,))]
    labels = ["x", "y", "z", "none"]
    rules = []
    for index in range(6):
        rule = random_rule(generator, terms, generator.randint(1, 5))
        # Few distinct weights make ties, and sums of tenths depend on their order.
        weights = {labels[index % 3]: generator.choice([0.1, 0.3, 0.7])}
        if kind == "query":
            rule &= Rule(terms[index])
        elif not multi_label:
            weights[labels[(index + 1) % 3]] = generator.choice([-0.2, 0.1])
        rules.append((rule, weights))
    intercepts = None if kind == "query" else [0.0, 0.2, -0.1, 0.3]
    parts = {"default_label": "none"} if kind == "query" else {}
    if multi_label:
        parts = {"thresholds": (0.0,) * 4 if kind == "query" else (0.5, 0.6, 0.55, 0.9)}
    model = model_of(kind, rules, labels, intercepts, **parts)
    confidences = sorted(set(filter(None, model.decide(texts).confidences)))
    threshold = confidences[0] * 1.001
    found = check(replace(model, min_confidence=threshold), [*texts, None])
    assert None in found and len(set(map(str, found))) > 2


def test_a_learned_model_on_reviews(check):
    reviews = read_corpus("movie-reviews")
    classifier = ConceptClassifier(tokenizer="sql", vectors="corpus", generations=1, random_state=0)
    model = classifier.fit(reviews.texts[::10], reviews.labels[::10]).model_
    assert set(check(model, reviews.texts[1::10])) == {"neg", "pos"}


def test_terms_labels_and_names_stay_text(check):
    names = [*AWKWARD, *CONTROL]
    rules = [(Rule(Term(name)), {name: 1.0}, name + "é" * 40) for name in names]
    model = model_of("concepts", rules, ["", *names])
    assert check(model, [*names, "100x xofx ab x"]) == [*names, ""]


def test_tables_and_columns_stay_text_and_are_kept(warehouse, dialect):
    table = "a.b " + "".join(AWKWARD[:5])[:55]
    columns = {name: [None, None, ""] for name in [*AWKWARD, "words", "best", "rule 1: yes"]}
    columns[AWKWARD[0]] = ["waste", None, "waste"]
    columns[AWKWARD[-1]] = ["of", None, None]
    warehouse.create(table, columns)
    model = model_of("query", [(Rule(Term("waste of")), {"yes": 0.5})], ["yes", "no"], text_columns=tuple(AWKWARD))
    rows = warehouse.select(export_model(model, "sql", dialect=dialect, table=table))
    rows.sort(key=lambda row: row["id"])
    assert list(rows[0]) == ["id", *columns, "predicted", "confidence"]
    assert {name: [row[name] for row in rows] for name in columns} == columns
    assert [row["predicted"] for row in rows] == ["yes", None, None]


@pytest.mark.parametrize("labels", [(-1, 10), (False, True), (0.5, 1.5)])
def test_labels_keep_their_type_and_huge_weights_do_not_overflow(check, labels):
    rules = [(Rule(Term("a")), {labels[1]: 5000.0}), (Rule(Term("b")), {labels[1]: -1e-7})]
    model = model_of("vote", rules, labels)
    assert list(map(type, check(model, ["a", "b"]))) == list(map(type, labels))
    if labels[0] == -1:
        rules[1] = (Rule(Term("b")), {labels[0]: -5000.0})
        assert check(model_of("vote", rules, labels, thresholds=(0.6, 0.6)), ["a", "b"]) == [[10], []]


def test_constant_rules_and_no_rules(check):
    constants = [(TRUE, {"a": 1.0}), (FALSE, {"b": 2.0})]
    assert check(model_of("concepts", constants, "ab"), ["x"]) == ["a"]
    assert check(model_of("vote", [], "ab", [0.0, 1.0]), ["x"]) == ["b"]
    assert check(model_of("query", [], "ab", thresholds=(0.0, 0.0)), ["x"]) == [[]]


def test_a_long_lexicon(check):
    model = model_of("concepts", [(chain("OR", 1200), {"b": 0.4})], "ab", [1.0, 0.0])
    assert check(model, ["w0 w1199", "w0 w600 w1199"]) == ["a", "b"]


def test_a_tables_own_predictions_do_not_win(warehouse, dialect):
    warehouse.create("texts", {"text": ["good"], "predicted": ["old"], "confidence": ["0"]})
    model = model_of("query", [(Rule.parse("good"), {"new": 0.5})], ["new", "old"])
    assert answers(warehouse, export_model(model, "sql", dialect=dialect, table="texts")) == (["new"], [0.5])


def test_stars_inside_a_phrase(check):
    model = model_of("query", [(Rule.parse('"a* ? b*"'), {"yes": 0.5})], ["yes", "no"])
    assert check(model, ["ab? bc", "a c ? b", "ab bc"]) == ["yes", None, None]


def test_a_thousand_queries_run_or_are_refused(check, dialect):
    rules = [(Rule.parse(f"w{number}"), {"ab"[number % 2]: 0.5}) for number in range(1100)]
    model = model_of("query", rules, "ab", thresholds=(0.0, 0.0))
    if dialect == "spark":
        with pytest.raises(InputError, match="at most 400 rules"):
            check(model, ["w1"])
    else:
        assert check(model, ["w1", "w1098 w3"]) == [["b"], ["a", "b"]]


def test_each_row_is_tokenised_once_even_under_a_filter(warehouse, dialect):
    warehouse.create("texts", {"text": ["a"]})
    model = model_of("concepts", [(chain("OR", 3), {"b": 0.4}), (chain("AND", 2), {"a": 0.4})], "ab")
    statement = export_model(model, "sql", dialect=dialect, table="texts")
    filtered = f"SELECT * FROM ({statement}) AS labelled WHERE predicted = 'a' AND confidence > 0.6 AND id = 0"
    if dialect == "postgres":
        plan = warehouse.run(f"EXPLAIN {filtered}")
        assert plan.count("InitPlan") == 1
        assert "Filter: (id = 0)" in plan
    else:
        plan = warehouse.select(f"EXPLAIN {'(FORMAT JSON)' if dialect == 'duckdb' else ''} {filtered}")
        assert str(plan).count("regexp_extract_all(") == 1
