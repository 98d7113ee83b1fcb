"""One mention counts once, in learning, prediction, explanation and SQL alike."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpboolean import ConceptClassifier, Rule
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.mentions import counted_branches
from gpboolean.text.presence import Scanner

TRAIN = [f"{word} filler{row}" for word in ("anchor", "other") for row in range(4)]


def fit(rule, **options):
    classifier = ConceptClassifier(rules=[f"{rule} OR anchor"], vectors="corpus", random_state=0, **options)
    return classifier.fit(TRAIN, list("aaaabbbb"))


def count(rule, text, **options):
    analyzer = Analyzer(**options)
    presence = Scanner(analyzer, rule.terms).scan([text])
    return presence.counts([counted_branches(rule, analyzer)]).item()


@pytest.mark.parametrize(
    ("rule", "text", "options", "expected"),
    [
        ("tax OR tax* OR taxe*", "the taxes and the tax", {}, 1),
        ('"new york" OR "new york city" OR york*', "New York City", {}, 1),
        ('"bank char*" OR "bank charge" OR "hidden bank charges"', "hidden bank charges", {}, 1),
        ('well-made OR "Well made" OR Straße OR STRASSE', "a well made Straße", {}, 2),
        ("bored OR boring", "bored", {"stem": "english"}, 1),
        ("bored OR boring", "bored by a boring film", {}, 2),
        ('(fun AND NOT "no fun") OR fun*', "fun", {}, 1),
        ('(fun* AND NOT "no fun") OR funny', "no fun, but funny", {}, 1),
        ("refund OR (refund AND late) OR (late AND cold)", "late, cold, refund", {}, 2),
        ('<number> OR "5 stars"', "5 stars", {}, 1),
        ('good OR food OR "good food"', "good food", {}, 1),
        ('"tax cut*" OR cut', "a tax cut", {}, 1),
        ('"climate chang*" OR change*', "climate change", {}, 1),
        ('"climate chang*" OR "regime change"', "climate change, regime change", {}, 2),
        ("studi* OR study", "studies", {"stem": "english"}, 1),
        ('"good food" OR "good staff"', "good food and good staff", {}, 2),
        ("good OR good_NEG", "good, but not good", {"negation": True}, 2),
    ],
)
def test_counts(rule, text, options, expected):
    assert count(Rule.parse(rule), text, **options) == expected


TERMS = ["a", "ab", "Ab", "a*", "ab*", "b", '"a b"', '"a b*"', '"b ab"', '"b a*"', '"a b ab"']


@given(
    st.lists(st.sampled_from(TERMS), min_size=1, max_size=5), st.lists(st.sampled_from(["a", "ab", "abc", "b", "bc"]))
)
def test_one_mention_counts_once_and_the_same_texts_match(terms, words):
    rule = Rule.parse(" OR ".join(terms))
    for term in terms:
        assert count(rule, term.strip('"').replace("*", "")) == 1
    text = " ".join(words)
    n_matched = sum(count(Rule.parse(term), text) for term in terms)
    assert min(n_matched, 1) <= count(rule, text) <= n_matched


def test_a_covered_term_changes_no_weight_prediction_or_explanation():
    plain, doubled = fit("anch*"), fit('Anchor OR "anchor filler1" OR anch*')
    assert doubled.model_.rules[0].weights == pytest.approx(plain.model_.rules[0].weights, rel=0.02)
    assert doubled.transform(TRAIN)[:, 0].tolist() == [1] * 4 + [0] * 4
    assert doubled.model_.explain("anchor filler1")["rules"][0]["count"] == 1


def test_sql_counts_as_the_model_does():
    duckdb = pytest.importorskip("duckdb")
    from gpboolean import export_model

    model = fit('scrap OR scrap* OR "scrap metal" OR levy', tokenizer="sql").model_
    texts = ["scrap metal", "scrap the levy", "nothing"]
    database = duckdb.connect()
    database.execute("CREATE TABLE texts AS SELECT unnest(?) AS text", [texts])
    statement = export_model(model, "sql", dialect="duckdb", table="texts")
    confidences = [
        row[0] for row in database.execute(f"SELECT confidence FROM ({statement.rstrip().rstrip(';')})").fetchall()
    ]
    assert model.transform(texts)[:, 0].tolist() == [1, 2, 0]
    assert confidences == pytest.approx(model.predict_proba(texts).max(axis=1))
