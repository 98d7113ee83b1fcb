"""Trying a rule that a user wrote on labelled texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.presence import Presence, Scanner, to_bits
from gpboolean.utils.errors import listing, notify
from gpboolean.utils.labels import Label, find_label, labels_of, rows_by_label
from gpboolean.validation.metrics import correlation
from gpboolean.validation.retrieval import Retrieval, incomplete_warning


@dataclass(frozen=True)
class TermEffect:
    """The `documents` that have a term, and the hits and wrong matches that it adds to the rule, or takes away."""

    term: Term
    documents: int
    hits: int
    wrong: int


@dataclass(frozen=True, eq=False)
class Match:
    """How a rule does at finding one label.

    Attributes
    ----------
    wrongly_taken, missed : array
        The documents of each kind of mistake, by index.
    taken : dict
        For every label, how many of its documents the rule takes, and how many there are.
    """

    rule: Rule
    analyzer: Analyzer
    target: Label
    figures: Retrieval
    terms: tuple[TermEffect, ...]
    wrongly_taken: NDArray[np.intp]
    missed: NDArray[np.intp]
    taken: dict[Label, tuple[int, int]]


def match_rule(
    rule: Rule,
    analyzer: Analyzer,
    texts: list[str],
    labels: Sequence[Any],
    target: Label | None = None,
    incomplete: ArrayLike | None = None,
) -> Match:
    """Score a rule at finding the `target`; by default, the label that it is most correlated with."""
    rows = rows_by_label(dict.fromkeys(labels_of(entry)) for entry in labels)
    target = None if target is None else find_label(target, rows)
    presence = Scanner(analyzer, rule.terms).scan(texts, "Applying the rule")
    matched = presence.flags(presence.matches(rule))
    taken = {label: (int(matched[some].sum()), len(some)) for label, some in rows.items()}
    if target is None:
        matches = int(matched.sum())
        target = max(taken, key=lambda label: correlation(taken[label][0], matches, taken[label][1], len(texts)))
        notify(f"Scored for {target!r}, the label that the rule fits best. Name another with --target LABEL.")
    wanted = np.bincount(rows[target], minlength=len(texts)) > 0
    figures = Retrieval.of(matched, wanted)
    if absent := [str(term) for term in rule.terms if not presence.bits[term]]:
        notify(f"No document has {listing(absent)}. Check the spelling, or end a word in * to match its forms.")
    if incomplete is not None:
        partial = np.asarray(incomplete, dtype=bool)
        if warning := incomplete_warning(figures, Retrieval.of(matched[partial], wanted[partial])):
            notify(warning)
    mistakes = np.flatnonzero(matched & ~wanted), np.flatnonzero(wanted & ~matched)
    return Match(rule, analyzer, target, figures, _effects(rule, presence, to_bits(wanted)), *mistakes, taken)


def _effects(rule: Rule, presence: Presence, positives: int) -> tuple[TermEffect, ...]:
    """Each term's effect, against the same rule on documents from which that term has been struck."""

    def outcome(bits: dict[Term, int]) -> tuple[int, int]:
        matched = Presence(presence.documents, bits).matches(rule)
        return (matched & positives).bit_count(), (matched & ~positives).bit_count()

    hits, wrong = outcome(presence.bits)
    without = {term: outcome(presence.bits | {term: 0}) for term in rule.terms}
    return tuple(
        TermEffect(term, presence.bits[term].bit_count(), hits - other_hits, wrong - other_wrong)
        for term, (other_hits, other_wrong) in without.items()
    )
