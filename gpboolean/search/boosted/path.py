"""The candidates of one fit: ever smaller distilled models, and one whose every term is significant on the labels."""

from functools import cached_property
from math import log

import numpy as np

from gpboolean.gp.inverted_index import top_k
from gpboolean.gp.trees import AND, NOT
from gpboolean.search.boosted.boosting import Booster, Candidate
from gpboolean.search.boosted.pairs import Pairs
from gpboolean.search.boosted.settings import SETTINGS, Problem
from gpboolean.search.distillation import DistillationSet, make_distillation_set
from gpboolean.search.teacher import Teacher, fit_teacher
from gpboolean.utils.arrays import Indices
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.progress import advance

# Progress counts this many steps for evolving a rule, and one for pruning it.
_STEPS_TO_EVOLVE = 3


def fit_candidates(
    problem: Problem, rows: Indices, *, alternatives: bool, seed: int, stage: str
) -> tuple[list[Candidate], Teacher]:
    """Boost on some of the documents. Return the full model and then, if asked and there is time, its `alternatives`.

    Every fit of a problem has the same kinds of candidates in the same order. `stage` names it in progress reports.
    The teacher of those documents is returned too.
    """
    penalties = _path_penalties(problem) if alternatives else []
    progress = _Progress(stage, problem, len(penalties))
    random = np.random.default_rng(seed)
    data = problem.data.take(rows)
    teacher = fit_teacher(data, random)
    frequencies = data.matrix.getnnz(axis=0) / len(rows)
    ranking = teacher.rank_terms(frequencies)
    terms = np.sort(ranking[ranking < problem.n_offered][: _selected_term_count(problem)])
    if problem.given is not None:
        given = problem.given.columns()
        terms = np.union1d(terms, given[given < problem.n_offered])

    significant = None
    if alternatives:
        with_common = np.union1d(terms, top_k(frequencies[: problem.n_offered], SETTINGS.paired_terms))
        labelled = make_distillation_set(data, teacher, with_common, 0, random, problem.given)
        significant = _SignificantSearch(labelled, problem, seed)
    if significant and significant.separates_the_labels():
        # Distillation is for the weak evidence that significant terms leave out, and here no document needs any.
        candidates = [significant.candidates[0]] * (1 + len(penalties))
    else:
        distilled = make_distillation_set(data, teacher, terms, problem.max_synthetic, random, problem.given)
        candidates = _regularisation_path(distilled, problem, penalties, seed, progress)
    if significant and not out_of_time():
        candidates += significant.candidates
    progress.finish()
    return candidates, teacher


def _selected_term_count(problem: Problem) -> int:
    by_classes = SETTINGS.selected_terms_per_class * problem.data.n_classes
    return max(SETTINGS.selected_terms, by_classes, problem.n_rules * problem.max_terms)


def _chance_gain(problem: Problem) -> float:
    """Return about the most that any term takes off the total loss by chance (Foster and George, 1994)."""
    return max(log(problem.data.matrix.shape[1]), problem.term_penalty)


def _path_penalties(problem: Problem) -> list[float]:
    """Return the rising penalties to prune at. They end at the gain that chance can reach."""
    penalties = [_chance_gain(problem) / SETTINGS.path_ratio**step for step in range(SETTINGS.path_steps)]
    return sorted(penalty for penalty in penalties if penalty > problem.term_penalty)


def _regularisation_path(
    data: DistillationSet, problem: Problem, penalties: list[float], seed: int, progress: "_Progress"
) -> list[Candidate]:
    booster = Booster(data, problem, problem.term_penalty, seed, on_rule=progress.count_rule)
    for _ in range(1 + problem.backfitting_passes):
        progress.start_round(_STEPS_TO_EVOLVE)
        booster.run_pass()
    booster.simplify()
    booster.refit(SETTINGS.sweeps if booster.cut_short else SETTINGS.final_sweeps)
    candidates = [booster.candidate()]
    for penalty in penalties:
        progress.start_round(1)
        booster.prune(penalty)
        if booster.cut_short:
            break
        booster.refit(SETTINGS.sweeps)
        candidates.append(booster.candidate())
    return candidates


class _SignificantSearch:
    """A search of the labels themselves, since a linear teacher hides any class that depends on how words combine.

    It starts at half the penalty, because a word of a conjunction may gain little by itself.
    """

    def __init__(self, data: DistillationSet, problem: Problem, seed: int) -> None:
        self._problem = problem
        penalty = max(_chance_gain(problem) / 2, problem.term_penalty)
        joins_terms = problem.generations and problem.max_terms > 1 and AND in problem.opcodes and len(data.terms)
        pairs = Pairs(data.inverted_index, allows_not=NOT in problem.opcodes) if joins_terms else None
        self._booster = Booster(data, problem, penalty, seed, on_rule=lambda: None, pairs=pairs)
        self._booster.run_pass()

    def separates_the_labels(self) -> bool:
        """Tell whether significant terms give every document its label. On most data the first pass shows not."""
        if not self._booster.is_always_right():
            return False
        return bool(self.candidates) and self._booster.is_always_right()

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The model at half the penalty, and the one at the full penalty."""
        first = self._finish()
        self._booster.prune(_chance_gain(self._problem))
        return [first, self._finish()]

    def _finish(self) -> Candidate:
        booster = self._booster
        for _ in range(self._problem.backfitting_passes):
            size = booster.candidate().size
            booster.run_pass()
            if booster.is_always_right() and booster.candidate().size >= size:
                break
        booster.refit(SETTINGS.final_sweeps)
        return booster.candidate()


class _Progress:
    """Reports a search's steps. A round over the rules counts the same however many there turn out to be."""

    def __init__(self, stage: str, problem: Problem, pruning_rounds: int) -> None:
        evolving = _STEPS_TO_EVOLVE * (1 + problem.backfitting_passes)
        self._stage = stage
        self._n_rules = problem.n_rules
        self._total = problem.n_rules * (evolving + pruning_rounds) + 1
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
