"""Evolving one boosted rule, with its weights and all the other rules held fixed.

A document's *benefit* is the fall in its log loss if the rule matches it. A tree's fitness is the total benefit of
its matches, less its complexity penalty.
"""

from typing import NamedTuple, Self

import numba
import numpy as np

from gpboolean.gp.bitsets import Bitsets, BitSlicedWeights, empty_bitsets, total_weight
from gpboolean.gp.guided_mutation import Guide, breed_guided
from gpboolean.gp.inverted_index import Csr, Ids, InvertedIndex, row_dot, top_k
from gpboolean.gp.jit import kernel, subroutine
from gpboolean.gp.random import Rng, make_rng
from gpboolean.gp.trees import Matches, Population, Tree, evaluate, find_matches, tree_at
from gpboolean.search.boosted.penalties import RulePenalties, rule_penalty
from gpboolean.search.boosted.settings import SETTINGS
from gpboolean.search.logistic import SoftmaxState, feature_gain, loss_reductions
from gpboolean.utils.arrays import Floats, Indices

# Kernels can read a number, but not a dataclass; and for a Python integer, numba would compile `top_k` again.
_PROMISING_TERMS = np.int64(SETTINGS.promising_terms)
# The binary digits to which a document's benefit is rounded.
_DIGITS = 12
# Slots for the fitness of trees already seen: small mutations of the same few winners repeat often.
_CACHE_SIZE = 2048


class Workspace(NamedTuple):
    """What stays the same from rule to rule: the documents, the parameters, buffers and the random generator."""

    inverted_index: InvertedIndex
    max_terms: int
    population_size: int
    tournament_size: int
    buffer: Bitsets
    slices: Bitsets
    rng: Rng

    @classmethod
    def create(
        cls, index: InvertedIndex, max_terms: int, population_size: int, tournament_size: int, seed: int
    ) -> Self:
        """Return a workspace with buffers of its own."""
        documents = len(index.terms_of.indptr) - 1
        buffer = empty_bitsets(max_terms + 1, documents)
        slices = empty_bitsets(_DIGITS + 1, documents)
        return cls(index, max_terms, population_size, tournament_size, buffer, slices, make_rng(seed))


@kernel
def evolve_rule(
    tree: Tree,
    rows: Ids,
    label: int,
    weights: Floats,
    state: SoftmaxState,
    penalties: RulePenalties,
    mutations: Ids,
    generations: int,
    workspace: Workspace,
) -> tuple[Tree, Matches, float]:
    """Evolve a rule that matches `rows`, and is not in the `state`, for the documents that its `weights` would help.

    Return the new tree, its matches, and what it takes off the loss. This is one kernel because threads lose time at
    each return to Python.
    """
    index = workspace.inverted_index
    benefits = loss_reductions(state, weights)
    if generations:
        terms = missed = np.zeros(1, np.int32)
        if len(mutations) > 1:  # Dropping terms, the only mutation that comes alone, needs no guidance.
            terms, missed = _guidance(index.documents_of, benefits, rows, penalties)
        guide = Guide(index, benefits, terms, missed, mutations, workspace.max_terms, workspace.tournament_size)
        sliced_benefits = slice_benefits(benefits, workspace.slices)
        tree = _run_generations(tree, generations, guide, sliced_benefits, penalties, workspace)
    matches = find_matches(tree, index.columns, len(benefits), workspace.buffer)
    return tree, matches, feature_gain(state, benefits, matches.rows, label)


@numba.njit(inline="always")  # As a kernel of its own, it and all that it calls would be optimised twice.
def _run_generations(
    tree: Tree,
    generations: int,
    guide: Guide,
    benefits: BitSlicedWeights,
    penalties: RulePenalties,
    workspace: Workspace,
) -> Tree:
    """Return the fittest descendant of a tree."""
    size = workspace.population_size
    stack = np.empty(len(workspace.buffer), np.int64)
    cached_hashes = np.zeros(_CACHE_SIZE, np.uint64)
    cached_fitness = np.zeros(_CACHE_SIZE)
    starts = np.zeros(2, np.int64)
    starts[1] = len(tree)
    population = Population(tree, starts)
    fitness = np.zeros(1)
    for _ in range(generations):
        population = breed_guided(population, fitness, size, guide, workspace.rng)
        fitness = np.empty(size)
        for index in range(size):
            child = tree_at(population, index)
            key = _tree_hash(child)
            slot = (key >> np.uint64(32)) % np.uint64(_CACHE_SIZE)
            if cached_hashes[slot] != key:
                cached_hashes[slot] = key
                cached_fitness[slot] = _fitness(child, benefits, penalties, workspace, stack)
            fitness[index] = cached_fitness[slot]
    return tree_at(population, np.argmax(fitness)).copy()


@subroutine
def _fitness(
    tree: Tree, benefits: BitSlicedWeights, penalties: RulePenalties, workspace: Workspace, stack: Indices
) -> float:
    penalty = rule_penalty(tree, penalties)
    if penalty == np.inf:
        return -np.inf
    output = evaluate(tree, workspace.inverted_index.columns, workspace.buffer, stack)
    return total_weight(output, benefits) - penalty


@subroutine
def _tree_hash(tree: Tree) -> np.uint64:
    key = np.uint64(len(tree))
    for index in range(len(tree)):
        key = (key ^ (key >> np.uint64(29)) ^ np.uint32(tree[index])) * np.uint64(0x9E3779B97F4A7C15)
    return key


@kernel
def slice_benefits(benefits: Floats, slices: Bitsets) -> BitSlicedWeights:
    """Write signed benefits to `slices` in two's complement. One more slice forbids matching the last document.

    That one is empty. A rule that is true of it says what is absent, which is hard to read and no search engine runs.
    """
    largest = 1e-12
    for benefit in benefits:
        largest = max(largest, abs(benefit))
    step = largest / (2 ** (_DIGITS - 1) - 1)
    levels = np.zeros(64, np.int64)
    for word in range((len(benefits) + 63) // 64):
        block = benefits[64 * word : 64 * word + 64]
        for bit in range(len(block)):
            levels[bit] = np.rint(block[bit] / step)
        for digit in range(_DIGITS):
            bits = np.int64(0)
            for bit in range(len(block)):
                bits |= ((levels[bit] >> digit) & 1) << bit
            slices[digit, word] = bits
    values = np.empty(_DIGITS + 1)
    for digit in range(_DIGITS):
        values[digit] = step * (1 << digit)
    values[_DIGITS - 1] *= -1  # The sign bit.

    last = len(benefits) - 1
    slices[_DIGITS, last >> 6] = 1 << (last & 63)
    values[_DIGITS] = -1e12
    return BitSlicedWeights(slices, values)


@kernel
def _guidance(documents_of: Csr, benefits: Floats, matched: Ids, penalties: RulePenalties) -> tuple[Ids, Ids]:
    """Return the terms that would add most to a rule that has `matched` some rows, and the rows it misses most."""
    unclaimed = benefits.copy()
    for row in matched:
        unclaimed[row] = 0.0
    term_gains = np.empty(len(penalties.terms))
    for term in range(len(term_gains)):
        term_gains[term] = row_dot(documents_of, term, unclaimed) - penalties.terms[term]
    largest = 0.0
    for benefit in unclaimed:
        largest = max(largest, benefit)
    missed = np.empty(len(unclaimed), np.int32)
    count = 0
    for row in range(len(unclaimed)):
        missed[count] = row
        count += unclaimed[row] >= largest / 2
    return top_k(term_gains, _PROMISING_TERMS), missed[:count]
