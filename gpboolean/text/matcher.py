"""Finding given terms in texts. Learning and prediction both do it here, so they cannot disagree."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpboolean.rules.term import Term, TermKind
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.lookup import GrowingLists, KeyIndex
from gpboolean.text.shapes import shape_of
from gpboolean.text.stream import Batch, TokenReader, distinct, in_batches
from gpboolean.utils.arrays import Indices

_MAX_KNOWN_TOKENS = 300_000


class _Phrases:
    """A trie of stems that is walked one level at a time, for all places in a batch at once."""

    def __init__(self, phrases: dict[tuple[str, ...], list[int]]) -> None:
        stems = dict.fromkeys(chain.from_iterable(phrases))
        self.numbers = {stem: number for number, stem in enumerate(stems, 1)}
        self._base = len(stems) + 1
        self._opens = np.zeros(self._base, dtype=bool)
        self._levels: list[tuple[KeyIndex, GrowingLists]] = []
        lengths, lists = np.fromiter(map(len, phrases), np.int64), list(phrases.values())
        spelled = np.fromiter(map(self.numbers.__getitem__, chain.from_iterable(phrases)), np.int64)
        starts, going = np.cumsum(lengths) - lengths, np.arange(len(phrases))
        nodes = spelled[starts]
        self._opens[nodes] = True
        for offset in range(1, lengths.max(initial=0)):
            keys, nodes = np.unique(nodes * self._base + spelled[starts[going] + offset], return_inverse=True)
            ends = lengths[going] == offset + 1
            ending = dict(zip(nodes[ends].tolist(), going[ends].tolist(), strict=True))
            columns = GrowingLists(lists[ending[node]] if node in ending else () for node in range(len(keys)))
            self._levels.append((KeyIndex(keys), columns))
            going, nodes = going[~ends], nodes[~ends]

    def find(self, stems: NDArray) -> Iterator[tuple[Indices, NDArray[np.int32]]]:
        """For each phrase length, where phrases start and their columns."""
        places = np.flatnonzero(self._opens.take(stems[:-1]) & (stems[1:] > 0))
        nodes = stems[places].astype(np.int64)
        for offset, (keys, columns) in enumerate(self._levels, 1):
            found, nodes = keys.find(nodes * self._base + stems.take(places + offset))
            places = places.take(found)
            indices, matched = columns.gather(nodes)
            yield places[indices], matched


class TermMatcher:
    """Finds terms in texts. Term `i` is column `i` of its answers. One thread at a time may use it.

    Parameters
    ----------
    analyzer : Analyzer
        How texts and terms are read.
    terms : sequence of Term
        What to look for.
    reader : TokenReader, optional
        The reader that made the batches, if they were tokenised already.
    spellings : sequence of tuple of str, optional
        The tokens of the first terms, if they are at hand.
    """

    def __init__(
        self,
        analyzer: Analyzer,
        terms: Sequence[Term],
        reader: TokenReader | None = None,
        spellings: Sequence[tuple[str, ...]] = (),
    ) -> None:
        self.analyzer = analyzer
        self.width = len(terms)
        self._words: dict[str, list[int]] = defaultdict(list)
        self._prefixes: dict[str, list[int]] = defaultdict(list)
        self._shapes: dict[str | None, list[int]] = defaultdict(list)
        phrases: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for column, term in enumerate(terms):
            if term.kind is TermKind.SHAPE:
                self._shapes[term.text].append(column)
                continue
            tokens = spellings[column] if column < len(spellings) else analyzer.term_tokens(term)
            stems = tuple(map(analyzer.stem_of, tokens)) if analyzer.stem else tokens
            if term.kind is TermKind.PREFIX:
                self._prefixes[tokens[0]].append(column)
            elif len(stems) == 1:
                self._words[stems[0]].append(column)
            else:
                phrases[stems].append(column)
        self._phrases = _Phrases(phrases)
        self._prefix_lengths = sorted(set(map(len, self._prefixes)))
        self._prefix_heads = {prefix[: self._prefix_lengths[0]] for prefix in self._prefixes}
        self._start(TokenReader(analyzer) if reader is None else reader)

    def read(self, texts: list[str]) -> Batch:
        """Tokenise some texts. A batch is good until the next one is read."""
        if len(self._reader.tokens) > _MAX_KNOWN_TOKENS:
            self._start(TokenReader(self.analyzer))
        return self._reader.read(texts)

    def batches(self, texts: list[str]) -> Iterator[Batch]:
        """Tokenise any number of texts, a batch at a time."""
        return map(self.read, in_batches(texts))

    def occurrences(self, batch: Batch) -> tuple[Indices, Indices]:
        """Each occurrence of a term: the place in the batch of its first token, and its column."""
        for token in self._reader.tokens[len(self._phrase_stems) :]:
            self._learn(token)
        found = [self._token_columns.gather(batch.tokens)]
        if self._phrases.numbers:
            found += self._phrases.find(np.array(self._phrase_stems).take(batch.tokens))
        places, columns = zip(*found, strict=True)
        return np.concatenate(places), np.concatenate(columns)

    def cells(self, batch: Batch) -> tuple[NDArray, NDArray]:
        """The row and column of each term that a document has, once each and in order."""
        places, columns = self.occurrences(batch)
        shift = self.width.bit_length()
        kind: Any = np.int32 if len(batch) << shift < 2**31 else np.int64  # Half the width sorts twice as fast.
        cells = distinct(batch.rows().take(places).astype(kind) << shift | columns)
        return cells >> shift, cells & (1 << shift) - 1

    def _start(self, reader: TokenReader) -> None:
        self._reader = reader
        self._token_columns = GrowingLists()
        self._phrase_stems = array("i")

    def _learn(self, token: str) -> None:
        stem = self.analyzer.stem_of(token)
        columns = self._words.get(stem, [])
        if self._shapes:
            columns = columns + self._shapes.get(shape_of(token), [])
        if self._prefixes and token[: self._prefix_lengths[0]] in self._prefix_heads:
            heads = (token[:length] for length in self._prefix_lengths if length <= len(token))
            columns = columns + [column for head in heads for column in self._prefixes.get(head, ())]
        self._token_columns.append(columns)
        self._phrase_stems.append(self._phrases.numbers.get(stem, 0))
