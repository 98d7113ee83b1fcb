"""Where in a text each occurrence of a term is."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache, partial
from threading import Lock

import numpy as np

from gpboolean.rules.term import Term, TermKind
from gpboolean.text.alignment import chunk_spans, token_spans, without_markup
from gpboolean.text.analyzer import Analyzer, get_tokenizer
from gpboolean.text.matcher import TermMatcher
from gpboolean.text.offsets import Span
from gpboolean.text.token_table import Ids, TokenReader, chunk_bounds

_MAX_CACHED_TOKENS = 200_000


class Locator:
    """Locates the same terms in text after text, caching the tokens that it has met. Threads may share it.

    The occurrences are the matcher's own, so a term is located exactly when it counts as present.
    """

    def __init__(self, analyzer: Analyzer, terms: Iterable[Term]) -> None:
        self._analyzer = analyzer
        self._terms_of: dict[Term, list[Term]] = {}
        for term in dict.fromkeys(terms):
            for form in term.forms:
                self._terms_of.setdefault(form, []).append(term)
        self._forms = tuple(self._terms_of)
        self._lock = Lock()
        self._clear_caches()

    def locate(self, text: str) -> dict[Term, list[Span]]:
        """Return the span of each occurrence, for those of the terms that the text has.

        A term's list is empty if its tokens are not in the text to point at.
        """
        with self._lock:
            if len(self._reader.tokens) > _MAX_CACHED_TOKENS:
                self._clear_caches()
            return self._locate(text)

    def _clear_caches(self) -> None:
        # Negation changes neither the number of tokens nor their places, but it does change the chunks.
        unmarked = replace(self._analyzer, negation=False)
        self._reader = TokenReader(unmarked)
        self._matcher = TermMatcher(self._analyzer, self._forms, None if self._analyzer.negation else self._reader)
        self._chunk_spans = lru_cache(_MAX_CACHED_TOKENS)(partial(chunk_spans, unmarked))

    def _locate(self, text: str) -> dict[Term, list[Span]]:
        positions, columns = self._matcher.occurrences(self._matcher.read([text]))
        if not len(positions):
            return {}
        order = np.lexsort((columns, positions))
        positions = positions[order]
        columns = columns[order]
        found: dict[int, list[Span]] = {column: [] for column in columns.data}
        span_of = self._token_locator(text)
        if span_of is not None:
            lengths = {column: self._count_tokens(self._forms[column]) for column in found}
            for position, column in zip(positions.data, columns.data, strict=True):
                spans = list(map(span_of, range(position, position + lengths[column])))
                found[column].append(spans[0] if len(spans) == 1 else _covering(spans))
        by_term: dict[Term, set[Span]] = {}
        for column, spans in found.items():
            for term in self._terms_of[self._forms[column]]:
                by_term.setdefault(term, set()).update(spans)
        return {term: sorted(spans) for term, spans in by_term.items()}

    def _token_locator(self, text: str) -> Callable[[int], Span] | None:
        """Return a function from a token's position to its span, or None if a user's tokeniser made up tokens."""
        if not get_tokenizer(self._analyzer.tokenizer).keeps_chunks:
            spans = token_spans(self._analyzer, text)
            return spans.__getitem__ if spans else None

        # Only the chunks that hold a term are aligned, and each distinct one only once.
        cleaned = without_markup(text, self._analyzer.tokenizer)
        starts, ends = _character_bounds(cleaned.text)
        token_counts = self._reader.count_chunk_tokens(cleaned.text)
        token_ends = np.cumsum(token_counts)

        def span_of(position: int) -> Span:
            chunk = token_ends.searchsorted(np.int64(position), side="right")
            offset = int(starts[chunk])
            start, end = self._chunk_spans(cleaned.text[offset : ends[chunk]])[position - token_ends[chunk]]
            return cleaned.original_span(offset + start, offset + end)

        return span_of

    def _count_tokens(self, term: Term) -> int:
        return 1 if term.kind is TermKind.SHAPE else len(self._analyzer.term_tokens(term))


def locate(analyzer: Analyzer, terms: Iterable[Term], text: str) -> dict[Term, list[Span]]:
    """Locate terms in one text, as `Locator.locate` does."""
    return Locator(analyzer, terms).locate(text)


def _character_bounds(text: str) -> tuple[Ids, Ids]:
    """Return where each chunk starts and ends, in characters."""
    starts, ends = chunk_bounds(b" " + text.encode("ascii", "replace") + b" ")
    return (starts - 1).astype(np.int32), (ends - 1).astype(np.int32)


def _covering(spans: list[Span]) -> Span:
    starts, ends = zip(*spans, strict=True)
    return min(starts), max(ends)
