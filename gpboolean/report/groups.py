"""Terms that come almost wholly from one group, on the terminal and as JSON."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from gpboolean.model.audit import GroupTerm
from gpboolean.model.schema import to_plain
from gpboolean.report.terminal import percent, plain, table

TITLE = "Terms that come almost wholly from one group"
ADVICE = "They may name a source rather than a subject, and fail on new groups. fit --ban TERM leaves one out."
NONE_FOUND = "No term comes almost wholly from one group."


def groups_report(flagged: Sequence[GroupTerm]) -> Iterator[RenderableType]:
    """The flagged terms as a table."""
    if not flagged:
        yield Text(NONE_FOUND)
        return
    grid = table("term", "group", "rules", "documents", "in the group", "group's size", left=3)
    for found in flagged:
        rules = " ".join(f"#{index + 1}" for index in found.rules)
        shares = percent(found.share, 0), percent(found.group_share, 0)
        grid.add_row(plain(found.term), plain(found.group), rules, f"{found.documents:,}", *shares)
    yield from (Text(TITLE, "bold yellow"), grid, Text(ADVICE, "dim"))


def groups_as_json(flagged: Sequence[GroupTerm]) -> dict[str, Any]:
    """What ``report --json`` says of groups."""
    return {"group_terms": to_plain(flagged)}
