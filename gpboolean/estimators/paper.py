"""The published classifier: evolved features in a linear SVM, at the tuned generation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpboolean.estimators.task import Task
from gpboolean.estimators.vote import Vote
from gpboolean.gp.svm import class_weights, fit_svm, unseen_scores
from gpboolean.search.paper import BooleanTransformer
from gpboolean.text.vectorizer import TermVectorizer
from gpboolean.utils.deadline import current_deadline
from gpboolean.utils.errors import NothingFoundError
from gpboolean.utils.progress import tracked
from gpboolean.validation.calibration import blend


def features(transformer: BooleanTransformer, matrix: Any, with_words: bool) -> sparse.csr_matrix:
    """What the SVM sees: the rules' values, followed by the unigrams if asked."""
    values = sparse.csr_matrix(transformer.transform(matrix))
    return sparse.hstack([values, matrix], format="csr") if with_words else values


def tuned_generation(
    transformer: BooleanTransformer,
    matrix: Any,
    y: NDArray[Any],
    with_words: bool,
    sample_weight: NDArray[np.float64] | None = None,
) -> int:
    """The generation whose features give the SVM its best accuracy on the training data; the earliest of equals."""
    generations = transformer.run_details_["generation"]
    accuracies: dict[int, float] = {}
    for generation in tracked("Choosing the generation", reversed(generations), len(generations)):
        candidate = transformer.at_generation(generation)
        if len(candidate) and not (accuracies and current_deadline().passed):
            table = features(candidate, matrix, with_words)
            accuracies[generation] = fit_svm(table, y, sample_weight).score(table, y, sample_weight)
    if not accuracies:
        raise NothingFoundError(
            "The search found no rule: no word tells any documents apart. Check the text column (--text)."
        )
    return max(sorted(accuracies), key=accuracies.__getitem__)


def published_cut_off(documents: int) -> int:
    """The published `min_df` of 5, lowered where so few documents would leave no word."""
    return min(5, 1 + documents // 20)


def fit_paper(
    task: Task, vectorizer: TermVectorizer, transformer: BooleanTransformer, with_words: bool, seed: int
) -> tuple[Vote, int]:
    """The published classifier and its generation. Its scores are scaled, which changes no decision, to be odds."""
    matrix = vectorizer.fit_transform(task.texts)
    transformer.fit(matrix, task.y, task.weights)
    generation = tuned_generation(transformer, matrix, task.y, with_words, task.weights)
    tuned = transformer.at_generation(generation)
    table = features(tuned, matrix, with_words)
    weights, intercepts = class_weights(fit_svm(table, task.y, task.weights), len(task.labels))
    (scale,), _ = blend([unseen_scores(table, task.y, task.weights, seed)], task.y, task.weights)
    rules, count = tuned.rules_over(vectorizer.terms_), len(tuned)
    vote = Vote(rules, tuned.feature_classes_.tolist(), scale * weights[:count], scale * intercepts)
    if with_words:
        vote = vote._replace(words=tuple(vectorizer.terms_), word_weights=scale * weights[count:])
    return vote, generation
