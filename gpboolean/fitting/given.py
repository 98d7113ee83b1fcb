"""From given rules to the rules that a fit starts with: their labels, which weights still hold, and their seeds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gpboolean.codebook.given import GivenRule, GivenRules, Origin
from gpboolean.export.targets import ENGINES
from gpboolean.export.translator import expressible
from gpboolean.fitting.recipe import Recipe
from gpboolean.model.records import ModelRule, OtherTerm
from gpboolean.rules.term import Term
from gpboolean.search.dataset import Dataset
from gpboolean.search.rule_set import RuleSet
from gpboolean.search.search import Search
from gpboolean.search.term_matrix import TermMatrix
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.vocabulary import TermFilter
from gpboolean.utils.errors import InputError, counted, listing, notify
from gpboolean.utils.labels import Label, speller


class Start(NamedTuple):
    """The rules that a fit starts with.

    Attributes
    ----------
    rules : RuleSet
    given : GivenRules
        What they were made from, in the same order.
    is_same_fit : bool
        Whether the documents, and the way that they are read, are those of the fit that the rules came from.
    """

    rules: RuleSet
    given: GivenRules
    is_same_fit: bool


def check_given(recipe: Recipe, analyzer: Analyzer) -> None:
    """Refuse, by its place, a given rule that the model could not hold, and a limit that leaves nothing to add."""
    given = recipe.given or GivenRules(())
    n_given = len(given.rules) - len(given.other_terms)
    if recipe.n_rules is not None and recipe.n_rules <= n_given:
        raise InputError(
            f"`n_rules` counts all the rules, and the {counted(n_given, 'given one')} leave no room. "
            "Raise it, or leave it out."
        )
    kind = recipe.search.kind
    tokenizer = analyzer.tokenizer
    named: dict[str, GivenRule] = {}
    for entry in given.rules:
        if kind.counts_branches:
            if entry.name is not None and named.setdefault(entry.name, entry) is not entry:
                raise entry.error(f"The name {entry.name!r:.40} is also in {named[entry.name].place}. Rename one.")
        elif entry.is_seed:
            raise entry.error("Only a concept can be grown from a seed. Use 'gpboolean concepts', or empty the mark.")
        try:
            for term in entry.rule.terms:
                analyzer.term_tokens(term)
        except InputError as error:
            raise entry.error(error) from error
        if tokenizer in ENGINES and not expressible(entry.rule, str(tokenizer)):
            raise entry.error(f"{tokenizer} cannot express this rule. Shorten it, or let each match have a term.")


def make_start(given: GivenRules, data: Dataset, recipe: Recipe) -> Start:
    """Return the given rules with the weights that were typed or that still hold. The others are free."""
    kind = recipe.search.kind
    if given.had_words and not recipe.with_words:
        notify("The given model's single words are not kept. To learn them again, add `with_words=True`.")
    if given.origin is not None and (difference := _difference(given.origin, data, recipe)):
        notify(f"The given rules are from a model {difference}, so they get new weights.")
        given = given.without_weights()
    allowed = TermFilter(data.terms.reading.analyzer, None, recipe.term_params.get("banned"))
    given = given.without(entry for entry in given.other_terms if not all(map(allowed.allows, entry.rule.terms)))
    presence = data.terms.presence(entry.rule for entry in given.rules)
    if not (recipe.extend or any(presence.matches(entry.rule) for entry in given.rules)):
        raise InputError("None of the rules matches any document. Check their spelling, and that `X` gives the texts.")

    given = _with_labels(given, data)
    is_as_fitted = _are_as_fitted(given, data)
    pairs = zip(given.rules, is_as_fitted, strict=True)
    rules = RuleSet(
        kind=kind,
        entries=tuple(_to_entry(entry, as_fitted, data, recipe) for entry, as_fitted in pairs),
        intercepts=given.intercepts if all(is_as_fitted) else {},
        # A threshold goes with the weights that it was chosen for.
        thresholds=given.thresholds if recipe.extend or all(is_as_fitted) else given.typed_thresholds,
        default_label=_default_label(given, data, recipe),
    )
    return Start(rules, given, all(is_as_fitted))


def with_grown_seeds(start: Start, data: Dataset, search: Search) -> Start:
    """Return the start with each seed grown into a full concept, whose weights are free."""
    entries = list(start.rules.entries)
    seeds = [index for index, entry in enumerate(start.given.rules) if entry.is_seed]
    questions = [data] if seeds else []
    if data.multi_label:
        questions = [data.binary(label) for label in dict.fromkeys(entries[seed].label for seed in seeds)]
    for question in questions:
        own = [index for index, entry in enumerate(entries) if entry.label in question.labels]
        rules = RuleSet(search.kind, tuple(entries[index] for index in own))
        places = [place for place, index in enumerate(own) if index in seeds]
        for place, rule in search.grow(question.sample(search.seed), rules, places).items():
            entry = entries[own[place]]
            if rule != entry.rule:
                entries[own[place]] = ModelRule(rule, entry.label, {}, name=entry.name)
    return start._replace(rules=replace(start.rules, entries=tuple(entries)))


def with_unlabelled_terms(start: Start, data: Dataset) -> Start:
    """Return the start with the terms marked that only unlabelled texts have, here or in the fit that found them."""
    rules = start.rules
    labelled = data.terms.presence(rules.rules).bits
    unlabelled = TermMatrix(data.terms.reading.unlabelled, data.terms.reading).presence(rules.rules).bits

    def marked(entry: ModelRule) -> tuple[Term, ...]:
        known = (term for term in entry.rule.terms if unlabelled[term] or term in entry.unlabelled_terms)
        return tuple(term for term in known if not labelled[term])

    entries = tuple(replace(entry, unlabelled_terms=marked(entry)) for entry in rules.entries)
    return start._replace(rules=replace(rules, entries=entries))


def given_notices(start: Start, fitted: RuleSet, data: Dataset) -> Iterator[str]:
    """Yield what suggests a slip in the given rules, which come first among the `fitted` ones."""
    rows = list(zip(start.given.rules, start.rules.entries, strict=True))
    presence = data.terms.presence(start.rules.rules)
    if not_grown := [
        given.name or str(given.rule) for given, entry in rows if given.is_seed and given.rule == entry.rule
    ]:
        yield (
            f"The seed {listing(not_grown)} did not grow: no similar term has evidence for its label, outside that "
            "label's concepts. Check the label, or give more words."
        )
    # A term that a fit found, that a seed only points with, or of a published dictionary, is spelled as it was meant.
    written = [entry for given, entry in rows if given.counts is None and not (given.is_seed or given.category)]
    terms = (term for entry in written for term in entry.rule.terms if term not in entry.unlabelled_terms)
    if absent := dict.fromkeys(str(term) for term in terms if not presence.bits[term]):
        yield f"No training document has {listing(absent)}. Check the spelling."
    counts = Counter((entry.label, entry.rule) for entry in start.rules.entries)
    if repeated := [str(rule) for (_, rule), count in counts.items() if count > 1]:
        yield f"Given more than once, so each copy counts: {listing(repeated)}."
    earlier = start.given.origin and start.given.origin.vectors
    used = data.terms.reading.vectors and data.terms.reading.vectors.name
    if earlier and used and earlier != used:
        yield f"The given concepts were made with the vectors {earlier!r}, and this fit used {used!r}. Set `vectors`."
    weighed = zip(start.given.rules, start.rules.is_free, fitted.entries, strict=False)
    if places := [
        given.place for given, is_free, entry in weighed if is_free and entry.weight < 0 and not given.is_other_term
    ]:
        yield f"Beside the other rules, these count against their own label: {listing(places)}. Check their labels."


def _difference(origin: Origin, data: Dataset, recipe: Recipe) -> str | None:
    """Say what keeps even the typed weights of the model that the rules came from from holding here, if anything."""
    if origin.kind != recipe.search.kind.kind:
        return f"of another kind ({origin.kind})"
    if origin.multi_label != data.multi_label:
        return "that gave one label"
    if origin.class_weight != recipe.options.get("class_weight"):
        return "with other class weights"
    return None


def _with_labels(given: GivenRules, data: Dataset) -> GivenRules:
    """Spell each rule's labels as the documents do. A rule without one gets the label that it favours most."""
    labels = data.labels
    spell = speller(labels)
    for entry in given.rules:
        if data.target is not None and entry.label is not None and spell(entry.label) not in labels:
            raise entry.error(f"With `target`, a rule must be for {listing(labels)}, not {entry.label!r}.")
    named = (
        replace(entry, label=spell(entry.category))
        if entry.category and spell(entry.category) in data.rule_labels
        else entry
        for entry in given.rules
    )
    given = replace(given, rules=tuple(named))
    guesses = _favoured_labels([entry for entry in given.rules if entry.label is None], data)
    entries = [
        replace(
            entry,
            label=next(guesses) if entry.label is None else entry.find(entry.label, labels),
            weights={entry.find(label, labels): weight for label, weight in entry.weights.items()},
        )
        for entry in given.rules
    ]
    return replace(
        given,
        rules=tuple(entries),
        intercepts={spell(label): value for label, value in given.intercepts.items()},
        thresholds={spell(label): value for label, value in given.thresholds.items()},
        typed_thresholds={spell(label): value for label, value in given.typed_thresholds.items()},
    )


def _favoured_labels(entries: list[GivenRule], data: Dataset) -> Iterator[Label]:
    rules = [entry.rule for entry in entries]
    fired = data.terms.presence(rules).fired(rules)
    labels = data.rule_labels
    rows_of = [data.positives[label] for label in labels]
    totals = np.array([data.weights[rows].sum() for rows in rows_of]) + 1e-9
    observed = np.array([data.weights[rows] @ fired[rows] for rows in rows_of])
    expected = np.outer(totals / data.weights.sum(), data.weights @ fired)
    for best in ((observed - expected) / np.sqrt(totals)[:, None]).argmax(axis=0):
        yield labels[best]


def _are_as_fitted(given: GivenRules, data: Dataset) -> list[bool]:
    """Tell for each rule whether it meets the documents of its own fit, read and weighted in the same way."""
    origin = given.origin
    if origin is not None and origin.fingerprint is not None:
        is_same_question = data.multi_label or origin.targets == (() if data.target is None else (data.target_label,))
        analyzer = data.terms.reading.analyzer
        if analyzer.is_custom:  # A file cannot say whose it was.
            analyzer = replace(analyzer, tokenizer=origin.analyzer.tokenizer)
        is_same_reading = origin.analyzer == analyzer
        return [is_same_question and is_same_reading and origin.fingerprint == data.fingerprint] * len(given.rules)
    # All that is left of the fit, in an old file or in a table without its record, is what each rule matched.
    may_be_same = data.fingerprint.weights is None and (origin is None or origin.documents == len(data.y))
    presence = data.terms.presence(entry.rule for entry in given.rules)
    flags = []
    for entry in given.rules:
        assert entry.label is not None
        matched = presence.flags(presence.matches(entry.rule))
        flags.append(
            may_be_same and entry.counts in (None, (matched.sum(), matched[data.positives[entry.label]].sum()))
        )
    return flags


def _to_entry(given: GivenRule, is_as_fitted: bool, data: Dataset, recipe: Recipe) -> ModelRule:
    kind = recipe.search.kind
    label = given.label
    assert label is not None
    entry = (OtherTerm if given.is_other_term else ModelRule)(given.rule, label, {}, name=given.name, typed=given.typed)
    if kind.counts_branches:
        evidence = given.evidence if is_as_fitted else None
        entry = replace(entry, evidence=evidence, unlabelled_terms=given.unlabelled_terms)
    if not kind.rules_stand_alone:
        return replace(entry, weights=given.weights) if given.typed or is_as_fitted or recipe.extend else entry
    if label not in data.rule_labels:
        raise given.error(f"{label!r} is for the texts that no query matches, so it cannot have one. Delete it.")
    if not given.typed:
        return entry
    weight = given.weights[label]
    if not 0 < weight <= 1:
        raise given.error(f"A query's weight is a precision, above 0 and up to 1. Change or empty {weight:g}.")
    return replace(entry, weights={label: weight})


def _default_label(given: GivenRules, data: Dataset, recipe: Recipe) -> Label | None:
    """If a plain list has queries for all the labels but one, that one is the default."""
    others = set(data.rule_labels) - {entry.label for entry in given.rules}
    is_plain_list = recipe.search.kind.rules_stand_alone and given.origin is None and not recipe.extend
    is_open = data.default_label is None and not (data.several_labels or data.multi_label)
    return others.pop() if is_plain_list and is_open and len(others) == 1 else data.default_label
