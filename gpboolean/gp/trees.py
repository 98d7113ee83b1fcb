"""Program trees, and their evaluation on bitsets.

A tree is a flat array in prefix order, as in gplearn. A terminal is a term's column number, and a function is a
negative opcode: one of `OPCODES`, or below those, one from `truth_tables`.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpboolean.gp.bitsets import Bitsets, address, binarize, empty_bitsets, lane_count, pack_columns, unpack
from gpboolean.gp.inverted_index import Ids
from gpboolean.gp.jit import allocating_kernel, inlined, kernel, subroutine
from gpboolean.gp.simd import bitwise, look_up
from gpboolean.gp.truth_tables import ARITY_SHIFT, TABLE_BITS, USE_BITS, apply_formula
from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term
from gpboolean.utils.arrays import Flags, Floats, Indices

Tree = NDArray[np.int32]
Opcodes = NDArray[np.int32]

AND, OR, XOR, NAND, NOT = -1, -2, -3, -4, -5
OPCODES = {"AND": AND, "OR": OR, "XOR": XOR, "NAND": NAND, "NOT": NOT}

#: Bounds the compiled engine's memory. It is the size of a full binary tree of depth 10.
MAX_NODES = 2047

_OPERATORS = {AND: Operator.AND, OR: Operator.OR, XOR: Operator.XOR, NAND: Operator.AND}


class Individual(NamedTuple):
    """A tree with its fitness before and after the penalties, under the names that gplearn gives them."""

    tree: Tree
    raw_fitness: float
    fitness: float


class Population(NamedTuple):
    """Trees end to end: tree `i` is ``nodes[starts[i]:starts[i + 1]]``."""

    nodes: Tree
    starts: Indices


class Matches(NamedTuple):
    """The documents that a tree is true of, as a list and as a bitset. Bits past the last document mean nothing."""

    rows: Ids
    bitset: Bitsets


@inlined  # A subroutine cannot return a slice.
def tree_at(population: Population, index: int | np.integer) -> Tree:
    """Return one tree of a population."""
    return population.nodes[population.starts[np.uint64(index)] : population.starts[np.uint64(index + 1)]]


@subroutine
def arity(node: int) -> int:
    """Return how many operands a node takes."""
    return 2 * ((node < 0) & (node >= NOT)) - (node == NOT) + (max(-node, 0) >> ARITY_SHIFT)


@subroutine
def subtree_end(tree: Tree, start: int) -> int:
    """Return the index just past the subtree that begins at `start`."""
    end = start
    missing = 1
    while missing:
        missing += arity(tree[np.uint64(end)]) - 1
        end += 1
    return end


@subroutine
def count_terms(tree: Tree) -> int:
    """Count a tree's terminals, which with the built-in functions is its size as a rule."""
    terms = 0
    for index in range(len(tree)):
        terms += tree[index] >= 0
    return terms


@allocating_kernel
def rule_sizes(population: Population) -> Floats:
    """Return the terms that each tree has as a rule, in which a function's formula may repeat an operand."""
    stack = np.empty(len(population.nodes))
    top = len(stack)
    for node in population.nodes[::-1]:
        size = 1.0 if node >= 0 else 0.0
        for operand in range(arity(node)):
            uses = (-node >> (TABLE_BITS + operand * USE_BITS)) % 2**USE_BITS if node < NOT else 1
            size += uses * stack[top]
            top += 1
        top -= 1
        stack[top] = size
    return stack[top:]


@subroutine
def copy_nodes(source: Tree, target: Tree) -> int:
    """Copy nodes to the start of `target`, and return their number."""
    for index in range(len(source)):
        target[index] = source[index]
    return len(source)


@subroutine
def apply_operator(opcode: int, out: int, first: int, second: int, lanes: int) -> None:
    """Combine two bitsets into a third, all given by address. NOT is the NAND of a bitset with itself."""
    and_mask = -np.int64(opcode != XOR)
    xor_mask = -np.int64((opcode == OR) | (opcode == XOR))
    flip = -np.int64(opcode <= NAND)
    bitwise(out, first, second, lanes, and_mask, xor_mask, flip)


@subroutine
def evaluate(tree: Tree, columns: Bitsets, buffer: Bitsets, stack: Indices) -> int:
    """Return the address of the bitset of documents that the tree is true of. It is valid until the next call.

    `buffer` and `stack` need a row for each terminal. Bits past the last document mean nothing.
    """
    top = -1
    for index in range(len(tree) - 1, -1, -1):
        node = tree[index]
        if node >= 0:
            top += 1
            stack[top] = address(columns, node)
        elif node < NOT:
            first = stack[top]
            second = stack[top - (arity(node) > 1)]
            top -= arity(node) - 1
            out = address(buffer, top)
            look_up(out, first, second, stack[top], lane_count(columns), -node)
            stack[top] = out
        else:
            first = stack[top]
            top -= node != NOT
            out = address(buffer, top)
            apply_operator(node, out, first, stack[top], lane_count(columns))
            stack[top] = out
    return stack[0]


@kernel
def _evaluate_into_first_row(tree: Tree, columns: Bitsets, buffer: Bitsets, stack: Indices) -> None:
    result = evaluate(tree, columns, buffer, stack)
    apply_operator(np.int32(AND), address(buffer, 0), result, result, lane_count(columns))


def find_matches(tree: Tree, columns: Bitsets, documents: int, buffer: Bitsets) -> Matches:
    """Return the documents that the tree is true of. `buffer` needs a row for each terminal."""
    _evaluate_into_first_row(tree, columns, buffer, np.empty(len(buffer), np.int64))
    rows = np.flatnonzero(unpack(buffer[0], documents))
    return Matches(rows.astype(np.int32), buffer[0].copy())


def max_terminals(nodes: int) -> int:
    """Return the most terminals that a tree of that size can have."""
    return 2 * nodes // 3 + 1


def tree_output(tree: Tree, columns: Bitsets, documents: int) -> Flags:
    """Return the tree's value on each document. An empty tree matches nothing."""
    buffer = empty_bitsets(max_terminals(len(tree)), documents)
    if len(tree):
        _evaluate_into_first_row(tree, columns, buffer, np.empty(len(buffer), np.int64))
    return unpack(buffer[0], documents)


def tree_outputs(trees: Sequence[Tree], matrix: Any) -> Flags:
    """Return the values of some trees on a matrix, as documents by trees."""
    trees, columns, _ = pack_used_columns(trees, matrix)
    documents = matrix.shape[0]
    outputs = np.zeros((len(trees), documents), dtype=bool)
    for index, tree in enumerate(trees):
        outputs[index] = tree_output(tree, columns, documents)
    return outputs.T


def used_columns(trees: Sequence[Tree]) -> Indices:
    """Return the sorted columns that the trees' terminals stand for."""
    nodes = np.concatenate([np.zeros(0, np.int64), *trees])
    return np.unique(nodes[nodes >= 0])


def pack_used_columns(trees: Sequence[Tree], matrix: Any) -> tuple[list[Tree], Bitsets, Indices]:
    """Pack only the columns that the trees use. Return the trees renumbered to suit, the bitsets and the columns."""
    used = used_columns(trees)
    positions = np.zeros(matrix.shape[1], dtype=np.int32)
    positions[used] = np.arange(len(used))
    renumbered = [map_terminals(tree, positions) for tree in trees]
    return renumbered, pack_columns(binarize(matrix[:, used])), used


def map_terminals(tree: Tree, columns: NDArray[Any]) -> Tree:
    """Return the tree with each terminal `i` replaced by ``columns[i]``."""
    return np.where(tree < 0, tree, columns[tree.clip(0)]).astype(np.int32)


def _numbered_term(column: int) -> Term:
    return Term(str(column))


def to_rule(tree: Tree, term_of: Callable[[int], Term] = _numbered_term) -> Rule:
    """Return the tree as a rule, given each column's term. By default a term is its column's number."""
    stack: list[Rule] = []
    for node in reversed(tree.tolist()):
        if node >= 0:
            stack.append(Rule(term_of(node)))
        elif node == NOT:
            stack.append(~stack.pop())
        elif node < NOT:
            stack.append(apply_formula(node, [stack.pop() for _ in range(-node >> ARITY_SHIFT)]))
        else:
            joined = Rule.join(_OPERATORS[node], (stack.pop(), stack.pop()))
            stack.append(~joined if node == NAND else joined)
    return stack[0]


def from_rule(rule: Rule) -> Tree:
    """Return a rule as a tree. Its terms must be column numbers, and it may hold no constant."""
    return np.fromiter(_prefix_order(rule), dtype=np.int32)


def _prefix_order(rule: Rule) -> Iterator[int]:
    if rule.term:
        yield int(rule.term.text)
    for position, operand in enumerate(rule.operands, 1):
        if position < len(rule.operands) or rule.operator is Operator.NOT:
            yield OPCODES[str(rule.operator)]
        yield from _prefix_order(operand)
