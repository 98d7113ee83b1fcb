"""Collect the rows of one or more tables into a `Corpus`, accounting for each row that is left out."""

from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import compress
from typing import Any

from gpboolean.corpus.corpus import Corpus, Source
from gpboolean.corpus.label_cells import frozen, resolve
from gpboolean.corpus.names import name_key
from gpboolean.corpus.options import option
from gpboolean.corpus.table import Table, Tally, cell_text, document, text_getter
from gpboolean.utils.errors import InputError, counted, listing, notify


class Gatherer:
    """Rows so far. Equal labels and groups share one object, so a row costs little more than its text."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.cells: list[Hashable] = []
        self.groups: list[str] = []
        self.incomplete: list[bool] = []
        self.lines = array("q")
        self.sources: list[Source] = []
        self.units: list[str] = []
        self.starts: list[int] = []
        self.skipped: Counter[str] = Counter()
        self.shared: dict[Any, Any] = {}

    def add(self, table: Table, text: Sequence[int], label: int | str, group: int | str | None) -> None:
        """Take a table's rows. `label` and `group` are positions, or strings that hold for every row."""
        self.sources.append(table.source)
        self.units.append(table.unit)
        self.starts.append(len(self.texts))
        no_text, headers, no_group = Tally(), Tally(), Tally()
        text_of, share, joined = text_getter(text), self.shared.setdefault, len(text) > 1
        heading = table.columns[label] if isinstance(label, int) and table.source.header else None
        for line, cells in table.rows:
            cell = cells[label] if isinstance(label, int) else label
            if not (content := text_of(cells)):
                if table.source.format not in ("csv", "tsv", "xlsx") or any(map(document, cells)):
                    no_text.add(line)
                continue
            if cell == heading and name_key(cells[text[0]]) == name_key(table.columns[text[0]]):
                headers.add(line)
                continue
            cell = cell if type(cell) is str else frozen(cell)
            self.texts.append(content)
            self.cells.append(share(cell, cell))
            self.lines.append(line)
            if joined:
                self.incomplete.append(not all(document(cells[position]) for position in text))
            if group is not None:
                name = group if isinstance(group, str) else cell_text(cells[group]).strip()
                self.groups.append(share(name, name))
                if not name:
                    no_group.add(line)
        self._leave_out(len(self.sources) - 1, no_text, "no text")
        self._leave_out(len(self.sources) - 1, headers, "the column names again")
        no_group.report(table.source.name, "put {rows} with no group in one group.", table.unit)

    def corpus(self, text_columns: tuple[str, ...], label_column: str | None, separator: str | None) -> Corpus:
        """Settle the labels, drop the rows that have none, and report conflicts."""
        names = ", ".join(source.name for source in self.sources)
        if not self.texts:
            fix = f"Choose another column with {option('text')}."
            raise InputError(f"{names}: no row has any text in {listing(text_columns)}. {fix}")
        counts = Counter(self.cells)
        self._report_cut_label(counts)
        resolved = resolve(counts, separator)
        if not any(resolved.values()):
            fix = f"Fill it in, or choose another column with {option('label')}."
            raise InputError(f"{names}: no row has a label in {label_column!r}. {fix}")
        several = any(len(labels or ()) > 1 for labels in resolved.values())
        final = {cell: labels if several else labels[0] if labels else None for cell, labels in resolved.items()}
        labels = list(map(final.__getitem__, self.cells))
        self.cells.clear()
        keep = [label is not None for label in labels] if None in final.values() else None
        if keep:
            self._report_unlabelled(keep)
        self._report_conflicts(labels)
        columns: list[list[Any]] = [self.texts, labels, self.groups, self.incomplete]
        texts, labels, groups, incomplete = [list(compress(column, keep)) if keep else column for column in columns]
        sources, skipped = tuple(self.sources), dict(+self.skipped)
        return Corpus(texts, labels, groups or None, text_columns, label_column, incomplete, several, sources, skipped)

    def unlabelled(self, text_columns: tuple[str, ...]) -> Corpus:
        """The texts alone, each with None for a label."""
        return Corpus(
            self.texts,
            [None] * len(self.texts),
            self.groups or None,
            text_columns,
            incomplete=self.incomplete,
            sources=tuple(self.sources),
            skipped=dict(+self.skipped),
        )

    def _leave_out(self, file: int, rows: Tally, reason: str) -> None:
        self.skipped[reason] += rows.count
        rows.report(self.sources[file].name, f"left out {{rows}} with {reason}.", self.units[file])

    def _file_of(self, row: int) -> int:
        return bisect_right(self.starts, row) - 1

    def _report_unlabelled(self, keep: list[bool]) -> None:
        tallies: defaultdict[int, Tally] = defaultdict(Tally)
        for row, kept in enumerate(keep):
            if not kept:
                tallies[self._file_of(row)].add(self.lines[row])
        for file, tally in tallies.items():
            self._leave_out(file, tally, "no label")

    def _report_cut_label(self, counts: Counter[Hashable]) -> None:
        last = self.cells[-1]
        if isinstance(last, str) and last.strip() and counts[last] == 1 and self.sources[-1].delimiter:
            for other, count in counts.items():
                if count > 1 and isinstance(other, str) and other.startswith(last):
                    notify(f"{self.sources[-1].name} may be cut off: its last label is {last!r}, not {other!r}.")
                    return

    def _report_conflicts(self, labels: list[Any]) -> None:
        first: dict[str, Any] = {}
        conflicts: dict[str, int] = {}
        for row, (text, label) in enumerate(zip(self.texts, labels, strict=True)):
            if label is None or (earlier := first.setdefault(text, label)) == label:
                continue
            if not isinstance(label, tuple) or set(label) != set(earlier):
                conflicts.setdefault(text, row)
        if conflicts:
            text, later = next(iter(conflicts.items()))
            row = next(row for row, other in enumerate(self.texts) if other == text and labels[row] is not None)
            notify(
                f"Found {counted(len(conflicts), 'text')} repeated with different labels, and kept every copy. "
                f"The first is {labels[row]!r} in {self._place(row)} and {labels[later]!r} in {self._place(later)}."
            )

    def _place(self, row: int) -> str:
        file = self._file_of(row)
        place = f"{self.units[file]} {self.lines[row]}"
        return f"{place} of {self.sources[file].name}" if len(self.sources) > 1 else place
