"""Scoring a rule that a user wrote, as a query for one label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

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


class LabelMatches(NamedTuple):
    """How many of a label's `documents` the rule matches."""

    label: Label
    matches: int
    documents: int


@dataclass(frozen=True, eq=False)
class Match:
    """How a rule does at finding the label `target`. Mistakes are given as the documents' indices."""

    rule: Rule
    analyzer: Analyzer
    target: Label
    metrics: Retrieval
    terms: tuple[TermEffect, ...]
    false_positives: NDArray[np.intp]
    false_negatives: NDArray[np.intp]
    labels: list[LabelMatches]


def match_rule(
    rule: Rule,
    analyzer: Analyzer,
    texts: list[str],
    labels: Sequence[Any],
    target: Label | None = None,
    incomplete: ArrayLike | None = None,
) -> Match:
    """Score a rule on labelled texts.

    Parameters
    ----------
    rule : Rule
    analyzer : Analyzer
    texts : list of str
    labels : sequence
        Each text's label, or its labels.
    target : label, optional
        The label to find. The default is the one that the rule is most correlated with.
    incomplete : array of bool, optional
        The documents with an empty text column, for a notice if those are missed more often.

    Returns
    -------
    Match
    """
    label_rows = rows_by_label(dict.fromkeys(labels_of(entry)) for entry in labels)
    if target is not None:
        target = find_label(target, label_rows)
    presence = Scanner(analyzer, rule.terms).scan(texts, "Applying the rule")
    matched = presence.flags(presence.matches(rule))
    by_label = [LabelMatches(label, int(matched[rows].sum()), len(rows)) for label, rows in label_rows.items()]
    if target is None:
        n_matches = int(matched.sum())
        target = max(by_label, key=lambda row: correlation(row.matches, n_matches, row.documents, len(texts))).label
        notify(f"Scored for {target!r}, the label that the rule fits best. Name another with `target`.")
    positive = np.zeros(len(texts), dtype=bool)
    positive[label_rows[target]] = True
    metrics = Retrieval.of(matched, positive)

    absent = [str(term) for term in rule.terms if not presence.bits[term]]
    if absent:
        notify(f"No document has {listing(absent)}. Check the spelling, or end a word in * to match its forms.")
    if incomplete is not None:
        subset = np.asarray(incomplete, dtype=bool)
        warning = incomplete_warning(metrics, Retrieval.of(matched[subset], positive[subset]))
        if warning:
            notify(warning)
    return Match(
        rule=rule,
        analyzer=analyzer,
        target=target,
        metrics=metrics,
        terms=_term_effects(rule, presence, to_bits(positive)),
        false_positives=np.flatnonzero(matched & ~positive),
        false_negatives=np.flatnonzero(positive & ~matched),
        labels=by_label,
    )


def _term_effects(rule: Rule, presence: Presence, positives: int) -> tuple[TermEffect, ...]:
    """Compare the rule with itself on documents from which one term has been struck, for each term."""

    def count_hits_and_wrong(bits: dict[Term, int]) -> tuple[int, int]:
        matched = Presence(presence.documents, bits).matches(rule)
        return (matched & positives).bit_count(), (matched & ~positives).bit_count()

    hits, wrong = count_hits_and_wrong(presence.bits)
    effects = []
    for term in rule.terms:
        hits_without, wrong_without = count_hits_and_wrong(presence.bits | {term: 0})
        effects.append(TermEffect(term, presence.bits[term].bit_count(), hits - hits_without, wrong - wrong_without))
    return tuple(effects)
