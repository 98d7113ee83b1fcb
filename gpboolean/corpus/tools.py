"""The table of tools whose exports are tables with conventions of their own."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from gpboolean.corpus import annotations
from gpboolean.corpus.annotations import LabelColumns, notes_column, objects_in
from gpboolean.corpus.header import LABEL_NAMES, name_key
from gpboolean.corpus.table import Table, cell_text, document

_QUALTRICS_COLUMNS = (
    r"Status|Response Type|IP ?Address|Progress|Duration.*|Finished|Recipient.*|External.*Reference|Location ?L.*"
    r"|Distribution ?Channel|User ?Language"
)
_ORANGE_TYPES = re.compile(r"c|d|s|t|continuous|discrete|numeric|categorical|string|text|time|basket")
_ORANGE_FLAGS = re.compile(r"((class|meta|ignore|weight|[cmiw]|[^\s=]+=(\\.|[^\s\\])*)( +|$))*")


def _nothing(table: Table) -> list[str]:
    return []


class Tool(NamedTuple):
    """A row of the table of tools.

    Attributes
    ----------
    recognise : callable
        Tells whether a table is the tool's export.
    text, label : callable
        Give the names of the columns that it marks so. If it marks none, they are chosen as in any table.
    labels : callable
        Gives the columns of labels that must be worked out. They are the label, unless the user has added one too.
    has_plain_labels : bool
        Whether other columns may hold its labels too, so that those are only some of the candidates.
    extra_rows : callable
        Counts the rows of the header after the first.
    ignored : str
        A pattern for the names of the tool's own columns.
    unlabelled : str
        Which rows have no label, if that is not evident.
    task, annotator : tuple of str
        Where it writes a row for each annotation: the names that the columns for the text and the person may have.
    """

    name: str
    recognise: Callable[[Table], bool]
    text: Callable[[Table], list[str]] = _nothing
    label: Callable[[Table], list[str]] = _nothing
    labels: Callable[[Table], LabelColumns] = lambda table: {}
    has_plain_labels: bool = False
    extra_rows: Callable[[Table], int] = lambda table: 0
    ignored: str = ""
    unlabelled: str = ""
    task: tuple[str, ...] = ()
    annotator: tuple[str, ...] = ()


def _has(table: Table, *names: str) -> bool:
    return set(names).issubset(table.columns)


def _any_cell(table: Table, column: str, pattern: str) -> bool:
    return _has(table, column) and any(re.search(pattern, cell_text(row[column])) for row in table.records())


def _first_rows(table: Table) -> list[list[str]]:
    return [[cell_text(cell).strip() for cell in cells] for cells in table.sample[:2]]


def _is_label_studio(table: Table) -> bool:
    has_tasks = any(name.startswith("data.") for name in table.columns)
    return has_tasks and (_has(table, "annotations") or _has(table, "completions"))


def _is_flat_label_studio(table: Table) -> bool:
    # Its own columns are often deleted, but its way to write several choices stays.
    has_choices = any(isinstance(cell, str) and cell.startswith('{"choices":') for row in table.sample for cell in row)
    return has_choices or _has(table, "annotation_id", "annotator")


def _is_doccano(table: Table) -> bool:
    if not (_has(table, "id", "text") or _has(table, "id", "data")):
        return False
    if _has(table, "annotations"):
        found = [entry for row in table.records() for entry in objects_in(row["annotations"])]
        return bool(found) and all(
            entry.keys() & {"label", "user", "start_offset"} == {"label", "user"} for entry in found
        )
    return _has(table, "label", "Comments") or _any_cell(table, "label", r"\w#\w")


def _is_prodigy(table: Table) -> bool:
    if not _has(table, "answer") or not {"_task_hash", "accept", "label"}.intersection(table.columns):
        return False
    answers = {cell_text(row["answer"]) for row in table.records()} - {""}
    return bool(answers) and answers <= {"accept", "reject", "ignore"}


def _is_rayyan(table: Table) -> bool:
    notes = notes_column(table)
    return _has(table, notes) and (_any_cell(table, notes, "RAYYAN-INCLUSION") or _any_cell(table, "key", "^rayyan-"))


def _is_asreview(table: Table) -> bool:
    has_columns = any(name.startswith("asreview_") for name in table.columns)
    return has_columns or _any_cell(table, notes_column(table), "ASReview_")


def _qualtrics_rows(table: Table) -> int:
    """Count the row of questions, and the row of import ids that a CSV file has after it."""
    rows = _first_rows(table)
    for count in range(len(rows), 0, -1):
        if any(re.match(r"""\{["']ImportId["']""", cell) for cell in rows[count - 1]):
            return count
    # Under the tool's own columns, the row of questions has a caption in place of a date or an id.
    first = dict(zip(table.columns, rows[0], strict=True)) if rows else {}
    dates = [first.get(name, "") for name in ("StartDate", "EndDate", "RecordedDate")]
    n_captions = sum(bool(cell) and not any(map(str.isdigit, cell)) for cell in dates)
    return int(n_captions > 1 or first.get("ResponseId") == "Response ID" or first.get("V1") == "ResponseID")


def _is_orange(table: Table) -> bool:
    rows = _first_rows(table)
    if len(rows) < 2 or not any(map(_ORANGE_TYPES.fullmatch, rows[0])):
        return False
    # A column's type may also be the list of its values, but a column of text has a type.
    has_types = all(not cell or " " in cell or _ORANGE_TYPES.fullmatch(cell) for cell in rows[0])
    return has_types and not {"s", "string", "text"}.isdisjoint(rows[0]) and all(map(_ORANGE_FLAGS.fullmatch, rows[1]))


def _orange_flagged(*flags: str) -> Callable[[Table], list[str]]:
    def find(table: Table) -> list[str]:
        cells = zip(table.columns, _first_rows(table)[1], strict=True)
        return [name for name, cell in cells if not set(flags).isdisjoint(re.split(r"(?<!\\) ", cell))]

    return find


TOOLS = (
    Tool(
        "Label Studio",
        _is_label_studio,
        labels=annotations.label_studio_labels,
        ignored=r"(?!data\.).*",
        unlabelled="tasks that were skipped, or on which no majority agrees",
    ),
    Tool(
        "Label Studio",
        _is_flat_label_studio,
        labels=annotations.flat_label_studio_labels,
        has_plain_labels=True,
        ignored=r"annotator|annotation_id|lead_time|agreement|(cre|upd)ated_at|.*\.choices",
        unlabelled="tasks that were skipped, or on which no majority agrees",
        task=("id",),
        annotator=("annotator", "annotation_id"),
    ),
    Tool(
        "doccano",
        _is_doccano,
        labels=annotations.doccano_labels,
        ignored=r"Comments|annotation_approver",
        unlabelled="texts that nobody labelled, or on which no majority agrees",
    ),
    Tool(
        "Prodigy",
        _is_prodigy,
        labels=annotations.prodigy_labels,
        ignored=r"_.*|answer|options|config\..*",
        unlabelled="rows that were rejected or ignored, or on which no majority agrees",
        task=("_input_hash", "text"),
        annotator=("_annotator_id", "_session_id"),
    ),
    Tool(
        "Rayyan",
        _is_rayyan,
        labels=annotations.rayyan_labels,
        unlabelled="records that are undecided, or on which no majority agrees",
    ),
    Tool(
        "ASReview",
        _is_asreview,
        labels=annotations.asreview_labels,
        ignored=r"asreview_.*",
        unlabelled="records that were not seen",
    ),
    Tool(
        "Qualtrics",
        lambda table: _qualtrics_rows(table) > 0,
        extra_rows=_qualtrics_rows,
        ignored=_QUALTRICS_COLUMNS,
    ),
    Tool(
        "Orange",
        _is_orange,
        text=_orange_flagged("include=True"),
        label=_orange_flagged("class", "c"),
        extra_rows=lambda table: 2,
    ),
    Tool(
        "Jira",
        lambda table: _has(table, "Summary", "Issue key"),
        text=lambda table: ["Summary", "Description"],
    ),
    Tool(
        "Web of Science",
        lambda table: _has(table, "PT", "TI", "AB", "SO"),
        text=lambda table: ["TI", "AB"],
        ignored=r"[A-Z][A-Z\d]",
    ),
)


def tool_of(table: Table) -> Tool | None:
    """Return the tool that exported a table, if it is one of these."""
    return next((tool for tool in TOOLS if tool.recognise(table)), None)


def as_exported(table: Table) -> Table:
    """Return a table without the extra rows of its tool's header, and with what that says of its columns."""
    tool = tool_of(table)
    if tool is None:
        return table
    columns = table.columns
    ignored = {position for position, name in enumerate(columns) if re.fullmatch(tool.ignored, name)}
    return replace(
        table,
        source=replace(table.source, tool=tool.name),
        rows=islice(table.rows, tool.extra_rows(table), None),
        text=tuple(columns.index(name) for name in tool.text(table) if name in columns) or table.text,
        labels=tuple(map(columns.index, tool.label(table))) or table.labels,
        ignored=table.ignored | ignored,
    )


def with_labels(table: Table, tool: Tool | None) -> Table:
    """Return a table with its tool's labels in columns. Only learning wants that: predictions repeat the input."""
    if tool is None:
        return table
    makers = tool.labels(table)
    table = table.with_columns(makers)
    task, annotator = ([name for name in names if name in table.columns] for names in (tool.task, tool.annotator))
    if task and annotator:
        table = annotations.one_row_a_text(table, makers, task[0], annotator[0])
    if tool.has_plain_labels or not makers:
        return table
    made = [table.columns.index(name) for name in makers]
    own = [
        position
        for position, name in enumerate(table.columns)
        if name_key(name) in LABEL_NAMES
        and position not in made
        and any(document(row[position]) for row in table.sample)
    ]
    return replace(table, labels=(*made, *own), ignored=table.ignored.difference(made))
