"""Why one text gets its label: the parts of each score, which terms make a rule true, and which block it."""

from collections.abc import Container, Iterable, Iterator
from typing import Any

import numpy as np

from gpboolean.model.base import Inputs, Model
from gpboolean.model.records import WordWeights
from gpboolean.rules.rule import Operator, Rule
from gpboolean.rules.term import Term
from gpboolean.text.matcher import digest
from gpboolean.utils.errors import InputError
from gpboolean.utils.labels import Label

Record = dict[str, Any]


def explain(model: Model, text: str, min_confidence: float | None = None) -> Record:
    """Return the record that `Model.explain` describes."""
    if not isinstance(text, str):
        raise InputError(f"explain takes one text, not {text!r:.40}. For several, call it on each.")
    threshold = model.threshold(min_confidence)
    inputs = model.read([text])
    values = inputs.values
    [predicted], [confidence] = model.answers([text], inputs, threshold)
    labels = _score_records(model, text, inputs)
    best = labels[0]
    likeliest = None if confidence is None else best["label"]
    evidence = _Evidence(model, text, likeliest)
    votes = model.contributions(values[0]).tolist()
    return {
        "text": text,
        "kind": model.kind,
        "predicted": predicted,
        "confidence": confidence,
        "min_confidence": threshold,
        "likeliest": likeliest,
        "score": best["score"],
        "intercept": best["intercept"],
        "words_total": best["words_total"],
        "rules": [
            evidence.fired_rule(index, int(values[0, index]), zip(model.labels, votes[index], strict=True))
            for index in np.flatnonzero(values[0, : len(model.rules)]).tolist()
        ],
        "blocked": evidence.blocked_rules(by_branch=model.counts_branches),
        "words": evidence.words(),
        "labels": labels,
        "trust": float(inputs.trust[0]),
        "unfamiliar": _unfamiliar(model, text) if inputs.trust[0] < 1 else [],
    }


def _unfamiliar(model: Model, text: str) -> list[str]:
    assert model.scope is not None
    stem_of = model.analyzer.stem_of
    familiar = set(model.scope.digests)
    return [token for token in dict.fromkeys(model.analyzer.tokens(text)) if digest(stem_of(token)) not in familiar]


def _score_records(model: Model, text: str, inputs: Inputs) -> list[Record]:
    """Split each label's score of one text into its parts, the highest score first."""
    values = inputs.values
    scores = model.scores([text], values)
    probabilities = None if model.rules_stand_alone else model.trusted_probabilities([text], inputs)
    votes, other_votes = np.split(model.contributions(values[0]), [len(model.rules)])
    word_scores = model.word_scores([text]) + other_votes.sum(axis=0)
    records = [
        {
            "label": label,
            "probability": None if probabilities is None else float(probabilities[0, column]),
            "score": float(scores[0, column]),
            "intercept": model.intercepts[column],
            "rules_total": float(votes[:, column].sum()),
            "words_total": float(word_scores[0, column]),
            "threshold": model.label_thresholds.get(label),
        }
        for column, label in enumerate(model.labels)
    ]
    return [records[column] for column in np.argsort(-scores[0], kind="stable")]


class _Evidence:
    """The terms of a model that one text has. A record's ``contribution`` is to the `likeliest` label."""

    def __init__(self, model: Model, text: str, likeliest: Label | None) -> None:
        self._rules = model.rules
        self._other_terms = model.other_terms
        self._words = model.words or WordWeights(words=(), labels=(), weights=())
        self._likeliest = likeliest
        # The lists are converted one at a time, since in a long text they are large.
        spans = model.locate(text)
        self._spans = {term: list(map(list, spans.pop(term))) for term in list(spans)}

    def fired_rule(self, index: int, count: int, votes: Iterable[tuple[Label, float]]) -> Record:
        """Describe a rule that fired, given its value and what it adds to each label's score."""
        record = self._rule(index, self._rules[index].rule, present=self._spans)
        return record | {"count": count} | self._contributions(votes)

    def blocked_rules(self, by_branch: bool) -> list[Record]:
        """Describe the rules, or each of their branches, that would have fired but for some of the text's terms."""
        records = []
        for index, entry in enumerate(self._rules):
            for part in entry.rule.branches if by_branch else (entry.rule,):
                blockers = blocking_terms(part, self._spans)
                if blockers:
                    record = self._rule(index, part, present=self._spans.keys() - blockers)
                    records.append(record | {"blocked_by": [self._term(term) for term in blockers]})
        return records

    def words(self) -> list[Record]:
        """Describe the unigrams, or the other terms, that voted."""
        records = [
            self._term(term) | self._contributions(entry.weights.items())
            for entry in self._other_terms
            for term in entry.rule.terms
            if term in self._spans
        ]
        for column, word in enumerate(self._words.words):
            if word in self._spans:
                weights = [row[column] for row in self._words.weights]
                records.append(self._term(word) | self._contributions(zip(self._words.labels, weights, strict=True)))
        return records

    def _rule(self, index: int, part: Rule, present: Container[Term]) -> Record:
        """Describe a rule, with the branches and the terms that make this `part` of it true."""
        entry = self._rules[index]
        return {
            "index": index,
            "name": entry.name,
            "rule": str(entry.rule),
            "label": entry.label,
            "weights": dict(entry.weights),
            "branches": [str(branch) for branch in part.branches if _is_true(branch, present)],
            "terms": [self._term(term) for term in deciding_terms(part, present)],
        }

    def _term(self, term: Term) -> Record:
        return {"term": str(term), "spans": list(self._spans[term])}

    def _contributions(self, votes: Iterable[tuple[Label, float]]) -> Record:
        by_label: dict[Label | None, float] = {label: vote for label, vote in votes if vote}
        return {"contribution": by_label.get(self._likeliest, 0.0), "contributions": by_label}


def deciding_terms(rule: Rule, present: Container[Term]) -> list[Term]:
    """Return the present terms that a rule's value rests on. In ``a OR (b AND c)``, a lone ``b`` is not one."""
    return list(dict.fromkeys(_deciding_occurrences(rule, present)))


def blocking_terms(rule: Rule, present: Container[Term]) -> list[Term]:
    """Return present terms without which a false rule would be true; none if it is true, or lacks a term as well."""
    if _is_true(rule, present):
        return []
    terms = [term for term in rule.terms if term in present]
    candidates = [{term} for term in reversed(terms)]
    # The walk of the tree takes each occurrence by itself, so a term that is written twice can mislead it.
    candidates.append(_fewest_removals(rule, True, present) or set())
    for removed in candidates:
        if _is_true(rule, set(terms) - removed):
            return [term for term in terms if term in removed]
    return []


def _is_true(rule: Rule, present: Container[Term]) -> bool:
    return rule.evaluate(present.__contains__)


def _deciding_occurrences(rule: Rule, present: Container[Term]) -> Iterator[Term]:
    if rule.term and rule.term in present:
        yield rule.term
    value = _is_true(rule, present)
    for operand in rule.operands:
        if rule.operator in (Operator.NOT, Operator.XOR) or _is_true(operand, present) == value:
            yield from _deciding_occurrences(operand, present)


def _fewest_removals(rule: Rule, wanted: bool, present: Container[Term]) -> set[Term] | None:
    """Find the fewest terms to take out of the text to give a rule the wanted value, or None if none can."""
    if _is_true(rule, present) == wanted:
        return set()
    if rule.term:
        return None if wanted else {rule.term}
    if rule.operator is Operator.NOT:
        return _fewest_removals(rule.operands[0], not wanted, present)
    if rule.operator is Operator.XOR:
        by_operand = [_fewest_removals(part, not _is_true(part, present), present) for part in rule.operands]
    else:
        by_operand = [_fewest_removals(part, wanted, present) for part in rule.operands]
    possible = [removals for removals in by_operand if removals is not None]
    needs_every_operand = rule.operator is (Operator.AND if wanted else Operator.OR)
    if needs_every_operand:
        return set().union(*possible) if len(possible) == len(by_operand) else None
    return min(possible, key=len, default=None)
