"""Hill climbing on queries: insert the best term at a node, and remove the weakest one.

A random mutation seldom hits the one term in hundreds that mends a rule. Two counts a term give the exact fitness of
every insertion at a node, because a tree's output can only change on the documents where that node decides it.
"""

from typing import NamedTuple, Self

import numpy as np

from gpboolean.gp.bitsets import Bitsets, address, empty_bitsets, lane_count
from gpboolean.gp.inverted_index import Ids
from gpboolean.gp.jit import allocating_kernel, subroutine
from gpboolean.gp.operators import remove_leaf
from gpboolean.gp.random import Rng, randint
from gpboolean.gp.trees import (
    AND,
    NOT,
    OR,
    XOR,
    Population,
    Tree,
    apply_operator,
    copy_nodes,
    count_terms,
    evaluate,
    subtree_end,
    tree_at,
)
from gpboolean.search.query.fitness import BLOCK, Objective, complexity_penalty, packed_count, raw_fitness
from gpboolean.search.query.settings import SETTINGS
from gpboolean.utils.arrays import Flags, Floats, Indices

_INSERTIONS = SETTINGS.insertions  # Kernels can read a number, but not a dataclass.
# The moves at a node: ``node OR term``, ``node AND term``, ``node AND NOT term``, and ``term`` in its place.
_WIDEN, _NARROW, _EXCLUDE, _REPLACE = range(4)
_N_MOVES = 4
# The rows of `Workspace.node_sets`: the tree's output with the node true and with it false, and of the documents on
# which those differ, those where the node holds and those where it fails.
_IF_TRUE, _IF_FALSE, _HOLDS, _FAILS = range(4)


class HallOfFame(NamedTuple):
    """The fittest tree met so far of each size: row `n` is for `n` terms."""

    trees: Tree
    lengths: Indices
    fitness: Floats

    def best(self, max_terms: int) -> Tree:
        """Return the fittest tree of at most that many terms; the smallest of equals."""
        size = self.fitness[: max_terms + 1].argmax()
        return self.trees[size, : self.lengths[size]].copy()


class Workspace(NamedTuple):
    """One run's hall of fame, and its buffers."""

    hall_of_fame: HallOfFame
    candidate: Tree
    best_candidate: Tree
    node_sets: Bitsets
    move_terms: Ids
    move_fitness: Floats
    in_tree: Flags
    buffer: Bitsets
    stack: Indices
    penalty_stack: Indices

    @classmethod
    def create(cls, objective: Objective, max_terms: int) -> Self:
        """Return an empty workspace."""
        terms = max_terms + SETTINGS.extra_terms + SETTINGS.insertions + 1
        nodes = 4 * terms
        documents = BLOCK * objective.columns.shape[1]
        hall_of_fame = HallOfFame(
            trees=np.zeros((max_terms + 1, nodes), np.int32),
            lengths=np.ones(max_terms + 1, np.int64),
            fitness=np.full(max_terms + 1, -np.inf),
        )
        return cls(
            hall_of_fame=hall_of_fame,
            candidate=np.zeros(nodes, np.int32),
            best_candidate=np.zeros(nodes, np.int32),
            node_sets=empty_bitsets(4, documents),
            move_terms=np.zeros(_N_MOVES, np.int32),
            move_fitness=np.zeros(_N_MOVES),
            in_tree=np.zeros(len(objective.term_penalties), np.bool_),
            buffer=empty_bitsets(terms, documents),
            stack=np.zeros(terms, np.int64),
            penalty_stack=np.zeros((terms, 4), np.int64),
        )


@allocating_kernel
def hill_climb(
    population: Population, max_terms: int, objective: Objective, workspace: Workspace, rng: Rng
) -> tuple[Population, Floats]:
    """Improve each tree and bring it within `max_terms`. Return the new trees and their fitness."""
    size = len(population.starts) - 1
    nodes = np.empty(size * len(workspace.candidate), np.int32)
    starts = np.zeros(size + 1, np.int64)
    fitness = np.empty(size)
    for index in range(size):
        out = nodes[starts[index] :]
        length = copy_nodes(tree_at(population, index), out)
        length, fitness[index] = _climb(out, length, max_terms, objective, workspace, rng)
        starts[index + 1] = starts[index] + length
    return Population(nodes[: starts[size]], starts), fitness


@subroutine
def _climb(
    nodes: Tree, length: int, max_terms: int, objective: Objective, workspace: Workspace, rng: Rng
) -> tuple[int, float]:
    """Improve the tree at the start of `nodes` in place. Return its length and fitness."""
    fitness = _fitness(nodes[:length], objective, workspace)
    # The first insertion is at the weakest term, which is often the newest, and the others at random.
    position, _ = _weakest_leaf(nodes[:length], objective, workspace)
    for _ in range(_INSERTIONS):
        length, fitness = _insert_best_term(nodes, length, position, fitness, objective, workspace)
        position = randint(rng, length)
    while count_terms(nodes[:length]) > 1:
        leaf, fitness_without = _weakest_leaf(nodes[:length], objective, workspace)
        if fitness_without < fitness and count_terms(nodes[:length]) <= max_terms:
            break
        length = remove_leaf(nodes[:length], leaf, nodes)
        fitness = fitness_without
    if fitness == -np.inf:  # Only a negated term is left.
        nodes[0] = nodes[length - 1]
        length = 1
    return length, fitness


@subroutine
def _fitness(tree: Tree, objective: Objective, workspace: Workspace) -> float:
    """Return a tree's fitness, and enter it in the hall of fame if it is the best of its size."""
    fitness = -complexity_penalty(tree, objective, workspace.penalty_stack)
    if fitness == -np.inf:
        return fitness
    output = evaluate(tree, objective.columns, workspace.buffer, workspace.stack)
    fitness += raw_fitness(packed_count(output, output, objective), objective)
    size = count_terms(tree)
    hall = workspace.hall_of_fame
    if size < len(hall.fitness) and fitness > hall.fitness[size]:
        hall.fitness[size] = fitness
        hall.lengths[size] = copy_nodes(tree, hall.trees[size])
    return fitness


@subroutine
def _weakest_leaf(tree: Tree, objective: Objective, workspace: Workspace) -> tuple[int, float]:
    """Return the position of the term that a tree can best spare, and the fitness without it."""
    weakest = len(tree) - 1
    best_fitness = -np.inf
    if count_terms(tree) == 1:
        return weakest, best_fitness
    for leaf in range(1, len(tree)):
        if tree[leaf] >= 0:
            length = remove_leaf(tree, leaf, workspace.candidate)
            fitness = _fitness(workspace.candidate[:length], objective, workspace)
            if fitness > best_fitness:
                weakest = leaf
                best_fitness = fitness
    return weakest, best_fitness


@subroutine
def _insert_best_term(
    nodes: Tree, length: int, position: int, fitness: float, objective: Objective, workspace: Workspace
) -> tuple[int, float]:
    """Make the best move at one node, in place, if it is an improvement. Return the tree's length and fitness."""
    tree = nodes[:length]
    _fill_node_sets(tree, position, objective, workspace)
    _mark_terms(tree, True, workspace.in_tree)
    _choose_terms(objective, workspace)
    _mark_terms(tree, False, workspace.in_tree)
    best_length = 0
    for move in range(_N_MOVES):
        candidate_length = _apply_move(tree, position, move, workspace.move_terms[move], workspace.candidate)
        candidate = workspace.candidate[:candidate_length]
        candidate_fitness = _fitness(candidate, objective, workspace)
        if candidate_fitness > fitness:
            fitness = candidate_fitness
            best_length = copy_nodes(candidate, workspace.best_candidate)
    if best_length:
        length = copy_nodes(workspace.best_candidate[:best_length], nodes)
    return length, fitness


@subroutine
def _apply_move(tree: Tree, position: int, move: int, term: int, child: Tree) -> int:
    """Write the tree after a move at one node, and return its length."""
    length = copy_nodes(tree[:position], child)
    rest = position
    if move == _REPLACE:
        rest = subtree_end(tree, position)
    else:
        child[length] = OR if move == _WIDEN else AND
        length += 1
    if move == _EXCLUDE:
        child[length] = NOT
        length += 1
    child[length] = term
    length += 1
    return length + copy_nodes(tree[rest:], child[length:])


@subroutine
def _fill_node_sets(tree: Tree, position: int, objective: Objective, workspace: Workspace) -> None:
    lanes = lane_count(objective.columns)
    sets = workspace.node_sets
    for row in range(_FAILS):
        if row == _HOLDS:
            length = copy_nodes(tree[position : subtree_end(tree, position)], workspace.candidate)
        else:
            # Past the terms' columns come the set of all documents and the empty set, which stand for true and false.
            constant = len(objective.term_penalties) + row
            length = _apply_move(tree, position, np.int64(_REPLACE), constant, workspace.candidate)
        output = evaluate(workspace.candidate[:length], objective.columns, workspace.buffer, workspace.stack)
        apply_operator(AND, address(sets, row), output, output, lanes)
    holds = address(sets, _HOLDS)
    fails = address(sets, _FAILS)
    apply_operator(XOR, fails, address(sets, _IF_TRUE), address(sets, _IF_FALSE), lanes)  # All that the node decides.
    apply_operator(AND, holds, holds, fails, lanes)
    apply_operator(XOR, fails, fails, holds, lanes)


@subroutine
def _choose_terms(objective: Objective, workspace: Workspace) -> None:
    """Find the best new term for each move, at the node that the `node_sets` describe."""
    if_true = address(workspace.node_sets, _IF_TRUE)
    if_false = address(workspace.node_sets, _IF_FALSE)
    holds = address(workspace.node_sets, _HOLDS)
    fails = address(workspace.node_sets, _FAILS)
    count_if_false = packed_count(if_false, if_false, objective)
    # Under a NOT, a node that holds takes documents away.
    sign = 1 if packed_count(if_true, if_true, objective) >= count_if_false else -1
    count_now = count_if_false + sign * packed_count(holds, holds, objective)
    for move in range(_N_MOVES):
        workspace.move_fitness[move] = -np.inf
    for term in range(len(objective.term_penalties)):
        if not workspace.in_tree[term]:
            column = address(objective.columns, term)
            shared = sign * packed_count(holds, column, objective)
            added = sign * packed_count(fails, column, objective)
            _consider(_WIDEN, term, count_now + added, objective, workspace)
            _consider(_NARROW, term, count_if_false + shared, objective, workspace)
            _consider(_EXCLUDE, term, count_now - shared, objective, workspace)
            _consider(_REPLACE, term, count_if_false + shared + added, objective, workspace)


@subroutine
def _consider(move: int, term: int, count: int, objective: Objective, workspace: Workspace) -> None:
    fitness = raw_fitness(count, objective) - objective.term_penalties[term]
    if fitness > workspace.move_fitness[move]:
        workspace.move_fitness[move] = fitness
        workspace.move_terms[move] = term


@subroutine
def _mark_terms(tree: Tree, value: bool, flags: Flags) -> None:
    for index in range(len(tree)):
        if tree[index] >= 0:
            flags[tree[index]] = value
