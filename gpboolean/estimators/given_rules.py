"""What every classifier does with given rules: check them, find their labels, and say what looks wrong."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from operator import eq

import numpy as np

from gpboolean.codebook.given import GivenRule, GivenRules
from gpboolean.estimators.task import Task
from gpboolean.estimators.vote import scan_for
from gpboolean.model.base import Model
from gpboolean.model.error_rates import carry_optimism
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.presence import Presence
from gpboolean.utils.arrays import Indices
from gpboolean.utils.errors import InputError, listing, notify
from gpboolean.utils.labels import Label, speller


def check_rules(given: GivenRules, analyzer: Analyzer, kind: str) -> None:
    """Refuse, by its place, a rule that a model of this kind could not hold."""
    named: dict[str, GivenRule] = {}
    for entry in given.rules:
        if entry.name is not None and named.setdefault(entry.name, entry) is not entry and kind == "concepts":
            raise entry.error(f"The name {entry.name!r:.40} is also in {named[entry.name].place}. Rename one.")
        spellings = Counter(str(branch).casefold() for branch in entry.rule.branches)
        if kind == "concepts" and entry.counts is None and (twice := [text for text, n in spellings.items() if n > 1]):
            notify(f"{entry.place}: {listing(twice)} is there more than once, so a text that has it counts each.")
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
    spell = speller(labels)
    if task.target is not None:
        for entry in given.rules:
            if entry.label is not None and spell(entry.label) not in labels:
                raise entry.error(f"With `target`, a rule must be for {listing(labels)}, not {entry.label!r}.")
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

    def respelled(values: dict[Label, float]) -> dict[Label, float]:
        return {spell(label): value for label, value in values.items()}

    return replace(
        given, rules=tuple(entries), intercepts=respelled(given.intercepts), thresholds=respelled(given.thresholds)
    )


def with_optimism(model: Model, given: GivenRules) -> Model:
    """Return the model with the optimism of the one that its rules came from."""
    if given.origin is None or not given.optimism:
        return model
    n_documents = model.training.documents
    counts = (entry.figures and (entry.figures.matches, entry.figures.hits) for entry in model.rules)
    is_same = given.origin.documents == n_documents and any(map(eq, (entry.counts for entry in given.rules), counts))
    optimism = carry_optimism(model, given.optimism, None if is_same else min(given.origin.documents / n_documents, 1))
    return replace(model, training=replace(model.training, optimism=optimism))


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
