"""Gradient boosting of rules: add one for what the others miss, backfit them all, and prune them."""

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
from gpboolean.search.boosted.pairs import Pairs
from gpboolean.search.boosted.penalties import PenaltySchedule, rule_penalty
from gpboolean.search.boosted.settings import SETTINGS, Problem
from gpboolean.search.distillation import DistillationSet
from gpboolean.search.ensemble import Member, RuleEnsemble
from gpboolean.search.history import History, to_history
from gpboolean.text.presence import to_bits
from gpboolean.utils.arrays import Floats
from gpboolean.utils.deadline import out_of_time

_PRUNING_MUTATIONS = np.array([DROP_TERM], np.int32)


class Candidate(NamedTuple):
    """A model on the columns of the original matrix, and how the passes of its search went.

    A rule's raw fitness is what it takes off the total loss. The `history` is that of the rules' first evolutions: the
    sum of their fitness for each document, and their mean size.
    """

    rules: list[Individual]
    labels: list[int]
    weights: Floats
    intercepts: Floats
    passes: list[GenerationDetails]
    history: History = ()

    @property
    def size(self) -> int:
        """The number of terms in all the rules."""
        return sum(int(np.count_nonzero(rule.tree >= 0)) for rule in self.rules)


class Booster:
    """The rules of one search, each of which starts as a list or else as one of the `pairs`.

    `on_rule` is called after each rule that is added, backfitted or pruned.
    """

    def __init__(
        self,
        data: DistillationSet,
        problem: Problem,
        penalty: float,
        seed: int,
        on_rule: Callable[[], None],
        pairs: Pairs | None = None,
    ) -> None:
        self.cut_short = False
        self._on_rule = on_rule
        self._pairs = pairs
        self._data = data
        self._problem = problem
        self._ensemble = RuleEnsemble(data.targets, data.weights, data.offsets)
        self._penalties = PenaltySchedule(
            problem.data.term_costs[data.terms], problem.data.n_classes, problem.term_penalty
        )
        self._penalties.word_penalty = penalty
        if problem.given is not None:
            for label in problem.rule_classes:
                used = np.flatnonzero(np.isin(data.terms, problem.given.columns(label))).astype(np.int32)
                self._penalties.count_uses(label, used, 1)
        self._passes: list[GenerationDetails] = []
        self._histories: dict[Member, Floats] = {}
        self._mutations = mutation_table(problem.opcodes)
        self._workspace = Workspace.create(
            data.inverted_index, problem.max_terms, problem.population_size, problem.tournament_size, seed
        )
        self._rules: dict[Member, Individual] = {}
        # Each rule's matches among the real documents, as the bits of an integer, and their number.
        self._real_matches: dict[Member, tuple[int, int]] = {}

    def run_pass(self) -> None:
        """Backfit the rules so far, and add new ones, since backfitting may drop some."""
        start = perf_counter()
        if self._rules:
            self.backfit()
        self.boost()
        self.refit(sweeps=0)
        self._passes.append(self._details(perf_counter() - start))

    def boost(self) -> None:
        """Take boosting steps while a new rule gains more than its penalty."""
        n_rules = self._problem.n_rules
        gains = dict.fromkeys(self._problem.rule_classes, np.inf)
        for _ in range(2 * n_rules):
            if not gains or len(self._rules) == n_rules or (self._rules and self._out_of_time()):
                return
            if not self._boosting_step(gains):
                return
            self._on_rule()

    def _boosting_step(self, gains: dict[int, float]) -> bool:
        """Start a rule for the class with most to gain, and evolve it. Return False if no class has anything to gain.

        `gains` holds each class's last penalised gain. Gains seldom rise, so only the best is worked out anew. A class
        whose rule is refused leaves `gains`, since it would start the same rule again.
        """
        starts: dict[int, Tree] = {}
        label = max(gains, key=gains.__getitem__)
        while label not in starts:
            starts[label], gains[label] = self._greedy_start(label)
            best = max(gains, key=gains.__getitem__)
            if gains[label] < SETTINGS.lazy_gain_ratio * gains[best] or gains[best] <= 0:
                label = best
        if not gains[label] > 0:
            return False
        member = self._ensemble.add(label, self._find_matches(starts[label]).rows)
        self._ensemble.detach(member)
        self._histories[member] = self._evolve(member, starts[label], self._mutations, self._problem.generations)
        if member not in self._rules:
            del gains[label]
        return True

    def backfit(self) -> None:
        """Evolve each rule once more, with the others fixed."""
        if not self._out_of_time():
            self._ensemble.refit(SETTINGS.sweeps, try_zeros=True)
        for member in list(self._rules):
            if self._out_of_time():
                return
            rule = self._detach(member)
            self._evolve(member, rule.tree, self._mutations, self._problem.generations)
            self._on_rule()

    def prune(self, penalty: float) -> None:
        """Raise a word's penalty, and drop the terms and rules that no longer earn theirs."""
        self._penalties.word_penalty = penalty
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

    def is_always_right(self) -> bool:
        """Tell whether the model gives each real document its label."""
        y = self._data.y
        return bool((self._ensemble.state.odds[:, : len(y)].argmax(axis=0) == y).all())

    def candidate(self) -> Candidate:
        """Return the model as it stands."""
        ensemble = self._ensemble
        rules = [self._rules[member] for member in ensemble.members]
        rules = [rule._replace(tree=map_terminals(rule.tree, self._data.terms)) for rule in rules]
        model = Candidate(rules, ensemble.labels(), ensemble.weights(), ensemble.intercepts.copy(), self._passes.copy())
        if not (rules and self._problem.generations):
            return model
        totals = sum(self._histories[member] for member in ensemble.members)
        return model._replace(history=to_history(totals / np.repeat([self._data.weights.sum(), len(rules)], 2)))

    def _details(self, seconds: float) -> GenerationDetails:
        """Sum up the rules as gplearn does a generation."""
        rules = self._rules.values()
        if not rules:
            return GenerationDetails(0.0, 0.0, 0, 0.0, seconds, 0.0, 0.0)
        best = max(rules, key=lambda rule: rule.raw_fitness)
        return GenerationDetails(
            average_length=fmean(len(rule.tree) for rule in rules),
            average_fitness=fmean(rule.raw_fitness for rule in rules),
            best_length=len(best.tree),
            best_fitness=best.raw_fitness,
            generation_time=seconds,
            average_penalised_fitness=fmean(rule.fitness for rule in rules),
            best_penalised_fitness=best.fitness,
        )

    def _out_of_time(self) -> bool:
        self.cut_short |= out_of_time()
        return self.cut_short

    def _find_matches(self, tree: Tree) -> Matches:
        return find_matches(tree, self._data.inverted_index.columns, len(self._data.weights), self._workspace.buffer)

    def _greedy_start(self, label: int) -> tuple[Tree, float]:
        """Return an OR-list or a pair that is fitted to the class's gradients, and its penalised gain."""
        gradients, hessians = self._ensemble.state.gradients_and_hessians(label)
        hessians += 1e-12
        gradients -= hessians * (gradients.sum() / hessians.sum())  # As they would be with the intercept refitted.
        penalties = self._penalties.for_class(label)
        documents_of = self._data.inverted_index.documents_of
        max_terms = self._problem.max_terms
        tree, gain = greedy_or_list(documents_of, gradients.copy(), hessians.copy(), penalties.terms, max_terms)
        if self._pairs and gain <= penalties.rule:
            pair, pair_gain = self._pairs.best(gradients, hessians.sum(), penalties)
            if pair_gain > max(gain, 0):
                return pair, pair_gain
        return tree, gain

    def _evolve(self, member: Member, tree: Tree, mutations: Ids, generations: int) -> Floats:
        """Evolve a detached rule, keep it if it earns its penalty or is the only one, and return its history."""
        penalties = self._penalties.for_class(member.label)
        tree, matches, gain, history = evolve_rule(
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
        is_only_rule = not self._rules and self._problem.given is None
        if (penalised_gain > 0 or is_only_rule) and member.weights[member.label] > 0:
            self._attach(member, Individual(tree, gain, penalised_gain), matches)
        else:
            self._ensemble.remove(member)
        return history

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
