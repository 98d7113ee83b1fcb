"""Parquet, through pyarrow."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from gpboolean.corpus import files
from gpboolean.corpus.corpus import Source
from gpboolean.corpus.files import File
from gpboolean.corpus.header import column_names
from gpboolean.corpus.records import Records, record_table
from gpboolean.corpus.table import Table
from gpboolean.utils.checks import require
from gpboolean.utils.errors import InputError

_BATCH_ROWS = 2_048
# What pyarrow raises for a value that has no Python type: nanoseconds, the year 10000, an unknown time zone.
_NO_PYTHON_VALUE = (ValueError, OverflowError, KeyError)


def is_parquet(file: File) -> bool:
    """Tell whether a file starts as Parquet does."""
    return file.head.startswith(b"PAR1" if file.suffix == ".parquet" else b"PAR1\x15")


def read_parquet(file: File) -> Table:
    """Read a Parquet file through pyarrow, a batch at a time. Its cells keep their types."""
    options = replace(file.options, all_columns=False)  # Every record has the same.
    return record_table(Source(file.name, "parquet"), partial(_parquet_records, file), options, "row")


def _parquet_records(file: File) -> Records:
    pyarrow = require("pyarrow", "parquet", "Reading Parquet")
    parquet = require("pyarrow.parquet", "parquet", "Reading Parquet")
    packed_size = files.size_of(file.stream)
    try:
        reader = parquet.ParquetFile(file.stream)
        groups = map(reader.metadata.row_group, range(reader.num_row_groups))
        files.check_unpacked_size(file.name, packed_size, sum(group.total_byte_size for group in groups))
        batches = reader.iter_batches(_BATCH_ROWS)
        yield from enumerate(chain.from_iterable(map(_batch_records, batches)), 1)
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{file.name} is cut off, or is not Parquet ({error}). Download or save it again.") from error


def _batch_records(batch: Any) -> Iterator[dict[str, Any]]:
    names = column_names(batch.schema.names)
    for cells in zip(*map(_cells, batch.columns), strict=True):
        yield dict(zip(names, cells, strict=True))


def _cells(column: Any) -> list[Any]:
    try:
        return column.to_pylist()
    except _NO_PYTHON_VALUE:
        return list(map(_cell, column))


def _cell(scalar: Any) -> Any:
    """Return an Arrow value in Python's types, with text for any part of it that they cannot hold."""
    import numpy as np
    import pyarrow as pa

    with suppress(*_NO_PYTHON_VALUE):
        return scalar.as_py()
    if isinstance(scalar, pa.StructScalar):
        names = column_names(field.name for field in scalar.type)
        return {name: _cell(scalar[index]) for index, name in enumerate(names)}
    if isinstance(scalar, pa.ListScalar):
        return _cells(scalar.values)
    if isinstance(scalar, pa.DictionaryScalar | pa.ExtensionScalar):
        return _cell(scalar.value)
    if isinstance(scalar, pa.TimestampScalar):
        moment = str(np.datetime64(scalar.value, scalar.type.unit)).replace("T", " ")
        return f"{moment}+00:00" if scalar.type.tz else moment
    if isinstance(scalar, pa.DurationScalar):
        return f"{scalar.value} {scalar.type.unit}"
    if isinstance(scalar, pa.BinaryScalar):
        return scalar.as_buffer().to_pybytes()
    return scalar.cast(pa.string()).as_py()
