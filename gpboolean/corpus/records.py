"""From records, as JSON and Parquet hold them, to a table. A nested key becomes a column such as ``meta.label``."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from gpboolean.corpus import limits
from gpboolean.corpus.corpus import Source
from gpboolean.corpus.layout import grid_table
from gpboolean.corpus.names import column_names
from gpboolean.corpus.options import Options
from gpboolean.corpus.table import Row, Table, Tally, take_sample
from gpboolean.utils.errors import InputError, listing

Records = Iterator[tuple[int, Any]]

_CONTAINERS = frozenset({dict, list})
# Under these keys, an object of numbers gives a score to each label.
_SCORED = ("cats", "labels", "label")


def record_table(source: Source, records: Records, options: Options, unit: str = "line") -> Table:
    """Make a table of objects, of arrays of cells, or of bare strings."""
    first = next(records, None)
    if first is None:
        raise InputError(f"{source.name} holds no records. Export the data again.")
    records = chain([first], records)
    if isinstance(first[1], list) and not any(isinstance(cell, dict) for cell in first[1]):
        grid = ((line, list(_flat(source.name, line, record).values())) for line, record in records)
        return grid_table(source, grid, options, unit)
    flat = ((line, _flat(source.name, line, record)) for line, record in records)
    head, _ = take_sample(flat, lambda record: record[1].values())
    keys = list(dict.fromkeys(key for _, record in head for key in record))
    rows = _rows(source.name, chain(head, flat), keys, unit)
    return Table(replace(source, columns=column_names(keys)), rows, unit=unit)


def _rows(name: str, records: Records, keys: list[str], unit: str) -> Iterator[Row]:
    known, late = frozenset(keys), Tally()
    late_keys: set[str] = set()
    for line, record in records:
        if not known.issuperset(record):
            late.add(line)
            if len(late_keys) < 100:
                late_keys.update(record.keys() - known)
        yield line, list(map(record.get, keys))
    message = f"ignored keys of {{rows}} that the first records lack: {listing(sorted(late_keys))}."
    late.report(name, f"{message} To use one, add it to the first record.", unit)


def _flat(name: str, line: int, record: Any) -> dict[str, Any]:
    if isinstance(record, list):
        record = {str(number): cell for number, cell in enumerate(record, 1)}
    elif not isinstance(record, dict):
        return {"text": record}
    if _CONTAINERS.isdisjoint(map(type, record.values())):
        return record
    _check_depth(f"{name}, line {line}", record)
    return dict(_leaves(record, ""))


def _leaves(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and not (key in _SCORED and all(map(_is_score, value.values()))):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _is_score(value: Any) -> bool:
    return value is None or isinstance(value, int | float)


def _check_depth(place: str, value: Any) -> None:
    """Refuse a value that is nested past the limit."""
    level = [value]
    for _ in range(limits.JSON_DEPTH):
        children = (child for parent in level for child in (parent.values() if isinstance(parent, dict) else parent))
        level = [child for child in children if type(child) in _CONTAINERS]
        if not level:
            return
    raise limits.too_deep(place)
