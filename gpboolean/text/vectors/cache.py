"""Vectors on disk, one row of SQLite for each string. A cache that fails only costs time."""

import hashlib
import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

# About 500 MB at 384 dimensions. The oldest rows go first.
MAX_ROWS = 250_000

_KEYS_PER_QUERY = 900
_LOCK_SECONDS = 2
_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, checksum INTEGER)"


def cache_path() -> Path:
    """Return the cache's file: in ``GPBOOLEAN_CACHE`` if that is set, or else in the user's cache folder."""
    folder = os.environ.get("GPBOOLEAN_CACHE") or user_cache_path("gpboolean", appauthor=False)
    return Path(folder, "vectors.sqlite")


class VectorCache:
    """One model's vectors, as bytes. A key is a hash of `identity` and the string, so the file holds no text."""

    def __init__(self, identity: str) -> None:
        self._salt = hashlib.blake2b(identity.encode()).digest()
        self._is_usable = True

    def read(self, strings: Sequence[str]) -> dict[str, bytes]:
        """Return the vectors of those strings that the cache has."""
        by_key = {self._key(string): string for string in strings}
        keys = sorted(by_key)
        found = {}
        with self._tolerate_failure(), _connect() as database:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                some = keys[start : start + _KEYS_PER_QUERY]
                marks = ",".join("?" * len(some))
                for key, vector, checksum in database.execute(f"SELECT * FROM vectors WHERE key IN ({marks})", some):
                    # SQLite does not notice damage inside a value.
                    if key in by_key and isinstance(vector, bytes) and zlib.crc32(vector) == checksum:
                        found[by_key[key]] = vector
        return found

    def write(self, vectors: Mapping[str, bytes]) -> None:
        """Store the vectors, unless the cache has proved read-only or locked."""
        if not self._is_usable:
            return
        rows = [(self._key(string), vector, zlib.crc32(vector)) for string, vector in vectors.items()]
        with self._tolerate_failure(), _connect() as database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
            database.execute("DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", [MAX_ROWS])

    def _key(self, string: str) -> bytes:
        return hashlib.blake2b(self._salt + string.encode(), digest_size=16).digest()

    @contextmanager
    def _tolerate_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError):
            self._is_usable = False  # Each further try could wait for the lock again.
        except sqlite3.DatabaseError:
            with suppress(OSError):
                cache_path().unlink()  # It is damaged. The next write starts a new one.


@contextmanager
def _connect() -> Iterator[sqlite3.Connection]:
    """Open the cache for one transaction."""
    path = cache_path()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=_LOCK_SECONDS)) as database, database:
        database.execute(_SCHEMA)
        yield database
