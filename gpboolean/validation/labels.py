"""Whether labels are classes at all, and which have too few examples to be tested."""

from collections import Counter
from collections.abc import Sequence

from gpboolean.utils.errors import NothingFoundError, listing, notify
from gpboolean.utils.labels import Label

#: How the notice of `notify_single_examples` starts.
SINGLE_EXAMPLE = "Only one distinct text"

# So few labels may be classes even if none repeats, as in a first try on a handful of rows.
_FEW_LABELS = 10
# The most distinct labels for each use of one. Words may have a long tail of rare classes; numbers seldom do.
_MAX_DISTINCT_WORDS = 0.8
_MAX_DISTINCT_NUMBERS = 0.5
# A rating in half or quarter points has fewer steps than this.
_MAX_FRACTIONS = 50


def check_classes(counts: Counter[Label]) -> None:
    """Refuse labels that are ids or measurements, given the number of documents that have each."""
    if len(counts) <= _FEW_LABELS:
        return
    numbers = _as_numbers(list(counts))
    n_fractions = sum(not number.is_integer() for number in numbers)
    max_distinct = counts.total() * (_MAX_DISTINCT_NUMBERS if numbers else _MAX_DISTINCT_WORDS)
    if len(counts) <= max_distinct and n_fractions <= _MAX_FRACTIONS:
        return
    if n_fractions:
        kind = "measurements"
        other_fix = ", or bin them into a few classes, such as 'low' and 'high'"
    elif numbers:
        kind = "ids or measurements"
        other_fix = ", or bin measurements into a few classes, such as 'low' and 'high'"
    else:
        kind = "ids or free text"
        other_fix = ", with several examples of each class"
    raise NothingFoundError(
        f"The label column looks like {kind}, not classes: its {counts.total():,} values have {len(counts):,} "
        f"distinct ones, such as {listing(list(counts)[:3])}. Give a column of classes as `y`{other_fix}."
    )


def notify_single_examples(labels: Sequence[Label]) -> None:
    """Say that these labels, if there are any, have one distinct text each."""
    if labels:
        which = "the label" if len(labels) == 1 else "each of the labels"
        notify(
            f"{SINGLE_EXAMPLE} has {which} {listing(labels)}. That is too few both to learn from and to test on, so "
            "add examples."
        )


def _as_numbers(labels: list[Label]) -> list[float]:
    """Return the labels as numbers, or none if any is not one."""
    try:
        return [float(str(label).replace(",", ".")) for label in labels]
    except ValueError:
        return []
