import numpy as np
import pytest
from gplearn.genetic import SymbolicTransformer
from sklearn.utils.estimator_checks import check_estimator

from gpboolean import BoostedTransformer, InputError, TermVectorizer
from gpboolean.search.boosted import boosting, evolution
from tests.samples import CUES, planted, tickets


def quick(**options):
    return BoostedTransformer(**{"mixed_documents": 500, "validation_documents": 1, "random_state": 0} | options)


def noisy(seed=0, documents=600, classes=3):
    random = np.random.default_rng(seed)
    matrix = random.random((documents, 150)) < 0.08
    return matrix, (matrix @ random.normal(size=(150, classes))).argmax(axis=1)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_checks():
    reason = "Validation splits and mixed documents treat a weighted row unlike a repeated one."
    failing = {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}
    results = check_estimator(quick(n_components=3, passes=0), expected_failed_checks=failing)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_simple_data_gets_its_cue_words_and_no_padding():
    texts, labels = tickets()
    vectorizer = TermVectorizer()
    transformer = BoostedTransformer(random_state=0).fit(vectorizer.fit_transform(texts), labels)
    rules = transformer.get_rules(vectorizer.get_feature_names_out())
    assert 2 <= len(rules) <= 4
    for rule, label in zip(rules, transformer.feature_classes_, strict=True):
        assert {term.text for term in rule.terms} <= set(CUES[label])


@pytest.mark.parametrize("seed", range(6))
def test_a_planted_xor_is_learned(seed):
    transformer, (unseen, truth) = BoostedTransformer(random_state=seed).fit(*planted()), planted(seed=1)
    scores = transformer.transform(unseen) @ transformer.weights_ + transformer.intercepts_
    assert (scores.argmax(axis=1) == truth).all()


@pytest.mark.parametrize("truth", [lambda m: m[:, 0] & m[:, 1], lambda m: m[:, 0] & ~m[:, 1]])
def test_evolution_finds_what_no_list_can_say(truth):
    (matrix, _), (unseen, _) = planted(), planted(seed=1)

    def accuracy(**options):
        fitted = BoostedTransformer(n_components=1, target=True, random_state=0, **options).fit(matrix, truth(matrix))
        return (fitted.transform(unseen)[:, 0] == truth(unseen)).mean()

    assert accuracy() == 1
    assert accuracy(generations=0) < 0.8


@pytest.mark.parametrize("seed", range(3))
def test_rules_keep_their_limits_and_read_well(seed):
    matrix, y = noisy(seed)
    transformer = quick(n_components=8, max_terms=5, random_state=seed).fit(matrix, y)
    values = transformer.transform(matrix).astype(bool)
    assert isinstance(transformer, SymbolicTransformer)
    assert 3 <= len(transformer) <= 8
    assert not transformer.transform(np.zeros((1, 150))).any()
    for rule, program, column in zip(transformer.get_rules(), transformer, values.T, strict=True):
        assert len(rule.terms) == rule.size <= 5
        assert (program.execute(matrix) == column).all()
        assert sum((column & other).sum() / (column | other).sum() > 0.8 for other in values.T) == 1


def test_workers_do_not_change_the_model():
    one, two = (quick(n_jobs=jobs, validation_documents=400).fit(*noisy()) for jobs in (1, 2))
    assert str(one) == str(two)
    assert (one.weights_ == two.weights_).all()


def test_probabilities_are_calibrated():
    matrix, y = noisy(documents=4000, classes=2)
    transformer = quick().fit(matrix[:2000], y[:2000])
    odds = np.exp(transformer.transform(matrix[2000:]) @ transformer.weights_ + transformer.intercepts_)
    confidence, accuracy = (odds.max(axis=1) / odds.sum(axis=1)).mean(), (odds.argmax(axis=1) == y[2000:]).mean()
    assert confidence == pytest.approx(accuracy, abs=0.04)


def test_only_the_given_operators_appear():
    matrix, y = planted()
    assert "AND" not in str(quick(function_set=["or"]).fit(matrix, y))


@pytest.mark.parametrize(
    ("name", "value"),
    [("function_set", ["and"]), ("max_terms", 0), ("n_components", 0), ("class_weight", {True: 0, False: 0})],
)
def test_refusals(name, value):
    with pytest.raises(InputError, match=name):
        quick(**{name: value}).fit(*planted())


@pytest.mark.parametrize(("minority", "fits"), [(1000, 1), (700, 1), (400, 2), (40, 5)])
def test_a_small_class_is_validated_on_more_folds(minority, fits):
    y = np.arange(2000) < minority
    matrix = np.column_stack([y, np.random.default_rng(0).random((2000, 30)) < 0.5])
    assert len(quick(n_components=1, passes=0, validation_documents=390).fit(matrix, y).rehearsals_) == fits


@pytest.mark.parametrize("seed", range(8))
def test_on_a_few_separable_documents_every_class_is_told_apart(seed):
    random, y = np.random.default_rng(seed), np.repeat([0, 1, 2], [14, 10, 6])
    matrix = np.hstack([y[:, None] == np.arange(3), random.random((30, 25)) < 0.15])
    fitted = BoostedTransformer(random_state=seed).fit(matrix, y)
    assert ((fitted.transform(matrix) @ fitted.weights_ + fitted.intercepts_).argmax(axis=1) == y).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_planted_rule_comes_back_from_noisy_labels(seed):
    random = np.random.default_rng(seed)
    matrix = random.random((2000, 2000)) < np.r_[0.05, 0.3, 0.3, 0.3, np.full(1996, 0.01)]
    truth = matrix[:, 0] | (matrix[:, 1] & matrix[:, 2] & ~matrix[:, 3])
    transformer = BoostedTransformer(random_state=seed).fit(matrix, truth ^ (random.random(2000) < 0.05))
    terms = {term.text for rule in transformer.get_rules([f"w{n}" for n in range(2000)]) for term in rule.terms}
    scores = transformer.transform(matrix) @ transformer.weights_ + transformer.intercepts_
    assert len(terms - {"w0", "w1", "w2", "w3"}) <= 1
    assert (scores.argmax(axis=1) == truth).mean() > 0.99


def test_classes_that_tie_are_not_all_worked_out_for_every_rule(monkeypatch):
    classes = 100
    y = np.arange(10 * classes) % classes
    noise = np.random.default_rng(0).random((len(y), 100)) < 0.05
    starts = []
    greedy_or_list = boosting.greedy_or_list
    monkeypatch.setattr(boosting, "greedy_or_list", lambda *args: starts.append(1) or greedy_or_list(*args))
    search = quick().fit(np.hstack([np.eye(classes)[y], noise]), y)
    assert len(search) >= classes
    # Two fits make eleven passes each, and a pass tries each class about twice.
    assert len(starts) < 3 * 22 * classes


def test_the_rules_do_not_depend_on_what_fresh_buffers_hold(monkeypatch):
    """The planted rule has the term of column 1, whose tree alone is easily hashed to 0."""
    matrix, y = planted()
    make_buffers = evolution._buffers_with

    def rules(leftover):
        def filled(*arguments):
            buffers = make_buffers(*arguments)
            buffers.cached_fitness[:] = leftover
            return buffers

        monkeypatch.setattr(evolution, "_buffers_with", filled)
        return BoostedTransformer(random_state=0).fit(matrix, y | matrix[:, 1]).get_rules()

    assert rules(1e9) == rules(-1e9)
