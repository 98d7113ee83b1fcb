"""What the transformers share: checked input, results as gplearn programs, and rules as feature names."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from gpboolean.gp.bitsets import presence
from gpboolean.gp.gplearn_adapter import BooleanProgram, Fitness, ProgramHolder, nodes_of, opcodes_of
from gpboolean.gp.runs import Individual
from gpboolean.gp.trees import outputs, to_rule
from gpboolean.rules.rule import Rule, parse_term
from gpboolean.rules.term import Term
from gpboolean.utils.checks import check_integer
from gpboolean.utils.errors import InputError
from gpboolean.utils.labels import find_label

MAX_POPULATION = 1_000_000
MAX_GENERATIONS = 10_000
MAX_COMPONENTS = 20_000
MAX_TERMS = 1000


class Examples(NamedTuple):
    """Checked training data. Classes are numbered from 0; `wanted` are those to find rules for, the largest first."""

    matrix: sparse.csr_matrix
    y: NDArray[np.int64]
    weights: NDArray[np.float64]
    wanted: list[int]
    random: np.random.Generator


class RuleTransformer(ProgramHolder):
    """The base of the transformers. A non-zero cell of the input means that the document has the term."""

    def fit_transform(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> NDArray[np.float64]:
        """Learn the rules and give their values on `X`."""
        return self.fit(X, y, sample_weight).transform(X)

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Documents by rules: 1 where the rule is true, and 0 elsewhere."""
        check_is_fitted(self, "run_details_")
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        return outputs([nodes_of(program) for program in self], X).astype(np.float64)

    def get_rules(self, input_features: Iterable[str] | None = None) -> list[Rule]:
        """The features as simplified rules.

        Parameters
        ----------
        input_features : list of str, optional
            The term of each input column. By default `feature_names`, a DataFrame's columns, or x0, x1 and so on.
        """
        check_is_fitted(self, "run_details_")
        names = self._input_names(input_features)
        if names is None:
            names = [f"x{column}" for column in range(self.n_features_in_)]
        return self._rules(lambda column: parse_term(names[column]))

    def rules_over(self, terms: Sequence[Term]) -> list[Rule]:
        """`get_rules`, given each column's term as `TermVectorizer.terms_` holds it."""
        return self._rules(terms.__getitem__)

    def get_feature_names_out(self, input_features: Iterable[str] | None = None) -> NDArray[np.object_]:
        """The text of each of `get_rules`."""
        return np.array([str(rule) for rule in self.get_rules(input_features)], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags

    def _rules(self, term_of: Callable[[int], Term]) -> list[Rule]:
        return [to_rule(nodes_of(program), term_of).simplify() for program in self]

    def _input_names(self, input_features: Iterable[str] | None = None) -> Sequence[str] | None:
        columns = getattr(self, "feature_names_in_", None)
        for source, names in (("input_features", input_features), ("feature_names", self.feature_names), ("", columns)):
            if names is None:
                continue
            names = [str(name) for name in names]
            if source == "input_features" and columns is not None and names != list(columns):
                raise InputError("input_features is not equal to feature_names_in_, the columns that fit saw.")
            if len(names) != self.n_features_in_:
                raise InputError(f"{source} should have length equal to {self.n_features_in_}, not {len(names)}.")
            return names
        return None

    def _check_parameters(self) -> None:
        check_integer("population_size", self.population_size, 2, MAX_POPULATION)
        check_integer("tournament_size", self.tournament_size, 1, MAX_POPULATION)
        if self.n_components is not None:
            check_integer("n_components", self.n_components, 1, MAX_COMPONENTS)
        if self.max_terms is not None:
            check_integer("max_terms", self.max_terms, 1, MAX_TERMS)

    def _examples(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None) -> Examples:
        self._check_parameters()
        X, labels = validate_data(self, X, y, accept_sparse="csr")
        check_classification_targets(labels)
        self._input_names()
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        totals = np.bincount(classes, weights)
        if np.count_nonzero(totals) < 2:
            raise InputError("The documents have only one class. Rules need examples of at least two to tell apart.")
        wanted = [label for label in np.argsort(-totals, kind="stable").tolist() if totals[label]]
        if self.target is not None:
            wanted = [self.classes_.tolist().index(find_label(self.target, self.classes_.tolist()))]
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        return Examples(presence(X), classes, weights, wanted, random)

    def _programs_of(self, individuals: Iterable[Individual], metric: Fitness) -> list[BooleanProgram]:
        opcodes, names, programs = opcodes_of(self.function_set), self._input_names(), []
        for individual in individuals:
            program = BooleanProgram(individual.nodes, opcodes, self.n_features_in_, metric, names)
            program.raw_fitness_, program.fitness_ = individual.raw_fitness, individual.fitness
            programs.append(program)
        return programs
