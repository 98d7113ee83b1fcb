"""Evolving the queries of one label, one for each beta and size limit, by guided mutation and hill climbing."""

from collections.abc import Iterator
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.gp.bitsets import Bitsets, empty_bitsets, pack, pack_columns
from gpboolean.gp.guided_mutation import Guide, breed_guided, mutation_table
from gpboolean.gp.inverted_index import InvertedIndex, matvec
from gpboolean.gp.random import Rng, make_rng
from gpboolean.gp.simplify import simplify_tree
from gpboolean.gp.trees import AND, NOT, OR, Population, Tree, from_rule, map_terminals, to_rule, tree_output
from gpboolean.rules.rule import Operator, Rule
from gpboolean.search.query.fitness import Objective, count_scale, pack_counts
from gpboolean.search.query.hill_climbing import HallOfFame, Workspace, hill_climb
from gpboolean.search.query.sampling import Sample, draw_sample
from gpboolean.search.query.settings import SETTINGS, Plan, TermInfo
from gpboolean.text.presence import to_bits
from gpboolean.utils.arrays import Flags
from gpboolean.utils.deadline import out_of_time

_MUTATIONS = mutation_table(np.array([AND, OR, NOT], np.int32))
_NO_QUERY = np.zeros(0, np.int32)


class Found(NamedTuple):
    """The documents that some rules match, and those of them that are positive."""

    matches: int
    hits: int


NOTHING = Found(0, 0)


def evolve_queries(
    matrix: sparse.csr_matrix, positive: Flags, term_info: TermInfo, plan: Plan, seed: int, given: Found = NOTHING
) -> list[list[Tree]]:
    """Return, for each beta and each size from 1 up, the query for the `positive` documents, or else an empty tree.

    `given` is what given rules find. The documents that they match are not in the `matrix`.
    """
    sizes = range(1, plan.sizes[0] + 1)
    nothing = [[_NO_QUERY for _ in sizes] for _ in plan.betas]
    if positive.all() or not positive.any():
        return nothing
    # No query can beat a term that the positives alone have, unless it must allow for texts that lack the term.
    if not plan.word_dropout and len(exact := _exact_terms(matrix, positive, term_info)):
        return [[exact[:1] for _ in sizes] for _ in plan.betas]
    sample = draw_sample(matrix, positive, term_info, plan.word_dropout, np.random.default_rng(seed))
    if not len(sample.terms):
        return nothing
    columns = pack_columns(matrix[:, sample.terms])
    simplified: dict[bytes, Tree] = {}

    def finish(tree: Tree) -> Tree:
        key = tree.tobytes()
        if key not in simplified:
            simplified[key] = map_terminals(_simplify(tree, columns, positive), sample.terms)
        return simplified[key]

    halls_of_fame = _run_betas(sample, int(positive.sum()), given, plan, make_rng(seed))
    return [[finish(hall.best(size)) for size in sizes] for hall in halls_of_fame]


def _exact_terms(matrix: sparse.csr_matrix, positive: Flags, term_info: TermInfo) -> Tree:
    """Return the terms that are in all the positive documents and in no other, the cheapest first."""
    n_positives = positive.sum()
    is_exact = (matrix[positive].getnnz(axis=0) == n_positives) & (matrix.getnnz(axis=0) == n_positives)
    terms = np.flatnonzero(is_exact & (n_positives >= term_info.min_df))
    return terms[np.argsort(term_info.costs[terms], kind="stable")].astype(np.int32)


def _run_betas(sample: Sample, n_positives: int, given: Found, plan: Plan, rng: Rng) -> Iterator[HallOfFame]:
    """Run the generations for each beta in turn, and yield its hall of fame."""
    index = InvertedIndex.from_matrix(sample.matrix)
    size = plan.population_size
    max_terms = min(plan.sizes[0], len(sample.terms))
    best_terms = np.arange(size, dtype=np.int32) % len(sample.terms)
    population = Population(best_terms, np.arange(size + 1))
    generations = plan.generations
    for objective in _objectives(sample, index, n_positives, given, plan.betas):
        workspace = Workspace.create(objective, max_terms)
        population, fitness = hill_climb(population, max_terms, objective, workspace, rng)
        patience = generations * sqrt(n_positives / SETTINGS.patient_positives)
        last_gain = 0
        for generation in range(generations):
            if out_of_time() or generation - last_gain >= patience:
                break
            if generation % SETTINGS.generations_per_guide == 0:
                guide = _make_guide(sample, index, workspace.hall_of_fame, objective.beta, max_terms)
            best = workspace.hall_of_fame.fitness.max()
            children = breed_guided(population, fitness, size, guide, rng)
            population, fitness = hill_climb(children, max_terms, objective, workspace, rng)
            if workspace.hall_of_fame.fitness.max() > best:
                last_gain = generation + 1
        # Pruning the last population fills the hall of fame's smaller sizes.
        pruned = population
        for limit in plan.sizes[1:]:
            pruned, _ = hill_climb(pruned, min(limit, max_terms), objective, workspace, rng)
        yield workspace.hall_of_fame
        generations = ceil(plan.generations / SETTINGS.warm_start_speedup)


def _objectives(
    sample: Sample, index: InvertedIndex, n_positives: int, given: Found, betas: tuple[float, ...]
) -> Iterator[Objective]:
    columns = empty_bitsets(len(sample.terms) + 2, len(sample.weights))
    columns[:-2] = index.columns
    columns[-2] = pack(sample.weights[None] > 0)[0]
    block_counts, positives = pack_counts(sample.hits, sample.weights)
    word_penalty = SETTINGS.word_penalty(n_positives + given.hits)
    scale = count_scale(sample.weights)
    for beta in betas:
        yield Objective(
            columns=columns,
            block_counts=block_counts,
            positives=positives,
            beta=float(beta),
            max_coverage=_max_coverage(beta, betas, sample),
            term_penalties=word_penalty * sample.costs,
            group_penalty=word_penalty * SETTINGS.group_penalty,
            given_hits=float(scale * given.hits),
            given_matches=float(scale * given.matches),
        )


def _max_coverage(beta: float, betas: tuple[float, ...], sample: Sample) -> float:
    """Return the share of the documents that a query may match. It widens evenly as a series of betas rises past 2.

    At some high beta, ``the OR of`` would otherwise take over at a stroke, and a recall constraint would have nothing
    to choose between too little and everything.
    """
    if betas[-1] <= max(betas[0], 2):
        return np.inf
    narrowest = SETTINGS.min_coverage_ratio * sample.hits.sum() / sample.weights.sum()
    return float(np.interp(np.log2(beta), [1, np.log2(betas[-1])], [narrowest, 1.0]))


def _make_guide(sample: Sample, index: InvertedIndex, hall: HallOfFame, beta: float, max_terms: int) -> Guide:
    """Steer the mutations to what the fittest tree misses."""
    # A match raises F-beta if its label is above F / (1 + beta²).
    f_beta = np.clip(hall.fitness.max(), *SETTINGS.f_beta_range)
    benefits = sample.hits - sample.weights * f_beta / (1 + beta * beta)
    matched = tree_output(hall.best(max_terms), index.columns, len(benefits))
    unclaimed = np.where(matched, 0, benefits)
    term_gains = matvec(index.documents_of, np.maximum(unclaimed, SETTINGS.false_match_weight * unclaimed))
    largest = unclaimed.max()
    threshold = SETTINGS.missed_share * largest if largest > 0 else largest
    return Guide(
        inverted_index=index,
        benefits=benefits,
        promising_terms=np.argsort(-term_gains, kind="stable")[: SETTINGS.promising_terms].astype(np.int32),
        missed_documents=np.flatnonzero(unclaimed >= threshold).astype(np.int32),
        mutations=_MUTATIONS,
        max_terms=max_terms + SETTINGS.extra_terms,
        tournament_size=SETTINGS.tournament_size,
    )


def _simplify(tree: Tree, columns: Bitsets, positive: Flags) -> Tree:
    """Return the query as it should be read, or an empty tree if it finds no positive document."""
    tree = from_rule(_merge_exclusions(to_rule(tree)))
    # With an empty document added, a query that matches all the real ones is not taken for a constant.
    tree = simplify_tree(tree, columns, len(positive) + 1, to_bits(positive))
    hits = tree_output(tree, columns, len(positive)) & positive
    return tree if hits.any() else _NO_QUERY


def _merge_exclusions(rule: Rule) -> Rule:
    """Rewrite ``a AND NOT b AND NOT c`` as ``a AND NOT (b OR c)``."""
    if rule.operator is None:
        return rule
    operands = [_merge_exclusions(operand) for operand in rule.operands]
    if rule.operator is Operator.NOT:
        return ~operands[0]
    excluded = [operand.operands[0] for operand in operands if operand.operator is Operator.NOT]
    kept = [operand for operand in operands if operand.operator is not Operator.NOT]
    if excluded:
        kept.append(~Rule.join(Operator.OR, excluded))
    return Rule.join(rule.operator, kept)
