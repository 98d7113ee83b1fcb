"""Debian's PostgreSQL, spoken to through psql. It listens only on a socket in its own temporary folder."""

import json
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.export.real.base import Missing, Rejected, server_folder, serving, unprivileged

_SCHEMA = """
CREATE TABLE documents (
    id bigint PRIMARY KEY,
    text text,
    words tsvector GENERATED ALWAYS AS (to_tsvector('simple', coalesce(text, ''))) STORED
);
CREATE INDEX ON documents USING gin (words);
"""
_TOKENS = """
SELECT coalesce(json_agg(lexeme ORDER BY place), '[]')
FROM unnest(to_tsvector('simple', value)), unnest(positions) AS place
"""


class PostgresIndex:
    def __init__(self, programs: Path, folder: Path) -> None:
        self._psql = [str(programs / "psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", "-h", str(folder), "-U", "postgres"]
        self.run(_SCHEMA)
        self.version = f"PostgreSQL {self.run('SHOW server_version').split()[0]}"

    def fill(self, texts: Sequence[str]) -> None:
        self.run(f"TRUNCATE documents; INSERT INTO documents (id, text) SELECT number - 1, value FROM {_rows(texts)}")

    def search(self, queries: Sequence[str]) -> list[set[int]]:
        select = "SELECT coalesce(json_agg(id), '[]') FROM documents WHERE words @@ value::tsquery"
        return list(map(set, self._for_each(select, queries)))

    def tokens(self, texts: Sequence[str]) -> list[list[str]]:
        return self._for_each(_TOKENS, texts)

    def _for_each(self, select: str, values: Sequence[str]) -> list[Any]:
        return json.loads(self.run(f"SELECT json_agg(({select}) ORDER BY number) FROM {_rows(values)}") or "[]")

    def run(self, sql: str) -> str:
        settings = {"PGCLIENTENCODING": "UTF8"}
        done = subprocess.run(self._psql, input=sql, env=settings, capture_output=True, encoding="utf-8")
        if done.returncode:
            raise Rejected(done.stderr[-2000:])
        return done.stdout.strip()


def _rows(values: Sequence[str]) -> str:
    literal = json.dumps(list(values)).replace("'", "''")
    return f"json_array_elements_text('{literal}') WITH ORDINALITY AS given (value, number)"


@contextmanager
def start() -> Iterator[PostgresIndex]:
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        raise Missing("PostgreSQL is not installed")
    programs = found[-1].parent
    with server_folder() as folder:
        create = [found[-1], "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "-N"]
        subprocess.run(create, cwd=folder, env={}, check=True, capture_output=True, **unprivileged())  # type: ignore
        settings = ["listen_addresses=", f"unix_socket_directories={folder}", "shared_buffers=32MB", "fsync=off"]
        command = [programs / "postgres", "-D", "data", *(f"--{setting}" for setting in [*settings, "jit=off"])]
        probe = [str(programs / "pg_isready"), "-q", "-h", str(folder), "-U", "postgres"]
        with serving(command, folder, {}, lambda: subprocess.run(probe, env={}).returncode == 0):
            yield PostgresIndex(programs, folder)
