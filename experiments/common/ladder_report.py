"""The tables of the comparison with gplearn's defaults."""

from collections.abc import Sequence
from textwrap import shorten

from rich.console import Group

from common.ladder import Step
from gpboolean.report.comparison import points, titled
from gpboolean.report.terminal import plain, table

_EXAMPLE_WIDTH = 170


def ladder_tables(steps: Sequence[Step]) -> list[Group]:
    """Each rung's accuracy, its size and cost, and its first feature."""
    accuracy = table("", "folds", "alone", "on fold 1", "with unigrams", "gain (95%)")
    costs = table("", "features", "distinct", "nodes each", "words", "CPU s", "peak MB")
    examples = table("", "first feature of the first fold", left=2)
    for step in steps:
        shares = (f"{100 * share:.1f}" for share in (step.alone, step.alone_by_fold[0], step.with_words))
        accuracy.add_row(step.name, str(step.folds), *shares, points(step.gain))
        counts = (f"{count:.0f}" for count in (step.features, step.distinct, step.nodes, step.words))
        memory = "-" if step.megabytes is None else f"{step.megabytes:.0f}"
        costs.add_row(step.name, *counts, f"{step.seconds:.1f}", memory)
        examples.add_row(step.name, plain(shorten(step.examples[0], _EXAMPLE_WIDTH, placeholder=" ...")))
    return [
        titled("Accuracy; each row adds one change to the row above", accuracy),
        titled("Size and cost, on average for a fold", costs),
        titled("Examples", examples),
    ]
