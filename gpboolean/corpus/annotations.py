"""Where annotation and screening tools keep their labels. Each function gives columns of labels, by their names."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from gpboolean.corpus.table import Row, Table, cell_text

Record = dict[str, Any]
#: For each column of labels, how to make its cell from a row's.
LabelColumns = dict[str, Callable[[Record], Any]]

# The keys under which Label Studio's controls for whole texts give their answers.
_ANSWER_KEYS = ("choices", "taxonomy", "rating", "number")
_RAYYAN_STAGE = re.compile(r'(RAYYAN[^|{}:]{0,80}): *\{([^{}]*=> *"(?:Included|Excluded|Maybe)"[^{}]*)')
# A hash sign is also the end of "C#".
_DOCCANO_JOINER = re.compile(r"(?<=.)#(?=[^#\s])")
_ASREVIEW_NOTE = re.compile(r"ASReview_((?:ir)?relevant)")


def objects_in(cell: Any) -> list[Record]:
    """Return the objects in a cell that holds a list of them."""
    return [item for item in cell if isinstance(item, dict)] if isinstance(cell, list) else []


def notes_column(table: Table) -> str:
    """Return the name of the notes, which a reference manager may have capitalised."""
    return next((name for name in table.columns if name.casefold() == "notes"), "notes")


def label_studio_labels(table: Table) -> LabelColumns:
    """Give a column for each control. An annotation that is marked as the ground truth overrules the others."""

    def read(control: str | None, record: Record) -> Any:
        annotations = _annotations(record)
        truths = [annotation for annotation in annotations if annotation.get("ground_truth")]
        return _majority(
            [label for name, answer in _answers(annotation) if control in (name, None) for label in answer]
            for annotation in truths or annotations
        )

    annotations = (annotation for record in table.records() for annotation in _annotations(record))
    controls = [control for annotation in annotations for control, _ in _answers(annotation)]
    # The first tasks may all be unlabelled.
    return {control: partial(read, control) for control in controls} or {"annotations": partial(read, None)}


def _annotations(record: Record) -> list[Record]:
    annotations = objects_in(record.get("annotations") or record.get("completions"))
    return [entry for entry in annotations if not (entry.get("was_cancelled") or entry.get("skipped"))]


def _answers(annotation: Record) -> Iterator[tuple[str, list[Any]]]:
    for result in objects_in(annotation.get("result")):
        if answer := _answer(result.get("value")):
            yield str(result.get("from_name", "label")), answer


def _answer(value: Any) -> list[Any]:
    """Return the labels in a control's value. A taxonomy's is the path to its leaf."""
    if not isinstance(value, dict) or "start" in value:  # That is about a span of the text.
        return []
    found: Any = next((value[key] for key in _ANSWER_KEYS if key in value), [])
    items = found if isinstance(found, list) else [found]
    return [" > ".join(map(str, item)) if isinstance(item, list) else item for item in items]


def flat_label_studio_labels(table: Table) -> LabelColumns:
    """Give every column of CSV and JSON-MIN with its answers unpacked: one choice is text, but several an object."""

    def unpack(cell: Any) -> list[Any]:
        if isinstance(cell, str) and cell.startswith(("{", "[")):
            try:
                cell = json.loads(cell)
            except (ValueError, RecursionError):
                return []
        return [label for value in objects_in(cell) or [cell] for label in _answer(value)]

    def read(control: str, record: Record) -> Any:
        return record.get(f"{control}.choices") or unpack(record.get(control)) or record.get(control)

    names = (name.removesuffix(".choices") for name in table.columns)
    return {name: partial(read, name) for name in names}


def doccano_labels(table: Table) -> LabelColumns:
    """Give the labels that CSV joins, or those of older exports, which list each with the user who gave it."""

    def read(record: Record) -> Any:
        if "label" in record:
            return _DOCCANO_JOINER.split(record["label"]) if record["label"] else None
        by_user = defaultdict(list)
        for annotation in objects_in(record["annotations"]):
            by_user[cell_text(annotation.get("user"))].append(annotation.get("label"))
        return _majority(by_user.values())

    is_joined = table.source.delimiter and "Comments" in table.columns
    return {"label": read} if is_joined or "label" not in table.columns else {}


def prodigy_labels(table: Table) -> LabelColumns:
    """Give the options that were chosen, or else the label that was proposed, of the rows that were accepted."""
    columns = [name for name in ("accept", "label") if name in table.columns]
    if not columns:
        return {"answer": lambda record: None if record["answer"] == "ignore" else record["answer"]}
    proposed = {cell_text(record.get("label")) for record in table.records()}

    def read(record: Record) -> Any:
        given = next((record[name] for name in columns if record[name] is not None), None)
        # Where one label is all that was ever proposed, to reject it is to give the other class.
        if record["answer"] == "reject" and isinstance(given, str) and proposed == {given}:
            return f"not {given}"
        return given if record["answer"] == "accept" else None

    return dict.fromkeys(columns[-1:], read)


def rayyan_labels(table: Table) -> LabelColumns:
    """Give the reviewers' decision at each stage, from among the other things in the notes. "Maybe" is none."""
    notes = notes_column(table)

    def stages(record: Record) -> dict[str, str]:
        found: dict[str, str] = {}
        for name, votes in _RAYYAN_STAGE.findall(cell_text(record[notes])):
            found[f"{name} {len(found) + 1}" if name in found else name] = votes
        return found

    def read(stage: str, record: Record) -> Any:
        return _majority([vote] for vote in re.findall(r'=> *"(Included|Excluded)"', stages(record).get(stage, "")))

    names = list(dict.fromkeys(name for record in table.records() for name in stages(record))) or ["RAYYAN-INCLUSION"]
    return {name: partial(read, name) for name in names} if names[1:] else {notes: partial(read, names[0])}


def asreview_labels(table: Table) -> LabelColumns:
    """Give the decisions, which are notes in RIS. In a table, -1 marks a record that was not seen."""
    names = [
        name for name in ("asreview_label", "final_included", "label_included", "included") if name in table.columns
    ]
    if names:
        return {names[0]: lambda record: None if cell_text(record[names[0]]) in ("-1", "-1.0") else record[names[0]]}
    notes = notes_column(table)
    if notes not in table.columns:
        return {}
    return {notes: lambda record: (found := _ASREVIEW_NOTE.search(cell_text(record[notes]))) and found[1]}


def one_row_a_text(table: Table, made: Collection[str], task: str, annotator: str) -> Table:
    """Merge the rows of a `task`. Where they differ in a column that was `made`, it gets their majority."""
    task_at, annotator_at = table.columns.index(task), table.columns.index(annotator)
    by_task: dict[Any, list[Row]] = defaultdict(list)
    for line, cells in table.rows:
        by_task[cell_text(cells[task_at]) or line].append((line, cells))

    def merged(rows: list[Row], position: int) -> Any:
        cells = [own[position] for _, own in rows]
        if table.columns[position] not in made or all(cell == cells[0] for cell in cells):
            return cells[0]
        by_annotator: dict[str, list[Any]] = defaultdict(list)
        for (_, own), cell in zip(rows, cells, strict=True):
            if cell not in (None, ""):
                by_annotator[cell_text(own[annotator_at])] += cell if isinstance(cell, list) else [cell]
        return _majority(by_annotator.values())

    positions = range(len(table.columns))
    return replace(table, rows=((rows[0][0], [merged(rows, at) for at in positions]) for rows in by_task.values()))


def _majority(answers: Iterable[list[Any]]) -> list[Any] | None:
    """Return the labels that over half the people gave. If there are none, most must have given none, or it is None."""
    votes = [{cell_text(label): label for label in answer} for answer in answers]
    counts = Counter(chain.from_iterable(votes))
    agreed = {key: label for vote in votes for key, label in vote.items() if 2 * counts[key] > len(votes)}
    return list(agreed.values()) if agreed or 2 * votes.count({}) > len(votes) else None
