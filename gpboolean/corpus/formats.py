"""Tell a file's format, by its content before its name, and hand it to the reader for that format."""

import os
import re
from collections.abc import Generator, Iterable
from contextlib import ExitStack
from pathlib import Path

from gpboolean.corpus import arff, folder, json_files, lines
from gpboolean.corpus.corpus import Source
from gpboolean.corpus.decoding import Text, find_encoding, is_binary, open_text
from gpboolean.corpus.delimited import read_delimited
from gpboolean.corpus.dialect import DELIMITED_SUFFIXES, find_dialect, sample_lines
from gpboolean.corpus.options import Options, option
from gpboolean.corpus.parquet import read_parquet
from gpboolean.corpus.table import Table
from gpboolean.corpus.unpacking import open_bytes, peek, shown_name
from gpboolean.corpus.workbook import read_workbook
from gpboolean.utils.errors import InputError, notify
from gpboolean.utils.files import PathLike

Paths = PathLike | Iterable[PathLike]

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_MARKUP = ("<?xml", "<!doctype", "<html", "{\\rtf", "ty  - ", "pmid- ", "@article{")
_LARGE_FILE_POINTER = "version https://git-lfs"


def open_tables(paths: Paths, options: Options) -> Generator[Table, None, None]:
    """Open each input in turn. A table is closed when the next is asked for."""
    names = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not names or not all(names):
        raise InputError("No data was named. Give a file, a folder or movie-reviews.")
    for name in names:
        if name == folder.BUNDLED:
            if Path(name).exists():
                notify(f"Read the bundled corpus. For your own data of that name, write ./{name}.")
            yield folder.read_bundled()
        elif not Path(name).is_dir():
            with ExitStack() as stack:
                yield _open_file(name, options, stack)
        elif tables := folder.tables_in(Path(name)):
            yield from open_tables(tables, options)
        else:
            yield folder.read_folder(Path(name), options)


def _open_file(path: str, options: Options, stack: ExitStack) -> Table:
    file, suffix = open_bytes(path, stack)
    source, head = Source(shown_name(path), ""), peek(file, 8192)
    if not head:
        raise _empty(source.name)
    if options.format == "xlsx" or (suffix == ".xlsx" and head.startswith(b"PK")):
        return read_workbook(source, file, options, stack)
    if options.format == "parquet" or head.startswith(b"PAR1\x15") or (head[:4], suffix) == (b"PAR1", ".parquet"):
        return read_parquet(source, file, options)
    if head.startswith(_OLD_OFFICE):
        raise InputError(f"{source.name} is an old or password-protected Office file. Save it as plain xlsx or CSV.")
    if head[257:262] == b"ustar":
        raise InputError(f"{source.name} is a tar archive. Unpack it, and name the file or folder inside.")
    if options.encoding is None and is_binary(head):
        raise InputError(f"{source.name} is a binary file, not text. Save the data as CSV, JSON Lines or xlsx.")
    encoding = find_encoding(source.name, file, options.encoding)
    if encoding.doubt:
        notify(f"{source.name} {encoding.doubt}. If letters look wrong, name the right one with {option('encoding')}.")
    text = open_text(source.name, file, encoding)
    stack.enter_context(text.stream)
    return _open_text(text, encoding.name, suffix, options)


def _open_text(text: Text, encoding: str, suffix: str, options: Options) -> Table:
    name, source = text.name, Source(text.name, "", encoding)
    if options.format in ("json", "jsonl"):
        return json_files.read_json(source, text, options)
    # A JSON array may be one line of any length, so it is recognised before any line is read.
    start = text.rewind().read(2**16)
    if not start.strip("\0 \t\r\n"):
        raise _empty(name)
    if options.format is None and options.delimiter is None:
        if json_files.is_json(start) or suffix in json_files.JSON_SUFFIXES:
            return json_files.read_json(source, text, options)
        _refuse_other_formats(name, start)
    return _open_by_lines(source, text, suffix, options)


def _open_by_lines(source: Source, text: Text, suffix: str, options: Options) -> Table:
    sample = sample_lines(text.lines())
    guess = options.format is None and options.delimiter is None
    if options.format == "arff" or (guess and (arff.is_arff(sample) or suffix == ".arff")):
        return arff.read_arff(source, text)
    marked = guess and lines.is_fasttext(sample)
    # An unmarked first line may be the header of a table whose label column holds such marks, so tables go first.
    if options.format == "fasttext" or (marked and lines.is_fasttext([next(filter(str.strip, sample))])):
        return lines.read_fasttext(source, text)
    if options.format != "lines" and (trial := find_dialect(sample, suffix, options)):
        return read_delimited(source, text, trial, options)
    if marked:
        return lines.read_fasttext(source, text)
    quoted = options.format == "csv" or (options.format is None and suffix in DELIMITED_SUFFIXES)
    return lines.read_lines(source, text, options, quoted=quoted)


def _refuse_other_formats(name: str, start: str) -> None:
    """These would pass for a document on each line."""
    if start.startswith(_LARGE_FILE_POINTER):
        raise InputError(f"{name} is a Git LFS pointer, not the data itself. Fetch the data with: git lfs pull")
    if re.match(r"[\s\[]*\{\s*'[^']*'\s*:", start):
        raise InputError(f"{name} holds Python's dictionaries, not JSON. Write the records with json.dumps.")
    if start.lstrip().lower().startswith(_MARKUP):
        raise InputError(
            f"{name} is markup or a list of citations, which gpboolean does not read. Export it as CSV, "
            f"or set {option('format')} if it only starts that way."
        )


def _empty(name: str) -> InputError:
    return InputError(f"{name} is empty. Export the data again, or name another file.")
