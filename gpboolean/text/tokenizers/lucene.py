"""Reading text as Lucene's ``StandardAnalyzer`` does. It is the ``standard`` analyser of Elasticsearch too.

Words follow the boundary rules of Unicode's annex 29, whose names for the kinds of character are used here.
"""

import re
from collections.abc import Iterator, Sequence

import regex

from gpboolean.text.tokenizers.base import Tokenizer
from gpboolean.text.tokenizers.cleaning import simple_lower

MAX_TOKEN_LENGTH = 255

_IGNORED = r"[\p{WB=Extend}\p{WB=Format}\p{WB=ZWJ}]"
# Skin tones count as emoji, and not as marks on the character before them.
_MARKS = rf"[{_IGNORED}--\p{{Emoji_Modifier}}]*+"
_LETTER = rf"(?:[\p{{WB=ALetter}}\p{{WB=Hebrew_Letter}}]{_MARKS})"
_HEBREW = rf"(?:\p{{WB=Hebrew_Letter}}{_MARKS})"
_DIGIT = rf"(?:\p{{WB=Numeric}}{_MARKS})"
_KATAKANA = rf"(?:\p{{WB=Katakana}}{_MARKS})"
_CONNECTOR = rf"(?:\p{{WB=ExtendNumLet}}{_MARKS})"
_WITHIN_LETTERS = rf"[\p{{WB=MidLetter}}\p{{WB=MidNumLet}}']{_MARKS}(?={_LETTER})"
_WITHIN_DIGITS = rf"[\p{{WB=MidNum}}\p{{WB=MidNumLet}}']{_MARKS}(?={_DIGIT})"
_RUN = (
    rf"""(?:{_KATAKANA}++|(?:{_HEBREW}(?:'{_MARKS}|"{_MARKS}(?={_HEBREW}))"""
    rf"|{_LETTER}(?:{_WITHIN_LETTERS})?|{_DIGIT}(?:{_WITHIN_DIGITS})?)++)"
)
_WORD = rf"{_CONNECTOR}*+{_RUN}(?:{_CONNECTOR}++{_RUN})*+{_CONNECTOR}*+"

_EMOJI_MARKS = rf"[{_IGNORED}--[\p{{Emoji_Modifier}}\ufe0e\ufe0f]]*"
# Unicode has since struck symbols such as ★ and ♡ from its pictographs, but Lucene goes by the older list.
_PICTOGRAPH = (
    r"[\p{Extended_Pictographic}\u2388\u2605\u2607-\u2612\u2614-\u2685\u2690-\u2705\u2708-\u2712\u2765-\u2767"
    r"\U0001f000-\U0001f0ff\U0001f10d-\U0001f10f\U0001f12f\U0001f16c-\U0001f16f\U0001f1ad\U0001f260-\U0001f265"
    r"\U0001f300-\U0001f3fa\U0001f400-\U0001f53d\U0001f546-\U0001f64f\U0001f680-\U0001f6ff\U0001f774-\U0001f77f"
    r"\U0001f7d5-\U0001f7ff\U0001f8b0-\U0001f8ff\U0001fa00-\U0001faff]"
)
_ONE_EMOJI = (
    rf"(?:(?:\u200d*\p{{Emoji_Modifier_Base}}{_EMOJI_MARKS})?\p{{Emoji_Modifier}}{_EMOJI_MARKS}"
    rf"|\u200d*{_PICTOGRAPH}{_EMOJI_MARKS}\ufe0f?)"
)
_EMOJI = (
    rf"{_ONE_EMOJI}(?:(?:\u200d|(?<=\u200d)){_ONE_EMOJI})*"
    rf"|[#*]{_EMOJI_MARKS}\ufe0f?\u20e3{_EMOJI_MARKS}|(?:\p{{Regional_Indicator}}{_MARKS}){{2}}"
)
_UNSPACED = rf"(?:\p{{Line_Break=Complex_Context}}{_MARKS})++|[\p{{Script=Han}}\p{{Script=Hiragana}}]{_MARKS}"

_TOKEN = regex.compile(rf"{_WORD}|{_EMOJI}|{_UNSPACED}", regex.V1)
_NARROW_SPACE = "\u202f"
_PIECE = re.compile(rf"[\S{_NARROW_SPACE}]+")


class LuceneTokenizer(Tokenizer):
    """Words with their inner apostrophes, stops and underscores, emoji, and single Chinese characters."""

    has_shapes = False

    def split(self, prepared: str) -> Sequence[str]:
        # To Unicode the narrow no-break space joins words, as an underscore does.
        return _PIECE.findall(prepared) if _NARROW_SPACE in prepared else prepared.split()

    def tokenize_piece(self, piece: str) -> Sequence[str]:
        if len(piece) > MAX_TOKEN_LENGTH:
            return [simple_lower(token) for token in _tokenize_long(piece)]
        if piece.isascii() and piece.isalnum():
            return (piece.lower(),)
        return [simple_lower(token) for token in _TOKEN.findall(piece)]


def _tokenize_long(piece: str) -> Iterator[str]:
    """Yield tokens as Lucene does: it looks no further ahead than the longest token, and resumes where it stopped."""
    position = 0
    while position < len(piece):
        match = _TOKEN.match(piece, position, position + MAX_TOKEN_LENGTH)
        if match:
            yield match[0]
            position = match.end()
        else:
            position += 1
