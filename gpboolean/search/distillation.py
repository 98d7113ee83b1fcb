"""The distillation set: real documents with soft labels, and synthetic samples that the teacher labels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from gpboolean.gp.inverted_index import Csr, Ids, InvertedIndex
from gpboolean.gp.jit import inlined, kernel
from gpboolean.search.fixed_rules import FixedRules
from gpboolean.search.logistic import one_hot
from gpboolean.search.teacher import Teacher, effective_weights
from gpboolean.search.training_set import TrainingSet
from gpboolean.utils.arrays import Floats, Indices


@dataclass(frozen=True)
class DistillationSettings:
    """The constants of distillation.

    The two weights are those for two classes. With more they are divided by one less than the number of classes, down
    to their minimum: a mixture of two classes among many needs more weights than a sparse model has.
    """

    #: The total weight of the synthetic samples, as a multiple of the real documents'.
    synthetic_weight: float = 5.0
    min_synthetic_weight: float = 1.0
    #: The teacher's part in a real document's label. It keeps odd documents from attracting rare terms.
    soft_label_weight: float = 0.7
    min_soft_label_weight: float = 0.3
    #: Limits on the number of synthetic samples: for each real document, and times the number of classes.
    max_synthetic_per_document: int = 16
    max_synthetic_cells: int = 1_000_000


SETTINGS = DistillationSettings()


class DistillationSet(NamedTuple):
    """What a student learns from: the real documents, the synthetic ones, and last an empty one of no weight.

    Attributes
    ----------
    inverted_index : InvertedIndex
        The documents, on the selected terms.
    terms : ndarray
        Each selected term's column in the original matrix.
    targets : ndarray of shape (classes, documents)
        The soft labels.
    weights : ndarray
        They add up to the real documents' effective sample size, so that synthetic ones do not make terms look surer.
    y : ndarray
        The real documents' classes.
    offsets : ndarray of shape (documents, classes), or None
        The scores from any given rules.
    """

    inverted_index: InvertedIndex
    terms: Indices
    targets: Floats
    weights: Floats
    y: Indices
    offsets: Floats | None = None


class Mixing(NamedTuple):
    """How many documents a synthetic sample is mixed from. Terms of one number in `families` come from the same one."""

    n_parents: int = 2
    families: Ids | None = None


class SyntheticSamples(NamedTuple):
    """Documents on the selected terms, their targets (classes by documents), and each one's first parent."""

    matrix: sparse.csr_matrix
    targets: Floats
    first_parents: Indices


PAIRS = Mixing()


def make_distillation_set(
    data: TrainingSet,
    teacher: Teacher,
    terms: Indices,
    max_synthetic: int,
    random: np.random.Generator,
    given: FixedRules | None = None,
) -> DistillationSet:
    """Make the set on the selected `terms`, with the `given` rules' scores. Without samples, labels stay hard."""
    weights = effective_weights(data.weights)
    columns = terms if given is None else np.union1d(terms, given.columns())
    documents, targets, weights = distil(
        data.matrix, data.y, weights, teacher, columns, max_synthetic, random, soft_labels=max_synthetic > 0
    )
    n_classes = len(targets)
    empty_document = sparse.csr_matrix((1, len(columns)), dtype=np.float32)
    documents = sparse.vstack([documents, empty_document], format="csr")
    return DistillationSet(
        inverted_index=InvertedIndex.from_matrix(documents if given is None else documents[:, np.isin(columns, terms)]),
        terms=terms,
        targets=np.hstack([targets, np.full((n_classes, 1), 1 / n_classes)]),
        weights=np.r_[weights, 0.0],
        y=data.y,
        offsets=None if given is None else given.scores(documents, columns),
    )


def distil(
    matrix: sparse.csr_matrix,
    y: Indices,
    weights: Floats,
    teacher: Teacher,
    terms: Indices,
    max_synthetic: int,
    random: np.random.Generator,
    *,
    soft_labels: bool = True,
    mixing: Mixing = PAIRS,
) -> tuple[sparse.csr_matrix, Floats, Floats]:
    """Return the real and synthetic documents on the selected `terms`, their targets and their weights.

    Rows of `matrix` beyond the length of `y` are unlabelled, and take the teacher's probabilities as they are.
    """
    weights = np.r_[weights, np.ones(matrix.shape[0] - len(y))]
    n_classes = len(teacher.intercepts)
    targets = one_hot(y, n_classes)
    if soft_labels:
        soft_label_weight = max(SETTINGS.soft_label_weight / (n_classes - 1), SETTINGS.min_soft_label_weight)
        targets = teacher.soft_labels(matrix[: len(y)], targets, soft_label_weight)
    guesses = softmax(teacher.scores(matrix[len(y) :]), axis=1)
    y = np.r_[y, guesses.argmax(axis=1)]
    parts = [(matrix[:, terms], np.hstack([targets, guesses.T]), weights)]

    count = min(max_synthetic, SETTINGS.max_synthetic_per_document * len(y), SETTINGS.max_synthetic_cells // n_classes)
    if count:
        samples = synthetic_samples(matrix, y, teacher, terms, count, random, mixing)
        total_weight = max(SETTINGS.synthetic_weight / (n_classes - 1), SETTINGS.min_synthetic_weight)
        # With real documents in plenty, a synthetic one should not count for more than they do.
        relative_weight = min(total_weight * len(y) / count, 1)
        parts.append((samples.matrix, samples.targets, weights[samples.first_parents] * relative_weight))

    matrix_parts, target_parts, weight_parts = zip(*parts, strict=True)
    all_weights = np.concatenate(weight_parts)
    all_weights *= weights.sum() / all_weights.sum()
    return sparse.vstack(matrix_parts, format="csr"), np.hstack(target_parts), all_weights


def synthetic_samples(
    matrix: sparse.csr_matrix,
    y: Indices,
    teacher: Teacher,
    terms: Indices,
    count: int,
    random: np.random.Generator,
    mixing: Mixing = PAIRS,
) -> SyntheticSamples:
    """Mix real documents: a sample follows each of its parents on a random part of the vocabulary.

    The teacher labels a sample from all its terms, but only the selected `terms` are kept.
    """
    families = np.arange(matrix.shape[1], dtype=np.int32) if mixing.families is None else mixing.families
    parents = _draw_parents(y, count, mixing.n_parents, random)
    salts = random.integers(2**30, size=count)
    new_column = np.full(matrix.shape[1], -1, dtype=np.int32)
    new_column[terms] = np.arange(len(terms))
    max_cells = matrix[:, terms].getnnz(axis=1)[parents].sum()
    out = Csr(np.zeros(count + 1, np.int64), np.empty(max_cells + 1, np.int32))
    scores = np.tile(teacher.intercepts, (count, 1))
    weights = np.ascontiguousarray(teacher.weights.T)
    buffer = np.empty(matrix.shape[1] + 1, np.int32)
    _mix(Csr.from_matrix(matrix), parents, salts, families, new_column, weights, out, scores, buffer)
    cells = out.indptr[-1]
    mixed = sparse.csr_matrix((np.ones(cells, np.float32), out.indices[:cells], out.indptr), (count, len(terms)))
    return SyntheticSamples(mixed, softmax(scores, axis=1).T, parents[:, 0])


def _draw_parents(y: Indices, count: int, n_parents: int, random: np.random.Generator) -> Indices:
    """Draw rows of parents. The first takes each document in turn, and another is of its class in half the cases."""
    first = np.resize(random.permutation(len(y)), count)
    by_class = np.argsort(y, kind="stable")
    class_sizes = np.bincount(y)
    class_starts = np.cumsum(class_sizes) - class_sizes
    parents = [first]
    for _ in range(n_parents - 1):
        same_class = by_class[class_starts[y[first]] + random.integers(class_sizes[y[first]])]
        parents.append(np.where(random.random(count) < 0.5, same_class, random.integers(len(y), size=count)))
    return np.column_stack(parents)


@kernel
def _mix(
    terms_of: Csr,
    parents: Indices,
    salts: Indices,
    families: Ids,
    new_column: Ids,
    weights: Floats,
    out: Csr,
    scores: Floats,
    inherited: Ids,
) -> None:
    """Write each sample's selected terms to `out`, and add the `weights` (classes by terms) of all to its scores."""
    for sample in range(len(parents)):
        count = 0
        for part in range(parents.shape[1]):
            parent = parents[sample, part]
            terms = terms_of.indices[terms_of.indptr[parent] : terms_of.indptr[parent + 1]]
            count += _copy_part(terms, families, part, parents.shape[1], salts[sample], inherited[count:])
        _add_weights(inherited[:count], weights, scores[sample])
        start = out.indptr[sample]
        out.indptr[sample + 1] = start + _copy_selected(inherited[:count], new_column, out.indices[start:])


@inlined
def _copy_part(terms: Ids, families: Ids, part: int, n_parts: int, salt: int, out: Ids) -> int:
    """Copy the terms whose family's salted hash falls in this part, and count them. So none comes from two parents."""
    count = 0
    for index in range(len(terms)):
        hashed = np.uint32((families[np.uint32(terms[index])] + salt) * 0x9E3779B1)
        hashed = np.uint32((hashed ^ (hashed >> 15)) * 0x85EBCA6B)
        out[count] = terms[index]
        count += (np.int64(hashed) * n_parts) >> 32 == part
    return count


@inlined
def _add_weights(terms: Ids, weights: Floats, scores: Floats) -> None:
    for label in range(len(scores)):
        total = 0.0
        for index in range(len(terms)):
            total += weights[label, np.uint32(terms[index])]
        scores[label] += total


@inlined
def _copy_selected(terms: Ids, new_column: Ids, out: Ids) -> int:
    count = 0
    for index in range(len(terms)):
        column = new_column[np.uint32(terms[index])]
        out[count] = column
        count += column >= 0
    return count
