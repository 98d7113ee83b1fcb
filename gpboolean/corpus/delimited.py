"""CSV and its kin, through ``csv`` in strict mode."""

import re
from collections.abc import Iterator

from gpboolean.corpus.corpus import Source
from gpboolean.corpus.dialect import DELIMITER_BY_SUFFIX, Dialect, detect_dialect
from gpboolean.corpus.files import File
from gpboolean.corpus.header import Layout, find_layout, grid_table
from gpboolean.corpus.lines import one_column_table, read_lines
from gpboolean.corpus.table import Row, RowTally, Table, take_sample
from gpboolean.utils.errors import InputError

SUFFIXES = tuple(DELIMITER_BY_SUFFIX)

# ASCII's unit separator, which no text holds. With it, ``csv`` only takes off the quotes.
_NO_DELIMITER = "\x1f"


def read_delimited(file: File) -> Table:
    """Read delimited text, or a document from each line if it has no columns."""
    dialect = detect_dialect(file)
    if dialect is None:
        return _read_one_column(file)
    format = "tsv" if dialect.delimiter == "\t" else "csv"
    source = Source(file.name, format, file.encoding, dialect.delimiter, dialect.quote)
    layout = _layout(file, dialect)
    return grid_table(source, _rows(file, dialect, layout), file.options, layout=layout)


def _layout(file: File, dialect: Dialect) -> Layout:
    head, _ = take_sample((line, cells) for line, cells, _, _ in dialect.records(file))
    layout = find_layout(file.name, head, file.options)
    if dialect.delimiter == " " and not layout.has_header:
        return layout._replace(width=2)  # A label, and then the text with its own spaces.
    return layout


def _read_one_column(file: File) -> Table:
    if file.options.quote == "" or (file.options.format != "csv" and file.suffix not in SUFFIXES):
        return read_lines(file)
    records = Dialect(_NO_DELIMITER, skips_spaces=False).records(file)
    return one_column_table(file, ((line, [_NO_DELIMITER.join(cells)]) for line, cells, _, _ in records), "csv")


def _rows(file: File, dialect: Dialect, layout: Layout) -> Iterator[Row]:
    """Yield the titles as they are, and then rows of no more cells than the table has."""
    width = layout.width
    unquoted = RowTally(file.name)
    short = RowTally(file.name)
    pasted = RowTally(file.name)
    for index, (line, cells, lines, has_stray_quote) in enumerate(dialect.records(file)):
        is_plain = len(cells) == width and len(lines) < 3 and not has_stray_quote
        if is_plain or index < layout.start + layout.has_header:
            yield line, cells
            continue
        if has_stray_quote and (len(cells) < width or _is_cut(lines[0], dialect)):
            raise InputError(
                f"{file.name}, line {line}: a quote is not closed where its cell ends. If the file is cut off, save "
                "it again. If its quotes are plain text, add `quote='none'`."
            )
        if "".join(cells[width:]).strip():
            cells = _split_as_prose(f"{file.name}, line {line}", "".join(lines), dialect, width)
            if dialect.delimiter != " ":
                unquoted.add(line)
        elif len(cells) <= 1 and "".join(cells).strip() in ("", "```"):
            cells = []
        elif len(cells) < width:
            short.add(line)
        elif has_stray_quote:
            unquoted.add(line)
        elif len(lines) > 2 and dialect.are_rows(lines[1:-1], width) and _are_unspaced(lines[1:-1], dialect):
            pasted.add(line)
        yield line, cells
    unquoted.report("read stray quotes or delimiters as text in {rows}. Check them, or set `quote`.")
    pasted.report("kept lines that look like rows inside the quotes of {rows}. If they are, add `quote='none'`.")
    short.report("found too few cells in {rows}. The file may be cut off, or a text broken in two.")


def _are_unspaced(lines: list[str], dialect: Dialect) -> bool:
    """Tell whether every line has a delimiter with a value directly after it, which prose seldom has."""
    return all(re.search(rf"{re.escape(dialect.delimiter)}\w", line) for line in lines)


def _is_cut(line: str, dialect: Dialect) -> bool:
    return not line.endswith(("\r", "\n")) and line.count(dialect.quote) % 2 == 1


def _split_as_prose(place: str, record: str, dialect: Dialect, width: int) -> list[str]:
    """Split a row of too many cells only at the delimiters that no space follows, or refuse it."""
    record = record.rstrip("\r\n")
    delimiter = dialect.delimiter
    if delimiter == " ":
        return record.split(" ", width - 1)
    cells = re.split(f"{re.escape(delimiter)}(?! )", record)
    if len(cells) != width or delimiter == "\t":
        raise InputError(
            f"{place}: {record.count(delimiter) + 1} cells where the table has {width}. Put the text that holds "
            f"{delimiter!r} in double quotes, or say how the file is written with `delimiter` and `quote`."
        )
    return cells
