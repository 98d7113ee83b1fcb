"""Token shapes (addresses and numbers), and the scripts that put no spaces between words."""

import regex

from gpboolean.rules.term import Term, TermKind

UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]&&\p{L}]"
LETTER = rf"[[\p{{L}}\p{{N}}_]--{UNSPACED}]"

# Repeats are bounded so that a long run of dots and letters costs linear time.
HOST = rf"(?:[{LETTER}\p{{M}}\-]{{1,63}}+\.){{1,5}}"
_PATH = rf"""(?:[.,;:!?']{{0,3}}+[{LETTER}/#=&%+~@$\-])"""
URL = rf"(?:(?:https?|ftp)://|www\.){_PATH}+|{HOST}(?:com|org|net|edu|gov|io|ly|co\.uk)(?!{LETTER})(?:/{_PATH}*)?"
EMAIL = rf"{LETTER}[{LETTER}\p{{M}}.'%+\-]{{0,63}}+@{HOST}[[{LETTER}\p{{M}}]--[\d_]]{{2,24}}+(?!{LETTER})"
#: Rules out most words quickly.
ADDRESS_AHEAD = r"(?=[^\s@.:]{1,64}+[@.:]\S)"
NUMBER = r"\d++(?:[.,:/-]\d++){0,8}"

LONG_NUMBER_DIGITS = 5
_MAX_CODE_LENGTH = 128

_SHAPE = regex.compile(rf"(?<email>{EMAIL})|(?<url>{URL})|(?<number>{NUMBER})", regex.V1)
_UNSPACED = regex.compile(UNSPACED, regex.V1)
# An order number has four digits that are no year, as in "INV-1042". In a hash, letters and digits take turns.
_ORDER_NUMBER = r"#\d{4}|[a-z]{2}-?(?!19|20)\d{4}"
_HASH = r"(?:[a-z]++\d++){3}|(?:\d++[a-z]++){3}|^(?=.*\d[a-f]++\d)[\da-f]{7,}$"
_SHORT_CODE = regex.compile(f"{_ORDER_NUMBER}|{_HASH}", regex.IGNORECASE)


def shape_of(token: str) -> str | None:
    """Return the name of the token's shape, or None if it has none."""
    if token.isalpha():
        return None
    match = _SHAPE.fullmatch(token)
    shape = match.lastgroup if match else None
    return "longnumber" if shape in (None, "number") and is_code(token) else shape


def is_code(text: str) -> bool:
    """Tell whether letters and digits are a long number, a reference or a hash, and not a word like ``b12``."""
    return sum(map(str.isdigit, text)) >= LONG_NUMBER_DIGITS or _SHORT_CODE.search(text[:_MAX_CODE_LENGTH]) is not None


def is_unspaced(token: str) -> bool:
    """Tell whether the token starts with a character of a script that puts no spaces between words."""
    return not token.isascii() and _UNSPACED.match(token) is not None


def is_phrase(term: Term) -> bool:
    """Tell whether a term of a vocabulary has several tokens. In an unspaced script, each character is one."""
    return term.kind is TermKind.WORDS and (" " in term.text or (len(term.text) > 1 and is_unspaced(term.text)))
