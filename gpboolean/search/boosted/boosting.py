"""The boosted search: add a rule for what the others miss, then evolve each again with the others fixed."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from time import perf_counter
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.gp.guided_mutation import DROP, edit_table
from gpboolean.gp.runs import Individual
from gpboolean.gp.simplify import tidy
from gpboolean.gp.trees import Matches, Nodes, matching, outputs, renumber
from gpboolean.search.boosted.dataset import Lesson, make_lesson
from gpboolean.search.boosted.grower import Workshop, greedy_list, revise
from gpboolean.search.boosted.penalties import Tariff, price
from gpboolean.search.ensemble import Ensemble, Member
from gpboolean.text.presence import to_bits
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.deadline import Deadline
from gpboolean.utils.progress import advance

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


#: Each search ends with a draft at each of these multiples of the term price, ever smaller.
MARKUPS = (1, 3, 8, 20, 60)
#: The terms offered to a search; more only let it overfit. Many classes, or rules with room for more, get more.
TERMS, TERMS_PER_CLASS = 1000, 40

_FINAL_SWEEPS, _LATER_SWEEPS = 12, 4
#: Progress counts this many steps for evolving a rule, and one for pruning it.
_STEPS_TO_EVOLVE = 3


class Problem(NamedTuple):
    """What all the searches of a fit share."""

    y: Indices
    weights: Floats
    costs: Floats
    classes: int
    mixed: int
    settings: Settings


class Plan(NamedTuple):
    """What sets one search apart: its documents, whether it has the teacher, its name in progress, and its seed."""

    rows: Indices
    taught: bool
    stage: str
    seed: int


class Outcome(NamedTuple):
    """A search's drafts, one for each of the `MARKUPS` unless it was cut short, and its state after each pass."""

    drafts: list[Draft]
    passes: list[tuple[Draft, float]]


def search(matrix: sparse.csr_matrix, problem: Problem, plan: Plan, deadline: Deadline, to_read: bool) -> Outcome:
    """Search on some of the documents. The rules are tidied only if someone is `to_read` them."""
    (y, weights, costs, classes, mixed, settings), rows = problem, plan.rows
    start, progress = perf_counter(), _Progress(plan.stage, settings)
    terms = max(TERMS, TERMS_PER_CLASS * classes, settings.n_rules * settings.max_terms)
    lesson = make_lesson(matrix[rows], y[rows], weights[rows], costs, classes, terms, mixed * plan.taught, plan.seed)
    booster, passes = Booster(lesson, costs, settings, plan.seed, deadline), []
    for number in range(1 + settings.passes):
        # Rules that stopped paying leave room, so each pass ends by trying for new ones.
        progress.follow(chain(booster.evolve_again() if number else (), booster.grow()), _STEPS_TO_EVOLVE)
        passes.append((booster.draft(0), perf_counter() - start))
        start = perf_counter()
    if to_read:
        booster.tidy()
    drafts = [booster.draft(_LATER_SWEEPS if booster.cut_short else _FINAL_SWEEPS)]
    for markup in MARKUPS[1:]:
        progress.follow(booster.prune(markup), 1)
        drafts += [] if booster.cut_short else [booster.draft(_LATER_SWEEPS)]
    progress.finish()
    return Outcome(drafts, passes)


def draft_scores(drafts: Sequence[Draft], matrix: sparse.csr_matrix) -> list[Floats]:
    """For each draft, documents by classes: its scores."""
    matches = sparse.csc_matrix(outputs([rule.nodes for draft in drafts for rule in draft.rules], matrix))
    spans = pairwise(accumulate((len(draft.rules) for draft in drafts), initial=0))
    return [matches[:, slice(*span)] @ d.weights + d.intercepts for span, d in zip(spans, drafts, strict=True)]


class _Progress:
    """Counts a search's steps for its watcher, and for the searches that it shares cores with."""

    def __init__(self, stage: str, settings: Settings) -> None:
        self._stage, self._rules, self._done = stage, settings.n_rules, 0
        self._total = self._rules * (_STEPS_TO_EVOLVE * (1 + settings.passes) + len(MARKUPS) - 1) + 1
        advance(stage, 0, self._total)

    def follow(self, rules: Iterable[None], steps_each: int) -> None:
        """Run a round over the rules. It counts the same however many there turn out to be."""
        for count, _ in enumerate(rules, 1):
            done = self._done + min(count, self._rules) * steps_each
            advance(self._stage, done, self._total)
        self._done += self._rules * steps_each

    def finish(self) -> None:
        advance(self._stage, self._total, self._total)
