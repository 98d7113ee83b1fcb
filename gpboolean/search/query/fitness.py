"""The fitness of a query: its F-beta, less a complexity penalty for all that a reader has to take in.

Documents come in blocks of 64 that have the same weight and label. What one adds to the hits and to the matches is
held in the two halves of an integer, a *packed count*, so that one pass over a bitset gives both sums.
"""

from typing import NamedTuple

import numpy as np

from gpboolean.gp.bitsets import Bitsets, address, empty_bitsets, lane_count
from gpboolean.gp.jit import subroutine
from gpboolean.gp.simd import weighted_popcount_and
from gpboolean.gp.trees import AND, NOT, Tree
from gpboolean.search.query.settings import SETTINGS
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.validation.metrics import f_beta

BLOCK = 64

_MAX_DEPTH = SETTINGS.max_depth  # Kernels can read a number, but not a dataclass.
_HALF_BITS = 32
# The weights are scaled to add up to this, which fits in half an integer.
_TOTAL_WEIGHT = 2.0**30
# What `complexity_penalty` knows of a subtree: its top operator (0 for a term), its levels, whether it is true of an
# empty document, and whether it holds a NOT.
_OPERATOR, _DEPTH, _MATCHES_EMPTY, _HAS_NOT = range(4)

_f_beta = subroutine(f_beta)


class Objective(NamedTuple):
    """What a query is judged by.

    Attributes
    ----------
    columns : ndarray
        Each term's documents, then the set of all the documents and the empty set.
    block_counts : ndarray
        One row, with the packed count of a document in each block.
    positives : float
        The hits of a query that matches everything.
    max_coverage : float
        The share of the documents that a query may match. Any share beyond it comes off the fitness.
    term_penalties, group_penalty
        What each term takes off the fitness, and each NOT or pair of parentheses; ``NOT (...)`` counts once.
    given_hits, given_matches : float
        Those of given rules, on other documents. The query is judged together with them.
    """

    columns: Bitsets
    block_counts: Bitsets
    positives: float
    beta: float
    max_coverage: float
    term_penalties: Floats
    group_penalty: float
    given_hits: float = 0.0
    given_matches: float = 0.0


def count_scale(weights: Floats) -> float:
    """Return what a document of weight 1 counts as in a packed count."""
    return _TOTAL_WEIGHT / weights.sum()


def pack_counts(hits: Floats, weights: Floats) -> tuple[Bitsets, float]:
    """Return `Objective.block_counts` and `Objective.positives`. Documents that weigh nothing are padding."""
    scale = count_scale(weights)
    block_sizes = np.count_nonzero(weights.reshape(-1, BLOCK), axis=1)
    mean_hits = np.rint(scale * hits.reshape(-1, BLOCK).sum(axis=1) / block_sizes)
    mean_weights = np.rint(scale * weights.reshape(-1, BLOCK).sum(axis=1) / block_sizes)
    block_counts = empty_bitsets(1, len(weights))
    block_counts[0, : len(block_sizes)] = (mean_hits.astype(np.int64) << _HALF_BITS) + mean_weights.astype(np.int64)
    return block_counts, float(mean_hits @ block_sizes)


@subroutine
def packed_count(first: int, second: int, objective: Objective) -> int:
    """Return the packed count of the documents that are in both of the bitsets at these addresses."""
    counts = objective.block_counts
    return weighted_popcount_and(first, second, lane_count(counts), address(counts, 0))


@subroutine
def raw_fitness(count: int, objective: Objective) -> float:
    """Return the F-beta of a query with that packed count, less its coverage beyond the limit."""
    hits = count >> _HALF_BITS
    matches = count & (2**_HALF_BITS - 1)
    excess_coverage = max(matches / _TOTAL_WEIGHT - objective.max_coverage, 0.0)
    positives = objective.positives + objective.given_hits
    return (
        _f_beta(hits + objective.given_hits, matches + objective.given_matches, positives, objective.beta)
        - excess_coverage
    )


@subroutine
def complexity_penalty(tree: Tree, objective: Objective, stack: Indices) -> float:
    """Return the penalty for a tree's terms and groups. `stack` is room for four numbers a term.

    It is infinite if the tree repeats a term, nests too deep, or has a NOT that does anything but narrow down words
    that are there. So no part of a query is true of an empty document, and every search engine can run it.
    """
    total = 0.0
    top = -1
    for index in range(len(tree) - 1, -1, -1):
        node = tree[index]
        if node >= 0:
            for earlier in range(index):
                if tree[earlier] == node:
                    return np.inf
            top += 1
            stack[top, _OPERATOR] = stack[top, _DEPTH] = stack[top, _MATCHES_EMPTY] = stack[top, _HAS_NOT] = 0
            total += objective.term_penalties[node]
        elif node == NOT:
            if stack[top, _HAS_NOT]:
                return np.inf
            stack[top, _OPERATOR] = NOT
            stack[top, _MATCHES_EMPTY] = stack[top, _HAS_NOT] = 1
            total += objective.group_penalty
        else:
            top -= 1
            if node != AND and stack[top, _MATCHES_EMPTY] | stack[top + 1, _MATCHES_EMPTY]:
                return np.inf
            total += objective.group_penalty * _join(node, stack, top)
    if stack[0, _MATCHES_EMPTY] or stack[0, _DEPTH] > _MAX_DEPTH:
        return np.inf
    return total


@subroutine
def _join(operator: int, stack: Indices, top: int) -> int:
    """Join the two subtrees from `top` up by the operator, and return the pairs of parentheses that this takes."""
    depth = 0
    parentheses = 0
    for operand in range(top, top + 2):
        inner = stack[operand, _OPERATOR]
        depth = max(depth, stack[operand, _DEPTH] + (inner != operator))
        parentheses += inner != operator and inner != NOT and inner < 0
    stack[top, _OPERATOR] = operator
    stack[top, _DEPTH] = depth
    stack[top, _MATCHES_EMPTY] &= stack[top + 1, _MATCHES_EMPTY]
    stack[top, _HAS_NOT] |= stack[top + 1, _HAS_NOT]
    return parentheses
