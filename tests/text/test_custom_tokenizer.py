"""A tokeniser of the user's own."""

import pickle
from itertools import pairwise

import pytest
from nltk.tokenize import RegexpTokenizer, TweetTokenizer, wordpunct_tokenize
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer

from gpboolean import ConceptClassifier, InputError, QueryClassifier, Rule, RuleClassifier, TermVectorizer, export_rules
from gpboolean.report.features import feature_report
from gpboolean.report.terminal import show
from tests.samples import tickets

TEXTS = ["Good film, good FUN :-)", "A dull film... not good", "", "Ça va? 很好 very good"]


def tagged(text):
    return [f"{word}/{'LONG' if len(word) > 4 else 'SHORT'}" for word in text.split()]


def dependencies(text):
    return [f"next({first}, {second})" for first, second in pairwise(text.split())]


@pytest.mark.parametrize(
    "tokenizer", [tagged, dependencies, str.split, wordpunct_tokenize, TweetTokenizer(), RegexpTokenizer(r"\w+")]
)
def test_the_columns_are_the_tokens_also_after_pickling_and_cloning(tokenizer):
    tokenize = getattr(tokenizer, "tokenize", tokenizer)
    plain = CountVectorizer(analyzer=lambda text: ["_".join(token.split()) for token in tokenize(text)], binary=True)
    expected = plain.fit_transform(TEXTS).toarray().tolist()
    fitted = TermVectorizer(tokenizer=tokenizer, min_df=1).fit(TEXTS)
    assert [term.text for term in fitted.terms_] == plain.get_feature_names_out().tolist()
    assert [Rule.parse(name).term for name in fitted.get_feature_names_out()] == fitted.terms_
    for vectorizer in (fitted, pickle.loads(pickle.dumps(fitted)), clone(fitted).fit(TEXTS)):
        assert vectorizer.transform(TEXTS).toarray().tolist() == expected


def test_phrases_stop_words_and_bans_are_over_the_tokens():
    options = {"max_phrase": 2, "min_df": 1, "stop_words": ["a/SHORT"], "banned": ["bad/SHORT"]}
    vectorizer = TermVectorizer(tokenizer=tagged, **options).fit(["a superb bad"])
    assert [term.text for term in vectorizer.terms_] == ["superb/LONG", "a/SHORT superb/LONG"]


@pytest.mark.parametrize(
    "classifier",
    [
        RuleClassifier(generations=2),
        RuleClassifier(search="paper", n_rules=6, generations=3, with_words=True),
        QueryClassifier(generations=2),
        ConceptClassifier(vectors="corpus"),
    ],
)
def test_a_classifier_works_and_pickles_but_is_not_saved_or_exported(classifier, tmp_path, capsys):
    texts, labels = tickets()
    classifier = clone(classifier).set_params(tokenizer=tagged, random_state=0).fit(texts, labels)
    assert pickle.loads(pickle.dumps(classifier)).score(texts, labels) > 0.9
    terms = [term for text in texts[:6] for rule in classifier.explain(text)["rules"] for term in rule["terms"]]
    assert terms
    assert all(term["spans"] == [] for term in terms)
    show(feature_report(classifier.model_))
    assert "tagged tokenizer" in capsys.readouterr().out
    with pytest.raises(InputError, match="cannot hold your tokenizer, tagged.*pickle"):
        classifier.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())
    with pytest.raises(InputError, match="your tokenizer, tagged"):
        export_rules(classifier.model_, "postgres")


def test_tokens_that_are_in_the_text_are_pointed_at():
    classifier = RuleClassifier(rules=["Good"], tokenizer=wordpunct_tokenize).fit(["Good!", "bad"] * 5, [1, 0] * 5)
    assert classifier.explain("good, or Good?")["rules"][0]["terms"][0]["spans"] == [[9, 13]]


@pytest.mark.parametrize(
    ("tokenizer", "message"),
    [
        (str.lower, "must return a list of strings"),
        (lambda text: [(word, "NN") for word in text.split()], "not a string.*good/JJ"),
        (TweetTokenizer, "must be a name, a function"),
        (None, "must be a name, a function"),
    ],
)
def test_a_wrong_tokenizer_is_refused(tokenizer, message):
    with pytest.raises(InputError, match=message):
        TermVectorizer(tokenizer=tokenizer, min_df=1).fit(TEXTS)
