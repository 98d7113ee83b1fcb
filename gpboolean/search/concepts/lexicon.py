"""Which of a corpus's terms could express an idea, going by the language and the texts alone."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property

import numpy as np
import regex

from gpboolean.rules.term import TermKind
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.search.term_matrix import TermMatrix
from gpboolean.text.languages import ENGLISH, is_function_word, is_glue, look_up, opens_phrase
from gpboolean.text.vectors.models import Vectors
from gpboolean.utils.arrays import Flags, Indices

# Letters, perhaps with a tag as in good_NEG, but no Roman numeral.
_WORD = regex.compile(r"(?![ivx]{2,}\Z)[\p{L}\p{M}]+(?:['’/_-][\p{L}\p{M}]+)*")
_HANDLE = regex.compile(r"(?<!\w)(?:@|u/)(\w+)")


class Kind(IntEnum):
    """What sort of term one is. A concept holds terms of one sort, and never `NONE`."""

    NONE = 0
    CONTENT = 1
    FUNCTION = 2
    #: Such as "how long" and "not funny".
    SET_PHRASE = 3


class Lexicon:
    """The terms of a corpus, by their columns, with their `vectors`, their `matrix` and its column sums, `df`."""

    def __init__(self, terms: TermMatrix) -> None:
        vectors = terms.vectors
        assert vectors is not None
        self.terms = terms.columns.terms
        self.vectors = vectors
        self.matrix = terms.columns.matrix
        self.df = self.matrix.getnnz(axis=0)
        self._texts = terms.texts + terms.reading.unlabelled
        self._analyzer = terms.reading.analyzer
        self._language = terms.reading.language or ENGLISH
        self._word_df = {form.text: self.df[column] for column in vectors.columns for form in self.terms[column].forms}
        self._kinds: dict[int, Kind] = {}

    @cached_property
    def common_vectors(self) -> Vectors:
        """The vectors of the commonest words."""
        return self.vectors.words[np.argsort(self.vectors.idf, kind="stable")[: SETTINGS.crowd_words]]

    def kinds(self, columns: Indices) -> Indices:
        """Return each term's `Kind`."""
        self._kinds |= {column: self._kind(column) for column in columns.tolist() if column not in self._kinds}
        return np.array([self._kinds[column] for column in columns.tolist()], np.int64)

    def are_handles(self, columns: Indices) -> Flags:
        """Flag the terms with a word that is mostly a part of someone's user name."""
        return np.array([not self._handles.isdisjoint(self._words(column)) for column in columns], bool)

    def are_ordinary(self, columns: Indices) -> Flags:
        """Flag the terms with a content word that the dictionary knows, and not as a name."""
        entries = ([look_up(word, self._language) for word in self._words(column)] for column in columns)
        is_known = np.array([any(entry and not entry.is_name for entry in own) for own in entries], bool)
        return is_known & (self.kinds(columns) == Kind.CONTENT)

    def overlaps(self, columns: Indices, others: Indices) -> Flags:
        """Return terms by others: whether one has all the other's words, so that one mention could match both."""
        own, their = (self.vectors.parts[rows].sign() for rows in (columns, others))
        shared = (own @ their.T).tocoo()
        is_whole = shared.data >= np.minimum(own.getnnz(axis=1)[shared.row], their.getnnz(axis=1)[shared.col])
        overlaps = columns[:, None] == others
        overlaps[shared.row[is_whole], shared.col[is_whole]] = True
        return overlaps

    def are_bound(self, columns: Indices, overlaps: Flags) -> Flags:
        """Flag the words that are mostly in a phrase among the `columns`, as "united" is, given their `overlaps`."""
        parts = self.vectors.parts[columns]
        is_word = parts.getnnz(axis=1) == 1
        # Any word is often next to one that most texts have.
        has_common_word = parts @ (2 * self.df[self.vectors.columns] > self.matrix.shape[0]) > 0
        phrase_df = self.df[columns] * (~is_word & ~has_common_word & (self.kinds(columns) != Kind.NONE))
        words, phrases = overlaps.nonzero()
        is_bound = np.zeros(len(columns), bool)
        is_bound[words[phrase_df[phrases] >= SETTINGS.fragment_share * self.df[columns[words]]]] = True
        return is_bound & is_word

    def _words(self, column: int) -> Sequence[str]:
        term = self.terms[column]
        if term.text.isascii() or term.kind is TermKind.SHAPE:
            return term.text.split(" ")
        return self._analyzer.term_tokens(term.forms[0])

    def _kind(self, column: int) -> Kind:
        words = self._words(column)
        if self.terms[column].kind is TermKind.SHAPE or not all(map(_WORD.fullmatch, words)):
            return Kind.NONE
        if len(words) == 1:
            if is_function_word(words[0], self._language):
                return Kind.NONE if is_glue(words[0], self._language) else Kind.FUNCTION
            return Kind.NONE if self._is_stump(words[0]) else Kind.CONTENT
        if len(words) == 2 and opens_phrase(words[0], words[1], self._language):
            return Kind.SET_PHRASE
        return Kind.CONTENT if self._is_compound(words, self.df[column]) else Kind.NONE

    def _is_stump(self, word: str) -> bool:
        """Tell what is left of a broken word, such as the "ll" of "we ll" or the "clich" of "clich?"."""
        is_unknown = word.isascii() and look_up(word, self._language) is None
        return is_unknown and (len(word) < 3 or (len(word) > 3 and word in self._shortened_words))

    def _is_compound(self, words: Sequence[str], df: int) -> bool:
        """Tell "credit card" from "of the best", "provide loan", and the "air act" of "clean air act"."""
        if df < SETTINGS.min_phrase_df or any(is_function_word(word, self._language) for word in words):
            return False
        is_bound = df >= SETTINGS.min_phrase_share * min(self._word_df.get(word, np.inf) for word in words)
        return is_bound and self._longer_df[tuple(words)] < SETTINGS.fragment_share * df

    @cached_property
    def _shortened_words(self) -> set[str]:
        return {word[:-1] for word in self._word_df if not word.endswith("s")}

    @cached_property
    def _longer_df(self) -> Counter[tuple[str, ...]]:
        """For a pair of words, the texts that have the commonest phrase of three content words that holds it."""
        is_triple = (self.vectors.parts.getnnz(axis=1) == 3) & (self.df >= SETTINGS.min_phrase_df)
        counts: Counter[tuple[str, ...]] = Counter()
        for column in np.flatnonzero(is_triple).tolist():
            words = tuple(self._words(column))
            if not any(is_function_word(word, self._language) for word in words):
                for pair in (words[:2], words[1:]):
                    counts[pair] = max(counts[pair], self.df[column])
        return counts

    @cached_property
    def _handles(self) -> set[str]:
        counts: Counter[str] = Counter()
        for text in self._texts:
            names = _HANDLE.findall(text.lower()) if "@" in text or "u/" in text else ()
            counts.update(
                {self._analyzer.fold(part) for name in names for part in (name, f"@{name}", *name.split("_"))}
            )
        return {word for word, count in counts.items() if 2 * count >= self._word_df.get(word, 0)}
