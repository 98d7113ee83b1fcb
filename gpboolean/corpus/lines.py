"""Formats with a document on each line: plain text and fastText."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from gpboolean.corpus.corpus import Source
from gpboolean.corpus.files import MAX_RECORD_CHARACTERS, File
from gpboolean.corpus.header import column_names, is_familiar_name, report_header_guess
from gpboolean.corpus.table import Row, Table

# fastText's own converters leave a comma after the label.
_FASTTEXT_LABEL = re.compile(r"(?:(?<!\S)|(?<=^\"))__label__([^\s,]*)(?: ?,)?\s*")
_LINES_TO_JUDGE = 100


def read_lines(file: File) -> Table:
    """Read a document from each line, blank ones too."""
    rows = ((number, [line.rstrip("\r\n")]) for number, line in enumerate(file.lines(), 1))
    return one_column_table(file, rows, "lines")


def one_column_table(file: File, rows: Iterator[Row], format: str) -> Table:
    """Make a table of rows of one cell. The first is a header if it is a familiar name."""
    line, (first_cell,) = next(rows)
    has_header = file.options.header
    if has_header is None:
        has_header = file.options.format != "lines" and is_familiar_name(first_cell, file.options.expected_names)
        # Plain text seldom has a header, and a CSV file usually does.
        is_short = len(first_cell.split()) <= 3
        if (format == "lines" and has_header) or (format == "csv" and is_short and not has_header):
            report_header_guess(file.name, f"line {line}", has_header)
    columns = column_names([first_cell]) if has_header else ("text",)
    source = Source(file.name, format, file.encoding, header=has_header, columns=columns)
    return Table(source, rows if has_header else chain([(line, [first_cell])], rows))


def is_fasttext(file: File) -> bool:
    """Tell whether most of the first lines carry a fastText label, and are not the rows of a table."""
    if "__label__" not in file.start:
        return False
    lines = list(islice(filter(str.strip, file.lines()), _LINES_TO_JUDGE))
    marked = [line for line in lines if _FASTTEXT_LABEL.search(line)]
    if 2 * len(marked) <= len(lines):
        return False
    # An unmarked first line is a title, unless it is the header of a table whose label column holds such marks.
    is_delimited = any(all(delimiter in line for line in lines) for delimiter in ",\t;|")
    return lines[0] == marked[0] or not is_delimited


def read_fasttext(file: File) -> Table:
    """Read lines in which the words that start with ``__label__`` are labels."""
    source = Source(file.name, "fasttext", file.encoding, columns=("text", "label"))
    return Table(source, _fasttext_rows(file), labels=(1,))


def _fasttext_rows(file: File) -> Iterator[Row]:
    lines = enumerate(file.lines(), 1)
    for number, line in lines:
        # doccano writes its lines as a CSV file of one column.
        if line.startswith('"__label__'):
            while line.count('"') % 2 and len(line) < MAX_RECORD_CHARACTERS and (more := next(lines, None)):
                line += more[1]
            line = line.rstrip()[1:].removesuffix('"').replace('""', '"')
        if line.strip():
            parts = _FASTTEXT_LABEL.split(line)
            text = "".join(parts[::2]).strip()
            labels = parts[1::2]
            yield number, [text, labels or None]
