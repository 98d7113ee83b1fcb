"""The default tokeniser, for any script."""

from collections.abc import Sequence

import regex

from gpboolean.text.shapes import EMAIL, LETTER, NUMBER, UNSPACED, URL
from gpboolean.text.tokenizers.base import Tokenizer
from gpboolean.text.tokenizers.cleaning import normalise, strip_markup

_LETTERS = rf"{LETTER}[{LETTER}\p{{M}}]*+"
_EMOJI = r"\p{Regional_Indicator}{2}|\p{Extended_Pictographic}(?:\p{Emoji_Modifier}|\u200d\p{Extended_Pictographic})*"

# The `regex` module is used directly: `re` drops combining marks, and NLTK's wrapper costs seconds to import.
# A hyphen inside a word is skipped, so that "well-made" and "well made" are the same phrase.
_TOKEN = regex.compile(
    rf"({UNSPACED}\p{{M}}*+|{EMAIL}|{URL}|{NUMBER}(?![{LETTER}\p{{M}}]|'{LETTER})|{_LETTERS}(?:'{_LETTERS})*+)"
    rf"(?:-(?={LETTER}))?"
    rf"|({_EMOJI}|[\p{{P}}\p{{S}}])",
    regex.V1,
)


class DefaultTokenizer(Tokenizer):
    """Words with their contractions and marks, emoji, punctuation, and single characters of unspaced scripts."""

    is_idempotent = True

    def prepare(self, text: str) -> str:
        return strip_markup(text)

    def tokenize_piece(self, piece: str) -> Sequence[str]:
        if piece.isascii() and piece.isalnum():
            return (piece.lower(),)
        return [word or symbol for word, symbol in _TOKEN.findall(normalise(piece))]
