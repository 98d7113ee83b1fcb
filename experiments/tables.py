"""Do the publication's Table 1 and Table 2 reproduce?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import sqrt
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from rich.console import Group
from scipy import stats

from common.datasets import review_folds
from common.plots import BLUE, ORANGE, label_rows, new_figure, save_figure
from common.publication import (
    BEST_FITNESS,
    BIGRAMS,
    CHI2_BIGRAMS,
    CHI2_SAME_SIZE,
    CHI2_UNIGRAMS,
    FITNESSES,
    NAIVE_BAYES,
    UNIGRAMS,
    blind_oracle_accuracy,
    model_name,
    oracle_accuracy,
    table_models,
    tuned_accuracy,
)
from common.script import ScriptParser, save_json, search_size
from gpboolean.evaluation.harness import Results, cross_validate
from gpboolean.evaluation.significance import CONFIDENCE, Difference
from gpboolean.report.comparison import format_difference, titled
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import show, table
from gpboolean.utils.arrays import Floats

# Accuracy in percent, as Mayfield and Penstein-Rosé (2010) give it.
PUBLISHED_TABLE_1 = {
    UNIGRAMS: 85.5,
    "GP, tuned": 86.0,
    "GP+C, tuned": 86.1,
    "GP+CW, tuned": 86.0,
    "GP+CH, tuned": 86.25,
    "GP+CWH, tuned": 86.3,
    "GP, oracle": 87.2,
    "GP+C, oracle": 86.65,
    "GP+CW, oracle": 86.65,
    "GP+CH, oracle": 87.25,
    "GP+CWH, oracle": 87.15,
}
PUBLISHED_TABLE_2 = {
    CHI2_UNIGRAMS: 56.25,
    CHI2_BIGRAMS: 61.6,
    "GP, tuned": 69.0,
    "GP+C, tuned": 68.95,
    "GP+CW, tuned": 67.9,
    "GP+CH, tuned": 71.8,
    "GP+CWH, tuned": 69.0,
}

# How many points from the published accuracy still count as reproducing it.
UNIGRAM_TOLERANCE = 1.0
TABLE_1_TOLERANCE = 1.2
TABLE_2_TOLERANCE = 3.0

GENERATION_CHOICES = {"tuned": tuned_accuracy, "oracle": oracle_accuracy}

#: Each row's accuracy on each fold.
Scores = dict[str, Floats]


@dataclass(frozen=True)
class Row:
    """One row of a table. Accuracies run from 0 to 1.

    Attributes
    ----------
    seeds, folds : list of float
        The accuracy of each seed's cross-validation, and of each fold.
    difference : Difference or None
        From the unigram SVM.
    reproduced : bool or None
        Whether `accuracy` is near enough to `published`, if the publication has this row.
    """

    name: str
    accuracy: float
    seeds: list[float]
    folds: list[float]
    difference: Difference | None
    published: float | None
    reproduced: bool | None


@dataclass(frozen=True)
class TukeyRow:
    """A row of Table 1 against the unigrams: each seed's p-value, with the folds as blocks and without."""

    name: str
    paired: list[float]
    unpaired: list[float]


def table_1(results: Results) -> list[Row]:
    """Return the rows of Table 1: the evolved features joined to the unigrams."""
    scores = _baseline_scores(results, UNIGRAMS)
    scores |= _evolved_scores(results, with_words=True)
    scores |= _baseline_scores(results, BIGRAMS, NAIVE_BAYES)
    return _rows(results, scores, PUBLISHED_TABLE_1, TABLE_1_TOLERANCE)


def table_2(results: Results) -> list[Row]:
    """Return the rows of Table 2: thirty features alone."""
    scores = _baseline_scores(results, CHI2_UNIGRAMS, CHI2_BIGRAMS)
    scores |= _evolved_scores(results, with_words=False)
    scores |= _baseline_scores(results, CHI2_SAME_SIZE)
    return _rows(results, scores, PUBLISHED_TABLE_2, TABLE_2_TOLERANCE)


def _baseline_scores(results: Results, *names: str) -> Scores:
    return {name: results.accuracy(name) for name in names}


def _fitness_scores(results: Results, choice: str, *, with_words: bool) -> Scores:
    """Score every fitness at the generation that one of the `GENERATION_CHOICES` picks."""
    accuracy = GENERATION_CHOICES[choice]
    return {
        f"{fitness}, {choice}": accuracy(results, model_name(fitness, with_words=with_words)) for fitness in FITNESSES
    }


def _evolved_scores(results: Results, *, with_words: bool) -> Scores:
    scores: Scores = {}
    for choice in GENERATION_CHOICES:
        scores |= _fitness_scores(results, choice, with_words=with_words)
    best = model_name(BEST_FITNESS, with_words=with_words)
    scores[f"{BEST_FITNESS}, blind oracle"] = blind_oracle_accuracy(results, best)
    scores[f"{BEST_FITNESS}, generation 0"] = results.accuracy(best)[:, 0]
    return scores


def _rows(results: Results, scores: Scores, published: Mapping[str, float], tolerance: float) -> list[Row]:
    rows = []
    for name, folds in scores.items():
        accuracy = float(folds.mean())
        reproduced = None
        if name in published:
            gap = round(abs(100 * accuracy - published[name]), 6)
            reproduced = gap <= (UNIGRAM_TOLERANCE if name == UNIGRAMS else tolerance)
        row = Row(
            name=name,
            accuracy=accuracy,
            seeds=[float(seed_folds.mean()) for seed_folds in results.by_seed(folds)],
            folds=folds.tolist(),
            difference=None if name == UNIGRAMS else results.difference(folds, results.accuracy(UNIGRAMS)),
            published=published[name] / 100 if name in published else None,
            reproduced=reproduced,
        )
        rows.append(row)
    return rows


def table_2_contrasts(results: Results) -> dict[str, Difference]:
    """Test GP+CH alone against each row that the publication's argument rests on."""
    best = model_name(BEST_FITNESS, with_words=False)
    rivals = {
        "GP": tuned_accuracy(results, model_name("GP", with_words=False)),
        "generation 0": results.accuracy(best)[:, 0],
    }
    rivals |= _baseline_scores(results, CHI2_UNIGRAMS, CHI2_SAME_SIZE)
    return {name: results.difference(tuned_accuracy(results, best), folds) for name, folds in rivals.items()}


def tukey_p_values(scores: ArrayLike, *, paired: bool) -> list[float]:
    """Test each method against the first by Tukey's honest significant difference among all the methods.

    Parameters
    ----------
    scores : array of shape (methods, folds)
        The scores of one cross-validation.
    paired : bool
        Treat the folds as blocks, which takes their difficulty out of the error. `scipy.stats.tukey_hsd` cannot.
    """
    scores = np.asarray(scores, dtype=float)
    n_methods, n_folds = scores.shape
    means = scores.mean(axis=1)
    residuals = scores - means[:, None]
    degrees_of_freedom = n_methods * (n_folds - 1)
    if paired:
        residuals -= residuals.mean(axis=0)
        degrees_of_freedom -= n_folds - 1
    standard_error = sqrt((residuals**2).sum() / degrees_of_freedom / n_folds)
    gaps = np.abs(means[1:] - means[0])
    if standard_error == 0:
        return [float(gap == 0) for gap in gaps]
    return stats.studentized_range.sf(gaps / standard_error, n_methods, degrees_of_freedom).tolist()


def tukey_rows(results: Results) -> list[TukeyRow]:
    """Run the publication's test on each seed's folds: the unigrams with the tuned rows, and with the oracle's."""
    rows = []
    for choice in GENERATION_CHOICES:
        scores = _fitness_scores(results, choice, with_words=True)
        folds_by_methods = np.column_stack([results.accuracy(UNIGRAMS), *scores.values()])
        seeds = [seed_scores.T for seed_scores in results.by_seed(folds_by_methods)]
        paired = np.array([tukey_p_values(seed_scores, paired=True) for seed_scores in seeds])
        unpaired = np.array([tukey_p_values(seed_scores, paired=False) for seed_scores in seeds])
        for column, name in enumerate(scores):
            rows.append(TukeyRow(name, paired[:, column].tolist(), unpaired[:, column].tolist()))
    return rows


def accuracy_table(title: str, rows: Sequence[Row]) -> Group:
    """Tabulate Table 1 or 2 beside the published accuracies."""
    grid = table("", "ours", "seeds", "published", "vs unigrams (95%)")
    for row in rows:
        mark = " " if row.reproduced else "!"
        grid.add_row(
            row.name,
            f"{100 * row.accuracy:.2f}",
            f"{100 * min(row.seeds):.1f}-{100 * max(row.seeds):.1f}",
            "" if row.published is None else f"{100 * row.published:.2f}{mark}",
            format_difference(row.difference),
        )
    if any(row.reproduced is False for row in rows):
        return titled(title, grid, "! marks a published accuracy that does not reproduce.")
    return titled(title, grid)


def contrast_table(contrasts: Mapping[str, Difference], words_in_rules: float) -> Group:
    """Tabulate the `table_2_contrasts`."""
    grid = table("minus", "points (95%)", "p")
    for name, difference in contrasts.items():
        grid.add_row(name, format_difference(difference), f"{difference.p_value:.3f}")
    return titled(f"GP+CH alone, whose rules use {words_in_rules:.0f} distinct words", grid)


def tukey_table(rows: Sequence[TukeyRow]) -> Group:
    """Tabulate how often Tukey's test tells a row of Table 1 from the unigrams."""
    grid = table("", "folds as blocks", "lowest p", "folds independent", "lowest p")
    for row in rows:
        cells = []
        for p_values in (row.paired, row.unpaired):
            significant = sum(p_value < 1 - CONFIDENCE for p_value in p_values)
            cells += [f"{significant} of {len(p_values)}", f"{min(p_values):.3f}"]
        grid.add_row(row.name, *cells)
    return titled("Tukey's test against unigrams: seeds on which it is significant", grid)


def plot_tables(tables: Mapping[str, Sequence[Row]]) -> Figure:
    """Plot each table's rows: our accuracy, its range over the seeds, and the published accuracy."""
    figure, panels = new_figure(11, 5, n_panels=len(tables))
    for axes, (title, rows) in zip(panels, tables.items(), strict=True):
        positions = label_rows(axes, [row.name for row in rows])
        lowest = [100 * min(row.seeds) for row in rows]
        highest = [100 * max(row.seeds) for row in rows]
        published = [None if row.published is None else 100 * row.published for row in rows]
        axes.hlines(positions, lowest, highest, color=BLUE, label="range of seeds")
        axes.plot([100 * row.accuracy for row in rows], positions, "o", color=BLUE, label="ours")
        axes.plot(published, positions, "D", color=ORANGE, fillstyle="none", label="published")
        axes.set(title=title, xlabel="accuracy, %")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def main() -> None:
    """Run the experiment."""
    options = ScriptParser(__doc__).parse_options()
    with progress_bars():
        task, rounds = review_folds(options)
        results = cross_validate(task, rounds, partial(table_models, **search_size(options)), options.jobs)
    tables = {"Table 1: with unigrams": table_1(results), "Table 2: 30 features alone": table_2(results)}
    contrasts = table_2_contrasts(results)
    tukey = tukey_rows(results)
    words_in_rules = fmean(results.facts(model_name(BEST_FITNESS, with_words=False), "words"))
    seconds = sum(results.seconds) / options.repeats

    details = {"contrasts": contrasts, "tukey": tukey, "words_in_rules": words_in_rules, "seconds_a_seed": seconds}
    save_json(options, "tables", tables | details)
    save_figure(options, "tables", plot_tables(tables))
    for title, rows in tables.items():
        show(accuracy_table(title, rows))
    show(contrast_table(contrasts, words_in_rules), tukey_table(tukey))
    show(f"Both tables took {seconds:.0f} s of CPU time for each seed.")


if __name__ == "__main__":
    main()
