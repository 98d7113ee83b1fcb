"""What the transformers share: checked input, results as gplearn programs, and rules as feature names."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags, check_random_state
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from gpboolean.gp.bitsets import binarize
from gpboolean.gp.fitness import as_fitness
from gpboolean.gp.functions import to_functions
from gpboolean.gp.gplearn_adapter import BooleanProgram, Fitness, ProgramHolder, to_tree
from gpboolean.gp.trees import Individual, Tree, from_rule, to_rule, tree_outputs
from gpboolean.rules.rule import Rule, parse_term
from gpboolean.rules.term import Term
from gpboolean.search.training_set import TrainingSet
from gpboolean.text.frames import get_axes, to_pandas
from gpboolean.utils.arrays import Floats
from gpboolean.utils.checks import check_integer
from gpboolean.utils.errors import InputError, unknown
from gpboolean.utils.labels import find_label

MAX_POPULATION = 1_000_000
MAX_GENERATIONS = 10_000
MAX_COMPONENTS = 20_000
MAX_TERMS = 1000


class RuleTransformer(ProgramHolder):
    """The base of the transformers. A non-zero cell of the input means that the document has the term."""

    #: The term of each input column, if `fit` got its matrix straight from a `TermVectorizer`.
    _terms_in: Sequence[Term] | None = None

    def fit_transform(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Floats:
        """Learn the rules and return their values on `X`."""
        return self.fit(X, y, sample_weight).transform(X)

    def transform(self, X: Any) -> Floats:
        """Return documents by rules: 1 where the rule is true, and 0 elsewhere."""
        check_is_fitted(self, "run_details_")
        matrix = validate_data(self, X, accept_sparse="csr", reset=False)
        values = tree_outputs([to_tree(program) for program in self], matrix).astype(np.float64)
        index = get_axes(X).row_index
        # scikit-learn's wrapper names the columns, but finds an index only on input that is itself from pandas.
        if index is not None and self._container() == "pandas":
            return to_pandas(values, index)
        return values

    def get_rules(self, input_features: Iterable[str] | None = None) -> list[Rule]:
        """Return the features as simplified rules.

        Parameters
        ----------
        input_features : list of str, optional
            The term of each input column. By default `feature_names`, a DataFrame's columns, or x0, x1 and so on.
            Names are read as terms, such as ``refund*``, unless that would alter one or merge two. Then none is.
        """
        check_is_fitted(self, "run_details_")
        names = self._input_names(input_features)
        if names is None:
            names = [f"x{column}" for column in range(self.n_features_in_)]
        return self.rules_over(_to_terms(names))

    def rules_over(self, terms: Sequence[Term]) -> list[Rule]:
        """Return the features as simplified rules, given each column's term as `TermVectorizer.terms_` holds it."""
        return [_to_simple_rule(to_tree(program), terms) for program in self]

    def get_feature_names_out(self, input_features: Iterable[str] | None = None) -> NDArray[np.object_]:
        """Return the text of each of `get_rules`. For a DataFrame, a `TermVectorizer`'s terms replace x0, x1, ..."""
        check_is_fitted(self, "run_details_")
        is_unnamed = input_features is None and self.feature_names is None
        if is_unnamed and self._terms_in and self._container() != "default":
            rules = self.rules_over(self._terms_in)
        else:
            rules = self.get_rules(input_features)
        return np.array([str(rule) for rule in rules], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags

    def _container(self) -> str:
        """Return what `set_output` or `sklearn.set_config` asks for: "default", "pandas" or "polars"."""
        return _get_output_config("transform", self)["dense"]

    def _input_names(self, input_features: Iterable[str] | None = None) -> list[str] | None:
        """Return the checked names of the input columns, if there are any."""
        fitted_names = getattr(self, "feature_names_in_", None)
        if input_features is not None:
            parameter = "input_features"
            names = [str(name) for name in input_features]
            if fitted_names is not None and names != list(fitted_names):
                raise InputError("input_features is not equal to feature_names_in_, the columns that fit saw.")
        elif self.feature_names is not None:
            parameter = "feature_names"
            names = [str(name) for name in self.feature_names]
        else:
            return None if fitted_names is None else list(fitted_names)
        if len(names) != self.n_features_in_:
            raise InputError(f"{parameter} should have length equal to {self.n_features_in_}, not {len(names)}.")
        return names

    def _check_parameters(self) -> None:
        check_integer("population_size", self.population_size, 2, MAX_POPULATION)
        check_integer("tournament_size", self.tournament_size, 1, MAX_POPULATION)
        if self.n_components is not None:
            check_integer("n_components", self.n_components, 1, MAX_COMPONENTS)
        if self.max_terms is not None:
            check_integer("max_terms", self.max_terms, 1, MAX_TERMS)

    def _validate(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None) -> TrainingSet:
        """Check the parameters and the data, and set `classes_`."""
        self._check_parameters()
        self._terms_in = get_axes(X).terms
        X, labels = validate_data(self, X, y, accept_sparse="csr")
        check_classification_targets(np.tile(labels, 2))  # Twice over, or it warns of classes that seldom repeat.
        self._input_names()
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        totals = np.bincount(classes, weights)
        if np.count_nonzero(totals) < 2:
            raise InputError("The documents have only one class. Rules need examples of at least two to tell apart.")
        names = self.classes_.tolist()
        target = None if self.target is None else names.index(find_label(self.target, names))
        return TrainingSet(binarize(X), classes, weights, len(names), np.ones(X.shape[1]), target)

    def _make_generator(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31))

    def _to_programs(self, individuals: Iterable[Individual], metric: Fitness | None) -> list[BooleanProgram]:
        functions = to_functions(self.function_set)
        sign = 1 if metric is None else metric.sign
        names = self._input_names()
        programs = []
        for individual in individuals:
            program = BooleanProgram(individual.tree, functions, self.n_features_in_, metric, names)
            program.raw_fitness_ = individual.raw_fitness
            program.fitness_ = sign * individual.fitness
            programs.append(program)
        return programs


def check_parameter_names(transformer: RuleTransformer, parameters: Mapping[str, Any]) -> None:
    """Refuse a name that the transformer has no parameter of, and list those that it has."""
    if not isinstance(parameters, Mapping):
        raise InputError(f"`search_params` must be a dict of parameters, not {parameters!r}.")
    names = sorted(transformer.get_params(deep=False))
    if "metric" in names:
        names += [
            f"metric__{name}"
            for name in as_fitness(parameters.get("metric", transformer.metric)).get_params(deep=False)
        ]
    for name in parameters:
        if name not in names:
            raise unknown(f"{type(transformer).__name__} parameter", name, names, lists_all=True)


def _to_simple_rule(tree: Tree, terms: Sequence[Term]) -> Rule:
    """Simplify the tree before it gets its terms, so that two columns of the same name do not cancel."""
    numbered = to_rule(tree).simplify()
    return to_rule(from_rule(numbered), terms.__getitem__) if numbered.size else numbered


def _to_terms(names: Sequence[str]) -> list[Term]:
    """Read column names as terms, or take them all literally if reading would alter one or make two the same."""
    # Most names are plain words, which the parser would only be slow to hand back.
    terms = [Term(name) if name.isalnum() else parse_term(name) for name in names]
    is_faithful = all(name in (term.text, str(term)) for name, term in zip(names, terms, strict=True))
    if is_faithful and len(set(terms)) == len(set(names)):
        return terms
    return [Term(name) for name in names]
