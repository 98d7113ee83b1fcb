from dataclasses import replace

import pytest

from gpboolean import InputError, Notice, RuleClassifier, export_model
from gpboolean.export.dialects import SPELLINGS
from gpboolean.export.targets import DIALECTS
from gpboolean.text.analyzer import Analyzer
from tests.export.models import model_of
from tests.samples import tickets


def statement(model=None, dialect="duckdb", table="texts", **options):
    return export_model(model or model_of(["a"], "sql"), "sql", dialect=dialect, table=table, **options)


def test_every_dialect_has_its_spellings():
    assert tuple(SPELLINGS) == DIALECTS


@pytest.mark.parametrize(
    ("table", "written"),
    [
        ("Reviews", '"Reviews"'),
        ("my-lake.shop.reviews", '"my-lake"."shop"."reviews"'),
        ('"my ""a.b"" shop".reviews', '"my ""a.b"" shop"."reviews"'),
        ("data/reviews.parquet", '"data/reviews.parquet"'),
    ],
)
def test_a_dot_between_plain_names_marks_a_schema(table, written):
    assert f"FROM {written} AS" in statement(table=table)


def test_the_columns_are_those_given_or_those_of_training():
    model = replace(model_of(["a"], "sql"), text_columns=("title", "body"))
    assert """(' ', input_row."title", input_row."body")""" in statement(model)
    assert """(' ', input_row."note")""" in statement(model, field="note")
    assert """(' ', input_row."text")""" in statement()
    with pytest.warns(Notice, match="position"):
        assert """(' ', input_row."text")""" in statement(replace(model, text_columns=("2",)))


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ({"dialect": "mysql"}, "'duckdb'"),
        ({"table": " "}, "`table`"),
        ({"table": "a\nb"}, "`table`"),
        ({"field": ["a", ""]}, "`field`"),
        ({"dialect": "spark", "field": "${env:HOME}"}, "variable"),
        ({"model": model_of(["a"], "fts5")}, "'fts5' tokenizer"),
        ({"model": model_of(["a"], Analyzer("sql", stem="english"))}, "without `stem`"),
        ({"model": model_of(["a"], Analyzer("sql", negation=True))}, "without `stem` and `negation`"),
    ],
)
def test_mistakes(options, hint):
    with pytest.raises(InputError, match=hint):
        statement(**options)


@pytest.mark.filterwarnings("ignore::gpboolean.Notice")
@pytest.mark.parametrize("with_words", [False, True])
def test_the_remedy_keeps_the_rules_and_gives_a_model_that_exports(with_words):
    texts, labels = tickets()
    rules = ["refund OR <url>", 'crash* OR "-"']
    refused = RuleClassifier(rules=rules, with_words=with_words).fit(texts, labels)
    with pytest.raises(InputError, match="`rules='model.json'` `tokenizer='sql'`"):
        statement(refused)
    mended = RuleClassifier(rules=refused.model_, tokenizer="sql").fit(texts, labels)
    assert [entry.rule for entry in mended.model_.rules] == [entry.rule for entry in refused.model_.rules]
    assert "' refund '" in statement(mended)
