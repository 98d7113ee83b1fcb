"""Finding addresses, phone and account numbers and hashes in a text, to keep them out of models and pages.

They are sought in the text and not among its tokens, since a tokeniser may cut one into harmless-looking pieces.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator

import regex

from gpboolean.text.alignment import without_markup
from gpboolean.text.offsets import Span
from gpboolean.text.shapes import ADDRESS_AHEAD, EMAIL, HOST, LETTER, UNSPACED, URL, is_code
from gpboolean.text.tokenizers.cleaning import visible_text

_UNSPACED_EMAIL = rf"(?:{UNSPACED}{{1,8}}+|{LETTER}{{1,64}}+)@(?:[\w-]{{1,63}}+\.){{1,5}}\p{{L}}{{2,24}}+"
_URL_START = rf"(?:https?|ftp)://|www\.|{HOST}[a-z]{{2,6}}+/"
_WHOLE_URL = rf"""(?:{_URL_START})[\S--[<>"]--[\p{{P}}--\p{{ASCII}}]]+(?<![.,;:!?')\]])"""
_ADDRESS = rf"{ADDRESS_AHEAD}(?i:{EMAIL}|{_UNSPACED_EMAIL}|{_WHOLE_URL}|{URL})"

_JOINER = r"[/\p{Pd}]|\.(?=\p{L}?\d)|(?<=\d\p{L}?)[,:](?=\p{L}?\d)"
_REST_OF_CODE = rf"{LETTER}*+(?:(?:{_JOINER}){LETTER}++)*+"
_IBAN = r"[A-Za-z]{2}\d\d(?:\h[A-Za-z]{4})?(?:\h[A-Z\d]{1,4}\b){3,8}"
_GROUPED_NUMBER = rf"[+(]?\d++(?:(?:[\h()/\p{{Pd}}]{{1,3}}|\.)\d{_REST_OF_CODE})++"
_CODE = rf"(?=[^\s\d]{{0,32}}+\d)(?:{_IBAN}|{_GROUPED_NUMBER}|#?{LETTER}{_REST_OF_CODE})"

# The digits of an entity, as in "&#8217;", are no number.
_CANDIDATE = regex.compile(rf"&#\w++;|(?<!{LETTER})(?:(?<address>{_ADDRESS})|(?<code>{_CODE}))", regex.V1)

# That pattern is slow, so it reads only the words round a hint, which every identifier has.
_HINT = r"[.:\d](?:(?<=\.)[^\W\d][^\s.]|(?<=:)//|(?<=\d)(?:(?:\D{0,8}+\d){4}|[a-zA-Z]++\d|(?<=[#a-zA-Z-].)\d{3}))"
_FROM_HINT = re.compile(rf"{_HINT}\S*+(?:\D{{0,8}}+\d\S*+)*+")

_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")


def mask_identifiers(text: str, mask: Callable[[str], str]) -> str:
    """Replace each identifier by what `mask` makes of it: those that a reader sees, and those inside markup."""
    seen = _plain(visible_text(text))
    if seen != text and any(_find(seen)):
        mapped = without_markup(text, "default").map_characters(_plain)
        text = _replace(text, sorted(mapped.original_span(*span) for span in _find(mapped.text)), mask)
    return _replace(text, _find(text), mask)


def _plain(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))


def _find(text: str) -> Iterator[Span]:
    done = 0
    for stretch in _FROM_HINT.finditer(text):
        start = max(done, text.rfind(" ", done, stretch.start()))
        done = stretch.end()
        for found in _CANDIDATE.finditer(text, start, done):
            if found["address"] or (found["code"] and is_code(found["code"])):
                yield found.span()


def _replace(text: str, spans: Iterable[Span], mask: Callable[[str], str]) -> str:
    parts = []
    done = 0
    for start, end in spans:
        if end > done:
            parts += [text[done:start], mask(text[max(done, start) : end])]
            done = end
    return "".join([*parts, text[done:]])
