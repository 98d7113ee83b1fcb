"""Cleaning that the tokenisers share: markup, paragraphs, Unicode normalisation and lower case."""

import html
import re
import unicodedata
from collections.abc import Callable

import regex

from gpboolean.text.tokenizers.markup import visible_pieces

#: The token between two paragraphs. It is punctuation, so no phrase or negation runs across it.
PARAGRAPH = "¶"

# The brackets of XML's CDATA and of Word's conditions, whose content is seen.
_SECTION_MARK = re.compile(r"<!\[(?:CDATA\[|(?:end)?if[^<>]*+>)|\]\]>")
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[0-9a-f]{1,6}|[a-z][a-z0-9]{1,30});", re.IGNORECASE)
_HYPHENATION = re.compile(r"\xad[^\S\n]*+\n[^\S\n]*+(?=\S)")
_BLANK_LINES = re.compile(r"\n[^\S\n]*+\n\s*+")

#: What is replaced once the tags are gone, in order: a character without which a pattern cannot match, the pattern, and
#: its replacement. Scraped text is often escaped twice.
REPLACEMENTS: tuple[tuple[str, re.Pattern[str], Callable[[re.Match[str]], str]], ...] = (
    ("]", _SECTION_MARK, lambda mark: ""),
    ("&", _ENTITY, lambda entity: html.unescape(entity[0])),
    ("&", _ENTITY, lambda entity: html.unescape(entity[0])),
    ("\xad", _HYPHENATION, lambda hyphenation: ""),
    ("\n", _BLANK_LINES, lambda lines: f" {PARAGRAPH} "),
)

# A joiner between two pictographs is part of one emoji, and stays.
_IGNORED = regex.compile(
    r"(?!\u200d\p{Extended_Pictographic})\p{Default_Ignorable_Code_Point}"
    r"|\p{Emoji_Modifier}(?<=\p{Emoji_Modifier_Base}\ufe0f?.)"
)
# Raised letters after a digit are the ending of an ordinal.
_FOOTNOTE = r"(?<![\d\p{dt=Super}])\p{dt=Super}+|[\p{dt=Super}--\p{L}]+"
# Footnote marks, list numbers and emoji such as the keycaps, which NFKC would join to the word beside them.
_SET_APART = regex.compile(rf"{_FOOTNOTE}|\p{{dt=Circle}}+|[\p{{dt=Fraction}}\p{{Me}}[\p{{Emoji}}&&\p{{L}}]]", regex.V1)
# In these scripts, vowel marks and the stroke that stretches a word are the writer's choice.
_ABJAD = r"[[\p{Arabic}\p{Hebrew}\p{Syriac}]&&\p{L}]"
_TATWEEL = r"[\p{Extender}&&\p{scx=Arabic}]"
_OPTIONAL = regex.compile(rf"(?<={_ABJAD})[\p{{Mn}}{_TATWEEL}]++|(?<!{_TATWEEL}){_TATWEEL}++(?={_ABJAD})", regex.V1)
# NFKC leaves curly quotes alone, and would make a word of ™.
_PUNCTUATION = str.maketrans("’‘ʼ´“”‐–™", "''''\"\"-- ")


def visible_text(text: str) -> str:
    """Remove tags, keeping the addresses of links; decode entities; and put a token between paragraphs."""
    if "<" in text and ">" in text:
        text = "".join(piece.text for piece in visible_pieces(text))
    for character, pattern, replace in REPLACEMENTS:
        if character in text:
            text = pattern.sub(replace, text)
    return text


def normalise(text: str) -> str:
    """Return the text in lower case and form NFKC, with straight quotes and no invisible or optional characters."""
    if text.isascii():
        return text.lower()
    text = _IGNORED.sub("", text).translate(_PUNCTUATION)
    text = unicodedata.normalize("NFKC", _SET_APART.sub(r" \g<0> ", text))
    text = text.lower().replace("i\u0307", "i")  # İ lowers to i and a combining dot.
    # Each step can undo another, so two are repeated: normalising a token again must change nothing.
    return _OPTIONAL.sub("", unicodedata.normalize("NFKC", text)).translate(_PUNCTUATION)


def fold_case(token: str) -> str:
    """Finish what lower case leaves undone: ß is ss, and a final sigma is a sigma."""
    return unicodedata.normalize("NFKC", token.casefold())


def simple_lower(text: str) -> str:
    """Lower each character by itself, as search engines do.

    `str.lower` looks at a sigma's neighbours, and makes two characters of İ.
    """
    return text.replace("İ", "i").replace("Σ", "σ").lower()
