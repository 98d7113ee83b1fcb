"""Self-training: the teacher and a regression on sentence vectors label more texts, and the words learn from those.

From a few hundred labels, a pretrained model's vector of a whole text tells more than its words do. The teacher that
learns from its guesses is still a weight for each term, so nothing later needs the sentence model.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from gpboolean.search.teacher import Teacher, effective_weights, fit_teacher
from gpboolean.search.training_set import TrainingSet
from gpboolean.text.vectors.models import Vectors
from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.progress import tracked
from gpboolean.validation.calibration import fit_stacking
from gpboolean.validation.splits import Split

#: From rows of the corpus's matrix to those texts' vectors, or to None if there is no time for them.
Encode = Callable[[Indices], Vectors | None]


@dataclass(frozen=True)
class SelfTrainingSettings:
    """The constants of self-training. They were chosen on splits of training sets."""

    #: With more labels than this the words know as much. No more unlabelled texts than that are encoded.
    max_labelled: int = 2_000
    max_unlabelled: int = 6_000
    #: The inverse penalty of the regression on sentence vectors.
    sentence_variance: float = 20.0
    #: With less than this share of the validated log odds, the unlabelled texts are not worth encoding.
    min_sentence_share: float = 0.15
    #: What a guessed label weighs, where a given one weighs 1 on average.
    guess_weight: float = 0.5
    #: Scores are multiplied by this before they are shared out, so that each text goes mostly to one class.
    sharpness: float = 5.0


SETTINGS = SelfTrainingSettings()

_MATCHING_STEPS = 50


def self_trained(
    teachers: list[Teacher], data: TrainingSet, splits: Sequence[Split], corpus: sparse.csr_matrix, encode: Encode
) -> list[Teacher]:
    """Return the `teachers` of each split's training documents, and last of all the documents, after self-training.

    Each learns only from the labels that it had before. The `corpus` is the data's matrix, followed by the rows of the
    unlabelled texts. The splits decide how much the sentence vectors count, and how much the guesses do.
    """
    n_labelled = len(data.y)
    parts = [*(split.train for split in splits), np.arange(n_labelled)]
    vectors = encode(parts[-1])
    if vectors is None:
        return teachers
    centre = normalize(vectors).mean(axis=0)
    vectors = normalize(normalize(vectors) - centre)
    regressions = [_fit_sentences(vectors[rows], data.take(rows)) for rows in parts]
    scales, shifts = _stack(data, splits, (teachers, data.matrix), (regressions, vectors))

    unlabelled = np.random.default_rng(0).permutation(np.arange(n_labelled, corpus.shape[0]))[: SETTINGS.max_unlabelled]
    matrix = corpus[unlabelled]
    scores = [scales[0] * teacher.scores(matrix) + shifts for teacher in teachers]
    if scales[1] >= SETTINGS.min_sentence_share * scales.sum() and (vectors := encode(unlabelled)) is not None:
        vectors = normalize(normalize(vectors) - centre)
        scores = [own + scales[1] * other.scores(vectors) for own, other in zip(scores, regressions, strict=True)]

    students = [
        fit_teacher(_with_guesses(data.take(rows), matrix, guess_labels(own)))
        for rows, own in tracked("Learning from the unlabelled texts", zip(parts, scores, strict=True), len(parts))
    ]
    scales, _ = _stack(data, splits, (teachers, data.matrix), (students, data.matrix))
    share = scales[1] / scales.sum()
    return [_blend(before, after, share) for before, after in zip(teachers, students, strict=True)]


def guess_labels(scores: Floats) -> Indices:
    """Give each class about as many documents as its probabilities add up to. The likeliest would starve small ones."""
    expected = softmax(scores, axis=1).sum(axis=0)
    scores = SETTINGS.sharpness * scores
    for _ in range(_MATCHING_STEPS):
        scores += np.log((expected + 1) / (softmax(scores, axis=1).sum(axis=0) + 1))
    return scores.argmax(axis=1)


def _fit_sentences(vectors: Vectors, data: TrainingSet) -> Teacher:
    """Fit a softmax regression on the vectors. A class that the documents lack is far behind all others."""
    regression = LogisticRegression(C=SETTINGS.sentence_variance, max_iter=1000)
    regression.fit(vectors, data.y, effective_weights(data.weights))
    fitted = Teacher(np.zeros((vectors.shape[1], data.n_classes)), np.full(data.n_classes, -10.0))
    fitted.intercepts[regression.classes_] = 0
    # With two classes scikit-learn has weights for the second alone.
    classes = regression.classes_[-len(regression.coef_) :]
    fitted.weights[:, classes] = regression.coef_.T
    fitted.intercepts[classes] = regression.intercept_
    return fitted


def _stack(
    data: TrainingSet, splits: Sequence[Split], *models: tuple[list[Teacher], sparse.csr_matrix | Vectors]
) -> tuple[Floats, Floats]:
    """Return the `fit_stacking` of some models. Each comes as its fit to each split, and its features."""
    scores = [
        np.vstack([fit.scores(features[split.test]) for fit, split in zip(fits, splits, strict=False)])
        for fits, features in models
    ]
    rows = np.concatenate([split.test for split in splits])
    return fit_stacking(scores, data.y[rows], data.weights[rows])


def _with_guesses(data: TrainingSet, matrix: sparse.csr_matrix, guesses: Indices) -> TrainingSet:
    weights = np.full(len(guesses), SETTINGS.guess_weight * data.weights.mean())
    return data._replace(
        matrix=sparse.vstack([data.matrix, matrix], format="csr"),
        y=np.r_[data.y, guesses],
        weights=np.r_[data.weights, weights],
    )


def _blend(first: Teacher, second: Teacher, share: float) -> Teacher:
    weights = first.weights + share * (second.weights - first.weights)
    return Teacher(weights, first.intercepts + share * (second.intercepts - first.intercepts))
