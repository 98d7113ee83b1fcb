"""Online softmax regression: the teacher of a corpus that is too large to hold as one matrix.

Each block of documents is fitted with the weights so far as the mean of a normal prior, and then adds its Hessian to
that prior's precision. This is a recursive Laplace approximation with a diagonal covariance. It reads each document
once, and comes close to a fit of all of them together.
"""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from gpboolean.gp.inverted_index import Csr
from gpboolean.search.logistic import SoftmaxState, one_hot, sweep
from gpboolean.search.teacher import SETTINGS, Teacher, prior_variances
from gpboolean.utils.arrays import Floats, Indices


class OnlineRegression:
    """A softmax regression on binary features that learns block by block.

    Parameters
    ----------
    variances : ndarray of shape (classes, terms)
        The prior variance of each weight.
    class_weights : ndarray of shape (classes,)
        The total weight of each class's documents, which gives the first intercepts.
    """

    def __init__(self, variances: Floats, class_weights: Floats) -> None:
        n_classes = len(class_weights)
        # The intercepts are the weights of a last term that every document has. So a block that lacks a class
        # cannot undo what the others have shown of it.
        self._precisions = 1 / np.column_stack([variances, np.ones(n_classes)])
        if n_classes == 2:  # Only the difference of the scores counts.
            self._precisions[0] = np.inf
        self._weights = np.zeros(self._precisions.shape)
        self._weights[:, -1] = np.log(class_weights + 0.5) - np.log(class_weights[0] + 0.5)
        self._random = np.random.default_rng(0)  # It only steers the solver towards the one optimum.
        self._n_blocks = 0

    def update(self, matrix: sparse.csr_matrix, y: Indices, weights: Floats) -> None:
        """Learn from one block of documents."""
        ones = sparse.csc_matrix(np.ones((len(y), 1), np.float32))
        columns = sparse.hstack([matrix.tocsc(), ones], format="csc")
        state = SoftmaxState.initial(one_hot(y, len(self._weights)), weights)
        state.odds[:] = softmax(columns @ self._weights.T, axis=1).T
        state.normalise()
        documents_of = Csr.from_matrix(columns)
        changes = np.zeros(self._weights.shape)
        self._n_blocks += 1
        # Later blocks move the weights less.
        for _ in range(max(SETTINGS.sweeps // self._n_blocks, SETTINGS.min_online_sweeps)):
            order = self._random.permutation(columns.shape[1]).astype(np.int32)
            sweep(state, documents_of, order, changes, self._precisions)
            state.normalise()
        self._weights += changes
        self._precisions += (weights * state.odds * (1 - state.odds)) @ columns

    def teacher(self) -> Teacher:
        """Return the model so far."""
        return Teacher(self._weights[:, :-1].T.copy(), self._weights[:, -1].copy())


def online_variances(matrix: sparse.csr_matrix, class_weights: Floats, term_costs: Floats) -> Floats:
    """Return classes by terms: how far each weight may stray from zero, given a sample of the documents.

    Half is the teacher's naive Bayes prior, by which a few documents can give a clear term a large weight. Half is
    the same for all terms, since the other documents may show what the sample does not.
    """
    df = matrix.getnnz(axis=0)
    flat = term_costs**-2.0
    flat *= SETTINGS.score_variance * matrix.shape[0] / (flat @ df)
    return (flat + prior_variances(matrix, class_weights, df, term_costs)) / 2
