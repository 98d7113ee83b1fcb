"""What one query is learned from: the terms worth trying, and a weighted sample of documents with softened labels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from gpboolean.search.distillation import fit_teacher
from gpboolean.search.query.fitness import BLOCK
from gpboolean.utils.arrays import Floats, Indices

Flags = NDArray[np.bool_]

_TELLING_TERMS = 400
_COMMON_TERMS = 40
#: The teacher's part in a document's label. It makes oddities cheaper to give up.
_SOFTNESS = 0.3
_RANK_PRICE = 0.55
_LARGEST_STRATUM = 8192
_MIN_NEAR_MISSES = 300
_MIN_OTHERS = 2500
_THINNED_DOCUMENTS = 2048
_THINNED_SHARE_KEPT = 0.25
_THINNED_WEIGHT = 0.2


class Vocabulary(NamedTuple):
    """What the search knows of the terms.

    Attributes
    ----------
    costs : array
        Each term's price, where a plain word's is 1.
    families : array
        A number that is the same for terms that come and go together, as a word does with its prefixes.
    min_df : int
        The fewest documents that a term must be in.
    """

    costs: Floats
    families: Indices
    min_df: int


class Lesson(NamedTuple):
    """Documents by the chosen `terms`, in blocks whose documents are of nearly the same worth.

    Attributes
    ----------
    terms, costs : array
        The column that each chosen term came from, and its price, the most telling first.
    weights, hits : array
        How many documents each row stands for, and how many hits.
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


def prepare_lesson(
    matrix: sparse.csr_matrix, wanted: Flags, vocabulary: Vocabulary, thinned: bool, random: np.random.Generator
) -> Lesson:
    """The lesson for finding the `wanted` documents, which must be neither none nor all.

    The wanted documents and their near misses decide nearly everything, so the others are only sampled. With
    `thinned`, copies of wanted documents that have lost most of their words stand in for the unseen ones that lack
    the usual words, which is what a query for high recall must allow for.
    """
    targets = np.array([~wanted, wanted], dtype=float)
    teacher = fit_teacher(matrix, targets, np.ones(len(wanted)), np.sqrt(vocabulary.costs), random)
    slopes = teacher.weights[:, 1] - teacher.weights[:, 0]
    scores = matrix @ slopes + teacher.intercepts[1] - teacher.intercepts[0]
    positives, negatives = np.flatnonzero(wanted), np.flatnonzero(~wanted)
    close = max(2 * len(positives), _MIN_NEAR_MISSES, len(negatives) // 32)
    near, far = np.split(negatives[np.argsort(-scores[negatives], kind="stable")], [close])
    terms = _choose_terms(matrix, slopes, positives, near, vocabulary.min_df)
    narrow, labels = matrix[:, terms], (1 - _SOFTNESS) * wanted + _SOFTNESS * expit(scores)
    sizes = _LARGEST_STRATUM, 2 * _LARGEST_STRATUM, min(max(_MIN_OTHERS, len(far) // 4), 2 * _LARGEST_STRATUM)
    strata = []
    for rows, most in zip((positives, near, far), sizes, strict=True):
        if len(drawn := random.permutation(rows)[:most]):
            strata.append(_Stratum(narrow[drawn], labels[drawn], len(rows) / len(drawn)))
    if thinned:
        strata.append(_thinned(narrow, positives, vocabulary.families[terms], random))
    # The further down the teacher's list a term is, the likelier that it helps only by chance.
    costs = vocabulary.costs[terms] + _RANK_PRICE * np.log1p(np.arange(len(terms)) / 10)
    matrices, weights, hits = zip(*map(_in_blocks, strata), strict=True)
    return Lesson(terms, costs, sparse.vstack(matrices, format="csr"), np.concatenate(weights), np.concatenate(hits))


def _choose_terms(matrix: sparse.csr_matrix, slopes: Floats, positives: Indices, near: Indices, min_df: int) -> Indices:
    """The terms that move the teacher's scores most where it matters, then the commonest in the wanted documents."""
    inside = matrix[positives].getnnz(axis=0)
    shares = (inside + matrix[near].getnnz(axis=0)) / (len(positives) + len(near))
    usable = np.flatnonzero((matrix.getnnz(axis=0) >= min_df) & (shares > 0))
    influence = np.abs(slopes) * np.sqrt(shares * (1 - shares))
    telling = usable[np.argsort(-influence[usable], kind="stable")[:_TELLING_TERMS]]
    common = usable[np.argsort(-inside[usable], kind="stable")[:_COMMON_TERMS]]
    return np.concatenate([telling, common[~np.isin(common, telling)]])


def _thinned(matrix: sparse.csr_matrix, rows: Indices, families: Indices, random: np.random.Generator) -> _Stratum:
    copies = matrix[np.resize(random.permutation(rows), _THINNED_DOCUMENTS)].tocoo()
    kept = random.random((_THINNED_DOCUMENTS, len(families)), np.float32) < _THINNED_SHARE_KEPT
    copies.data = copies.data * kept[copies.row, np.unique(families, return_inverse=True)[1][copies.col]]
    copies.eliminate_zeros()
    return _Stratum(copies.tocsr(), np.ones(_THINNED_DOCUMENTS), _THINNED_WEIGHT * len(rows) / _THINNED_DOCUMENTS)


def _in_blocks(stratum: _Stratum) -> tuple[sparse.csr_matrix, Floats, Floats]:
    """The stratum's rows, weights and hits in the order of their labels, padded to whole blocks."""
    order = np.argsort(-stratum.labels, kind="stable")
    matrix, padding = stratum.matrix[order], (0, -len(order) % BLOCK)
    matrix.resize(len(order) + padding[1], matrix.shape[1])
    weights = np.pad(np.full(len(order), stratum.weight), padding)
    return matrix, weights, weights * np.pad(stratum.labels[order], padding)
