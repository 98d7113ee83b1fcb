"""Reading text in a way that DuckDB, PostgreSQL and Spark can repeat, with `lower` and one regular expression.

The patterns keep to what Python's `re`, RE2, Java and PostgreSQL all read alike:

- Characters are given by their ranges. PostgreSQL has no Unicode classes, and the others' differ by version.
- There is no look-ahead, which RE2 lacks.
- PostgreSQL takes the longest alternative and the others the first, so each is longer than any later one that matches.
- A repeated group has a bound, because Java recurses for each repeat.
"""

import re
from collections.abc import Sequence

from gpboolean.text.tokenizers.base import Tokenizer

#: Replaced before the case is lowered. The engines disagree on the lower case of the first two.
RESPELLED = {"İ": "i", "Σ": "σ", "’": "'"}

# The letters, digits and marks of the scripts that put spaces between words, less their common punctuation.
_LETTER = (
    r"[a-z0-9_\u00df-\u00f6\u00f8-\u0588\u058b-\u060b\u0620-\u06d3\u06d5-\u0963\u0966-\u0dff"
    r"\u10a0-\u135f\u1d00-\u1fff\uac00-\ud7af]"
)
# Thai, Lao, Tibetan, Burmese, Khmer and kana, in which each letter is a token, and their combining marks.
_MARKED_LETTER = r"[\u0e01-\u109f\u1780-\u17ff\u3041-\u30ff]"
_MARK = (
    r"[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb4-\u0ebc\u0ec8-\u0ece\u0f71-\u0fbc\u102b-\u103e"
    r"\u17b4-\u17d3\u3099\u309a]"
)
# Anything but white space, control codes and invisible characters.
_VISIBLE = r"[^\u0000-\u0020\u007f-\u00a0\u00ad\u1680\u2000-\u200f\u2028-\u202f\u205f-\u206f\u3000\ufe00-\ufe0f\ufeff]"
_WEB = r"(?:https?://|www[.])"

#: What a token may be, in order of preference.
TOKENS = {
    "an email address": r"[a-z0-9]+(?:[._%+-][a-z0-9]+){0,4}@(?:[a-z0-9-]+[.]){1,5}[a-z]+",
    "a web address": rf"{_WEB}[a-z0-9/#=&%+~_.?:-]*[a-z0-9/]",
    "a number in parts": r"[0-9]+(?:[.,:/-][0-9]+){1,8}",
    "a word": rf"{_LETTER}+(?:'{_LETTER}+){{0,3}}",
    "a letter of an unspaced script, with its marks": rf"{_MARKED_LETTER}{_MARK}+",
    "any other character": _VISIBLE,
}
#: A hyphen just after a token is skipped, so that "well-made" and "well made" are the same phrase.
AFTER_TOKEN = "-?"

#: What the whole of a token of each shape matches.
SHAPES = {
    "email": r"[^ @]+@[^ ]+",
    "url": rf"{_WEB}[^ @]+",
    "number": r"[0-9](?:[.,:/-]?[0-9]){0,3}",
    "longnumber": r"(?:[0-9][.,:/-]?){5}[0-9.,:/-]*",
}

_RESPELLING = str.maketrans(RESPELLED)
_TOKEN = re.compile(f"({'|'.join(TOKENS.values())}){AFTER_TOKEN}")
_SHAPE = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in SHAPES.items()))


class SqlTokenizer(Tokenizer):
    """Much the same tokens as the default's, but with no HTML stripping or Unicode normalisation."""

    def tokenize_piece(self, piece: str) -> Sequence[str]:
        if piece.isascii() and piece.isalnum():
            return (piece.lower(),)
        return _TOKEN.findall(piece.translate(_RESPELLING).lower())

    def shape_of(self, token: str) -> str | None:
        match = _SHAPE.fullmatch(token)
        return match.lastgroup if match else None
