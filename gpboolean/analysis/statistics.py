"""Measuring a model and each of its rules on labelled texts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import sqrt
from typing import Any

import numpy as np

from gpboolean.analysis.outcomes import Outcomes
from gpboolean.model.base import Model, RuleValues
from gpboolean.model.records import Giveaway, RuleStatistics, TermStatistics
from gpboolean.rules.rule import Rule
from gpboolean.text.presence import Presence, to_bits
from gpboolean.utils.arrays import Flags
from gpboolean.validation.metrics import f_beta, share
from gpboolean.validation.retrieval import Retrieval

# A word that names its topic stays below this precision: in Reuters, "coffee" has 87% and "wheat" 84%.
_MIN_GIVEAWAY_SHARE = 0.9
# A few documents share some rare word by chance.
_MIN_GIVEAWAY_DOCUMENTS = 10


def with_training_metrics(model: Model, outcomes: Outcomes) -> Model:
    """Return a copy of the model with its metrics and statistics on its training documents, and their giveaways."""
    training = replace(model.training, scores=outcomes.scores, giveaways=tuple(_giveaways(outcomes)))
    return replace(with_statistics(model, outcomes), training=training)


def with_statistics(model: Model, outcomes: Outcomes) -> Model:
    """Return a copy of the model whose rules' statistics are from these outcomes."""
    rules: list[Any] = []
    for entry, values in zip(model.voters, outcomes.fired.T, strict=True):
        positives = outcomes.positives.get(entry.label, 0)
        statistics = _rule_statistics(model, entry.rule, values, outcomes.presence, positives)
        rules.append(replace(entry, figures=statistics))
    return replace(model, rules=tuple(rules[: len(model.rules)]), other_terms=tuple(rules[len(model.rules) :]))


def _giveaways(outcomes: Outcomes) -> Iterator[Giveaway]:
    """Yield, for each label that some term of the rules gives away, the term with the fewest errors."""
    presence = outcomes.presence
    frequencies = {term: bits.bit_count() for term, bits in presence.bits.items()}
    for label, positives in outcomes.positives.items():
        n_positives = positives.bit_count()
        n_negatives = presence.documents - n_positives
        if min(n_positives, n_negatives) < _MIN_GIVEAWAY_DOCUMENTS:
            continue
        found = []
        for term, matches in frequencies.items():
            needed = _MIN_GIVEAWAY_SHARE * max(matches, n_positives)
            # The frequencies alone rule out nearly every term, without a pass over the documents.
            if min(matches, n_positives) < needed:
                continue
            hits = (presence.bits[term] & positives).bit_count()
            specificity = (n_negatives - (matches - hits)) / n_negatives
            if hits >= needed and specificity >= _MIN_GIVEAWAY_SHARE:
                counts = Retrieval.from_counts(presence.documents, n_positives, matches, hits)
                found.append(Giveaway(term, label, counts))
        if found:
            yield max(found, key=lambda giveaway: 2 * giveaway.counts.hits - giveaway.counts.matches)


def _rule_statistics(
    model: Model, rule: Rule, values: RuleValues, presence: Presence, positives: int
) -> RuleStatistics:
    """Measure how well a rule, which has these `values`, finds the bit set of documents `positives`."""
    n_positives = positives.bit_count()

    def f_score(matched: int) -> float:
        return f_beta((matched & positives).bit_count(), matched.bit_count(), n_positives, model.training.beta)

    matched = to_bits(values)
    matches = matched.bit_count()
    hits = (matched & positives).bit_count()
    term_bits = {term: presence.bits[term] for term in rule.terms}
    term_scores = {term: f_score(bits) for term, bits in term_bits.items()}
    addends = model.addends(rule, model.analyzer)
    terms = []
    for term, bits in term_bits.items():
        without_term = Presence(presence.documents, term_bits | {term: 0})
        changed = model.rule_values([addends], without_term)[:, 0] != values
        share_of_matches = (bits & matched).bit_count() / max(matches, 1)
        own_hits = (bits & matched & positives).bit_count()
        terms.append(TermStatistics(term, share_of_matches, int(np.count_nonzero(changed)), own_hits))
    return RuleStatistics(
        matches=matches,
        hits=hits,
        coverage=matches / presence.documents,
        precision=share(hits, matches),
        recall=share(hits, n_positives),
        f_beta=f_score(matched),
        correlation=_highest_correlation(values, map(presence.flags, term_bits.values())),
        best_term=max(term_scores, key=term_scores.__getitem__, default=None),
        best_term_f_beta=max(term_scores.values(), default=0.0),
        terms=tuple(terms),
    )


def _highest_correlation(values: RuleValues, terms: Iterable[Flags]) -> float:
    """Return the highest absolute Pearson correlation of a rule's values with any of the terms' flags.

    The sums are integers, so that the result is the same on every machine.
    """
    n = len(values)
    rows = np.flatnonzero(values)
    counts = values[rows].astype(np.int64)
    total = int(counts.sum())
    variance = n * int(counts @ counts) - total**2
    highest = 0.0
    for has_term in terms:
        frequency = int(np.count_nonzero(has_term))
        covariance = n * int(counts @ has_term[rows]) - total * frequency
        if covariance:
            highest = max(highest, abs(covariance) / sqrt(variance * frequency * (n - frequency)))
    return highest
