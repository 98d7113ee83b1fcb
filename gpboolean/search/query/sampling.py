"""What one query is learned from: the teacher's choice of terms, and a stratified sample with soft labels."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from gpboolean.search.logistic import one_hot
from gpboolean.search.query.fitness import BLOCK
from gpboolean.search.query.settings import SETTINGS, TermInfo
from gpboolean.search.teacher import Teacher, fit_teacher
from gpboolean.search.training_set import TrainingSet
from gpboolean.utils.arrays import Flags, Floats, Indices


class Sample(NamedTuple):
    """Documents by the selected terms, in blocks whose documents have the same weight and nearly the same label.

    Attributes
    ----------
    terms, costs : ndarray
        Each selected term's column in the original matrix, and its cost; the teacher's best first.
    weights, hits : ndarray
        How many documents each row stands for, and how many positive ones.
    """

    terms: Indices
    costs: Floats
    matrix: sparse.csr_matrix
    weights: Floats
    hits: Floats


class _Stratum(NamedTuple):
    matrix: sparse.csr_matrix
    labels: Floats
    weight: float


def draw_sample(
    matrix: sparse.csr_matrix, positive: Flags, term_info: TermInfo, word_dropout: bool, random: np.random.Generator
) -> Sample:
    """Draw the sample for finding the `positive` documents, which must be neither none nor all.

    The positives and the hard negatives, which the teacher scores highest, decide nearly everything. So the easy
    negatives are subsampled most.
    """
    y = positive.astype(np.int64)
    teacher = fit_teacher(TrainingSet(matrix, y, np.ones(len(y)), 2, term_info.costs), random)
    positives = np.flatnonzero(positive)
    negatives = np.flatnonzero(~positive)
    negatives = negatives[np.argsort(-teacher.scores(matrix)[negatives, 1], kind="stable")]
    n_hard = max(2 * len(positives), SETTINGS.min_hard_negatives, int(SETTINGS.min_hard_share * len(negatives)))
    hard, easy = np.split(negatives, [n_hard])

    terms = _select_terms(matrix, teacher, positives, hard, term_info.min_df)
    selected = matrix[:, terms]
    labels = teacher.soft_labels(matrix, one_hot(y, 2), SETTINGS.soft_label_weight)[1]
    max_negatives = 2 * SETTINGS.max_positives
    max_easy = min(max(SETTINGS.min_easy_negatives, int(SETTINGS.min_easy_share * len(easy))), max_negatives)
    strata = []
    for rows, max_size in ((positives, SETTINGS.max_positives), (hard, max_negatives), (easy, max_easy)):
        drawn = random.permutation(rows)[:max_size]
        if len(drawn):
            strata.append(_Stratum(selected[drawn], labels[drawn], len(rows) / len(drawn)))
    if word_dropout:
        strata.append(_word_dropout(selected, positives, term_info.families[terms], random))

    # The further down the teacher's list a term is, the likelier that it helps only by chance.
    rank_costs = SETTINGS.rank_penalty * np.log1p(np.arange(len(terms)) / SETTINGS.rank_scale)
    costs = term_info.costs[terms] ** SETTINGS.cost_exponent + rank_costs
    matrices, weights, hits = zip(*map(_in_blocks, strata), strict=True)
    return Sample(terms, costs, sparse.vstack(matrices, format="csr"), np.concatenate(weights), np.concatenate(hits))


def _select_terms(
    matrix: sparse.csr_matrix, teacher: Teacher, positives: Indices, hard: Indices, min_df: int
) -> Indices:
    """Return the teacher's best terms on the positives and hard negatives, then the commonest in the positives."""
    in_positives = matrix[positives].getnnz(axis=0)
    frequencies = (in_positives + matrix[hard].getnnz(axis=0)) / (len(positives) + len(hard))
    usable = (matrix.getnnz(axis=0) >= min_df) & (frequencies > 0)
    by_influence = teacher.rank_terms(frequencies)
    by_frequency = np.argsort(-in_positives, kind="stable")
    best = by_influence[usable[by_influence]][: SETTINGS.selected_terms]
    common = by_frequency[usable[by_frequency]][: SETTINGS.common_terms]
    return np.concatenate([best, common[~np.isin(common, best)]])


def _word_dropout(matrix: sparse.csr_matrix, rows: Indices, families: Indices, random: np.random.Generator) -> _Stratum:
    """Return copies of the rows from which most families of terms have been dropped."""
    count = SETTINGS.dropout_documents
    copies = matrix[np.resize(random.permutation(rows), count)].tocoo()
    _, family_of = np.unique(families, return_inverse=True)
    kept = random.random((count, len(families)), np.float32) < SETTINGS.dropout_keep
    copies.data = copies.data * kept[copies.row, family_of[copies.col]]
    copies.eliminate_zeros()
    return _Stratum(copies.tocsr(), np.ones(count), SETTINGS.dropout_weight * len(rows) / count)


def _in_blocks(stratum: _Stratum) -> tuple[sparse.csr_matrix, Floats, Floats]:
    """Return the stratum's rows, weights and hits in the order of their labels, padded to whole blocks."""
    order = np.argsort(-stratum.labels, kind="stable")
    padding = -len(order) % BLOCK
    matrix = stratum.matrix[order]
    matrix.resize(len(order) + padding, matrix.shape[1])
    weights = np.pad(np.full(len(order), stratum.weight), (0, padding))
    labels = np.pad(stratum.labels[order], (0, padding))
    return matrix, weights, weights * labels
