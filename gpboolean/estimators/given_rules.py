"""What every classifier does with given rules: check them, find their labels, and say what looks wrong."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from gpboolean.codebook.given import GivenRule, GivenRules
from gpboolean.estimators.task import Task
from gpboolean.estimators.vote import scan_for
from gpboolean.model.base import Model
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.presence import Presence
from gpboolean.utils.arrays import Indices
from gpboolean.utils.errors import InputError, listing, notify
from gpboolean.utils.labels import Label, label_key


def check_rules(given: GivenRules, analyzer: Analyzer, kind: str) -> None:
    """Refuse, by its place, a rule that a model of this kind could not hold."""
    named: dict[str, GivenRule] = {}
    for entry in given.rules:
        if entry.name is not None and named.setdefault(entry.name, entry) is not entry and kind == "concepts":
            raise entry.error(f"The name {entry.name!r:.40} is also in {named[entry.name].place}. Rename one.")
        if entry.is_seed and kind != "concepts":
            raise entry.error("Only a concept can be grown from a seed. Use 'gpboolean concepts', or empty the mark.")
        for term in entry.rule.terms:
            try:
                analyzer.term_tokens(term)
            except InputError as error:
                raise entry.error(error) from error
    if given.had_words:
        notify("The given model's single words are not kept. To learn them again, add `with_words=True`.")


def with_labels(
    given: GivenRules, task: Task, positives: Mapping[Label, Indices], labels: Sequence[Label], analyzer: Analyzer
) -> GivenRules:
    """Spell each rule's labels as the documents do. A rule without one gets that of `positives` which it favours most.

    Parameters
    ----------
    given : GivenRules
    task : Task
        The documents, with their weights.
    positives : dict
        The documents of each label that may be guessed.
    labels : sequence
        The labels that a rule may name.
    analyzer : Analyzer
    """
    unfiled = [entry.rule for entry in given.rules if entry.label is None]
    guesses: Iterator[Label] = iter(())
    if unfiled:
        fired = scan_for(unfiled, analyzer, task.texts).fired(unfiled)
        totals = np.array([task.weights[rows].sum() for rows in positives.values()]) + 1e-9
        observed = np.array([task.weights[rows] @ fired[rows] for rows in positives.values()])
        expected = np.outer(totals / task.weights.sum(), task.weights @ fired)
        best = ((observed - expected) / np.sqrt(totals)[:, None]).argmax(axis=0)
        guesses = map(list(positives).__getitem__, best.tolist())
    entries = [
        replace(
            entry,
            label=next(guesses) if entry.label is None else entry.find(entry.label, labels),
            weights={entry.find(label, labels): weight for label, weight in entry.weights.items()},
        )
        for entry in given.rules
    ]
    by_key = {label_key(label): label for label in labels}

    def respelled(values: dict[Label, float]) -> dict[Label, float]:
        return {by_key.get(label_key(label), label): value for label, value in values.items()}

    return replace(
        given, rules=tuple(entries), intercepts=respelled(given.intercepts), thresholds=respelled(given.thresholds)
    )


def with_optimism(model: Model, given: GivenRules) -> Model:
    """Return the model with the optimism of the one that its rules came from, for the labels that they share."""
    by_key = {label_key(record.label): record for record in given.optimism}
    records = [replace(by_key[key], label=label) for label in model.labels if (key := label_key(label)) in by_key]
    return replace(model, training=replace(model.training, optimism=tuple(records)))


def rule_notices(rules: Sequence[GivenRule], presence: Presence) -> Iterator[str]:
    """Yield what suggests a slip in rules that have their labels."""
    # A term that a fit found, or that a seed only points with, is spelled as it was meant.
    written = [entry for entry in rules if entry.counts is None and not entry.is_seed]
    absent = [str(term) for entry in written for term in entry.rule.terms if not presence.bits[term]]
    if absent:
        yield f"No training document has {listing(dict.fromkeys(absent))}. Check the spelling."
    counts = Counter((entry.label, entry.rule) for entry in rules)
    if repeated := [str(rule) for (_, rule), count in counts.items() if count > 1]:
        yield f"Given more than once, so each copy counts: {listing(repeated)}."


def check_any_match(given: GivenRules, presence: Presence) -> None:
    """Refuse rules of which none matches a document."""
    if not any(presence.matches(entry.rule) for entry in given.rules):
        raise InputError("None of the rules matches any document. Check their spelling, and that `X` gives the texts.")
