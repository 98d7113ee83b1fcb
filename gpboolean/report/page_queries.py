"""What the page and the notebook add for a query model: the held-out figures, and size against quality."""

from xml.etree.ElementTree import Element

from gpboolean.model.base import Model
from gpboolean.model.records import Training
from gpboolean.report import queries
from gpboolean.report.markup import Child, Column, note, own_words, scrolling, simple_table, tag

_SIZES_NOTE = (
    "The same search, with at most this many terms in a query. To read is the share of all the documents that a "
    "query takes."
)


def queries_section(model: Model) -> list[Child]:
    """What can be expected of the queries on new texts. The figures are the model's own, whatever the page's data."""
    training, missing = model.training, queries.missing_queries(model)
    promise = tag("p", queries.promise_sentence(training.promise), id="promise") if training.promise else None
    sizes = None
    if (grid := size_table(training)) is not None:
        sizes = tag("div", tag("h3", queries.SIZES_TITLE), scrolling(queries.SIZES_TITLE, grid), note(_SIZES_NOTE))
    return [
        promise,
        tag("p", missing, class_="callout warning") if missing else None,
        tag("div", tag("div", _held_out(training)), sizes, class_="pair"),
    ]


def size_table(training: Training) -> Element | None:
    """The table of size against quality, if there was a cross-validation."""
    rows = queries.size_rows(training)
    return simple_table([Column(title.capitalize()) for title in queries.SIZE_COLUMNS], rows) if rows else None


def _held_out(training: Training) -> Child:
    if (unseen := queries.held_out(training)) is None:
        return note("No figures were taken on unseen documents when the queries were learned.")
    rows = (
        tag(
            "tr", tag("th", name.capitalize(), scope="row"), tag("td", value, class_="n"), tag("td", tag("small", more))
        )
        for name, value, more in unseen.rows
    )
    return [
        tag("h3", own_words(unseen.title)),
        note(" ".join(unseen.preamble)) if unseen.preamble else None,
        tag("table", tag("tbody", rows)),
        (tag("p", text, class_="callout warning" if warning else "callout") for text, warning in unseen.remarks),
    ]
