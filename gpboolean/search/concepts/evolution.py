"""The evolution of a set of concepts.

The concepts are themselves the population, as in a Michigan classifier system: each is judged by what it adds to the
others. It starts larger than is wanted. Each generation mutates the branches, splits and founds concepts, and then
merges and drops those that earn least.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gpboolean.gp.inverted_index import Ids
from gpboolean.search.concepts.fitness import (
    Coherence,
    Pool,
    Slack,
    concept_penalty,
    loss_reduction,
    measure_slack,
    newton_gain,
)
from gpboolean.search.concepts.mutation import UNUSED, Membership, mutate_branches
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.search.ensemble import Member, RuleEnsemble
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.progress import SearchStage, advance

_STAGE = SearchStage("Evolving concepts")


class Change(NamedTuple):
    """Some concepts of a class, the branches and weights of those that would replace them, and the gain in fitness.

    A split has one `old` and two `new`, a merge two and one, a founding none and one, and a drop one and none.
    """

    gain: float
    label: int
    old: tuple[Member, ...]
    new: tuple[Indices, ...] = ()
    weights: Floats | None = None


class Population:
    """Concepts with their weights.

    Attributes
    ----------
    dilution : float
        The ensemble's documents for each labelled one. Unlabelled texts are no evidence that a concept should exist,
        so to be founded or kept it must earn its penalty that many times.
    branches : dict
        For each member of the ensemble, its branches in the pool of its class.
    """

    def __init__(
        self,
        ensemble: RuleEnsemble,
        pools: dict[int, Pool],
        coherence: Coherence,
        max_terms: int,
        dilution: float = 1.0,
    ) -> None:
        self.ensemble = ensemble
        self.pools = pools
        self.coherence = coherence
        self.max_terms = max_terms
        self.dilution = dilution
        self.branches: dict[Member, Indices] = {}

    def add(self, label: int, branches: Indices, weights: Floats | None = None) -> None:
        """Add a concept, by default with no weight yet."""
        if weights is None:
            weights = np.zeros(len(self.ensemble.intercepts))
        self.branches[self.ensemble.insert(label, self._rows(label, branches), weights)] = branches

    def mutate(self) -> list[Change]:
        """Mutate each branch once. Return the new concepts that strong branches without a home could found."""
        state = self.ensemble.state
        intercepts = self.ensemble.intercepts
        foundings = []
        for label, pool in self.pools.items():
            members = self._members(label)
            concepts = self._to_arrays(label, members)
            gains = mutate_branches(state, measure_slack(state), intercepts, pool, self.coherence, concepts)
            for index, member in enumerate(members):
                # The scores have followed the mutations already.
                self.branches[member] = np.flatnonzero(concepts.concept_of == index)
                member.rows = self._rows(label, self.branches[member])
                if not concepts.sizes[index]:
                    self._remove(member)
            gains -= pool.size_penalties + self.dilution * SETTINGS.concept_penalty
            gains[pool.lengths > self.max_terms] = 0
            foundings += [Change(gains[row], label, (), (np.array([row]),)) for row in np.flatnonzero(gains > 0)]
        return foundings

    def splits(self) -> Iterator[Change]:
        """Propose to cut each concept in two, across the direction in which its branches' vectors differ most."""
        for member, branches in self.branches.items():
            similarities = self.pools[member.label].similarities[np.ix_(branches, branches)]
            similarities -= similarities.mean(axis=0)
            similarities -= similarities.mean(axis=1, keepdims=True)
            side = np.linalg.eigh(similarities).eigenvectors[:, -1] > 0
            if side.any() and not side.all():
                halves = (branches[side], branches[~side])
                gain = self._penalty(member.label, branches)
                for half in halves:
                    gain += newton_gain(self.ensemble.state, self._rows(member.label, half), member.weights)
                    gain -= self._penalty(member.label, half)
                yield Change(gain, member.label, (member,), halves, member.weights)

    def drops_and_merges(self) -> Iterator[Change]:
        """Propose to drop each concept, and to merge each pair of similar ones. One that opposes its class must go."""
        state = self.ensemble.state
        slack = measure_slack(state)
        penalties = {member: self._penalty(member.label, branches) for member, branches in self.branches.items()}

        def gain_of(member: Member, weights: Floats) -> float:
            return loss_reduction(state, slack, member.rows, weights - member.weights)[0] + penalties[member]

        for member in self.branches:
            yield Change(self.drop_gain(member, slack), member.label, (member,))
        for label, pool in self.pools.items():
            for pair in combinations(self._members(label), 2):
                first, second = (self.branches[member] for member in pair)
                fits = pool.lengths[first].sum() + pool.lengths[second].sum() <= self.max_terms
                if fits and pool.similarities[np.ix_(first, second)].mean() >= SETTINGS.merging_similarity:
                    merged = np.sort(np.r_[first, second])
                    hits = [len(member.rows) + 1 for member in pair]
                    weights = np.average([member.weights for member in pair], axis=0, weights=hits)
                    gain = sum(gain_of(member, weights) for member in pair) - self._penalty(label, merged)
                    yield Change(gain, label, pair, (merged,), weights)

    def drop_gain(self, member: Member, slack: Slack) -> float:
        """Return the gain in fitness from dropping a concept. One that opposes its class must go."""
        if member.weights[member.label] <= 0:
            return np.inf
        reduction, _ = loss_reduction(self.ensemble.state, slack, member.rows, -member.weights)
        surcharge = (self.dilution - 1) * SETTINGS.concept_penalty
        return reduction + self._penalty(member.label, self.branches[member]) + surcharge

    def apply(self, change: Change) -> bool:
        """Make a change, unless an earlier one has taken its concepts or its branch. Return whether it was made."""
        if not all(member in self.branches for member in change.old):
            return False
        if not change.old and self._is_taken(change.label, change.new[0][0]):
            return False
        for member in change.old:
            self._remove(member)
        for branches in change.new:
            self.add(change.label, branches, change.weights)
        return True

    def _members(self, label: int) -> list[Member]:
        return [member for member in self.branches if member.label == label]

    def _remove(self, member: Member) -> None:
        self.ensemble.detach(member)
        self.ensemble.remove(member)
        del self.branches[member]

    def _is_taken(self, label: int, branch: int) -> bool:
        indptr, indices = self.pools[label].overlaps
        overlapping = indices[indptr[branch] : indptr[branch + 1]]
        return any(np.isin(overlapping, self.branches[member]).any() for member in self._members(label))

    def _penalty(self, label: int, branches: Indices) -> float:
        return concept_penalty(self.pools[label], self.coherence, branches) + SETTINGS.concept_penalty

    def _rows(self, label: int, branches: Indices) -> Ids:
        """Return the documents that a concept matches, each once for every branch."""
        indptr, indices = self.pools[label].documents_of
        return np.sort(np.concatenate([indices[:0], *(indices[indptr[row] : indptr[row + 1]] for row in branches)]))

    def _to_arrays(self, label: int, members: list[Member]) -> Membership:
        similarities = self.pools[label].similarities
        concepts = Membership(
            label=label,
            weights=np.array([member.weights for member in members]).reshape(-1, len(self.ensemble.intercepts)),
            sizes=np.array([len(self.branches[member]) for member in members], np.int64),
            room=np.full(len(members), self.max_terms),
            concept_of=np.full(len(similarities), UNUSED),
            totals=np.zeros(len(similarities)),
        )
        for index, member in enumerate(members):
            branches = self.branches[member]
            within = similarities[np.ix_(branches, branches)].astype(float)
            concepts.room[index] -= self.pools[label].lengths[branches].sum()
            concepts.concept_of[branches] = index
            concepts.totals[branches] = within.sum(axis=1) - within.diagonal()
        return concepts


def evolve(population: Population, n_concepts: int, generations: int) -> bool:
    """Evolve the population down to at most `n_concepts`. Return whether the deadline cut that short."""
    ensemble = population.ensemble
    shrinking_generations = max(generations - SETTINGS.settling_generations, 1)
    n_new = max(1, round(SETTINGS.renewal * n_concepts))
    ensemble.refit(SETTINGS.sweeps)
    ensemble.refit(SETTINGS.sweeps, try_zeros=True)
    cut_short = False
    for generation in range(1, generations + 1):
        advance(_STAGE, generation, generations + 1)
        if cut_short := out_of_time():
            break
        foundings = population.mutate()
        if generation < shrinking_generations:
            _grow(population, list(population.splits()), n_new)
            _grow(population, foundings, n_new)
        ensemble.refit(SETTINGS.sweeps, try_zeros=True)
        surplus = SETTINGS.surplus ** max(0, 1 - generation / shrinking_generations)
        _select(population, int(surplus * n_concepts))
    if generations or len(population.branches) > n_concepts:
        _select(population, n_concepts)
    ensemble.drop_small_weights()
    ensemble.refit(SETTINGS.final_sweeps)
    while opposed := [member for member in population.branches if member.weights[member.label] <= 0]:
        population.apply(Change(np.inf, opposed[0].label, (opposed[0],)))
        ensemble.refit(SETTINGS.final_sweeps)
    advance(_STAGE, generations + 1, generations + 1)
    return cut_short


def _grow(population: Population, changes: list[Change], count: int) -> None:
    """Make the best `count` of the changes that improve the fitness."""
    for change in sorted(changes, key=lambda change: -change.gain):
        if change.gain <= 0 or not count:
            break
        count -= population.apply(change)


def _select(population: Population, limit: int) -> None:
    """Merge and drop concepts while that improves the fitness, and further until at most `limit` are left."""
    while True:
        for change in sorted(population.drops_and_merges(), key=lambda change: -change.gain):
            if change.gain <= 0 and len(population.branches) <= limit:
                break
            if not change.new and _is_needed_now(population, change):
                continue
            population.apply(change)
        population.ensemble.state.normalise()
        population.ensemble.refit(SETTINGS.sweeps)
        if len(population.branches) <= limit:
            return


def _is_needed_now(population: Population, drop: Change) -> bool:
    """Return whether a concept has become more useful since its drop was proposed, as when its twin has gone."""
    (member,) = drop.old
    if member not in population.branches:
        return False
    gain = population.drop_gain(member, measure_slack(population.ensemble.state))
    return gain < 2 * min(drop.gain, 0) - SETTINGS.concept_penalty
