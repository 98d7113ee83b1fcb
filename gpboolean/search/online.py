"""Online softmax regression: the teacher of a corpus that is too large to hold as one matrix.

Each weight has a normal distribution. For one document after another, the weights move to the mode of their posterior,
and the document's Hessian is added to their precisions. This is a recursive Laplace approximation with a diagonal
covariance. It reads each document once, and comes close to a fit of all of them together.
"""

import numpy as np
from scipy import sparse

from gpboolean.gp.inverted_index import Csr
from gpboolean.gp.jit import allocating_kernel, subroutine
from gpboolean.search.logistic import one_hot
from gpboolean.search.teacher import SETTINGS, Teacher, effective_weights, prior_variances
from gpboolean.search.training_set import TrainingSet
from gpboolean.utils.arrays import Floats, Indices

# The Newton steps towards each mode, and the most that one of them may change a score.
_STEPS = 6
_MAX_STEP = 2.0


class OnlineRegression:
    """A softmax regression on binary features that learns document by document.

    Parameters
    ----------
    variances : ndarray of shape (classes, terms)
        The prior variance of each weight.
    class_weights : ndarray of shape (classes,)
        The total weight of each class's documents, which gives the first intercepts.
    """

    def __init__(self, variances: Floats, class_weights: Floats) -> None:
        n_classes = len(class_weights)
        # The intercepts are the weights of a last term that every document has.
        self._variances = np.ascontiguousarray(np.vstack([variances.T, np.ones(n_classes)]))
        if n_classes == 2:  # Only the difference of the scores counts.
            self._variances[:, 0] = 0.0
        self._weights = np.zeros(self._variances.shape)
        self._weights[-1] = np.log(class_weights + 0.5) - np.log(class_weights[0] + 0.5)

    def update(self, matrix: sparse.csr_matrix, y: Indices, weights: Floats) -> None:
        """Learn from some documents, which must be in random order."""
        ones = sparse.csr_matrix(np.ones((len(y), 1), np.float32))
        terms_of = Csr.from_matrix(sparse.hstack([matrix, ones], format="csr"))
        _learn(terms_of, y, weights, self._weights, self._variances)

    def teacher(self) -> Teacher:
        """Return the model so far."""
        return Teacher(self._weights[:-1].copy(), self._weights[-1].copy())


@allocating_kernel
def _learn(terms_of: Csr, y: Indices, sample_weight: Floats, weights: Floats, variances: Floats) -> None:
    n_classes = weights.shape[1]
    scores = np.empty(n_classes)
    score_variances = np.empty(n_classes)
    gradients = np.empty(n_classes)
    hessians = np.empty(n_classes)
    for row in range(len(y)):
        terms = terms_of.indices[terms_of.indptr[row] : terms_of.indptr[row + 1]]
        for label in range(n_classes):
            scores[label] = score_variances[label] = 0.0
        for term in terms:
            for label in range(n_classes):
                scores[label] += weights[np.uint32(term), label]
                score_variances[label] += variances[np.uint32(term), label]
        _find_mode(scores, score_variances, y[row], sample_weight[row], gradients, hessians)
        for term in terms:
            for label in range(n_classes):
                variance = variances[np.uint32(term), label]
                weights[np.uint32(term), label] += variance * gradients[label]
                variances[np.uint32(term), label] = variance / (1 + variance * hessians[label])


@subroutine
def _find_mode(scores: Floats, variances: Floats, own: int, weight: float, gradients: Floats, hessians: Floats) -> None:
    """Move a document's scores to their posterior mode, and write the log-likelihood's derivatives there.

    At the mode, each score has moved by its variance times its gradient.
    """
    # The classes step at once, and two that move apart change their difference twice as much.
    damping = 1 if len(scores) == 2 else 2
    for label in range(len(scores)):
        gradients[label] = 0.0
    for _ in range(_STEPS):
        highest = -np.inf
        for score in scores:
            highest = max(highest, score)
        total = 0.0
        for score in scores:
            total += np.exp(score - highest)
        for label in range(len(scores)):
            probability = np.exp(scores[label] - highest) / total
            hessians[label] = weight * probability * (1 - probability)
            residual = weight * ((label == own) - probability) - gradients[label]
            step = residual / (1 + damping * variances[label] * hessians[label])
            step /= max(1.0, abs(step) * variances[label] / _MAX_STEP)
            gradients[label] += step
            scores[label] += step * variances[label]


def online_variances(sample: TrainingSet) -> Floats:
    """Return classes by terms: how far each weight may stray from zero, given a sample of the documents.

    Half is the teacher's naive Bayes prior, by which a few documents can give a clear term a large weight. Half is
    the same for all terms, since the other documents may show what the sample does not.
    """
    df = sample.matrix.getnnz(axis=0)
    flat = sample.term_costs**-2.0
    flat *= SETTINGS.score_variance * len(sample.y) / (flat @ df)
    class_weights = one_hot(sample.y, sample.n_classes) * effective_weights(sample.weights)
    return (flat + prior_variances(sample.matrix, class_weights, df, sample.term_costs)) / 2
