import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpboolean import InputError, Rule
from gpboolean.rules.rule import FALSE, MAX_DEPTH, MAX_SIZE, TRUE, Operator
from gpboolean.rules.term import SHAPES, Term, TermKind

AWKWARD = st.one_of(
    st.text(min_size=1).filter(str.strip),
    st.text('a *\\"', min_size=1).filter(str.strip),
    st.sampled_from(["AND", "TRUE", "(", '"', "*", "a*", "<url>", "“a”"]),
)
ANY_TERM = st.builds(Term, AWKWARD, st.sampled_from([TermKind.WORDS, TermKind.PREFIX])) | st.builds(
    Term, st.sampled_from(SHAPES), st.just(TermKind.SHAPE)
)
FEW_TERMS = [Term(letter) for letter in "abcd"]


def rules(terms):
    operators = st.sampled_from([Operator.AND, Operator.OR, Operator.XOR])
    return st.recursive(
        st.builds(Rule, terms) | st.sampled_from([TRUE, FALSE]),
        lambda inner: (
            st.builds(Rule.join, operators, st.lists(inner, min_size=2, max_size=4)) | inner.map(lambda r: ~r)
        ),
        max_leaves=14,
    )


def truth_table(rule):
    cases = itertools.product([False, True], repeat=len(FEW_TERMS))
    return [rule.evaluate(dict(zip(FEW_TERMS, case, strict=True)).get) for case in cases]


@given(rules(ANY_TERM))
def test_printed_rule_reads_back(rule):
    assert Rule.parse(str(rule)) == rule


@given(rules(st.sampled_from(FEW_TERMS)))
def test_simplify_keeps_the_truth_table_and_never_grows(rule):
    simple = rule.simplify()
    assert truth_table(simple) == truth_table(rule)
    assert simple.size <= rule.size
    assert simple.simplify() == simple


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("a OR b XOR c AND NOT d", "a OR (b XOR (c AND NOT d))"),
        ("(AND best (XOR thrilling subtle))", "best AND (thrilling XOR subtle)"),
        ("(NAND a (NOT b))", "NOT (a AND NOT b)"),
        ('antidep* AND NOT <url> AND "waste of"', 'antidep* AND NOT <url> AND "waste of"'),
        ("“waste of” OR ?", '"waste of" OR "?"'),
        ('"AND" OR "say ""hi"""', '"AND" OR "say ""hi"""'),
    ],
)
def test_printing(text, printed):
    assert str(Rule.parse(text)) == printed


@pytest.mark.parametrize(
    ("text", "simple"),
    [
        ("a XOR b XOR a", "b"),
        ("a AND (a OR b)", "a"),
        ("a AND (a XOR b)", "a AND NOT b"),
        ("NOT NOT a OR a", "a"),
        ("a AND NOT a", "FALSE"),
    ],
)
def test_simplify(text, simple):
    assert str(Rule.parse(text).simplify()) == simple


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a and b", "upper case"),
        ("a b", "operator is missing"),
        ("a NOT b", "AND NOT"),
        ("(a OR b", "closing parenthesis"),
        ("a OR b)", "closes nothing"),
        ("a OR", "term is missing"),
        ('"a', "never closed"),
        ("a*b", "star"),
        ("*ing", "star"),
        ("<url>*", "star"),
        ("<uri>", "Did you mean '<url>'"),
        pytest.param("(" * 50_000 + "a", f"{MAX_DEPTH} levels", id="parentheses"),
        pytest.param("NOT " * 50_000 + "a", f"{MAX_DEPTH} levels", id="negations"),
        pytest.param(" OR ".join(["a"] * (MAX_SIZE + 1)), "10,000 terms", id="size"),
    ],
)
def test_faults_are_named(text, cause):
    with pytest.raises(InputError, match=cause):
        Rule.parse(text)


@pytest.mark.parametrize(
    "text", ['"forced swim*"', '"forced swim"*', "“forced swim*”", "“forced swim”*", '"forced swim* "']
)
def test_a_phrase_may_end_in_a_prefix(text):
    rule = Rule.parse(text)
    assert rule.term == Term("forced swim", TermKind.PREFIX)
    assert str(rule) == '"forced swim*"'


@pytest.mark.parametrize(("text", "literal"), [('"*"', "*"), ('"* * *"', "* * *"), (r'"5\*"', "5*"), (r'"\*"', "*")])
def test_a_star_is_literal_with_no_word_or_after_a_backslash(text, literal):
    assert Rule.parse(text).term == Term(literal)


@pytest.mark.parametrize("phrase", ["*a b", "wom*n", "a * b", "a *", "a**"])
def test_any_other_star_in_quotes_is_literal_with_a_notice(phrase):
    with pytest.warns(UserWarning, match="a wildcard can only end a word"):
        assert Rule.parse(f'"{phrase}"').term == Term(phrase)


def test_the_deepest_rule_can_be_handled():
    rule = Rule(Term("a"))
    for level in range(MAX_DEPTH):
        rule = Rule.join([Operator.AND, Operator.OR][level % 2], [Rule(Term(f"w{level}")), rule])
    assert Rule.parse(str(rule)).simplify() == rule


@pytest.mark.filterwarnings("ignore:.*a star stands for itself")
def test_fuzzed_text_is_a_rule_or_a_refusal():
    pieces = ["a", "b*", "(", ")", '"', '""', "*", " ", " ", "AND", "OR", "XOR", "NOT", "NAND", "<url>", "<", "“", "”"]
    generator, read = random.Random(0), 0
    for _ in range(20_000):
        try:
            rule = Rule.parse(generator.choice(["", " "]).join(generator.choices(pieces, k=generator.randint(1, 9))))
        except InputError:
            continue
        read += 1
        assert Rule.parse(str(rule)) == rule
    assert read > 500
