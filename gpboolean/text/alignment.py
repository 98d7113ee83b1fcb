"""Alignment: where in the original text each token came from.

The tokenisers keep no offsets, which would slow down learning. So the few texts that people look at are cleaned again
with an offset mapping, and the real tokens are aligned with the result from left to right.
"""

import re
import unicodedata

import regex

from gpboolean.text.analyzer import NEGATION_MARK, Analyzer, get_tokenizer
from gpboolean.text.offsets import MappedText, Span
from gpboolean.text.tokenizers import cleaning, postgres
from gpboolean.text.tokenizers.base import CleaningTokenizer, TokenizerLike
from gpboolean.text.tokenizers.markup import visible_pieces

_MARKS_AND_INVISIBLES = regex.compile(r"[\p{M}\p{Default_Ignorable_Code_Point}\p{Emoji_Modifier}\N{ARABIC TATWEEL}]+")
_TRAILING_MARKS = regex.compile(r"[\p{M}\p{Emoji_Modifier}]*")
_SPACE = re.compile(r"\s+")
_TREEBANK_QUOTES = ("``", "''")
_DROPPED_BY_POSTGRES = regex.compile(rf"{postgres.ENTITY}|[a-z]++://", regex.V1)
# Past this many characters with no sign of a token, the same letters are more probably another occurrence.
_MAX_SKIP = 10_000


def token_spans(analyzer: Analyzer, text: str) -> list[Span]:
    """Return the span in `text` of each of ``analyzer.tokens(text)``, or none if a user's tokeniser made any up."""
    return _align(analyzer, analyzer.tokens(text), without_markup(text, analyzer.tokenizer), text)


def chunk_spans(analyzer: Analyzer, chunk: str) -> list[Span]:
    """Return the span of each token of one chunk of a text that is `without_markup`."""
    return _align(analyzer, list(analyzer.chunk_tokens(chunk)), MappedText.unchanged(chunk), chunk)


def without_markup(text: str, tokenizer: TokenizerLike) -> MappedText:
    """Repeat what the tokeniser does to HTML."""
    mapped = MappedText.unchanged(text)
    if tokenizer == "postgres":
        return mapped.sub(postgres.MARKUP, lambda tag: " ")
    if isinstance(get_tokenizer(tokenizer), CleaningTokenizer):
        if "<" in text:
            mapped = MappedText.joined(visible_pieces(text))
        for _, pattern, replace in cleaning.REPLACEMENTS:
            mapped = mapped.sub(pattern, replace)
    return mapped


def _align(analyzer: Analyzer, tokens: list[str], mapped: MappedText, original: str) -> list[Span]:
    cleaned = _normalised(mapped, analyzer.tokenizer).map_characters(_fold)
    tokens = [_fold(token.removesuffix(NEGATION_MARK)) for token in tokens]
    spans = []
    cursor = 0
    for index, token in enumerate(tokens):
        start, end = _find_token(cleaned.text, token, cursor, analyzer.tokenizer)
        parts_overlap = get_tokenizer(analyzer.tokenizer).count_parts(tokens, index) > 0
        cursor = start if parts_overlap else end
        if start < end:
            original_start, original_end = cleaned.original_span(start, end)
        elif analyzer.is_custom:
            return []
        else:
            # A token of combining marks alone folds to nothing. It lies just after the character before it.
            previous_end = cleaned.ends[start - 1] if start else 0
            original_start = min(previous_end, len(original) - 1)
            original_end = original_start + 1
        spans.append((original_start, _TRAILING_MARKS.match(original, original_end).end()))
    return spans


def _normalised(mapped: MappedText, tokenizer: TokenizerLike) -> MappedText:
    """Repeat the rest of the cleaning that the tokeniser does before it splits the text."""
    if tokenizer == "sql":
        return mapped.map_characters(lambda text: text.replace("’", "'"))
    if isinstance(get_tokenizer(tokenizer), CleaningTokenizer):
        mapped = mapped.map_characters(_normalise_character)
    if tokenizer == "tweet":
        from nltk.tokenize import casual

        # NLTK decodes entities again and cuts repeated punctuation to three. Its tokens can hold spaces, which we drop.
        mapped = mapped.sub(casual.ENT_RE, lambda entity: "".join(casual.casual_tokenize(entity[0])))
        mapped = mapped.sub(casual.HANG_RE, lambda repeat: repeat[0][:3].ljust(len(repeat[0])))
        mapped = mapped.sub(_SPACE, lambda space: "")
    return mapped


def _normalise_character(text: str) -> str:
    """Leave out the spaces that set a character apart, since its neighbour may be of the same token."""
    return text.lower() if text.isascii() else cleaning.normalise(text).replace(" ", "")


def _fold(text: str) -> str:
    """Drop case, accents and invisible characters, so that a token is spelled alike before and after any tokeniser."""
    if text.isascii():
        return text.lower()
    # Case folding can bring new accents, so they are stripped on both sides of it.
    return _strip_marks(_strip_marks(text).casefold())


def _strip_marks(text: str) -> str:
    return _MARKS_AND_INVISIBLES.sub("", unicodedata.normalize("NFD", text))


def _find_token(text: str, token: str, cursor: int, tokenizer: TokenizerLike) -> Span:
    """Return the token's next span in the cleaned text, or an empty span at the cursor if it is not there."""
    spellings: tuple[str, ...] = (token,)
    if tokenizer == "treebank" and token in _TREEBANK_QUOTES:
        spellings = ('"', *_TREEBANK_QUOTES)

    # As a rule, only spaces and punctuation come before the token.
    position = cursor
    while position < len(text):
        dropped = _DROPPED_BY_POSTGRES.match(text, position) if tokenizer == "postgres" else None
        if dropped:
            position = dropped.end()
            continue
        for spelling in spellings:
            if text.startswith(spelling, position):
                return position, position + len(spelling)
        if text[position].isalnum():
            break
        position += 1

    # The tokeniser dropped some letters, such as those of an overlong word.
    if any(map(str.isalnum, token)):
        start = text.find(token, cursor, position + len(token) + _MAX_SKIP)
        if start >= 0:
            return start, start + len(token)
    return cursor, cursor
