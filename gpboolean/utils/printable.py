"""Users' text, made safe to show."""

import re

# Control codes, line and paragraph separators, the marks that reorder a line, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """One line in which white space is a plain space and anything that could steer a terminal is spelled out."""
    return _UNSAFE.sub(_spell, str(text))


def _spell(match: re.Match[str]) -> str:
    return " " if match[0].isspace() else match[0].encode("unicode_escape").decode()
