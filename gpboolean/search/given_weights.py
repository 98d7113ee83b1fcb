"""Weights for given rules, which may have been chosen for how well they fit these very documents."""

from itertools import compress
from math import log
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.search.distillation import Mixing, distil
from gpboolean.search.ensemble import fit_weights
from gpboolean.search.fixed_rules import FixedRules
from gpboolean.search.logistic import one_hot
from gpboolean.search.model_selection import validation_splits
from gpboolean.search.teacher import calibrated_teacher, effective_weights
from gpboolean.utils.arrays import Flags, Floats, Indices
from gpboolean.validation.calibration import log_loss
from gpboolean.validation.splits import Split

_VALIDATION_DOCUMENTS = 400
_SYNTHETIC_SAMPLES = 20_000


class Documents(NamedTuple):
    """A document-term matrix with its terms' costs, and its documents' classes, weights and validation splits."""

    matrix: sparse.csr_matrix
    term_costs: Floats
    y: Indices
    weights: Floats
    splits: list[Split]


def fit_free_weights(
    weights: Floats, classes: list[int], is_free: Flags, values: np.ndarray, targets: Floats, sample_weight: Floats
) -> tuple[Floats, Floats]:
    """Fit the free rules' weights and the intercepts to the `targets`. Return all the weights, and the intercepts."""
    weights = np.where(is_free[:, None], 0.0, weights)
    offsets = None if is_free.all() else sparse.csr_matrix(values) @ weights
    own = compress(classes, is_free)
    weights[is_free], intercepts = fit_weights(values.T[is_free], own, targets, sample_weight, offsets=offsets)
    return weights, intercepts


def fit_given_weights(given: FixedRules, is_free: Flags, data: Documents) -> tuple[Floats, Floats]:
    """Fit the free rules' weights to the labels, or else distil them from the teacher as a search would.

    Fitted to the labels, rules that were learned from them come out far too sure, and no split can show that. So the
    labels are used only if the rules beat the teacher by more than the choice of their terms could (Foster and George,
    1994). Such rules know something that a linear model of the words does not.
    """
    weights = effective_weights(data.weights)
    targets = one_hot(data.y, given.weights.shape[1])
    values = given.values(data.matrix)
    on_labels, intercepts = fit_free_weights(given.weights, given.classes, is_free, values, targets, weights)
    splits = validation_splits(data.matrix, data.y, weights, data.splits, _VALIDATION_DOCUMENTS, seed=0)
    teacher, teacher_loss = calibrated_teacher(data.matrix, targets, weights, data.term_costs, splits)
    optimism = len(given.column_of) * log(data.matrix.shape[1]) / weights.sum()
    if log_loss(values @ on_labels + intercepts, data.y, weights) + optimism < teacher_loss:
        return on_labels, intercepts
    columns = given.columns()
    random = np.random.default_rng(0)
    documents, targets, weights = distil(
        data.matrix, data.y, weights, teacher, columns, _SYNTHETIC_SAMPLES, random, mixing=Mixing()
    )
    return fit_free_weights(given.weights, given.classes, is_free, given.values(documents, columns), targets, weights)
