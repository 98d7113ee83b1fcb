"""Guided variation: small edits to a tree, with terms drawn where they are likely to help."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpboolean.gp.inverted_index import Incidence, Lists
from gpboolean.gp.jit import helper, inlined, internal, kernel
from gpboolean.gp.operators import Population, copy_nodes, pruned, splice, tournament, tree_at
from gpboolean.gp.random import State, below, uniform
from gpboolean.gp.trees import AND, NOT, OR, XOR, Nodes, count_terms, subtree_end

ADD, ADD_PAIR, SWAP, DROP, NARROW, NARROW_TO_EITHER, EXCLUDE, TO_XOR, CROSS = range(9)

#: For each edit, how often it is tried and the operators that it brings in.
_EDITS = {
    ADD: (5, {OR}),
    ADD_PAIR: (2, {OR, AND}),
    SWAP: (2, set()),
    DROP: (2, set()),
    NARROW: (2, {AND}),
    NARROW_TO_EITHER: (1, {AND, OR}),
    EXCLUDE: (2, {AND, NOT}),
    TO_XOR: (1, {XOR}),
    CROSS: (2, {OR}),
}
_USUAL_PLACE_SHARE = 0.8
_WITNESS_DRAWS = 6


class Guide(NamedTuple):
    """What steers the edits.

    Attributes
    ----------
    benefits : array
        For each document, what it is worth that the rule matches it; negative where it should not.
    promising : array
        Terms to add, the best first.
    missed : array
        Documents that the rule should match and does not.
    edits : array
        The `edit_table`.
    """

    benefits: NDArray[np.float64]
    promising: Nodes
    missed: Nodes
    edits: Nodes
    max_terms: int
    tournament_size: int


def edit_table(opcodes: Nodes) -> Nodes:
    """The edits that these operators allow, each repeated by its frequency."""
    allowed = set(opcodes.tolist())
    return np.array([e for e, (times, needs) in _EDITS.items() if needs <= allowed for _ in range(times)], np.int32)


@helper
def _any_of(lists: Lists, index: int, state: State) -> int:
    """One item of a list at random; 0 if it is empty."""
    start, end = lists.starts[index], lists.starts[index + 1]
    return lists.items[start + below(state, end - start)] if end > start else 0


@helper
def _leaf(tree: Nodes, state: State) -> int:
    while True:
        index = below(state, len(tree))
        if tree[index] >= 0:
            return index


@helper
def _promising(guide: Guide, state: State) -> int:
    return guide.promising[int(len(guide.promising) * uniform(state) ** 3)]


@internal
def _companion(term: int, sign: float, data: Incidence, guide: Guide, state: State) -> int:
    """A term from a document that has `term`, and that the rule should match (`sign` 1) or should not (-1)."""
    witness = _any_of(data.documents_of, term, state)
    for _ in range(_WITNESS_DRAWS):
        rival = _any_of(data.documents_of, term, state)
        if sign * guide.benefits[rival] > sign * guide.benefits[witness]:
            witness = rival
    return _any_of(data.terms_of, witness, state)


@internal
def _wrap(parent: Nodes, start: int, operator: int, addition: Nodes, child: Nodes) -> int:
    """Write the parent with its subtree at `start` joined to `addition`, and give the length."""
    copy_nodes(parent[:start], child)
    child[start] = operator
    after = start + 1 + copy_nodes(addition, child[start + 1 :])
    return after + copy_nodes(parent[start:], child[after:])


@internal
def _edit(parent: Nodes, donor: Nodes, data: Incidence, guide: Guide, child: Nodes, spare: Nodes, state: State) -> int:
    edit, leaf = guide.edits[below(state, len(guide.edits))], _leaf(parent, state)
    spare[0], size, operator = _promising(guide, state), 1, OR
    if edit == DROP:
        return pruned(parent, leaf, child) if count_terms(parent) > 1 else copy_nodes(parent, child)
    if edit == SWAP:
        return splice(parent, leaf, spare[:1], child)
    if edit == ADD_PAIR:
        document = guide.missed[below(state, len(guide.missed))]
        spare[0], spare[1], spare[2], size = AND, _any_of(data.terms_of, document, state), 0, 3
        spare[2] = _any_of(data.terms_of, document, state)
    elif edit == NARROW:
        spare[0], operator = _companion(parent[leaf], 1.0, data, guide, state), AND
    elif edit == NARROW_TO_EITHER:  # By way of one term, the rule would first lose too much.
        spare[0], size, operator = OR, 3, AND
        for place in (1, 2):
            spare[place] = _companion(parent[leaf], 1.0, data, guide, state)
    elif edit == EXCLUDE:
        spare[0], spare[1], size, operator = NOT, _companion(parent[leaf], -1.0, data, guide, state), 2, AND
    elif edit == TO_XOR:
        spare[0], operator = _companion(parent[leaf], 2.0 * below(state, 2) - 1, data, guide, state), XOR
    elif edit == CROSS:
        cut = below(state, len(donor))
        size = copy_nodes(donor[cut : subtree_end(donor, cut)], spare)
    # OR mostly joins the whole rule, and the other operators mostly one term.
    at_root = (operator == OR) == (uniform(state) < _USUAL_PLACE_SHARE)
    return _wrap(parent, 0 if at_root else leaf, operator, spare[:size], child)


@inlined
def _winner(parents: Population, fitness: NDArray[np.float64], guide: Guide, state: State) -> Nodes:
    return tree_at(parents, tournament(fitness, guide.tournament_size, state))


@internal
def _fill(
    children: Population,
    parents: Population,
    fitness: NDArray[np.float64],
    data: Incidence,
    guide: Guide,
    spare: Nodes,
    state: State,
) -> None:
    nodes, starts = children
    for index in range(1, len(starts) - 1):
        child = nodes[starts[index] :]
        parent, donor = _winner(parents, fitness, guide, state), _winner(parents, fitness, guide, state)
        length = _edit(parent, donor, data, guide, child, spare, state)
        for _ in range(count_terms(child[:length]) - guide.max_terms):
            length = pruned(child[:length], _leaf(child[:length], state), child)
        starts[index + 1] = starts[index] + length


@kernel
def next_edits(
    parents: Population, fitness: NDArray[np.float64], size: int, data: Incidence, guide: Guide, state: State
) -> Population:
    """`size` trees: the best parent as it is, and edited winners of tournaments, cut back to the term limit."""
    longest = 0
    for index in range(len(fitness)):
        longest = max(longest, parents.starts[index + 1] - parents.starts[index])
    room = 2 * longest + 4
    nodes, starts = np.empty(size * room, np.int32), np.zeros(size + 1, np.int64)
    starts[1] = copy_nodes(tree_at(parents, np.argmax(fitness)), nodes)
    _fill(Population(nodes, starts), parents, fitness, data, guide, np.empty(room, np.int32), state)
    return Population(nodes[: starts[-1]], starts)
