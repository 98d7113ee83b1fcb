"""Reading text as PostgreSQL's ``to_tsvector('simple', text)`` does in a UTF-8 database."""

from collections.abc import Iterator, Sequence

import regex

from gpboolean.text.tokenizers.base import Tokenizer
from gpboolean.text.tokenizers.cleaning import simple_lower

MAX_TOKEN_BYTES = 2046

# The C library counts the digits of other scripts as letters.
_LETTER = r"[[\p{Alphabetic}\p{Nd}]--[0-9]]"
_LETTER_OR_MARK = rf"[{_LETTER}\p{{M}}]"
_WORD_CHARACTER = rf"[{_LETTER_OR_MARK}0-9]"
_PART = rf"(?:{_LETTER}|[0-9]++{_LETTER_OR_MARK}){_WORD_CHARACTER}*+"
_WITH_DIGIT = rf"(?={_LETTER_OR_MARK}*+[0-9]){_PART}"

_EXPONENT = r"[eE][+-]?[0-9]++"
_NUMBER = rf"[0-9]++(?:\.[0-9]++){{2,}}|[+-]?[0-9]++(?:\.[0-9]++)?(?:{_EXPONENT})?"

# Repeats are bounded so that a long run of dots, slashes and letters costs linear time.
_LABELS = rf"(?![0-9]++{_EXPONENT})[A-Za-z0-9]++(?:[-_.][A-Za-z0-9]++){{0,127}}"
_HOST = rf"{_LABELS}\.[A-Za-z]{{2,}}+(?![0-9])(?::[0-9]++)?"
_EMAIL = rf"(?:{_LABELS}|{_WITH_DIGIT})@{_HOST}"
_URL_PATH = r"""/[[!-~]--["<>\\^`{|}]]++"""

_NAME = r"[A-Za-z0-9_][A-Za-z0-9_-]*+"
_PARENT = r"\.\.(?=/|\Z)"
_STEP = rf"/(?:(?:\.\.?|~)/){{0,127}}(?:[.~]?{_NAME}|{_PARENT})"
_FILE = (
    rf"(?:(?:[A-Za-z]++|{_WITH_DIGIT})(?:\.{_NAME}|{_STEP})|(?:[0-9]++|\.\.?|~)?{_STEP}|~{_NAME}|{_PARENT})"
    rf"(?:\.{_NAME}|{_STEP})*+"
)

# Stands where a tag was and at the start of the text: only there, or straight after a token, can a path begin
# with a dot or a tilde. PostgreSQL's text cannot hold this character.
_BOUNDARY = "\0"
_BLANKS = rf"[^{_LETTER}0-9<+&/\x00\-]*+"
ENTITY = rf"&(?:[A-Za-z:_][{_LETTER}0-9:_.\-]*+|#[0-9]++|#[xX][0-9A-Fa-f]++);"
_DROPPED = rf"\x00|{ENTITY}|[A-Za-z]++://|[+-](?=[0-9]++\.[0-9]++\.[0-9])"

_LEADING_BLANKS = regex.compile(_BLANKS, regex.V1)
_TOKEN = regex.compile(
    rf"{_DROPPED}|(?<plain>[0-9]++{_EXPONENT}|{_EMAIL})|(?<host>{_HOST})(?<path>{_URL_PATH})?|(?<plain>{_FILE})"
    rf"|(?<compound>{_PART}(?:-{_PART})++)(?:-(?=[0-9]))?|(?<plain>{_PART}|{_NUMBER})|.{_BLANKS}",
    regex.V1 | regex.DOTALL,
)

_SPACE = r"[\s--[\x85\xa0\u2007\u202f]]"
_ATTRIBUTES = rf"""(?:[A-Za-z0-9=_#/:.&?%~\-]|{_SPACE}|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')*+>"""
_CODE = r"(?i:script|style)"
MARKUP = regex.compile(
    rf"<(?:{_CODE}(?=>|{_SPACE}).*?(?:</{_CODE}(?=>|{_SPACE}){_ATTRIBUTES}|\Z)|!--.*?-->|(?:![Dd]|\?x){_ATTRIBUTES}"
    rf"|(?:/?[A-Za-z]|[:_])[{_LETTER}0-9:_.\-]*+(?:/?>|{_SPACE}{_ATTRIBUTES}))",
    regex.V1 | regex.DOTALL,
)


class PostgresTokenizer(Tokenizer):
    """Words, numbers, addresses and paths, without HTML tags. A hyphenated word or a URL is followed by its parts."""

    has_shapes = False
    keeps_chunks = False

    def prepare(self, text: str) -> str:
        text = text.replace(_BOUNDARY, " ")
        if "<" in text:
            text = _strip_markup(text)
        return _BOUNDARY + text

    def tokenize_piece(self, piece: str) -> Sequence[str]:
        found = (piece,) if piece.isascii() and piece.isalpha() else _parse(piece)
        return [simple_lower(token) for token in found if len(token.encode()) <= MAX_TOKEN_BYTES]

    def count_parts(self, tokens: Sequence[str], index: int) -> int:
        host, slash, path = tokens[index].partition("/")
        for parts in (tokens[index].split("-"), [host, slash + path]):
            following = tokens[index + 1 : index + 1 + len(parts)]
            if len(parts) > 1 and all(parts) and list(following) == parts:
                return len(parts)
        return 0


def _strip_markup(text: str) -> str:
    # Comments that are never closed are broken up first, or each would cost a search to the end of the text.
    head, close, tail = text.rpartition("-->")
    return MARKUP.sub(_BOUNDARY, head + close + tail.replace("<!--", "< --"))


def _parse(piece: str) -> Iterator[str]:
    start = _LEADING_BLANKS.match(piece).end()
    for match in _TOKEN.finditer(piece, start):
        if match["plain"]:
            yield match["plain"]
        elif match["compound"]:
            yield match["compound"]
            yield from match["compound"].split("-")
        elif match["path"]:
            yield from (match[0], match["host"], match["path"])
        elif match["host"]:
            yield match["host"]
