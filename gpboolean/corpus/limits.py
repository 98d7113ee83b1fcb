"""Limits far above any real file, so that a damaged one is refused before it fills the memory or the disk."""

from gpboolean.utils.errors import InputError

RECORD_CHARACTERS = 50_000_000
JSON_DEPTH = 100
# Text packs to about a quarter of its size. A packed file must pass both of these to be refused.
UNPACKED_BYTES = 256 * 2**20
UNPACKED_RATIO = 100


def too_long(place: str) -> InputError:
    """The error for a record past the limit."""
    return InputError(
        f"{place}: a record is longer than the limit of {RECORD_CHARACTERS:,} characters. "
        "Look there for a quote that is never closed, or save the data with one record on each line."
    )


def too_deep(place: str) -> InputError:
    """The error for JSON nested past the limit."""
    return InputError(f"{place}: the JSON is nested deeper than the limit of {JSON_DEPTH} levels. Flatten the record.")


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    """Refuse a file that unpacks past the limit."""
    if unpacked > max(UNPACKED_BYTES, UNPACKED_RATIO * packed):
        raise InputError(
            f"{name} unpacks to more than the limit of {UNPACKED_BYTES // 2**20} MiB and {UNPACKED_RATIO} times its "
            "own size. If you trust it, unpack it yourself, or save it as plain CSV."
        )
