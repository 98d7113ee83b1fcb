import re
import warnings
from types import SimpleNamespace

import pytest

from gpboolean import InputError, Notice, Rule, export_rules
from gpboolean.export.rules import export_model
from gpboolean.export.targets import ENGINES, TARGETS, get_engine
from gpboolean.export.translator import expressible
from gpboolean.model.records import WordWeights
from gpboolean.rules.term import Term
from gpboolean.text.analyzer import Analyzer
from tests.export.models import chain, ladder, model_of

pytestmark = pytest.mark.filterwarnings("ignore::gpboolean.Notice")


def query(source, engine, **options):
    return export_rules(source, engine, **options)[0].query


def notices(*arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", Notice)
        export_rules(*arguments, **options)
    return [str(warning.message) for warning in caught]


@pytest.mark.parametrize(
    ("rule", "engine", "expected"),
    [
        ('(a OR "b c") AND NOT de*', "fts5", '("a" OR "b c") NOT "de"*'),
        ('(a OR "b c") AND NOT de*', "postgres", "('a' | ('b' <-> 'c')) & !'de':*"),
        ('(a OR "b c") AND NOT de*', "lucene", '("a" OR "b c") AND NOT de*'),
        ("a XOR b", "fts5", '("a" OR "b") NOT ("a" AND "b")'),
        ('"NOT" AND Near', "fts5", '"not" AND "near"'),
        ("a OR NOT b", "lucene", '*:* AND NOT ("b" AND NOT "a")'),
        ("NOT a", "postgres", "!'a'"),
        ('"example.com/it\'s"', "postgres", "('example.com/it''s' <-> 'example.com' <-> '/it''s')"),
        ('"a:b"*', "lucene", r"a\:b*"),
        ("NOT a", "elasticsearch", {"bool": {"must_not": [{"match_phrase": {"text": "a"}}]}}),
    ],
)
def test_queries(rule, engine, expected):
    assert query(model_of([rule], engine), engine) == expected


@pytest.mark.parametrize("to", TARGETS)
def test_every_row_of_the_table_has_its_writers(to):
    if TARGETS[to].has_single_rules:
        assert "refund" in str(query("refund", to))
    else:
        with pytest.raises(InputError, match="export_model"):
            query("refund", to)
    options = {"dialect": "duckdb", "table": "texts"} if to == "sql" else {}
    if to in ENGINES:
        with pytest.raises(InputError, match="export_rules"):
            export_model(model_of(["refund"]), to)
    else:
        assert "refund" in export_model(model_of(["refund"], "sql"), to, **options)


def test_fields_are_quoted():
    assert query("a OR b", "fts5", field='my "body"') == '"my ""body""" : ("a" OR "b")'
    assert query("a OR b*", "lucene", field="my body") == r'my\ body:"a" OR my\ body:b*'
    assert query("a*", "elasticsearch", field="body") == {"prefix": {"body": "a"}}


@pytest.mark.parametrize(("to", "field"), [("postgres", "a"), ("dot", "a"), ("fts5", " "), ("lucene", "\x1b[2J")])
def test_bad_fields(to, field):
    with pytest.raises(InputError, match="`field`"):
        export_rules("a", to, field=field)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("rule", "analyzer", "cause"),
    [
        ('good AND "?"', Analyzer(), '"?" holds punctuation'),
        ('"c++"', Analyzer(), '"c++" holds punctuation'),
        ('"#fun"', Analyzer("tweet"), '"#fun" holds punctuation'),
        ("n't", Analyzer("treebank"), "n't is only a part"),
        ("good OR <url>", Analyzer(), "<url> is a shape"),
        ("good_NEG", Analyzer(negation=True), "good_NEG carries a negation mark"),
        ("good", Analyzer(negation=True), "good counts only where no negation marks it"),
        ("ดีมาก", Analyzer(), "ดีมาก"),
        (chain("XOR", 65), Analyzer(), "too large"),
    ],
)
def test_refusals_name_the_rule_the_cause_and_the_remedy(engine, rule, analyzer, cause):
    with pytest.raises(InputError) as caught:
        export_rules(model_of(["FALSE", rule], analyzer), engine)
    for part in (f"rule 2, {str(rule)[:20]}", cause, f"`tokenizer={engine!r}`", "`skip_refused=True`"):
        assert part in str(caught.value)


@pytest.mark.parametrize(
    ("rule", "engines"),
    [
        ("很好", {"lucene", "elasticsearch"}),
        ('"👍"', {"lucene", "elasticsearch"}),
        ("don't*", {"lucene", "elasticsearch"}),
        ("अच्छी", {"postgres", "lucene", "elasticsearch"}),
        ("don't OR café", set(ENGINES)),
    ],
)
def test_which_engines_take_the_default_tokenizers_terms(rule, engines):
    assert {engine for engine in ENGINES if query(rule, engine, skip_refused=True)} == engines


def test_fts5_refuses_a_rule_that_is_true_of_an_empty_document():
    with pytest.raises(InputError, match=r"(?s)a OR NOT b: it is true of an empty document.*rowid NOT IN"):
        export_rules("a OR NOT b", "fts5")


@pytest.mark.parametrize("engine", ENGINES)
def test_expressible_keeps_to_the_engines_facts(engine):
    facts = get_engine(engine)
    assert expressible(Rule.parse("NOT a"), engine) == facts.matches_empty
    assert expressible(Rule.parse("a*"), engine)
    assert expressible(chain("OR", facts.max_terms), engine)
    assert not expressible(chain("OR", facts.max_terms + 1), engine)
    assert expressible(ladder(facts.max_depth), engine)
    assert not expressible(ladder(facts.max_depth + 1), engine)
    assert not any(expressible(Rule.parse(rule), engine) for rule in ('"?"', "<url>"))
    assert expressible(Rule.parse('"a b*"'), engine) == facts.has_prefix_phrases


def test_an_astronomical_expansion_is_refused_without_being_written():
    rule = Rule.parse("a")
    for _ in range(49):
        rule = (rule ^ Rule.parse("b")) & Rule.parse("c")
    with pytest.raises(InputError, match=r"would have [\d,]{19,} terms"):
        export_rules(rule, "postgres")


def test_stems_become_their_words():
    forms = {"bore": ("bored", "boring"), "plot": ("plot", "plots")}
    model = model_of(["boring", '"boring plot"', "unseen", "bor*"], Analyzer(stem="english"), word_forms=forms)
    assert [entry.query for entry in export_rules(model, "fts5")] == [
        '"boring" OR "bored"',
        '"boring plot" OR "boring plots" OR "bored plot" OR "bored plots"',
        '"unseen"',
        '"bor"*',
    ]
    assert "will miss any other form" in notices(model, "fts5")[-1]
    with pytest.raises(InputError, match="too large"):
        export_rules(model_of([f'"{"plot " * 40}"'], model.analyzer, word_forms=forms), "fts5")


def test_notices():
    assert notices(model_of(["a"], "fts5"), "fts5") == []
    assert notices(model_of(["a"], "lucene"), "elasticsearch") == []
    (vote,) = notices(model_of(["a"], "fts5", kind="vote"), "fts5")
    assert "not meant to stand alone" in vote
    (reading,) = notices(model_of(["don't OR café OR plain"]), "fts5")
    assert re.search(r"""differs.*"don't" as 'don t', 'café' as 'cafe'\..*`tokenizer='fts5'`""", reading)
    words = WordWeights((Term("a"), Term("b")), ("yes",), ((1.0, 2.0),))
    assert "2 single words" in notices(model_of(["a"], "fts5", kind="vote", words=words), "fts5")[1]
    assert "no rules" in notices(model_of([], "fts5"), "fts5")[0]


def test_skipped_rules_keep_their_places_and_are_named():
    model = model_of(["<url>"] * 10 + ["a"], "fts5")
    assert [entry.query for entry in export_rules(model, "fts5", skip_refused=True)] == [None] * 10 + ['"a"']
    message = notices(model, "fts5", skip_refused=True)[-1]
    assert "10 of the 11 rules" in message and "Also refused: rule 9, 10." in message


def test_sources():
    assert export_rules(SimpleNamespace(model_=model_of(["a"])), "fts5") == [(Rule.parse("a"), "yes", '"a"')]
    assert export_rules(Rule.parse("a"), "fts5") == [(Rule.parse("a"), None, '"a"')]
    with pytest.raises(InputError, match="has been fitted"):
        export_rules(object(), "fts5")
    with pytest.raises(InputError, match="Did you mean 'postgres'"):
        export_rules("a", "postgresql")
