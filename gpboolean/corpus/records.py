"""From records, as JSON and Parquet hold them, to a table. A nested key becomes a column such as ``meta.label``."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from gpboolean.corpus.corpus import Source
from gpboolean.corpus.header import column_names, grid_table
from gpboolean.corpus.options import Options
from gpboolean.corpus.table import Table, take_sample
from gpboolean.utils.errors import InputError

#: Each record with the number of its line or row.
Records = Iterator[tuple[int, Any]]

_MAX_DEPTH = 100
_MAX_KEYS = 16_384
_CONTAINERS = frozenset({dict, list})
# Under these keys, an object of numbers gives a score to each label.
_SCORE_KEYS = ("cats", "labels", "label")


def record_table(source: Source, read: Callable[[], Records], options: Options, unit: str = "line") -> Table:
    """Make a table of objects, of arrays of cells, or of bare strings. `read` gives them from the start."""

    def flat() -> Iterator[tuple[int, dict[str, Any]]]:
        return ((line, _flatten(source.name, line, record)) for line, record in read())

    line, first = next(read(), (0, None))
    if not line:
        raise InputError(f"{source.name} holds no records. Export the data again.")
    if isinstance(first, list) and not any(isinstance(cell, dict) for cell in first):
        return grid_table(source, ((line, list(record.values())) for line, record in flat()), options, unit)
    keys: dict[str, None] = {}
    for line, record in flat() if options.all_columns else take_sample(flat())[0]:
        if not record.keys() <= keys.keys():
            keys |= dict.fromkeys(record)
        if len(keys) > _MAX_KEYS:
            raise InputError(
                f"{source.name}, {unit} {line}: the records have more keys than the limit of {_MAX_KEYS:,}. "
                "Leave out the objects whose keys differ from record to record."
            )
    rows = ((line, list(map(record.get, keys))) for line, record in flat())
    return Table(replace(source, columns=column_names(keys)), rows, unit=unit)


def _flatten(name: str, line: int, record: Any) -> dict[str, Any]:
    if isinstance(record, list):
        record = {str(number): cell for number, cell in enumerate(record, 1)}
    elif not isinstance(record, dict):
        return {"text": record}
    if _CONTAINERS.isdisjoint(map(type, record.values())):
        return record
    level = [record]
    for _ in range(_MAX_DEPTH):
        children = chain.from_iterable(parent.values() if isinstance(parent, dict) else parent for parent in level)
        level = [child for child in children if type(child) in _CONTAINERS]
        if not level:
            return dict(_leaves(record, prefix=""))
    raise too_deep(name, line)


def _leaves(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and not (key in _SCORE_KEYS and _are_scores(value)):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def with_paths(table: Table, names: Iterable[str]) -> Table:
    """Add a column for each name that reaches into the lists of one, as ``annotations.label`` does."""
    makers = {}
    for name in names:
        steps = re.sub(r"\[(\d*)\]", r".\1", name).replace("..", ".").strip(".").split(".")
        for length in range(len(steps) - 1, 0, -1):
            column = ".".join(steps[:length])
            if name not in table.columns and column in table.columns:
                maker = partial(_at_path, column, steps[length:])
                if any(maker(record) is not None for record in table.records()):
                    makers[name] = maker
                break
    return table.with_columns(makers)


def _at_path(column: str, steps: list[str], record: dict[str, Any]) -> Any:
    values = _follow(record[column], steps)
    return values[0] if len(values) == 1 else values or None


def _follow(value: Any, steps: list[str]) -> list[Any]:
    """Return all the values at the end of a path. In a list, a number takes one element, and any other step all."""
    if isinstance(value, list):
        if steps and steps[0].isdecimal():
            return _follow(value[int(steps[0]) :][:1], steps[1:])
        return [found for element in value for found in _follow(element, steps)]
    if not steps:
        return [] if value is None else [value]
    return _follow(value.get(steps[0]), steps[1:]) if isinstance(value, dict) else []


def _are_scores(scores: dict[str, Any]) -> bool:
    return all(isinstance(score, int | float | None) for score in scores.values())


def too_deep(name: str, line: int) -> InputError:
    """Return the error for a record that is nested too deep."""
    return InputError(
        f"{name}, line {line}: the JSON is nested deeper than the limit of {_MAX_DEPTH} levels. Flatten it."
    )
