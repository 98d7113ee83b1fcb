"""DuckDB, PostgreSQL and Spark, for statements. Tables are made by each engine's own means, not by our quoting."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq

from tests.export.real import postgres
from tests.export.real.base import Missing

Columns = dict[str, Sequence[str | None]]


class Warehouse(Protocol):
    version: str

    def create(self, table: str, columns: Columns) -> None:
        """Make or replace a table of a column ``id``, which counts from 0, and these text columns."""

    def select(self, statement: str) -> list[dict[str, Any]]:
        """Return the statement's rows."""


def _as_arrow(columns: Columns) -> pa.Table:
    texts = {name: pa.array(values, pa.string()) for name, values in columns.items()}
    return pa.table({"id": range(len(next(iter(columns.values())))), **texts})


class DuckDB:
    def __init__(self, connection: Any) -> None:
        self.connection = connection
        self.version = f"DuckDB {connection.execute('SELECT version()').fetchall()[0][0].lstrip('v')}"

    def create(self, table: str, columns: Columns) -> None:
        self.connection.register(table, _as_arrow(columns))

    def select(self, statement: str) -> list[dict[str, Any]]:
        result = self.connection.execute(statement)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


class Postgres:
    def __init__(self, server: postgres.PostgresIndex) -> None:
        self.run = server.run
        self.version = server.version

    def create(self, table: str, columns: Columns) -> None:
        def literal(value: Any) -> str:
            return "'" + json.dumps(value).replace("'", "''") + "'::json"

        rows = list(zip(*columns.values(), strict=True))
        name = f"{literal(table)} #>> '{{}}'"
        cells = "string_agg(format('value ->> %s AS %I', place - 1, name), ', ' ORDER BY place)"
        self.run(f"""
            CREATE TEMPORARY TABLE given AS SELECT * FROM json_array_elements({literal(rows)})
                WITH ORDINALITY;
            SELECT format('DROP TABLE IF EXISTS %I', {name}),
                format('CREATE TABLE %I AS SELECT ordinality - 1 AS id, %s FROM given', {name}, {cells})
            FROM json_array_elements_text({literal(list(columns))}) WITH ORDINALITY AS columns (name, place) \\gexec
        """)

    def select(self, statement: str) -> list[dict[str, Any]]:
        return json.loads(self.run(f"SELECT coalesce(json_agg(answer), '[]') FROM (\n{statement}\n) AS answer"))


class Spark:
    def __init__(self, session: Any, folder: Path) -> None:
        self._session = session
        self._folder = folder
        self.version = f"Spark {session.version}"

    def create(self, table: str, columns: Columns) -> None:
        path = Path(tempfile.mkdtemp(dir=self._folder), "rows.parquet")
        pq.write_table(_as_arrow(columns), path)
        self._session.read.parquet(str(path)).createOrReplaceTempView("`" + table.replace("`", "``") + "`")

    def select(self, statement: str) -> list[dict[str, Any]]:
        return [row.asDict() for row in self._session.sql(statement).collect()]


@contextmanager
def _start_duckdb() -> Iterator[Warehouse]:
    if not find_spec("duckdb"):
        raise Missing("DuckDB is not installed")
    import duckdb

    with duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    ) as connection:
        yield DuckDB(connection)


@contextmanager
def _start_postgres() -> Iterator[Warehouse]:
    with postgres.start() as server:
        yield Postgres(server)


@contextmanager
def _start_spark() -> Iterator[Warehouse]:
    if not (find_spec("pyspark") and shutil.which("java")):
        raise Missing("PySpark or Java is not installed")
    from pyspark.sql import SparkSession

    loopback = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
    with tempfile.TemporaryDirectory(prefix="gpboolean-engine-") as folder, mock.patch.dict(os.environ, loopback):
        settings: dict[str, Any] = {
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.local.dir": folder,
            "spark.log.level": "OFF",
            "spark.sql.warehouse.dir": folder,
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
            yield Spark(session, Path(folder))


#: For each dialect, a context manager that runs its engine.
START = {"duckdb": _start_duckdb, "postgres": _start_postgres, "spark": _start_spark}


def answers(warehouse: Warehouse, statement: str) -> tuple[list[Any], list[float | None]]:
    """Return the statement's labels and confidences, in the order of the table's rows."""
    rows = sorted(warehouse.select(statement), key=lambda row: row["id"])
    return [row["predicted"] for row in rows], [row["confidence"] for row in rows]
