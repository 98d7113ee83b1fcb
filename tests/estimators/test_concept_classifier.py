"""`ConceptClassifier`, on texts whose concepts are known."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import gpboolean
from gpboolean import ConceptClassifier
from gpboolean.utils.errors import InputError, NothingFoundError
from tests.samples import FILLER
from tests.search.synonyms import GROUP_OF, GROUPS, UNSEEN, Synonyms, reviews, with_negations, with_unseen

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TEXTS, LABELS = reviews()
NEW_TEXTS, NEW_LABELS = reviews(seed=9)


def classifier(**parameters):
    return ConceptClassifier(**{"vectors": Synonyms(), "random_state": 0} | parameters)


def terms_of(model):
    return {term.text for entry in model.rules for term in entry.rule.terms}


def concepts_of(fitted):
    return [(entry.name, str(entry.rule), entry.weights) for entry in fitted.model_.rules]


@pytest.fixture(scope="module")
def fitted():
    return classifier().fit(TEXTS, LABELS)


@pytest.mark.parametrize("labels", [("neg", "pos"), tuple(GROUPS)])
def test_planted_groups_come_back_as_separate_named_concepts(labels):
    model = classifier(n_rules=2 * len(labels)).fit(*reviews(900, labels=labels)).model_
    for label in labels:
        for group in GROUPS[label]:
            [entry] = [entry for entry in model.rules if model.transform(group)[:, model.rules.index(entry)].any()]
            assert {term.text for term in entry.rule.terms} & set(GROUP_OF) == set(group)
            assert entry.name in group
            assert entry.label == label
            assert entry.evidence.interval[0] > entry.evidence.base_rate


def test_concepts_have_distinct_names_and_favour_their_labels(fitted):
    rules = fitted.model_.rules
    assert len({entry.name for entry in rules}) == len(rules)
    assert all(entry.weight > 0 and not entry.unlabelled_terms for entry in rules)
    assert fitted.model_.vectors == "Synonyms"
    assert fitted.score(NEW_TEXTS, NEW_LABELS) > 0.88


def test_each_further_synonym_counts_and_a_repeat_does_not():
    fitted = classifier(n_rules=4).fit(TEXTS, LABELS)
    texts = ["funny", "funny funny", "funny witty", "funny witty comic"]
    assert fitted.transform(texts).sum(axis=1).tolist() == [1, 1, 2, 3]
    once, repeated, twice, thrice = fitted.predict_proba(texts)[:, 1]
    assert once == repeated < twice < thrice


@pytest.mark.parametrize("stem", [None, "english"])
def test_a_phrase_that_undoes_a_word_votes_for_the_other_label(stem):
    fitted = classifier(stem=stem).fit(*with_negations())
    assert fitted.predict(["funny", "not funny"]).tolist() == ["pos", "neg"]


@pytest.mark.parametrize(("n_rules", "max_terms"), [(1, 40), (3, 1), (4, 2), (4, 4)])
def test_the_limits_hold(n_rules, max_terms):
    rules = classifier(n_rules=n_rules, max_terms=max_terms).fit(*with_negations()).model_.rules
    assert 1 <= len(rules) <= n_rules
    assert max(len(entry.rule.branches) for entry in rules) <= max_terms


def test_unlabelled_texts_do_not_scatter_the_concepts():
    """They hold no new word here, and no evidence for more concepts."""
    alone = classifier().fit(TEXTS[:100], LABELS[:100])
    helped = classifier().fit(TEXTS[:100], LABELS[:100], unlabelled=reviews(6000, seed=5)[0])
    assert len(helped.model_.rules) <= 2 * len(alone.model_.rules)


def test_a_word_of_unlabelled_texts_is_found_and_marked():
    model = classifier(n_rules=4).fit(TEXTS, LABELS, unlabelled=iter(with_unseen(400))).model_
    [entry] = [entry for entry in model.rules if UNSEEN in str(entry.rule)]
    assert "dull" in str(entry.rule)
    assert UNSEEN in map(str, entry.unlabelled_terms)
    assert "dull" not in map(str, entry.unlabelled_terms)
    assert model.training.unlabelled == 400


@pytest.mark.parametrize("unlabelled", [[], with_unseen(2000)], ids=["alone", "unlabelled"])
def test_random_labels_give_few_concepts(unlabelled):
    counts = []
    for seed in range(5):
        labels = np.random.default_rng(seed).permutation(LABELS)
        try:
            counts.append(len(classifier().fit(TEXTS, labels, unlabelled=unlabelled).model_.rules))
        except NothingFoundError:
            counts.append(0)
    assert max(counts) <= 1


@pytest.mark.parametrize("vectors", [Synonyms(), "corpus"], ids=["object", "corpus"])
def test_a_seed_gives_one_model_with_any_workers(vectors):
    one, two = (classifier(vectors=vectors, n_jobs=n_jobs).fit(TEXTS, LABELS) for n_jobs in (1, 2))
    assert concepts_of(one) == concepts_of(two)


def test_a_time_limit_gives_the_best_so_far(fitted):
    with pytest.warns(gpboolean.Notice, match="no time left"):
        hurried = classifier(time_limit=1e-9, n_rules=4, holdout=True).fit(TEXTS, LABELS)
    assert hurried.model_.training.cut_short
    assert not fitted.model_.training.cut_short
    assert len(hurried.model_.rules) <= 4
    assert hurried.score(NEW_TEXTS, NEW_LABELS) > 0.8


def test_a_target_alone_gets_concepts():
    model = classifier(target="query").fit(*reviews(labels=tuple(GROUPS))).model_
    assert {entry.label for entry in model.rules} == {"query"}
    assert model.predict(["who why price fee", "dull funny"]).tolist()[0] == "query"


def test_balanced_classes_raise_the_small_ones_recall():
    rows = [row for row, label in enumerate(LABELS) if label == "neg" or row < 80]
    texts, labels = np.array(TEXTS)[rows].tolist(), np.array(LABELS)[rows].tolist()
    plain, balanced = (classifier(class_weight=weight).fit(texts, labels) for weight in (None, "balanced"))
    assert (balanced.predict(NEW_TEXTS) == "pos").mean() > (plain.predict(NEW_TEXTS) == "pos").mean()


def test_texts_of_no_weight_teach_nothing():
    texts = TEXTS + ["funny witty zebra"] * 600
    fitted = classifier().fit(texts, LABELS + ["neg"] * 600, sample_weight=[1] * 600 + [0] * 600)
    assert "zebra" not in terms_of(fitted.model_)
    assert fitted.predict(["funny witty"]) == ["pos"]
    assert fitted.score(NEW_TEXTS, NEW_LABELS) > 0.88


@pytest.mark.parametrize("n_groups", [2, 30])
def test_groups_and_a_holdout(n_groups):
    fitted = classifier(holdout=n_groups > 2).fit(TEXTS, LABELS, groups=np.arange(600) // 2 % n_groups)
    assert fitted.score(NEW_TEXTS, NEW_LABELS) > 0.88


@pytest.mark.parametrize("vectors", [Synonyms(), "corpus"], ids=["object", "corpus"])
@pytest.mark.parametrize(
    "parameters",
    [{"stem": "english"}, {"negation": True}, {"stop_words": "english"}, {"tokenizer": "fts5"}, {"generations": 0}],
    ids=lambda parameters: next(iter(parameters)),
)
def test_other_ways_to_read_the_texts(vectors, parameters):
    fitted = classifier(vectors=vectors, **parameters).fit(*with_negations(600))
    assert fitted.score(*with_negations(600)) > 0.72


@pytest.mark.parametrize("parameter", ["stop_words", "banned"])
def test_a_forbidden_word_is_in_no_concept_and_no_name(parameter):
    model = classifier(**{parameter: ["boring", "funny"]}).fit(TEXTS, LABELS).model_
    assert "dull" in terms_of(model)
    assert not {"boring", "funny"} & terms_of(model)
    assert not any("boring" in entry.name or "funny" in entry.name for entry in model.rules)


def test_chinese():
    random = np.random.default_rng(0)
    cues = {"好": ["美味", "新鲜", "迅速"], "差": ["难吃", "太慢", "很咸"]}
    labels = list(cues) * 100
    filler = ["米饭", "今天", "外卖", "我们", "中午"]
    texts = ["".join(random.permutation([random.choice(cues[y]), *random.choice(filler, 3)])) for y in labels]
    fitted = classifier(vectors="corpus").fit(texts, labels)
    assert fitted.predict(["今天美味", "外卖太慢"]).tolist() == ["好", "差"]


TINY = {
    "two": (["good", "bad"], "ab"),
    "three": (["good film", "bad film", "good"], "aba"),
    "ten": (["good fine film", "bad dull film"] * 5, "ab" * 5),
    "all classes of one": (["one", "two", "three", "four"], "abcd"),
    "a class of one": (TEXTS[:40] + ["odd"], LABELS[:40] + ["odd"]),
    "one class": (TEXTS[:6], "a" * 6),
    "empty": ([""] * 6, "ab" * 3),
    "one class empty": (["", "good"] * 20, "ab" * 20),
    "identical": (["the same text"] * 10, "ab" * 5),
    "one word": (["same"] * 10, "ab" * 5),
    "punctuation": (["!!!", "?"] * 20, "ab" * 20),
    "numbers": ([str(number * 37) for number in range(40)], "ab" * 20),
    "shapes alone": ([text for n in range(150) for text in (f"{1000 + n}", f"u{n}@example.org")], "ab" * 150),
    "long": ([" ".join(FILLER * 100 + [cue]) for cue in ["good", "bad"] * 5], "ab" * 5),
}


@pytest.mark.parametrize("vectors", [Synonyms(), "corpus"], ids=["object", "corpus"])
@pytest.mark.parametrize("name", TINY)
def test_odd_data_gives_a_model_or_a_clear_error(name, vectors):
    texts, labels = TINY[name]
    try:
        fitted = classifier(vectors=vectors).fit(texts, list(labels))
    except InputError:
        return
    assert np.isfinite(fitted.predict_proba([*texts, ""])).all()


def test_only_unlabelled_texts_have_words():
    assert not classifier().fit([""] * 10, list("ab" * 5), unlabelled=TEXTS[:50]).model_.voters


def test_a_word_is_found_even_if_it_alone_makes_its_texts_longer():
    texts = [f"order {word} {cue}" for word in FILLER for cue in ("", "cancelled")]
    fitted = classifier(max_phrase=1).fit(texts, ["kept", "gone"] * len(FILLER))
    assert "cancelled" in terms_of(fitted.model_)


@pytest.mark.parametrize("count", [10, 40])
def test_a_few_clean_examples_are_enough(count):
    fitted = classifier(vectors="corpus").fit(["good film", "bad film"] * (count // 2), list("ab" * (count // 2)))
    assert fitted.predict(["good", "bad"]).tolist() == ["a", "b"]


@pytest.mark.parametrize(
    "parameters",
    [{"n_rules": 0}, {"max_terms": 0}, {"generations": -1}, {"other_terms": -1}, {"vectors": 3}, {"time_limit": -1}],
)
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        classifier(**parameters).fit(TEXTS, LABELS)


def test_one_string_is_not_a_list_of_unlabelled_texts():
    with pytest.raises(InputError, match="unlabelled"):
        classifier().fit(TEXTS, LABELS, unlabelled="texts.txt")


def test_clone_pickle_and_save(fitted, tmp_path):
    assert concepts_of(clone(fitted).fit(TEXTS, LABELS)) == concepts_of(fitted)
    fitted.model_.save(tmp_path / "model.json")
    loaded = gpboolean.load(tmp_path / "model.json")
    assert [entry.name for entry in loaded.rules] == fitted.get_feature_names_out().tolist()
    for copy in (loaded, pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_allclose(copy.predict_proba(NEW_TEXTS), fitted.predict_proba(NEW_TEXTS))


def test_it_is_a_transformer_with_named_columns():
    pipeline = make_pipeline(classifier(), LogisticRegression()).set_output(transform="pandas").fit(TEXTS, LABELS)
    assert pipeline.score(NEW_TEXTS, NEW_LABELS) > 0.88
    assert list(pipeline[0].transform(NEW_TEXTS).columns) == [entry.name for entry in pipeline[0].model_.rules]
    assert pipeline[0].predict(["funny witty"]) == ["pos"]


def test_without_coherence_ideas_of_one_weight_run_together():
    def most_terms(coherence):
        model = classifier(n_rules=4, coherence=coherence).fit(TEXTS, LABELS).model_
        return max(entry.rule.size for entry in model.rules)

    assert most_terms(0) > most_terms(4)


def test_a_handle_is_no_term_in_any_letter_case():
    texts, labels = reviews()
    texts = [f"@Big_Critic {text}" if label == "neg" else text for text, label in zip(texts, labels, strict=True)]
    model = classifier().fit(texts, labels).model_
    assert model.rules
    assert not [entry for entry in model.voters if "critic" in str(entry.rule)]
