"""Atomic writes, and checks of an output path, so that neither a failure nor a slip loses a file."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TextIO

from gpboolean.utils.errors import InputError
from gpboolean.utils.file_kinds import FileKind, kind_of

PathLike = str | os.PathLike[str]

# As many as Linux follows.
_MAX_LINKS = 40


def check_output(path: PathLike, kind: FileKind, inputs: Iterable[PathLike | None] = ()) -> None:
    """Raise an `InputError` if the path cannot be written, is an input, or holds another kind of file than `kind`.

    Call it before any long work.
    """
    target = Path(path)
    if target.is_dir() or str(path).endswith(("/", os.sep)):
        raise InputError(f"Cannot write {path}: it names a folder. Give a file name, such as {target / 'output'}.")
    sources = [Path(name) for name in inputs if name is not None]
    for source in sources:
        if source.is_dir() and target.resolve().is_relative_to(source.resolve()):
            raise InputError(f"Cannot write {path}: it lies inside the input folder {source}. Choose another place.")
        if source.exists() and target.is_file() and source.samefile(target):
            raise InputError(f"Cannot write {path}: it is also an input, and would be lost. Choose another name.")
    try:
        if (descriptor := _descriptor_of(target)) is not None:
            os.write(descriptor, b"")
        elif not _is_device(target):
            _check_replaceable(path, kind)
            probe = _temporary_beside(target.resolve())
            probe.touch(exist_ok=False)
            probe.unlink()
    except OSError as error:
        raise _unwritable(path, error) from error


@contextmanager
def atomic_writer(path: PathLike) -> Iterator[TextIO]:
    """Open a temporary UTF-8 file, which replaces `path` once it is complete and on disk.

    It replaces only a file of its own kind. A device, a pipe or an open descriptor is written in place.
    """
    descriptor = _descriptor_of(Path(path))
    if descriptor is not None or _is_device(Path(path)):
        sys.stdout.flush()  # It may lead to the same place.
        # A copy of the descriptor keeps its position and its append mode, which opening its name again would not.
        with _open_text(path if descriptor is None else os.dup(descriptor), "w") as stream:
            yield stream
        return
    target = Path(path).resolve()
    temporary = _temporary_beside(target)
    try:
        with _open_text(temporary, "x") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            _check_replaceable(path, kind_of(temporary))
            shutil.copymode(target, temporary)
        os.replace(temporary, target)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        if temporary.exists():
            temporary.unlink()


def _open_text(file: PathLike | int, mode: Literal["w", "x"]) -> TextIO:
    return open(file, mode, encoding="utf-8", errors="backslashreplace", newline="")


def _check_replaceable(path: PathLike, kind: FileKind) -> None:
    target = Path(path)
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: the file is read-only. Choose another name.")
    held = kind_of(target)
    if held is not kind and FileKind.NOTHING not in (held, kind):
        raise InputError(
            f"Cannot write {kind.value} to {path}: that file holds {held.value}, which would be lost. "
            "Choose another name, or delete the file first."
        )


def _is_device(path: Path) -> bool:
    """Tell whether the path is a device or a pipe, which a rename would destroy."""
    return path.is_char_device() or path.is_fifo()


def _descriptor_of(path: Path) -> int | None:
    """Return the file descriptor that a path stands for, such as 1 for ``/dev/stdout``, or None for any other path."""
    folders = {os.path.realpath(name) for name in ("/dev/fd", "/proc/self/fd")}
    for _ in range(_MAX_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) in folders:
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _temporary_beside(target: Path) -> Path:
    return target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")


def _unwritable(path: PathLike, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"Cannot write {path}: its folder does not exist. Create it, or choose another place.")
    return InputError(f"Cannot write {path}: {error.strerror or error}. Nothing there was changed; try another place.")
