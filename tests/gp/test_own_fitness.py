"""A fitness from `make_fitness`, and subclasses of `FBetaFitness`, on both engines."""

import pickle

import numpy as np
import pytest
from gplearn.fitness import make_fitness
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from gpboolean import BooleanTransformer, FBetaFitness, InputError, RuleClassifier
from tests.samples import planted, tickets

MATRIX, Y = planted()
ERRORS = make_fitness(function=lambda y, y_pred, w: np.average(np.abs(y - y_pred), weights=w), greater_is_better=False)


@pytest.fixture(params=["compiled", "gplearn"])
def fit(request):
    def fit(metric, y=Y, **options):
        small = {"population_size": 200, "generations": 4, "n_components": 1, "target": True, "random_state": 0}
        return BooleanTransformer(metric=metric, engine=request.param, **small | options).fit(MATRIX, y)

    return fit


class SameCall(FBetaFitness):
    def __call__(self, y, y_pred, w):
        return super().__call__(y, y_pred, w)


class SameScore(FBetaFitness):
    def score_program(self, *arguments, **options):
        return super().score_program(*arguments, **options)


class Recall(FBetaFitness):
    def __call__(self, y, y_pred, w):
        return (w * y) @ y_pred / (w @ y)


class OnlyXor(FBetaFitness):
    def score_program(self, program, X, y, weights=None, seen=None):
        parts = super().score_program(program, X, y, weights, seen)
        return parts._replace(fitness=parts.fitness - str(program).count("AND"))


@pytest.mark.parametrize("subclass", [SameCall, SameScore])
def test_an_override_that_changes_nothing_gives_the_same_programs(fit, subclass):
    expected, found = (fit(kind(), n_components=3) for kind in (FBetaFitness, subclass))
    assert list(map(str, found)) == list(map(str, expected))
    assert [program.fitness_ for program in found] == pytest.approx([program.fitness_ for program in expected])


def test_an_override_of_the_call_replaces_f_and_keeps_the_penalties(fit):
    metric = Recall.named("c")
    (program,) = fit(metric)
    assert program.raw_fitness_ == pytest.approx(program.execute(MATRIX)[Y].mean())
    assert program.fitness_ == pytest.approx(metric.score_program(program, MATRIX, Y).fitness)
    assert program.fitness_ < program.raw_fitness_


def test_an_override_of_the_whole_formula_steers_the_search(fit):
    y = MATRIX[:, 0] & MATRIX[:, 1]
    assert "AND" in str(fit(FBetaFitness.named("gp"), y)[0])
    assert "AND" not in str(fit(OnlyXor.named("gp"), y)[0])


def test_a_metric_for_which_less_is_better_is_minimised_with_its_parsimony(fit):
    y = MATRIX[:, 0] ^ MATRIX[:, 1]
    transformer = fit(ERRORS, y, parsimony_coefficient=0.01, population_size=1000, generations=6)
    assert (transformer.transform(MATRIX)[:, 0] == y).all()
    assert (transformer[0].raw_fitness_, transformer[0].fitness_) == pytest.approx((0, 0.03))
    details = transformer.run_details_
    assert (details["best_fitness"][-1], details["best_penalised_fitness"][-1]) == pytest.approx((0, 0.03))
    expected = np.add(details["average_fitness"], 0.01 * np.array(details["average_length"]))
    assert details["average_penalised_fitness"] == pytest.approx(expected)
    assert str(pickle.loads(pickle.dumps(transformer))[0]) == str(transformer[0])


def test_a_metric_gets_floats_and_the_sample_weights():
    calls = []
    metric = make_fitness(function=lambda y, y_pred, w: calls.append((y, y_pred, w)) or 0.0, greater_is_better=True)
    weights = np.arange(len(Y)) % 3 + 1.0
    for engine in ("compiled", "gplearn"):
        calls.clear()
        options = {"population_size": 5, "generations": 1, "n_components": 1, "target": True}
        BooleanTransformer(metric=metric, engine=engine, **options).fit(MATRIX, Y, weights)
        y, y_pred, w = calls[0]
        assert y.dtype == y_pred.dtype == float
        assert (y.tolist(), w.tolist()) == (Y.tolist(), weights.tolist())


def test_a_program_without_a_score_never_wins(fit):
    def precision(y, y_pred, w):
        return y @ y_pred / y_pred.sum() if y_pred.sum() >= 50 else np.nan

    transformer = fit(make_fitness(function=precision, greater_is_better=True))
    assert transformer.transform(MATRIX).sum() >= 50
    assert np.isfinite(transformer.run_details_["average_fitness"]).all()


def test_workers_do_not_change_the_programs():
    options = {"metric": ERRORS, "population_size": 50, "generations": 3, "n_components": 4, "random_state": 0}
    one, two = (list(map(str, BooleanTransformer(n_jobs=n, **options).fit(MATRIX, Y))) for n in (1, 2))
    assert one == two


def test_a_bare_function_is_told_the_way():
    with pytest.raises(InputError, match="make_fitness"):
        BooleanTransformer(metric=lambda y, y_pred, w: 0.0).fit(MATRIX, Y)


@pytest.mark.parametrize("fitness", [None, "ch", FBetaFitness(half=False)])
def test_the_classifiers_fitness_can_be_searched(fitness):
    classifier = RuleClassifier(search="paper", fitness=fitness, n_rules=3, population_size=50, generations=2)
    search = GridSearchCV(classifier, {"fitness__beta": [0.75]}, cv=2).fit(*tickets())
    assert search.best_estimator_.model_.training.beta == 0.75
    assert classifier.fitness is fitness


def test_the_classifier_takes_a_metric(tmp_path):
    texts, labels = tickets()
    classifier = RuleClassifier(search="paper", fitness=ERRORS, population_size=200, generations=4, random_state=0)
    assert classifier.fit(texts, labels).score(texts, labels) > 0.9


def with_method(name, method):
    return type("Own", (FBetaFitness,), {name: method}).named("gp")


@pytest.mark.parametrize(
    ("name", "method", "message"),
    [
        ("seen", lambda self, y, weights, seed: np.arange(len(y)), "seen must be True or False"),
        ("seen", lambda self, y, weights, seed: [True], "seen must be True or False"),
        ("document_weights", lambda self, matrix, y, weights, seed: -weights, "0 or more"),
        ("score_program", lambda self, *arguments: 0.5, "must return FitnessParts, not a float"),
        ("__call__", lambda self, y, y_pred, w: np.nan, "no program a finite score"),
    ],
)
def test_an_override_with_a_wrong_result_is_named(fit, name, method, message):
    with pytest.raises(InputError, match=message):
        fit(with_method(name, method), population_size=10)


def test_a_mask_of_numbers_selects_documents(fit):
    mask = np.arange(len(Y)) % 2
    as_numbers, as_booleans = (
        fit(with_method("seen", lambda *_, seen=seen: seen), population_size=30)[0] for seen in (mask, mask == 1)
    )
    assert (str(as_numbers), as_numbers.fitness_) == (str(as_booleans), as_booleans.fitness_)


def test_a_program_knows_its_fitness_and_refuses_other_labels(fit):
    metric = FBetaFitness.named("c")
    (program,) = fit(metric, population_size=30)
    assert program.fitness() == pytest.approx(metric.score_program(program, MATRIX, Y).fitness)
    assert program.fitness(0.5) == pytest.approx(program.raw_fitness_ - 0.5 * program.length_)
    for y in (np.where(Y, 1, -1), np.where(Y, "yes", "no")):
        with pytest.raises(InputError, match="y must be True or False"):
            metric.score_program(program, MATRIX, y)


def test_an_override_on_an_instance_sees_the_programs_words(fit):
    def only_banned(program, X, y, weights):
        parts = FBetaFitness().score_program(program, X, y, weights)
        return parts._replace(fitness=parts.fitness - str(program).count("banned"))

    metric = FBetaFitness.named("gp")
    names = ["banned", *"abcdefghijk"]
    assert "banned" in str(fit(metric, MATRIX[:, 0], feature_names=names)[0])
    metric.score_program = only_banned
    assert "banned" not in str(fit(metric, MATRIX[:, 0], feature_names=names)[0])


def test_a_clone_keeps_the_parameters_that_a_subclass_passes_on():
    class Own(FBetaFitness):
        def __init__(self, alpha=0.1, **parts):
            super().__init__(**parts)
            self.alpha = alpha

    fitness = clone(RuleClassifier(search="paper", fitness=Own(alpha=1, beta=2, half=False))).fitness
    assert (fitness.alpha, fitness.beta, fitness.half) == (1, 2, False)
