"""Cleaning that the tokenisers share: HTML stripping, Unicode normalisation and lower case."""

import html
import re
import unicodedata

import regex

# Only real HTML names count as tags, so that "<ACME Corp>" and "x <y and z> 0" keep their words.
_TAG_NAMES = (
    "a|abbr|article|aside|b|big|blockquote|body|br|button|caption|center|cite|code|col|dd|del|div|dl|dt|em|"
    "figcaption|figure|font|footer|form|h[1-6]|head|header|hr|html|i|iframe|img|input|ins|label|li|link|main|mark|"
    "meta|nav|o:p|ol|option|p|pre|q|s|script|section|select|small|span|strike|strong|style|sub|sup|table|tbody|td|"
    "tfoot|th|thead|title|tr|tt|u|ul|wbr"
)
MARKUP = re.compile(
    r"<(script|style)\b[^<>]*+>(?:[^<]++|<(?!/?\1))*+</\1\s*>"
    r"|<!--(?:[^<-]++|<(?!!--)|-(?!->))*+-->|<!doctype[^<>]*+>"
    rf"|</?(?:{_TAG_NAMES})(?:\s*+/?|\s[^<>=]*+=[^<>]*+)>",
    re.IGNORECASE,
)
LINK = re.compile(r"""href\s*=\s*["']?(https?://[^\s"'<>]+)""", re.IGNORECASE)
ENTITY = re.compile(r"&(?:#\d{1,7}|#x[0-9a-f]{1,6}|[a-z][a-z0-9]{1,30});", re.IGNORECASE)
# Scraped text is often escaped twice.
UNESCAPE_PASSES = 2
# A joiner between two pictographs is part of one emoji, and stays.
_INVISIBLE = regex.compile(r"(?!\u200d\p{Extended_Pictographic})\p{Default_Ignorable_Code_Point}")
# NFKC leaves curly quotes alone, and would join the letters of ™ to the word before it.
_PUNCTUATION = str.maketrans({"’": "'", "‘": "'", "ʼ": "'", "´": "'", "“": '"', "”": '"', "™": " ", "‐": "-"})


def strip_markup(text: str) -> str:
    """Remove HTML tags, keeping the addresses of links, and decode entities."""
    if "<" in text:
        text = MARKUP.sub(_link_address, text)
    for _ in range(UNESCAPE_PASSES):
        if "&" in text:
            text = ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return text


def normalise(text: str) -> str:
    """Return the text in lower case and form NFKC, with straight quotes and no invisible characters."""
    if text.isascii():
        return text.lower()
    text = _INVISIBLE.sub("", text).translate(_PUNCTUATION)
    text = unicodedata.normalize("NFKC", text)
    text = text.lower().replace("i\u0307", "i")  # İ lowers to i and a combining dot.
    # Each step can undo another, so two are repeated: normalising a token again must change nothing.
    return unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)


def simple_lower(text: str) -> str:
    """Lower each character by itself, as search engines do.

    `str.lower` looks at a sigma's neighbours, and makes two characters of İ.
    """
    return text.replace("İ", "i").replace("Σ", "σ").lower()


def _link_address(tag: re.Match[str]) -> str:
    link = LINK.search(tag[0])
    return f" {link[1]} " if link else " "
