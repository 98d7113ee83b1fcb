"""The models of the publication's two tables, and those that a sceptic would add, fitted on one fold."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpboolean.estimators.paper import features, tuned_generation
from gpboolean.evaluation.baselines import LinearSVM, NaiveBayesSVM, best_words, fitted
from gpboolean.evaluation.harness import Fold, Outcome, Words
from gpboolean.gp.fitness import PUBLISHED
from gpboolean.gp.gplearn_adapter import nodes_of
from gpboolean.gp.trees import OPCODES, arity
from gpboolean.search.paper import BooleanTransformer
from gpboolean.utils.arrays import Indices

UNIGRAMS = "unigrams"
BIGRAMS = "unigrams and bigrams"
NAIVE_BAYES = "NB-weighted SVM"
BEST_WORDS = "χ², 30 unigrams"
BEST_BIGRAMS = "χ², 30 uni- and bigrams"
AS_MANY_WORDS = "χ², as many words as GP+CH"

FEATURES = 30
#: The publication's best configuration, which its Figure 3 shows.
BEST_FITNESS = "ch"

_OPERATOR_NAMES = {opcode: name for name, opcode in OPCODES.items()}


def row_name(fitness: str) -> str:
    """A fitness as the publication writes it."""
    return "GP" if fitness == "gp" else f"GP+{fitness.upper()}"


def model_name(features: str, with_words: bool) -> str:
    """The key of an outcome."""
    return f"{features} {'with unigrams' if with_words else 'alone'}"


def evolve(fold: Fold, **parameters: Any) -> BooleanTransformer:
    """A `BooleanTransformer` fitted on the fold's training side."""
    return BooleanTransformer(random_state=fold.seed, n_jobs=1, **parameters).fit(fold.words().train, fold.train.y)


def predict(transformer: BooleanTransformer, fold: Fold, with_words: bool) -> Indices:
    """What the SVM on the transformer's features makes of the test texts."""
    train, test = (features(transformer, matrix, with_words) for matrix in fold.words()[:2])
    return LinearSVM().fit(train, fold.train.y).predict(test)


def evolved_models(fold: Fold, fitnesses: Sequence[str] = PUBLISHED, **search: Any) -> dict[str, Outcome]:
    """The unigram SVM and, for each fitness, the series of SVMs on each generation's features, alone and not.

    `search` overrides the published parameters of `BooleanTransformer`.
    """
    words = fold.words()
    outcomes = {UNIGRAMS: fitted(LinearSVM(), words, fold.train.y)}
    for fitness in fitnesses:
        transformer = evolve(fold, metric=fitness, **search)
        series = [transformer.at_generation(number) for number in transformer.run_details_["generation"]]
        for with_words in (True, False):
            tuned = tuned_generation(transformer, words.train, fold.train.y, with_words)
            predicted = np.array([predict(generation, fold, with_words) for generation in series])
            facts = {"tuned": tuned, **_described(series[tuned], words)}
            outcomes[model_name(row_name(fitness), with_words)] = Outcome(predicted, facts)
    return outcomes


def table_models(fold: Fold, **search: Any) -> dict[str, Outcome]:
    """Every model that the tables need."""
    outcomes = evolved_models(fold, **search)
    words, pairs, y = fold.words(), fold.words(min_df=2, max_phrase=2), fold.train.y
    return outcomes | {
        BIGRAMS: fitted(LinearSVM(), pairs, y),
        NAIVE_BAYES: fitted(NaiveBayesSVM(), pairs, y),
        BEST_WORDS: best_words(FEATURES, words, y),
        BEST_BIGRAMS: best_words(FEATURES, pairs, y),
        AS_MANY_WORDS: best_words(outcomes[model_name(row_name(BEST_FITNESS), False)].facts["words"], words, y),
    }


def _described(transformer: BooleanTransformer, words: Words) -> dict[str, Any]:
    """The features as rules, and as evolved: fittest first, each a prefix list of (name, number of operands)."""
    rules = transformer.get_rules(words.names)
    trees = [
        [(_OPERATOR_NAMES.get(node) or words.names[node], arity.py_func(node)) for node in nodes_of(program).tolist()]
        for program in sorted(transformer, key=lambda program: -program.fitness_)
    ]
    return {"rules": list(map(str, rules)), "words": len({t for rule in rules for t in rule.terms}), "trees": trees}
