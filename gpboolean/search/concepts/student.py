"""What the concepts learn from: the teacher's labels on real and synthetic documents."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from gpboolean.gp.inverted_index import Ids
from gpboolean.search.concepts.candidates import Candidates
from gpboolean.search.concepts.pool import Pool
from gpboolean.search.concepts.problem import Problem
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.search.distillation import Mixing, distil
from gpboolean.search.ensemble import RuleEnsemble
from gpboolean.search.teacher import Teacher, effective_weights
from gpboolean.text.vectors.terms import NO_WORD, TermVectors
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.validation.splits import Split

_SCALES = np.linspace(1, 1.5, 6)


class Student(NamedTuple):
    """An ensemble that has no rule yet, and each label's pool on its documents, which end with the `tested`."""

    ensemble: RuleEnsemble
    pools: dict[int, Pool]
    tested: Indices

    def test_losses(self) -> Floats:
        """Return the log loss of each tested document, which weighs nothing in the fit."""
        state = self.ensemble.state
        rows = np.arange(len(state.totals) - len(self.tested), len(state.totals))
        return np.log(state.totals[rows] / state.odds[self.tested, rows])

    def sharpening(self, problem: Problem) -> float:
        """Return the factor on the scores that makes the student as sure as it, and the folds' teachers, are right.

        Where labels are easy to tell, the penalties on rare terms leave it too unsure. The factor is 1 or more.
        """
        data = problem.data
        matrix = data.terms.columns.matrix
        scores = np.log(self.ensemble.state.odds[:, : matrix.shape[0]])
        accuracy = np.average(scores.argmax(axis=0)[: len(data.y)] == data.y, weights=data.weights)
        is_right = np.zeros(len(data.y), bool)
        for split, teacher, _ in problem.folds:
            is_right[split.test] = teacher.scores(matrix[split.test]).argmax(axis=1) == data.y[split.test]
        accuracy = min(accuracy, np.average(is_right, weights=data.weights))
        weights = np.r_[effective_weights(data.weights), np.ones(matrix.shape[0] - len(data.y))]
        confidences = [softmax(scale * scores, axis=0).max(axis=0) for scale in _SCALES]
        return float(np.interp(accuracy, np.average(confidences, axis=1, weights=weights), _SCALES))


def make_student(problem: Problem, split: Split, teacher: Teacher, candidates: dict[int, Candidates]) -> Student:
    """Distil the teacher on the split's training documents and any unlabelled ones, beside the given rules."""
    data = problem.data
    given = problem.given
    matrix = data.terms.columns.matrix
    n_classes = len(data.labels)
    columns = np.concatenate([own.columns for own in candidates.values()])
    columns = np.unique(columns if given is None else np.r_[columns, given.columns()])
    rows = np.r_[split.train, len(data.y) : matrix.shape[0]]
    n_documents = SETTINGS.distillation_documents // (n_classes - 1)
    documents, targets, weights = distil(
        matrix[rows],
        data.y[split.train],
        effective_weights(data.weights[split.train]),
        teacher,
        columns,
        max(0, n_documents - len(rows)),
        # The samples only estimate what the teacher knows, which no seed should change.
        np.random.default_rng(0),
        mixing=Mixing(SETTINGS.n_parents, _families(problem.lexicon.vectors)),
    )
    documents = sparse.vstack([documents, matrix[split.test][:, columns]], format="csr")
    targets = np.hstack([targets, np.full((n_classes, len(split.test)), 1 / n_classes)])
    weights = np.r_[weights, np.zeros(len(split.test))]
    ensemble = RuleEnsemble(targets, weights, None if given is None else given.scores(documents, columns))

    documents_of = documents.T.tocsr().astype(np.float64)
    penalties = SETTINGS.term_penalty * data.terms.columns.costs**2
    pools = {
        label: Pool(label, own.columns, documents_of[np.searchsorted(columns, own.columns)], penalties[own.columns])
        for label, own in candidates.items()
    }
    return Student(ensemble, pools, data.y[split.test])


def _families(vectors: TermVectors) -> Ids:
    """Return each term's main word, so that a sample has a phrase only together with that word."""
    families = np.arange(len(vectors.main_words), dtype=np.int32)
    has_word = vectors.main_words != NO_WORD
    families[has_word] = vectors.columns[vectors.main_words[has_word]]
    return families
