"""Reading text as SQLite's FTS5 does with its stock tokeniser, ``unicode61``."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing

from gpboolean.text.tokenizers.base import Tokenizer
from gpboolean.utils.errors import InputError

_BLOCK_SIZE = 256
_SURROGATES = range(0xD800, 0xE000)


class _FoldingTable(dict[int, str]):
    """A table for `str.translate`: a character becomes its folded form, nothing if an accent, a space if a separator.

    SQLite's tables are those of Unicode 6.1 with exceptions of its own, so we ask SQLite, a block at a time.
    """

    def __missing__(self, code: int) -> str:
        if code in _SURROGATES:
            return " "
        start = code - code % _BLOCK_SIZE
        self.update(_ask_sqlite(range(start, start + _BLOCK_SIZE)))
        return self[code]


def _ask_sqlite(codes: range) -> dict[int, str]:
    """Index each character between two letters, and read back what became of it."""
    with closing(sqlite3.connect(":memory:")) as database:
        try:
            database.execute("CREATE VIRTUAL TABLE probes USING fts5(text)")
        except sqlite3.OperationalError as error:
            raise InputError(
                "Reading text as FTS5 does needs a Python whose SQLite has FTS5, and this one's lacks it. "
                "Use a Python from python.org, conda-forge or your Linux distribution."
            ) from error
        database.execute("CREATE VIRTUAL TABLE tokens USING fts5vocab(probes, instance)")
        probes = [(code, f"a{chr(code)}a") for code in codes]
        database.executemany("INSERT INTO probes(rowid, text) VALUES (?, ?)", probes)
        first_tokens = database.execute("SELECT doc, term FROM tokens WHERE offset = 0")
        return {code: " " if token == "a" else token[1:-1] for code, token in first_tokens}


class Fts5Tokenizer(Tokenizer):
    """Runs of letters and digits, in lower case and without accents."""

    has_shapes = False

    def __init__(self) -> None:
        self._folding = _FoldingTable()

    def tokenize_piece(self, piece: str) -> Sequence[str]:
        return piece.translate(self._folding).split()
