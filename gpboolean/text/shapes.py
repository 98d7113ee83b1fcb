"""Token shapes (addresses and numbers), and the scripts that put no spaces between words."""

import regex

from gpboolean.rules.term import Term, TermKind

UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]&&\p{L}]"
LETTER = rf"[[\p{{L}}\p{{N}}_]--{UNSPACED}]"

# Repeats are bounded so that a long run of dots and letters costs linear time.
_HOST = r"(?:[a-z0-9-]{1,63}+\.){1,5}"
_PATH = rf"""(?:[.,;:!?']{{0,3}}+[{LETTER}/#=&%+~@$\-])"""
URL = rf"(?:(?:https?|ftp)://|www\.){_PATH}+|{_HOST}(?:com|org|net|edu|gov|io|ly|co\.uk)(?!{LETTER})(?:/{_PATH}*)?"
EMAIL = rf"[a-z0-9][a-z0-9._%+-]{{0,63}}+@{_HOST}[a-z]{{2,24}}+(?!{LETTER})"
NUMBER = r"\d++(?:[.,:/-]\d++){0,8}"

LONG_NUMBER_DIGITS = 5

_SHAPE = regex.compile(rf"(?<email>{EMAIL})|(?<url>{URL})|(?<number>{NUMBER})", regex.V1)
_UNSPACED = regex.compile(UNSPACED, regex.V1)


def shape_of(token: str) -> str | None:
    """Return the name of the token's shape, or None if it has none."""
    if token.isalpha():
        return None
    match = _SHAPE.fullmatch(token)
    if match is None:
        return None
    if match.lastgroup == "number" and sum(map(str.isdigit, token)) >= LONG_NUMBER_DIGITS:
        return "longnumber"
    return match.lastgroup


def is_unspaced(token: str) -> bool:
    """Tell whether the token starts with a character of a script that puts no spaces between words."""
    return not token.isascii() and _UNSPACED.match(token) is not None


def is_phrase(term: Term) -> bool:
    """Tell whether a term of a vocabulary has several tokens. In an unspaced script, each character is one."""
    return term.kind is TermKind.WORDS and (" " in term.text or (len(term.text) > 1 and is_unspaced(term.text)))
