"""The result of `estimate_shares`: on the terminal, as JSON, as a table and as a plot."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from gpboolean.evaluation.shares import Difference, GroupShares, Share, Shares
from gpboolean.report.metrics import warning_lines
from gpboolean.report.plots import BLUE, new_figure
from gpboolean.report.terminal import plain, table
from gpboolean.utils.errors import counted
from gpboolean.utils.labels import Label
from gpboolean.utils.printable import printable
from gpboolean.utils.templates import interval, percent

ALL = "(all)"

_COLUMNS = ("share", "95% interval", "counted")
_PANELS_IN_A_ROW = 3


@dataclass(frozen=True)
class SharesReport:
    """Shares by the column `by`, if any, with the `pairs` of groups to compare and the warnings to show."""

    result: Shares
    by: str | None
    pairs: Sequence[tuple[Hashable, Hashable]]
    warnings: Sequence[str]

    def __rich__(self) -> RenderableType:
        result = self.result
        grid = table("label", *_COLUMNS)
        for label, share in result.shares.items():
            grid.add_row(plain(label), *_cells(share))
        parts: list[RenderableType] = [Text(f"Shares of {counted(result.documents, 'document')}", "bold"), grid]
        if self.by is not None:
            parts += [Text(), self._group_table()]
        if differences := list(self._differences()):
            grid = table(self.by, "label", "difference", "95% interval", left=2)
            for first, second, label, (change, low, high) in differences:
                names = plain(f"{_name(first)} less {_name(second)}")
                grid.add_row(names, plain(label), f"{100 * change:+.1f}", f"{100 * low:+.1f} to {100 * high:+.1f}")
            parts += [Text(), grid]
        return Group(*parts, Text(), plain(self._legend(), "dim"), *warning_lines(self.warnings))

    def as_json(self) -> dict[str, Any]:
        """Return the report as data."""
        result = self.result
        groups = {
            name: {"documents": group.documents, "coded": self._coded(name), "shares": _records(group.shares)}
            for name, group in result.groups.items()
        }
        differences = [
            {"first": first, "second": second, "label": label, **change._asdict()}
            for first, second, label, change in self._differences()
        ]
        return {
            "warnings": list(self.warnings),
            "documents": result.documents,
            "coded": self._coded(ALL),
            "errors_from": result.errors_from,
            "shares": _records(result.shares),
            "by": self.by,
            "groups": groups,
            "differences": differences,
        }

    def as_rows(self) -> list[list[Any]]:
        """Return a header, and a row for each group and label, with the shares as fractions."""
        rows: list[list[Any]] = [["group", "label", "documents", "coded", *Share._fields]]
        for name, group in self._with_all():
            for label, share in group.shares.items():
                values = (None if value is None else round(value, 6) for value in share)
                rows.append([_name(name), str(label), group.documents, self._coded(name), *values])
        return rows

    def as_figure(self) -> Any:
        """Draw a panel for each label, with each group's share and interval, and the model's count."""
        labels = list(self.result.shares)
        groups = self._with_all()
        n_columns = min(len(labels), _PANELS_IN_A_ROW)
        n_rows = ceil(len(labels) / n_columns)
        figure = new_figure(1 + 3.2 * n_columns, min(0.5 + n_rows * (1 + 0.28 * len(groups)), 300))
        for index, label in enumerate(labels, start=1):
            axes = figure.add_subplot(n_rows, n_columns, index)
            for row, (_, group) in enumerate(groups):
                share, low, high, count = (value and 100 * value for value in group.shares[label])
                axes.plot([count], [row], "x", color="grey", label="the model's count")
                if share is not None:
                    axes.plot([low, high], [row, row], color=BLUE)
                    axes.plot([share], [row], "o", color=BLUE, label="share, with its 95% interval")
            axes.set_title(printable(label), parse_math=False)
            axes.set_yticks(range(len(groups)), [printable(_name(name)) for name, _ in groups], parse_math=False)
            axes.set(xlabel="% of the texts", ylim=(len(groups) - 0.5, -0.5))
            axes.spines[["top", "right"]].set_visible(False)
        marks = {line.get_label(): line for axes in figure.axes for line in axes.lines if line.get_marker() != "None"}
        figure.legend(marks.values(), marks, loc="outside lower center", ncols=2, frameon=False)
        return figure

    def _with_all(self) -> list[tuple[Hashable, GroupShares]]:
        return [(ALL, GroupShares(self.result.documents, self.result.shares)), *self.result.groups.items()]

    def _coded(self, name: Hashable) -> int:
        coded = self.result.coded or {}
        return sum(coded.values()) if name is ALL else coded.get(name, 0)

    def _differences(self) -> Iterator[tuple[Hashable, Hashable, Label, Difference]]:
        for first, second in self.pairs:
            for label, change in self.result.difference(first, second).items():
                yield first, second, label, change

    def _group_table(self) -> Table:
        has_sample = self.result.coded is not None
        grid = table(self.by, "label", "documents", *(("coded", *_COLUMNS) if has_sample else _COLUMNS[-1:]), left=2)
        for name, group in self.result.groups.items():
            heading = [plain(_name(name)), f"{group.documents:,}", f"{self._coded(name):,}"]
            for label, share in group.shares.items():
                cells = [heading[2], *_cells(share)] if has_sample else [percent(share.counted)]
                grid.add_row(heading[0], plain(label), heading[1], *cells)  # type: ignore[arg-type]
                heading = ["", "", ""]
        return grid

    def _legend(self) -> str:
        result = self.result
        legend = "Counted is the share that the model labels so, which its errors may put far from the truth."
        if result.errors_from is None:
            return legend
        holds = "they are a random sample of these texts" if result.coded else "each label's texts are written as there"
        return f"{legend} The share corrects it for its errors on {result.errors_from}. That holds if {holds}."


def _name(group: Hashable) -> str:
    return "(empty)" if group in ("", None) else str(group)


def _records(shares: dict[Label, Share]) -> dict[Label, dict[str, Any]]:
    return {label: share._asdict() for label, share in shares.items()}


def _cells(share: Share) -> list[str]:
    if share.low is None or share.high is None:
        return ["-", "-", percent(share.counted)]
    return [percent(share.share), interval((share.low, share.high)), percent(share.counted)]
