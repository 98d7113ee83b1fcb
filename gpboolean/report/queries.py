"""What the reports add for a query model: the promise, the held-out figures, and size against quality.

The wording is given as plain strings, which the terminal, the page and the notebook all use.
"""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from rich.console import RenderableType
from rich.text import Text

from gpboolean.model.base import Model
from gpboolean.model.records import Training
from gpboolean.report.scores import NOT_HELD_OUT, labelled_phrase
from gpboolean.report.terminal import interval, percent, plain, table
from gpboolean.utils.errors import counted, listing
from gpboolean.utils.labels import Label
from gpboolean.validation.metrics import share
from gpboolean.validation.operating_point import Constraint
from gpboolean.validation.retrieval import Retrieval, pooled

SIZES_TITLE = "Size against quality, by cross-validation"
SIZE_COLUMNS = ("at most", "terms used", "precision", "recall", "F1", "to read")


class Remark(NamedTuple):
    """A sentence, and whether it is bad news."""

    text: str
    warning: bool = False


class HeldOut(NamedTuple):
    """The queries' figures on unseen documents: the lines that go before the `figure_rows`, and those after."""

    title: str
    preamble: list[str]
    rows: list[tuple[str, str, str]]
    remarks: list[Remark]


def promise_sentence(promise: Constraint) -> str:
    """What was promised."""
    other = "precision" if promise.figure == "recall" else "recall"
    return f"Constraint: the best {other} at {promise} on unseen documents."


def missing_queries(model: Model) -> str | None:
    """Which labels got no query, if any did not."""
    return f"No query was found for {listing(bare)}." if (bare := model.labels_without_query) else None


def label_remarks(training: Training, label: Label) -> Iterator[str]:
    """Of one label's query: its margin, and its held-out figures unless `held_out` has the same."""
    for query in (query for query in training.queries if query.label == label):
        if training.promise and query.trained:
            reached = percent(getattr(query.trained, training.promise.figure))
            yield f"margin: {reached} {training.promise.figure} in training, from a beta of {query.beta:.3g}"
        if query.held_out and len(training.queries) > 1:
            precision, recall = (_bounded(query.held_out, name) for name in ("precision", "recall"))
            yield f"held out: precision {precision}, recall {recall}"


def held_out(training: Training) -> HeldOut | None:
    """How the queries did on unseen documents, if that was measured."""
    figures = [query.held_out for query in training.queries if query.held_out]
    if not figures:
        return None
    preamble = []
    if len(figures) > 1 and (scores := training.held_out):
        labelled = labelled_phrase(scores.answered, share(scores.accuracy, scores.answered))
        preamble = [f"{labelled.capitalize()}.", f"Of the {len(figures)} queries, each by itself, taken together:"]
    remarks = [_verdict(training.promise, figures)] if training.promise else []
    if len(training.queries) == 1 and (partial := training.queries[0].incomplete) and partial.positives:
        remarks.append(Remark(f"Where a text column is empty, recall is {_bounded(partial, 'recall')}."))
    title = f"Held out: {counted(figures[0].documents, 'document')}, {training.held_out_on}"
    return HeldOut(title, preamble, figure_rows(pooled(figures), with_share=len(figures) == 1), remarks)


def figure_rows(figures: Retrieval, *, with_share: bool = True) -> list[tuple[str, str, str]]:
    """The name, value and details of precision, recall, F1 and the share left to read."""

    def details(ends: tuple[float, float], whole: str) -> str:
        return f"(95% interval {interval(ends)}): {figures.hits:,} of {whole}"

    right = details(figures.precision_interval, f"{figures.matches:,} matched are right")
    found = details(figures.recall_interval, f"{figures.positives:,} wanted are found")
    rows = [("precision", figures.precision, right), ("recall", figures.recall, found), ("F1", figures.f1, "")]
    rows += [("to read", figures.to_read, "of the documents")] if with_share else []
    return [(name, percent(value), more) for name, value, more in rows]


def size_rows(training: Training) -> list[list[str]]:
    """The cells under `SIZE_COLUMNS`, pooled over the labels; none if there was no cross-validation."""
    rows = []
    for sizes in zip(*(query.sizes for query in training.queries if query.sizes), strict=False):
        figures = pooled([size.held_out for size in sizes])
        shares = map(percent, (figures.precision, figures.recall, figures.f1, figures.to_read))
        rows.append([str(sizes[0].max_terms), f"{fmean(size.terms for size in sizes):.1f}", *shares])
    return rows


def held_out_section(model: Model) -> Iterator[RenderableType]:
    """`held_out` and the table of sizes, on the terminal."""
    if missing := missing_queries(model):
        yield plain(missing, "yellow")
    if (unseen := held_out(model.training)) is None:
        yield Text(NOT_HELD_OUT)
        return
    yield from (plain(unseen.title, "bold"), *map(Text, unseen.preamble), *figure_lines(unseen.rows))
    yield from (Text(text, "yellow" if warning else "") for text, warning in unseen.remarks)
    if rows := size_rows(model.training):
        grid = table(*SIZE_COLUMNS, left=0)
        for row in rows:
            grid.add_row(*row)
        yield from (Text(), Text(SIZES_TITLE, "bold"), grid)


def figure_lines(rows: list[tuple[str, str, str]]) -> list[Text]:
    """`figure_rows` on the terminal."""
    return [Text.assemble(f"{name:10}", (f"{value:>6}", "bold"), f" {details}") for name, value, details in rows]


def _verdict(promise: Constraint, figures: list[Retrieval]) -> Remark:
    kept = sum(map(promise.kept_by, figures))
    if len(figures) > 1:
        counts = f"{kept} of the {len(figures)} queries"
        return Remark(f"{counts} reach {promise} on the held-out documents.", warning=kept < len(figures))
    if not kept:
        return Remark(f"That falls short of the promised {promise}.", warning=True)
    if getattr(figures[0], f"{promise.figure}_interval")[0] < promise.at_least:
        return Remark(f"That reaches the promised {promise}, though the interval allows less.")
    return Remark(f"That reaches the promised {promise}, with the whole interval.")


def _bounded(figures: Retrieval, name: str) -> str:
    """Precision or recall, with its interval in brief."""
    value, ends = getattr(figures, name), getattr(figures, f"{name}_interval")
    return "-" if value is None else f"{percent(value)} ({interval(ends, 0)})"
