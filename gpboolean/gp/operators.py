"""The standard genetic operators: ramped half-and-half, tournament selection, subtree crossover and mutation.

Nothing is allocated for a child: an operator writes it into a buffer and returns its length. Trees are small, so
a mispredicted branch costs more than the work on one, and the code avoids those that depend on chance.
"""

from typing import NamedTuple

import numpy as np

from gpboolean.gp.jit import allocating_kernel, subroutine
from gpboolean.gp.random import Rng, fill_randints, randint, random_bits, scaled, uniform
from gpboolean.gp.simd import LANE_BYTES, copy_lane
from gpboolean.gp.trees import MAX_NODES, NOT, Opcodes, Population, Tree, arity, copy_nodes, subtree_end
from gpboolean.utils.arrays import Floats, Indices

_NODE_BYTES = 4
# Nodes are copied a lane at a time, so each array of them needs this many to spare at its end.
_LANE_NODES = LANE_BYTES // _NODE_BYTES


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


class _MatingPool(NamedTuple):
    """`winners` has each child's parent, and then the donors. Crossed children come first, and unchanged ones last."""

    parents: Population
    subtree_sizes: Indices
    winners: Indices
    n_changed: int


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
    n_crossed = n_changed = 0
    for _ in range(len(fitness)):
        method = uniform(rng)
        n_crossed += method < breeding.p_crossover
        n_changed += method < breeding.p_crossover + breeding.p_subtree_mutation
    winners = tournaments(fitness, breeding.tournament_size, len(fitness) + n_crossed, rng)
    padded = Population(_enlarged(parents.nodes, len(parents.nodes)), parents.starts)
    pool = _MatingPool(padded, _subtree_sizes(parents.nodes), winners, n_changed)
    nodes = np.empty(len(padded.nodes), np.int32)
    starts = np.zeros(len(fitness) + 1, np.int64)
    buffer = np.empty(MAX_NODES, np.int32)
    done = 0
    while done < len(fitness):
        if starts[done] + MAX_NODES + _LANE_NODES > len(nodes):
            nodes = _enlarged(nodes, starts[done])
        done = _add_children(Population(nodes, starts), done, pool, breeding, buffer, rng)
    return Population(nodes[: starts[-1]], starts)


@subroutine
def _add_children(
    children: Population, done: int, pool: _MatingPool, breeding: Breeding, buffer: Tree, rng: Rng
) -> int:
    """Add children while there is room for any tree, and return how many there are.

    A child is its parent with a random subtree replaced: by one of a donor, by a newly grown one, or by itself.
    """
    nodes, starts = children
    size = len(starts) - 1
    genes, first_genes = pool.parents
    while done < size and starts[done] + MAX_NODES + _LANE_NODES <= len(nodes):
        parent = np.uint64(pool.winners[done])
        first = first_genes[parent]
        last = first_genes[parent + np.uint64(1)]
        cut = _cut_point(genes, first, last, breeding, rng)
        end = cut + pool.subtree_sizes[np.uint64(cut)]
        graft = _address(genes, cut)
        graft_size = end - cut
        if size + done < len(pool.winners):
            donor = np.uint64(pool.winners[size + done])
            start = _cut_point(genes, first_genes[donor], first_genes[donor + np.uint64(1)], breeding, rng)
            graft = _address(genes, start)
            graft_size = pool.subtree_sizes[np.uint64(start)]
        elif done < pool.n_changed:
            graft = _address(buffer, 0)
            graft_size = _random_tree(0, breeding.mutation_depth, breeding, buffer, buffer[MAX_NODES // 2 :], rng)
        if last - first - (end - cut) + graft_size > MAX_NODES:
            graft = _address(genes, cut)
            graft_size = end - cut
        length = _append(nodes, starts[done], _address(genes, first), cut - first)
        length = _append(nodes, length, graft, graft_size)
        starts[done + 1] = _append(nodes, length, _address(genes, end), last - end)
        done += 1
    return done


@allocating_kernel
def _subtree_sizes(nodes: Tree) -> Indices:
    """Return the size of the subtree at each node of some trees that lie end to end."""
    sizes = np.empty(len(nodes), np.int64)
    ends = np.zeros(len(nodes) + 1, np.int64)
    top = 0
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[np.uint64(index)]
        top += 1 - arity(node)
        # A function ends where its last operand does, which is now on top of the stack.
        end = index + 1 + (ends[np.uint64(top)] - index - 1) * (node < 0)
        ends[np.uint64(top)] = end
        sizes[np.uint64(index)] = end - index
    return sizes


@subroutine
def tournament(fitness: Floats, size: int, rng: Rng) -> int:
    """Return the index of the fittest of `size` individuals drawn at random."""
    winner = randint(rng, len(fitness))
    best = fitness[winner]
    for _ in range(size - 1):
        rival = randint(rng, len(fitness))
        score = fitness[np.uint64(rival)]
        is_better = score > best
        winner += (rival - winner) * is_better
        best = score if is_better else best
    return winner


@allocating_kernel
def tournaments(fitness: Floats, size: int, count: int, rng: Rng) -> Indices:
    """Return the winners of `count` tournaments, which are held side by side, a round at a time."""
    winners = np.empty(count + count % 2, np.int64)
    rivals = np.empty(len(winners), np.int64)
    fill_randints(rng, len(fitness), winners)
    for _ in range(size - 1):
        fill_randints(rng, len(fitness), rivals)
        for index in range(count):
            winner = winners[index]
            rival = rivals[index]
            winners[index] = winner + (rival - winner) * (fitness[np.uint64(rival)] > fitness[np.uint64(winner)])
    return winners[:count]


@subroutine
def _address(nodes: Tree, index: int) -> int:
    return np.int64(nodes.ctypes.data) + _NODE_BYTES * index  # type: ignore[return-value]


@subroutine
def _append(nodes: Tree, length: int, source: int, count: int) -> int:
    """Copy `count` nodes from an address, in whole lanes, of which one nearly always does. Return the new length."""
    done = 0
    while done <= count:
        copy_lane(_address(nodes, length + done), source + _NODE_BYTES * done)
        done += _LANE_NODES
    return length + count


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
def _cut_point(nodes: Tree, start: int, end: int, breeding: Breeding, rng: Rng) -> int:
    """Draw a function, or less often a terminal, of the tree between those nodes."""
    wants_function = (end - start > 1) & (uniform(rng) < breeding.p_function_cut)
    found = -1
    while found < 0:
        bits = np.int64(random_bits(rng))
        for shift in range(0, 64, 16):  # Of four tries, one nearly always suits.
            index = start + ((bits >> shift & 0xFFFF) * (end - start) >> 16)
            found += (index - found) * ((nodes[np.uint64(index)] < 0) == wants_function)
    return found


@subroutine
def _random_tree(min_depth: int, max_depth: int, breeding: Breeding, tree: Tree, stack: Tree, rng: Rng) -> int:
    """Write a random tree whose terminals lie between those depths. `stack` holds the depths of the nodes to come."""
    stack[0] = 0
    pending = 1
    length = 0
    while pending:
        pending -= 1
        depth = stack[np.uint64(pending)]
        bits = random_bits(rng)
        grows = (depth < min_depth) | ((depth < max_depth) & (np.uint32(bits) >= breeding.p_grow_terminal * 2.0**32))
        function = breeding.functions[np.uint64(scaled(bits, len(breeding.functions)))]
        terminal = scaled(bits, breeding.n_terminals)
        tree[np.uint64(length)] = terminal + (function - terminal) * grows
        for operand in range(3):
            stack[np.uint64(pending + operand)] = depth + 1
        pending += arity(function) * grows
        length += 1
    return length


@allocating_kernel
def _enlarged(nodes: Tree, used: int) -> Tree:
    larger = np.empty(2 * used + 2 * MAX_NODES, np.int32)
    copy_nodes(nodes[:used], larger)
    return larger
