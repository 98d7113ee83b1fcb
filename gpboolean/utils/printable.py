"""Escaping users' text for a terminal."""

import re

# Control codes, line and paragraph separators, the marks that reorder a line, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """Return the text as one line, with spaces for tabs and line breaks, and escapes for other control characters."""
    return _UNSAFE.sub(_escape, str(text))


def _escape(match: re.Match[str]) -> str:
    character = match[0]
    return " " if character.isspace() else character.encode("unicode_escape").decode()
