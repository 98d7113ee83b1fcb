"""The rows of each group, such as a year, in the order that a reader expects."""

from collections.abc import Hashable, Sequence
from typing import Any

from gpboolean.utils.errors import InputError

MAX_GROUPS = 1000


def group_rows(groups: Sequence[Hashable], n_texts: int) -> dict[Hashable, list[int]]:
    """Return the indices of each group's texts, given each text's group."""
    if len(groups) != n_texts:
        raise InputError(f"There are {n_texts:,} texts but {len(groups):,} values of `by`. Give one for each text.")
    rows: dict[Hashable, list[int]] = {}
    for row, group in enumerate(groups):
        # Not-a-number, by which pandas marks a missing value, is unequal to itself.
        rows.setdefault(group if group == group else None, []).append(row)
    check_group_count(len(rows))
    return {group: rows[group] for group in sorted(rows, key=_group_order)}


def check_group_count(count: int) -> None:
    """Refuse a column whose values are too many to be groups."""
    if count > MAX_GROUPS:
        raise InputError(f"`by` has over {MAX_GROUPS:,} distinct values. Give a column of fewer groups.")


def _group_order(group: Any) -> tuple[bool, float, str]:
    """Sort numbers by their value, even where they are written as text, and before the other groups."""
    text = str(group)
    is_number = text.removeprefix("-").replace(".", "", 1).isdecimal()
    return not is_number, float(text) if is_number else 0.0, text.casefold()
