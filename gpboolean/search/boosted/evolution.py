"""Evolving one boosted rule, with its weights and all the other rules held fixed.

A document's *benefit* is the fall in its log loss if the rule matches it. A tree's fitness is the total benefit of
its matches, less its complexity penalty.
"""

from typing import NamedTuple, Self

import numpy as np

from gpboolean.gp.bitsets import Bitsets, BitSlicedWeights, empty_bitsets, total_weight
from gpboolean.gp.guided_mutation import Guide, fittest, make_buffers, write_children
from gpboolean.gp.inverted_index import Csr, Ids, InvertedIndex, matvec, top_k
from gpboolean.gp.jit import inlined, kernel, subroutine
from gpboolean.gp.random import Rng, make_rng
from gpboolean.gp.trees import Matches, Population, Tree, evaluate, find_matches, tree_at
from gpboolean.search.boosted.penalties import RulePenalties, rule_penalty
from gpboolean.search.boosted.settings import SETTINGS
from gpboolean.search.logistic import SoftmaxState, feature_gain, loss_reductions
from gpboolean.utils.arrays import Floats, Indices

# The binary digits to which a document's benefit is rounded, and what each is worth in two's complement.
_DIGITS = 12
_DIGIT_VALUES = np.r_[2.0 ** np.arange(_DIGITS - 1), -(2.0 ** (_DIGITS - 1))]
_BYTE_MASKS = (1 << np.arange(8, dtype=np.uint8))[:, None]
_FORBIDDEN = -1e12
# A term, the operator that joins it, and a NOT above each.
_MAX_NODES_PER_TERM = 4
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


class _Buffers(NamedTuple):
    """Room for two generations and their fitness, for one subtree, for `evaluate`, and for the cache of fitness."""

    parents: Population
    children: Population
    fitness: Floats
    max_nodes: int
    subtree: Tree
    stack: Indices
    bitsets: Bitsets
    cached_hashes: Bitsets
    cached_fitness: Floats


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
) -> tuple[Tree, Matches, float, Floats]:
    """Evolve a rule that matches `rows`, and is not in the `state`, for the documents that its `weights` would help.

    Return the new tree, its matches, what it takes off the loss, and the rows of `to_history`.
    """
    index = workspace.inverted_index
    benefits = loss_reductions(state, weights)
    history = np.zeros((generations + 1, 4))
    if generations:
        terms = missed = np.zeros(1, np.int32)
        if len(mutations) > 1:  # Dropping terms, the only mutation that comes alone, needs no guidance.
            terms, missed = _guidance(index.documents_of, benefits, rows, penalties)
        guide = Guide(index, benefits, terms, missed, mutations, workspace.max_terms, workspace.tournament_size)
        buffers = _buffers_with(tree, workspace)
        sliced_benefits = slice_benefits(benefits, workspace.slices)
        start, end = _run_generations(history, guide, sliced_benefits, penalties, buffers, workspace.rng)
        tree = (buffers.children if generations % 2 else buffers.parents).nodes[start:end].copy()
    matches = find_matches(tree, index.columns, len(benefits), workspace.buffer)
    return tree, matches, feature_gain(state, benefits, matches.rows, label), history


def _buffers_with(tree: Tree, workspace: Workspace) -> _Buffers:
    """Return new buffers, in which the tree is the only parent."""
    size = workspace.population_size
    max_nodes = max(len(tree), _MAX_NODES_PER_TERM * workspace.max_terms)
    parents, subtree = make_buffers(size, max_nodes)
    children, _ = make_buffers(size, max_nodes)
    parents.nodes[: len(tree)] = tree
    parents.starts[1] = len(tree)
    return _Buffers(
        parents,
        children,
        fitness=np.zeros(size),
        max_nodes=max_nodes,
        subtree=subtree,
        stack=np.empty(len(workspace.buffer), np.int64),
        bitsets=workspace.buffer,
        cached_hashes=np.zeros(_CACHE_SIZE, np.uint64),
        cached_fitness=np.empty(_CACHE_SIZE),
    )


@kernel
def _run_generations(
    history: Floats, guide: Guide, benefits: BitSlicedWeights, penalties: RulePenalties, buffers: _Buffers, rng: Rng
) -> tuple[int, int]:
    """Breed the two populations from each other in turn, and write each generation's row of the `history`.

    Return where the last one's fittest tree starts and ends.
    """
    parents = buffers.parents
    children = buffers.children
    fitness = buffers.fitness
    n_parents = 1
    for generation in range(1, len(history)):
        write_children(children, parents, fitness[:n_parents], guide, buffers.max_nodes, buffers.subtree, rng)
        n_parents = len(fitness)
        for index in range(n_parents):
            child = tree_at(children, index)
            key = _tree_hash(child)
            slot = (key >> np.uint64(32)) % np.uint64(_CACHE_SIZE)
            if buffers.cached_hashes[slot] != key:
                buffers.cached_hashes[slot] = key
                buffers.cached_fitness[slot] = _fitness(child, guide, benefits, penalties, buffers)
            fitness[index] = buffers.cached_fitness[slot]
        if generation == 1:  # The first child is the starting tree, unchanged.
            _record(children.starts, fitness[:1], history[0])
        _record(children.starts, fitness, history[generation])
        parents, children = children, parents
    best = fittest(fitness)
    return parents.starts[best], parents.starts[best + 1]


@subroutine
def _record(starts: Indices, fitness: Floats, row: Floats) -> None:
    """Write the best and the mean fitness and size. The mean fitness is of the trees that are allowed."""
    best = fittest(fitness)
    total = 0.0
    count = 0
    for index in range(len(fitness)):
        if fitness[index] > _FORBIDDEN / 2:
            total += fitness[index]
            count += 1
    row[0] = fitness[best]
    row[1] = total / count
    row[2] = starts[best + 1] - starts[best]
    row[3] = starts[len(fitness)] / len(fitness)


@inlined
def _fitness(
    tree: Tree, guide: Guide, benefits: BitSlicedWeights, penalties: RulePenalties, buffers: _Buffers
) -> float:
    penalty = rule_penalty(tree, penalties)
    if penalty == np.inf:
        return -np.inf
    output = evaluate(tree, guide.inverted_index.columns, buffers.bitsets, buffers.stack)
    return total_weight(output, benefits) - penalty


@inlined
def _tree_hash(tree: Tree) -> np.uint64:
    # Above the nodes' bits, so that none cancels it. A hash of 0 would find an empty slot of the cache.
    key = np.uint64(len(tree)) << np.uint64(32)
    for index in range(len(tree)):
        key = (key ^ (key >> np.uint64(29)) ^ np.uint32(tree[index])) * np.uint64(0x9E3779B97F4A7C15)
    return key


def slice_benefits(benefits: Floats, slices: Bitsets) -> BitSlicedWeights:
    """Write signed benefits to `slices` in two's complement. One more slice forbids matching the last document.

    That one is empty. A rule that is true of it says what is absent, which is hard to read and no search engine runs.
    """
    step = max(benefits.max(), -benefits.min(), 1e-12) / (2 ** (_DIGITS - 1) - 1)
    levels = np.rint(benefits / step).astype(np.int16)
    digits = np.empty((_DIGITS, len(levels)), np.uint8)
    np.bitwise_and(levels.astype(np.uint8), _BYTE_MASKS, out=digits[:8])
    np.bitwise_and((levels >> 8).astype(np.uint8), _BYTE_MASKS[: _DIGITS - 8], out=digits[8:])
    packed = np.packbits(digits, axis=1, bitorder="little")
    slices.view(np.uint8)[:_DIGITS, : packed.shape[1]] = packed

    last = len(benefits) - 1
    slices[_DIGITS, last >> 6] = 1 << (last & 63)
    return BitSlicedWeights(slices, np.append(step * _DIGIT_VALUES, _FORBIDDEN))


def _guidance(documents_of: Csr, benefits: Floats, matched: Ids, penalties: RulePenalties) -> tuple[Ids, Ids]:
    """Return the terms that would add most to a rule that has `matched` some rows, and the rows it misses most."""
    unclaimed = benefits.copy()
    unclaimed[matched] = 0.0
    term_gains = matvec(documents_of, unclaimed) - penalties.terms
    missed = np.flatnonzero(unclaimed >= max(unclaimed.max(), 0.0) / 2)
    return top_k(term_gains, SETTINGS.promising_terms), missed.astype(np.int32)
