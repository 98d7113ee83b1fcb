"""What a boosted search learns from: the real documents, the teacher's mixed ones, and the terms worth trying."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from gpboolean.gp.inverted_index import Incidence
from gpboolean.search.distillation import fit_teacher, mixed_documents
from gpboolean.search.ensemble import one_hot
from gpboolean.utils.arrays import Floats, Indices

#: With two classes, the mixed documents together weigh this many times the real ones. With more, that falls to once:
#: a mixture of two classes among many needs more weights than a sparse model has.
MIXED_WEIGHT = 5.0
#: A real document's target moves this far from its label to the teacher's view, so odd ones attract no rare terms.
#: It falls with more classes, as the mixed documents' weight does.
SOFTENING, MIN_SOFTENING = 0.7, 0.3

_MAX_MIXED_PER_REAL = 16
_MAX_MIXED_CELLS = 1_000_000


class Lesson(NamedTuple):
    """The real documents come first, and the last document is empty and weighs nothing.

    Attributes
    ----------
    kept : array
        For each of its terms, the column of the original matrix.
    targets : array
        Classes by documents.
    weights : array
        They add up to the real documents' `as_evidence`, so that the mixed ones do not make terms look surer.
    y : array
        The real documents' classes.
    """

    data: Incidence
    kept: Indices
    targets: Floats
    weights: Floats
    y: Indices


def make_lesson(
    matrix: sparse.csr_matrix,
    y: Indices,
    weights: Floats,
    costs: Floats,
    classes: int,
    terms: int,
    mixed: int,
    seed: int,
) -> Lesson:
    """A lesson on that many `terms`, with up to `mixed` made-up documents. With none, the teacher only picks terms."""
    random, weights, targets = np.random.default_rng(seed), as_evidence(weights), one_hot(y, classes)
    teacher = fit_teacher(matrix, targets, weights, costs, random)
    kept = teacher.telling_terms(terms)
    if mixed:
        view = softmax(matrix @ teacher.weights + teacher.intercepts, axis=1).T
        targets += max(SOFTENING / (classes - 1), MIN_SOFTENING) * (view - targets)
    parts = [(matrix[:, kept], targets, weights)]
    if count := min(mixed, _MAX_MIXED_PER_REAL * len(y), _MAX_MIXED_CELLS // classes):
        documents, soft_targets, parents = mixed_documents(matrix, y, teacher, kept, count, random)
        # With real documents in plenty, a mixed one should not count for more than they do.
        parts.append(
            (documents, soft_targets, weights[parents] * min(max(MIXED_WEIGHT / (classes - 1), 1) * len(y) / count, 1))
        )
    parts.append((sparse.csr_matrix((1, len(kept)), dtype=np.float32), np.full((classes, 1), 1 / classes), np.zeros(1)))
    matrices, all_targets, all_weights = zip(*parts, strict=True)
    shares = np.concatenate(all_weights)
    data = Incidence.of(sparse.vstack(matrices, format="csr"))
    return Lesson(data, kept, np.hstack(all_targets), shares * (weights.sum() / shares.sum()), y)


def as_evidence(weights: Floats) -> Floats:
    """The weights scaled to add up to Kish's effective sample size: ten documents weighted as fifty are still ten."""
    return weights * (weights.sum() / (weights**2).sum())
