"""A teacher for the search: a model of all the terms, and extra documents that it labels.

A search that is free to pick any terms overfits a few thousand labels. A well-regularised linear model does not, and
it can label as many made-up documents as the search needs.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from gpboolean.gp.inverted_index import Lists
from gpboolean.gp.jit import helper, kernel
from gpboolean.search.logistic import Fit, Rows, fit_intercepts, sweep
from gpboolean.utils.arrays import Floats, Indices

#: The prior variance of a document's score, summed over its terms. It makes the penalty suit any document length.
SCORE_VARIANCE = 32.0
_SWEEPS = 6
#: A term in this many documents gets half the variance of a common one.
RARE = 5
#: With many classes, a term that a class never has gets a weight for it only if this many documents have the term.
_EVIDENCE_OF_ABSENCE = 20


class Teacher(NamedTuple):
    """A softmax regression on all the terms; `weights` is terms by classes, and `shares` how common each term is."""

    weights: Floats
    intercepts: Floats
    shares: Floats

    def telling_terms(self, count: int) -> Indices:
        """The sorted columns of the `count` terms that move its scores the most."""
        influence = np.abs(self.weights).max(axis=1) * np.sqrt(self.shares * (1 - self.shares))
        return np.sort(np.argsort(-influence, kind="stable")[:count])


def fit_teacher(
    matrix: sparse.csr_matrix, targets: Floats, weights: Floats, costs: Floats, random: np.random.Generator
) -> Teacher:
    """Fit logistic regression in which naive Bayes sets how far each weight may stray from zero.

    `targets` is classes by documents, and `costs` says how much more evidence each term needs than a word does.
    """
    classes, (starts, rows) = len(targets), Lists.of(matrix.tocsc())
    frequencies = np.diff(starts)[:, None]
    variances = _naive_bayes_variances(matrix, targets * weights, frequencies) / costs[:, None] ** 2
    variances *= frequencies / (frequencies + RARE)
    variances *= SCORE_VARIANCE * (classes - 1) * matrix.shape[0] / max((frequencies * variances).sum(), 1e-9)
    ridges = np.divide(1, variances, out=np.full(variances.shape, np.inf), where=variances > 1e-12)
    fit = Fit.start(targets, weights)
    teacher = Teacher(np.zeros(ridges.shape), np.zeros(classes), frequencies[:, 0] / matrix.shape[0])
    for _ in range(_SWEEPS):
        fit_intercepts(fit, teacher.intercepts, 3)
        sweep(fit, starts, rows, random.permutation(len(ridges)).astype(np.int32), teacher.weights, ridges)
        fit.normalise()
    return teacher


def _naive_bayes_variances(matrix: sparse.csr_matrix, mass: Floats, frequencies: Indices) -> Floats:
    """Terms by classes: the size of the log ratio of the term's rates inside and outside the class."""
    inside, totals = matrix.T @ mass.T, mass.sum(axis=1)
    outside = inside.sum(axis=1, keepdims=True) - inside
    if len(mass) == 2:  # Only the difference of the scores counts, so the first class needs no weights.
        ratios = np.log((inside + 1) / (inside + 1).sum(axis=0)) - np.log((outside + 1) / (outside + 1).sum(axis=0))
        return np.abs(ratios) * [0, 1]
    prior = 2 * np.clip(totals / totals.sum(), 1e-9, 1 - 1e-9)
    sizes = np.abs(
        np.log((inside + prior) / (totals + prior) * (totals.sum() - totals + 2 - prior) / (outside + 2 - prior))
    )
    return np.where(inside > 0, sizes, np.minimum(sizes, 1) * (frequencies >= _EVIDENCE_OF_ABSENCE))


def mixed_documents(
    matrix: sparse.csr_matrix, y: Indices, teacher: Teacher, kept: Indices, count: int, random: np.random.Generator
) -> tuple[sparse.csr_matrix, Floats, Indices]:
    """Documents that follow one real one on a random half of the terms, and a second on the other half.

    In half the cases the two are of the same class.

    Returns
    -------
    matrix : sparse matrix
        Their `kept` columns.
    targets : array
        Classes by documents: the teacher's probabilities, from all their terms.
    first : array
        Each one's first parent, whose weight it should take.
    """
    first = np.resize(random.permutation(len(y)), count)
    by_class, sizes = np.argsort(y, kind="stable"), np.bincount(y)
    classmates = by_class[(np.cumsum(sizes) - sizes)[y[first]] + random.integers(sizes[y[first]])]
    second = np.where(random.random(count) < 0.5, classmates, random.integers(len(y), size=count))
    new_column = np.full(matrix.shape[1], -1, dtype=np.int32)
    new_column[kept] = np.arange(len(kept))
    parents, room = np.column_stack([first, second]), matrix[:, kept].getnnz(axis=1)
    terms = Lists(np.zeros(count + 1, np.int64), np.empty(room[parents].sum() + 1, np.int32))
    scores = np.tile(teacher.intercepts, (count, 1))
    salts, weights = random.integers(2**30, size=count), np.ascontiguousarray(teacher.weights.T)
    _mix(Lists.of(matrix), parents, salts, new_column, weights, terms, scores)
    cells = terms.starts[-1]
    mixed = sparse.csr_matrix((np.ones(cells, np.float32), terms.items[:cells], terms.starts), (count, len(kept)))
    return mixed, softmax(scores, axis=1).T, first


@helper
def _inherit(terms: Rows, side: int, salt: int, out: Rows) -> int:
    """Copy the terms that a hash gives to this side, and count them. No term can come from both parents."""
    count = 0
    for index in range(len(terms)):
        mixed = np.uint32((terms[index] + salt) * 0x9E3779B1)
        out[count] = terms[index]
        count += np.uint32((mixed ^ (mixed >> 15)) * 0x85EBCA6B) >> 31 == side
    return count


@helper
def _describe(terms: Rows, new_column: Rows, weights: Floats, scores: Floats, out: Rows) -> int:
    """Add the terms' weights (classes by terms) to a document's scores, copy those that are kept, and count them."""
    for label in range(len(scores)):
        total = 0.0
        for index in range(len(terms)):
            total += weights[label, np.uint32(terms[index])]
        scores[label] += total
    count = 0
    for index in range(len(terms)):
        out[count] = column = new_column[np.uint32(terms[index])]
        count += column >= 0
    return count


@kernel
def _mix(
    terms_of: Lists, parents: Indices, salts: Indices, new_column: Rows, weights: Floats, out: Lists, scores: Floats
) -> None:
    drawn = np.empty(len(new_column) + 1, np.int32)
    for document in range(len(parents)):
        count, start = 0, out.starts[document]
        for side, parent in enumerate(parents[document]):
            terms = terms_of.items[terms_of.starts[parent] : terms_of.starts[parent + 1]]
            count += _inherit(terms, side, salts[document], drawn[count:])
        kept = _describe(drawn[:count], new_column, weights, scores[document], out.items[start:])
        out.starts[document + 1] = start + kept
