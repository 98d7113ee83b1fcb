"""Boolean functions from `make_function`, on both engines."""

import pickle

import numpy as np
import pytest
from gplearn.functions import add2, make_function
from hypothesis import given
from hypothesis import strategies as st

from gpboolean import BooleanTransformer, BoostedTransformer, InputError, RuleClassifier, export_rules, load
from gpboolean.gp.bitsets import binarize, pack_columns
from gpboolean.gp.functions import to_functions
from gpboolean.gp.gplearn_adapter import BooleanProgram, to_tree
from gpboolean.gp.trees import Population, rule_sizes, to_rule, tree_output
from tests.samples import planted, tickets

MAJORITY = make_function(function=lambda a, b, c: a + b + c >= 2, name="MAJORITY", arity=3, wrap=False)
IF = make_function(function=lambda a, b, c: np.where(a, b, c), name="IF", arity=3, wrap=False)
IMPLIES = make_function(function=lambda a, b: a <= b, name="IMPLIES", arity=2, wrap=False)
MATRIX = np.random.default_rng(0).random((600, 6)) < 0.5


def from_table(table, arity):
    def value(*operands):
        return (table >> sum((operand > 0) * 2**position for position, operand in enumerate(operands))) & 1

    function = {1: lambda a: value(a), 2: lambda a, b: value(a, b), 3: lambda a, b, c: value(a, b, c)}[arity]
    return make_function(function=function, name=f"T{table}", arity=arity, wrap=False)


def plain_output(nodes):
    node = next(nodes)
    return MATRIX[:, node] if isinstance(node, int) else node(*[plain_output(nodes) for _ in range(node.arity)]) != 0


def check_meaning(nodes):
    """The kernel, the program and the rule all give what the user's own functions do."""
    functions = {node: to_functions([node]) for node in nodes if not isinstance(node, int)}
    tree = np.array([next(iter(functions[node])) if node in functions else node for node in nodes], np.int32)
    program = BooleanProgram(tree, to_functions(list(functions) or ["and"]), 6, None, None)
    rule = to_rule(tree)
    expected = plain_output(iter(nodes))
    assert (tree_output(tree, pack_columns(binarize(MATRIX)), len(MATRIX)) == expected).all()
    assert (program.execute(MATRIX) == expected).all()
    assert (rule.simplify().evaluate(lambda term: MATRIX[:, int(term.text)]) == expected).all()
    assert to_tree(program).tolist() == tree.tolist()
    twice = Population(np.tile(np.append(tree, np.int32(0)), 2), np.cumsum([0, len(tree), 1, len(tree), 1]))
    assert rule_sizes(twice).tolist() == [rule.size, 1] * 2


@pytest.mark.parametrize("arity", [1, 2, 3])
def test_every_truth_table(arity):
    for table in range(2**2**arity):
        check_meaning([from_table(table, arity), *range(arity)])


def trees(inner):
    return st.lists(inner, min_size=1, max_size=3).flatmap(
        lambda operands: st.integers(0, 2**2 ** len(operands) - 1).map(
            lambda table: [from_table(table, len(operands)), *(node for tree in operands for node in tree)]
        )
    )


@given(st.recursive(st.integers(0, 5).map(lambda column: [column]), trees, max_leaves=12))
def test_nested_functions(nodes):
    check_meaning(nodes)


@pytest.mark.parametrize("engine", ["compiled", "gplearn"])
@pytest.mark.parametrize(
    ("function", "expected"),
    [(MAJORITY, 5), (IF, 4), (IMPLIES, 2)],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_planted_function_is_recovered(engine, function, expected):
    y = function(*MATRIX.T[: function.arity] * 1.0) != 0
    options = {"population_size": 300, "generations": 4, "n_components": 1, "init_depth": (1, 2), "target": True}
    transformer = BooleanTransformer(metric="gp", function_set=("and", function), engine=engine, random_state=0)
    transformer.set_params(metric__beta=1, **options).fit(MATRIX, y)
    assert (transformer.transform(MATRIX)[:, 0] == y).all()
    assert str(transformer[0]).startswith(f"{function.name}(")
    assert transformer.get_rules()[0].size == expected
    assert (pickle.loads(pickle.dumps(transformer[0])).execute(MATRIX) == y).all()


@pytest.mark.parametrize("engine", ["compiled", "gplearn"])
def test_max_terms_counts_the_terms_of_the_rule(engine):
    options = {"population_size": 200, "generations": 3, "n_components": 4, "init_depth": (1, 3), "random_state": 0}
    transformer = BooleanTransformer(function_set=[MAJORITY, "or"], max_terms=4, engine=engine, **options)
    transformer.fit(MATRIX, MATRIX[:, :3].sum(axis=1) >= 2)
    assert 0 < max(rule.size for rule in transformer.get_rules()) <= 4


def test_the_deepest_ternary_trees_fit_the_engine():
    options = {"function_set": [MAJORITY], "init_method": "full", "population_size": 20, "generations": 5}
    assert BooleanTransformer(init_depth=(6, 6), **options).fit(*planted()).run_details_["average_length"][0] == 1093
    with pytest.raises(InputError, match="init_depth"):
        BooleanTransformer(init_depth=(1, 7), **options).fit(*planted())


def test_the_rules_save_and_export(tmp_path):
    texts, labels = tickets()
    classifier = RuleClassifier(search="paper", n_rules=6, tokenizer="fts5", generations=4, random_state=0)
    classifier.set_params(search_params={"function_set": [MAJORITY]}).fit(texts, labels).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert model.predict(texts).tolist() == classifier.predict(texts).tolist()
    assert any(" OR " in entry.query for entry in export_rules(model, "fts5"))


def test_a_functions_name_stays_text_in_a_graph():
    functions = to_functions([make_function(function=lambda a, b: a > b, name='a "b"', arity=2)])
    assert (
        r'label="a \"b\""' in BooleanProgram(np.array([*functions, 0, 1]), functions, 2, None, None).export_graphviz()
    )


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (add2, r"'add' is not boolean: add\(1, 1\) is 2"),
        (make_function(function=lambda a: a > a.mean(), name="above", arity=1), "'above' is not boolean"),
        (make_function(function=lambda a, b, c, d: a * b * c * d, name="all4", arity=4), "'all4' takes 4"),
        (np.logical_and, "'logical_and' needs.*make_function"),
    ],
)
def test_other_functions_are_refused_by_name(function, message):
    with pytest.raises(InputError, match=message):
        BooleanTransformer(function_set=("and", function)).fit(*planted())


def test_the_boosted_search_names_the_function_that_it_cannot_use():
    with pytest.raises(InputError, match="'MAJORITY'.*BooleanTransformer"):
        BoostedTransformer(function_set=("or", MAJORITY)).fit(*planted())


@pytest.mark.parametrize(("function_set", "given"), [(add2, "the one function 'add'"), (iter(["and"]), "iterator")])
def test_a_function_set_must_be_a_list(function_set, given):
    with pytest.raises(InputError, match=f"list of names or functions.*{given}"):
        BooleanTransformer(function_set=function_set).fit(*planted())


def test_a_search_engine_blames_the_functions_that_negate():
    options = {"search_params": {"function_set": ["nand"]}, "max_terms": 2, "population_size": 20, "generations": 1}
    with pytest.raises(InputError, match="functions that negate"):
        RuleClassifier(search="paper", tokenizer="fts5", random_state=0, **options).fit(*tickets())
