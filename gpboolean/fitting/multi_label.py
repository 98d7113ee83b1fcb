"""A multi-label vote: each label is fitted against the rest, and the rules are joined."""

from collections import Counter
from dataclasses import replace
from itertools import chain

import numpy as np

from gpboolean.fitting.recipe import Recipe
from gpboolean.fitting.rules import fit_rules
from gpboolean.model.records import Training, WordWeights
from gpboolean.search.dataset import Dataset
from gpboolean.search.rule_set import RuleSet
from gpboolean.search.search import Finding
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.errors import InputError, NothingFoundError, listing
from gpboolean.utils.labels import Label
from gpboolean.utils.parallel import Workers
from gpboolean.utils.progress import SearchStage, advance, hide_counts, tracked

_STAGE = SearchStage("Learning labels")


def fit_each_label(data: Dataset, start: RuleSet, recipe: Recipe) -> Finding:
    """Do as `fit_rules` for each label, the commonest first, so that a deadline costs the rarest."""
    labels = sorted(data.labels, key=lambda label: -len(data.positives[label]))
    jobs = list(zip(labels, range(len(labels)), _limits(labels, start, recipe), strict=True))
    n_jobs = recipe.search.n_jobs
    if len(labels) > 1:
        search = replace(recipe.search, n_jobs=1)
        recipe = replace(recipe, search=search, max_pair_weights=recipe.max_pair_weights // len(labels))
    advance(_STAGE, 0, len(jobs))
    # The first label reads the terms for all.
    first = _fit_label(data, start, recipe, *jobs[0], is_required=True)
    with Workers((data, start, recipe), n_jobs) as workers:
        findings = dict(
            zip(labels, tracked(_STAGE, chain([first], workers.map(_fit_label, jobs[1:])), len(jobs)), strict=True)
        )
    found = {label: finding for label in data.labels if (finding := findings[label]) is not None}
    if not any(finding.rules for finding in found.values()):
        raise NothingFoundError(
            "The search found no rule for any label. Check that `X` gives the texts and `y` the labels."
        )
    rules = _joined_rules(data, start, {label: finding.rules for label, finding in found.items()})
    alone = {label: own.without_other_terms for label, own in found.items() if own.without_other_terms is not None}
    joined = _joined_rules(data, start.without_other_terms(), alone) if alone.keys() == found.keys() else None
    return Finding(rules, _joined_training(data, found), without_other_terms=joined)


def _limits(labels: list[Label], start: RuleSet, recipe: Recipe) -> list[int]:
    """Share out the limit on the rules. What is left over goes to the first labels."""
    counts = Counter(entry.label for entry in start.without_other_terms().entries)
    n_given = [counts[label] for label in labels]
    if recipe.n_rules is None:
        each = max(recipe.search.rules_per_label, recipe.search.default_budget(1) // len(labels))
        return [max(each, count + 1) for count in n_given]
    limits = np.maximum(n_given, 1)
    if recipe.n_rules < limits.sum():
        raise InputError(
            f"`n_rules` counts the rules of all {len(labels):,} labels, which need at least {limits.sum():,}. "
            "Raise it, or name fewer labels with `target`."
        )
    for _ in range(recipe.n_rules - limits.sum()):
        limits[limits.argmin()] += 1
    return limits.tolist()


def _fit_label(
    data: Dataset, start: RuleSet, recipe: Recipe, label: Label, rank: int, n_rules: int, is_required: bool = False
) -> Finding | None:
    """Fit one label against the rest. Return None if there is no time, or nothing to be found."""
    question = data.binary(label)
    own = start.for_label(label, rest=question.labels[0])
    has_both_classes = np.bincount(question.y, question.weights, minlength=2).all()
    if not has_both_classes or (out_of_time() and not (is_required or own)):
        return None
    search = recipe.search.for_one_label(rank, len(data.labels), start, own)
    try:
        with hide_counts():
            return fit_rules(question, own, replace(recipe, search=search, n_rules=n_rules))._replace(folds=())
    except NothingFoundError:
        return None


def _joined_rules(data: Dataset, start: RuleSet, by_label: dict[Label, RuleSet]) -> RuleSet:
    """Return the starting rules in their order, and then each label's others. Scores are each label's log odds."""
    remaining = {label: iter(rules.entries) for label, rules in by_label.items()}
    # A label that a fold has no document of has no rules there.
    entries = [next(remaining[entry.label]) for entry in start.entries if entry.label in remaining]
    entries += chain.from_iterable(remaining.values())
    intercepts = {}
    for label, rows in data.positives.items():
        if label in by_label:
            intercepts[label] = by_label[label].intercepts[label] - by_label[label].intercepts[f"not {label}"]
        else:
            intercepts[label] = float(np.log((len(rows) + 0.5) / (len(data.y) - len(rows) + 0.5)))
    return replace(start, entries=tuple(entries), intercepts=intercepts, words=_joined_words(by_label))


def _joined_words(by_label: dict[Label, RuleSet]) -> WordWeights | None:
    weights_of = {
        label: dict(zip(rules.words.words, rules.words.weights[0], strict=True))
        for label, rules in by_label.items()
        if rules.words
    }
    if not weights_of:
        return None
    words = tuple(dict.fromkeys(chain.from_iterable(weights_of.values())))
    table = tuple(tuple(weights.get(word, 0.0) for word in words) for weights in weights_of.values())
    return WordWeights(words, tuple(weights_of), table)


def _joined_training(data: Dataset, found: dict[Label, Finding]) -> Training:
    trainings = [finding.training for finding in found.values()]
    notices = []
    if without := [label for label in data.labels if label not in found or not found[label].rules]:
        advice = "There was no time." if out_of_time() else "Add examples, or leave such labels out with `target`."
        notices.append(f"There is no rule for {listing(without)}. {advice}")
    is_unfinished = len(found) < len(data.labels) and out_of_time()
    return replace(
        next((training for training in trainings if training.search != "given"), trainings[0]),
        generation=None,
        history=(),
        cut_short=is_unfinished or any(training.cut_short for training in trainings),
        notices=tuple(notices),
        calibrations={label: own for training in trainings for label, own in training.calibrations.items()},
    )
