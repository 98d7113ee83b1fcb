"""The default tokeniser, for any script."""

from collections.abc import Sequence

import regex

from gpboolean.text.shapes import ADDRESS_AHEAD, EMAIL, LETTER, NUMBER, UNSPACED, URL
from gpboolean.text.tokenizers.base import CleaningTokenizer
from gpboolean.text.tokenizers.cleaning import normalise

_ALPHANUMERIC = rf"[{LETTER}--_]"
_LETTERS = rf"{_ALPHANUMERIC}[{_ALPHANUMERIC}\p{{M}}]*+"
# Unicode's annex 29 suggests a break between an apostrophe and a vowel, for "l'économie" and "dell'arte".
_VOWEL = r"[aeiouyh[\p{Latin}--\p{ASCII}]]"
_JOINER = rf"(?:'(?!{_VOWEL})|_++)"
_WORD = rf"{NUMBER}(?!\p{{M}}|{_JOINER}?{_ALPHANUMERIC})|{_LETTERS}(?:{_JOINER}{_LETTERS})*+"
_EMOJI = r"\p{Regional_Indicator}{2}|\p{Extended_Pictographic}(?:\u200d\p{Extended_Pictographic})*"

# The `regex` module is used directly: `re` drops combining marks, and NLTK's wrapper costs seconds to import.
# Underscores of emphasis, an elision and a hyphen are skipped, so that "well-made" and "well made" are the same phrase.
_TOKEN = regex.compile(
    rf"_*+({UNSPACED}\p{{M}}*+|{ADDRESS_AHEAD}(?:{EMAIL}|{URL})|{_WORD})(?:-(?={LETTER})|'(?={_VOWEL})|_++)?"
    rf"|({_EMOJI}|_++|[\p{{P}}\p{{S}}])",
    regex.V1,
)


class DefaultTokenizer(CleaningTokenizer):
    """Words with their contractions and marks, emoji, punctuation, and single characters of unspaced scripts."""

    is_idempotent = True

    def tokenize_piece(self, piece: str) -> Sequence[str]:
        if piece.isascii() and piece.isalnum():
            return (piece.lower(),)
        return [word or symbol for word, symbol in _TOKEN.findall(normalise(piece))]
