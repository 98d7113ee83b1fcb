"""A file for each document, in a folder for each class; the bundled corpus is one such folder, packed."""

import io
import os
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from gpboolean.corpus import limits
from gpboolean.corpus.corpus import Source
from gpboolean.corpus.decoding import find_encoding, is_binary, open_text
from gpboolean.corpus.dialect import DELIMITED_SUFFIXES
from gpboolean.corpus.json_files import JSON_SUFFIXES
from gpboolean.corpus.options import Options, option
from gpboolean.corpus.table import Row, Table
from gpboolean.corpus.unpacking import suffix_of
from gpboolean.utils.errors import InputError, counted, listing, notify

BUNDLED = "movie-reviews"
TABLE_SUFFIXES = {*DELIMITED_SUFFIXES, *JSON_SUFFIXES, ".xlsx", ".parquet", ".arff"}

_COLUMNS = ("file", "text", "label")
_SPLITS = {"train", "training", "test", "testing", "dev", "val", "valid", "validation"}
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


def read_bundled() -> Table:
    """Read Pang and Lee's polarity corpus, in the order of its file names."""
    package = Path(__file__).parents[1]
    folder = package / "data" if (package / "data").is_dir() else package.parent / "data"
    with tarfile.open(folder / "movie_reviews.tar.xz") as archive:
        found = {member.name: file.read() for member in archive if (file := archive.extractfile(member))}
    names = sorted(name for name in found if name.endswith(".txt"))
    rows = ([name.partition("/")[2], found.pop(name).decode(), name.split("/")[1]] for name in names)
    return Table(Source(BUNDLED, "bundled", "utf-8", columns=_COLUMNS), enumerate(rows, 1), label=2, unit="file")


def tables_in(folder: Path) -> list[str]:
    """The files of a folder that holds tables rather than documents; none if it holds documents."""
    entries = _entries(folder)
    tables = [str(entry) for entry in entries if suffix_of(entry.name) in TABLE_SUFFIXES and entry.is_file()]
    others = [entry.name for entry in entries if str(entry) not in tables]
    if any(entry.is_dir() for entry in entries) or len(tables) < len(others):
        return []
    if others:
        notify(f"{folder}: read the tables in it, and not {listing(others)}.")
    return tables


def read_folder(folder: Path, options: Options) -> Table:
    """Read each file as a document. Its label is the name of the folder, just inside this one, that holds it."""
    entries = _entries(folder)
    classes = [entry for entry in entries if entry.is_dir()]
    if sum(entry.name.lower() in _SPLITS for entry in classes) > len(classes) / 2:
        raise InputError(
            f"{folder} holds {listing(entry.name for entry in classes)}, which look like parts of a data set and "
            f"not like labels. Name one of them, such as {classes[-1]}."
        )
    if classes and (loose := [entry.name for entry in entries if not entry.is_dir()]):
        notify(f"{folder}: left out {counted(len(loose), 'file')} outside the folders of the labels: {listing(loose)}.")
    files = [file for entry in classes or entries for file in _files(entry)]
    if not files:
        raise InputError(f"{folder} holds no files. Give it a folder for each label, with a file for each document.")
    if 2 * sum(suffix_of(file.name) in TABLE_SUFFIXES for file in files) > len(files):
        raise InputError(f"{folder} holds tables, not a file for each document. Name the files, such as {files[0]}.")
    source = Source(str(folder), "folder", options.encoding, columns=_COLUMNS if classes else _COLUMNS[:2])
    return Table(source, _rows(folder, files, bool(classes), options), label=2 if classes else None, unit="file")


def _entries(folder: Path) -> list[Path]:
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error
    return [folder / name for name in names if not name.startswith((".", "~$")) and name.lower() not in _CLUTTER]


def _files(entry: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if not entry.is_dir():
        yield entry
    elif (real := entry.resolve()) not in above:  # A link may lead back up.
        for inner in _entries(entry):
            yield from _files(inner, (*above, real))


def _rows(folder: Path, files: list[Path], labelled: bool, options: Options) -> Iterator[Row]:
    remarks = defaultdict(list)
    for number, file in enumerate(files, 1):
        place = file.relative_to(folder)
        text, remark = _document(file, options)
        if remark:
            remarks[remark].append(place.as_posix())
        yield number, [place.as_posix(), text, place.parts[0]][: 2 + labelled]
    for remark, names in remarks.items():
        notify(f"{folder}: {remark.format(files=counted(len(names), 'file'))}: {listing(names)}.")


def _document(file: Path, options: Options) -> tuple[str, str | None]:
    """A file's text, and anything that the user should know about it."""
    content = b""
    try:
        if file.is_file():
            with file.open("rb") as stream:
                content = stream.read(min(file.stat().st_size, limits.RECORD_CHARACTERS + 1))
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    if not content.strip() or is_binary(content[:8192]):
        return "", "found no plain text in {files}"
    if len(content) > limits.RECORD_CHARACTERS:
        raise limits.too_long(str(file))
    buffer = io.BytesIO(content)
    encoding = find_encoding(str(file), buffer, options.encoding)
    remark = encoding.doubt and f"guessed {encoding.name}, which {option('encoding')} overrides, for {{files}}"
    return open_text(str(file), buffer, encoding).rewind().read(), remark
