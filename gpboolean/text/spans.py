"""Where in the original text each token came from.

The tokenisers keep no offsets, which would slow down learning. So the few texts that people look at are cleaned again
with a record of each character's origin, and the real tokens are laid along the result in order.
"""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import regex

from gpboolean.rules.term import Term, TermKind
from gpboolean.text import cleaning
from gpboolean.text.analyzer import NEGATED, Analyzer
from gpboolean.text.matcher import TermMatcher
from gpboolean.text.tokenizers import postgres

Span = tuple[int, int]

_CLEANING_TOKENIZERS = ("default", "tweet", "treebank")
_UNSEEN = regex.compile(r"[\p{M}\p{Default_Ignorable_Code_Point}]+")
_TRAILING_MARKS = regex.compile(r"\p{M}*")
_SPACE = re.compile(r"\s+")
_TREEBANK_QUOTES = ("``", "''")
_DROPPED_BY_POSTGRES = regex.compile(rf"{postgres.ENTITY}|[a-z]++://", regex.V1)
# Past this many letters with no sign of a token, a like word is more probably another occurrence.
_FURTHEST_SKIP = 10_000


@dataclass(frozen=True)
class _Traced:
    """A text made from another, and for each of its characters the span of the original that it stands for."""

    text: str
    origins: list[Span]

    def substitute(self, pattern: Any, replacement: Callable[[Any], str]) -> "_Traced":
        parts: list[str] = []
        origins: list[Span] = []
        done = 0
        for match in pattern.finditer(self.text):
            (start, end), new = match.span(), replacement(match)
            parts += [self.text[done:start], new]
            origins += self.origins[done:start]
            whole = (self.origins[start][0], self.origins[end - 1][1])
            origins += self.origins[start:end] if len(new) == end - start else [whole] * len(new)
            done = end
        return _Traced("".join([*parts, self.text[done:]]), origins + self.origins[done:])

    def each(self, change: Callable[[str], str]) -> "_Traced":
        if self.text.isascii():
            return _Traced(change(self.text), self.origins)
        parts = list(map(lru_cache(maxsize=None)(change), self.text))
        return _Traced("".join(parts), [span for span, part in zip(self.origins, parts, strict=True) for _ in part])


def token_spans(analyzer: Analyzer, text: str) -> list[Span]:
    """The start and end in `text` of each of ``analyzer.tokens(text)``."""
    traced = _cleaned(analyzer.tokenizer, text).each(_fold)
    tokens = [_fold(token.removesuffix(NEGATED)) for token in analyzer.tokens(text)]
    spans, cursor = [], 0
    for index, token in enumerate(tokens):
        start, end = _seek(analyzer.tokenizer, traced.text, token, cursor)
        cursor = start if analyzer.tokenizer == "postgres" and _parts_follow(tokens, index) else end
        if start < end:
            first, last = traced.origins[start][0], traced.origins[end - 1][1]
        else:  # A token of marks alone leaves no trace, and lies just after the one before it.
            first = min(traced.origins[start - 1][1] if start else 0, len(text) - 1)
            last = first + 1
        spans.append((first, _TRAILING_MARKS.match(text, last).end()))
    return spans


def _cleaned(tokenizer: str, text: str) -> _Traced:
    """The text as the tokeniser sees it before it cuts."""
    traced = _Traced(text, [(place, place + 1) for place in range(len(text))])
    if tokenizer == "postgres":
        return traced.substitute(postgres.MARKUP, lambda tag: " ")
    if tokenizer not in _CLEANING_TOKENIZERS:
        return traced
    traced = traced.substitute(cleaning.MARKUP, _address_in_place)
    for _ in range(2):
        traced = traced.substitute(cleaning.ENTITY, lambda entity: html.unescape(entity[0]))
    traced = traced.each(cleaning.normalise)
    if tokenizer == "tweet":
        from nltk.tokenize import casual

        traced = traced.substitute(casual.ENT_RE, lambda entity: "".join(casual.casual_tokenize(entity[0])))
        traced = traced.substitute(casual.HANG_RE, lambda run: run[0][:3].ljust(len(run[0])))
        traced = traced.substitute(_SPACE, lambda _: "")
    return traced


def _address_in_place(tag: re.Match[str]) -> str:
    link = cleaning.LINK.search(tag[0])
    return (" " * link.start(1) + link[1]).ljust(len(tag[0])) if link else " "


def _fold(text: str) -> str:
    """Without case, accents or invisible characters, a token is spelled alike before and after any tokeniser."""
    if text.isascii():
        return text.lower()
    return _UNSEEN.sub("", unicodedata.normalize("NFD", _UNSEEN.sub("", unicodedata.normalize("NFD", text)).casefold()))


def _seek(tokenizer: str, text: str, token: str, cursor: int) -> Span:
    """The token's next place: as a rule, before any other letter."""
    spellings = ('"', *_TREEBANK_QUOTES) if tokenizer == "treebank" and token in _TREEBANK_QUOTES else (token,)
    place = cursor
    while place < len(text):
        if tokenizer == "postgres" and (dropped := _DROPPED_BY_POSTGRES.match(text, place)):
            place = dropped.end()
            continue
        for spelling in spellings:
            if text.startswith(spelling, place):
                return place, place + len(spelling)
        if text[place].isalnum():
            break
        place += 1
    place = text.find(token, cursor, place + len(token) + _FURTHEST_SKIP) if any(map(str.isalnum, token)) else -1
    return (cursor, cursor) if place < 0 else (place, place + len(token))


def _parts_follow(tokens: Sequence[str], index: int) -> bool:
    """PostgreSQL gives a hyphenated word or a URL whole, and then its parts."""
    token = tokens[index]
    host, slash, path = token.partition("/")
    ways = (token.split("-"), [host, slash + path])
    return any(len(parts) > 1 and all(parts) and tokens[index + 1 : index + 1 + len(parts)] == parts for parts in ways)


def locate(analyzer: Analyzer, terms: Iterable[Term], text: str) -> dict[Term, list[Span]]:
    """The start and end in `text` of each occurrence, for those of the terms that it has.

    The occurrences are the matcher's own, so a term is located exactly when it counts as present.
    """
    terms = tuple(dict.fromkeys(terms))
    matcher = TermMatcher(analyzer, terms)
    places, columns = matcher.occurrences(matcher.read([text]))
    spans = token_spans(analyzer, text) if len(places) else []
    lengths = {column: _length(analyzer, terms[column]) for column in set(columns.tolist())}
    found: dict[Term, list[Span]] = {}
    for place, column in sorted(zip(places.tolist(), columns.tolist(), strict=True)):
        starts, ends = zip(*spans[place : place + lengths[column]], strict=True)
        found.setdefault(terms[column], []).append((min(starts), max(ends)))
    return found


def _length(analyzer: Analyzer, term: Term) -> int:
    return len(analyzer.term_tokens(term)) if term.kind is TermKind.WORDS else 1
