"""From texts to a vote by the published method: evolved features in a linear SVM, at the tuned generation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gpboolean.estimators.task import Task
from gpboolean.estimators.vote import FittedVote, Vote, VoteOptions, to_model
from gpboolean.export.targets import ENGINES
from gpboolean.gp.svm import fit_svm, svm_weights
from gpboolean.model.base import VoteModel
from gpboolean.model.records import Training
from gpboolean.search.paper import SETTINGS, BooleanTransformer
from gpboolean.search.terms import default_min_df
from gpboolean.text.vectorizer import TermVectorizer
from gpboolean.utils.arrays import Floats
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.errors import NothingFoundError
from gpboolean.utils.progress import tracked
from gpboolean.validation.calibration import temperature_scaling


def fit_paper(task: Task, options: VoteOptions) -> FittedVote:
    """Learn the published classifier."""
    vectorizer = options.make_vectorizer(min_df=default_min_df(task.texts))
    transformer = BooleanTransformer(target=task.target, n_components=options.n_rules)
    if isinstance(vectorizer.tokenizer, str) and vectorizer.tokenizer in ENGINES:
        transformer.set_params(max_terms=SETTINGS.max_terms_for_engines)
    transformer.set_params(**options.transformer_params)

    matrix = vectorizer.fit_transform(task.texts)
    transformer.fit(matrix, task.y, task.weights)
    generation = tuned_generation(transformer, matrix, task.y, options.with_words, task.weights)
    return FittedVote(svm_model(transformer, generation, vectorizer, matrix, task, options.with_words, options.seed))


def svm_model(
    transformer: BooleanTransformer,
    generation: int,
    vectorizer: TermVectorizer,
    matrix: sparse.csr_matrix,
    task: Task,
    with_words: bool,
    seed: int,
) -> VoteModel:
    """Fit the SVM on one generation's features. Its scores are scaled to be log odds, which changes no decision."""
    tuned = transformer.at_generation(generation)
    table = features(tuned, matrix, with_words)
    weights, intercepts = svm_weights(fit_svm(table, task.y, task.weights), len(task.labels))
    scale, _ = temperature_scaling(_out_of_fold_scores(table, task, seed), task.y, task.weights)

    rules = tuned.rules_over(vectorizer.terms_)
    vote = Vote(rules, tuned.feature_classes_.tolist(), scale * weights[: len(rules)], scale * intercepts)
    if with_words:
        vote = vote._replace(words=tuple(vectorizer.terms_), word_weights=scale * weights[len(rules) :])
    training = Training(
        search="paper",
        documents=len(task.texts),
        seed=seed,
        beta=transformer.metric_.penalties().beta,
        generation=generation,
        cut_short=transformer.cut_short_,
    )
    return to_model(vote, task, vectorizer.analyzer_, vectorizer.forms_, training)


def features(transformer: BooleanTransformer, matrix: Any, with_words: bool) -> sparse.csr_matrix:
    """Return what the SVM sees: the rules' values, followed by the unigrams if asked."""
    values = sparse.csr_matrix(transformer.transform(matrix))
    return sparse.hstack([values, matrix], format="csr") if with_words else values


def tuned_generation(
    transformer: BooleanTransformer, matrix: Any, y: NDArray[Any], with_words: bool, sample_weight: Floats | None = None
) -> int:
    """Return the generation whose features give the SVM its best training accuracy; the earliest of equals."""
    generations = transformer.run_details_["generation"]
    accuracies: dict[int, float] = {}
    # The last comes first, since it is the likeliest winner if there is time for only one.
    for generation in tracked("Choosing the generation", reversed(generations), len(generations)):
        candidate = transformer.at_generation(generation)
        if len(candidate) and not (accuracies and out_of_time()):
            table = features(candidate, matrix, with_words)
            accuracies[generation] = fit_svm(table, y, sample_weight).score(table, y, sample_weight)
    if not accuracies:
        raise NothingFoundError(
            "The search found no rule: no word tells any documents apart. Check that `X` gives the texts."
        )
    return max(sorted(accuracies), key=accuracies.__getitem__)


def _out_of_fold_scores(table: sparse.csr_matrix, task: Task, seed: int) -> Floats:
    """Return the SVM's decision values on the task's folds. A document that none tests scores 1 for its own class."""
    scores = np.eye(len(task.labels))[task.y]
    for train, test in task.folds(5, seed):
        if len(np.unique(task.y[train][task.weights[train] > 0])) > 1:
            svm = fit_svm(table[train], task.y[train], task.weights[train])
            weights, intercepts = svm_weights(svm, len(task.labels))
            scores[test] = table[test] @ weights + intercepts
    return scores
