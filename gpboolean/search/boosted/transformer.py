"""Boosted rules as a gplearn transformer."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.class_weight import compute_sample_weight

from gpboolean.gp.fitness import FBetaFitness
from gpboolean.gp.gplearn_adapter import opcodes_of
from gpboolean.gp.runs import detail_columns
from gpboolean.gp.simplify import tidy
from gpboolean.gp.trees import NAND, OR, narrowed, renumber
from gpboolean.search.base import MAX_GENERATIONS, Examples, RuleTransformer
from gpboolean.search.boosted.boosting import Draft, Outcome, Problem, Settings
from gpboolean.search.boosted.validation import run_searches, usable_splits, validated
from gpboolean.text.presence import to_bits
from gpboolean.utils.checks import check_integer, check_number
from gpboolean.utils.deadline import current_deadline
from gpboolean.utils.errors import InputError
from gpboolean.utils.parameters import store_parameters
from gpboolean.validation.splits import Split

RULES, RULES_PER_CLASS = 30, 3

_MAX_POPULATION_TERMS = 20_000_000


def default_rule_count(classes: int) -> int:
    """The most rules by default, for that many classes that get rules."""
    return max(RULES, RULES_PER_CLASS * classes)


class BoostedTransformer(RuleTransformer):
    """A few readable boolean features, each evolved for what the others miss.

    A rule starts as a greedy OR-list and is evolved to lower the log loss of a sparse softmax regression on all the
    rules. Searches on validation splits decide how many terms and rules are kept.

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
        For each evolving of one rule. With ``generations=0``, rules stay greedy lists.
    parsimony_coefficient : float, default=0.15
        The least that a term must take off the total log loss. Validation may raise it.
    passes : int, default=3
        How often each rule is evolved again with the others fixed.
    mixed_documents : int, default=20000
        The most documents that are made up, from halves of real ones, for a teacher model to label. With 0,
        or if validation shows that the teacher misleads, the search learns from the labels alone.
    validation_documents : int, default=400
        Fifths of the data are validated on, each with a search of its own, until they hold this many documents.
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
        The validation searches' models, for weighing the rules against other features on unseen documents.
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
        validation_documents: int = 400,
        feature_names: Sequence[str] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Any = None,
    ) -> None:
        store_parameters(self, locals(), BoostedTransformer)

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
            How much each term must earn, where 1 is usual. It steers the search to the terms that read best.
        splits : list of (train, test) indices, optional
            The validation splits to draw on. By default stratified fifths that keep equal rows together.
        """
        examples = self._examples(X, y, sample_weight)
        problem = self._problem(examples, term_costs)
        matrix, seed = examples.matrix, int(examples.random.integers(2**31))
        chosen = usable_splits(matrix, problem, splits, self.validation_documents, seed)
        final, trials = run_searches(matrix, problem, chosen, seed, self.n_jobs)
        self.cut_short_ = current_deadline().passed
        draft, self.rehearsals_ = validated(final, trials, matrix, problem) if trials else (final.drafts[0], [])
        self._keep(_tidied(draft, final.drafts[0], matrix, problem), examples)
        self.run_details_ = _run_details(final)
        if self.verbose:
            self._print_run_details()
        return self

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_integer("max_terms", self.max_terms, 1)
        check_integer("population_size", self.population_size, 2, _MAX_POPULATION_TERMS // self.max_terms)
        check_integer("generations", self.generations, 0, MAX_GENERATIONS)
        check_integer("passes", self.passes, 0, MAX_GENERATIONS)
        check_integer("mixed_documents", self.mixed_documents, 0)
        check_integer("validation_documents", self.validation_documents, 0)
        check_number("parsimony_coefficient", self.parsimony_coefficient, 0)
        opcodes = opcodes_of(self.function_set)
        if OR not in opcodes or NAND in opcodes:
            raise InputError("function_set must have 'or', since rules start as OR-lists, and cannot have 'nand'.")

    def _problem(self, examples: Examples, term_costs: ArrayLike | None) -> Problem:
        costs = np.ones(self.n_features_in_) if term_costs is None else np.asarray(term_costs, dtype=float)
        if costs.shape != (self.n_features_in_,) or not (np.isfinite(costs) & (costs > 0)).all():
            raise InputError(f"term_costs must be {self.n_features_in_} positive numbers, one for each column.")
        weights = examples.weights * compute_sample_weight(self.class_weight, self.classes_[examples.y])
        if (weights < 0).any() or np.count_nonzero(np.bincount(examples.y, weights)) < 2:
            raise InputError("class_weight must not be negative, and must leave at least two classes some weight.")
        y, wanted, classes = examples.y, examples.wanted, len(self.classes_)
        if self.target is not None:
            y, wanted, classes = (y == wanted[0]).astype(np.int64), [1], 2
        settings = Settings(
            wanted=wanted,
            n_rules=int(self.n_components or default_rule_count(len(wanted))),
            max_terms=int(self.max_terms),
            opcodes=opcodes_of(self.function_set),
            population_size=int(self.population_size),
            generations=int(self.generations),
            tournament_size=int(self.tournament_size),
            term_price=float(self.parsimony_coefficient),
            passes=int(self.passes),
        )
        return Problem(y, weights / weights.max(), costs, classes, int(self.mixed_documents), settings)

    def _keep(self, draft: Draft, examples: Examples) -> None:
        """Hold the draft's rules, with each class's strongest first."""
        rules = draft.rules
        order = sorted(range(len(rules)), key=lambda index: (draft.labels[index], -rules[index].raw_fitness))
        labels = [draft.labels[index] if self.target is None else examples.wanted[0] for index in order]
        self.feature_classes_ = self.classes_[labels]
        self.weights_, self.intercepts_ = draft.weights[order], draft.intercepts - draft.intercepts.mean()
        self._hold(self._programs_of((rules[index] for index in order), FBetaFitness(beta=1.0)))


def _tidied(draft: Draft, unpruned: Draft, matrix: sparse.csr_matrix, problem: Problem) -> Draft:
    """The draft with those rules tidied again that pruning has changed."""
    rules, tidy_trees = list(draft.rules), {rule.nodes.tobytes() for rule in unpruned.rules}
    changed = [index for index, rule in enumerate(rules) if rule.nodes.tobytes() not in tidy_trees]
    if changed:
        trees, columns, used = narrowed([rules[index].nodes for index in changed], matrix)
        for index, tree in zip(changed, trees, strict=True):
            tree = tidy(tree, columns, len(problem.y), to_bits(problem.y == draft.labels[index]))
            rules[index] = rules[index]._replace(nodes=renumber(tree, used)) if len(tree) else rules[index]
    return draft._replace(rules=rules)


def _run_details(outcome: Outcome) -> dict[str, list[Any]]:
    rows = []
    for draft, seconds in outcome.passes:
        lengths, gains = [len(rule.nodes) for rule in draft.rules] or [0], [r.raw_fitness for r in draft.rules] or [0.0]
        rows.append((float(np.mean(lengths)), float(np.mean(gains)), lengths[np.argmax(gains)], max(gains), seconds))
    return detail_columns(rows)
