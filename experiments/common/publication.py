"""The models of the publication's tables, fitted on one fold, and the ways to choose a generation of features."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from common.baselines import NaiveBayesSVM
from gpboolean import BooleanTransformer
from gpboolean.evaluation.baselines import LinearSVM, chi2_baseline, svm_baseline
from gpboolean.evaluation.harness import Fold, Outcome, Results
from gpboolean.fitting.building import build_model
from gpboolean.gp.gplearn_adapter import AND, XOR
from gpboolean.search.paper_svm import features, svm_finding, tuned_generation
from gpboolean.search.term_matrix import Reading
from gpboolean.utils.arrays import Floats, Indices

#: The publication's fitness configurations, by the names of their rows. `BooleanTransformer` takes each as `metric`.
FITNESSES = ("GP", "GP+C", "GP+CW", "GP+CH", "GP+CWH")
#: Its best configuration, which its Figure 3 shows.
BEST_FITNESS = "GP+CH"

UNIGRAMS = "unigrams"
BIGRAMS = "unigrams and bigrams"
NAIVE_BAYES = "NB-weighted SVM"
# A row's name gets the number of features that GP+CH has.
CHI2_UNIGRAMS = "χ², {} unigrams"
CHI2_BIGRAMS = "χ², {} uni- and bigrams"
CHI2_SAME_SIZE = "χ², as many words as GP+CH"

_BREEDING_PARAMETERS = (
    "population_size",
    "generations",
    "tournament_size",
    "init_depth",
    "p_crossover",
    "p_subtree_mutation",
    "p_hoist_mutation",
    "p_point_mutation",
)
#: The published sizes and operator rates, as parameters of stock gplearn.
PUBLISHED_BREEDING: dict[str, Any] = {name: getattr(BooleanTransformer(), name) for name in _BREEDING_PARAMETERS}
#: The published functions and terminals, likewise.
BOOLEAN_PRIMITIVES: dict[str, Any] = {"function_set": (AND, XOR), "const_range": None}

#: A tree in prefix order, as the name and the arity of each node.
Tree = list[tuple[str, int]]


def model_name(features: str, *, with_words: bool) -> str:
    """Return the key of the outcome of the SVM on those features."""
    return f"{features} with unigrams" if with_words else f"{features} alone"


def evolve(fold: Fold, **parameters: Any) -> BooleanTransformer:
    """Fit a `BooleanTransformer` on the fold's training set."""
    transformer = BooleanTransformer(target=fold.train.target, random_state=fold.seed, n_jobs=1)
    return transformer.set_params(**parameters).fit(fold.words().train, fold.train.y)


def predict_with_features(transformer: BooleanTransformer, fold: Fold, *, with_words: bool) -> Indices:
    """Fit the SVM on the transformer's features, alone or with the unigrams, and predict the test documents."""
    if not len(transformer) and not with_words:  # All its trees were constant.
        return np.full(len(fold.test_texts), np.bincount(fold.train.y).argmax())
    words = fold.words()
    svm = LinearSVM().fit(features(transformer, words.train, with_words), fold.train.y)
    return svm.predict(features(transformer, words.test, with_words))


def evolved_models(fold: Fold, fitnesses: Sequence[str] = FITNESSES, **search: Any) -> dict[str, Outcome]:
    """Fit the unigram SVM and, for each fitness, an SVM on each generation's features, with unigrams and alone.

    Parameters
    ----------
    fold : Fold
        The training set and the test texts.
    fitnesses : list of str
        The configurations to run.
    **search
        Parameters of `BooleanTransformer` that override the published ones.

    Returns
    -------
    dict of Outcome
        The predictions of a fitness have a row for each generation. Its facts hold the ``"tuned"`` generation, and
        what `describe_features` says of it.
    """
    words = fold.words()
    outcomes = {UNIGRAMS: svm_baseline(words, fold.train.y)}
    for fitness in fitnesses:
        transformer = evolve(fold, **{"metric": fitness} | search)
        generations = [transformer.at_generation(number) for number in transformer.run_details_["generation"]]
        for with_words in (True, False):
            predicted = [predict_with_features(generation, fold, with_words=with_words) for generation in generations]
            tuned = tuned_generation(transformer, words.train, fold.train.y, with_words)
            facts = {"tuned": tuned} | describe_features(transformer, tuned, fold, with_words=with_words)
            outcomes[model_name(fitness, with_words=with_words)] = Outcome(np.array(predicted), facts)
    return outcomes


def table_models(fold: Fold, **search: Any) -> dict[str, Outcome]:
    """Fit the `evolved_models` and every baseline of Tables 1 and 2."""
    outcomes = evolved_models(fold, **search)
    y = fold.train.y
    unigrams = fold.words()
    bigrams = fold.words(min_df=2, max_phrase=2)
    best = outcomes[model_name(BEST_FITNESS, with_words=False)].facts
    return outcomes | {
        BIGRAMS: svm_baseline(bigrams, y),
        NAIVE_BAYES: Outcome(NaiveBayesSVM().fit(bigrams.train, y).predict(bigrams.test), {}),
        CHI2_UNIGRAMS: chi2_baseline(unigrams, y, k=len(best["rules"])),
        CHI2_BIGRAMS: chi2_baseline(bigrams, y, k=len(best["rules"])),
        CHI2_SAME_SIZE: chi2_baseline(unigrams, y, k=best["words"]),
    }


def tuned_accuracy(results: Results, model: str) -> Floats:
    """Return each fold's accuracy at the generation that is best on its training set."""
    folds = np.arange(len(results.rounds))
    return results.accuracy(model)[folds, results.facts(model, "tuned")]


def oracle_accuracy(results: Results, model: str) -> Floats:
    """Return each fold's accuracy at the generation that is best on its test set: an upper bound, not a result."""
    return results.accuracy(model).max(axis=1)


def blind_oracle_accuracy(results: Results, model: str) -> Floats:
    """Return the oracle without its selection bias: each half of a test set picks the generation for the other."""
    accuracies = []
    for correct in results.right(model):
        n_test = correct.shape[1]
        even_hits = correct[:, ::2].sum(axis=1)
        odd_hits = correct[:, 1::2].sum(axis=1)
        # Generations that tie on one half are averaged on the other.
        hits = odd_hits[even_hits == even_hits.max()].mean() + even_hits[odd_hits == odd_hits.max()].mean()
        accuracies.append(hits / n_test)
    return np.array(accuracies)


def describe_features(
    transformer: BooleanTransformer, generation: int, fold: Fold, *, with_words: bool
) -> dict[str, Any]:
    """Return a generation's ``"rules"``, their number of distinct ``"words"``, and their ``"trees"``, fittest first.

    Without the unigrams there is also their ``"model"``, for the feature report.
    """
    words = fold.words()
    assert words.vectorizer
    chosen = transformer.at_generation(generation)
    rules = chosen.rules_over(words.vectorizer.terms_)
    programs = sorted(chosen, key=lambda program: -program.fitness_)
    facts: dict[str, Any] = {
        "rules": rules,
        "words": len({term for rule in rules for term in rule.terms}),
        "trees": [_to_tree(program, words.names) for program in programs],
    }
    if not with_words:
        data = fold.train.read_as(Reading(words.vectorizer.get_params()))
        found = svm_finding(transformer, generation, words.vectorizer.terms_, words.train, data, False, fold.seed)
        facts["model"] = build_model(found.rules, data, found.training)
    return facts


def _to_tree(program: Any, words: Any) -> Tree:
    return [(words[node], 0) if isinstance(node, int) else (node.name, node.arity) for node in program.program]
