"""Lists of references, with a tag at the start of each line: RIS, PubMed's format and Web of Science's plain text."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from gpboolean.corpus.corpus import Source
from gpboolean.corpus.files import File
from gpboolean.corpus.table import Row, Table
from gpboolean.utils.errors import InputError

SUFFIXES = (".ris", ".nbib", ".ciw")

_COLUMNS = ("title", "abstract", "authors", "year", "journal", "type", "keywords", "notes", "doi", "id")
_LISTS = ("authors", "type", "keywords")
# A file may start with a few lines about itself.
_PREAMBLE = r"\s*+(?:[^\r\n]{1,300}+[\r\n]++){0,8}?"
_END = "ER  - "
# Marks a line that continues the one before, which rispy gives just as it does a repeated tag.
_WRAP = "\n"


class _Layout(NamedTuple):
    """One way to write references.

    Attributes
    ----------
    start : str
        A pattern for the first lines of a file, after any preamble.
    line : str
        A pattern for a line with a tag and its value. Any other line continues the one before.
    first_tag : str
        The tag that starts a record.
    tags : tuple of str
        For each of the columns, its tags. The first that a record has counts.
    """

    name: str
    start: str
    line: str
    first_tag: str
    tags: tuple[str, ...]


_LAYOUTS = (
    _Layout(
        name="RIS",
        start=r"TY\s{1,2}[-–]\s.*[\r\n]+[A-Z][A-Z\d]\s{1,2}[-–]",
        line=r"([A-Z][A-Z\d])\s{1,2}[-–](?:\s|$)(.*)",
        first_tag="TY",
        tags=("TI T1 BT", "AB N2", "AU A1", "PY Y1", "T2 JF JO", "TY", "KW", "N1", "DO", "ID AN"),
    ),
    _Layout(
        name="PubMed",
        start=r"PMID- \d+\s*[\r\n](?=[A-Z ]{4}- )",
        line=r"(?=.{4}-)([A-Z]{2,4})\s*[-–](.*)",
        first_tag="PMID",
        tags=("TI BTI", "AB OAB", "FAU AU", "DP", "JT TA", "PT", "MH OT", "GN", "LID AID", "PMID"),
    ),
    _Layout(
        name="Web of Science",
        start=r"FN .*[\r\n]+VR \d|PT [A-Z][\r\n]+(AU|CA|AF|TI|GP|BA|BE) ",
        line=r"([A-Z][A-Z\d])(?:\s|$)(.*)",
        first_tag="PT",
        tags=("TI", "AB", "AU", "PY", "SO", "DT", "DE ID", "NT", "DI", "UT"),
    ),
)


def is_references(file: File) -> bool:
    """Tell whether a file starts like a list of references."""
    return _layout_of(file) is not None


def read_references(file: File) -> Table:
    """Read a row from each record. No column is a label unless the user, or a screening tool's notes, say so."""
    layout = _layout_of(file)
    if layout is None:
        raise InputError(f"{file.name} does not start like RIS, PubMed or Web of Science text. Leave out `format`.")
    source = Source(file.name, "ris", file.encoding, columns=_COLUMNS, tool=layout.name)
    return Table(source, _rows(file, layout), text=(0, 1), ignored=frozenset(range(len(_COLUMNS))))


def _layout_of(file: File) -> _Layout | None:
    return next((layout for layout in _LAYOUTS if re.match(f"{_PREAMBLE}(?:{layout.start})", file.start)), None)


def _rows(file: File, layout: _Layout) -> Iterator[Row]:
    parser = _make_parser(layout)
    for line, lines in _records(file, layout):
        (record,) = parser.parse_lines(iter([*lines, _END]))
        yield line, [_cell(record, column, tags, layout) for column, tags in zip(_COLUMNS, layout.tags, strict=True)]


def _make_parser(layout: _Layout) -> Any:
    from rispy import RisParser

    class Parser(RisParser):
        START_TAG = layout.first_tag

        def parse_line(self, line: str) -> Any:
            tagged = re.match(layout.line, line)
            return (tagged[1], tagged[2].strip()) if tagged else (None, _WRAP + line.strip())

    # As lists, the values of a repeated tag are all kept.
    tags = [layout.first_tag, *" ".join(layout.tags).split()]
    return Parser(mapping={tag: tag for tag in tags}, list_tags=tags, skip_unknown_tags=True)


def _records(file: File, layout: _Layout) -> Iterator[tuple[int, list[str]]]:
    """Yield each record's lines. Given a whole file, rispy would drop a record that lacks its end, as PubMed's do."""
    start = 0
    lines: list[str] = []
    for number, line in enumerate(file.lines(), 1):
        line = line.rstrip("\r\n").removeprefix("\ufeff")
        if line.startswith(layout.first_tag) and re.match(layout.line, line):
            if lines:
                yield start, lines
            start = number
            lines = []
        if start and line.strip():
            lines.append(line)
    if lines:
        yield start, lines


def _cell(record: dict[str, Any], column: str, tags: str, layout: _Layout) -> str | list[str] | None:
    found: Any = next((record[tag] for tag in tags.split() if any(record.get(tag, ()))), [])
    values = [found] if isinstance(found, str) else found
    if column not in _LISTS:
        text = " ".join(map(str.strip, values)).strip()
        return text[:4] if column == "year" else text
    # EndNote gives each keyword a line of its own, and Web of Science each author.
    joint = ";" if layout.name == "RIS" or column == "authors" else " "
    items = ";".join(values).replace(f";{_WRAP}", joint).split(";")
    return [item.strip() for item in items if item.strip()] or None
