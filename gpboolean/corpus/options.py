"""The options that override what is detected about a file."""

from dataclasses import dataclass

from gpboolean.utils.errors import InputError, unknown

DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
QUOTES = {"double": '"', "single": "'", "none": ""}

_NAMED_MARKS = {**DELIMITERS, **QUOTES, "\\t": "\t"}


@dataclass(frozen=True)
class Options:
    """How to read a file. Whatever is None is detected.

    Attributes
    ----------
    encoding, delimiter, quote, header, sheet, format
        As in `read_corpus`.
    expected_names : tuple of str
        The column names that the caller will ask for, which help to find the header.
    all_columns : bool
        Whether to look through all the records, and all the inputs, for columns that the first ones lack.
    """

    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    header: bool | None = None
    sheet: str | int | None = None
    format: str | None = None
    expected_names: tuple[str, ...] = ()
    all_columns: bool = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "delimiter", parse_mark(self.delimiter))
        object.__setattr__(self, "quote", parse_mark(self.quote))
        if self.quote is not None and self.quote not in QUOTES.values():
            raise unknown("quote", self.quote, QUOTES)
        if self.delimiter == "" or set(self.delimiter or "") & set("\r\n\"'"):
            raise InputError(
                "A delimiter cannot be empty, a quote or a line end. For no columns, use `format='lines'`."
            )
        if self.encoding is not None:
            try:
                b"text".decode(self.encoding, errors="replace")
            except (LookupError, ValueError):
                raise unknown("encoding", self.encoding, ["utf-8", "utf-16", "cp1252", "cp1251", "gb18030"]) from None


def parse_mark(name: str | None) -> str | None:
    """Return the character that a word such as ``tab`` stands for. Anything else stands for itself."""
    return name and _NAMED_MARKS.get(name.lower(), name)


def mark_name(mark: str) -> str:
    """Return the word for a delimiter or a quote, or the mark itself if it has none."""
    return next((name for name, meaning in _NAMED_MARKS.items() if meaning == mark), mark)
