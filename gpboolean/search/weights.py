"""Weights for rules that are chosen already."""

from dataclasses import replace
from itertools import compress
from math import log

import numpy as np
from scipy import sparse

from gpboolean.model.base import RuleValues
from gpboolean.search.dataset import Dataset
from gpboolean.search.distillation import distil
from gpboolean.search.ensemble import fit_weights
from gpboolean.search.logistic import one_hot
from gpboolean.search.rule_set import RuleSet
from gpboolean.search.teacher import Teacher, effective_weights
from gpboolean.utils.arrays import Floats
from gpboolean.utils.errors import NothingFoundError
from gpboolean.validation.calibration import log_loss
from gpboolean.validation.retrieval import Retrieval

_SYNTHETIC_SAMPLES = 20_000


def weigh(rules: RuleSet, data: Dataset) -> RuleSet:
    """Fit the weights of the free rules, and the intercepts unless they are all there and go with the weights."""
    if rules.kind.rules_stand_alone:
        return _with_precisions(rules, data)
    if rules.is_free.any():
        try:
            return _distilled(rules, data)
        except NothingFoundError:
            pass  # No word repeats, so there is no teacher.
    elif rules.intercepts.keys() == set(data.labels):
        return rules
    return weigh_on_labels(rules, data.whole or data)


def weigh_on_labels(rules: RuleSet, data: Dataset, values: RuleValues | None = None) -> RuleSet:
    """Fit the free rules' weights and the intercepts to the labels. `values` are the rules' on the documents."""
    values = data.values(rules) if values is None else values
    return _fit(rules, data, values, one_hot(data.y, len(data.labels)), effective_weights(data.weights))


def weigh_on_whole(rules: RuleSet, sample: Dataset) -> RuleSet:
    """Fit the non-zero weights of rules from a sample to all the documents, and drop the rules that those oppose.

    The rules were chosen to fit the sample's labels, so those would make the weights too large. As far as a document's
    weight went into the sample, it takes the rules' own probabilities for its label.
    """
    whole = sample.whole
    if whole is None:
        return rules
    labels = whole.labels
    values = whole.values(rules)
    so_far = Teacher(*rules.weights(labels))
    targets = one_hot(whole.y, len(labels))
    inflation = sample.inflation
    sampled_values = sparse.csr_matrix(values[sample.rows])
    targets[:, sample.rows] = so_far.soft_labels(sampled_values, targets[:, sample.rows], inflation / inflation.max())
    sample_weight = whole.weights / whole.weights.mean()
    fitted = fit_weights(values.T, rules.classes(labels), targets, sample_weight, initial_weights=so_far.weights)
    rules = rules.with_weights(labels, *fitted)
    kept = sorted((entry for entry in rules.entries if entry.weight > 0), key=lambda entry: -entry.weight)
    if len(kept) < len(rules):
        return weigh_on_whole(replace(rules, entries=tuple(kept)), sample)
    return replace(rules, entries=tuple(kept))


def with_small_labels_favoured(rules: RuleSet, data: Dataset) -> RuleSet:
    """Take each label's share of the documents off its intercept.

    The likeliest label is too seldom a small one. Unlike balanced class weights, this never multiplies a label's odds
    by more than e, so it costs no accuracy and little calibration, however rare the label is.
    """
    shares = np.bincount(data.y, data.weights, len(data.labels)) / data.weights.sum()
    excess = dict(zip(data.labels, (shares - shares.mean()).tolist(), strict=True))
    return replace(rules, intercepts={label: value - excess[label] for label, value in rules.intercepts.items()})


def _distilled(rules: RuleSet, data: Dataset) -> RuleSet:
    """Distil the free rules' weights from the teacher, as a search would, or else fit them to the labels.

    Fitted to the labels, rules that were learned from them come out far too sure, and no split can show that. So the
    labels are used only if the rules beat the teacher by more than the choice of their terms could (Foster and George,
    1994). Such rules know something that a linear model of the words does not.
    """
    teacher = data.teacher()
    matrix = data.terms.columns.matrix
    bound = data.terms.bind(rules, data.labels)
    assert bound is not None
    values = data.values(rules)
    on_labels = weigh_on_labels(rules, data, values)
    weights, intercepts = on_labels.weights(data.labels)
    sample_weight = effective_weights(data.weights)
    optimism = len(bound.column_of) * log(matrix.shape[1]) / sample_weight.sum()
    loss = log_loss(values @ weights + intercepts, data.y, sample_weight) + optimism
    if teacher.calibration is None or loss < teacher.calibration.loss:
        return on_labels
    columns = bound.columns()
    random = np.random.default_rng(0)
    documents, targets, sample_weight = distil(
        matrix, data.y, sample_weight, teacher, columns, _SYNTHETIC_SAMPLES, random
    )
    return _fit(rules, data, bound.values(documents, columns), targets, sample_weight)


def _fit(rules: RuleSet, data: Dataset, values: RuleValues, targets: Floats, sample_weight: Floats) -> RuleSet:
    """Fit the free rules' weights and the intercepts to the `targets`, with the other rules' scores as offsets."""
    is_free = rules.is_free
    weights, _ = rules.weights(data.labels)
    offsets = None if is_free.all() else sparse.csr_matrix(values) @ weights
    classes = compress(rules.classes(data.labels), is_free)
    weights[is_free], intercepts = fit_weights(values.T[is_free], classes, targets, sample_weight, offsets=offsets)
    return rules.with_weights(data.labels, weights, intercepts)


def _with_precisions(rules: RuleSet, data: Dataset) -> RuleSet:
    """A query's weight is its precision."""
    entries = list(rules.entries)
    presence = data.terms.presence(compress(rules.rules, rules.is_free))
    for index in np.flatnonzero(rules.is_free):
        entry = entries[index]
        found = Retrieval.of(presence.flags(presence.matches(entry.rule)), data.has_label(entry.label))
        entries[index] = replace(entry, weights={entry.label: found.precision or 0.0})
    return replace(rules, entries=tuple(entries), intercepts=dict.fromkeys(data.labels, 0.0))
