"""Writing files so that a failure loses nothing."""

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
    """Refuse, before any long work, an output that cannot be written or that is also an input."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Give a file name, such as {target / 'output'}.")
    if _is_stream(target):
        return
    for source in (Path(name) for name in inputs if name is not None):
        if source.is_dir() and target.resolve().is_relative_to(source.resolve()):
            raise InputError(f"Cannot write {path}: it lies inside the input folder {source}. Choose another place.")
        if source.exists() and target.exists() and source.samefile(target):
            raise InputError(f"Cannot write {path}: it is also an input, and would be lost. Choose another name.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: the file is read-only. Choose another name.")
    probe = _sibling(target.resolve())
    try:
        probe.touch(exist_ok=False)
        probe.unlink()
    except OSError as error:
        raise _unwritable(path, error) from error


@contextmanager
def atomic_writer(path: PathLike, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Open a text file that takes the place of `path` only once it is whole and on disk."""
    if _is_stream(Path(path)):
        with open(path, "w", encoding=encoding, errors="backslashreplace", newline="") as stream:
            yield stream
        return
    target = Path(path).resolve()
    draft = _sibling(target)
    try:
        with open(draft, "x", encoding=encoding, errors="backslashreplace", newline="") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        if draft.exists():
            draft.unlink()


def _is_stream(path: Path) -> bool:
    """Devices and pipes must be written in place: renaming over one would destroy it."""
    return path.is_char_device() or path.is_fifo()


def _sibling(target: Path) -> Path:
    return target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")


def _unwritable(path: PathLike, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"Cannot write {path}: its folder does not exist. Create it, or choose another place.")
    return InputError(f"Cannot write {path}: {error.strerror or error}. Nothing there was changed; try another place.")
