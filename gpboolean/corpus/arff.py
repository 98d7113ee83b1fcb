"""Weka's ARFF, with the string attributes that SciPy's reader lacks."""

import re
from collections.abc import Iterable, Iterator

from gpboolean.corpus.corpus import Source
from gpboolean.corpus.files import File
from gpboolean.corpus.header import column_names
from gpboolean.corpus.table import Row, Table
from gpboolean.utils.errors import InputError

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+(?P<name>{_QUOTED}|[^\s{{]+)\s*(?P<type>.*)", re.IGNORECASE)
_DENSE_VALUE = re.compile(rf"""\s*+(?P<value>{_QUOTED}|[^,\t'"][^,\t]*+|) *+(?P<end>,|\t|%.*|\Z)""")
_SPARSE_VALUE = re.compile(rf"(\d+)\s+({_QUOTED}|[^,}}]+)")
_ESCAPE = re.compile(r"\\(?:u(?P<code>[0-9a-fA-F]{4})|(?P<letter>.))")
_ESCAPED_LETTERS = {"n": "\n", "r": "\r", "t": "\t"}


def is_arff(file: File) -> bool:
    """Tell whether a file is named ``.arff``, or declares a relation before anything else."""
    _, first = next(_statements(file.lines()), (0, ""))
    return file.suffix == ".arff" or re.match(r"@relation\s", first, re.IGNORECASE) is not None


def read_arff(file: File) -> Table:
    """Read a relation. As in Weka, the last attribute is the label if it is nominal."""
    statements = _statements(file.lines())
    names: list[str] = []
    types: list[str] = []
    for _, line in statements:
        if line.lower().startswith("@data") and names:
            break
        if attribute := _ATTRIBUTE.match(line):
            names.append(_unquote(attribute["name"]) or "")
            types.append(attribute["type"])
    else:
        raise InputError(f"{file.name} lacks the @attribute and @data lines of ARFF. It may be cut off.")
    source = Source(file.name, "arff", file.encoding, columns=column_names(names))
    labels = (len(names) - 1,) if types[-1].startswith("{") else ()
    return Table(source, _rows(file.name, statements, types), labels=labels)


def _statements(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield each line that is neither blank nor a comment, with its number."""
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and not line.startswith("%"):
            yield number, line


def _rows(name: str, statements: Iterator[tuple[int, str]], types: list[str]) -> Iterator[Row]:
    defaults = list(map(_sparse_default, types))
    for number, line in statements:
        cells = _parse_sparse(line, defaults) if line.startswith("{") else _parse_dense(line)
        if len(cells) == len(types) + 1 and (cells[-1] or "").startswith("{"):
            cells.pop()  # The row's weight.
        if len(cells) != len(types):
            raise InputError(
                f"{name}, line {number}: the values do not match the {len(types)} attributes. "
                "Look there for a missing quote, or save the file again if it is cut off."
            )
        yield number, cells


def _sparse_default(attribute_type: str) -> str | None:
    """Return what a sparse row means by leaving a value out: the first nominal value, or zero."""
    if attribute_type.startswith("{"):
        values = _parse_dense(attribute_type[1:].rpartition("}")[0])
        return values[0] if values else None
    return None if attribute_type.lower().startswith("string") else "0"


def _parse_dense(line: str) -> list[str | None]:
    cells = []
    start = 0
    while match := _DENSE_VALUE.match(line, start):
        cells.append(_unquote(match["value"].strip()))
        if match["end"] not in (",", "\t"):
            return cells
        start = match.end()
    return []


def _parse_sparse(line: str, defaults: list[str | None]) -> list[str | None]:
    values = {int(position): _unquote(value.strip()) for position, value in _SPARSE_VALUE.findall(line)}
    if not line.endswith("}") or max(values, default=0) >= len(defaults):
        return []
    return [values.get(position, default) for position, default in enumerate(defaults)]


def _unquote(value: str) -> str | None:
    if value.startswith(("'", '"')):
        return _ESCAPE.sub(_unescape, value[1:-1])
    return None if value == "?" else value


def _unescape(escape: re.Match[str]) -> str:
    if escape["code"]:
        return chr(int(escape["code"], 16))
    return _ESCAPED_LETTERS.get(escape["letter"], escape["letter"])
