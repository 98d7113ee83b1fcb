"""How a search went, generation by generation, as a model records it."""

from collections.abc import Iterable, Mapping, Sequence
from math import isfinite
from typing import Any

from gpboolean.model.records import GenerationStatistics

History = tuple[GenerationStatistics, ...]


def to_history(rows: Iterable[Sequence[Any]]) -> History:
    """Record each generation's best and mean fitness, and its best and mean size."""
    rounded: list[list[Any]] = [[round(float(value), 4) if isfinite(value) else None for value in row] for row in rows]
    return tuple(GenerationStatistics(number, *row) for number, row in enumerate(rounded))


def history_of(run_details: Mapping[str, Sequence[float]]) -> History:
    """Record the ``run_details_`` of gplearn, or of the published search."""
    names = ("best_fitness", "average_fitness", "best_length", "average_length")
    return to_history(zip(*(run_details[name] for name in names), strict=True))
