"""Digests by which a model knows its training documents again, in any order, without keeping them."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Self
from zlib import crc32

import numpy as np

from gpboolean.utils.arrays import Floats, Indices
from gpboolean.utils.labels import Label, label_key

_SKETCH_SIZE = 64
_MAX_SKETCHED = 10_000


@dataclass(frozen=True)
class Fingerprint:
    """Digests of some documents: of their texts, of which text has which labels, and of any unequal weights."""

    texts: str
    labels: str
    weights: str | None

    @classmethod
    def of(cls, texts: Iterable[str], label_sets: Sequence[tuple[Label, ...]], weights: Floats) -> Self:
        """Take the fingerprint of texts, given each one's labels and weight."""
        codes = text_codes(texts)
        code_of = {labels: _code("\0".join(sorted(map(label_key, labels)))) for labels in set(label_sets)}
        label_codes = np.fromiter(map(code_of.__getitem__, label_sets), np.int64)
        weight_codes = (weights / weights.max()).astype(np.float32).view(np.uint32)
        return cls(
            texts=_digest(codes),
            labels=_digest(codes << 32 | label_codes),
            weights=_digest(codes << 32 | weight_codes) if np.ptp(weights) else None,
        )

    def has_texts(self, texts: Iterable[str]) -> bool:
        """Return whether these are the same texts."""
        return _digest(text_codes(texts)) == self.texts


def sketch_of(texts: Sequence[str]) -> tuple[int, ...]:
    """Return the lowest codes of the texts, which stand for a random few of them. A large corpus is thinned first."""
    return tuple(np.unique(text_codes(texts[:: 1 + len(texts) // _MAX_SKETCHED]))[:_SKETCH_SIZE].tolist())


def text_codes(texts: Iterable[str]) -> Indices:
    """Return a number for each text, which others seldom share."""
    return np.fromiter(map(_code, texts), np.int64)


def _code(text: str) -> int:
    """Leave out what changes when a file is saved in another format: white space, and how accents are composed."""
    encoded = unicodedata.normalize("NFC", text).encode(errors="surrogatepass")
    return crc32(encoded.translate(None, b" \t\r\n"))


def _digest(codes: Indices) -> str:
    return sha256(np.sort(codes).astype("<i8").tobytes()).hexdigest()[:16]
