"""The concept search from end to end: teacher, candidates, distillation set, groups, evolution and names."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from gpboolean.gp.inverted_index import Csr, Ids
from gpboolean.model.base import ConceptModel
from gpboolean.model.records import ModelRule, Training
from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term
from gpboolean.search.base import MAX_GENERATIONS, MAX_TERMS
from gpboolean.search.concepts.candidates import NOT_NARROWED, Candidates, select_candidates
from gpboolean.search.concepts.evolution import Population, evolve
from gpboolean.search.concepts.families import find_families, overlaps
from gpboolean.search.concepts.fitness import Coherence, Pool
from gpboolean.search.concepts.groups import initial_groups
from gpboolean.search.concepts.naming import central_words, distinct_name
from gpboolean.search.concepts.seeds import grow_seeds
from gpboolean.search.concepts.settings import SETTINGS, Problem
from gpboolean.search.dataset import Dataset
from gpboolean.search.distillation import Mixing, distil
from gpboolean.search.ensemble import RuleEnsemble
from gpboolean.search.rule_set import RuleSet
from gpboolean.search.search import Finding, Search, nothing_found
from gpboolean.search.teacher import Teacher, effective_weights
from gpboolean.utils.arrays import Indices
from gpboolean.utils.checks import check_integer, check_number
from gpboolean.utils.labels import Label

_MAX_COHERENCE = 1000


@dataclass(frozen=True, kw_only=True)
class ConceptSearch(Search):
    """Finds named lists of similar terms. `ConceptClassifier` has the options."""

    max_terms: int = 40
    coherence: float = 1.0
    generations: int = 6

    name = "concepts"
    kind = ConceptModel
    uses_vectors = True
    rules_per_label = 10

    def __post_init__(self) -> None:
        check_integer("max_terms", self.max_terms, 1, MAX_TERMS)
        check_number("coherence", self.coherence, 0, _MAX_COHERENCE)
        check_integer("generations", self.generations, 0, MAX_GENERATIONS)

    def find(self, data: Dataset, fixed: RuleSet, budget: int) -> Finding:
        problem = self._problem(data, fixed, budget)
        families = find_families(problem.terms, problem.vectors)
        candidates = select_candidates(problem, data.teacher(), families)
        if not candidates:
            if not fixed:
                raise nothing_found("concept", data)
            return Finding(RuleSet(self.kind), Training(self.name, len(data.y), seed=self.seed))

        population = _empty_population(problem, data.teacher(), candidates, families, self.seed)
        n_groups = int(budget * (SETTINGS.surplus if problem.generations else 1))
        for label, branches in initial_groups(candidates, population.pools, n_groups, problem.max_terms):
            population.add(label, branches)
        cut_short = evolve(population, budget, problem.generations)
        concepts = _to_concepts(problem, population, candidates, families, data.labels)
        return Finding(concepts, Training(self.name, len(data.y), seed=self.seed, cut_short=cut_short))

    def grow(self, data: Dataset, rules: RuleSet, seeds: list[int]) -> dict[int, Rule]:
        problem = self._problem(data, rules, self.default_budget(len(data.rule_labels)))
        return grow_seeds(problem, data.teacher(), seeds)

    def _problem(self, data: Dataset, fixed: RuleSet, budget: int) -> Problem:
        vectors = data.terms.vectors
        assert vectors is not None
        columns = data.terms.columns
        return Problem(
            matrix=columns.matrix,
            y=data.y,
            weights=effective_weights(data.weights),
            terms=columns.terms,
            term_costs=columns.costs,
            vectors=vectors,
            n_classes=len(data.labels),
            rule_classes=list(map(data.labels.index, data.rule_labels)),
            n_concepts=budget,
            max_terms=int(self.max_terms),
            generations=int(self.generations),
            coherence=float(self.coherence),
            given=data.terms.bind(fixed, data.labels),
            n_offered=columns.n_offered,
        )


def _empty_population(
    problem: Problem, teacher: Teacher, candidates: dict[int, Candidates], families: Ids, seed: int
) -> Population:
    """Make the distillation set, and on it a population that has no concept yet."""
    columns = np.unique(np.concatenate([np.r_[own.terms, own.excluded] for own in candidates.values()]))
    columns = columns[columns != NOT_NARROWED]
    if problem.given is not None:
        columns = np.union1d(columns, problem.given.columns())
    max_synthetic = max(0, SETTINGS.distillation_documents // (problem.n_classes - 1) - problem.matrix.shape[0])
    random = np.random.default_rng(seed)
    mixing = Mixing(SETTINGS.n_parents, families)
    documents, targets, weights = distil(
        problem.matrix, problem.y, problem.weights, teacher, columns, max_synthetic, random, mixing=mixing
    )
    documents_of = documents.T.tocsr()
    pools = {label: _make_pool(problem, own, documents_of, columns) for label, own in candidates.items()}
    ensemble = RuleEnsemble(targets, weights)
    reducible_loss = ensemble.state.loss() * weights.sum() + xlogy(targets, targets).sum(axis=0) @ weights
    n_concepts = problem.n_concepts
    dilution = weights.sum() / problem.weights.sum()
    if problem.given is not None:
        n_concepts += len(problem.given.rules)
        dilution += SETTINGS.extension_gain * reducible_loss / SETTINGS.concept_penalty
        ensemble = RuleEnsemble(targets, weights, problem.given.scores(documents, columns))
    penalty = problem.coherence * SETTINGS.incoherence_penalty * reducible_loss / n_concepts
    return Population(ensemble, pools, Coherence(penalty, SETTINGS.similarity_scale), problem.max_terms, dilution)


def _make_pool(problem: Problem, candidates: Candidates, documents_of: sparse.csr_matrix, columns: Indices) -> Pool:
    """Index a class's candidates, given the distillation set as sorted `columns` by documents."""
    is_narrowed = candidates.excluded != NOT_NARROWED
    has_term = documents_of[np.searchsorted(columns, candidates.terms)]
    has_excluded = documents_of[np.searchsorted(columns, candidates.excluded[is_narrowed])]
    matches = sparse.vstack([has_term[~is_narrowed], has_term[is_narrowed] > has_excluded], format="csr")
    vectors = problem.vectors.of(candidates.terms)
    costs = problem.term_costs[candidates.terms] + SETTINGS.narrowing_cost * is_narrowed
    return Pool(
        documents_of=Csr.from_matrix(matches.sorted_indices()),
        similarities=vectors @ vectors.T,
        overlaps=Csr.from_matrix(overlaps(candidates.terms, problem.vectors)),
        lengths=1 + is_narrowed.astype(np.int64),
        size_penalties=SETTINGS.term_penalty * costs**2,
    )


def _to_concepts(
    problem: Problem,
    population: Population,
    candidates: dict[int, Candidates],
    families: Ids,
    labels: tuple[Label, ...],
) -> RuleSet:
    """Write the population as named rules, the weightiest first, each with its most important branch first."""
    is_unlabelled = problem.matrix[: len(problem.y)].getnnz(axis=0) == 0
    members = sorted(population.branches, key=lambda member: (member.label, -member.weights[member.label]))
    concepts: dict[str, ModelRule] = {}
    for member in members:
        own = candidates[member.label]
        branches = population.branches[member]
        importance = own.effects[branches] * np.sqrt(own.hessians[branches])
        branches = branches[np.argsort(-importance, kind="stable")]
        columns = own.terms[branches]
        words = central_words(columns, -np.sort(-importance), problem.terms, problem.vectors, families)
        name = distinct_name(words, concepts)
        concepts[name] = ModelRule(
            name=name,
            rule=Rule.join(Operator.OR, [_branch_rule(problem.terms, own, branch) for branch in branches]),
            label=labels[member.label],
            weights={},
            stability=round(float(own.stability[branches].mean()), 3),
            unlabelled_terms=tuple(problem.terms[column] for column in columns[is_unlabelled[columns]]),
        )
    weights = np.array([member.weights for member in members]).reshape(-1, len(labels))
    intercepts = population.ensemble.intercepts
    return RuleSet(ConceptModel, tuple(concepts.values())).with_weights(labels, weights, intercepts - intercepts.mean())


def _branch_rule(terms: list[Term], candidates: Candidates, branch: int) -> Rule:
    rule = Rule(terms[candidates.terms[branch]])
    excluded = candidates.excluded[branch]
    return rule if excluded == NOT_NARROWED else rule & ~Rule(terms[excluded])
