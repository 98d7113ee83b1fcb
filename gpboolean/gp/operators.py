"""The standard genetic operators: ramped half-and-half, tournament selection, subtree crossover and mutation.

Nothing is allocated for a child: an operator writes it into a buffer and returns its length.
"""

from typing import NamedTuple

import numpy as np

from gpboolean.gp.jit import allocating_kernel, subroutine
from gpboolean.gp.random import Rng, randint, uniform
from gpboolean.gp.trees import MAX_NODES, NOT, Opcodes, Population, Tree, arity, copy_nodes, subtree_end, tree_at
from gpboolean.utils.arrays import Floats


class Breeding(NamedTuple):
    """The parameters of the operators, under gplearn's names where it has them. Depths count edges.

    Attributes
    ----------
    min_depth, max_depth, p_full
        A first tree's depth is drawn from this range, and with this probability the tree is full and not grown.
    mutation_depth : int
        The greatest depth of the subtree that a mutation brings in.
    p_function_cut : float
        The probability that a crossover or mutation point is a function and not a terminal.
    p_grow_terminal : float
        The probability that a growing branch ends at a node.
    functions, n_terminals
        The opcodes, and the number of terms.
    """

    population_size: int
    tournament_size: int
    p_crossover: float
    p_subtree_mutation: float
    min_depth: int
    max_depth: int
    p_full: float
    mutation_depth: int
    p_function_cut: float
    p_grow_terminal: float
    functions: Opcodes
    n_terminals: int


@allocating_kernel
def ramped_half_and_half(breeding: Breeding, rng: Rng) -> Population:
    """Return a first population, in which each tree draws a depth and is either full or grown."""
    nodes = np.empty(16 * breeding.population_size, np.int32)
    starts = np.zeros(breeding.population_size + 1, np.int64)
    stack = np.empty(MAX_NODES, np.int32)
    for index in range(breeding.population_size):
        start = starts[index]
        if start + MAX_NODES > len(nodes):
            nodes = _enlarged(nodes, start)
        depth = breeding.min_depth + randint(rng, breeding.max_depth - breeding.min_depth + 1)
        min_depth = depth if uniform(rng) < breeding.p_full else 1
        starts[index + 1] = start + _random_tree(min_depth, depth, breeding, nodes[start:], stack, rng)
    return Population(nodes[: starts[-1]], starts)


@allocating_kernel
def breed(parents: Population, fitness: Floats, breeding: Breeding, rng: Rng) -> Population:
    """Return the next generation."""
    nodes = np.empty(2 * len(parents.nodes), np.int32)
    starts = np.zeros(len(fitness) + 1, np.int64)
    buffer = np.empty(MAX_NODES, np.int32)
    done = 0
    while done < len(fitness):
        if starts[done] + MAX_NODES > len(nodes):
            nodes = _enlarged(nodes, starts[done])
        done = _add_children(Population(nodes, starts), done, parents, fitness, breeding, buffer, rng)
    return Population(nodes[: starts[-1]], starts)


@subroutine
def _add_children(
    children: Population, done: int, parents: Population, fitness: Floats, breeding: Breeding, buffer: Tree, rng: Rng
) -> int:
    """Add children while there is room for any tree, and return how many there are."""
    nodes, starts = children
    while done < len(fitness) and starts[done] + MAX_NODES <= len(nodes):
        child = nodes[starts[done] : starts[done] + MAX_NODES]
        parent = tree_at(parents, tournament(fitness, breeding.tournament_size, rng))
        method = uniform(rng)
        length = 0
        if method < breeding.p_crossover:
            donor = tree_at(parents, tournament(fitness, breeding.tournament_size, rng))
            length = subtree_crossover(parent, donor, breeding, child, rng)
        elif method < breeding.p_crossover + breeding.p_subtree_mutation:
            length = subtree_mutation(parent, breeding, child, buffer, rng)
        if length == 0:  # Reproduction, which also stands in for a child that is too large.
            length = copy_nodes(parent, child)
        starts[done + 1] = starts[done] + length
        done += 1
    return done


@subroutine
def tournament(fitness: Floats, size: int, rng: Rng) -> int:
    """Return the index of the fittest of `size` individuals drawn at random."""
    winner = randint(rng, len(fitness))
    best = fitness[winner]
    for _ in range(size - 1):
        rival = randint(rng, len(fitness))
        score = fitness[np.uint64(rival)]
        is_better = score > best
        winner += (rival - winner) * is_better  # A branch here would be mispredicted.
        best = score if is_better else best
    return winner


@subroutine
def subtree_crossover(parent: Tree, donor: Tree, breeding: Breeding, child: Tree, rng: Rng) -> int:
    """Replace a random subtree of the parent by a random subtree of the donor."""
    start = _cut_point(donor, breeding, rng)
    subtree = donor[start : subtree_end(donor, start)]
    return replace_subtree(parent, _cut_point(parent, breeding, rng), subtree, child)


@subroutine
def subtree_mutation(parent: Tree, breeding: Breeding, child: Tree, buffer: Tree, rng: Rng) -> int:
    """Replace a random subtree of the parent by a newly grown one."""
    stack = buffer[MAX_NODES // 2 :]
    length = _random_tree(0, breeding.mutation_depth, breeding, buffer, stack, rng)
    return replace_subtree(parent, _cut_point(parent, breeding, rng), buffer[:length], child)


@subroutine
def replace_subtree(parent: Tree, start: int, subtree: Tree, child: Tree) -> int:
    """Write the parent with `subtree` in place of the one at `start`. Return 0 if that does not fit in `child`."""
    end = subtree_end(parent, start)
    length = len(parent) - (end - start) + len(subtree)
    if length > len(child):
        return 0
    # One loop is quicker than three short copies, each of which LLVM would try to vectorise.
    stop = start + len(subtree)
    for index in range(length):
        if start <= index < stop:
            child[index] = subtree[np.uint64(index - start)]
        else:
            child[index] = parent[np.uint64(index + (end - stop) * (index >= stop))]
    return length


@subroutine
def insert_subtree(parent: Tree, start: int, opcode: int, subtree: Tree, child: Tree) -> int:
    """Write the parent with `subtree` joined, by a binary operator, to the one at `start`."""
    length = copy_nodes(parent[:start], child)
    child[length] = opcode
    length += 1
    length += copy_nodes(subtree, child[length:])
    return length + copy_nodes(parent[start:], child[length:])


@subroutine
def remove_leaf(tree: Tree, leaf: int, child: Tree) -> int:
    """Write the tree without one of its two or more terminals. `child` may be the tree itself."""
    start = leaf
    while start > 0 and tree[start - 1] == NOT:
        start -= 1
    parent = start - 1
    while subtree_end(tree, parent) <= leaf:
        parent -= 1
    length = copy_nodes(tree[:parent], child)
    length += copy_nodes(tree[parent + 1 : start], child[length:])
    return length + copy_nodes(tree[leaf + 1 :], child[length:])


@subroutine
def _cut_point(tree: Tree, breeding: Breeding, rng: Rng) -> int:
    wants_function = len(tree) > 1 and uniform(rng) < breeding.p_function_cut
    while True:
        index = randint(rng, len(tree))
        if (tree[np.uint64(index)] < 0) == wants_function:
            return index


@subroutine
def _random_tree(min_depth: int, max_depth: int, breeding: Breeding, tree: Tree, stack: Tree, rng: Rng) -> int:
    """Write a random tree whose terminals lie between those depths. `stack` holds the depths of the nodes to come."""
    stack[0] = 0
    pending = 1
    length = 0
    while pending:
        pending -= 1
        depth = stack[pending]
        if depth < min_depth or (depth < max_depth and uniform(rng) >= breeding.p_grow_terminal):
            tree[length] = breeding.functions[randint(rng, len(breeding.functions))]
            stack[pending] = stack[pending + 1] = stack[pending + 2] = depth + 1
            pending += arity(tree[length])
        else:
            tree[length] = randint(rng, breeding.n_terminals)
        length += 1
    return length


@allocating_kernel
def _enlarged(nodes: Tree, used: int) -> Tree:
    larger = np.empty(2 * used + 2 * MAX_NODES, np.int32)
    copy_nodes(nodes[:used], larger)
    return larger
