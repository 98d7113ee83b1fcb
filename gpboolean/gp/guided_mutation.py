"""Guided mutation: small changes to a rule, with terms drawn from where they are likely to help.

One mutation drops a random leaf. Each of the others writes a new subtree, and returns the operator that joins
it to the parent, and its length.
"""

from typing import NamedTuple

import numpy as np

from gpboolean.gp.inverted_index import Csr, Ids, InvertedIndex
from gpboolean.gp.jit import inlined, kernel, subroutine
from gpboolean.gp.operators import insert_subtree, remove_leaf, tournament
from gpboolean.gp.random import Rng, randint, uniform
from gpboolean.gp.trees import (
    AND,
    NOT,
    OR,
    XOR,
    Opcodes,
    Population,
    Tree,
    copy_nodes,
    count_terms,
    tree_at,
)
from gpboolean.utils.arrays import Floats

ADD_TERM, ADD_PAIR, DROP_TERM, NARROW, NARROW_TO_EITHER, EXCLUDE, XOR_TERM = range(7)

#: Each mutation's relative frequency, and the operators that it brings in.
MUTATIONS = {
    ADD_TERM: (5, {OR}),
    ADD_PAIR: (2, {OR, AND}),
    DROP_TERM: (2, set()),
    NARROW: (2, {AND}),
    NARROW_TO_EITHER: (1, {AND, OR}),
    EXCLUDE: (2, {AND, NOT}),
    XOR_TERM: (1, {XOR}),
}
# OR joins the whole rule, and the other operators one term, with this probability; otherwise it is the reverse.
_P_USUAL_PLACE = 0.8
# A co-occurring term comes from the winner of a tournament among this many documents.
_DOCUMENT_TOURNAMENT_SIZE = 7
# A mutation brings in at most two terms and two operators.
_MAX_NEW_NODES = 4


class Guide(NamedTuple):
    """What steers the mutations.

    Attributes
    ----------
    inverted_index : InvertedIndex
        The documents.
    benefits : ndarray
        For each document, what it is worth that the rule matches it; negative where it should not.
    promising_terms : ndarray
        Terms to add, the best first.
    missed_documents : ndarray
        Documents that the rule should match and does not.
    mutations : ndarray
        The `mutation_table` to draw from.
    """

    inverted_index: InvertedIndex
    benefits: Floats
    promising_terms: Ids
    missed_documents: Ids
    mutations: Ids
    max_terms: int
    tournament_size: int


def mutation_table(opcodes: Opcodes) -> Ids:
    """Return the mutations that these operators allow, each repeated by its frequency."""
    allowed = set(opcodes.tolist())
    table = []
    for mutation, (frequency, needed) in MUTATIONS.items():
        if needed <= allowed:
            table += [mutation] * frequency
    return np.array(table, np.int32)


def breed_guided(parents: Population, fitness: Floats, size: int, guide: Guide, rng: Rng) -> Population:
    """Return `size` trees: the fittest parent unchanged, and mutated winners of tournaments."""
    max_nodes = int(np.diff(parents.starts).max()) + _MAX_NEW_NODES
    children, subtree = make_buffers(size, max_nodes)
    _breed(children, parents, fitness, guide, max_nodes, subtree, rng)
    return Population(children.nodes[: children.starts[-1]], children.starts)


def make_buffers(size: int, max_nodes: int) -> tuple[Population, Tree]:
    """Return the `children` and the `subtree` of `write_children`, for parents and children of up to `max_nodes`."""
    subtree = np.empty(_MAX_NEW_NODES, np.int32)
    nodes = np.empty(size * max_nodes + _MAX_NEW_NODES, np.int32)
    return Population(nodes, np.zeros(size + 1, np.int64)), subtree


@kernel
def _breed(
    children: Population, parents: Population, fitness: Floats, guide: Guide, max_nodes: int, subtree: Tree, rng: Rng
) -> None:
    write_children(children, parents, fitness, guide, max_nodes, subtree, rng)


@inlined
def write_children(
    children: Population, parents: Population, fitness: Floats, guide: Guide, max_nodes: int, subtree: Tree, rng: Rng
) -> None:
    """Do as `breed_guided`, into `children`. A parent stands in for a child of more than `max_nodes`."""
    nodes, starts = children
    starts[1] = copy_nodes(tree_at(parents, fittest(fitness)), nodes)
    for index in range(1, len(starts) - 1):
        child = nodes[starts[index] :]
        parent = tree_at(parents, tournament(fitness, guide.tournament_size, rng))
        length = _mutate(parent, guide, subtree, child, rng)
        for _ in range(count_terms(child[:length]) - guide.max_terms):
            length = remove_leaf(child[:length], _random_leaf(child[:length], rng), child)
        if length > max_nodes:
            length = copy_nodes(parent, child)
        starts[index + 1] = starts[index] + length


@subroutine
def fittest(fitness: Floats) -> int:
    """Return the first index of the highest fitness."""
    best = 0
    for index in range(len(fitness)):
        if fitness[index] > fitness[best]:
            best = index
    return best


@inlined
def _mutate(parent: Tree, guide: Guide, subtree: Tree, child: Tree, rng: Rng) -> int:
    """Write a child by a random mutation, and return its length."""
    mutation = guide.mutations[randint(rng, len(guide.mutations))]
    leaf = _random_leaf(parent, rng)
    if mutation == DROP_TERM:
        return _drop_term(parent, leaf, child)

    if mutation == ADD_TERM:
        opcode, length = _add_term(_promising_term(guide, rng), subtree)
    elif mutation == ADD_PAIR:
        opcode, length = _add_pair(guide, subtree, rng)
    elif mutation == NARROW:
        opcode, length = _narrow(parent[leaf], guide, subtree, rng)
    elif mutation == NARROW_TO_EITHER:
        opcode, length = _narrow_to_either(parent[leaf], guide, subtree, rng)
    elif mutation == EXCLUDE:
        opcode, length = _exclude(parent[leaf], guide, subtree, rng)
    else:
        opcode, length = _xor_term(parent[leaf], guide, subtree, rng)
    usual_place = uniform(rng) < _P_USUAL_PLACE
    at_root = usual_place if opcode == OR else not usual_place
    return insert_subtree(parent, 0 if at_root else leaf, opcode, subtree[:length], child)


@inlined
def _drop_term(parent: Tree, leaf: int, child: Tree) -> int:
    """Remove the leaf, unless it is the only one."""
    if count_terms(parent) == 1:
        return copy_nodes(parent, child)
    return remove_leaf(parent, leaf, child)


@inlined
def _add_term(term: int, subtree: Tree) -> tuple[int, int]:
    """``rule OR term``."""
    subtree[0] = term
    return OR, 1


@inlined
def _add_pair(guide: Guide, subtree: Tree, rng: Rng) -> tuple[int, int]:
    """``rule OR (a AND b)``, with two terms of a document that the rule misses."""
    document = guide.missed_documents[randint(rng, len(guide.missed_documents))]
    subtree[0] = AND
    subtree[1] = _random_entry(guide.inverted_index.terms_of, document, rng)
    subtree[2] = _random_entry(guide.inverted_index.terms_of, document, rng)
    return OR, 3


@inlined
def _narrow(term: int, guide: Guide, subtree: Tree, rng: Rng) -> tuple[int, int]:
    """``term AND a``, with a word that comes with the term where it is right."""
    subtree[0] = _co_occurring_term(term, 1.0, guide, rng)
    return AND, 1


@inlined
def _narrow_to_either(term: int, guide: Guide, subtree: Tree, rng: Rng) -> tuple[int, int]:
    """``term AND (a OR b)``, in one step: by way of ``term AND a``, the rule would first lose too much."""
    subtree[0] = OR
    for position in range(1, 3):
        subtree[position] = _co_occurring_term(term, 1.0, guide, rng)
    return AND, 3


@inlined
def _exclude(term: int, guide: Guide, subtree: Tree, rng: Rng) -> tuple[int, int]:
    """``term AND NOT a``, with a word that comes with the term where it is wrong."""
    subtree[0] = NOT
    subtree[1] = _co_occurring_term(term, -1.0, guide, rng)
    return AND, 2


@inlined
def _xor_term(term: int, guide: Guide, subtree: Tree, rng: Rng) -> tuple[int, int]:
    """``term XOR a``, with a word that comes with the term where it is right, or where it is wrong."""
    sign = 2.0 * randint(rng, 2) - 1
    subtree[0] = _co_occurring_term(term, sign, guide, rng)
    return XOR, 1


@subroutine
def _random_leaf(tree: Tree, rng: Rng) -> int:
    while True:
        index = randint(rng, len(tree))
        if tree[index] >= 0:
            return index


@subroutine
def _random_entry(csr: Csr, row: int, rng: Rng) -> int:
    """Draw one of a row's columns; 0 if it has none."""
    start = csr.indptr[row]
    length = csr.indptr[row + 1] - start
    return csr.indices[start + randint(rng, length)] if length else 0


@inlined
def _promising_term(guide: Guide, rng: Rng) -> int:
    """Draw a promising term, with a strong bias to the best."""
    rank = int(len(guide.promising_terms) * uniform(rng) ** 3)
    return guide.promising_terms[rank]


@subroutine
def _co_occurring_term(term: int, sign: float, guide: Guide, rng: Rng) -> int:
    """Draw a term from a document that has `term`, and that the rule should match (`sign` 1) or should not (-1)."""
    winner = _random_entry(guide.inverted_index.documents_of, term, rng)
    for _ in range(_DOCUMENT_TOURNAMENT_SIZE - 1):
        rival = _random_entry(guide.inverted_index.documents_of, term, rng)
        if sign * guide.benefits[rival] > sign * guide.benefits[winner]:
            winner = rival
    return _random_entry(guide.inverted_index.terms_of, winner, rng)
