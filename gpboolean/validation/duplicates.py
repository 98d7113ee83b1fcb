"""Near-duplicate texts: equal after cleaning, or sharing half of their word pairs apart from boilerplate."""

import html
import re
import string
import unicodedata
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from math import isqrt

import numpy as np
import regex
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gpboolean.utils.arrays import Flags, Indices
from gpboolean.validation.shingles import shingles

#: The cosine of two near-duplicates' sets of shingles is at least this.
MIN_SIMILARITY = 0.5
#: Unrelated short texts share a phrase by chance, so near-duplicates must also share this many shingles.
MIN_SHARED = 4
#: A text is bare if it has at most this many uncommon shingles, as many as two names and a surname bring.
MAX_FILLED_IN = 5
#: A common shingle belongs to a form letter if this share of the texts that have it are bare.
MIN_BARE_SHARE = 0.9
#: A form that more of the texts have would overfill a fold. It is the corpus's own, and what is filled in is the text.
MAX_FORM_SHARE = 0.2
#: Of a corpus with more characters, a like share of the shingles is kept, which bounds the memory.
MAX_CHARACTERS = 2**27

_MAX_CANDIDATES = 8
_RAREST = 8
_RARITY_STEP = 4
# Small enough for a batch's arrays to stay in the processor's cache.
_BATCH_CHARACTERS = 2**16
_BATCH_PAIRS = 2**14
# Other marks may be all that tells two short answers apart, as in ":)" and ":(".
_IGNORED = string.whitespace.encode() + b".,!?'\""
# Bounded, since `html.unescape` fails on a number of thousands of digits.
_ENTITY = re.compile(r"&#?\w{1,32};")

# Each pattern follows a substring that all its matches have, which is far quicker to look for.
_NOISE = (
    ("<", re.compile(r"</?[a-z][a-z0-9:]*+(?:\s*+/?|\s[^<>=]*+=[^<>]*+)>")),
    ("://", re.compile(r"(?:https?|ftp)://[!-~]+")),
    ("www.", re.compile(r"www\.[!-~]+")),
    ("@", re.compile(r"\brt @\w+:?|(?<![a-z0-9._+-])[a-z0-9._+-]*+@\w+(?:\.\w+)*:?")),
    (":", re.compile(r"\A(?:\s*+(?:re|fwd?|rt):)+")),
)
# Ids, dates and times. A short number may be what the text is about, so it counts as a word. With one set of first
# characters for both forms, the engine skips to them.
_LONG_NUMBER = regex.compile(r"[0-9#](?:(?<=#)[0-9]+|(?<!#)[0-9.,:/-]{2,}[0-9])")


def duplicate_ids(texts: Iterable[str]) -> Indices:
    """Return a number for each text, which its near-duplicates share. Numbers go from 0, by first appearance."""
    texts = list(texts)
    if not texts:
        return np.zeros(0, np.int64)
    ids, matrix = _index(texts)
    return _clusters(matrix)[ids]


def count_duplicates(ids: Indices) -> int:
    """Return how many texts are near-duplicates of an earlier one."""
    return len(ids) - len(np.unique(ids))


def clean(text: str) -> str:
    """Return the text in lower case, without "Re:", tags, links, addresses, user names and long numbers.

    A text that is nothing else, as in a collection of links, keeps them.
    """
    folded = unicodedata.normalize("NFKC", _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)).casefold()
    cleaned = folded
    for mark, pattern in _NOISE:
        if mark in cleaned:
            cleaned = pattern.sub(" ", cleaned)
    if any(map(cleaned.__contains__, string.digits)):
        cleaned = _LONG_NUMBER.sub(" ", cleaned)
    return cleaned.strip() or folded


def max_copies(n_texts: int) -> int:
    """Return the most distinct texts that can share a passage as copies: fewer than twice the root of all."""
    return isqrt(4 * n_texts - 1)


def _index(texts: list[str]) -> tuple[Indices, sparse.csc_matrix]:
    """Number the texts that are distinct after cleaning, and find which of those have which shingles."""
    # A key is a shingle's hash with its text in the low bits, so that one sort lists each shingle's texts in order.
    text_mask = np.uint64(2 ** len(texts).bit_length() - 1)
    max_hash = np.uint64((2**64 - 1) * MAX_CHARACTERS // max(sum(map(len, texts)), MAX_CHARACTERS))
    id_of: dict[bytes, int] = {}
    ids = []
    parts = []
    for batch in _batches(map(clean, texts)):
        first_id = len(id_of)
        new = []
        for text in batch:
            encoded = text.encode(errors="surrogatepass")
            digest = blake2b(encoded.translate(None, _IGNORED) or encoded.strip(), digest_size=16).digest()
            if digest not in id_of:
                id_of[digest] = len(id_of)
                new.append(text)
            ids.append(id_of[digest])
        if new:
            hashes, rows = shingles(new)
            keys = hashes & ~text_mask | (rows + first_id).astype(np.uint64)
            parts.append(keys[hashes <= max_hash])

    keys = np.concatenate(parts)
    parts.clear()
    keys.sort()
    keys = np.delete(keys, np.flatnonzero(keys[1:] == keys[:-1]))
    bounds = np.flatnonzero(np.concatenate([[True], keys[1:] ^ keys[:-1] > text_mask, [True]]))
    owners = (keys & text_mask).astype(np.int32)
    matrix = sparse.csc_matrix((np.ones(len(owners), bool), owners, bounds), shape=(len(id_of), len(bounds) - 1))
    return np.array(ids), matrix


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch = []
            size = 0
        batch.append(text)
        size += len(text) + 1
    yield batch


def _clusters(matrix: sparse.csc_matrix) -> Indices:
    """Number the groups of near-duplicates, by first appearance."""
    n_texts = matrix.shape[0]
    rows = np.arange(n_texts)
    edges = (np.tile(rows, 2), np.concatenate([_copies(matrix), _form_letters(matrix)]))
    first, _ = _components(sparse.coo_matrix((np.ones(2 * n_texts, bool), edges), shape=(n_texts, n_texts)))
    return np.unique(first, return_inverse=True)[1]


def _copies(matrix: sparse.csc_matrix) -> Indices:
    """Return the first text of each text's component, where texts are linked that are similar apart from boilerplate.

    A component of more than `max_copies` texts is held together by stock phrases. Its texts are linked anew with
    twice as strict an idea of boilerplate, until it has fallen apart.
    """
    n_texts = matrix.shape[0]
    max_size = max_frequency = max_copies(n_texts)
    first_of = np.arange(n_texts)
    rows = np.arange(n_texts)
    frequencies = np.diff(matrix.indptr)
    while len(rows):
        first, sizes = _components(_similar_at_any_rarity(matrix, frequencies, max_frequency))
        first_of[rows] = rows[first]
        too_large = np.flatnonzero(sizes > max_size)
        rows = rows[too_large]
        matrix = matrix[too_large]
        max_frequency //= 2
    return first_of


def _similar_at_any_rarity(matrix: sparse.csc_matrix, frequencies: Indices, max_frequency: int) -> sparse.coo_matrix:
    """Link the texts that are similar in the shingles up to that frequency, or in those that are rarer still.

    Each of many signatures is too rare to be boilerplate, and may be longer than the copied text above it.
    """
    graph = _similar_pairs(matrix, frequencies <= max_frequency)
    frequency = _RAREST
    while frequency < max_frequency:
        graph += _similar_pairs(matrix, frequencies <= frequency)
        frequency *= _RARITY_STEP
    return graph


def _form_letters(matrix: sparse.csc_matrix) -> Indices:
    """Return the first text of each text's form letter, or the text itself.

    A form letter is sent too often for `_copies`. Unlike a footer, it comes with next to nothing else.
    """
    n_texts = matrix.shape[0]
    frequencies = np.diff(matrix.indptr)
    is_common = frequencies > max_copies(n_texts) // 2
    is_bare = matrix @ (~is_common).astype(np.float32) <= MAX_FILLED_IN
    bare_frequencies = is_bare.astype(np.float32) @ matrix
    is_form = is_common & (bare_frequencies >= MIN_BARE_SHARE * frequencies)
    first, sizes = _components(_similar_pairs(matrix, is_form))
    return np.where(sizes <= MAX_FORM_SHARE * n_texts, first, np.arange(n_texts))


def _components(graph: sparse.coo_matrix) -> tuple[Indices, Indices]:
    """Return the first node and the size of each node's connected component."""
    _, components = connected_components(graph, directed=False)
    _, first, sizes = np.unique(components, return_index=True, return_counts=True)
    return first[components], sizes[components]


def _similar_pairs(matrix: sparse.csc_matrix, counts: Flags) -> sparse.coo_matrix:
    """Return the graph of the texts that are similar in the shingles that count."""
    sizes = matrix @ counts.astype(np.float32)
    shared = matrix[:, counts & (np.diff(matrix.indptr) > 1)]
    later, earlier = _candidates(shared)
    needed = np.maximum(MIN_SIMILARITY * np.sqrt(sizes[later] * sizes[earlier]), MIN_SHARED)
    # This also keeps one long text from being compared with any number of short ones.
    is_possible = np.minimum(sizes[later], sizes[earlier]) >= needed
    later = later[is_possible]
    earlier = earlier[is_possible]
    is_similar = _overlaps(shared.tocsr(), later, earlier) >= needed[is_possible]
    edges = (later[is_similar], earlier[is_similar])
    return sparse.coo_matrix((np.ones(is_similar.sum(), bool), edges), shape=(len(sizes), len(sizes)))


def _candidates(matrix: sparse.csc_matrix) -> tuple[Indices, Indices]:
    """Pair each text with a few earlier ones, in linear time.

    Each of its shingles votes for the last text that had it, and a rarer shingle has more say.
    """
    n_texts = matrix.shape[0]
    frequencies = np.diff(matrix.indptr)
    weights = np.repeat(1 / frequencies.astype(np.float32), frequencies)
    weights[matrix.indptr[:-1]] = 0
    votes = sparse.csr_matrix((weights, (matrix.indices, np.roll(matrix.indices, 1))), shape=(n_texts, n_texts))
    totals = votes @ np.ones(n_texts, np.float32)
    pairs = votes.tocoo()
    is_chosen = pairs.data * _MAX_CANDIDATES > totals[pairs.row]
    return pairs.row[is_chosen], pairs.col[is_chosen]


def _overlaps(matrix: sparse.csr_matrix, first: Indices, second: Indices) -> Indices:
    """Count the columns that each pair of rows shares."""
    counts = np.zeros(len(first), np.int64)
    for start in range(0, len(first), _BATCH_PAIRS):
        batch = slice(start, start + _BATCH_PAIRS)
        counts[batch] = matrix[first[batch]].multiply(matrix[second[batch]]).getnnz(axis=1)
    return counts
