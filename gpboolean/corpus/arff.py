"""Weka's ARFF, with its string attributes and backslash escapes."""

import re
from collections.abc import Iterator
from dataclasses import replace

from gpboolean.corpus.corpus import Source
from gpboolean.corpus.decoding import Text
from gpboolean.corpus.names import column_names
from gpboolean.corpus.table import Row, Table
from gpboolean.utils.errors import InputError

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_VALUE = re.compile(rf"""\s*+({_QUOTED}|[^,\t'"][^,\t]*+|) *+(,|\t|%.*|\Z)""")
_SPARSE_VALUE = re.compile(rf"(\d+)\s+({_QUOTED}|[^,}}]+)")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}


def is_arff(sample: list[str]) -> bool:
    """Whether the first line that is not a comment declares a relation."""
    first = next((line for line in map(str.strip, sample) if line and line[0] != "%"), "")
    return re.match(r"@relation\s", first, re.IGNORECASE) is not None


def read_arff(source: Source, text: Text) -> Table:
    """Read a relation. As in Weka, the last attribute is the label if it is nominal."""
    lines = ((number, line) for number, line in enumerate(map(str.strip, text.lines()), 1) if line and line[0] != "%")
    names: list[str] = []
    kinds: list[str] = []
    for _, line in lines:
        if line.lower().startswith("@data") and names:
            break
        if attribute := _ATTRIBUTE.match(line):
            names.append(_unquoted(attribute[1]) or "")
            kinds.append(attribute[2])
    else:
        raise InputError(f"{source.name} lacks the @attribute and @data lines of ARFF. It may be cut off.")
    source = replace(source, format="arff", columns=column_names(names))
    return Table(source, _rows(source.name, lines, kinds), label=len(names) - 1 if kinds[-1][:1] == "{" else None)


def _rows(name: str, lines: Iterator[tuple[int, str]], kinds: list[str]) -> Iterator[Row]:
    defaults = [_default(kind) for kind in kinds]
    for number, line in lines:
        cells = _sparse(line, defaults) if line[0] == "{" else _dense(line)
        if len(cells) == len(kinds) + 1 and (cells[-1] or "").startswith("{"):
            cells.pop()  # The row's weight.
        if len(cells) != len(kinds):
            raise InputError(
                f"{name}, line {number}: the values do not match the {len(kinds)} attributes. "
                "Look there for a missing quote, or save the file again if it is cut off."
            )
        yield number, cells


def _default(kind: str) -> str | None:
    """What a sparse row means by leaving a value out: the first nominal value, or zero."""
    if kind.startswith("{"):
        return next(iter(_dense(kind[1:].rpartition("}")[0])), None)
    return None if kind.lower().startswith("string") else "0"


def _dense(line: str) -> list[str | None]:
    cells, start = [], 0
    while value := _VALUE.match(line, start):
        cells.append(_unquoted(value[1].strip()))
        if value[2] not in (",", "\t"):
            return cells
        start = value.end()
    return []


def _sparse(line: str, defaults: list[str | None]) -> list[str | None]:
    values = {int(position): _unquoted(value.strip()) for position, value in _SPARSE_VALUE.findall(line)}
    if not line.endswith("}") or max(values, default=0) >= len(defaults):
        return []
    return [values.get(position, default) for position, default in enumerate(defaults)]


def _unquoted(value: str) -> str | None:
    if value[:1] not in ("'", '"'):
        return None if value == "?" else value
    return _ESCAPE.sub(
        lambda match: chr(int(match[1][1:], 16)) if match[1][1:] else _ESCAPED.get(match[1], match[1]), value[1:-1]
    )
