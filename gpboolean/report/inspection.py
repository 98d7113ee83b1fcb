"""How a corpus was understood, as plain data and on the terminal."""

from dataclasses import asdict
from typing import Any

from rich.console import Group
from rich.table import Table

from gpboolean.corpus.corpus import Corpus
from gpboolean.corpus.options import mark_name
from gpboolean.report.terminal import plain, table
from gpboolean.utils.templates import percent

_FIRST_ROWS = 5
_MAX_LABELS = 20
_EXCERPT = 120


def describe(corpus: Corpus) -> dict[str, Any]:
    """Return the facts about a corpus, ready for JSON. The format, encoding and columns are the first file's."""
    files = [asdict(source) for source in corpus.sources]
    return {
        "documents": len(corpus),
        "labels": {str(label): count for label, count in corpus.label_counts().items()},
        "multi_label": corpus.multi_label,
        "text_columns": corpus.text_columns,
        "label_column": corpus.label_column,
        "groups": None if corpus.groups is None else len(set(corpus.groups)),
        "skipped": corpus.skipped,
        "repeated": len(corpus) - len(set(corpus.texts)),
        "incomplete": sum(corpus.incomplete),
        "format": files[0]["format"],
        "tool": files[0]["tool"],
        "encoding": files[0]["encoding"],
        "columns": files[0]["columns"],
        "files": files,
        "first_rows": [
            {"text": text, "label": label}
            for text, label in zip(corpus.texts[:_FIRST_ROWS], corpus.labels[:_FIRST_ROWS], strict=True)
        ],
    }


def inspection_report(facts: dict[str, Any]) -> Group:
    """Lay out what `describe` found as tables."""
    if not facts["labels"]:
        return Group(_summary(facts), "", _first_rows(facts))
    return Group(_summary(facts), "", _labels(facts), "", _first_rows(facts))


def _summary(facts: dict[str, Any]) -> Table:
    label_origin = "the file's name" if facts["labels"] else "none found"
    multi_label = ", some with several labels" if facts["multi_label"] else ""
    lines = [("File", f"{file['name']}: {_file_settings(file)}") for file in facts["files"]]
    lines += [
        ("Columns", ", ".join(facts["columns"])),
        ("Text", " + ".join(facts["text_columns"])),
        ("Label", facts["label_column"] or label_origin),
        ("Documents", f"{facts['documents']:,}{multi_label}"),
    ]
    counts = [
        ("Groups", facts["groups"], ""),
        ("Repeated", facts["repeated"], " with the text of an earlier row"),
        ("Incomplete", facts["incomplete"], " with an empty text column"),
        *(("Left out", count, f" with {reason}") for reason, count in facts["skipped"].items()),
    ]
    lines += [(title, f"{count:,}{remark}") for title, count, remark in counts if count]
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for title, value in lines:
        grid.add_row(plain(title, "bold"), plain(value))
    return grid


def _file_settings(file: dict[str, Any]) -> str:
    parts = [file["tool"] and f"{file['tool']} export", file["format"], file["encoding"]]
    if file["sheet"] is not None:
        parts.append(f"sheet {file['sheet']}")
    if file["delimiter"] is not None:
        parts.append(f"{mark_name(file['delimiter'])} delimiter")
        parts.append(f"{mark_name(file['quote'])} quotes" if file["quote"] else "quotes as text")
    if file["header"] is not None:
        parts.append("header" if file["header"] else "no header")
    return ", ".join(filter(None, parts))


def _labels(facts: dict[str, Any]) -> Table:
    grid = table("label", "documents", "share")
    counts = list(facts["labels"].items())
    for label, count in counts[:_MAX_LABELS]:
        grid.add_row(plain(_excerpt(label)), f"{count:,}", percent(count / facts["documents"]))
    if len(counts) > _MAX_LABELS:
        grid.add_row(plain(f"and {len(counts) - _MAX_LABELS:,} more, which --json lists", "dim"))
    return grid


def _first_rows(facts: dict[str, Any]) -> Table:
    grid = table("label", "first texts", left=2)
    for row in facts["first_rows"]:
        labels = row["label"] if facts["multi_label"] else [row["label"]]
        shown = ", ".join(str(label) for label in labels if label is not None)
        grid.add_row(plain(_excerpt(shown)), plain(_excerpt(row["text"])))
    return grid


def _excerpt(text: str) -> str:
    return text if len(text) <= _EXCERPT else f"{text[: _EXCERPT - 3]}..."
