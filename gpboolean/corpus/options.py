"""What the user says about a file, in place of a guess. The command line imports this, so it stays light."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from gpboolean.utils.errors import InputError, unknown

FORMATS = ("csv", "tsv", "json", "jsonl", "xlsx", "parquet", "fasttext", "arff", "lines")
DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
QUOTES = {"double": '"', "single": "'", "none": ""}

_SPELLINGS = {**DELIMITERS, **QUOTES, "\\t": "\t"}

_as_keywords: ContextVar[bool | None] = ContextVar("as_keywords", default=None)


@dataclass(frozen=True)
class Options:
    """Overrides for the guesses about a file; None leaves the guess.

    `names` holds the column names that the caller will ask for, which help to find the header.
    """

    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    header: bool | None = None
    sheet: str | int | None = None
    format: str | None = None
    names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "delimiter", character(self.delimiter))
        object.__setattr__(self, "quote", character(self.quote))
        if self.format is not None and self.format not in FORMATS:
            raise unknown("format", self.format, FORMATS)
        if self.quote is not None and self.quote not in QUOTES.values():
            raise unknown("quote", self.quote, QUOTES)
        if self.delimiter is not None and (not self.delimiter or set(self.delimiter) & set("\r\n\"'")):
            fix = f"For no columns, use {option('format', 'lines')}."
            raise InputError(f"A delimiter cannot be empty, a quote or a line end. {fix}")
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except (LookupError, ValueError):
                raise unknown("encoding", self.encoding, ["utf-8", "utf-16", "cp1252", "cp1251", "gb18030"]) from None


def character(spelling: str | None) -> str | None:
    """The character that a word such as ``tab`` stands for; anything else stands for itself."""
    return spelling and _SPELLINGS.get(spelling.lower(), spelling)


def spoken(mark: str) -> str:
    """The word for a delimiter or a quote."""
    return next((word for word, meaning in _SPELLINGS.items() if meaning == mark), mark)


@contextmanager
def naming_options(*, as_keywords: bool) -> Iterator[None]:
    """Say how messages inside the block name options. An enclosing block has the say, being nearer to the user."""
    outer = _as_keywords.get()
    token = _as_keywords.set(as_keywords if outer is None else outer)
    try:
        yield
    finally:
        _as_keywords.reset(token)


def in_python() -> bool:
    """Whether messages are for a caller in Python."""
    return bool(_as_keywords.get())


def option(name: str, value: str | int | None = None) -> str:
    """An option as the user would write it: ``--no-header`` on the command line, and ``header=False`` in Python."""
    if in_python():
        return f"`{name}={'' if value is None else repr(value)}`"
    flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
    return flag if value is None or isinstance(value, bool) else f"{flag} {shlex.quote(str(value))}"
