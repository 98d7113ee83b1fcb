"""Parquet, through pyarrow, a batch at a time."""

from dataclasses import replace
from typing import IO

from gpboolean.corpus import limits
from gpboolean.corpus.corpus import Source
from gpboolean.corpus.options import Options
from gpboolean.corpus.records import Records, record_table
from gpboolean.corpus.table import Table
from gpboolean.corpus.unpacking import size_of
from gpboolean.utils.checks import require
from gpboolean.utils.errors import InputError

_BATCH_ROWS = 2_048


def read_parquet(source: Source, file: IO[bytes], options: Options) -> Table:
    """Read a Parquet file; its cells keep their types."""
    return record_table(replace(source, format="parquet"), _records(source.name, file), options, "row")


def _records(name: str, file: IO[bytes]) -> Records:
    parquet = require("pyarrow.parquet", "parquet", "Reading Parquet")
    errors = require("pyarrow", "parquet", "Reading Parquet").ArrowException
    packed = size_of(file)
    try:
        reader = parquet.ParquetFile(file)
        groups = map(reader.metadata.row_group, range(reader.num_row_groups))
        limits.check_unpacked(name, packed, sum(group.total_byte_size for group in groups))
        yield from enumerate((row for batch in reader.iter_batches(_BATCH_ROWS) for row in batch.to_pylist()), 1)
    except (errors, OSError, UnicodeError) as error:
        raise InputError(f"{name} is cut off, or is not Parquet ({error}). Download or save it again.") from error
