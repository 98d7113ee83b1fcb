"""The boosted search: add a rule for what the others miss, then evolve each again with the others fixed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpboolean.evolution.chance import seeded
from gpboolean.evolution.edits import DROP, Guide, edit_table
from gpboolean.evolution.ensemble import Ensemble, Member
from gpboolean.evolution.greedy import greedy_list
from gpboolean.evolution.incidence import list_sums
from gpboolean.evolution.lesson import Lesson
from gpboolean.evolution.logistic import benefits
from gpboolean.evolution.refining import Prices, benefit_planes, price, refine
from gpboolean.evolution.runs import Individual
from gpboolean.evolution.tidying import tidy
from gpboolean.evolution.trees import AND, OPCODES, XOR, Nodes, output, renumber
from gpboolean.support.arrays import Floats
from gpboolean.support.progress import Deadline
from gpboolean.text.presence import to_bits

#: Prices, in multiples of a word's: a term that another rule has, for each such rule; an operator; a rule itself.
REUSE_PRICE = 3.0
OPERATOR_PRICES = {AND: 1.0, XOR: 5.0}
RULE_PRICE = 1.0
#: A rule that shares more than this of its matches (Jaccard) with another is a near-copy.
NEAR_COPY = 0.8

_PROMISING_TERMS = 200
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
    """A whole model, on the columns of the original matrix. A rule's raw fitness is what it takes off the loss."""

    rules: list[Individual]
    labels: list[int]
    weights: Floats
    intercepts: Floats


class Booster:
    """The state of one search."""

    def __init__(self, lesson: Lesson, costs: Floats, settings: Settings, seed: int, deadline: Deadline) -> None:
        self._lesson, self._settings, self._deadline = lesson, settings, deadline
        self._costs, self._price = costs[lesson.kept], settings.term_price
        self._ensemble = Ensemble(lesson.targets, lesson.weights)
        self._rules: dict[Member, Individual] = {}
        self._real_matches: dict[Member, tuple[int, int]] = {}
        self._uses = np.zeros((len(lesson.targets), len(lesson.kept)))
        self._state = seeded(seed)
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
            member = self._ensemble.add(label, self._matches(starts[label]))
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
        self._price = markup * self._settings.term_price
        for member in reversed(list(self._rules)):
            if self._out_of_time():
                return
            self._revise(member, np.array([DROP], np.int32), self._settings.max_terms // 2)
            yield

    def tidy(self) -> None:
        """Make each rule fit to read."""
        y = self._lesson.y
        for member, rule in list(self._rules.items()):
            self._lift(member)
            tree = tidy(rule.nodes, self._lesson.data.columns, len(y), to_bits(y == member.label))
            self._put_back(member, rule._replace(nodes=tree))

    def draft(self, sweeps: int) -> Draft:
        """The model as it stands, after that many sweeps over its weights."""
        self._ensemble.thin()
        self._ensemble.refit(sweeps)
        kept, members = self._lesson.kept, self._ensemble.members
        rules = [self._rules[member] for member in members]
        rules = [rule._replace(nodes=renumber(rule.nodes, kept)) for rule in rules]
        return Draft(
            rules, [member.label for member in members], self._ensemble.table(), self._ensemble.intercepts.copy()
        )

    def _out_of_time(self) -> bool:
        self.cut_short |= self._deadline.passed
        return self.cut_short

    def _matches(self, tree: Nodes) -> NDArray[np.bool_]:
        return output(tree, self._lesson.data.columns, len(self._lesson.weights))

    def _prices(self, label: int) -> Prices:
        # The more classes there are, the more of them must share a word.
        uses = self._uses[label] + (self._uses.sum(axis=0) - self._uses[label]) / (len(self._uses) - 1)
        operators = np.array([OPERATOR_PRICES.get(-index, 0.0) for index in range(len(OPCODES) + 1)])
        return Prices(self._price * (self._costs + REUSE_PRICE * uses), self._price * operators)

    def _greedy_start(self, label: int) -> tuple[Nodes, float]:
        """A greedy list for the class, and what it should gain over its price."""
        fit, prices = self._ensemble.fit, self._prices(label)
        probabilities = fit.probabilities(label)
        slopes = fit.weights * (fit.targets[label] - probabilities)
        curves = fit.weights * probabilities * (1 - probabilities) + 1e-12
        slopes -= curves * (slopes.sum() / curves.sum())
        return greedy_list(self._lesson.data.documents_of, slopes, curves, prices.terms, self._settings.max_terms)

    def _revise(self, member: Member, edits: Nodes, generations: int) -> None:
        """Evolve one rule for the documents that its weights would help, and keep it if it earns its price."""
        tree, data, settings = self._lift(member), self._lesson.data, self._settings
        gains, prices = benefits(self._ensemble.fit, member.weights), self._prices(member.label)
        if generations:
            guide = self._guide(tree, gains, prices, edits)
            planes = benefit_planes(gains)
            tree = refine(tree, data, guide, planes, prices, settings.population_size, generations, self._state)
        matches = self._matches(tree)
        gain = self._net_gain(member, gains, matches)
        rule = Individual(tree, gain, gain - price(tree, prices) - RULE_PRICE * self._price)
        pays = (rule.fitness > 0 or not self._rules) and member.weights[member.label] > 0
        self._put_back(member, rule if pays else rule._replace(nodes=tree[:0]))

    def _net_gain(self, member: Member, gains: Floats, matches: NDArray[np.bool_]) -> float:
        """What the rule takes off the loss, less what the intercept alone would take off in its absence."""
        fit, probabilities = self._ensemble.fit, self._ensemble.fit.probabilities(member.label)
        slope = (fit.weights * (fit.targets[member.label] - probabilities)).sum()
        curve = (fit.weights * probabilities * (1 - probabilities)).sum() + max(slope, 0.0)
        return float((gains * matches).sum() - slope**2 / (2 * curve + 1e-9))

    def _guide(self, tree: Nodes, gains: Floats, prices: Prices, edits: Nodes) -> Guide:
        promising = missed = np.zeros(1, np.int32)
        if (edits != DROP).any():
            open_gains = np.where(self._matches(tree), 0.0, gains)
            worth = list_sums(self._lesson.data.documents_of, open_gains) - prices.terms
            promising = np.argsort(-worth, kind="stable")[:_PROMISING_TERMS].astype(np.int32)
            missed = np.flatnonzero(open_gains >= open_gains.max() / 2).astype(np.int32)
        return Guide(gains, promising, missed, edits, self._settings.max_terms, self._settings.tournament_size)

    def _record(self, member: Member, rule: Individual) -> None:
        self._rules[member] = rule
        np.add.at(self._uses[member.label], rule.nodes[rule.nodes >= 0], 1)

    def _lift(self, member: Member) -> Nodes:
        tree = self._rules.pop(member).nodes
        self._real_matches.pop(member, None)
        np.subtract.at(self._uses[member.label], tree[tree >= 0], 1)
        self._ensemble.lift(member)
        return tree

    def _put_back(self, member: Member, rule: Individual) -> None:
        """Keep a lifted rule in its new form, unless that is empty or a near-copy of another."""
        if len(rule.nodes):
            matches = self._matches(rule.nodes)
            real = to_bits(matches[: len(self._lesson.y)])
            size = real.bit_count()
            if size and not any(_near_copies(real, size, *other) for other in self._real_matches.values()):
                self._ensemble.put_back(member, matches)
                self._real_matches[member] = real, size
                self._record(member, rule)
                return
        self._ensemble.forget(member)


def _near_copies(first: int, first_size: int, second: int, second_size: int) -> bool:
    if min(first_size, second_size) <= NEAR_COPY * max(first_size, second_size):
        return False
    both = (first & second).bit_count()
    return both > NEAR_COPY * (first_size + second_size - both)
