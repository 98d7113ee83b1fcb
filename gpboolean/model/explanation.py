"""Why a model gave one text its label, as plain data."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gpboolean.model.base import Model
from gpboolean.model.reasons import blocking_terms, deciding_terms
from gpboolean.rules.term import Term
from gpboolean.text.spans import Span, locate
from gpboolean.utils.arrays import Floats
from gpboolean.utils.errors import InputError
from gpboolean.utils.labels import Label

Record = dict[str, Any]
Found = dict[Term, list[Span]]


def explain(model: Model, text: str, min_confidence: float | None = None) -> Record:
    """The explanation that `Model.explain` describes."""
    if not isinstance(text, str):
        raise InputError(f"explain takes one text, not {text!r:.40}. For several, call it on each.")
    threshold = model.threshold(min_confidence)
    fired = model.transform([text])
    (predicted,), (confidence,) = model.answers([text], fired, threshold)
    scores, votes = model.scores([text], fired)[0], model.contributions(fired[0])
    labels = _labels(model, text, scores, votes)
    best = labels[0]
    likeliest = None if confidence is None else best["label"]
    terms = [term for entry in model.rules for term in entry.rule.terms]
    found = locate(model.analyzer, [*terms, *(model.words.words if model.words else ())], text)
    return {
        "text": text,
        "kind": model.kind,
        "predicted": predicted,
        "confidence": confidence,
        "min_confidence": threshold,
        "likeliest": likeliest,
        **{name: best[name] for name in ("score", "intercept", "words_total")},
        "rules": [_fired(model, index, votes[index], likeliest, found) for index in np.flatnonzero(fired).tolist()],
        "blocked": [record for index in range(len(model.rules)) if (record := _blocked(model, index, found))],
        "words": _words(model, likeliest, found),
        "labels": labels,
    }


def _labels(model: Model, text: str, scores: Floats, votes: Floats) -> list[Record]:
    probabilities = model.probabilities(scores[None])
    words = model.word_scores([text])[0]
    return [
        {
            "label": model.labels[column],
            "probability": None if probabilities is None else float(probabilities[0, column]),
            "score": float(scores[column]),
            "intercept": model.intercepts[column],
            "rules_total": float(votes[:, column].sum()),
            "words_total": float(words[column]),
        }
        for column in np.argsort(-scores, kind="stable").tolist()
    ]


def _rule(model: Model, index: int, terms: Iterable[Term], found: Found) -> Record:
    entry = model.rules[index]
    return {
        "index": index,
        "rule": str(entry.rule),
        "label": entry.label,
        "weights": dict(entry.weights),
        "terms": [_term(term, found[term]) for term in terms],
    }


def _fired(model: Model, index: int, votes: Floats, likeliest: Label | None, found: Found) -> Record:
    contributions = {label: vote for label, vote in zip(model.labels, votes.tolist(), strict=True) if vote}
    record = _rule(model, index, deciding_terms(model.rules[index].rule, found), found)
    return record | _contributions(contributions, likeliest)


def _blocked(model: Model, index: int, found: Found) -> Record | None:
    rule = model.rules[index].rule
    if not (blockers := blocking_terms(rule, found)):
        return None
    record = _rule(model, index, deciding_terms(rule, set(rule.terms).intersection(found) - set(blockers)), found)
    return record | {"blocked_by": [_term(term, found[term]) for term in blockers]}


def _words(model: Model, likeliest: Label | None, found: Found) -> list[Record]:
    if model.words is None:
        return []
    rows = list(zip(model.words.labels, model.words.weights, strict=True))
    return [
        _term(word, found[word]) | _contributions({label: row[column] for label, row in rows if row[column]}, likeliest)
        for column, word in enumerate(model.words.words)
        if word in found
    ]


def _term(term: Term, spans: list[Span]) -> Record:
    return {"term": str(term), "spans": [list(span) for span in spans]}


def _contributions(contributions: dict[Label, float], likeliest: Label | None) -> Record:
    own = 0.0 if likeliest is None else contributions.get(likeliest, 0.0)
    return {"contribution": own, "contributions": contributions}
