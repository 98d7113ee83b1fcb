"""The publication's tables and Figure 3, from the results of `publication.table_models`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from common import publication
from common.publication import BEST_FITNESS, UNIGRAMS, model_name, row_name
from gpboolean.evaluation.harness import Results
from gpboolean.evaluation.significance import Difference, tukey
from gpboolean.gp.fitness import PUBLISHED
from gpboolean.utils.arrays import Floats

# Accuracy in percent, as Mayfield and Penstein-Rosé (2010) give it.
_TABLE_1 = {"gp": 86.0, "c": 86.1, "cw": 86.0, "ch": 86.25, "cwh": 86.3}
_TABLE_1_ORACLE = {"gp": 87.2, "c": 86.65, "cw": 86.65, "ch": 87.25, "cwh": 87.15}
_TABLE_2 = {"gp": 69.0, "c": 68.95, "cw": 67.9, "ch": 71.8, "cwh": 69.0}
_BASELINES = {UNIGRAMS: 85.5, publication.BEST_WORDS: 56.25, publication.BEST_BIGRAMS: 61.6}

# How many points from the published figure still count as reproducing it.
_BASELINE_TOLERANCE, _TABLE_1_TOLERANCE, _TABLE_2_TOLERANCE = 1.0, 1.2, 3.0


@dataclass(frozen=True)
class Row:
    """One row of a table. Accuracies are shares.

    Attributes
    ----------
    seeds : list of float
        The accuracy of each seed's cross-validation.
    difference : Difference or None
        From the unigram SVM.
    reproduced : bool or None
        Whether `accuracy` is near enough to `published`, if there is such a figure.
    """

    name: str
    accuracy: float
    seeds: list[float]
    folds: list[float]
    difference: Difference | None
    published: float | None
    reproduced: bool | None


@dataclass(frozen=True)
class Curves:
    """Figure 3: each round's gain over its unigram SVM, by generation, and at the two chosen generations."""

    gains: Floats
    tuned_generations: list[int]
    tuned: float
    oracle: float


@dataclass(frozen=True)
class TukeyRow:
    """A row of Table 1 against unigrams: each seed's p-value, with the folds as blocks and without."""

    name: str
    paired: list[float]
    unpaired: list[float]


def tuned(results: Results, name: str) -> Floats:
    """Each round's accuracy at the generation that its training side chose."""
    return results.accuracy(name)[np.arange(len(results.rounds)), results.facts(name, "tuned")]


def oracle(results: Results, name: str) -> Floats:
    """Each round's accuracy at the generation that suits its test side best: an upper bound, not a result."""
    return results.accuracy(name).max(axis=1)


def blind_oracle(results: Results, name: str) -> Floats:
    """The oracle without its luck: each half of the test side picks the generation for the other half."""

    def crossed(right: NDArray[np.bool_]) -> float:
        even, odd = right[:, ::2].sum(axis=1), right[:, 1::2].sum(axis=1)
        return (odd[even == even.max()].mean() + even[odd == odd.max()].mean()) / right.shape[1]

    return np.array([crossed(right) for right in results.right(name)])


def table_1(results: Results) -> list[Row]:
    """Evolved features joined to the unigrams."""
    added = (publication.BIGRAMS, publication.NAIVE_BAYES)
    return [
        _baseline(results, UNIGRAMS, _BASELINE_TOLERANCE),
        *_evolved_rows(results, True, _TABLE_1, _TABLE_1_ORACLE, _TABLE_1_TOLERANCE),
        *(_baseline(results, name) for name in added),
    ]


def table_2(results: Results) -> list[Row]:
    """Thirty features alone."""
    return [
        *(_baseline(results, name, _TABLE_2_TOLERANCE) for name in (publication.BEST_WORDS, publication.BEST_BIGRAMS)),
        *_evolved_rows(results, False, _TABLE_2, {}, _TABLE_2_TOLERANCE),
        _baseline(results, publication.AS_MANY_WORDS),
    ]


def contrasts(results: Results) -> dict[str, Difference]:
    """The differences in Table 2 that the publication's argument rests on."""
    best, plain = (model_name(row_name(fitness), False) for fitness in (BEST_FITNESS, "gp"))
    rivals = {
        "GP": tuned(results, plain),
        "generation 0": results.accuracy(best)[:, 0],
        **{name: results.accuracy(name) for name in (publication.BEST_WORDS, publication.AS_MANY_WORDS)},
    }
    return {name: results.difference(tuned(results, best), scores) for name, scores in rivals.items()}


def tukey_rows(results: Results) -> list[TukeyRow]:
    """The published test on each seed's folds: unigrams with the tuned rows, and unigrams with the oracle's."""
    rows = []
    for choice in (tuned, oracle):
        names = {
            f"{row_name(fitness)}, {choice.__name__}": model_name(row_name(fitness), True) for fitness in PUBLISHED
        }
        scores = {UNIGRAMS: results.accuracy(UNIGRAMS)} | {row: choice(results, name) for row, name in names.items()}
        seeds = [
            dict(zip(scores, some, strict=True)) for some in zip(*map(results.by_seed, scores.values()), strict=True)
        ]
        tests = [[tukey(seed, UNIGRAMS, paired=paired) for seed in seeds] for paired in (True, False)]
        rows += [TukeyRow(row, *([test[row].p_value for test in kind] for kind in tests)) for row in names]
    return rows


def curves(results: Results) -> Curves:
    """The data of Figure 3."""
    name, baseline = model_name(row_name(BEST_FITNESS), True), results.accuracy(UNIGRAMS)
    levels = (float((choice(results, name) - baseline).mean()) for choice in (tuned, oracle))
    return Curves(results.accuracy(name) - baseline[:, None], results.facts(name, "tuned"), *levels)


def example_tree(results: Results) -> list[tuple[str, int]]:
    """Figure 1: the first fold's fittest feature that has both operators, or its fittest if none has."""
    trees = results.facts(model_name(row_name(BEST_FITNESS), True), "trees")[0]
    return next((tree for tree in trees if {("AND", 2), ("XOR", 2)} <= set(tree)), trees[0])


def _evolved_rows(
    results: Results, with_words: bool, published: dict[str, float], oracles: dict[str, float], tolerance: float
) -> list[Row]:
    rows = []
    for choice, figures in ((tuned, published), (oracle, oracles)):
        for fitness in PUBLISHED:
            scores = choice(results, model_name(row_name(fitness), with_words))
            rows.append(
                _row(results, f"{row_name(fitness)}, {choice.__name__}", scores, figures.get(fitness), tolerance)
            )
    best = row_name(BEST_FITNESS)
    name = model_name(best, with_words)
    return [
        *rows,
        _row(results, f"{best}, blind oracle", blind_oracle(results, name)),
        _row(results, f"{best}, generation 0", results.accuracy(name)[:, 0]),
    ]


def _baseline(results: Results, name: str, tolerance: float = 0.0) -> Row:
    return _row(results, name, results.accuracy(name), _BASELINES.get(name), tolerance)


def _row(results: Results, name: str, scores: Floats, published: float | None = None, tolerance: float = 0.0) -> Row:
    accuracy = float(scores.mean())
    return Row(
        name,
        accuracy,
        seeds=[float(some.mean()) for some in results.by_seed(scores)],
        folds=scores.tolist(),
        difference=None if name == UNIGRAMS else results.difference(scores, results.accuracy(UNIGRAMS)),
        published=None if published is None else published / 100,
        reproduced=None if published is None else round(abs(100 * accuracy - published), 6) <= tolerance,
    )
