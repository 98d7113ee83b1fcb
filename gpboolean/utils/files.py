"""Atomic writes, and checks of an output path, so that a failure loses no file."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from gpboolean.utils.errors import InputError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Raise an `InputError` if the path cannot be written or is also an input. Call it before any long work."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Give a file name, such as {target / 'output'}.")
    if _is_stream(target):
        return
    sources = [Path(name) for name in inputs if name is not None]
    for source in sources:
        if source.is_dir() and target.resolve().is_relative_to(source.resolve()):
            raise InputError(f"Cannot write {path}: it lies inside the input folder {source}. Choose another place.")
        if source.exists() and target.exists() and source.samefile(target):
            raise InputError(f"Cannot write {path}: it is also an input, and would be lost. Choose another name.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: the file is read-only. Choose another name.")
    probe = _temporary_beside(target.resolve())
    try:
        probe.touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        raise _unwritable(path, error) from error


@contextmanager
def atomic_writer(path: PathLike, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Open a temporary text file, which replaces `path` once it is complete and on disk."""
    if _is_stream(Path(path)):
        with open(path, "w", encoding=encoding, errors="backslashreplace", newline="") as stream:
            yield stream
        return
    target = Path(path).resolve()
    temporary = _temporary_beside(target)
    try:
        with open(temporary, "x", encoding=encoding, errors="backslashreplace", newline="") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        os.replace(temporary, target)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        if temporary.exists():
            temporary.unlink()


def _is_stream(path: Path) -> bool:
    """Tell whether the path is a device or a pipe. These are written in place: a rename would destroy them."""
    return path.is_char_device() or path.is_fifo()


def _temporary_beside(target: Path) -> Path:
    return target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")


def _unwritable(path: PathLike, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"Cannot write {path}: its folder does not exist. Create it, or choose another place.")
    return InputError(f"Cannot write {path}: {error.strerror or error}. Nothing there was changed; try another place.")
