"""Parquet, through pyarrow."""

from itertools import chain

from gpboolean.corpus import files
from gpboolean.corpus.corpus import Source
from gpboolean.corpus.files import File
from gpboolean.corpus.records import Records, record_table
from gpboolean.corpus.table import Table
from gpboolean.utils.checks import require
from gpboolean.utils.errors import InputError

_BATCH_ROWS = 2_048


def is_parquet(file: File) -> bool:
    """Tell whether a file starts as Parquet does."""
    return file.head.startswith(b"PAR1" if file.suffix == ".parquet" else b"PAR1\x15")


def read_parquet(file: File) -> Table:
    """Read a Parquet file through pyarrow, a batch at a time. Its cells keep their types."""
    return record_table(Source(file.name, "parquet"), _parquet_records(file), file.options, "row")


def _parquet_records(file: File) -> Records:
    pyarrow = require("pyarrow", "parquet", "Reading Parquet")
    parquet = require("pyarrow.parquet", "parquet", "Reading Parquet")
    packed_size = files.size_of(file.stream)
    try:
        reader = parquet.ParquetFile(file.stream)
        groups = map(reader.metadata.row_group, range(reader.num_row_groups))
        files.check_unpacked_size(file.name, packed_size, sum(group.total_byte_size for group in groups))
        batches = reader.iter_batches(_BATCH_ROWS)
        yield from enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1)
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{file.name} is cut off, or is not Parquet ({error}). Download or save it again.") from error
