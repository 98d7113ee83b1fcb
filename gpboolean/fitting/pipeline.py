"""`fit_model`: the one way from a dataset to a model, for every search."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from gpboolean.analysis.outcomes import outcomes_for_sets
from gpboolean.analysis.statistics import with_training_metrics
from gpboolean.analysis.warnings import GIVEN_RULES, NO_ROOM_FOR_UNLABELLED, findings, no_concept, notify_all
from gpboolean.codebook.given import GivenRules
from gpboolean.corpus.corpus import Corpus
from gpboolean.export.targets import ENGINES
from gpboolean.export.translator import expressible
from gpboolean.fitting.building import build_model
from gpboolean.fitting.given import (
    Start,
    check_given,
    given_notices,
    make_start,
    with_grown_seeds,
    with_unlabelled_terms,
)
from gpboolean.fitting.holdout import Folds, check_test_set, fit_folds, measure_on_folds, measure_on_test
from gpboolean.fitting.multi_label import fit_each_label
from gpboolean.fitting.recipe import Recipe
from gpboolean.fitting.rules import fit_rules
from gpboolean.fitting.scope import learn_scope
from gpboolean.fitting.thresholds import Thresholds
from gpboolean.model.base import Model
from gpboolean.model.records import Training
from gpboolean.search.dataset import Dataset
from gpboolean.search.rule_set import RuleSet
from gpboolean.search.sampling import sample_unlabelled
from gpboolean.search.search import Finding
from gpboolean.search.term_matrix import Reading, VectorSource
from gpboolean.search.weights import with_small_labels_favoured
from gpboolean.text.languages import detect_language
from gpboolean.text.presence import Presence
from gpboolean.utils.deadline import Deadline, stop_at
from gpboolean.utils.errors import InputError
from gpboolean.utils.progress import annotate_stages
from gpboolean.validation.duplicates import count_duplicates
from gpboolean.validation.fingerprint import sketch_of

# Where a scan of all the documents would take too long, training metrics are taken on about this many.
_MAX_SCANNED_DOCUMENTS = 50_000


class _Fit(NamedTuple):
    """The fit to all the documents, with what the model needs of their terms, so that their matrix can be freed.

    `presence` has the rules' terms in the `measured` documents, which training metrics are taken on.
    """

    start: Start
    rules: RuleSet
    without_other_terms: RuleSet | None
    training: Training
    search_folds: Folds
    word_forms: dict[str, tuple[str, ...]]
    measured: Dataset
    presence: Presence


def fit_model(data: Dataset, recipe: Recipe, test: Corpus | None = None, unlabelled: Sequence[str] = ()) -> Model:
    """Fit a model, and measure it.

    Parameters
    ----------
    data : Dataset
    recipe : Recipe
    test : Corpus, optional
        Documents to take the held-out metrics on, in place of folds.
    unlabelled : list of str, optional
        More texts for the search and the teacher to read.
    """
    reading = _reading(data, recipe, list(unlabelled))
    data = data.read_as(reading)
    check_given(recipe, reading.analyzer)
    # Now, since nobody waits after stopping a search.
    test_overlap = 0 if test is None else check_test_set(test, data)

    # The model itself comes first, so that a deadline costs the held-out metrics first.
    with stop_at(Deadline.after(recipe.time_limit)):
        # On a copy, whose matrix is freed before the folds read theirs.
        fit = _fit_to_all(data.read_as(reading), replace(recipe, weighs_concepts_alone=test is not None))
        # Given rules may have been learned from any of the documents, so for them no fold is unseen.
        measures_folds = recipe.wants_metrics and test is None and recipe.given is None and len(fit.rules) > 0
        folds = Folds()
        if _is_vote_of_several(data, recipe) and not fit.rules.thresholds.keys() >= set(data.labels):
            with annotate_stages("for the thresholds"):
                fit, folds = _with_thresholds(fit, _fit_folds(data, recipe, fit), data)
        elif measures_folds:
            with annotate_stages("for the hold-out"):
                folds = _fit_folds(data, recipe, fit)

    model = _to_model(fit, data, recipe)
    training = model.training
    if test is not None:
        alone = None
        if model.other_terms and fit.without_other_terms is not None:
            alone = build_model(replace(fit.without_other_terms, thresholds=fit.rules.thresholds), data, training)
        training = replace(measure_on_test(model, test, alone), test_overlap=test_overlap)
    elif measures_folds:
        training = measure_on_folds(model, data, folds)
    elif recipe.wants_metrics and recipe.given is not None:
        training = training.with_notices(GIVEN_RULES)
    if unlabelled and not reading.unlabelled:
        training = training.with_notices(NO_ROOM_FOR_UNLABELLED)
    # A fit that takes no metrics is often one of many, in a grid search or a comparison.
    notify_all(findings(replace(model, training=training)) if recipe.wants_metrics or test else training.notices)
    # The notices of the labels were given when the dataset was made.
    return replace(model, training=training.with_notices(*data.notices))


def _reading(data: Dataset, recipe: Recipe, unlabelled: list[str]) -> Reading:
    search = recipe.search
    # Only votes need given terms in the matrix, to distil their weights.
    given = () if recipe.given is None or search.kind.rules_stand_alone else recipe.given.rules
    n_classes = 2 if data.multi_label else len(data.labels)
    language = detect_language(data.texts) if search.uses_vectors else None
    # A stem or a prefix does what inflections would.
    has_whole_words = not (recipe.term_params.get("stem") or recipe.term_params.get("prefixes"))
    return Reading(
        params=recipe.search_term_params,
        defaults={
            "max_phrase": search.default_max_phrase,
            "prefixes": search.default_prefixes and "stem" not in recipe.term_params,
            "inflections": language if has_whole_words else None,
        },
        unlabelled=sample_unlabelled(unlabelled, data.texts, n_classes, search.seed),
        required=tuple(term for entry in given for term in entry.rule.terms),
        language=language,
        vectors=VectorSource(recipe.vectors, data.texts, search.n_jobs) if search.uses_vectors else None,
    )


def _is_vote_of_several(data: Dataset, recipe: Recipe) -> bool:
    """Queries are found and judged label by label in any case, so several labels change nothing for them."""
    return data.multi_label and not recipe.search.kind.rules_stand_alone


def _learn(data: Dataset, start: RuleSet, recipe: Recipe) -> Finding:
    if _is_vote_of_several(data, recipe):
        return fit_each_label(data, start, recipe)
    finding = fit_rules(data, start, recipe)
    if recipe.search.kind.rules_stand_alone:
        return finding
    scope = learn_scope(data.terms, finding.rules.rules)

    def finished(rules: RuleSet) -> RuleSet:
        if recipe.search.favours_small_labels and rules.intercepts != start.intercepts:
            rules = with_small_labels_favoured(rules, data)
        return replace(rules, scope=scope)

    alone = None if finding.without_other_terms is None else finished(finding.without_other_terms)
    return finding._replace(rules=finished(finding.rules), without_other_terms=alone)


def _fit_to_all(data: Dataset, recipe: Recipe) -> _Fit:
    start = Start(RuleSet(recipe.search.kind, default_label=data.default_label), GivenRules(()), is_same_fit=False)
    if recipe.given is not None:
        start = make_start(recipe.given, data, recipe)
        data = replace(data, calibrations=start.given.calibrations if start.is_same_fit else {})
        start = with_unlabelled_terms(with_grown_seeds(start, data, recipe.search), data)
    finding = _learn(data, start.rules, recipe)
    rules = finding.rules
    training = finding.training
    _check_expressible(rules, data)

    refitted = [entry for entry in start.rules.entries if recipe.with_words or not entry.weights]
    training = replace(
        training.with_notices(*(given_notices(start, rules, data) if rules.n_rules else [no_concept(len(rules))])),
        documents=len(data.y),
        fingerprint=data.fingerprint,
        sketch=sketch_of(data.texts),
        several_labels=data.several_labels,
        unlabelled=len(data.terms.reading.unlabelled),
        duplicates=count_duplicates(data.duplicates),
        given=start.rules.n_rules,
        refitted=0 if rules.kind.rules_stand_alone else replace(rules, entries=tuple(refitted)).n_rules,
        calibrations=data.calibrations | training.calibrations,
    )
    # Nobody waits after stopping a search, and finding all the words again takes as long as learning their weights.
    measured = _thinned(data) if training.cut_short or rules.words else data
    return _Fit(
        start=start,
        rules=rules,
        without_other_terms=finding.without_other_terms,
        training=training,
        search_folds=Folds.of(finding.folds if recipe.search.has_unseen_folds else (), finding.n_folds, data),
        word_forms=measured.terms.word_forms(rules.rules),
        measured=measured.read_as(data.terms.reading),
        presence=measured.terms.presence(rules.rules),
    )


def _thinned(data: Dataset) -> Dataset:
    """Return evenly spaced documents of each class, if there are too many to scan."""
    step = ceil(len(data.y) / _MAX_SCANNED_DOCUMENTS)
    if step == 1:
        return data
    by_class = [np.flatnonzero(data.y == own)[::step] for own in np.unique(data.y)]
    return data.take(np.sort(np.concatenate(by_class)))


def _fit_folds(data: Dataset, recipe: Recipe, fit: _Fit) -> Folds:
    if recipe.search.has_unseen_folds:
        return fit.search_folds
    recipe = replace(recipe, weighs_concepts_alone=recipe.wants_metrics and fit.rules.n_rules < len(fit.rules))
    return fit_folds(data, recipe.cv, recipe.search.seed, partial(_learn, start=fit.start.rules, recipe=recipe))


def _with_thresholds(fit: _Fit, folds: Folds, data: Dataset) -> tuple[_Fit, Folds]:
    """Choose the thresholds that were not given, for the model and for the folds. Without them it is unfinished."""
    thresholds = Thresholds(data, folds.models)
    rules = replace(fit.rules, thresholds=thresholds.choose() | fit.rules.thresholds)
    training = replace(fit.training, cut_short=fit.training.cut_short or folds.ran_out_of_time)
    alone = list(Thresholds(data, folds.without_other_terms).cross_fitted())
    folds = folds._replace(models=list(thresholds.cross_fitted()), without_other_terms=alone)
    return fit._replace(rules=rules, training=training), folds


def _to_model(fit: _Fit, data: Dataset, recipe: Recipe) -> Model:
    """Build the model, with its metrics on its training documents."""
    model = build_model(
        fit.rules,
        data,
        fit.training,
        min_confidence=None if recipe.min_confidence is None else float(recipe.min_confidence),
        word_forms=fit.word_forms,
        vectors=_vectors_name(data.terms.reading, recipe),
        options=recipe.options,
    )
    outcomes = outcomes_for_sets(model, fit.measured.texts, fit.measured.label_sets, fit.presence)
    return with_training_metrics(model, outcomes)


def _check_expressible(rules: RuleSet, data: Dataset) -> None:
    tokenizer = data.terms.reading.analyzer.tokenizer
    for rule in rules.rules if tokenizer in ENGINES else ():
        if not expressible(rule, str(tokenizer)):
            fix = "lower `max_terms`"
            if rule.evaluate(lambda term: False):
                fix = "leave out the functions that negate: it matches texts that have none of its terms"
            raise InputError(f"{tokenizer} cannot express {str(rule)[:200]!r}. Change it, or {fix}.")


def _vectors_name(reading: Reading, recipe: Recipe) -> str | None:
    """Name the vectors that grouped the terms: those of the model that the rules came from, unless a search ran."""
    if reading.vectors is None:
        return None
    earlier = recipe.given.origin.vectors if recipe.given and recipe.given.origin else None
    return (reading.vectors.name or earlier) if recipe.searches else (earlier or reading.vectors.name)
