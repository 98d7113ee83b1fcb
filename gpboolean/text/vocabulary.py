"""Choosing which terms a corpus offers: its words, phrases, prefixes and shapes that are not too rare."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from gpboolean.rules.term import SHAPES, Term, TermKind
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.lookup import KeyIndex
from gpboolean.text.prefixes import word_stems
from gpboolean.text.shapes import shape_of
from gpboolean.text.stream import BATCH_DOCUMENTS, Batch, TokenReader, distinct
from gpboolean.text.tokenizers.base import get_tokenizer
from gpboolean.utils.errors import InputError
from gpboolean.utils.printable import printable
from gpboolean.utils.progress import tracked

LONGEST_TOKEN = 60

_MERGE_EVERY = 32


class Lexicon:
    """A corpus's tokens, grouped by stem.

    Attributes
    ----------
    words : list of str
        For each stem, its commonest token: the real word that stands for it.
    """

    def __init__(self, reader: TokenReader, batches: Sequence[Batch]) -> None:
        self._analyzer: Analyzer = reader.analyzer
        self._batches = batches
        self._tokens = reader.tokens
        self._counts = np.zeros(len(self._tokens), dtype=np.int64)
        for batch in batches:
            counts = np.bincount(batch.tokens)
            self._counts[: len(counts)] += counts
        numbers: dict[str, int] = {}
        self._stems = np.zeros(len(self._tokens), dtype=np.int32)
        self.words: list[str] = []
        for index in np.argsort(-self._counts, kind="stable").tolist():
            token = self._tokens[index]
            self._stems[index] = number = numbers.setdefault(self._analyzer.stem_of(token), len(numbers))
            if number == len(self.words):
                self.words.append(token)

    def forms(self) -> dict[str, list[str]]:
        """The tokens behind each stem."""
        forms: dict[str, list[str]] = {}
        for token in sorted(self._tokens[1:]):
            forms.setdefault(self._analyzer.stem_of(token), []).append(token)
        return forms

    def phrases(self, longest: int, min_df: int) -> Iterator[tuple[str, ...]]:
        """The words, and then the ever longer phrases, that at least `min_df` documents have."""
        found = (_per_document(batch.rows(), self._stems.take(batch.tokens)) for batch in self._round("Counting words"))
        common = [stem for stem in _common(found, min_df).tolist() if self._is_term(self.words[stem])]
        yield from ((self.words[stem],) for stem in common)
        joins = np.zeros(len(self.words), dtype=bool)
        joins[[stem for stem in common if self.words[stem][0].isalnum()]] = True
        shorter = [(word,) for word in self.words]
        levels: list[KeyIndex] = []
        for length in range(2, longest + 1):
            batches = self._round(f"Counting phrases of {length} words")
            keys = _common((self._extensions(batch, joins, levels) for batch in batches), min_df)
            levels.append(KeyIndex(keys))
            starts, ends = np.divmod(keys, len(self.words))
            shorter = [(*shorter[a], self.words[b]) for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
            yield from shorter
            if not shorter:
                return

    def prefixes(self, min_df: int) -> Iterator[Term]:
        """The prefix terms that read as word stems."""
        counts = {token: n for token, n in zip(self._tokens, self._counts.tolist(), strict=True) if token.isalpha()}
        found = word_stems(counts, min_df)
        return (Term(stem, TermKind.PREFIX) for stem in found if len(stem) <= LONGEST_TOKEN and self._reads_back(stem))

    def shapes(self) -> list[Term]:
        """The shape terms, if the tokeniser offers them."""
        offered = SHAPES if get_tokenizer(self._analyzer.tokenizer).has_shapes else ()
        return [Term(shape, TermKind.SHAPE) for shape in offered]

    def _round(self, stage: str) -> Iterator[Batch]:
        return tracked(stage, self._batches, len(self._batches))

    def _is_term(self, token: str) -> bool:
        """Addresses and long numbers count only by their shape, which also keeps them out of saved models."""
        return 0 < len(token) <= LONGEST_TOKEN and shape_of(token) in (None, "number") and self._reads_back(token)

    def _reads_back(self, token: str) -> bool:
        if get_tokenizer(self._analyzer.tokenizer).reads_back:
            return True
        if printable(token) != token:  # No query could spell it without steering the terminal that shows it.
            return False
        try:
            return self._analyzer.term_tokens(Term(token)) == (token,)
        except InputError:
            return False

    def _extensions(self, batch: Batch, joins: NDArray[np.bool_], levels: list[KeyIndex]) -> NDArray[np.int64]:
        """The keys of the phrases one word longer than the last level's, once for each document that has them."""
        stems = self._stems.take(batch.tokens)
        places = np.flatnonzero(joins.take(stems))
        keys = stems[places].astype(np.int64)
        for offset in range(1, len(levels) + 2):
            kept = joins.take(stems[places + offset])
            places = places[kept]
            keys = keys[kept] * len(self.words) + stems[places + offset]
            if offset <= len(levels):
                found, keys = levels[offset - 1].find(keys)
                places = places.take(found)
        return _per_document(batch.rows()[places], keys)


def _per_document(rows: NDArray, keys: NDArray) -> NDArray[np.int64]:
    return distinct(keys.astype(np.int64) * BATCH_DOCUMENTS + rows) // BATCH_DOCUMENTS


def _common(found: Iterable[NDArray[np.int64]], min_df: int) -> NDArray[np.int64]:
    """The sorted keys that are found at least `min_df` times."""
    pending = [np.zeros(0, dtype=np.int64)]
    for keys in found:
        pending.append(keys)
        if len(pending) > _MERGE_EVERY:
            merged = np.sort(np.concatenate(pending))
            # Copies beyond the first `min_df` of a key decide nothing.
            pending = [np.r_[merged[:min_df], merged[min_df:][merged[min_df:] != merged[:-min_df]]]]
    keys, counts = np.unique(np.concatenate(pending), return_counts=True)
    return keys[counts >= min_df]
