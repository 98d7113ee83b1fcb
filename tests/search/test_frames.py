"""The transformers under scikit-learn's `set_output`, and the names of their features."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.pipeline import make_pipeline, make_union

from gpboolean import (
    BooleanTransformer,
    BoostedTransformer,
    ConceptClassifier,
    QueryClassifier,
    Rule,
    RuleClassifier,
    TermVectorizer,
)
from tests.samples import planted, tickets
from tests.search.synonyms import Synonyms, reviews

# scikit-learn warns where a step gains or loses its column names, or makes a sparse frame dense.
pytestmark = pytest.mark.filterwarnings("error:.*(feature names|sparse columns)")

TEXTS, LABELS = reviews(200)
ROWS = np.arange(len(TEXTS))
INDEXES = {"shuffled": np.random.default_rng(0).permutation(ROWS), "text": ROWS.astype(str), "repeated": ROWS % 7}


def paper(**options):
    defaults = {"n_components": 4, "population_size": 200, "generations": 5, "random_state": 0}
    return BooleanTransformer(**defaults | options)


def boosted():
    return BoostedTransformer(n_components=4, mixed_documents=0, validation_documents=0, random_state=0)


def after_terms(*steps):
    return make_pipeline(TermVectorizer(max_phrase=2, prefixes=True), *steps)


def beside_row_numbers(text_step):
    return make_column_transformer((text_step, "text"), ("passthrough", ["row"]), verbose_feature_names_out=False)


def assert_same_features(frame, plain, table):
    """Check a frame against the array and the names that an unfitted transformer gives by default."""
    np.testing.assert_allclose(frame.to_numpy(), plain.fit_transform(table, LABELS), atol=1e-3)
    assert list(frame.columns) == plain.get_feature_names_out().tolist()


TEXT_STEPS = {
    "paper": after_terms(paper()),
    "boosted": after_terms(boosted()),
    "union": after_terms(make_union(paper(), boosted())),
    "concepts": ConceptClassifier(vectors=Synonyms(), n_rules=4, generations=0, random_state=0),
}


@pytest.mark.parametrize("is_global", [False, True], ids=["set_output", "set_config"])
@pytest.mark.parametrize("container", ["pandas", "polars"])
@pytest.mark.parametrize("step", TEXT_STEPS)
def test_each_row_keeps_its_own_named_features(step, container, is_global):
    columns = {"text": TEXTS, "row": ROWS}
    table = pd.DataFrame(columns, INDEXES["shuffled"]) if container == "pandas" else pl.DataFrame(columns)
    plain = beside_row_numbers(TEXT_STEPS[step])
    framed = clone(clone(plain).set_output(transform=None if is_global else container))
    with config_context(transform_output=container if is_global else "default"):
        frame = framed.fit_transform(table, LABELS)
        assert pickle.loads(pickle.dumps(framed)).transform(table[50:]).equals(frame[50:])
    assert type(frame) is type(table)
    assert_same_features(frame, plain, table)


@pytest.mark.parametrize("index", INDEXES)
@pytest.mark.parametrize("configured", [slice(None), slice(1, None)], ids=["both steps", "last step"])
def test_a_pipeline_keeps_the_index_and_names_its_columns_by_rules(index, configured):
    texts = pd.Series(TEXTS, INDEXES[index])
    pipeline = after_terms(paper())
    pipeline[configured].set_output(transform="pandas")
    frame = pipeline.fit_transform(texts, LABELS)
    assert frame.index.equals(texts.index)
    assert_same_features(frame, after_terms(paper()), texts)
    assert list(frame.columns) == [str(rule) for rule in pipeline[1].rules_over(pipeline[0].terms_)]
    assert pipeline.transform(TEXTS[:3]).index.tolist() == [0, 1, 2]


def test_a_pipeline_can_be_asked_for_frames_after_its_fit():
    texts = pd.Series(TEXTS, INDEXES["shuffled"])
    pipeline = after_terms(paper()).fit(texts, LABELS)
    assert all(term.text[1:].isdigit() for rule in pipeline[1].get_rules() for term in rule.terms)
    with config_context(transform_output="pandas"):
        frame = pipeline.transform(texts)
    assert frame.index.equals(texts.index)
    assert_same_features(frame, after_terms(paper()), texts)


@pytest.mark.parametrize("steps", [[], [SelectKBest(chi2, k=20)], [TruncatedSVD(2, random_state=0)]])
def test_other_libraries_steps_get_the_index_too(steps):
    table = pd.DataFrame({"text": TEXTS, "row": ROWS}, INDEXES["shuffled"])
    plain = beside_row_numbers(after_terms(*steps)).set_params(sparse_threshold=0)
    assert_same_features(clone(plain).set_output(transform="pandas").fit_transform(table, LABELS), plain, table)


def test_a_matrix_made_from_the_vectorizers_has_lost_its_labels():
    matrix = TermVectorizer().fit_transform(pd.Series(TEXTS, INDEXES["text"]))
    frame = paper().set_output(transform="pandas").fit_transform(matrix[:, ::-1][:100], LABELS[:100])
    assert frame.index.tolist() == list(range(100))
    assert all(term.text[1:].isdigit() for name in frame.columns for term in Rule.parse(name).terms)


@pytest.mark.parametrize("container", ["pandas", "polars"])
def test_a_wide_matrix_is_never_dense(container):
    texts = [f"w{row % 2000} {'odd' if row % 2 else 'even'}" for row in range(20_000)]
    pipeline = make_pipeline(TermVectorizer(), paper()).set_output(transform=container)
    pipeline.fit(texts, np.arange(len(texts)) % 2)
    tracemalloc.start()
    terms = pipeline[0].transform(texts)
    frame = pipeline[1].transform(terms)
    first = pipeline[1][0].execute(terms)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < terms.shape[0] * terms.shape[1] / 2
    np.testing.assert_array_equal(first, frame.to_numpy()[:, 0])


@pytest.mark.parametrize("container", ["pandas", "polars"])
@pytest.mark.parametrize(
    "classifier",
    [RuleClassifier(n_rules=3, with_words=True), RuleClassifier(n_rules=3, search="paper"), QueryClassifier()],
    ids=["boosted", "paper", "query"],
)
def test_the_global_setting_leaves_classifiers_and_the_vectorizer_alone(classifier, container):
    texts, labels = tickets(90)
    classifier = clone(classifier).set_params(random_state=0)
    with config_context(transform_output=container):
        assert sparse.issparse(TermVectorizer().fit_transform(pd.Series(texts)))
        rules = clone(classifier).fit(texts, labels).rules_
    assert rules == classifier.fit(texts, labels).rules_


@pytest.fixture(scope="module")
def three_columns():
    """A transformer whose rules use all of three columns, with its input."""
    matrix, y = planted(words=3)
    return paper().fit(matrix, y), matrix


@pytest.mark.parametrize(
    "names",
    [
        [" th", "th ", "th"],
        ["a", "(a)", '"a"'],
        ["a b", '"a b"', "“a b”"],
        [".", '"."', '"""."""'],
        ["", " ", "\n"],
        ["TRUE", "FALSE", "NOT a"],
        ["a OR b", "a", "b"],
        ["a*", "a* ", "<url>"],
    ],
    ids=repr,
)
def test_odd_names_stay_as_they_are_and_apart(three_columns, names):
    transformer, matrix = three_columns
    for rule, values in zip(transformer.get_rules(names), transformer.transform(matrix).T, strict=True):
        np.testing.assert_array_equal(rule.evaluate(lambda term: matrix[:, names.index(term.text)]), values)
    assert len(set(transformer.get_feature_names_out(names))) == len(transformer)


def test_columns_of_the_same_name_do_not_cancel(three_columns):
    transformer, _ = three_columns
    apart = transformer.get_feature_names_out(["x", "y", "z"])
    assert transformer.get_feature_names_out(["x", "x", "z"]).tolist() == [name.replace("y", "x") for name in apart]


@pytest.mark.parametrize("options", [{}, {"tokenizer": "tweet"}, {"tokenizer": "treebank", "negation": True}], ids=str)
def test_the_vectorizers_names_are_read_back_as_its_terms(options):
    odd = """ “b” "c" TRUE AND not good :-) (x) * a* <url> http://a.b 12 "" 'tis 你好 e.g. #tag"""
    pipeline = after_terms(paper())
    pipeline[0].set_params(**options)
    pipeline.fit([text + odd for text in TEXTS], LABELS)
    assert pipeline[1].get_rules(pipeline[0].get_feature_names_out()) == pipeline[1].rules_over(pipeline[0].terms_)


def test_names_that_are_terms_are_read_as_terms(three_columns):
    transformer, _ = three_columns
    terms = {term for rule in transformer.get_rules(["refund*", "waste of", "<url>"]) for term in rule.terms}
    assert terms == set(Rule.parse('refund* OR "waste of" OR <url>').terms)


def test_character_ngrams_name_features_that_give_their_values():
    vectorizer = CountVectorizer(analyzer="char_wb", ngram_range=(3, 3))
    pipeline = make_pipeline(vectorizer, paper(n_components=10)).fit(TEXTS, LABELS)
    present = vectorizer.transform(TEXTS).toarray() > 0
    for name, values in zip(pipeline.get_feature_names_out(), pipeline.transform(TEXTS).T, strict=True):
        outputs = Rule.parse(name).evaluate(lambda term: present[:, vectorizer.vocabulary_[term.text]])
        np.testing.assert_array_equal(outputs, values)
