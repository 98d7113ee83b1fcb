"""The tables of the reproduction."""

from collections.abc import Mapping, Sequence

from rich.console import Group

from common.claims import CORRELATION_LIMIT, FeatureClaims, FunctionSetRow
from common.tables import Curves, Row, TukeyRow
from gpboolean.evaluation.significance import CONFIDENCE, Difference
from gpboolean.report.comparison import points, signed, titled
from gpboolean.report.terminal import table


def accuracy_table(title: str, rows: Sequence[Row]) -> Group:
    """Table 1 or 2, beside the published figures."""
    grid = table("", "ours", "seeds", "published", "less unigrams (95%)")
    for row in rows:
        published = "" if row.published is None else f"{100 * row.published:.2f}{' ' if row.reproduced else '!'}"
        spread = f"{100 * min(row.seeds):.1f}-{100 * max(row.seeds):.1f}"
        grid.add_row(row.name, f"{100 * row.accuracy:.2f}", spread, published, points(row.difference))
    missed = any(row.reproduced is False for row in rows)
    return titled(title, grid, *(["! marks a published figure that ours is not near."] if missed else []))


def contrast_table(contrasts: Mapping[str, Difference], words: float) -> Group:
    """GP+CH's features against their rivals in Table 2."""
    grid = table("less", "points (95%)", "p")
    for name, difference in contrasts.items():
        grid.add_row(name, points(difference), f"{difference.p_value:.3f}")
    return titled(f"GP+CH alone, whose rules use {words:.0f} distinct words", grid)


def tukey_table(rows: Sequence[TukeyRow]) -> Group:
    """How often Tukey's test tells a row of Table 1 from unigrams."""
    grid = table("", "folds as blocks", "lowest p", "folds independent", "lowest p")
    for row in rows:
        cells = [(_significant(p_values), f"{min(p_values):.3f}") for p_values in (row.paired, row.unpaired)]
        grid.add_row(row.name, *cells[0], *cells[1])
    return titled("Tukey's test against unigrams: seeds on which it is significant", grid)


def generation_table(curves: Curves) -> Group:
    """Figure 3 in numbers."""
    grid = table("generation", "mean", "lowest", "highest", "folds tuned to it", left=0)
    for number, gains in enumerate(curves.gains.T):
        figures = (signed(gain) for gain in (gains.mean(), gains.min(), gains.max()))
        grid.add_row(str(number), *figures, str(curves.tuned_generations.count(number)))
    levels = f"Tuned: {signed(curves.tuned)}. Oracle: {signed(curves.oracle)}."
    return titled("GP+CH with unigrams, less unigrams, in points", grid, levels)


def feature_table(claims: Sequence[FeatureClaims]) -> Group:
    """How each fitness's features relate to their own words."""
    grid = table("", *(one.name for one in claims))
    for heading, figure, form in (
        ("features", "features", ","),
        ("beat all their words on the training side", "beats_words_on_train", ".1%"),
        ("beat all their words on the test side", "beats_words_on_test", ".1%"),
        ("mean F-beta on the training side", "mean_train", ".2f"),
        ("  that of their best word", "mean_best_word_train", ".2f"),
        ("mean F-beta on the test side", "mean_test", ".2f"),
        ("  that of their best word", "mean_best_word_test", ".2f"),
        ("are words joined by XOR and nothing else", "only_xor", ".1%"),
        ("amount to a word list", "word_lists", ".1%"),
        ("mean highest correlation with a word", "mean_correlation", ".2f"),
        (f"have one above {CORRELATION_LIMIT}", "over_correlation_limit", ".1%"),
    ):
        grid.add_row(heading, *(format(getattr(one, figure), form) for one in claims))
    return titled("The last generation's features and their own words", grid)


def function_table(rows: Sequence[FunctionSetRow]) -> Group:
    """Whether OR and NAND help."""
    grid = table("", "alone", "gain (95%)", "joined", "gain (95%)")
    for row in rows:
        alone = f"{100 * row.alone:.1f}", points(row.alone_difference)
        grid.add_row(row.name, *alone, f"{100 * row.with_words:.1f}", points(row.with_words_difference))
    return titled("GP+CH's last generation with other functions, alone and joined to the unigrams", grid)


def ngram_table(counts: Mapping[str, Sequence[int]]) -> Group:
    """The corpus's distinct n-grams."""
    grid = table("", "unigrams", "bigrams", "trigrams", "four-grams")
    for name, row in counts.items():
        grid.add_row(name, *(f"{count:,}" for count in row))
    return titled("Distinct n-grams", grid)


def _significant(p_values: Sequence[float]) -> str:
    return f"{sum(p_value < 1 - CONFIDENCE for p_value in p_values)} of {len(p_values)}"
