"""Finding addresses, phone and account numbers and hashes in a text, to keep them out of models and pages.

They are sought in the text and not among its tokens, since a tokeniser may cut one into harmless-looking pieces.
"""

import re
from collections.abc import Callable

import regex

from gpboolean.text.shapes import ADDRESS_AHEAD, EMAIL, LETTER, UNSPACED, URL, is_code

_UNSPACED_EMAIL = rf"(?:{UNSPACED}{{1,8}}+|{LETTER}{{1,64}}+)@(?:[\w-]{{1,63}}+\.){{1,5}}\p{{L}}{{2,24}}+"
_WHOLE_URL = r"""(?:(?:https?|ftp)://|www\.)[\S--[<>"]--[\p{P}--\p{ASCII}]]+(?<![.,;:!?')\]])"""
_ADDRESS = rf"{ADDRESS_AHEAD}(?i:{EMAIL}|{_UNSPACED_EMAIL}|{_WHOLE_URL}|{URL})"

_REST_OF_CODE = rf"{LETTER}*+(?:(?:[./\p{{Pd}}]|(?<=\d{LETTER}?)[,:]){LETTER}++)*+"
_IBAN_START = r"[A-Za-z]{2}\d\d\h(?:[A-Za-z]{4}\h)?"
_GROUPED_NUMBER = rf"(?:{_IBAN_START}|[+(])?\d++(?:(?:[\h()\p{{Pd}}]{{1,3}}|[./])\d{_REST_OF_CODE})++"
_CODE = rf"(?=[^\s\d]{{0,32}}+\d)(?:{_GROUPED_NUMBER}|#?{LETTER}{_REST_OF_CODE})"

# The digits of an entity, as in "&#8217;", are no number.
_CANDIDATE = regex.compile(rf"&#\w++;|(?<!{LETTER})(?:(?<address>{_ADDRESS})|(?<code>{_CODE}))", regex.V1)

# That pattern is slow, so it reads only the words round a hint, which every identifier has.
_HINT = r"[.:\d](?:(?<=\.)[^\W\d][^\s.]|(?<=:)//|(?<=\d)(?:(?:\D{0,8}+\d){4}|[a-zA-Z]++\d|(?<=[#-].)\d{3}))"
_FROM_HINT = re.compile(rf"{_HINT}\S*+(?:\D{{0,8}}+\d\S*+)*+")


def mask_identifiers(text: str, mask: Callable[[str], str]) -> str:
    """Replace each identifier of a text by what `mask` makes of it."""

    def replace(found: regex.Match[str]) -> str:
        is_identifier = found["address"] or (found["code"] and is_code(found["code"]))
        return mask(found[0]) if is_identifier else found[0]

    parts = []
    done = 0
    for stretch in _FROM_HINT.finditer(text):
        start = max(done, text.rfind(" ", done, stretch.start()))
        parts += [text[done:start], _CANDIDATE.sub(replace, text[start : stretch.end()])]
        done = stretch.end()
    return "".join([*parts, text[done:]])
