"""Undoing what a spreadsheet does to a codebook by itself, so that only a person's changes are left.

Sorting the visible columns parts the rows from their hidden records. Saving as CSV rounds each number as it was shown,
and turns the word true into TRUE and the label 025 into 25.
"""

from collections.abc import Sequence
from contextlib import suppress

from gpboolean.codebook.cells import Saved, name_digest, parse_number, rule_digest
from gpboolean.rules.rule import parse_list
from gpboolean.utils.errors import InputError

Cells = dict[str, str]

_NUMBERS = ("weight", "intercept", "threshold")
_MAX_DECIMALS = 6


def restore(
    rows: Sequence[Cells], own: Sequence[Saved | None], records: Sequence[Saved]
) -> list[tuple[Cells, Saved | None]]:
    """Return each row as it would be without a spreadsheet's doing, with the record of how it was written.

    `own` has the record that each row holds now, and `records` all those of the sheet.
    """
    by_rule = {record.rule: record for record in records}
    rows = [_with_words(cells, by_rule) for cells in rows]
    same_rule = [by_rule.get(_digest(cells)) for cells in rows]
    known = [(cells, record) for cells, record in zip(rows, same_rule, strict=True) if record]
    tolerance = _tolerance(known, rows, records)
    found = [
        next((record for record in pair if record and _is_intact(cells, record, tolerance)), None)
        for cells, *pair in zip(rows, own, same_rule, strict=True)
    ]
    taken = set(map(id, found))
    left = [record for record in records if id(record) not in taken]
    for index, cells in enumerate(rows):
        if found[index] is None:
            digest = _digest(cells)
            signs = [(*_signs(cells, digest, record, tolerance), record is own[index]) for record in left]
            # A row that was copied from another holds a record that is taken.
            found[index] = left[signs.index(max(signs))] if any(map(any, signs)) else own[index]
    return [(_unrounded(cells, record, tolerance), record) for cells, record in zip(rows, found, strict=True)]


def _digest(cells: Cells) -> int:
    with suppress(InputError):
        return rule_digest(cells.get("label") or None, parse_list(cells["rule"]))
    return -1


def _with_words(cells: Cells, by_rule: dict[int, Saved]) -> Cells:
    """Nobody lists a rule that is always true, so unless the model had one, it is the word."""
    if cells["rule"].lower() not in ("true", "false") or _digest(cells) in by_rule:
        return cells
    name = cells.get("name", "")
    return cells | {"rule": cells["rule"].lower(), "name": name.lower() if name == cells["rule"] else name}


def _tolerance(known: list[tuple[Cells, Saved]], rows: Sequence[Cells], records: Sequence[Saved]) -> float:
    """Return half a unit of the decimal place to which most of the `known` rows' weights have been rounded."""
    pairs = known or [(cells, record) for cells in rows for record in records]
    weights = [(shown, record.weight) for cells, record in pairs if (shown := _number(cells, "weight")) is not None]

    def n_rounded(decimals: int) -> int:
        unit = 10.0**-decimals
        return sum(shown == round(shown, decimals) and abs(shown - exact) <= 0.51 * unit for shown, exact in weights)

    best = max(range(_MAX_DECIMALS, -1, -1), key=n_rounded)
    return 0.51 * 10.0 ** -(best if 2 * n_rounded(best) > len(known) else _MAX_DECIMALS)


def _is_intact(cells: Cells, record: Saved, tolerance: float) -> bool:
    return _is_near(cells, "weight", record, tolerance) and record.rule == _digest(cells)


def _signs(cells: Cells, digest: int, record: Saved, tolerance: float) -> tuple[bool, ...]:
    """Return what speaks for an edited row's having been the record's, the surest sign first."""
    counts = (_number(cells, "matches"), _number(cells, "hits"))
    has_name = bool(cells.get("name")) and name_digest(cells["name"]) == record.name
    has_weight = _is_near(cells, "weight", record, tolerance)
    return has_weight and counts == record.counts, digest == record.rule, has_weight, has_name, counts == record.counts


def _unrounded(cells: Cells, record: Saved | None, tolerance: float) -> Cells:
    near = [column for column in _NUMBERS if record and _is_near(cells, column, record, tolerance)]
    restored = cells | {column: repr(getattr(record, column)) for column in near}
    shown = _number(cells, "label")
    if record and record.label and shown is not None and shown == _number({"label": record.label}, "label"):
        restored["label"] = record.label
    return restored


def _is_near(cells: Cells, column: str, record: Saved, tolerance: float) -> bool:
    shown = _number(cells, column)
    exact = getattr(record, column)
    return shown is not None and exact is not None and abs(shown - exact) <= tolerance


def _number(cells: Cells, column: str) -> float | None:
    with suppress(InputError):
        return parse_number(cells.get(column, ""))
    return None
