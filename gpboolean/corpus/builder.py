"""From the rows of tables to a `Corpus`, accounting for each row that is left out."""

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Hashable
from itertools import compress
from typing import Any, NamedTuple

from gpboolean.corpus.columns import same_column
from gpboolean.corpus.corpus import Corpus, Source
from gpboolean.corpus.folder import means_unlabelled
from gpboolean.corpus.formats import file_stem
from gpboolean.corpus.header import name_key
from gpboolean.corpus.labels import LabelOptions, cell_key, is_empty_list, join_columns, merge_cells, parse_labels
from gpboolean.corpus.table import RowTally, Table, cell_text, document
from gpboolean.corpus.tools import Tool
from gpboolean.utils.errors import InputError, counted, listing, notify

#: What stands between the names of several label columns.
JOINER = " + "


class Roles(NamedTuple):
    """The positions of the columns in use."""

    text: list[int]
    labels: list[int]
    group: int | None


class CorpusBuilder:
    """The rows of the tables so far. Equal labels and groups share one object, so a row costs little but its text."""

    def __init__(
        self, first: Table, roles: Roles, tool: Tool | None, *, label_by_file: bool, group_by_file: bool
    ) -> None:
        self.first = first
        self.roles = roles
        self.tool = tool
        self.label_by_file = label_by_file
        self.group_by_file = group_by_file
        self.text_columns = tuple(first.columns[position] for position in roles.text)
        self.label_columns = [first.columns[position] for position in roles.labels]
        self.label_column = JOINER.join(self.label_columns) or None
        self.skipped: Counter[str] = Counter()
        self.interned: dict[Any, Any] = {}
        # One entry for each document.
        self.texts: list[str] = []
        self.label_cells: list[Hashable] = []
        self.groups: list[str] = []
        self.incomplete: list[bool] = []
        self.lines = array("q")
        # One entry for each file.
        self.sources: list[Source] = []
        self.units: list[str] = []
        self.starts: list[int] = []

    def add(self, table: Table) -> None:
        """Take the rows of a table that has the columns of the first."""
        name = table.source.name
        text_at = [same_column(table, self.first, position) for position in self.roles.text]
        label_at = [same_column(table, self.first, position) for position in self.roles.labels]
        group_at = None if self.roles.group is None else same_column(table, self.first, self.roles.group)
        read_label = self._label_reader(table, label_at)
        label_heading = table.columns[label_at[0]] if label_at and table.source.header else None
        is_grid = table.source.delimiter or table.source.sheet or table.source.format == "csv"
        self.sources.append(table.source)
        self.units.append(table.unit)
        self.starts.append(len(self.texts))

        no_text = RowTally(name, table.unit)
        repeated_headers = RowTally(name, table.unit)
        no_group = RowTally(name, table.unit)
        for line, cells, text in table.documents(text_at):
            if not text:
                if not is_grid or any(map(document, cells)):  # An empty row of a grid is only layout.
                    no_text.add(line)
                continue
            is_heading = label_heading is not None and cells[label_at[0]] == label_heading
            if is_heading and name_key(cells[text_at[0]]) == name_key(table.columns[text_at[0]]):
                repeated_headers.add(line)
                continue
            label = read_label(cells)
            self.texts.append(text)
            self.label_cells.append(self.interned.setdefault(label, label))
            self.lines.append(line)
            if len(text_at) > 1:
                self.incomplete.append(not all(document(cells[position]) for position in text_at))
            if self.group_by_file:
                self.groups.append(name)
            elif group_at is not None:
                group = cell_text(cells[group_at]).strip()
                self.groups.append(self.interned.setdefault(group, group))
                if not group:
                    no_group.add(line)
        self._report_skipped(no_text, "no text")
        self._report_skipped(repeated_headers, "the column names again")
        no_group.report("put {rows} with no group in one group.")

    def _label_reader(self, table: Table, positions: list[int]) -> Callable[[list[Any]], Hashable]:
        """Return the function from a row to its `cell_key`, or with several label columns to a tuple of those."""
        if not positions:
            stem = file_stem(table.source.name) if self.label_by_file else ""
            label = "" if means_unlabelled(stem) else stem
            return lambda cells: label
        if len(positions) > 1:
            return lambda cells: tuple(cell_key(cells[position]) for position in positions)
        (first, *later) = repeated = table.with_repeats(positions)
        if not later:
            return lambda cells: cell_key(cells[first])
        notify(f"{table.source.name}: took the labels from every column named {table.columns[first]!r}.")
        return lambda cells: merge_cells(tuple(cell_key(cells[position]) for position in repeated))

    def has_only_empty_labels(self) -> bool:
        """Tell whether there are documents, and the label cell of each is empty."""
        return bool(self.texts) and {"", cell_key(None)}.issuperset(self.label_cells)

    def unlabelled_corpus(self) -> Corpus:
        """Return the texts, each with None for a label."""
        return self._corpus([None] * len(self.texts), keep=[True] * len(self.texts), multi_label=False)

    def labelled_corpus(self, options: LabelOptions, keep_unlabelled: bool) -> Corpus:
        """Parse the labels, set aside the rows that have none, and report conflicts."""
        names = ", ".join(source.name for source in self.sources)
        if not self.texts:
            columns = listing(self.text_columns)
            raise InputError(f"{names}: no row has any text in {columns}. Choose another column with `text`.")
        has_flags = len(self.label_columns) > 1 and self._join_columns()
        parsed: dict[Any, Any] = parse_labels(Counter(self.label_cells), options)
        if not any(parsed.values()):
            fix = "Fill it in, or choose another column with `label`."
            raise InputError(f"{names}: no row has a label in {self.label_column!r}. {fix}")
        multi_label = any(labels and len(labels) > 1 for labels in parsed.values())
        # An empty list may be a row that nobody has labelled yet, but a row of noes is an answer.
        multi_label |= any(labels == () and (has_flags or not is_empty_list(cell)) for cell, labels in parsed.items())
        if not multi_label:
            parsed = {cell: labels[0] if labels else None for cell, labels in parsed.items()}
        labels = [parsed[cell] for cell in self.label_cells]
        if not keep_unlabelled:
            self._report_unlabelled(labels)
        self._report_conflicts(labels)
        return self._corpus(labels, keep=[label is not None for label in labels], multi_label=multi_label)

    def _join_columns(self) -> bool:
        """Make one cell of each row's label cells. Return whether those said yes or no."""
        rows: list[Any] = self.label_cells
        distinct = dict.fromkeys(rows)
        flags = join_columns(distinct, self.label_columns)
        if flags is None:
            notify(f"Took the cells of {listing(self.label_columns)} for labels, since they do not say yes or no.")
        joined = flags or {row: merge_cells(row) for row in distinct}
        self.label_cells = [joined[row] for row in rows]
        return flags is not None

    def _corpus(self, labels: list[Any], keep: list[bool], multi_label: bool) -> Corpus:
        return Corpus(
            texts=list(compress(self.texts, keep)),
            labels=list(compress(labels, keep)),
            groups=list(compress(self.groups, keep)) or None,
            text_columns=self.text_columns,
            label_column=self.label_column,
            incomplete=list(compress(self.incomplete, keep)),
            multi_label=multi_label,
            sources=tuple(self.sources),
            skipped={reason: count for reason, count in self.skipped.items() if count},
            unlabelled=[text for text, is_kept in zip(self.texts, keep, strict=True) if not is_kept],
        )

    def _report_skipped(self, rows: RowTally, reason: str, remark: str = "") -> None:
        self.skipped[reason] += rows.count
        rows.report(f"left out {{rows}} with {reason}.{remark}")

    def _report_unlabelled(self, labels: list[Any]) -> None:
        tallies = [RowTally(source.name, unit) for source, unit in zip(self.sources, self.units, strict=True)]
        for row, label in enumerate(labels):
            if label is None:
                tallies[self._file_of(row)].add(self.lines[row])
        tool = self.tool
        remark = f" From {tool.name}, those may be {tool.unlabelled}." if tool and tool.unlabelled else ""
        for tally in tallies:
            self._report_skipped(tally, "no label", remark)

    def _report_conflicts(self, labels: list[Any]) -> None:
        first_labels: dict[str, Any] = {}
        conflicts: dict[str, int] = {}
        for row, (text, label) in enumerate(zip(self.texts, labels, strict=True)):
            if label is None:
                continue
            first_label = first_labels.setdefault(text, label)
            agrees = label == first_label or (isinstance(label, tuple) and set(label) == set(first_label))
            if not agrees:
                conflicts.setdefault(text, row)
        if not conflicts:
            return
        text, later = next(iter(conflicts.items()))
        earlier = next(row for row, other in enumerate(self.texts) if other == text and labels[row] is not None)
        notify(
            f"Found {counted(len(conflicts), 'text')} repeated with different labels, and kept every copy. "
            f"The first is {labels[earlier]!r} in {self._place(earlier)} and {labels[later]!r} in {self._place(later)}."
        )

    def _file_of(self, row: int) -> int:
        return bisect_right(self.starts, row) - 1

    def _place(self, row: int) -> str:
        file = self._file_of(row)
        place = f"{self.units[file]} {self.lines[row]}"
        return f"{place} of {self.sources[file].name}" if len(self.sources) > 1 else place
