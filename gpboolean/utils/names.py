"""Names that must differ from each other."""

from collections.abc import Container


def distinct_name(name: str, taken: Container[str], suffix: str) -> str:
    """Return the name, with the suffix added for as long as it is taken."""
    while name in taken:
        name += suffix
    return name
