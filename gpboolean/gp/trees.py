"""Trees as flat prefix arrays, as in gplearn: a column number is a terminal, and a negative number an operator."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpboolean.gp.bitsets import Bits, address, blank, lanes_of, pack_columns, presence, unpack
from gpboolean.gp.jit import helper, kernel
from gpboolean.gp.simd import gate
from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term

Nodes = NDArray[np.int32]

AND, OR, XOR, NAND, NOT = -1, -2, -3, -4, -5
OPCODES = {"AND": AND, "OR": OR, "XOR": XOR, "NAND": NAND, "NOT": NOT}

#: Bounds the engine's memory. It is the size of a full tree of depth 10.
MAX_NODES = 2047

_OPERATORS = {AND: Operator.AND, OR: Operator.OR, XOR: Operator.XOR, NAND: Operator.AND}


class Matches(NamedTuple):
    """Some documents, as a list and as a row of bits. Bits past the last document mean nothing."""

    rows: NDArray[np.int32]
    bits: Bits


@helper
def arity(node: int) -> int:
    """How many operands a node takes."""
    return 2 * (node < 0) - (node == NOT)


@helper
def subtree_end(nodes: Nodes, start: int) -> int:
    """The index just past the subtree that begins at `start`."""
    missing = 1
    while missing:
        missing += arity(nodes[start]) - 1
        start += 1
    return start


@helper
def count_terms(nodes: Nodes) -> int:
    """The tree's size as a rule."""
    terms = 0
    for index in range(len(nodes)):
        terms += nodes[index] >= 0
    return terms


@helper
def apply(operator: int, out: int, first: int, second: int, lanes: int) -> None:
    """Write an operator's result on two rows to a third, all given by address. NOT is NAND of a row with itself."""
    product, parity, constant = operator != XOR, (operator == OR) | (operator == XOR), operator <= NAND
    gate(out, first, second, lanes, -np.int64(product), -np.int64(parity), -np.int64(constant))


@helper
def run_tree(nodes: Nodes, columns: Bits, scratch: Bits, stack: NDArray[np.int64]) -> int:
    """The address of the row of documents that the tree is true of, which is good until the next call.

    `scratch` and `stack` need a row for each terminal. Bits past the last document mean nothing.
    """
    top = -1
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        if node >= 0:
            top += 1
            stack[top] = address(columns, node)
        else:
            first = stack[top]
            top -= node != NOT
            out = address(scratch, top)
            apply(node, out, first, stack[top], lanes_of(columns))
            stack[top] = out
    return stack[0]


def output(nodes: Nodes, columns: Bits, documents: int) -> NDArray[np.bool_]:
    """The tree's value on each document."""
    scratch = blank(len(nodes) // 2 + 1, documents)
    _run_into_first_row(nodes, columns, scratch)
    return unpack(scratch[0], documents)


def renumber(nodes: Nodes, columns: NDArray[Any]) -> Nodes:
    """The tree with each terminal `i` replaced by ``columns[i]``."""
    return np.where(nodes < 0, nodes, columns[nodes.clip(0)]).astype(np.int32)


def narrowed(trees: Sequence[Nodes], matrix: Any) -> tuple[list[Nodes], Bits, NDArray[np.int64]]:
    """The trees on the bits of only the columns that they use; those bits; and those columns."""
    used = np.unique([node for tree in trees for node in tree.tolist() if node >= 0]).astype(np.int64)
    places = np.zeros(matrix.shape[1], dtype=np.int32)
    places[used] = np.arange(len(used))
    return [renumber(tree, places) for tree in trees], pack_columns(presence(matrix[:, used])), used


def outputs(trees: Sequence[Nodes], matrix: Any) -> NDArray[np.bool_]:
    """Documents by trees: their values on a matrix."""
    trees, columns, _ = narrowed(trees, matrix)
    return np.array([output(tree, columns, matrix.shape[0]) for tree in trees], bool).reshape(-1, matrix.shape[0]).T


@kernel
def _run_into_first_row(nodes: Nodes, columns: Bits, scratch: Bits) -> None:
    row = run_tree(nodes, columns, scratch, np.empty(len(scratch), np.int64))
    apply(AND, address(scratch, 0), row, row, lanes_of(columns))


@kernel
def matching(nodes: Nodes, columns: Bits, documents: int, scratch: Bits) -> Matches:
    """The documents that the tree is true of. `scratch` needs a row for each terminal."""
    _run_into_first_row(nodes, columns, scratch)
    bits, rows, count = scratch[0], np.empty(documents, np.int32), 0
    for row in range(documents):
        rows[count] = row
        count += np.int64(bits[row >> 6]) >> (row & 63) & 1 == 1
    return Matches(rows[:count].copy(), bits.copy())


def to_rule(nodes: Nodes, term_of: Callable[[int], Term]) -> Rule:
    """The tree as a rule, given each column's term."""
    stack: list[Rule] = []
    for node in reversed(nodes.tolist()):
        if node >= 0:
            stack.append(Rule(term_of(node)))
        elif node == NOT:
            stack.append(~stack.pop())
        else:
            joined = Rule.join(_OPERATORS[node], (stack.pop(), stack.pop()))
            stack.append(~joined if node == NAND else joined)
    return stack[0]


def from_rule(rule: Rule, column_of: Callable[[Term], int]) -> Nodes:
    """A rule without constants as a tree, given each term's column."""

    def walk(part: Rule) -> Iterator[int]:
        if part.term:
            yield column_of(part.term)
        for position, operand in enumerate(part.operands, 1):
            if position < len(part.operands) or part.operator is Operator.NOT:
                yield OPCODES[str(part.operator)]
            yield from walk(operand)

    return np.fromiter(walk(rule), dtype=np.int32)
