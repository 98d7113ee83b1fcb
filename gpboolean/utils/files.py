"""The one writer of files, which loses none: by a failure, by a slip in its name, or after a person has changed it.

It records a digest of each file that it writes. A file of the same kind is replaced if it still has that digest, and
refused if it has another. One that there is no record of is kept beside the new one.
"""

import filecmp
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Literal, TextIO

from gpboolean.utils.errors import InputError, notify
from gpboolean.utils.file_kinds import FileKind, kind_of
from gpboolean.utils.folders import cache_folder

PathLike = str | os.PathLike[str]

# As many as Linux follows.
_MAX_LINKS = 40


def check_output(
    path: PathLike, kind: FileKind, inputs: Iterable[PathLike | None] = (), *, has_taken_in: bool = False
) -> None:
    """Raise an `InputError` if the path cannot be written, is an input, or holds what must not be replaced by a `kind`.

    Call it before any long work. `has_taken_in` is as for `atomic_writer`.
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
            _check_replaceable(path, kind, has_taken_in)
            _private_folder_beside(target.resolve()).cleanup()
    except OSError as error:
        raise _unwritable(path, error) from error


@contextmanager
def atomic_writer(path: PathLike, *, has_taken_in: bool = False) -> Iterator[TextIO]:
    """Open a temporary UTF-8 file, which replaces `path` once it is complete and on disk.

    `has_taken_in` says that the new file holds a person's changes to the old one, which is then moved aside and not
    refused. A device, a pipe or an open descriptor is written in place.
    """
    descriptor = _descriptor_of(Path(path))
    if descriptor is not None or _is_device(Path(path)):
        sys.stdout.flush()  # It may lead to the same place.
        # A copy of the descriptor keeps its position and its append mode, which opening its name again would not.
        with _open_text(path if descriptor is None else os.dup(descriptor), "w") as stream:
            yield stream
        return
    target = Path(path).resolve()
    try:
        with _private_folder_beside(target) as folder:
            temporary = Path(folder, "output")
            with _open_text(temporary, "x") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.is_file():
                if not filecmp.cmp(target, temporary, shallow=False):
                    _check_replaceable(path, kind_of(temporary), has_taken_in)
                    _keep_unless_ours(target, path)
                shutil.copymode(target, temporary)
            os.replace(temporary, target)
    except OSError as error:
        raise _unwritable(path, error) from error
    with suppress(OSError):
        record = _record_of(target)
        record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        record.write_bytes(_digest(target))


def unused_name(path: PathLike, tag: str) -> Path:
    """Return a free name beside a file, such as ``model.old.json`` or else ``model.old2.json``."""
    target = Path(path)
    names = (target.with_stem(f"{target.stem}.{tag}{number if number > 1 else ''}") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _is_as_written(target: Path) -> bool | None:
    """Tell whether a file is as this writer left it; None if there is no record of it."""
    try:
        recorded = _record_of(target).read_bytes()
    except OSError:
        return None
    return recorded == _digest(target) if recorded else None


def _keep_unless_ours(target: Path, path: PathLike) -> None:
    if target.stat().st_size and not _is_as_written(target):
        if kind_of(target) is FileKind.OTHER:
            raise InputError(f"Cannot write {path}: that file would be lost. Choose another name, or delete it first.")
        copy = shutil.copy2(target, unused_name(target, "old"))
        notify(f"The earlier {target.name} may hold someone's changes, so it is kept as {Path(copy).name}.")


def _record_of(target: Path) -> Path:
    return cache_folder("outputs") / hashlib.sha256(os.fsencode(target.resolve())).hexdigest()


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _open_text(file: PathLike | int, mode: Literal["w", "x"]) -> TextIO:
    return open(file, mode, encoding="utf-8", errors="backslashreplace", newline="")


def _check_replaceable(path: PathLike, kind: FileKind, has_taken_in: bool) -> None:
    target = Path(path)
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: the file is read-only. Choose another name.")
    held = kind_of(target)
    if held is not kind and FileKind.NOTHING not in (held, kind):
        raise InputError(
            f"Cannot write {kind.value} to {path}: that file holds {held.value}, which would be lost. "
            "Choose another name, or delete the file first."
        )
    if held is not FileKind.NOTHING and not has_taken_in and _is_as_written(target) is False:
        raise InputError(
            f"Cannot write {path}: it has been changed since gpboolean wrote it, and the changes would be lost. "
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


def _private_folder_beside(target: Path) -> tempfile.TemporaryDirectory[str]:
    """Make a folder that only this user can enter, so that a file in it has the usual mode and yet stays unread."""
    return tempfile.TemporaryDirectory(".tmp", f".{target.name[:50]}.", target.parent)


def _unwritable(path: PathLike, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"Cannot write {path}: its folder does not exist. Create it, or choose another place.")
    return InputError(f"Cannot write {path}: {error.strerror or error}. Nothing there was changed; try another place.")
