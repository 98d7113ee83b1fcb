"""Whether labels are classes at all, and which have too few examples to be tested."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gpboolean.utils.errors import NothingFoundError, listing
from gpboolean.utils.labels import Label

#: A model of one label to a text holds a weight for each term and label.
MAX_LABELS = 2_000

# So few labels may be classes even if none repeats, as in a first try on a handful of rows.
_FEW_LABELS = 10
# The most distinct labels for each use of one. Words may have a long tail of rare classes; numbers seldom do.
_MAX_DISTINCT_WORDS = 0.8
_MAX_DISTINCT_NUMBERS = 0.5
# Classes that are worth learning have more than a few documents each.
_DOUBTFUL_DISTINCT = 0.25
# A rating in half or quarter points has fewer steps than this.
_MAX_STEPS = 50


def check_classes(counts: Counter[Label]) -> None:
    """Refuse labels that are ids or measurements, given the number of documents that have each."""
    if len(counts) <= _FEW_LABELS:
        return
    numbers = _as_numbers(list(counts))
    n_fractions = sum(not number.is_integer() for number in numbers)
    max_distinct = counts.total() * (_MAX_DISTINCT_NUMBERS if numbers else _MAX_DISTINCT_WORDS)
    if len(counts) <= max_distinct and n_fractions <= _MAX_STEPS:
        return
    if n_fractions:
        kind = "measurements"
        other_fix = ", or bin them into a few classes, such as 'low' and 'high'. If they are codes, add a letter"
    elif numbers:
        kind = "ids or measurements"
        other_fix = ", or bin measurements into a few classes, such as 'low' and 'high'"
    else:
        kind = "ids or free text"
        other_fix = ", with several examples of each class"
    # Of this kind, so that a fold of `compare` whose share of the labels is this thin counts as one without rules.
    raise NothingFoundError(
        f"The label column looks like {kind}, not classes: its {counts.total():,} values have {len(counts):,} "
        f"distinct ones, such as {listing(list(counts)[:3])}. Give a column of classes as `y`{other_fix}."
    )


def label_notices(labels: Sequence[Label], single: Sequence[Label], documents: int) -> Iterator[str]:
    """Yield the doubts about labels that pass `check_classes`. Those in `single` have one distinct text each."""
    numbers = _as_numbers(labels)
    is_numbering = all(number.is_integer() and 0 <= number <= len(numbers) for number in numbers)
    if len(numbers) > 2 * _FEW_LABELS and not is_numbering:
        yield (
            f"The label column may hold ids or measurements: it has {len(numbers):,} distinct numbers, from "
            f"{min(numbers):.10g} to {max(numbers):.10g}. Each is learned as a class of its own, in no order."
        )
    elif len(labels) > max(_MAX_STEPS, _DOUBTFUL_DISTINCT * documents):
        yield (
            f"The label column may hold ids or dates: its {documents:,} documents have {len(labels):,} distinct "
            f"labels, such as {listing(labels[:3])}. Each is learned as a class of its own."
        )
    if single:
        which = "the label" if len(single) == 1 else "each of the labels"
        yield (
            f"Only one distinct text has {which} {listing(single)}. That is too few both to learn from and to "
            "test on, so add examples."
        )


def _as_numbers(labels: Sequence[Label]) -> list[float]:
    """Return the labels as numbers, or none if any is not one."""
    try:
        return [float(str(label).replace(",", ".")) for label in labels]
    except ValueError:
        return []
