"""A trie of n-grams that is walked for every position of a batch at once, and the hash index under it.

The vocabulary grows one to count the n-grams of a corpus, and the matcher builds one to find given phrases.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gpboolean.text.token_table import Ids, hash_slots, table_size
from gpboolean.utils.arrays import Indices

#: The id of every word that is in no n-gram.
NO_WORD = 0

_EMPTY = -1
_COLLISION = -2


class NgramTrie:
    """N-grams of word ids, stored one level for each length.

    A unigram's node is its word id. A longer n-gram is an edge from its first n - 1 words, with the key
    ``parent node * n_words + last word``. Its own node is that key's position among the sorted keys of its level.

    Parameters
    ----------
    n_words : int
        The number of word ids, `NO_WORD` included.
    first_words : ndarray
        The words that an n-gram may start with.
    """

    def __init__(self, n_words: int, first_words: NDArray) -> None:
        self._n_words = n_words
        self._is_first_word = np.zeros(n_words, dtype=bool)
        self._is_first_word[first_words] = True
        self._levels: list[HashIndex] = []

    def edge_keys(self, parents: NDArray, words: NDArray) -> Indices:
        """Return the key of the edge from each parent node by each word."""
        return parents.astype(np.int64, copy=False) * self._n_words + words

    def split_keys(self, keys: Indices) -> tuple[Indices, Indices]:
        """Return the parent node and the word of each edge."""
        return np.divmod(keys, self._n_words)

    def add_level(self, keys: Indices) -> None:
        """Add the n-grams that are one word longer than the longest so far, given their sorted, distinct keys."""
        self._levels.append(HashIndex(keys))

    def walk(self, words: Ids) -> Iterator[tuple[Indices, NDArray]]:
        """Yield for each length, from 1, the positions in `words` where the trie's n-grams start, and their nodes.

        `words` must end with `NO_WORD`. A unigram that is followed by `NO_WORD` leads nowhere, and is left out.
        """
        starts = np.flatnonzero(self._is_first_word.take(words[:-1]) & (words[1:] != NO_WORD))
        nodes: NDArray = words.take(starts)
        yield starts, nodes
        for offset, level in enumerate(self._levels, start=1):
            found, nodes = level.find(self.edge_keys(nodes, words.take(starts + offset)))
            starts = starts.take(found)
            yield starts, nodes

    def extensions(self, words: Ids) -> tuple[Indices, Indices]:
        """Return the positions and keys of the n-grams in `words` that add one word to the trie's longest."""
        *_, (starts, nodes) = self.walk(words)
        longest = len(self._levels) + 1
        next_words = words.take(starts + longest)
        continues = next_words != NO_WORD
        return starts[continues], self.edge_keys(nodes[continues], next_words[continues])


class HashIndex:
    """Finds many keys at once in a sorted array, several times faster than `numpy.searchsorted`.

    A slot holds the position of the one key that hashes to it. Binary search is used only where keys collide.
    """

    def __init__(self, keys: Indices) -> None:
        self._keys = keys
        self._table = np.full(table_size(len(keys)), _EMPTY, np.int32)
        slots = hash_slots(keys, len(self._table))
        positions = np.arange(len(keys))
        self._table[slots] = positions
        overwritten = self._table[slots] != positions
        self._table[slots[overwritten]] = _COLLISION

    def find(self, queries: Indices) -> tuple[Indices, Indices]:
        """Return the indices of the queries that are keys, and the position of each among the keys."""
        entries = self._table.take(hash_slots(queries, len(self._table)))
        candidates = np.flatnonzero(entries != _EMPTY)
        queries = queries.take(candidates)
        positions = entries.take(candidates).astype(np.int64)

        collided = np.flatnonzero(positions == _COLLISION)
        searched = np.searchsorted(self._keys, queries[collided])
        positions[collided] = np.minimum(searched, len(self._keys) - 1)

        equal = np.flatnonzero(self._keys.take(positions) == queries)
        return candidates.take(equal), positions.take(equal)
