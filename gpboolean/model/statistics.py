"""Measuring a model and its rules on labelled texts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from gpboolean.model.base import Model
from gpboolean.model.outcomes import Outcomes, predict_outcomes
from gpboolean.model.records import RuleStatistics, TermStatistics
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term
from gpboolean.text.presence import Presence
from gpboolean.validation.metrics import Scores, correlation, f_beta, share


def measure(
    model: Model, texts: Iterable[str], labels: Sequence[Any], presence: Presence | None = None
) -> tuple[Model, Scores]:
    """The model with its rules' figures taken on these documents, and its scores there with no confidence threshold.

    `presence` is the texts' `Model.scan`, if it is at hand.
    """
    outcomes = predict_outcomes(model, texts, labels, presence)
    return with_statistics(model, outcomes), outcomes.scores


def with_statistics(model: Model, outcomes: Outcomes) -> Model:
    """The model with its rules' figures taken from these outcomes."""
    members, beta = outcomes.members, model.training.beta
    rules = tuple(
        replace(entry, figures=_rule_figures(entry.rule, outcomes.presence, members.get(entry.label, 0), beta))
        for entry in model.rules
    )
    return replace(model, rules=rules)


def _rule_figures(rule: Rule, presence: Presence, positives: int, beta: float) -> RuleStatistics:
    """How well a rule finds the set of documents `positives`."""
    matched, wanted = presence.matches(rule), positives.bit_count()
    matches, hits = matched.bit_count(), (matched & positives).bit_count()
    having = {term: presence.bits[term] for term in rule.terms}
    alone = {
        term: f_beta((bits & positives).bit_count(), bits.bit_count(), wanted, beta) for term, bits in having.items()
    }
    correlations = [
        abs(correlation((bits & matched).bit_count(), matches, bits.bit_count(), presence.documents))
        for bits in having.values()
    ]

    def term_figures(term: Term) -> TermStatistics:
        without = Presence(presence.documents, {**having, term: 0}).matches(rule)
        return TermStatistics(
            term, (having[term] & matched).bit_count() / max(matches, 1), (without ^ matched).bit_count()
        )

    return RuleStatistics(
        matches=matches,
        hits=hits,
        coverage=matches / presence.documents,
        precision=share(hits, matches),
        recall=share(hits, wanted),
        f_beta=f_beta(hits, matches, wanted, beta),
        correlation=max(correlations, default=0.0),
        best_term=max(alone, key=alone.__getitem__, default=None),
        best_term_f_beta=max(alone.values(), default=0.0),
        terms=tuple(map(term_figures, having)),
    )
