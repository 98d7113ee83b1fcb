"""A population of concepts that share out the terms, and the operators that improve it."""

from functools import partial
from itertools import combinations
from math import ceil
from typing import NamedTuple

import numpy as np

from gpboolean.model.records import Evidence
from gpboolean.search.concepts.lexicon import Kind
from gpboolean.search.concepts.problem import Problem
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.search.concepts.student import Student
from gpboolean.search.ensemble import Member
from gpboolean.utils.arrays import Flags, Indices
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.progress import SearchStage, advance

_STAGE = SearchStage("Evolving concepts")


class Concept(NamedTuple):
    """Some places in a label's pool, and the evidence for them."""

    terms: Indices
    evidence: Evidence


class Population:
    """Concepts with fitted weights. Every one is pure and has evidence, and no two of a label share a term."""

    def __init__(self, student: Student, problem: Problem) -> None:
        self.ensemble = student.ensemble
        self.concepts: dict[Member, Concept] = {}
        self._pools = student.pools
        self._purity = problem.purity
        self._problem = problem
        self._failed = {label: np.zeros(len(pool.columns), bool) for label, pool in self._pools.items()}

    def columns(self) -> Indices:
        """Return the columns of all the concepts' terms."""
        own = (self._problem.columns(member.label, concept.terms) for member, concept in self.concepts.items())
        return np.concatenate([np.zeros(0, np.int64), *own])

    def add_concepts(self, size: int, step: int) -> None:
        """Add the concepts that gain most, `step` at a time, until there are `size` or none is worth its penalty."""
        while count := min(step, size - len(self.concepts)):
            proposals = sorted(self._proposals(count), key=lambda proposal: -proposal[0])
            if not proposals:
                return
            goal = len(self.concepts) + count
            for gain, label, terms in proposals:
                if len(self.concepts) < goal and self._is_free(label)[terms].all():
                    self._try_founding(label, terms, gain)
            self.ensemble.refit(sweeps=2)

    def ask_less(self) -> None:
        """Ask less evidence of a concept from now on, if the terms that are left still say much.

        With few documents no word stands out, though many have an effect. Then few of the concepts are chance.
        """
        if self._problem.signal_left(self.columns()) > SETTINGS.widespread_z:
            self._problem.examiner.relax()
            for flags in self._failed.values():
                flags[:] = False

    def regrow(self, member: Member) -> None:
        """Grow a concept further, or again from its strongest term, which splits off the rest for others to take."""
        label = member.label
        purity = self._purity[label]
        concept = self.concepts.pop(member)
        self.ensemble.detach(member)
        offered = np.flatnonzero(purity.neighbours(concept.terms) & self._is_free(label))
        derivatives = self._pools[label].derivatives(self.ensemble.state, offered)
        own = np.searchsorted(offered, concept.terms)
        strongest = own[[derivatives.take(own).gains().argmax()]]
        grown = [offered[purity.grow(start, offered, derivatives)] for start in (own, strongest)]
        terms = self._best_of(label, [*grown, offered[strongest]])
        if set(terms) != set(concept.terms) and (evidence := self._problem.examine(label, terms)):
            concept = Concept(terms, evidence)
        self.concepts[member] = concept
        self.ensemble.attach(member, self._pools[label].rows(concept.terms))

    def merge(self, first: Member, second: Member, worth: float) -> None:
        """Join two concepts if the result is pure, and loses less than the `worth` of the place that it frees."""
        label = first.label
        parts = [self.concepts[member].terms for member in (first, second)]
        terms = np.concatenate(parts)
        if not self._purity[label].may_merge(*parts) or not (evidence := self._problem.examine(label, terms)):
            return
        self.ensemble.detach(first)
        self.ensemble.detach(second)
        gains = [self._pools[label].derivatives(self.ensemble.state, own).gain() for own in (terms, *parts)]
        if gains[0] + worth > gains[1] + gains[2] and self._best_of(label, [terms, *parts]) is terms:
            self._remove(second)
            self.concepts[first] = Concept(terms, evidence)
        else:
            self.ensemble.attach(second, second.rows)
        self.ensemble.attach(first, self._pools[label].rows(self.concepts[first].terms))

    def select(self, size: int) -> float:
        """Drop the weakest concepts until `size` are left, all worth their penalty. Return what a place is worth."""
        gains = {member: self._gain(member) for member in self.concepts}
        while gains:
            weakest = min(gains, key=gains.__getitem__)
            # It may have become needed since others were dropped.
            gains[weakest] = self._gain(weakest)
            if gains[weakest] > min(gains.values()):
                continue
            if len(gains) <= size and gains[weakest] > SETTINGS.concept_penalty:
                return gains[weakest] if len(gains) == size else SETTINGS.concept_penalty
            self.ensemble.detach(weakest)
            self._remove(weakest)
            del gains[weakest]
        return SETTINGS.concept_penalty

    def _proposals(self, count: int) -> list[tuple[float, int, Indices]]:
        """Grow a concept from each of the most promising free terms. Return their gains, labels and terms."""
        derivatives = {label: pool.derivatives(self.ensemble.state) for label, pool in self._pools.items()}
        is_free = {label: self._is_free(label) for label in self._pools}
        anchors = []
        for label, purity in self._purity.items():
            gains = np.maximum(derivatives[label].gains(), 0) * is_free[label]
            promise = gains + purity.companions @ gains
            promise[~is_free[label] | self._failed[label] | (gains == 0)] = 0
            anchors += [(promise[term], label, term) for term in np.flatnonzero(promise > SETTINGS.concept_penalty)]
        proposals: list[tuple[float, int, Indices]] = []
        covered = {label: np.zeros(len(flags), bool) for label, flags in is_free.items()}
        for _, label, anchor in sorted(anchors, reverse=True):
            if len(proposals) == SETTINGS.anchors * count:
                break
            if covered[label][anchor]:
                continue
            purity = self._purity[label]
            offered = np.flatnonzero(purity.neighbours(np.array([anchor])) & is_free[label])
            terms = offered[purity.grow(np.flatnonzero(offered == anchor), offered, derivatives[label].take(offered))]
            covered[label][terms] = True
            proposals.append((derivatives[label].take(terms).gain(), label, terms))
        return proposals

    def _try_founding(self, label: int, terms: Indices, gain: float) -> None:
        pool = self._pools[label]
        derivatives = pool.derivatives(self.ensemble.state, terms)
        # One that was founded since the proposal may have taken most of its gain.
        if gain > SETTINGS.concept_penalty and derivatives.gain() < gain / 2:
            return
        anchor = terms[0]
        terms = self._best_of(label, [terms, terms[[derivatives.gains().argmax()]]])
        evidence = self._problem.examine(label, terms) if gain > SETTINGS.concept_penalty else None
        if evidence is None:
            self._failed[label][anchor] = True
        else:
            self.concepts[self.ensemble.add(label, pool.rows(terms))] = Concept(terms, evidence)

    def _best_of(self, label: int, options: list[Indices]) -> Indices:
        """Choose by the estimated gain, or by the fitted one where a word decides by itself."""
        pool = self._pools[label]
        state = self.ensemble.state
        terms = np.unique(np.concatenate(options))
        if len(terms) == 1:
            return options[0]
        derivatives = pool.derivatives(state, terms)
        if derivatives.are_decisive.any():
            return max(options, key=partial(pool.fitted_gain, state))
        return max(options, key=lambda own: derivatives.take(np.flatnonzero(np.isin(terms, own))).gain())

    def _gain(self, member: Member) -> float:
        self.ensemble.detach(member)
        gain = self._pools[member.label].derivatives(self.ensemble.state, self.concepts[member].terms).gain()
        self.ensemble.attach(member, member.rows)
        return gain

    def _is_free(self, label: int) -> Flags:
        purity = self._purity[label]
        is_taken = np.zeros(len(purity.kinds), bool)
        for member, concept in self.concepts.items():
            if member.label == label:
                is_taken[concept.terms] = True
        return (purity.kinds != Kind.NONE) & ~(purity.overlaps @ is_taken)

    def _remove(self, member: Member) -> None:
        self.ensemble.remove(member)
        del self.concepts[member]


def evolve(population: Population, size: int, generations: int) -> None:
    """Found up to `size` concepts, and improve them until the deadline."""
    step = ceil(size / SETTINGS.rounds)
    advance(_STAGE, 0, generations + 1)
    population.add_concepts(size, step)
    if len(population.concepts) < size:
        population.ask_less()
        population.add_concepts(size, step)
    worth = population.select(size)
    for generation in range(generations):
        advance(_STAGE, generation + 1, generations + 1)
        if out_of_time():
            return
        for first, second in combinations(list(population.concepts), 2):
            if first.label == second.label and population.concepts.keys() >= {first, second}:
                population.merge(first, second, worth)
        population.add_concepts(ceil(SETTINGS.surplus * size), step)
        for member in list(population.concepts):
            population.regrow(member)
        population.ensemble.refit(sweeps=2, try_zeros=True)
        worth = population.select(size)
    advance(_STAGE, generations + 1, generations + 1)
