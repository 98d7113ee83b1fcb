"""From bytes to text."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO

from gpboolean.corpus import limits
from gpboolean.corpus.options import option
from gpboolean.corpus.unpacking import BLOCK, peek
from gpboolean.utils.errors import InputError

# UTF-32's marks come first, because one of them starts with one of UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Given all that it knows, the detector picks a rare code page whenever a file has few accents.
_LEGACY = (
    *(f"cp{page}" for page in (1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257, 850, 866, 874, 932, 949)),
    *("iso8859-2", "koi8-r", "mac-roman", "gb18030", "big5", "euc-jp"),
)
# A few accents fit many code pages almost equally. Such ties go to those in which spreadsheets save Western text.
_HEAD_START = {"cp1252": 0.01, "mac-roman": 0.009}
_CONTROLS = re.compile(rb"[\x01-\x08\x0e-\x19]")
_BINARY_MAGIC = re.compile(rb"%PDF-|\x89PNG|\xff\xd8\xff|GIF8[79]a|SQLite format|\x93NUMPY|\x28\xb5\x2f\xfd|PK\x03\x04")
_AS_WINDOWS = "gpboolean-windows"


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_AS_WINDOWS, _as_windows)


@dataclass(frozen=True)
class Encoding:
    """An encoding, what to do with bytes that it lacks, and what to tell the user if it is only a guess."""

    name: str
    errors: str = "strict"
    doubt: str | None = None


@dataclass(frozen=True)
class Text:
    """A text file that can be read from its start any number of times, by one reader at a time."""

    name: str
    stream: io.TextIOWrapper

    def rewind(self) -> io.TextIOWrapper:
        """The stream at its first character, after any byte-order mark."""
        self.stream.seek(0)
        if self.stream.read(1) != "\ufeff":
            self.stream.seek(0)
        return self.stream

    def lines(self) -> Iterator[str]:
        """The lines with their ends. Only CR and LF end a line, unlike in ``str.splitlines``."""
        most = limits.RECORD_CHARACTERS
        for number, line in enumerate(iter(partial(self.rewind().readline, most + 1), ""), 1):
            if len(line) > most:
                raise limits.too_long(f"{self.name}, line {number}")
            yield line


def open_text(name: str, file: IO[bytes], encoding: Encoding) -> Text:
    """Read a file as text, with its line ends as they are."""
    return Text(name, io.TextIOWrapper(file, encoding.name, encoding.errors, newline=""))


def is_binary(head: bytes) -> bool:
    """Whether the first bytes of a file are those of something other than text."""
    if _BINARY_MAGIC.match(head):
        return True
    if _wide_encoding(head):
        return False
    return len(_CONTROLS.findall(head)) > 2 + len(head) / 50 or (b"\0" * 8 in head and not re.search(b"[\r\n]", head))


def find_encoding(name: str, file: IO[bytes], given: str | None) -> Encoding:
    """The encoding of a file. All of it is checked, since the first accent may come anywhere."""
    head = peek(file, 8192)
    if certain := given or _wide_encoding(head):
        if codecs.lookup(certain).name == "utf-16":  # By that name, Python reads only a file that has a mark.
            certain = _wide_encoding(head) or "utf-16-le"
        if (line := _first_fault(file, certain)) is not None:
            flag = option("encoding")
            fix = f"Leave out {flag}, or name another." if given else f"It may be cut off; or set {flag}."
            raise InputError(f"{name} is not valid {certain} near line {line}. {fix}")
        return Encoding(certain)
    if (line := _first_fault(file, "utf-8")) is None:
        return Encoding("utf-8")
    unusual = _unusual_bytes(file)
    if head.startswith(codecs.BOM_UTF8) or _mostly_utf8(unusual):
        doubt = f"is UTF-8 apart from some bytes, first on line {line}, which were read as Windows-1252"
        return Encoding("utf-8", _AS_WINDOWS, doubt)
    guess = _legacy_encoding(unusual)
    return Encoding(guess, _AS_WINDOWS, f"is not UTF-8 (first on line {line}), and was read as {guess}")


def _wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, known by a mark or by the zero that comes with every ASCII character."""
    for mark, name in _MARKS.items():
        if head.startswith(mark):
            return name
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(2, len(head) / 50, 8 * min(even, odd)):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _first_fault(file: IO[bytes], encoding: str) -> int | None:
    """The first line that the encoding cannot read, if any."""
    decoder = codecs.getincrementaldecoder(encoding)()
    file.seek(0)
    try:
        while block := file.read(BLOCK):
            decoder.decode(block)
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        return _line_at(file, file.tell() - len(block) + getattr(error, "start", 0))
    return None


def _line_at(file: IO[bytes], offset: int) -> int:
    """Lines are counted only once there is a fault, since counting costs more than decoding."""
    feeds = returns = 0
    file.seek(0)
    while block := file.read(min(BLOCK, offset - file.tell())):
        feeds, returns = feeds + block.count(b"\n"), returns + block.count(b"\r")
    return 1 + max(feeds, returns)


def _unusual_bytes(file: IO[bytes]) -> bytes:
    """Some lines that are not ASCII: the only ones that say anything about the encoding."""
    found = bytearray()
    file.seek(0)
    while len(found) < 100_000 and (block := file.read(BLOCK) + file.readline(BLOCK)):
        found += b"".join(line for line in block.splitlines(keepends=True) if not line.isascii())
    return bytes(found)


def _mostly_utf8(unusual: bytes) -> bool:
    """Legacy text is seldom valid UTF-8 by chance for a whole line, so many such lines mean a file of mixed origin."""
    lines = [line.decode(errors="replace") for line in unusual.splitlines()]
    return 3 * sum("\ufffd" not in line for line in lines) >= len(lines)


def _legacy_encoding(unusual: bytes) -> str:
    import chardet

    guesses = chardet.detect_all(
        unusual, ignore_threshold=True, include_encodings=_LEGACY, prefer_superset=True, compat_names=False
    )
    scores = {guess["encoding"] or "cp1252": guess["confidence"] for guess in guesses}
    return codecs.lookup(max(scores, key=lambda name: scores[name] + _HEAD_START.get(name, 0))).name
