"""The boosted search as a gplearn transformer."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import validate_data

from gpboolean.gp.functions import to_functions, to_opcodes
from gpboolean.gp.trees import AND, NOT, OR, XOR, tree_outputs
from gpboolean.search.base import MAX_GENERATIONS, RuleTransformer
from gpboolean.search.boosted.boosting import Candidate
from gpboolean.search.boosted.rare import fit_rare_label
from gpboolean.search.boosted.settings import SETTINGS, Problem
from gpboolean.search.boosted.validation import Result, fit_and_select
from gpboolean.search.fixed_rules import FixedRules
from gpboolean.search.model_selection import VALIDATION_DOCUMENTS, OutOfFoldModel, validation_splits
from gpboolean.search.search import default_rule_count
from gpboolean.search.teacher import effective_weights
from gpboolean.search.training_set import TrainingSet
from gpboolean.utils.checks import check_integer, check_number
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.errors import InputError
from gpboolean.validation.splits import Split, factorize, folds

_MAX_TERMS_IN_POPULATION = 20_000_000


class BoostedTransformer(RuleTransformer):
    """A few readable boolean features, each evolved for what the others miss.

    This is gradient boosting of a sparse softmax regression, distilled from a linear teacher. Each rule starts as a
    greedy OR-list and is evolved to lower the log loss. Validation fits decide how many terms and rules are kept.

    Parameters
    ----------
    n_components : int, optional
        The most rules. By default 30, or 3 for each class if that is more.
    max_terms : int, default=12
        The most terms in a rule.
    function_set : tuple of str, default=("or", "and", "not", "xor")
        "or", with any of the others. NOT appears only as AND NOT.
    target : label, optional
        Evolve rules for this class alone, against the rest.
    class_weight : "balanced" or dict, optional
        How much each class's documents count.
    population_size, generations, tournament_size : int
        For the evolution of one rule. With ``generations=0``, rules stay greedy lists.
    parsimony_coefficient : float, default=0.15
        The complexity penalty: the least that a term must take off the total log loss. Below 1,500 documents it
        shrinks with the square of their number. Validation may raise it.
    passes : int, default=3
        Backfitting passes, in which each rule is evolved again with the others fixed.
    mixed_documents : int, default=20000
        The most synthetic samples, mixed from pairs of real documents, for the teacher to label. With 0, or if a
        model of the labels alone validates better, there is no distillation.
    validation_documents : int, default=400
        Folds of a 5-fold split are validated on, each with a fit of its own, until they hold this many documents.
        The largest class counts for at most two thirds of them.
    feature_names, n_jobs, verbose, random_state
        As in gplearn. The result does not depend on `n_jobs`. gplearn's other parameters are not accepted.

    Attributes
    ----------
    classes_, feature_classes_ : ndarray
        The labels, and the one that each feature was evolved for.
    weights_, intercepts_ : ndarray
        The calibrated softmax regression: features by classes, and classes. With a target, the two columns are the
        rest and the target.
    rehearsals_ : list of OutOfFoldModel
        The validation fits' models, for stacking the rules with other features.
    run_details_ : dict
        gplearn's record, with one entry for each pass. A rule's fitness is what it takes off the log loss.
    cut_short_ : bool
        Whether a deadline ended the search.
    """

    def __init__(
        self,
        *,
        n_components: int | None = None,
        max_terms: int = 12,
        function_set: Iterable[Any] = ("or", "and", "not", "xor"),
        target: Any = None,
        class_weight: str | dict[Any, float] | None = None,
        population_size: int = 64,
        generations: int = 15,
        tournament_size: int = 7,
        parsimony_coefficient: float = 0.15,
        passes: int = 3,
        mixed_documents: int = 20_000,
        validation_documents: int = VALIDATION_DOCUMENTS,
        feature_names: Sequence[str] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.max_terms = max_terms
        self.function_set = function_set
        self.target = target
        self.class_weight = class_weight
        self.population_size = population_size
        self.generations = generations
        self.tournament_size = tournament_size
        self.parsimony_coefficient = parsimony_coefficient
        self.passes = passes
        self.mixed_documents = mixed_documents
        self.validation_documents = validation_documents
        self.feature_names = feature_names
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        term_costs: ArrayLike | None = None,
        splits: Iterable[Split] | None = None,
    ) -> Self:
        """Evolve the features.

        Parameters
        ----------
        X : array or sparse matrix of shape (documents, terms)
            A non-zero cell means that the document has the term.
        y : array of shape (documents,)
            The labels, of two classes or more.
        sample_weight : array of shape (documents,), optional
            How much each document counts.
        term_costs : array of shape (terms,), optional
            Multiplies each term's complexity penalty, to steer the search to the terms that read best.
        splits : list of (train, test) indices, optional
            The validation splits to draw on. By default, stratified folds that keep equal rows together.
        """
        result = self.boost(X, y, sample_weight, term_costs, splits)
        matrix = validate_data(self, X, accept_sparse="csr", reset=False)
        self.rehearsals_ = []
        for split, model in result.folds:
            matches = sparse.csr_matrix(tree_outputs([rule.tree for rule in model.rules], matrix))
            self.rehearsals_.append(OutOfFoldModel(split, matches, model.weights, model.intercepts))
        return self

    def boost(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        term_costs: ArrayLike | None,
        splits: Iterable[Split] | None,
        given: FixedRules | None = None,
        n_offered: int | None = None,
        is_rare: bool = False,
    ) -> Result:
        """Do as `fit`, and return what the validation fits found too.

        The features add to any `given` rules, and use only the first `n_offered` columns. A target that `is_rare`
        gets a quicker search, with no validation.
        """
        data = self._validate(X, y, sample_weight)
        problem = self._make_problem(data, term_costs, n_offered or self.n_features_in_)._replace(given=given)
        seed = int(self._make_generator().integers(2**31))
        if splits is None:
            row_hashes = data.matrix @ np.random.default_rng(0).random(self.n_features_in_)
            splits = folds(problem.data.y.tolist(), 5, seed, factorize(row_hashes.tolist()))
        if is_rare:
            result = Result(fit_rare_label(problem, seed), out_of_time())
        else:
            splits = validation_splits(problem.data, splits, self.validation_documents)
            result = fit_and_select(problem, splits, seed, self.n_jobs)
        self.cut_short_ = result.cut_short
        self._set_model(result.model, data)
        self._set_run_details(result.model.passes)
        return result

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_integer("max_terms", self.max_terms, 1)
        check_integer("population_size", self.population_size, 2, _MAX_TERMS_IN_POPULATION // self.max_terms)
        check_integer("generations", self.generations, 0, MAX_GENERATIONS)
        check_integer("passes", self.passes, 0, MAX_GENERATIONS)
        check_integer("mixed_documents", self.mixed_documents, 0)
        check_integer("validation_documents", self.validation_documents, 0)
        check_number("parsimony_coefficient", self.parsimony_coefficient, 0)
        functions = to_functions(self.function_set)
        for opcode, function in functions.items():
            if opcode not in (AND, OR, XOR, NOT):
                raise InputError(
                    f"The boosted search's `function_set` cannot have {function.name!r}: it has mutations only for "
                    "and, or, xor and not. BooleanTransformer, which is `search='paper'`, takes any boolean function."
                )
        if OR not in functions:
            raise InputError("`function_set` must have 'or', since rules start as OR-lists.")

    def _make_problem(self, data: TrainingSet, term_costs: ArrayLike | None, n_offered: int) -> Problem:
        costs = data.term_costs if term_costs is None else np.asarray(term_costs, dtype=float)
        if costs.shape != (self.n_features_in_,) or not (np.isfinite(costs) & (costs > 0)).all():
            raise InputError(f"`term_costs` must be {self.n_features_in_} positive numbers, one for each column.")
        weights = data.weights * compute_sample_weight(self.class_weight, self.classes_[data.y])
        if (weights < 0).any() or np.count_nonzero(np.bincount(data.y, weights)) < 2:
            raise InputError("`class_weight` must not be negative, and must leave at least two classes some weight.")
        if data.target is not None:  # One against the rest, where the target is class 1.
            data = data._replace(y=(data.y == data.target).astype(np.int64), n_classes=2, target=1)
        rule_classes = data.rule_classes
        penalty_scale = min(1.0, effective_weights(weights).sum() / SETTINGS.documents_for_full_penalty) ** 2
        return Problem(
            data=data._replace(weights=weights / weights.max(), term_costs=costs),
            n_offered=n_offered,
            rule_classes=rule_classes,
            n_rules=int(self.n_components or default_rule_count(len(rule_classes))),
            max_terms=int(self.max_terms),
            opcodes=to_opcodes(self.function_set),
            population_size=int(self.population_size),
            generations=int(self.generations),
            tournament_size=int(self.tournament_size),
            term_penalty=float(self.parsimony_coefficient * penalty_scale),
            backfitting_passes=int(self.passes),
            max_synthetic=int(self.mixed_documents),
        )

    def _set_model(self, model: Candidate, data: TrainingSet) -> None:
        """Set the fitted attributes, with each class's strongest rule first."""
        rules = model.rules
        order = sorted(range(len(rules)), key=lambda index: (model.labels[index], -rules[index].raw_fitness))
        labels = model.labels if self.target is None else data.rule_classes * len(rules)
        self.feature_classes_ = self.classes_[[labels[index] for index in order]]
        self.weights_ = model.weights[order]
        self.intercepts_ = model.intercepts - model.intercepts.mean()
        # A rule's fitness depends on all the other rules, so there is no metric of one program.
        self._set_programs(self._to_programs((rules[index] for index in order), metric=None))
