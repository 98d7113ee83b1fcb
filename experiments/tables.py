"""Do the publication's two tables reproduce, and what do its Figures 1 and 3 look like here?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import sqrt
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from rich.console import Group
from scipy import stats

from common.corpus import CorpusParser, first_fold_report, read_study, rules_by_model
from common.figures import example_tree, gain_curves, gain_table, plot_gains, plot_tree
from common.plots import BLUE, ORANGE, Figure, label_rows, new_figure, save_figure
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
from common.script import Options, run_script, save_json, search_options
from gpboolean.cli.concepts import add_vectors_argument
from gpboolean.evaluation.comparison import RULES, rule_model
from gpboolean.evaluation.harness import Fold, Outcome, Results, cross_validate
from gpboolean.evaluation.significance import CONFIDENCE, Difference
from gpboolean.report.comparison import format_difference, titled
from gpboolean.report.progress import progress_bars
from gpboolean.report.terminal import show, table
from gpboolean.text.vectors.encoders import CORPUS, choose_encoder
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

CONCEPTS = "concepts"
BEST_ALONE = model_name(BEST_FITNESS, with_words=False)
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


def all_models(fold: Fold, vectors: Any, **search: Any) -> dict[str, Outcome]:
    """Fit the `table_models`, and as many concepts as GP+CH has features, with the terms that concepts usually have."""
    outcomes = table_models(fold, **search)
    n_features = len(outcomes[BEST_ALONE].facts["rules"])
    return outcomes | {
        CONCEPTS: rule_model(fold, "concepts", n_rules=n_features, other_terms=0, vectors=vectors)[RULES]
    }


def count_features(results: Results) -> int:
    """Return the mean number of GP+CH's features, which is 15 for each class unless runs found nothing new."""
    return round(fmean(map(len, results.facts(BEST_ALONE, "rules"))))


def table_1(results: Results, *, is_published: bool) -> list[Row]:
    """Return the rows of Table 1: the evolved features joined to the unigrams."""
    scores = _baseline_scores(results, UNIGRAMS)
    scores |= _evolved_scores(results, with_words=True)
    scores |= _baseline_scores(results, BIGRAMS, NAIVE_BAYES)
    return _rows(results, scores, PUBLISHED_TABLE_1 if is_published else {}, TABLE_1_TOLERANCE)


def table_2(results: Results, *, is_published: bool) -> list[Row]:
    """Return the rows of Table 2: the features alone."""
    scores = _baseline_scores(results, CHI2_UNIGRAMS, CHI2_BIGRAMS)
    scores |= _evolved_scores(results, with_words=False)
    scores |= _baseline_scores(results, CHI2_SAME_SIZE, CONCEPTS)
    return _rows(results, scores, PUBLISHED_TABLE_2 if is_published else {}, TABLE_2_TOLERANCE)


def _baseline_scores(results: Results, *names: str) -> Scores:
    return {name: results.accuracy(name) for name in names}


def _fitness_scores(results: Results, choice: str, *, with_words: bool) -> Scores:
    """Score every fitness that was run, at the generation that one of the `GENERATION_CHOICES` picks."""
    accuracy = GENERATION_CHOICES[choice]
    models = {f"{fitness}, {choice}": model_name(fitness, with_words=with_words) for fitness in FITNESSES}
    return {row: accuracy(results, model) for row, model in models.items() if model in results.outcomes[0]}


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
            name=name.format(count_features(results)),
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
    rivals = {"generation 0": results.accuracy(BEST_ALONE)[:, 0]}
    plain = model_name("GP", with_words=False)
    if plain in results.outcomes[0]:
        rivals["GP"] = tuned_accuracy(results, plain)
    rivals |= _baseline_scores(results, CHI2_UNIGRAMS, CHI2_SAME_SIZE, CONCEPTS)
    best = tuned_accuracy(results, BEST_ALONE)
    return {name.format(count_features(results)): results.difference(best, folds) for name, folds in rivals.items()}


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
    """Tabulate Table 1 or 2 beside the published accuracies, if there are any."""
    has_published = any(row.published for row in rows)
    grid = table("", "ours", "seeds", *["published"] * has_published, "vs unigrams (95%)")
    for row in rows:
        mark = " " if row.reproduced else "!"
        published = "" if row.published is None else f"{100 * row.published:.2f}{mark}"
        grid.add_row(
            row.name,
            f"{100 * row.accuracy:.2f}",
            f"{100 * min(row.seeds):.1f}-{100 * max(row.seeds):.1f}",
            *[published] * has_published,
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
        if any(published):
            axes.plot(published, positions, "D", color=ORANGE, fillstyle="none", label="published")
        axes.set(title=title, xlabel="accuracy, %")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def parse_options() -> Options:
    """Return the script's options, in which the fitnesses always include the best."""
    parser = CorpusParser(__doc__)
    parser.add_argument(
        "--fitness",
        action="append",
        choices=("gp", "c", "cw", "ch", "cwh"),
        type=str.lower,
        help="run only this fitness and ch; repeatable (default: all)",
    )
    add_vectors_argument(parser.add_argument)
    options = parser.parse_options()
    wanted = {"ch", *options.fitness} if options.fitness else None
    options.fitness = [name for name in FITNESSES if wanted is None or name.lower().removeprefix("gp+") in wanted]
    return options


def main() -> None:
    """Run the experiment."""
    options = parse_options()
    task, rounds, is_published = read_study(options)
    with progress_bars():
        vectors = choose_encoder(options.vectors or (CORPUS if options.quick else None), task.texts) or CORPUS
        method = partial(all_models, vectors=vectors, fitnesses=options.fitness, **search_options(options))
        results = cross_validate(task, rounds, method, options.jobs)
    # A shrunken or altered search never tried to reproduce anything.
    is_published = is_published and not (options.quick or options.set)
    tables = {
        "Table 1: with unigrams": table_1(results, is_published=is_published),
        f"Table 2: {count_features(results)} features alone": table_2(results, is_published=is_published),
    }
    contrasts = table_2_contrasts(results)
    tukey = tukey_rows(results)
    words_in_rules = fmean(results.facts(BEST_ALONE, "words"))
    seconds = sum(results.seconds) / options.repeats

    details: dict[str, Any] = {
        "contrasts": contrasts,
        "tukey": tukey,
        "words_in_rules": words_in_rules,
        "seconds_a_seed": seconds,
    }
    tree = example_tree(results)
    curves = gain_curves(results)
    details |= {"figure_1": tree, "figure_3": curves}
    save_json(options, "tables", tables | details | {"rules": rules_by_model(results)})
    save_figure(options, "tables", plot_tables(tables))
    save_figure(options, "figure-1", plot_tree(tree))
    save_figure(options, "figure-3", plot_gains(curves))
    show(first_fold_report(task, results, BEST_ALONE))
    for title, rows in tables.items():
        show(accuracy_table(title, rows))
    show(contrast_table(contrasts, words_in_rules), tukey_table(tukey), gain_table(curves))
    show(f"Both tables took {seconds:.0f} s of CPU time for each seed.")


if __name__ == "__main__":
    run_script(main)
