"""The boosted search: add a rule for what the others miss, then evolve each again with the others fixed."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gpboolean.evolution.edits import DROP, edit_table
from gpboolean.evolution.ensemble import Ensemble, Member
from gpboolean.evolution.greedy import greedy_list
from gpboolean.evolution.lesson import Lesson
from gpboolean.evolution.prices import Tariff, price
from gpboolean.evolution.refining import Workshop, revise
from gpboolean.evolution.runs import Individual
from gpboolean.evolution.tidying import tidy
from gpboolean.evolution.trees import Matches, Nodes, matching, renumber
from gpboolean.support.arrays import Floats
from gpboolean.support.progress import Deadline
from gpboolean.text.presence import to_bits

#: A rule that shares more than this of its matches (Jaccard) with another is a near-copy.
NEAR_COPY = 0.8

_ONLY_DROP = np.array([DROP], np.int32)
_REFITS_WHILE_GROWING = 6


class Settings(NamedTuple):
    """The boosted search's settings; `wanted` are the classes that may have rules."""

    wanted: list[int]
    n_rules: int
    max_terms: int
    opcodes: Nodes
    population_size: int
    generations: int
    tournament_size: int
    term_price: float
    passes: int


class Draft(NamedTuple):
    """A whole model, on the columns of the original matrix, and its mean log loss on the lesson.

    A rule's raw fitness is what it takes off the total loss.
    """

    rules: list[Individual]
    labels: list[int]
    weights: Floats
    intercepts: Floats
    loss: float


class Booster:
    """The state of one search."""

    def __init__(self, lesson: Lesson, costs: Floats, settings: Settings, seed: int, deadline: Deadline) -> None:
        self._lesson, self._settings, self._deadline = lesson, settings, deadline
        self._tariff = Tariff(costs[lesson.kept], len(lesson.targets), settings.term_price)
        self._ensemble = Ensemble(lesson.targets, lesson.weights)
        self._rules: dict[Member, Individual] = {}
        self._real = (1 << len(lesson.y)) - 1
        self._real_matches: dict[Member, tuple[int, int]] = {}
        self._shop = Workshop.of(
            lesson.data, settings.max_terms, settings.population_size, settings.tournament_size, seed
        )
        self._edits = edit_table(settings.opcodes)
        self.cut_short = False

    def grow(self) -> Iterator[None]:
        """Add rules while one pays its price, yielding after each."""
        # Gains seldom rise as rules are added, so a class's last gain says whether it is worth asking again.
        gains = dict.fromkeys(self._settings.wanted, np.inf)
        refit_every = max(1, self._settings.n_rules // _REFITS_WHILE_GROWING)
        for attempt in range(1, 2 * self._settings.n_rules + 1):
            if len(self._rules) == self._settings.n_rules or (self._rules and self._out_of_time()):
                return
            starts: dict[int, Nodes] = {}
            while (label := max(gains, key=gains.__getitem__)) not in starts:
                starts[label], gains[label] = self._greedy_start(label)
            if not gains[label] > 0:
                return
            member = self._ensemble.add(label, self._matches(starts[label]).rows)
            self._record(member, Individual(starts[label], 0.0, 0.0))
            self._revise(member, self._edits, self._settings.generations)
            if member not in self._rules:
                gains[label] = 0.0
            if attempt % refit_every == 0:
                self._ensemble.refit(2)
            yield

    def evolve_again(self) -> Iterator[None]:
        """Evolve each rule once more with the others fixed, yielding after each."""
        if not self._out_of_time():
            self._ensemble.refit(3, widen=True)
        for member in list(self._rules):
            if self._out_of_time():
                return
            self._revise(member, self._edits, self._settings.generations)
            yield

    def prune(self, markup: float) -> Iterator[None]:
        """Drop the terms and rules that do not earn `markup` times the price, yielding after each rule."""
        self._tariff.markup = float(markup)
        for member in reversed(list(self._rules)):
            if self._out_of_time():
                return
            self._revise(member, _ONLY_DROP, self._settings.max_terms // 2)
            yield

    def tidy(self) -> None:
        """Make each rule fit to read."""
        y = self._lesson.y
        for member, rule in list(self._rules.items()):
            self._lift(member)
            tree = tidy(rule.nodes, self._lesson.data.columns, len(y), to_bits(y == member.label))
            if len(tree):
                self._put_back(member, rule._replace(nodes=tree), self._matches(tree))
            else:
                self._ensemble.forget(member)

    def draft(self, sweeps: int) -> Draft:
        """The model as it stands, after that many sweeps over its weights."""
        self._ensemble.thin()
        self._ensemble.refit(sweeps)
        kept, members = self._lesson.kept, self._ensemble.members
        rules = [self._rules[member] for member in members]
        rules = [rule._replace(nodes=renumber(rule.nodes, kept)) for rule in rules]
        labels, intercepts = [member.label for member in members], self._ensemble.intercepts.copy()
        return Draft(rules, labels, self._ensemble.table(), intercepts, self._ensemble.fit.loss())

    def _out_of_time(self) -> bool:
        self.cut_short |= self._deadline.passed
        return self.cut_short

    def _matches(self, tree: Nodes) -> Matches:
        return matching(tree, self._lesson.data.columns, len(self._lesson.weights), self._shop.scratch)

    def _greedy_start(self, label: int) -> tuple[Nodes, float]:
        """A greedy list for the class, and what it should gain over its price."""
        slopes, curves = self._ensemble.fit.derivatives(label)
        curves += 1e-12
        slopes -= curves * (slopes.sum() / curves.sum())
        lists, prices = self._lesson.data.documents_of, self._tariff.prices(label)
        return greedy_list(lists, slopes, curves, prices.terms, self._settings.max_terms)

    def _revise(self, member: Member, edits: Nodes, generations: int) -> None:
        """Evolve one rule for the documents that its weights would help, and keep it if it earns its price."""
        tree, prices = self._lift(member), self._tariff.prices(member.label)
        rule = tree, member.rows, member.label, member.weights
        tree, matches, gain = revise(*rule, self._ensemble.fit, prices, edits, generations, self._shop)
        profit = gain - price(tree, prices)
        if (profit > 0 or not self._rules) and member.weights[member.label] > 0:
            self._put_back(member, Individual(tree, gain, profit), matches)
        else:
            self._ensemble.forget(member)

    def _record(self, member: Member, rule: Individual) -> None:
        self._rules[member] = rule
        self._tariff.count(member.label, rule.nodes, 1)

    def _lift(self, member: Member) -> Nodes:
        tree = self._rules.pop(member).nodes
        self._real_matches.pop(member, None)
        self._tariff.count(member.label, tree, -1)
        self._ensemble.lift(member)
        return tree

    def _put_back(self, member: Member, rule: Individual, matches: Matches) -> None:
        """Keep a lifted rule in its new form, unless no real document has it or it is a near-copy."""
        real = int.from_bytes(matches.bits.tobytes(), "little") & self._real
        size = real.bit_count()
        if not size or _has_near_copy(real, size, self._real_matches.values()):
            self._ensemble.forget(member)
            return
        self._ensemble.put_back(member, matches.rows)
        self._real_matches[member] = real, size
        self._record(member, rule)


def _has_near_copy(matches: int, size: int, others: Iterable[tuple[int, int]]) -> bool:
    fewest, most = NEAR_COPY * size, size / NEAR_COPY
    for other, other_size in others:
        if fewest < other_size < most:
            both = (matches & other).bit_count()
            if both > NEAR_COPY * (size + other_size - both):
                return True
    return False
