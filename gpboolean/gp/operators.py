"""The published operators: ramped half-and-half, tournaments, subtree crossover and subtree mutation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpboolean.gp.jit import helper, inlined, internal, kernel
from gpboolean.gp.random import State, below, uniform
from gpboolean.gp.trees import MAX_NODES, NOT, Nodes, arity, subtree_end

#: ECJ's default, five levels of nodes. Depths here count edges, as gplearn's do.
MUTATION_DEPTH = 4
FUNCTION_CUT_SHARE = 0.9
#: Growing by the share of terminals among all symbols would, with thousands of words, never give a function.
GROW_TERMINAL_SHARE = 0.5


class Population(NamedTuple):
    """Trees end to end: tree `i` is ``nodes[starts[i]:starts[i + 1]]``."""

    nodes: Nodes
    starts: NDArray[np.int64]


class Breeding(NamedTuple):
    """The settings of the operators, under gplearn's names where it has them."""

    population_size: int
    tournament_size: int
    p_crossover: float
    p_subtree_mutation: float
    min_depth: int
    max_depth: int
    p_full: float
    functions: Nodes
    terminals: int


@inlined
def tree_at(population: Population, index: int) -> Nodes:
    """One tree of a population."""
    return population.nodes[population.starts[index] : population.starts[index + 1]]


@helper
def tournament(fitness: NDArray[np.float64], size: int, state: State) -> int:
    """The index of the fittest of `size` individuals drawn at random."""
    winner = below(state, len(fitness))
    best = fitness[winner]
    for _ in range(size - 1):
        rival = below(state, len(fitness))
        winner += (rival - winner) * (fitness[rival] > best)
        best = max(best, fitness[rival])
    return winner


@helper
def cut_point(tree: Nodes, state: State) -> int:
    """A node at random: a function nine times in ten, if the tree has one."""
    wants_function = len(tree) > 1 and uniform(state) < FUNCTION_CUT_SHARE
    while True:
        index = below(state, len(tree))
        if (tree[index] < 0) == wants_function:
            return index


@helper
def splice(parent: Nodes, start: int, graft: Nodes, child: Nodes) -> int:
    """Write the parent, with `graft` for its subtree at `start`, and give the length; 0 if `child` is too short."""
    end = subtree_end(parent, start)
    length = len(parent) - (end - start) + len(graft)
    if length > len(child):
        return 0
    copy_nodes(parent[:start], child)
    copy_nodes(graft, child[start:])
    copy_nodes(parent[end:], child[start + len(graft) :])
    return length


@internal
def pruned(tree: Nodes, leaf: int, child: Nodes) -> int:
    """Write the tree without one of its two or more terms, and give the length. `child` may be the tree."""
    start = leaf
    while start and tree[start - 1] == NOT:
        start -= 1
    parent = start - 1
    while subtree_end(tree, parent) <= leaf:
        parent -= 1
    copy_nodes(tree[:parent], child)
    copy_nodes(tree[parent + 1 : start], child[parent:])
    return start - 1 + copy_nodes(tree[leaf + 1 :], child[start - 1 :])


@helper
def copy_nodes(source: Nodes, target: Nodes) -> int:
    """Copy nodes to the start of `target`, and give their number."""
    for index in range(len(source)):
        target[index] = source[index]
    return len(source)


@helper
def _grow(tree: Nodes, least: int, most: int, breeding: Breeding, depths: Nodes, state: State) -> int:
    """Write a random tree whose terminals lie between those depths, and give its length."""
    length, pending = 0, 1
    depths[0] = 0
    while pending:
        pending -= 1
        depth = depths[pending]
        if depth < least or (depth < most and uniform(state) >= GROW_TERMINAL_SHARE):
            tree[length] = breeding.functions[below(state, len(breeding.functions))]
            depths[pending] = depths[pending + 1] = depth + 1
            pending += arity(tree[length])
        else:
            tree[length] = below(state, breeding.terminals)
        length += 1
    return length


@kernel
def _with_room(nodes: Nodes, used: int) -> Nodes:
    larger = np.empty(2 * used + 2 * MAX_NODES, np.int32)
    copy_nodes(nodes[:used], larger)
    return larger


@kernel
def first_population(breeding: Breeding, state: State) -> Population:
    """Ramped half-and-half: each tree draws a depth, and is either full or grown."""
    nodes, depths = np.empty(16 * breeding.population_size, np.int32), np.empty(MAX_NODES, np.int32)
    starts = np.zeros(breeding.population_size + 1, np.int64)
    for index in range(breeding.population_size):
        if starts[index] + MAX_NODES > len(nodes):
            nodes = _with_room(nodes, starts[index])
        depth = breeding.min_depth + below(state, breeding.max_depth - breeding.min_depth + 1)
        least = depth if uniform(state) < breeding.p_full else 1
        starts[index + 1] = starts[index] + _grow(nodes[starts[index] :], least, depth, breeding, depths, state)
    return Population(nodes[: starts[-1]], starts)


@helper
def _offspring(
    parents: Population, fitness: NDArray[np.float64], breeding: Breeding, child: Nodes, spare: Nodes, state: State
) -> int:
    parent = tree_at(parents, tournament(fitness, breeding.tournament_size, state))
    method, length = uniform(state), 0
    if method < breeding.p_crossover + breeding.p_subtree_mutation:
        if method < breeding.p_crossover:
            donor = tree_at(parents, tournament(fitness, breeding.tournament_size, state))
            start = cut_point(donor, state)
            graft = donor[start : subtree_end(donor, start)]
        else:
            graft = spare[: _grow(spare, 0, MUTATION_DEPTH, breeding, spare[MAX_NODES // 2 :], state)]
        length = splice(parent, cut_point(parent, state), graft, child[:MAX_NODES])
    return length or copy_nodes(parent, child)


@helper
def _fill(
    children: Population,
    done: int,
    parents: Population,
    fitness: NDArray[np.float64],
    breeding: Breeding,
    spare: Nodes,
    state: State,
) -> int:
    """Add children while there is room for any tree, and give how many there are."""
    nodes, starts = children
    while done < len(fitness) and starts[done] + MAX_NODES <= len(nodes):
        starts[done + 1] = starts[done] + _offspring(parents, fitness, breeding, nodes[starts[done] :], spare, state)
        done += 1
    return done


@kernel
def next_population(parents: Population, fitness: NDArray[np.float64], breeding: Breeding, state: State) -> Population:
    """The next generation. A child that would pass `MAX_NODES` is a copy of its parent."""
    nodes, spare = np.empty(2 * len(parents.nodes), np.int32), np.empty(MAX_NODES, np.int32)
    starts, done = np.zeros(len(fitness) + 1, np.int64), 0
    while done < len(fitness):
        if starts[done] + MAX_NODES > len(nodes):
            nodes = _with_room(nodes, starts[done])
        done = _fill(Population(nodes, starts), done, parents, fitness, breeding, spare, state)
    return Population(nodes[: starts[-1]], starts)
