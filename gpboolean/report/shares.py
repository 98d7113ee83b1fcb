"""The result of `estimate_shares`, on the terminal and as JSON."""

from collections.abc import Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from gpboolean.analysis.shares import Share, Shares
from gpboolean.report.metrics import warning_lines
from gpboolean.report.terminal import plain, table
from gpboolean.utils.errors import counted
from gpboolean.utils.labels import Label
from gpboolean.utils.templates import interval, percent

_COLUMNS = ("share", "95% interval", "counted")


def shares_report(result: Shares, by: str | None, warnings: Sequence[str]) -> RenderableType:
    """Tabulate the shares of all the texts, and then of each value of the column `by`."""
    grid = table("label", *_COLUMNS)
    for label, share in result.shares.items():
        grid.add_row(plain(label), *_cells(share))
    parts: list[RenderableType] = [Text(f"Shares of {counted(result.documents, 'document')}", "bold"), grid]
    if by is not None:
        parts += [Text(), _group_table(result, by)]
    legend = (
        f"Counted is the share that the model labels so. The share corrects that for its errors on "
        f"{result.errors_from}. It holds if each label's texts are written as they were there"
        f"{'' if by is None else ', in every group'}."
    )
    return Group(*parts, Text(), plain(legend, "dim"), *warning_lines(warnings))


def shares_as_json(result: Shares, by: str | None, warnings: Sequence[str]) -> dict[str, Any]:
    """Return `shares_report` as data."""
    groups = {
        name: {"documents": group.documents, "shares": _records(group.shares)} for name, group in result.groups.items()
    }
    return {
        "warnings": list(warnings),
        "documents": result.documents,
        "errors_from": result.errors_from,
        "shares": _records(result.shares),
        "by": by,
        "groups": groups,
    }


def _records(shares: dict[Label, Share]) -> dict[Label, dict[str, Any]]:
    return {label: share._asdict() for label, share in shares.items()}


def _group_table(result: Shares, by: str) -> Table:
    grid = table(by, "label", "documents", *_COLUMNS, left=2)
    for name, group in result.groups.items():
        heading = plain(name or "(empty)")
        size = f"{group.documents:,}"
        for label, share in group.shares.items():
            grid.add_row(heading, plain(label), size, *_cells(share))
            heading = Text()
            size = ""
    return grid


def _cells(share: Share) -> list[str]:
    if share.share is None:
        return ["too weak", "-", percent(share.counted)]
    return [percent(share.share), interval((share.low, share.high)), percent(share.counted)]
