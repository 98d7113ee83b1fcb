"""From a name to bytes that can be read more than once, whether it is a file, a pipe or a packed file."""

import bz2
import gzip
import lzma
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from contextlib import ExitStack
from pathlib import Path, PurePath
from typing import IO, Any

from gpboolean.corpus import limits
from gpboolean.utils.errors import InputError, listing

STANDARD_INPUT = "-"
# A block and its decoded text stay in the processor's cache.
BLOCK = 2**16
PACKED_SUFFIXES = {".gz", ".gzip", ".bz2", ".xz", ".zip"}

_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError, RuntimeError)
_PACKERS: dict[bytes, Any] = {rb"\x1f\x8b": gzip.open, rb"BZh\d(1AY|\x17rE)": bz2.open, rb"\xfd7zXZ": lzma.open}


def shown_name(path: str) -> str:
    """What messages call an input."""
    return "standard input" if path == STANDARD_INPUT else path


def suffix_of(path: str) -> str:
    """The extension that tells the format: ``.csv`` for ``Reviews.CSV.gz``."""
    name = PurePath(path.lower())
    return name.with_suffix("").suffix if name.suffix in PACKED_SUFFIXES else name.suffix


def peek(file: IO[bytes], size: int) -> bytes:
    """The first bytes of a file, which is left at its start."""
    file.seek(0)
    head = file.read(size)
    file.seek(0)
    return head


def size_of(file: IO[bytes]) -> int:
    """The number of bytes in a file, which is left at its start."""
    size = file.seek(0, 2)
    file.seek(0)
    return size


def open_bytes(path: str, stack: ExitStack) -> tuple[IO[bytes], str]:
    """The unpacked bytes of an input and its extension. `stack` closes what this opens.

    Pipes and packed files go through a temporary file, so that every guess can look at all of the bytes
    while the memory stays flat.
    """
    name, file = shown_name(path), _open(path, stack)
    try:
        for magic, unpack in _PACKERS.items():
            if re.match(magic, peek(file, 8)):
                return _unpacked(name, unpack(file), size_of(file), stack), suffix_of(path)
        if peek(file, 4) == b"PK\x03\x04":
            return _from_zip(name, file, stack)
    except _DAMAGE as error:
        raise InputError(f"Cannot unpack {name}: {error}. If it is cut off or damaged, fetch it again.") from error
    return file, suffix_of(path)


def _open(path: str, stack: ExitStack) -> IO[bytes]:
    if path == STANDARD_INPUT:
        stream: IO[bytes] = sys.stdin.buffer
    else:
        try:
            stream = stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
        except FileNotFoundError:
            raise InputError(f"There is no file {path}. Give a file, a folder or movie-reviews.") from None
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        if stream.seekable():
            return stream
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    return copy


def _unpacked(name: str, stream: IO[bytes], packed: int, stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with stream:
        while block := stream.read(BLOCK):
            copy.write(block)
            limits.check_unpacked(name, packed, copy.tell())
    return copy


def _from_zip(name: str, file: IO[bytes], stack: ExitStack) -> tuple[IO[bytes], str]:
    """A workbook is a zip archive too, and stays as it is. Any other must hold one file."""
    packed = size_of(file)
    archive = stack.enter_context(zipfile.ZipFile(file))
    limits.check_unpacked(name, packed, sum(member.file_size for member in archive.infolist()))
    members = [member for member in archive.namelist() if not member.endswith("/") and "__MACOSX" not in member]
    if "[Content_Types].xml" in members and any(member.startswith("xl/") for member in members):
        return file, ".xlsx"
    if "[Content_Types].xml" in members or "mimetype" in members:
        raise InputError(f"{name} is an office document, but not an xlsx workbook. Save it as xlsx or CSV.")
    if len(members) != 1:
        raise InputError(f"{name} is an archive of several files ({listing(members)}). Unpack it and name the data.")
    return _unpacked(name, archive.open(members[0]), packed, stack), suffix_of(members[0])
