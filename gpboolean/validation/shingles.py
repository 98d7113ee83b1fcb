"""Hashed word pairs of texts in any script, computed on arrays of code points."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
import regex
from numpy.typing import NDArray

from gpboolean.utils.arrays import Indices

Hashes = NDArray[np.uint64]

_LETTER = 1
_WORD = 2
_PATTERNS = {
    _LETTER: regex.compile(r"[\p{L}\p{M}\p{N}]+"),
    # Emoji, and the letters of scripts without spaces, are each a word. Unicode lets a line break anywhere among them.
    _WORD: regex.compile(r"[\p{lb=ID}\p{lb=CJ}\p{lb=SA}\p{Extended_Pictographic}]+"),
}
# Both are odd, so multiplying by them loses nothing.
_BASE = 0x9E3779B1
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def shingles(texts: Sequence[str]) -> tuple[Hashes, Indices]:
    """Return a hash of each pair of neighbouring words, and the index of its text. Punctuation is skipped.

    A text's first and last words also count alone, so that every word is in two shingles.
    """
    words, starts = _words(" ".join(texts) + " ")
    text_ends = np.cumsum([len(text) + 1 for text in texts])
    word_ends = np.searchsorted(starts, text_ends)
    padded = np.insert(words, word_ends, 0).astype(np.uint64)
    hashes = (np.roll(padded, 1) << np.uint64(32) | padded) * _MIXER
    hashes = (hashes ^ hashes >> np.uint64(32)) * _MIXER
    return hashes, np.repeat(np.arange(len(texts)), np.diff(word_ends, prepend=0) + 1)


def _words(text: str) -> tuple[NDArray[np.uint32], Indices]:
    """Return each word's polynomial hash and its position."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    kinds = _character_kinds(int(codes.max()).bit_length()).take(codes)
    in_word = kinds != 0
    continues = (kinds == _LETTER) & (np.roll(kinds, 1) == _LETTER)
    starts = np.flatnonzero(in_word & ~continues)
    powers = _powers(len(codes).bit_length())
    sums = np.add.reduceat(codes * in_word * powers[: len(codes)], starts, dtype=np.uint32)
    # A word's sum has a factor for its position, which the mirrored power turns into the same factor for all words.
    return sums * powers[::-1][starts] * np.uint32(pow(_BASE, -len(powers), 2**32)), starts


@lru_cache(maxsize=2)
def _powers(bits: int) -> NDArray[np.uint32]:
    return np.cumprod(np.full(2**bits, _BASE, np.uint32), dtype=np.uint32)


@cache
def _character_kinds(bits: int) -> NDArray[np.uint8]:
    """Return the kind of each code point that has at most that many bits."""
    characters = "".join(map(chr, range(min(2**bits, 0x110000))))
    kinds = np.zeros(len(characters), np.uint8)
    for kind, pattern in _PATTERNS.items():
        for run in pattern.finditer(characters):
            kinds[run.start() : run.end()] = kind
    return kinds
