"""Formats with a document on each line: plain text, a CSV of one column, and fastText."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from gpboolean.corpus.corpus import Source
from gpboolean.corpus.decoding import Text
from gpboolean.corpus.dialect import Dialect
from gpboolean.corpus.layout import header_guess
from gpboolean.corpus.names import column_names, is_known
from gpboolean.corpus.options import Options, option
from gpboolean.corpus.table import Row, Table
from gpboolean.utils.errors import notify

# fastText's own converters leave a comma after the label.
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,]*)(?: ?,)?\s*")


def read_lines(source: Source, text: Text, options: Options, *, quoted: bool) -> Table:
    """Read a document from each line, blank ones too, or from each row of a one-column CSV if `quoted`."""
    quoted = quoted and options.quote != "" and _quotes_balance(text)
    rows = _quoted_rows(text) if quoted else ((n, [line.rstrip("\r\n")]) for n, line in enumerate(text.lines(), 1))
    first = next(rows)
    header = options.header
    if header is None:
        header = options.format != "lines" and is_known(first[1][0], options.names)
        if header and not quoted:
            fix = f"If it is a document, add {option('header', False)}."
            notify(f"{source.name}: took line 1 for the column's name. {fix}")
        elif quoted and not header and len(first[1][0].split()) <= 3:
            notify(f"{source.name}: took line 1 for {header_guess(False)}.")
    columns = column_names(first[1]) if header else ("text",)
    source = replace(source, format="csv" if quoted else "lines", header=header, columns=columns)
    return Table(source, rows if header else chain([first], rows))


def _quotes_balance(text: Text) -> bool:
    try:
        for _ in _quoted_rows(text):
            pass
    except csv.Error:
        return False
    return True


def _quoted_rows(text: Text) -> Iterator[Row]:
    line = 1
    for cells in Dialect(",").reader(text.lines()):
        cell = ",".join(cells)
        yield line, [cell]
        line += 1 + max(cell.count("\n"), cell.count("\r"))


def is_fasttext(sample: list[str]) -> bool:
    """Whether most of the lines carry a fastText label."""
    marked = [bool(_FASTTEXT_LABEL.search(line)) for line in sample[:100] if line.strip()]
    return 2 * sum(marked) > len(marked)


def read_fasttext(source: Source, text: Text) -> Table:
    """Read lines in which the words that start with ``__label__`` are labels."""

    def rows() -> Iterator[Row]:
        for number, line in enumerate(text.lines(), 1):
            if line.strip():
                parts = _FASTTEXT_LABEL.split(line)
                yield number, ["".join(parts[::2]).strip(), parts[1::2] or None]

    return Table(replace(source, format="fasttext", columns=("text", "label")), rows(), label=1)
