"""The table of formats. A file goes to the first reader that recognises it, by its content before its name."""

import os
import re
import warnings
from collections.abc import Callable, Generator, Iterable
from pathlib import Path, PurePath
from typing import NamedTuple

from gpboolean.corpus import arff, delimited, folder, json, lines, parquet, references, workbook
from gpboolean.corpus.files import COMPRESSED_SUFFIXES, File, open_file
from gpboolean.corpus.options import Options
from gpboolean.corpus.records import with_paths
from gpboolean.corpus.table import Table
from gpboolean.corpus.tools import as_exported
from gpboolean.utils.errors import InputError, Notice, notify, unknown
from gpboolean.utils.files import PathLike

Paths = PathLike | Iterable[PathLike]


class Format(NamedTuple):
    """A row of the table of formats.

    Attributes
    ----------
    names : tuple of str
        The values of the ``format`` option that select it.
    suffixes : tuple of str
        The extensions that mark a file in a folder as a table, and not as one document.
    read : callable
        The reader.
    recognise : callable or None
        Tells whether a file is in this format. None for a format that is never detected.
    is_binary : bool
        Whether it is recognised by its bytes, and so even where the user gave a delimiter.
    """

    names: tuple[str, ...]
    suffixes: tuple[str, ...]
    read: Callable[[File], Table]
    recognise: Callable[[File], bool] | None = None
    is_binary: bool = False


# A file that none recognises is delimited text, of one column if need be.
FORMATS = (
    Format(("csv", "tsv"), delimited.SUFFIXES, delimited.read_delimited),
    Format(("xlsx", "xls", "ods"), workbook.SUFFIXES, workbook.read_workbook, workbook.is_workbook, is_binary=True),
    Format(("parquet",), (".parquet",), parquet.read_parquet, parquet.is_parquet, is_binary=True),
    Format(("json", "jsonl"), json.SUFFIXES, json.read_json, json.is_json),
    Format(("arff",), (".arff",), arff.read_arff, arff.is_arff),
    Format(("ris",), references.SUFFIXES, references.read_references, references.is_references),
    Format(("fasttext",), (), lines.read_fasttext, lines.is_fasttext),
    Format(("lines",), (), lines.read_lines),
)
FORMATS_BY_NAME = {name: row for row in FORMATS for name in row.names}

_TABLE_SUFFIXES = frozenset(suffix for row in FORMATS for suffix in row.suffixes)

# How files start that would otherwise pass for a document on each line, and what to tell the user.
_NOT_READ = {
    r"version https://git-lfs": "is a Git LFS pointer, not the data itself. Fetch the data with: git lfs pull",
    r"[\s\[]*\{\s*'[^']*'\s*:": "holds Python's dictionaries, not JSON. Write the records with json.dumps.",
    r"%PDF-": "is a binary file, not text. Save the data as CSV, JSON Lines or xlsx.",
    r"(?i)\s*(<\?xml|<!doctype|<html|\{\\rtf)": (
        "is markup, which gpboolean does not read. Export it as CSV, or set `format` if it only starts that way."
    ),
    r"\s*+(?:[^\r\n]{1,300}+[\r\n]++){0,12}?[ \t]*@[A-Za-z]+ ?\{[^\r\n,{}]*,\s*[\w-]+\s*=": (
        "is BibTeX, which gpboolean does not read. Export the references as RIS or CSV."
    ),
    r"\s*%0 .*[\r\n]+%[A-Z] ": "is EndNote's tagged format, which gpboolean does not read. Export it as RIS.",
}


def open_tables(paths: Paths, options: Options) -> Generator[Table, None, None]:
    """Open each input in turn. A table is closed when the next is asked for."""
    if options.format is not None and options.format not in FORMATS_BY_NAME:
        raise unknown("format", options.format, FORMATS_BY_NAME)
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    names = [os.fspath(path) for path in paths]
    if not names or not all(names):
        raise InputError("No data was named. Give a file, a folder or movie-reviews.")
    for name in names:
        path = Path(name)
        if name == folder.BUNDLED:
            if path.exists():
                notify(f"Read the bundled corpus. For your own data of that name, write ./{name}.")
            yield folder.read_bundled()
        elif not path.is_dir():
            with open_file(name, options) as file:
                yield with_paths(as_exported(_format_of(file).read(file)), options.expected_names)
        elif tables := folder.list_tables(path, _TABLE_SUFFIXES):
            yield from open_tables(tables, options)
        else:
            yield folder.read_folder(path, options, _TABLE_SUFFIXES)


def later_columns(paths: Paths, options: Options) -> list[str]:
    """Return the columns of every table after the first. A pipe can be read only once, and so is passed over."""
    inputs: list[PathLike] = []
    with warnings.catch_warnings(action="ignore", category=Notice):
        for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
            inputs += (os.path.isdir(path) and folder.list_tables(Path(path), _TABLE_SUFFIXES)) or [path]
        files = [path for path in inputs[1:] if os.path.isfile(path)]
        return [name for table in open_tables(files, options) for name in table.columns] if files else []


def _format_of(file: File) -> Format:
    given = FORMATS_BY_NAME.get(file.options.format or "")
    if given and given.is_binary:
        return given
    detect_text = given is None and file.options.delimiter is None
    for row in FORMATS:
        if row.recognise and (row.is_binary or detect_text) and row.recognise(file):
            return row
    start = file.start  # Refuses a file of nothing but white space.
    for pattern, message in _NOT_READ.items():
        if detect_text and re.match(pattern, start):
            raise InputError(f"{file.name} {message}")
    return given or FORMATS_BY_NAME["csv"]


def file_stem(name: str) -> str:
    """Return ``spam`` for ``spam.txt.gz``, and all of ``reviews.pos``, whose extension is no format."""
    path = PurePath(name)
    while path.suffix.lower() in {".txt", *_TABLE_SUFFIXES, *COMPRESSED_SUFFIXES}:
        path = path.with_suffix("")
    return path.name
