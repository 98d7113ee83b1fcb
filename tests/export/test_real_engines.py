"""Queries must select the same documents on the real engines as their rules do here.

These tests share one file so that each server starts once, however the files are spread over processes.
"""

import random

import pytest

from gpboolean import InputError, Rule, RuleClassifier, TermVectorizer, export_rules, read_corpus
from gpboolean.export.targets import get_engine
from gpboolean.export.translator import expressible
from gpboolean.rules.term import Term, TermKind
from gpboolean.text.analyzer import Analyzer
from tests.export.models import chain, ladder, model_of, random_rule, selected
from tests.export.real.base import Rejected

pytestmark = pytest.mark.filterwarnings("ignore::gpboolean.Notice")

_WORDS = r"""
AND OR NOT XOR NEAR TO TRUE near(a,b) the a text text:a other:a don't DON’T 'tis o'clock say"so" back\slash a\ a* *:*
well-made well made -5 +5 3.5 1,000 10/10 1e5 1.2.3 e.g. U.S.A. snake_case _x c++ a&b a|b !a <-> a:* (a) [a] {a} ^a a~2
/usr/bin ../up www.example.com/it's?q=(1)&r=a:b*! me@example.com <b>bold</b> &amp; <!--hidden--> '); café CAFÉ cafe
naïve İstanbul ΟΔΟΣ Straße хорошо שלום צה"ל مرحبا अच्छी 很好吃 好 カタカナ ひらがな
ดีมาก 한국어 👍 👍🏽 ★ ❤️ 🇫🇷 #️⃣ 🤔 ｆｕｌｌ
"""
AWKWARD = _WORDS.split() + [
    "cafe\u0301",
    "soft\u00adhyphen",
    "oui\u202f!",
    "\x1b[31mred",
    "over\u202eride",
    "iso\u2066late",
]


@pytest.fixture(scope="module")
def reviews():
    return read_corpus("movie-reviews")


def awkward_texts(count, longest):
    generator = random.Random(0)
    return ["", "?!"] + [" ".join(generator.choices(AWKWARD, k=generator.randint(1, longest))) for _ in range(count)]


def assert_agrees(index, engine, model, texts, **options):
    index.fill(texts)
    exported = export_rules(model, engine, **options)
    found = index.search([entry.query for entry in exported])
    for entry, theirs, ours in zip(exported, found, selected(model, texts), strict=True):
        assert theirs == ours, entry


def test_awkward_text_has_the_same_tokens(index, engine):
    generator = random.Random(0)
    bits = [*"aabeZ1129 ..--//_@:~+&;<>'\",#=é好\u0301\n", "com", "www.", "http://", "<b>", "<!--", "-->", "&amp;"]
    texts = awkward_texts(200, 10) + ["".join(generator.choices(bits, k=generator.randint(1, 12))) for _ in range(3000)]
    texts += ["x" * length + " y" for length in (255, 256, 600, 2046, 2047)] + ["a<script>b</script>c<style>d"]
    for text, tokens in zip(texts, index.tokens(texts), strict=True):
        assert Analyzer(engine).tokens(text) == tokens, text


def test_reviews_have_the_same_tokens(index, engine, reviews):
    texts = list(reviews.texts)[::20]
    assert list(map(Analyzer(engine).tokens, texts)) == index.tokens(texts)


def test_a_model_learned_on_the_reviews(index, engine, reviews):
    texts, labels = list(reviews.texts), list(reviews.labels)
    classifier = RuleClassifier(tokenizer=engine, n_rules=6, random_state=0).fit(texts[::8], labels[::8])
    assert sum(0 < len(found) < len(texts) for found in selected(classifier.model_, texts)) >= 2
    assert_agrees(index, engine, classifier.model_, texts)


def test_every_term_of_the_vocabulary_is_matched_exactly(index, engine):
    texts = awkward_texts(150, 4) + ["nearby nearly nearest"] * 2
    terms = TermVectorizer(tokenizer=engine, max_phrase=2, prefixes=True, min_df=2).fit(texts).terms_
    assert len(terms) > 90 and Term("near", TermKind.PREFIX) in terms
    assert_agrees(index, engine, model_of(map(Rule, terms), engine), texts)


@pytest.mark.parametrize("with_field", [False, True])
def test_random_rules_with_awkward_terms(index, engine, with_field):
    generator, texts = random.Random(with_field), awkward_texts(300, 40)
    terms = [Term(word, kind) for word in AWKWARD for kind in (TermKind.WORDS, TermKind.PREFIX)]
    terms += [Term(" ".join(text.split()[:2])) for text in texts[2:40]]
    terms += [Term(" ".join(text.split()[:2])[:-1] or "a", TermKind.PREFIX) for text in texts[2:80]]
    terms = [term for term in terms if expressible(Rule(term), engine)]
    rules = [*map(Rule, terms), *(random_rule(generator, terms, generator.randint(2, 12)) for _ in range(150))]
    rules = [rule if expressible(rule, engine) else ~rule for rule in rules]
    assert len(terms) > 150
    field = "text" if with_field and not get_engine(engine).why_no_field else None
    assert_agrees(index, engine, model_of(rules, engine), texts, field=field)


def test_a_phrase_that_ends_in_a_prefix_finds_every_ending(index, engine):
    rules = ['"forced swim*"', '"the forced swim*" OR test', 'forced AND NOT "forced swim*"']
    if not get_engine(engine).has_prefix_phrases:
        with pytest.raises(InputError, match="write out its forms"):
            export_rules(rules[0], engine)
        return
    texts = ["the forced swimming test", "forced to swim", "swim forced", "enforced swim", "forced swim", "forced"]
    texts += [f"forced swim{number}" for number in range(1500)]
    assert_agrees(index, engine, model_of(rules, engine), texts)


def test_constants_and_lone_negations(index, engine):
    rules = ["FALSE", "a AND FALSE", "a AND TRUE", "a OR FALSE", "a XOR a", "TRUE XOR NOT a", "NOT NOT a"]
    if get_engine(engine).matches_empty:
        rules += ["TRUE", "NOT a", "a OR NOT b", "NOT a AND NOT b", "NOT (a AND b)", 'NOT "a b"', "NOT a*"]
    assert_agrees(index, engine, model_of(rules, engine), ["", "a", "b", "a b", "b a", "ab"])


def test_the_largest_and_deepest_queries_run(index, engine):
    facts, generator = get_engine(engine), random.Random(0)
    words = [f"w{number}" for number in range(101)]
    texts = [" ".join(generator.sample(words, generator.randint(0, 101))) for _ in range(60)]
    rules = [chain("XOR", int(facts.max_terms**0.5)), chain("OR", facts.max_terms), ladder(facts.max_depth)]
    if facts.matches_empty:
        rules += [~chain("OR", facts.max_terms - 1), ~ladder(facts.max_depth - 1)]
    assert_agrees(index, engine, model_of(rules, engine), texts, field=None if facts.why_no_field else "text")


def test_a_stem_finds_each_of_its_training_words(index, engine):
    texts = ["bored", "boring plot", "bores plots", "the plot bored", "border", "plot", "a film's plot", "films"]
    vectorizer = TermVectorizer(stem="english", min_df=1).fit(texts)
    rules = ["boring", '"boring plot"', "plot AND NOT bored", "film XOR plots", "bor*"]
    assert_agrees(index, engine, model_of(rules, vectorizer.analyzer_, word_forms=vectorizer.forms_), texts)


def test_the_set_up_matches_what_queries_assume(index, engine):
    index.fill(["a b", "a", "b"])
    if not get_engine(engine).why_no_field:
        assert index.search([export_rules("a", engine, field="other")[0].query]) == [set()]
    if engine == "lucene":
        queries = [export_rules(rule, engine)[0].query for rule in ("a OR b", "a XOR b", "NOT a")]
        assert index.search(queries, default_operator="AND") == [{0, 1, 2}, {1, 2}, {2}]
        assert (
            index.search([export_rules("a*", engine, field=name)[0].query for name in ("x y:(", "OR")]) == [set()] * 2
        )
    with pytest.raises(Rejected):
        index.search([{"unknown": {}} if engine == "elasticsearch" else "("])
