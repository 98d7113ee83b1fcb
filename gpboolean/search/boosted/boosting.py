"""Gradient boosting of rules: add one for what the others miss, backfit them all, and prune along a penalty path."""

from collections.abc import Callable, Iterable
from statistics import fmean
from time import perf_counter
from typing import NamedTuple

import numpy as np

from gpboolean.gp.gplearn_adapter import GenerationDetails
from gpboolean.gp.guided_mutation import DROP_TERM, mutation_table
from gpboolean.gp.inverted_index import Ids
from gpboolean.gp.simplify import simplify_tree
from gpboolean.gp.trees import Individual, Matches, Tree, find_matches, map_terminals
from gpboolean.search.boosted.evolution import Workspace, evolve_rule
from gpboolean.search.boosted.greedy import greedy_or_list
from gpboolean.search.boosted.penalties import PenaltySchedule, rule_penalty
from gpboolean.search.boosted.settings import SETTINGS, Problem
from gpboolean.search.distillation import DistillationSet, make_distillation_set
from gpboolean.search.ensemble import Member, RuleEnsemble
from gpboolean.text.presence import to_bits
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.progress import advance

_PRUNING_MUTATIONS = np.array([DROP_TERM], np.int32)
# Progress counts this many steps for evolving a rule, and one for pruning it.
_STEPS_TO_EVOLVE = 3


class Candidate(NamedTuple):
    """A model on the regularisation path, on the columns of the original matrix, and its mean training loss.

    A rule's raw fitness is what it takes off the total loss.
    """

    rules: list[Individual]
    labels: list[int]
    weights: Floats
    intercepts: Floats
    loss: float


class RegularisationPath(NamedTuple):
    """A candidate for each penalty multiplier, unless the search was cut short, and the details of each pass."""

    candidates: list[Candidate]
    passes: list[GenerationDetails]


def fit_path(
    problem: Problem, rows: Indices, *, distil: bool, simplify: bool, seed: int, stage: str
) -> RegularisationPath:
    """Boost on some of the documents, and return ever smaller models. `stage` names the work in progress reports."""
    progress = _Progress(stage, problem)
    start = perf_counter()
    n_terms = max(
        SETTINGS.selected_terms,
        SETTINGS.selected_terms_per_class * problem.n_classes,
        problem.n_rules * problem.max_terms,
    )
    data = make_distillation_set(
        problem.matrix[rows],
        problem.y[rows],
        problem.weights[rows],
        term_costs=problem.term_costs,
        n_classes=problem.n_classes,
        n_terms=n_terms,
        max_synthetic=problem.max_synthetic if distil else 0,
        seed=seed,
    )
    booster = Booster(data, problem, seed, on_rule=progress.count_rule)

    passes = []
    for number in range(1 + problem.backfitting_passes):
        progress.start_round(_STEPS_TO_EVOLVE)
        if number > 0:
            booster.backfit()
        booster.boost()  # After backfitting too, since that may drop rules.
        booster.refit(sweeps=0)
        passes.append(booster.details(perf_counter() - start))
        start = perf_counter()
    if simplify:
        booster.simplify()
    booster.refit(SETTINGS.pruning_sweeps if booster.cut_short else SETTINGS.final_sweeps)

    candidates = [booster.candidate()]
    for multiplier in SETTINGS.penalty_multipliers[1:]:
        progress.start_round(1)
        booster.prune(multiplier)
        if not booster.cut_short:
            booster.refit(SETTINGS.pruning_sweeps)
            candidates.append(booster.candidate())
    progress.finish()
    return RegularisationPath(candidates, passes)


class Booster:
    """The rules of one search. `on_rule` is called after each rule that is added, backfitted or pruned."""

    def __init__(self, data: DistillationSet, problem: Problem, seed: int, on_rule: Callable[[], None]) -> None:
        self.cut_short = False
        self._on_rule = on_rule
        self._data = data
        self._problem = problem
        self._ensemble = RuleEnsemble(data.targets, data.weights)
        self._penalties = PenaltySchedule(problem.term_costs[data.terms], problem.n_classes, problem.term_penalty)
        self._mutations = mutation_table(problem.opcodes)
        self._workspace = Workspace.create(
            data.inverted_index, problem.max_terms, problem.population_size, problem.tournament_size, seed
        )
        self._rules: dict[Member, Individual] = {}
        # Each rule's matches among the real documents, as the bits of an integer, and their number.
        self._real_matches: dict[Member, tuple[int, int]] = {}

    def boost(self) -> None:
        """Take boosting steps while a new rule gains more than its penalty."""
        n_rules = self._problem.n_rules
        refit_every = max(1, n_rules // SETTINGS.refits_while_boosting)
        gains = dict.fromkeys(self._problem.rule_classes, np.inf)
        for attempt in range(1, 2 * n_rules + 1):
            if len(self._rules) == n_rules or (self._rules and self._out_of_time()):
                return
            if not self._boosting_step(gains):
                return
            if attempt % refit_every == 0:
                self._ensemble.refit(SETTINGS.boosting_sweeps)
            self._on_rule()

    def _boosting_step(self, gains: dict[int, float]) -> bool:
        """Start a rule for the class with most to gain, and evolve it. Return False if no class has anything to gain.

        `gains` holds each class's last penalised gain. Gains seldom rise, so only the best is worked out anew.
        """
        starts: dict[int, Tree] = {}
        label = max(gains, key=gains.__getitem__)
        while label not in starts:
            starts[label], gains[label] = self._greedy_start(label)
            label = max(gains, key=gains.__getitem__)
        if not gains[label] > 0:
            return False
        member = self._ensemble.add(label, self._find_matches(starts[label]).rows)
        self._ensemble.detach(member)
        self._evolve(member, starts[label], self._mutations, self._problem.generations)
        if member not in self._rules:
            gains[label] = 0.0
        return True

    def backfit(self) -> None:
        """Evolve each rule once more, with the others fixed."""
        if not self._out_of_time():
            self._ensemble.refit(SETTINGS.backfitting_sweeps, try_zeros=True)
        for member in list(self._rules):
            if self._out_of_time():
                return
            rule = self._detach(member)
            self._evolve(member, rule.tree, self._mutations, self._problem.generations)
            self._on_rule()

    def prune(self, multiplier: float) -> None:
        """Drop the terms and rules that gain less than that multiple of their penalty."""
        self._penalties.multiplier = float(multiplier)
        for member in reversed(list(self._rules)):
            if self._out_of_time():
                return
            rule = self._detach(member)
            self._evolve(member, rule.tree, _PRUNING_MUTATIONS, self._problem.max_terms // 2)
            self._on_rule()

    def simplify(self) -> None:
        """Simplify each rule by its outputs on the real documents."""
        y = self._data.y
        for member in list(self._rules):
            rule = self._detach(member)
            tree = simplify_tree(rule.tree, self._data.inverted_index.columns, len(y), to_bits(y == member.label))
            if len(tree):
                self._attach(member, rule._replace(tree=tree), self._find_matches(tree))
            else:
                self._ensemble.remove(member)

    def refit(self, sweeps: int) -> None:
        """Drop the small weights, and make that many sweeps over the others."""
        self._ensemble.drop_small_weights()
        self._ensemble.refit(sweeps)

    def candidate(self) -> Candidate:
        """Return the model as it stands."""
        ensemble = self._ensemble
        rules = [self._rules[member] for member in ensemble.members]
        rules = [rule._replace(tree=map_terminals(rule.tree, self._data.terms)) for rule in rules]
        return Candidate(
            rules, ensemble.labels(), ensemble.weights(), ensemble.intercepts.copy(), ensemble.state.loss()
        )

    def details(self, seconds: float) -> GenerationDetails:
        """Sum up the rules as gplearn does a generation."""
        rules = self._rules.values()
        if not rules:
            return GenerationDetails(0.0, 0.0, 0, 0.0, seconds)
        best = max(rules, key=lambda rule: rule.raw_fitness)
        return GenerationDetails(
            average_length=fmean(len(rule.tree) for rule in rules),
            average_fitness=fmean(rule.raw_fitness for rule in rules),
            best_length=len(best.tree),
            best_fitness=best.raw_fitness,
            generation_time=seconds,
        )

    def _out_of_time(self) -> bool:
        self.cut_short |= out_of_time()
        return self.cut_short

    def _find_matches(self, tree: Tree) -> Matches:
        return find_matches(tree, self._data.inverted_index.columns, len(self._data.weights), self._workspace.buffer)

    def _greedy_start(self, label: int) -> tuple[Tree, float]:
        """Return an OR-list fitted to the class's gradients, and its penalised gain."""
        gradients, hessians = self._ensemble.state.gradients_and_hessians(label)
        hessians += 1e-12
        gradients -= hessians * (gradients.sum() / hessians.sum())  # As they would be with the intercept refitted.
        penalties = self._penalties.for_class(label).terms
        return greedy_or_list(
            self._data.inverted_index.documents_of, gradients, hessians, penalties, self._problem.max_terms
        )

    def _evolve(self, member: Member, tree: Tree, mutations: Ids, generations: int) -> None:
        """Evolve a detached rule, and keep it if it gains more than its penalty or is the only one."""
        penalties = self._penalties.for_class(member.label)
        tree, matches, gain = evolve_rule(
            tree,
            member.rows,
            member.label,
            member.weights,
            self._ensemble.state,
            penalties,
            mutations,
            generations,
            self._workspace,
        )
        penalised_gain = gain - rule_penalty(tree, penalties)
        if (penalised_gain > 0 or not self._rules) and member.weights[member.label] > 0:
            self._attach(member, Individual(tree, gain, penalised_gain), matches)
        else:
            self._ensemble.remove(member)

    def _detach(self, member: Member) -> Individual:
        rule = self._rules.pop(member)
        del self._real_matches[member]
        self._penalties.count_uses(member.label, rule.tree, -1)
        self._ensemble.detach(member)
        return rule

    def _attach(self, member: Member, rule: Individual, matches: Matches) -> None:
        """Keep a detached rule in its new form, unless it matches no real document or nearly the same as another."""
        real_documents = (1 << len(self._data.y)) - 1
        real_matches = int.from_bytes(matches.bitset.tobytes(), "little") & real_documents
        size = real_matches.bit_count()
        if size == 0 or _overlaps_any(real_matches, size, self._real_matches.values()):
            self._ensemble.remove(member)
            return
        self._ensemble.attach(member, matches.rows)
        self._penalties.count_uses(member.label, rule.tree, 1)
        self._real_matches[member] = real_matches, size
        self._rules[member] = rule


def _overlaps_any(matches: int, size: int, others: Iterable[tuple[int, int]]) -> bool:
    """Return whether Jaccard's index of a set of documents with any of the others is too high."""
    limit = SETTINGS.max_overlap
    for other, other_size in others:
        if limit * size < other_size < size / limit:
            shared = (matches & other).bit_count()
            if shared > limit * (size + other_size - shared):
                return True
    return False


class _Progress:
    """Reports a search's steps. A round over the rules counts the same however many there turn out to be."""

    def __init__(self, stage: str, problem: Problem) -> None:
        evolving = _STEPS_TO_EVOLVE * (1 + problem.backfitting_passes)
        pruning = len(SETTINGS.penalty_multipliers) - 1
        self._stage = stage
        self._n_rules = problem.n_rules
        self._total = problem.n_rules * (evolving + pruning) + 1
        self._done = 0
        self._round_end = 0
        self._steps_per_rule = 0
        advance(stage, 0, self._total)

    def start_round(self, steps_per_rule: int) -> None:
        self._done = self._round_end
        self._round_end += self._n_rules * steps_per_rule
        self._steps_per_rule = steps_per_rule

    def count_rule(self) -> None:
        self._done = min(self._done + self._steps_per_rule, self._round_end)
        advance(self._stage, self._done, self._total)

    def finish(self) -> None:
        advance(self._stage, self._total, self._total)
