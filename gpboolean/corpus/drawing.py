"""Drawing rows at random from a stream, in memory that does not grow with it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from heapq import heappush, heappushpop
from random import Random
from typing import Any

from gpboolean.corpus.batches import RowBatch
from gpboolean.corpus.table import cell_text
from gpboolean.utils.groups import check_group_count


def draw_rows(batches: Iterable[RowBatch], count: int, group_at: int | None, seed: int) -> tuple[list[list[Any]], int]:
    """Return up to `count` of the rows that have a text, in random order, and how many there were.

    Each value of the column at `group_at` gets its proportion. So the sample serves for any grouping, or for none.
    """
    random = Random(seed)
    sizes: Counter[str] = Counter()
    drawn: dict[str, list[tuple[float, int, list[Any]]]] = defaultdict(list)
    for cells in (cells for batch in batches for cells, text in zip(*batch, strict=True) if text):
        group = "" if group_at is None else cell_text(cells[group_at]).strip()
        sizes[group] += 1
        check_group_count(len(sizes))
        heap = drawn[group]
        (heappush if len(heap) < count else heappushpop)(heap, (random.random(), sizes[group], cells))

    # Rounding running totals from a random start gives every row exactly the same chance.
    total = sizes.total()
    rows = []
    reached = random.randrange(max(total, 1))
    for group, size in sizes.items():
        quota, reached = divmod(reached + size * min(count, total), total)
        rows += [cells for _, _, cells in sorted(drawn[group], reverse=True)[:quota]]
    random.shuffle(rows)
    return rows, total
