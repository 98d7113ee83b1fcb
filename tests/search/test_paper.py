import pickle

import numpy as np
import pytest
from gplearn.genetic import SymbolicTransformer
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from gpboolean import BooleanTransformer, FBetaFitness, InputError, Rule, TermVectorizer
from gpboolean.gp.gplearn_adapter import AND, NOT
from tests.samples import CUES, FILLER, planted, tickets


def small(**options):
    return BooleanTransformer(**{"population_size": 200, "generations": 5, "random_state": 0} | options)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_checks():
    reason = "Under H and W a weighted row is not a repeated row."
    failing = {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}
    results = check_estimator(small(n_components=3, generations=2), expected_failed_checks=failing)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_results_are_gplearn_programs():
    matrix, y = planted()
    names = [f'say "{column}\\' for column in range(matrix.shape[1])]
    transformer = small(feature_names=names, function_set=[AND, "xor", NOT], n_components=4).fit(matrix, y)
    assert isinstance(transformer, SymbolicTransformer)
    assert len(list(transformer)) == len(transformer) == 4
    for program, values in zip(transformer, transformer.transform(matrix).T, strict=True):
        assert (program.execute(sparse.csr_matrix(matrix * 3)) == values).all()
        assert 'say "' in str(program)
        assert 'label="say \\"' in program.export_graphviz()
    assert transformer.run_details_["generation"] == [0, 1, 2, 3, 4]
    assert (pickle.loads(pickle.dumps(transformer)).transform(matrix) == transformer.transform(matrix)).all()


def test_features_are_distinct_even_where_all_runs_agree():
    matrix, _ = planted()
    transformer = small(metric="gp").fit(matrix, matrix[:, 0])
    assert len({str(transformer.best_of_run(run)[-1]) for run in range(30)}) < 20
    assert len(np.unique(transformer.transform(matrix), axis=1).T) == len(transformer) > 25


def test_an_earlier_generation_is_what_a_shorter_search_gives():
    matrix, y = planted()
    assert str(small().fit(matrix, y).at_generation(2)) == str(small(generations=3).fit(matrix, y))


@pytest.mark.parametrize("options", [{}, {"engine": "gplearn", "population_size": 30, "n_components": 2}])
def test_workers_and_input_form_do_not_change_the_rules(options):
    matrix, y = planted()
    assert str(small(**options).fit(matrix, y)) == str(
        small(n_jobs=2, **options).fit(sparse.csc_array(-2.5 * matrix), y)
    )


def test_documents_of_no_weight_are_ignored():
    matrix, y = planted()
    weights, flipped = np.arange(len(y)) < 400, np.r_[y[:400], ~y[400:]]
    assert str(small(metric="ch").fit(matrix, y, weights)) == str(small(metric="ch").fit(matrix, flipped, weights))


def test_max_terms_is_a_hard_limit():
    assert max(rule.size for rule in small(max_terms=2).fit(*planted()).get_rules()) == 2


def test_rules_are_named_inside_a_pipeline():
    union = FeatureUnion([("rules", small(n_components=6))], verbose_feature_names_out=False)
    names = make_pipeline(TermVectorizer(), union).fit(*tickets()).get_feature_names_out()
    words = {term.text for name in names for term in Rule.parse(name).terms}
    assert len(names) == 6
    assert words <= {*FILLER, *sum(CUES.values(), [])}


def test_the_fitness_can_be_searched():
    pipeline = make_pipeline(TermVectorizer(), small(), LinearSVC())
    search = GridSearchCV(pipeline, {"booleantransformer__metric__beta": [0.5, 1.0]}, cv=2).fit(*tickets())
    assert search.best_estimator_[1].metric_.beta in (0.5, 1.0)
    assert search.best_score_ > 0.9


def test_h_is_a_stratified_half_and_w_doubles_the_svms_errors():
    y = np.repeat([0, 1], [40, 20])
    assert np.bincount(y[FBetaFitness().seen(y, np.ones(60), 0)]).tolist() == [20, 10]
    matrix = np.eye(2)[np.r_[1, y[1:]]]
    assert FBetaFitness().document_weights(sparse.csr_matrix(matrix), y, np.ones(60), 0).tolist() == [2] + [1] * 59


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("hall_of_fame", 100),
        ("stopping_criteria", 1.0),
        ("const_range", (-1, 1)),
        ("parsimony_coefficient", 0.001),
        ("max_samples", 0.5),
        ("warm_start", True),
        ("low_memory", False),
        ("p_hoist_mutation", 0.1),
        ("p_crossover", 0.9),
        ("metric", "pearson"),
        ("function_set", ("add",)),
        ("function_set", [np.maximum]),
        ("population_size", 10**9),
        ("init_depth", (2, 40)),
        ("engine", "fast"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=name):
        small(**{name: value}).fit(*planted())
