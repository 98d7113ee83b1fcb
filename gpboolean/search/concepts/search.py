"""The concept search from end to end: teacher, candidates, distillation set, groups, evolution and names."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from gpboolean.gp.inverted_index import Csr, Ids
from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term
from gpboolean.search.concepts.candidates import NOT_NARROWED, Candidates, select_candidates
from gpboolean.search.concepts.evolution import Population, evolve
from gpboolean.search.concepts.families import find_families, overlaps
from gpboolean.search.concepts.fitness import Coherence, Pool
from gpboolean.search.concepts.groups import initial_groups
from gpboolean.search.concepts.naming import central_words, distinct_name
from gpboolean.search.concepts.settings import SETTINGS, Problem
from gpboolean.search.distillation import Mixing, distil
from gpboolean.search.ensemble import RuleEnsemble
from gpboolean.search.logistic import one_hot
from gpboolean.search.model_selection import validation_splits
from gpboolean.search.teacher import Teacher, calibrated_teacher, effective_weights
from gpboolean.utils.arrays import Floats, Indices


class Concept(NamedTuple):
    """A concept as `ModelRule` describes it, with the number of its class and a weight for each class."""

    name: str
    rule: Rule
    label: int
    weights: Floats
    stability: float
    unlabelled_terms: tuple[Term, ...]


class Result(NamedTuple):
    """The concepts, by class and then the weightiest first; the intercepts; and whether a deadline ended the search."""

    concepts: list[Concept]
    intercepts: Floats
    cut_short: bool


def find_concepts(problem: Problem, seed: int) -> Result | None:
    """Learn concepts and their weights. Return None if no term so much as leans to a class."""
    problem = problem._replace(weights=effective_weights(problem.weights))
    families = find_families(problem.terms, problem.vectors)
    teacher = concept_teacher(problem)
    candidates = select_candidates(problem, teacher, families)
    if not candidates:
        return None

    population = _empty_population(problem, teacher, candidates, families, seed)
    n_groups = int(problem.n_concepts * (SETTINGS.surplus if problem.generations else 1))
    for label, branches in initial_groups(candidates, population.pools, n_groups, problem.max_terms):
        population.add(label, branches)
    cut_short = evolve(population, problem.n_concepts, problem.generations)
    intercepts = population.ensemble.intercepts
    return Result(_to_concepts(problem, population, candidates, families), intercepts - intercepts.mean(), cut_short)


def concept_teacher(problem: Problem) -> Teacher:
    """Fit the teacher to the labelled documents and the word vectors, unless the problem has one."""
    if problem.teacher is not None:
        return problem.teacher
    labelled = problem.matrix[: len(problem.y)]
    splits = validation_splits(labelled, problem.y, problem.weights, problem.splits, SETTINGS.validation_documents, 0)
    targets = one_hot(problem.y, problem.n_classes)
    return calibrated_teacher(labelled, targets, problem.weights, problem.term_costs, splits, problem.vectors)[0]


def _empty_population(
    problem: Problem, teacher: Teacher, candidates: dict[int, Candidates], families: Ids, seed: int
) -> Population:
    """Make the distillation set, and on it a population that has no concept yet."""
    columns = np.unique(np.concatenate([np.r_[own.terms, own.excluded] for own in candidates.values()]))
    columns = columns[columns != NOT_NARROWED]
    if problem.given is not None:
        columns = np.union1d(columns, problem.given.columns())
    weights = np.r_[problem.weights, np.ones(problem.matrix.shape[0] - len(problem.y))]
    max_synthetic = max(0, SETTINGS.distillation_documents // (problem.n_classes - 1) - len(weights))
    random = np.random.default_rng(seed)
    mixing = Mixing(SETTINGS.n_parents, families)
    documents, targets, weights = distil(
        problem.matrix, problem.y, weights, teacher, columns, max_synthetic, random, mixing=mixing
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
    problem: Problem, population: Population, candidates: dict[int, Candidates], families: Ids
) -> list[Concept]:
    """Write the population as named rules, each with its most important branch first."""
    is_unlabelled = problem.matrix[: len(problem.y)].getnnz(axis=0) == 0
    members = sorted(population.branches, key=lambda member: (member.label, -member.weights[member.label]))
    concepts: dict[str, Concept] = {}
    for member in members:
        own = candidates[member.label]
        branches = population.branches[member]
        importance = own.effects[branches] * np.sqrt(own.hessians[branches])
        branches = branches[np.argsort(-importance, kind="stable")]
        columns = own.terms[branches]
        words = central_words(columns, -np.sort(-importance), problem.terms, problem.vectors, families)
        name = distinct_name(words, concepts)
        concepts[name] = Concept(
            name=name,
            rule=Rule.join(Operator.OR, [_branch_rule(problem.terms, own, branch) for branch in branches]),
            label=member.label,
            weights=member.weights,
            stability=round(float(own.stability[branches].mean()), 3),
            unlabelled_terms=tuple(problem.terms[column] for column in columns[is_unlabelled[columns]]),
        )
    return list(concepts.values())


def _branch_rule(terms: list[Term], candidates: Candidates, branch: int) -> Rule:
    rule = Rule(terms[candidates.terms[branch]])
    excluded = candidates.excluded[branch]
    return rule if excluded == NOT_NARROWED else rule & ~Rule(terms[excluded])
