"""Finding given terms in texts. Learning and prediction both do it here, so they cannot disagree.

Words, prefixes and shapes depend on one token, so each distinct token is matched once and its columns are kept.
Phrases are found by walking a trie of their stems. A phrase with a prefix in it is found where all its
tokens, which have a hidden column each, occur side by side.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import md5
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from gpboolean.rules.term import Term, TermKind, has_word
from gpboolean.text.analyzer import Analyzer, get_tokenizer
from gpboolean.text.token_table import Batch, GrowingCSR, Ids, TokenReader, in_batches, sorted_unique
from gpboolean.text.trie import NO_WORD, NgramTrie
from gpboolean.utils.arrays import Floats, Indices

_MAX_CACHED_TOKENS = 300_000

#: Few enough that countless words share each digest, and enough that 1 or 2% of strange words pass for familiar ones.
DIGEST_DIGITS = 4


def digest(stem: str) -> str:
    """Return what stands for a familiar word in a model, which so holds no word beyond its rules. SQL has MD5 too."""
    return md5(stem.encode(errors="surrogatepass"), usedforsecurity=False).hexdigest()[:DIGEST_DIGITS]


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
    term_tokens : sequence of tuple of str, optional
        The tokens of the leading terms, which have no inflections. This saves tokenising a whole vocabulary again.
    familiar : sequence of str, optional
        The `digest` of each stem that `familiarity` counts.
    """

    def __init__(
        self,
        analyzer: Analyzer,
        terms: Sequence[Term],
        reader: TokenReader | None = None,
        term_tokens: Sequence[tuple[str, ...]] = (),
        familiar: Sequence[str] = (),
    ) -> None:
        self.analyzer = analyzer
        self._familiar = set(familiar)
        self.n_terms = len(terms)
        self._shape_of = get_tokenizer(analyzer.tokenizer).shape_of
        # Several terms can read alike, such as "Bored" and "boring" under a stemmer, so each key has a list of columns.
        self._word_columns: dict[str, list[int]] = defaultdict(list)
        self._prefix_columns: dict[str, list[int]] = defaultdict(list)
        self._shape_columns: dict[str | None, list[int]] = defaultdict(list)
        phrase_columns: dict[tuple[str, ...], list[int]] = defaultdict(list)
        # For each hidden column: its phrase's column, its token's place in the phrase, and the phrase's length.
        parts: list[tuple[int, int, int]] = []
        forms = ((column, form) for column, whole in enumerate(terms) for form in whole.forms)
        for column, term in forms:
            if term.kind is TermKind.SHAPE:
                self._shape_columns[term.text].append(column)
                continue
            tokens = term_tokens[column] if column < len(term_tokens) else analyzer.term_tokens(term)
            places = analyzer.prefix_places(term) if term.stars or term.kind is TermKind.PREFIX else ()
            stems = tokens if term.text.isascii() and not analyzer.stem else tuple(map(analyzer.stem_of, tokens))
            if len(tokens) > 1 and not places:
                phrase_columns[stems].append(column)
                continue
            for place, token in enumerate(tokens):
                own = column if len(tokens) == 1 else self.n_terms + len(parts)
                if place in places:
                    self._prefix_columns[analyzer.fold(token)].append(own)
                else:
                    self._word_columns[stems[place]].append(own)
                if len(tokens) > 1:
                    parts.append((column, place, len(tokens)))
        self._part_columns, self._part_places, self._part_lengths = np.array(parts, np.int64).reshape(-1, 3).T
        self._phrases = _PhraseMatcher(phrase_columns)
        self._prefix_lengths = sorted(set(map(len, self._prefix_columns)))
        # Most tokens are ruled out by one look-up of their first letters, as many as the shortest prefix has.
        self._prefix_heads = {prefix[: self._prefix_lengths[0]] for prefix in self._prefix_columns}
        self._use_reader(reader or TokenReader(analyzer))

    def read(self, texts: list[str]) -> Batch:
        """Tokenise one batch of texts. Its token ids are valid only until the next batch is read."""
        if len(self._reader.tokens) > _MAX_CACHED_TOKENS:
            self._use_reader(TokenReader(self.analyzer))
        return self._reader.read(texts)

    def batches(self, texts: list[str]) -> Iterator[Batch]:
        """Tokenise any number of texts, a batch at a time."""
        return map(self.read, in_batches(texts))

    def occurrences(self, batch: Batch) -> tuple[Indices, Ids]:
        """Return for each occurrence of a term the position in the batch of its first token, and its column."""
        self._match_new_tokens()
        found = [self._token_columns.gather(batch.token_ids)]
        if self._phrases.word_ids:
            words = np.array(self._token_word_ids).take(batch.token_ids)
            found.extend(self._phrases.find(words))
        positions, columns = zip(*found, strict=True)
        return self._join_prefix_phrases(np.concatenate(positions), np.concatenate(columns))

    def nonzero(self, batch: Batch) -> tuple[NDArray, NDArray]:
        """Return the rows and columns of the ones in the batch's document-term matrix, in row-major order."""
        positions, columns = self.occurrences(batch)
        # A row and a column are packed into one integer, so that one sort orders them and exposes the repeats.
        column_bits = self.n_terms.bit_length()
        fits_int32 = (len(batch) << column_bits) < 2**31  # Half the width sorts twice as fast.
        rows: NDArray = batch.rows().take(positions).astype(np.int32 if fits_int32 else np.int64)
        cells = sorted_unique((rows << column_bits) | columns)
        column_mask = (1 << column_bits) - 1
        return cells >> column_bits, cells & column_mask

    def familiarity(self, batch: Batch) -> Floats:
        """Return the share of each text's tokens that are familiar. The mark of its end counts as one that is."""
        return self._count_tokens(batch, self._token_is_familiar) / batch.lengths

    def word_counts(self, batch: Batch) -> Indices:
        """Return how many of each text's tokens have a letter or a digit."""
        return self._count_tokens(batch, self._token_is_word)

    def _count_tokens(self, batch: Batch, flags: "array[int]") -> Indices:
        self._match_new_tokens()
        starts = np.cumsum(batch.lengths) - batch.lengths
        return np.add.reduceat(np.array(flags).take(batch.token_ids), starts, dtype=np.int64)

    def _join_prefix_phrases(self, positions: Indices, columns: Ids) -> tuple[Indices, Ids]:
        """Replace the occurrences in the hidden columns by those of the phrases that they make up."""
        n_parts = len(self._part_columns)
        if not n_parts:
            return positions, columns
        is_hidden = columns >= self.n_terms
        parts = columns[is_hidden] - self.n_terms
        places = self._part_places[parts]
        # All the tokens of an occurrence give the same key: where the phrase starts, and its first part.
        keys, counts = np.unique((positions[is_hidden] - places) * n_parts + parts - places, return_counts=True)
        starts, firsts = np.divmod(keys, n_parts)
        is_whole = counts == self._part_lengths[firsts]
        return (
            np.concatenate([positions[~is_hidden], starts[is_whole]]),
            np.concatenate([columns[~is_hidden], self._part_columns[firsts[is_whole]].astype(np.int32)]),
        )

    def _use_reader(self, reader: TokenReader) -> None:
        self._reader = reader
        # For each of the reader's token ids: the columns that it matches alone, and its word id in the phrases.
        self._token_columns = GrowingCSR()
        self._token_word_ids = array("i")
        self._token_is_familiar = array("b")
        self._token_is_word = array("b")

    def _match_new_tokens(self) -> None:
        n_matched = len(self._token_word_ids)
        for token in self._reader.tokens[n_matched:]:
            stem = self.analyzer.stem_of(token)
            self._token_columns.append(self._columns_of(self.analyzer.fold(token), stem))
            self._token_word_ids.append(self._phrases.word_ids.get(stem, NO_WORD))
            self._token_is_word.append(has_word(token))
            self._token_is_familiar.append(not token or (bool(self._familiar) and digest(stem) in self._familiar))

    def _columns_of(self, token: str, stem: str) -> list[int]:
        columns = list(self._word_columns.get(stem, ()))
        if self._shape_columns:
            columns += self._shape_columns.get(self._shape_of(token), ())
        if self._prefix_columns and token[: self._prefix_lengths[0]] in self._prefix_heads:
            for length in self._prefix_lengths:
                if length <= len(token):
                    columns += self._prefix_columns.get(token[:length], ())
        return columns


class _PhraseMatcher:
    """Finds phrases of two or more stems.

    Attributes
    ----------
    word_ids : dict
        The id in the trie of each stem that some phrase has.
    """

    def __init__(self, phrase_columns: dict[tuple[str, ...], list[int]]) -> None:
        stems = list(chain.from_iterable(phrase_columns))
        self.word_ids = {stem: word_id for word_id, stem in enumerate(dict.fromkeys(stems), start=NO_WORD + 1)}
        columns = list(phrase_columns.values())

        # The phrases as CSR arrays, so that the trie can be built a level at a time.
        words = np.array([self.word_ids[stem] for stem in stems], dtype=np.int64)
        lengths = np.array([len(phrase) for phrase in phrase_columns], dtype=np.int64)
        starts = np.cumsum(lengths) - lengths

        unfinished = np.arange(len(phrase_columns))
        nodes = words[starts]
        self._trie = NgramTrie(n_words=len(self.word_ids) + 1, first_words=nodes)
        self._level_columns: list[GrowingCSR] = []
        for length in range(2, lengths.max(initial=0) + 1):
            last_words = words[starts[unfinished] + length - 1]
            keys, nodes = np.unique(self._trie.edge_keys(nodes, last_words), return_inverse=True)
            self._trie.add_level(keys)

            ends_here = lengths[unfinished] == length
            node_columns: list[Sequence[int]] = [()] * len(keys)
            for node, phrase in zip(nodes[ends_here].tolist(), unfinished[ends_here].tolist(), strict=True):
                node_columns[node] = columns[phrase]
            self._level_columns.append(GrowingCSR(node_columns))
            unfinished = unfinished[~ends_here]
            nodes = nodes[~ends_here]

    def find(self, words: Ids) -> Iterator[tuple[Indices, Ids]]:
        """Yield for each length the positions in `words` where phrases start, and their columns."""
        levels = self._trie.walk(words)
        next(levels)  # A unigram is no phrase.
        for (starts, nodes), node_columns in zip(levels, self._level_columns, strict=True):
            found, columns = node_columns.gather(nodes)
            yield starts[found], columns
