"""One whole boosted search, from its lesson to a series of ever smaller models."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from time import perf_counter
from typing import NamedTuple

from scipy import sparse

from gpboolean.evolution.booster import Booster, Draft, Settings
from gpboolean.evolution.lesson import make_lesson
from gpboolean.evolution.trees import outputs
from gpboolean.support.arrays import Floats, Indices
from gpboolean.support.progress import Deadline, advance
from gpboolean.support.turns import offer_turn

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
            offer_turn(done / self._total)
        self._done += self._rules * steps_each

    def finish(self) -> None:
        advance(self._stage, self._total, self._total)
