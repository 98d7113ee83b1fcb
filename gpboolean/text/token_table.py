"""The byte-level token table, which turns texts into arrays of token ids so that all later steps run in NumPy.

Making a Python string for every word of every text would be most of the cost of prediction. Instead:

1. A batch of texts is joined into one UTF-8 buffer, and NumPy finds its *chunks*, the bytes between white space.
2. `ChunkTable` gives each distinct chunk an id. It looks up all the chunks at once, by their bytes, in a hash table
   made of arrays. A plain ``dict`` in its place is 1.7 times slower.
3. Only a chunk that is new goes through the tokeniser. Its token ids become a row of a `GrowingCSR`.
4. The rows of the batch's chunks, concatenated, are the batch's token ids.

`TokenReader` does all four, and gives exactly the tokens of `Analyzer.tokens`.
"""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpboolean.text.analyzer import Analyzer
from gpboolean.utils.arrays import Indices

Ids = NDArray[np.int32]
_Words = NDArray[np.uint64]

#: The id of the chunk, and of the empty token, that closes each document.
END = 0
BATCH_DOCUMENTS = 8192
BATCH_CHARACTERS = 1_000_000

_MAX_CACHED_CHUNKS = 250_000

# Chunks are looked up so many at a time. The arrays stay small, and each block finds those before it in the cache.
_BLOCK_CHUNKS = 1 << 15
_SLOTS_PER_KEY = 4
# Odd multipliers that mix bits well: 2 ** 64 over the golden ratio, and one of SplitMix64's.
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_TAIL_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)

# UTF-8 has neither the byte FE, which marks the end of a document, nor FF, which pads a chunk to the length of a key.
_END_MARK = b"\xfe"
_KEY_BYTES = 16
# Entry n, when ORed with the 16 bytes at the start of a chunk of length n, turns those after the chunk into FF.
_PADDINGS = [bytes(length).ljust(_KEY_BYTES, b"\xff") for length in range(_KEY_BYTES + 1)]
_HEAD_PADDING = np.frombuffer(b"".join(padding[:8] for padding in _PADDINGS), np.uint64)
_TAIL_PADDING = np.frombuffer(b"".join(padding[8:] for padding in _PADDINGS), np.uint64)


@dataclass(frozen=True)
class Batch:
    """Some tokenised documents.

    Attributes
    ----------
    token_ids : ndarray
        The documents' token ids end to end, each document closed by `END`.
    lengths : ndarray
        The number of ids in each document, `END` included.
    """

    token_ids: Ids
    lengths: Indices

    def __len__(self) -> int:
        return len(self.lengths)

    def rows(self) -> Ids:
        """Return the index of the document that each token is in."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)


def in_batches(texts: list[str]) -> Iterator[list[str]]:
    """Split texts into consecutive batches whose arrays stay small."""
    start = 0
    n_characters = 0
    for end, text in enumerate(texts, start=1):
        n_characters += len(text)
        if n_characters >= BATCH_CHARACTERS or end - start == BATCH_DOCUMENTS or end == len(texts):
            yield texts[start:end]
            start = end
            n_characters = 0


class Tokenised(NamedTuple):
    """Some texts' batches, and the tokens that their ids stand for."""

    tokens: list[str]
    batches: list[Batch]


class TokenReader:
    """Turns texts into token ids, giving each new token the next id.

    Attributes
    ----------
    tokens : list of str
        The token of each id. It grows as texts are read.
    """

    def __init__(self, analyzer: Analyzer) -> None:
        self.analyzer = analyzer
        self.tokens = [""]
        self._token_ids = {"": END}
        self._clear_chunks()

    def read(self, texts: list[str]) -> Batch:
        """Tokenise one batch of texts."""
        chunk_ids = self._chunk_ids(map(self.analyzer.prepare, texts))
        token_ids, chunk_ends = self._chunk_tokens.concatenate(chunk_ids)
        document_ends = chunk_ends[chunk_ids == END]
        return Batch(token_ids, lengths=np.diff(document_ends, prepend=0))

    def count_chunk_tokens(self, prepared: str) -> Ids:
        """Return the number of tokens in each chunk of a prepared text."""
        chunk_ids = self._chunk_ids([prepared])
        return self._chunk_tokens.lengths(chunk_ids[:-1])

    def _chunk_ids(self, prepared: Iterable[str]) -> Ids:
        if len(self._chunks) > _MAX_CACHED_CHUNKS:
            self._clear_chunks()
        return self._chunks.read(prepared, on_new=self._add_chunk)

    def _clear_chunks(self) -> None:
        self._chunks = ChunkTable()
        self._chunk_tokens = GrowingCSR([[END]])

    def _add_chunk(self, chunk: str) -> None:
        ids = []
        for token in self.analyzer.chunk_tokens(chunk):
            token_id = self._token_ids.setdefault(token, len(self.tokens))
            if token_id == len(self.tokens):
                self.tokens.append(token)
            ids.append(token_id)
        self._chunk_tokens.append(ids)


class ChunkTable:
    """Gives each distinct chunk an id, with no Python object for most of the chunks that it has met before.

    A ``dict`` holds every chunk. In front of it is a direct-mapped cache of those shorter than 16 bytes. A chunk's key
    there is its own bytes, padded to two 64-bit words, the *head* and the *tail*, so a hit is exact. A chunk that is
    too long, or whose slot another chunk took first, is looked up in the ``dict``.
    """

    def __init__(self) -> None:
        self._ids = {_END_MARK: END}
        self._allocate_cache()

    def __len__(self) -> int:
        return len(self._ids)

    def read(self, texts: Iterable[str], on_new: Callable[[str], None]) -> Ids:
        """Return the ids of the texts' chunks, each text closed by `END`. Call `on_new` as each new id is given."""
        encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
        # The trailing spaces let a whole key be read at the last chunk.
        buffer = b" " + (b" " + _END_MARK + b" ").join([*encoded, b" " * _KEY_BYTES])
        starts, ends = chunk_bounds(buffer)
        ids = np.empty(len(starts), np.int32)
        for first in range(0, len(ids), _BLOCK_CHUNKS):
            block = slice(first, first + _BLOCK_CHUNKS)
            ids[block] = self._read_block(buffer, starts[block], ends[block], on_new)
        return ids

    def _read_block(self, buffer: bytes, starts: Indices, ends: Indices, on_new: Callable[[str], None]) -> Ids:
        lengths = np.minimum(ends - starts, _KEY_BYTES)
        is_short = lengths < _KEY_BYTES

        # With a stride of one byte, element i is the 64-bit word that starts at byte i.
        words = np.ndarray(len(buffer) - 7, np.uint64, buffer, strides=1)
        heads = words[starts] | _HEAD_PADDING.take(lengths)
        tails = words[starts + 8] | _TAIL_PADDING.take(lengths)
        slots = self._slots(heads, tails)
        ids = self._slot_ids.take(slots)
        is_hit = is_short & (self._slot_heads.take(slots) == heads) & (self._slot_tails.take(slots) == tails)

        misses = np.flatnonzero(~is_hit)
        ids[misses] = self._look_up(buffer, starts[misses], ends[misses], on_new)
        cacheable = misses[is_short[misses]]
        self._grow_cache()
        self._cache(heads[cacheable], tails[cacheable], ids[cacheable])
        return ids

    def _look_up(self, buffer: bytes, starts: Indices, ends: Indices, on_new: Callable[[str], None]) -> list[int]:
        """Return the ids of some chunks from the ``dict``, adding those that are new."""
        ids = []
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            chunk = buffer[start:end]
            chunk_id = self._ids.get(chunk)
            if chunk_id is None:
                on_new(chunk.decode("utf-8", "surrogatepass"))
                chunk_id = len(self._ids)
                self._ids[chunk] = chunk_id
            ids.append(chunk_id)
        return ids

    def _slots(self, heads: _Words, tails: _Words) -> Indices:
        mixed = heads + (heads >> np.uint64(32)) + tails * _TAIL_MULTIPLIER
        return hash_slots(mixed, len(self._slot_ids))

    def _allocate_cache(self) -> None:
        """Start an empty cache. A tail of zero marks a free slot: a short chunk's tail always has padding."""
        n_slots = table_size(len(self))
        self._slot_heads = np.zeros(n_slots, np.uint64)
        self._slot_tails = np.zeros(n_slots, np.uint64)
        self._slot_ids = np.zeros(n_slots, np.int32)

    def _grow_cache(self) -> None:
        """Rehash into a larger cache if the chunks have outgrown this one."""
        if table_size(len(self)) > len(self._slot_ids):
            used = np.flatnonzero(self._slot_tails)
            entries = (self._slot_heads[used], self._slot_tails[used], self._slot_ids[used])
            self._allocate_cache()
            self._cache(*entries)

    def _cache(self, heads: _Words, tails: _Words, ids: Ids) -> None:
        # Of the chunks that hash to a free slot, the first to occur gets it: that tends to be the commonest.
        slots, winners = np.unique(self._slots(heads, tails), return_index=True)
        is_free = self._slot_tails[slots] == 0
        slots = slots[is_free]
        winners = winners[is_free]
        self._slot_heads[slots] = heads[winners]
        self._slot_tails[slots] = tails[winners]
        self._slot_ids[slots] = ids[winners]


def chunk_bounds(buffer: bytes) -> tuple[Indices, Indices]:
    """Return where each chunk starts and ends, in a buffer that starts and ends with a space."""
    codes = np.frombuffer(buffer, np.uint8)
    # The subtraction wraps round, so one comparison finds the five codes from tab to carriage return.
    is_space = codes - np.uint8(ord("\t")) < 5
    is_space |= codes == ord(" ")
    edges = np.flatnonzero(is_space[1:] != is_space[:-1])
    edges += 1
    return edges[::2], edges[1::2]


def table_size(n_keys: int) -> int:
    """Return a number of slots, a power of two, among which few of that many keys collide."""
    return 1 << (_SLOTS_PER_KEY * n_keys + 1).bit_length()


def hash_slots(keys: NDArray, n_slots: int) -> Indices:
    """Return the slot of each 64-bit key, by Fibonacci hashing. `n_slots` is a power of two."""
    slot_bits = n_slots.bit_length() - 1
    hashes = keys.view(np.uint64) * _GOLDEN_RATIO
    hashes >>= np.uint64(64 - slot_bits)
    return hashes.view(np.int64)


class GrowingCSR:
    """Rows of integers, stored end to end as in a CSR matrix. Rows are appended one at a time, and read in bulk."""

    def __init__(self, rows: Iterable[Sequence[int]] = ()) -> None:
        # Python's arrays grow in place, and NumPy reads them without a copy. They cannot grow while a view is held.
        self._values = array("i")
        self._starts = array("q")
        self._lengths = array("i")
        for row in rows:
            self.append(row)

    def append(self, row: Sequence[int]) -> None:
        """Add a row."""
        self._starts.append(len(self._values))
        self._lengths.append(len(row))
        self._values.extend(row)

    def lengths(self, rows: NDArray) -> Ids:
        """Return the lengths of these rows."""
        return np.asarray(self._lengths).take(rows)

    def concatenate(self, rows: NDArray) -> tuple[Ids, Indices]:
        """Return the values of these rows end to end, and where each row ends among them."""
        lengths = self.lengths(rows)
        ends = np.cumsum(lengths, dtype=np.int64)
        # How far each row moves, from its place in the result to its place in the store.
        shifts = np.asarray(self._starts).take(rows) + lengths - ends
        sources = np.repeat(shifts, lengths)
        sources += np.arange(len(sources))
        return np.asarray(self._values).take(sources), ends

    def gather(self, rows: NDArray) -> tuple[Indices, Ids]:
        """Return for each value of these rows its row's index in `rows`, and the value. Most rows should be empty."""
        lengths = self.lengths(rows)
        filled = np.flatnonzero(lengths > 0)
        values, _ = self.concatenate(rows.take(filled))
        return np.repeat(filled, lengths.take(filled)), values


def sorted_unique(values: NDArray) -> NDArray:
    """Return the sorted distinct values. This is several times faster than `numpy.unique`, which hashes integers."""
    values = np.sort(values)
    is_first = np.ones(len(values), dtype=bool)
    is_first[1:] = values[1:] != values[:-1]
    return values[is_first]
