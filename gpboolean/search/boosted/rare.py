"""The quick search for a rare label, of which a multi-label set may have hundreds.

Few terms tell such a label, and validation has few documents to show more. So this boosts on the labels themselves,
with the terms that are best alone, each of which must gain more than the best of so many would by chance.
"""

from math import log

import numpy as np
from scipy.special import rel_entr

from gpboolean.gp.inverted_index import Ids, InvertedIndex, top_k
from gpboolean.search.boosted.boosting import Booster, Candidate
from gpboolean.search.boosted.settings import SETTINGS, Problem
from gpboolean.search.distillation import DistillationSet
from gpboolean.search.logistic import one_hot
from gpboolean.search.teacher import effective_weights
from gpboolean.search.training_set import TrainingSet


def fit_rare_label(problem: Problem, seed: int) -> Candidate:
    """Return the model of the second of two classes."""
    data = problem.data._replace(weights=effective_weights(problem.data.weights))
    terms = np.sort(_best_terms(data, problem.n_offered))
    penalty = max(log(SETTINGS.rare_label_terms), problem.term_penalty)
    booster = Booster(_merged(data, terms), problem, penalty, seed, on_rule=lambda: None)
    for _ in range(1 + problem.backfitting_passes):
        booster.run_pass()
    booster.simplify()
    booster.refit(SETTINGS.final_sweeps)
    return booster.candidate()


def _best_terms(data: TrainingSet, n_offered: int) -> Ids:
    """Return the terms that point most to the label, by their log-likelihood ratio."""
    hits = (data.weights * data.y) @ data.matrix
    matches = data.weights @ data.matrix
    expected = matches * np.average(data.y, weights=data.weights)
    ratios = rel_entr(hits, expected) + rel_entr((matches - hits).clip(0), matches - expected)
    return top_k((ratios * (hits > expected) / data.term_costs)[:n_offered], SETTINGS.rare_label_terms)


def _merged(data: TrainingSet, terms: Ids) -> DistillationSet:
    """Return the documents on those terms. Most have none, and each class's become one, with all their weight."""
    matrix = data.matrix[:, terms]
    has_term = matrix.getnnz(axis=1) > 0
    y = np.r_[data.y[has_term], 0, 1]
    weights = np.r_[data.weights[has_term], np.bincount(data.y[~has_term], data.weights[~has_term], minlength=2), 0.0]
    matrix = matrix[has_term]
    matrix.resize(len(weights), len(terms))
    return DistillationSet(
        InvertedIndex.from_matrix(matrix), terms.astype(np.int64), one_hot(np.r_[y, 0], 2), weights, y
    )
