"""Words' vectors on disk. They are kept by word, since every hold-out and fold has another vocabulary."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from uuid import uuid4

import numpy as np

from gpboolean.text.vectors.models import Vectors
from gpboolean.utils.folders import cache_folder


def cached_vectors(identity: str, words: Sequence[str], encode: Callable[[list[str]], Vectors]) -> Vectors:
    """Return a row for each word, calling `encode` only for those that the model `identity` has not encoded before.

    Each call adds its new words as a file of their own, so processes need no lock. The files hold hashes, not words.
    """
    folder = cache_folder("vectors") / _digest(identity)
    keys = [_digest(word) for word in words]
    missing = dict(zip(keys, words, strict=True))
    found: dict[str, Vectors] = {}
    for path in folder.glob("*.npz"):
        # A damaged or half-written file fails its checksum, or in one of many other ways, and only costs time.
        with suppress(Exception), open(path, "rb") as stream, np.load(stream) as stored:
            rows = {key: row for row, key in enumerate(stored["keys"].astype(str).tolist()) if key in missing}
            if rows:
                vectors = stored["vectors"]
                # Copies, since a view would keep the whole file in memory.
                found.update({key: vectors[row].copy() for key, row in rows.items()})
                missing = {key: word for key, word in missing.items() if key not in rows}
    if missing:
        vectors = encode(list(missing.values()))
        found.update(zip(missing, vectors, strict=True))
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            np.savez(folder / uuid4().hex, keys=np.array(list(missing), dtype=bytes), vectors=vectors)
    return np.array([found[key] for key in keys])


def _digest(string: str) -> str:
    return hashlib.blake2b(string.encode(errors="surrogatepass"), digest_size=12).hexdigest()
