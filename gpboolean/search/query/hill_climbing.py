"""Local search on queries: the best term to graft at a node, and the weakest one to prune.

A random edit seldom hits the one term in hundreds that mends a rule. Two counts a term give the exact fitness of
every graft at a node, because a tree's output can only change on the documents where that node decides it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpboolean.gp.bitsets import Bits, address, blank, lanes_of
from gpboolean.gp.jit import inlined, internal, kernel
from gpboolean.gp.operators import Population, copy_nodes, pruned, tree_at
from gpboolean.gp.random import State, below
from gpboolean.gp.trees import AND, NOT, OR, XOR, Nodes, apply, count_terms, run_tree, subtree_end
from gpboolean.search.query.fitness import BLOCK, Goal, quality, reading_price, tally
from gpboolean.utils.arrays import Floats

#: How far a child may pass the term limit before it is pruned, so that it can trade old terms for new.
SLACK = 2

_GRAFTS = 3
_WIDEN, _NARROW, _EXCLUDE, _REPLACE = _WAYS = range(4)
_WAY_COUNT = len(_WAYS)
_IF_TRUE, _IF_FALSE, _HOLDS, _FAILS = range(4)


class Bench(NamedTuple):
    """One search's working memory. Row `n` of `champions` is the fittest tree of `n` terms met so far."""

    champions: Nodes
    records: Floats
    trial: Nodes
    best: Nodes
    rows: Bits
    scratch: Bits
    stack: NDArray[np.int64]
    parts: NDArray[np.int64]
    choices: Nodes
    gains: Floats
    used: NDArray[np.bool_]

    @classmethod
    def of(cls, goal: Goal, max_terms: int) -> "Bench":
        """An empty bench."""
        terms, documents = max_terms + SLACK + _GRAFTS + 1, BLOCK * goal.columns.shape[1]
        return cls(
            champions=np.zeros((max_terms + 1, 4 * terms), np.int32),
            records=np.full(max_terms + 1, -np.inf),
            trial=np.zeros(4 * terms, np.int32),
            best=np.zeros(4 * terms, np.int32),
            rows=blank(4, documents),
            scratch=blank(terms, documents),
            stack=np.zeros(terms, np.int64),
            parts=np.zeros((terms, 4), np.int64),
            choices=np.zeros(_WAY_COUNT, np.int32),
            gains=np.zeros(_WAY_COUNT),
            used=np.zeros(len(goal.prices), np.bool_),
        )

    def champion(self, max_terms: int) -> Nodes:
        """The fittest tree met with at most that many terms; the smallest of equals."""
        tree = self.champions[self.records[: max_terms + 1].argmax()]
        return tree[: np.argmax(np.cumsum(np.where(tree == NOT, 0, np.where(tree < 0, 1, -1))) < 0) + 1].copy()


@internal
def _judge(tree: Nodes, goal: Goal, bench: Bench) -> float:
    """A tree's fitness. One that sets a record for its size is kept."""
    fitness = -reading_price(tree, goal, bench.parts)
    if fitness > -np.inf:
        row, terms = run_tree(tree, goal.columns, bench.scratch, bench.stack), count_terms(tree)
        fitness += quality(tally(row, row, goal), goal)
        if terms < len(bench.records) and fitness > bench.records[terms]:
            bench.records[terms] = fitness
            copy_nodes(tree, bench.champions[terms])
    return fitness


@internal
def _grafted(tree: Nodes, start: int, way: int, term: int, child: Nodes) -> int:
    """Write the tree with a term grafted at the node `start`, and give the length."""
    length = copy_nodes(tree[:start], child)
    if way == _REPLACE:
        start = subtree_end(tree, start)
    else:
        child[length], child[length + 1] = OR if way == _WIDEN else AND, NOT
        length += 1 + (way == _EXCLUDE)
    child[length] = term
    return length + 1 + copy_nodes(tree[start:], child[length + 1 :])


@internal
def _split_at(tree: Nodes, start: int, goal: Goal, bench: Bench) -> None:
    """Fill the bench's rows: the output with the node true and false, and where it decides by holding and failing."""
    lanes = lanes_of(goal.columns)
    for row in range(_FAILS):
        # Past the terms' columns come the row of all documents and the row of none, which stand for true and false.
        length = _grafted(tree, start, np.int64(_REPLACE), len(goal.prices) + row, bench.trial)
        if row == _HOLDS:
            length = copy_nodes(tree[start : subtree_end(tree, start)], bench.trial)
        output = run_tree(bench.trial[:length], goal.columns, bench.scratch, bench.stack)
        apply(AND, address(bench.rows, row), output, output, lanes)
    holds, fails = address(bench.rows, _HOLDS), address(bench.rows, _FAILS)
    apply(XOR, fails, address(bench.rows, _IF_TRUE), address(bench.rows, _IF_FALSE), lanes)
    apply(AND, holds, holds, fails, lanes)
    apply(XOR, fails, fails, holds, lanes)


@internal
def _offer(way: int, term: int, total: int, goal: Goal, bench: Bench) -> None:
    gain = quality(total, goal) - goal.prices[term]
    if gain > bench.gains[way]:
        bench.gains[way], bench.choices[way] = gain, term


@internal
def _choose_terms(goal: Goal, bench: Bench) -> None:
    """The best unused term for each way of grafting at the node that the bench's rows describe."""
    if_true, if_false = address(bench.rows, _IF_TRUE), address(bench.rows, _IF_FALSE)
    holds, fails = address(bench.rows, _HOLDS), address(bench.rows, _FAILS)
    without = tally(if_false, if_false, goal)
    sign = 1 if tally(if_true, if_true, goal) >= without else -1
    now = without + sign * tally(holds, holds, goal)
    for way in range(_WAY_COUNT):
        bench.gains[way] = -np.inf
    for term in range(len(goal.prices)):
        if not bench.used[term]:
            column = address(goal.columns, term)
            kept, won = sign * tally(holds, column, goal), sign * tally(fails, column, goal)
            _offer(_WIDEN, term, now + won, goal, bench)
            _offer(_NARROW, term, without + kept, goal, bench)
            _offer(_EXCLUDE, term, now - kept, goal, bench)
            _offer(_REPLACE, term, without + kept + won, goal, bench)


@internal
def _mark_used(tree: Nodes, used: bool, bench: Bench) -> None:
    for index in range(len(tree)):
        if tree[index] >= 0:
            bench.used[tree[index]] = used


@internal
def _graft(room: Nodes, length: int, start: int, fitness: float, goal: Goal, bench: Bench) -> tuple[int, float]:
    """Make the best graft at a node of the tree in `room`, if one is an improvement; give its length and fitness."""
    tree, best = room[:length], 0
    _split_at(tree, start, goal, bench)
    _mark_used(tree, True, bench)
    _choose_terms(goal, bench)
    _mark_used(tree, False, bench)
    for way in range(_WAY_COUNT):
        trial = bench.trial[: _grafted(tree, start, way, bench.choices[way], bench.trial)]
        rival = _judge(trial, goal, bench)
        if rival > fitness:
            fitness, best = rival, copy_nodes(trial, bench.best)
    if best:
        length = copy_nodes(bench.best[:best], room)
    return length, fitness


@internal
def _weakest(tree: Nodes, goal: Goal, bench: Bench) -> tuple[int, float]:
    """The term that a tree can best spare, and the fitness without it."""
    weakest, fitness = len(tree) - 1, -np.inf
    for leaf in range(1, len(tree)):
        if tree[leaf] >= 0 and count_terms(tree) > 1:
            rival = _judge(bench.trial[: pruned(tree, leaf, bench.trial)], goal, bench)
            if rival > fitness:
                weakest, fitness = leaf, rival
    return weakest, fitness


@inlined
def _climb(room: Nodes, length: int, limit: int, goal: Goal, bench: Bench, state: State) -> tuple[int, float]:
    """Graft at the weakest term, which is often the newest, and at random nodes; then prune."""
    fitness = _judge(room[:length], goal, bench)
    start, _ = _weakest(room[:length], goal, bench)
    for _ in range(_GRAFTS):
        length, fitness = _graft(room, length, start, fitness, goal, bench)
        start = below(state, length)
    while count_terms(room[:length]) > 1:
        leaf, without = _weakest(room[:length], goal, bench)
        if without < fitness and count_terms(room[:length]) <= limit:
            break
        length, fitness = copy_nodes(bench.best[: pruned(room[:length], leaf, bench.best)], room), without
    if fitness == -np.inf:  # Only a negated term is left.
        room[0], length = room[length - 1], 1
    return length, fitness


@kernel
def climb(trees: Population, limit: int, goal: Goal, bench: Bench, state: State) -> tuple[Population, Floats]:
    """Each tree improved and brought within `limit` terms, and its fitness."""
    count = len(trees.starts) - 1
    nodes, starts = np.empty(count * len(bench.trial), np.int32), np.empty(count + 1, np.int64)
    fitness, starts[0] = np.empty(count), 0
    for index in range(count):
        room = nodes[starts[index] :]
        length, fitness[index] = _climb(room, copy_nodes(tree_at(trees, index), room), limit, goal, bench, state)
        starts[index + 1] = starts[index] + length
    return Population(nodes[: starts[count]], starts), fitness
