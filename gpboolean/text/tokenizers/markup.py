"""What a reader sees of a text that may hold HTML or XML.

Most texts are not well-formed documents, and a browser would take ``a<b the mice improved, but not where c>d`` for a
tag. So the parser is shown only the ``<`` that start something well-formed, and a tag that reads as prose is kept.
"""

import re
from html.parser import HTMLParser
from typing import NamedTuple

_INLINE_NAMES = """a abbr b bdi bdo big bold cite code data del dfn em ext-link font i inf ins italic kbd mark monospace
    named-content nobr q roman s samp sc scp small span strike strong styled-content sub time tt u underline var wbr"""
_BLOCK_NAMES = """abstract abstracttext address article aside blockquote body caption center dd details div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html legend li list list-item main nav ol
    option p para pre sec section summary table tbody td tfoot th thead title tr ul"""
_OTHER_NAMES = "button col iframe img input label link meta script select style sup"

_BLANK_LINE = "\n\n"
#: What each element of HTML and of JATS, the markup of journal articles, leaves in the text. Any other leaves a space.
_GAPS = {
    **dict.fromkeys(_INLINE_NAMES.split(), ""),
    **dict.fromkeys(_BLOCK_NAMES.split(), _BLANK_LINE),
    **dict.fromkeys(_OTHER_NAMES.split(), " "),
    "br": "\n",
}
_UNSEEN_NAMES = ("script", "style")

_NAME = r"[a-z][a-z0-9_:.-]*+"
# The bound keeps the time linear where quotes hide one tag's start from another.
_ATTRIBUTES = rf"""(?:\s*+{_NAME}(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>"'=][^\s<>]*+))?+){{0,64}}+"""
_WELL_FORMED = rf"{_NAME}{_ATTRIBUTES}\s*+/?>|/{_NAME}\s*+>|!--(?!-?>)|(?:!doctype|\?xml)[^<>]*+>"
# Mail programs and spreadsheets garble quotes. Such a tag is known by its first quoted value.
_GARBLED = rf"""(?P<name>{_NAME})\s[^<>"=]*+=[^<>"]*+(?:(?<==)|(?<==3D))"[^<>]*+>"""
_STRAY = re.compile(rf"<(?!{_WELL_FORMED})(?:{_GARBLED})?", re.ASCII | re.IGNORECASE)
_LINE_ENDS = re.compile(r"\xad?\r?\n\s*+")
_END_TAG = re.compile(rf"</({_NAME})", re.ASCII | re.IGNORECASE)
_ADDRESS = re.compile(r"https?://[^\s<>]+", re.IGNORECASE)


class Piece(NamedTuple):
    """Some of what a reader sees, and the slice of the original that it stands for."""

    text: str
    start: int
    end: int


def visible_pieces(text: str) -> list[Piece]:
    """Cut a text into its prose and the gaps that its tags leave. Links' addresses come last, out of the way."""
    parser = _Parser(text)
    text = _LINE_ENDS.sub(_unwrap, text)
    pieces = []
    position = 0
    for gap in parser.gaps:
        pieces += [Piece(text[position : gap.start], position, gap.start), gap]
        position = gap.end
    return [*pieces, Piece(text[position:], position, len(text)), *parser.addresses]


def _as_parsed(text: str) -> str:
    """Blank what the parser should pass over. The length stays, and on one line a column is an offset."""
    # A comment that is never closed would cost a search to the end of the text.
    head, close, tail = text.rpartition("-->")
    blanked = _STRAY.sub(_blank, head + close + tail.replace("<!--", "_!--"))
    return blanked.replace("\n", " ").replace("&", "_")


def _blank(stray: re.Match[str]) -> str:
    return f"<{stray['name']}".ljust(len(stray[0]) - 1) + ">" if stray["name"] else "_"


def _unwrap(line_ends: re.Match[str]) -> str:
    """Make spaces of one line end. It only wraps the markup, and beside another tag's would read as a blank line."""
    is_kept = line_ends[0].count("\n") > 1 or line_ends[0].startswith("\xad")
    return line_ends[0] if is_kept else " " * len(line_ends[0])


class _Parser(HTMLParser):
    """Finds the markup of one text."""

    # Later versions of Python would read the tags inside a title as text.
    RCDATA_CONTENT_ELEMENTS = ()  # type: ignore[misc]

    def __init__(self, text: str) -> None:
        super().__init__()
        self.gaps: list[Piece] = []
        self.addresses: list[Piece] = []
        self._text = text
        self._parsed = _as_parsed(text)
        self._closed = {name.lower() for name in _END_TAG.findall(self._parsed)}
        self._unseen_start: int | None = None
        self.CDATA_CONTENT_ELEMENTS = tuple(self._closed.intersection(_UNSEEN_NAMES))  # type: ignore[misc]
        self.feed(self._parsed)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        source = self.get_starttag_text() or ""
        if not self._is_markup(tag, attrs, source):
            return
        gap = self._add_gap(_GAPS.get(_local_name(tag), " "), min_length=len(source))
        if tag in self.CDATA_CONTENT_ELEMENTS:
            self._unseen_start = gap.start
        if address := _ADDRESS.match(dict(attrs).get("href") or ""):
            start = gap.start + source.find(address[0])
            end = start + len(address[0])
            self.addresses += [Piece(_BLANK_LINE, gap.start, gap.end), Piece(self._text[start:end], start, end)]

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        self._unseen_start = None

    def handle_endtag(self, tag: str) -> None:
        gap = self._add_gap(_GAPS.get(_local_name(tag), " "))
        if self._unseen_start is not None:
            self.gaps[-2:] = [gap._replace(start=self._unseen_start)]
            self._unseen_start = None

    def handle_comment(self, data: str) -> None:
        self._add_gap("", min_length=len(f"<!--{data}>"))

    def handle_decl(self, decl: str) -> None:
        self._add_gap(" ")

    def handle_pi(self, data: str) -> None:
        self._add_gap(" ")

    def _is_markup(self, tag: str, attrs: list[tuple[str, str | None]], source: str) -> bool:
        """Tell a tag from words in angle brackets, such as ``<ACME Corp>`` and ``x <b and c> y``."""
        is_closed = tag in self._closed or source.endswith("/>")
        n_values = sum(value is not None for _, value in attrs)
        n_words = len(attrs) - n_values
        is_element = is_closed or _local_name(tag) in _GAPS or n_values > 0
        return is_element and n_words <= n_values + is_closed

    def _add_gap(self, text: str, min_length: int = 1) -> Piece:
        """Record that the markup at the parser's position leaves this text."""
        _, start = self.getpos()
        gap = Piece(text, start, self._parsed.index(">", start + min_length - 1) + 1)
        self.gaps.append(gap)
        return gap


def _local_name(tag: str) -> str:
    return tag.rpartition(":")[2]
