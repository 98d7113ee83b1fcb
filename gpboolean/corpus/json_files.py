"""JSON Lines and JSON arrays, both as streams, and the objects in which exporters wrap a table."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from gpboolean.corpus import limits
from gpboolean.corpus.corpus import Source
from gpboolean.corpus.decoding import Text
from gpboolean.corpus.names import LABEL, TEXT, name_key
from gpboolean.corpus.options import Options
from gpboolean.corpus.records import Records, record_table
from gpboolean.corpus.table import Table
from gpboolean.utils.errors import InputError, listing, notify

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".jl")

# Comments and code fences come along when JSON is copied from a page.
_FILLER = r"(?:[\s,\ufeff]++|(?://|#|```)[^\r\n]*+)*+"
_BETWEEN = re.compile(_FILLER)
_START = re.compile(_FILLER + r'(\{\s*"[^"\r\n]*"\s*:|\[\s*(\{\s*"|\[\s*["\d]|"[^"]*"\s*[,\]]))')
_BEFORE_OBJECT = re.compile(r"[\s,]*+(?=\{)")
_CHUNK = 2**18
# Not strict, so that a raw tab or line break in a string is text.
_decode = json.JSONDecoder(strict=False).raw_decode


def is_json(start: str) -> bool:
    """Whether the text starts like a JSON record or an array of them."""
    return _START.match(start) is not None


def read_json(source: Source, text: Text, options: Options) -> Table:
    """Read a series of records, one array of them, or one object that wraps them."""
    if _Scanner(text).next_character() == "[" and not _is_array_a_line(text):
        return record_table(replace(source, format="json"), _Scanner(text).elements(), options)
    records = _Scanner(text).values()
    head = list(islice(records, 2))
    if len(head) == 1 and (inner := _unwrapped(source.name, head[0][1])) is not None:
        return record_table(replace(source, format="json"), enumerate(inner, 1), options, "record")
    return record_table(replace(source, format="jsonl"), chain(head, records), options)


def _is_array_a_line(text: Text) -> bool:
    start = text.rewind().read(_CHUNK).lstrip()
    try:
        first, end = _decode(start)
    except (ValueError, RecursionError):
        return False
    return start[end:].lstrip().startswith("[") and not all(isinstance(cell, dict) for cell in first)


class _Scanner:
    """Decodes one value at a time from a window on the file, and counts the lines as it goes."""

    def __init__(self, text: Text) -> None:
        self.name, self.stream = text.name, text.rewind()
        self.window, self.position, self.line = "", 0, 1
        self.line_end = ""

    def values(self, closing: str = "") -> Records:
        """The values up to a closing bracket, or to the end of the file."""
        while (character := self.next_character()) != closing:
            if not character:
                raise InputError(f"{self.name} is cut off: its JSON array is never closed. Save it again.")
            yield self.line, self._value()
            yield from self._plain_objects()
        self.position += 1

    def _plain_objects(self) -> Records:
        """The quick way through a run of whole objects. Whatever stops it is left to `_value`."""
        window, line_end, line = self.window, self.line_end or "\n", self.line
        counted = position = self.position
        while gap := _BEFORE_OBJECT.match(window, position):
            start = gap.end()
            try:
                value, position = _decode(window, start)
            except (ValueError, RecursionError):
                break
            line += window.count(line_end, counted, start)
            counted = start
            yield line, value
        self._advance(position)

    def elements(self) -> Records:
        """The elements of an array, or of several that were written one after another."""
        while character := self.next_character():
            if character != "[":
                raise self._invalid(self.line, "more follows the end of the array")
            self.position += 1
            yield from self.values("]")

    def next_character(self) -> str:
        """Move to the next value or bracket, and return its first character; at the end of the file, nothing."""
        while True:
            between = _BETWEEN.match(self.window, self.position)
            end = between.end() if between else self.position
            # The margin keeps the first characters of a comment together.
            if end + 3 < len(self.window) or not self._extend():
                self._advance(end)
                return self.window[end : end + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = _decode(self.window, self.position)
            except json.JSONDecodeError as error:
                unfinished = error.msg.startswith("Unterminated") or error.pos + 12 > len(self.window)
                line = self.line + self.window.count(self.line_end or "\n", self.position, error.pos)
                if not unfinished or not self._extend():
                    cut_off = unfinished and not self.window.rstrip().endswith(("}", "]"))
                    raise self._invalid(line, error.msg.removesuffix(" at").lower(), cut_off) from error
            except RecursionError:
                raise limits.too_deep(f"{self.name}, line {self.line}") from None
            except ValueError as error:
                raise self._invalid(self.line, "a number is too long") from error
            else:
                if end < len(self.window) or not self._extend():
                    self._advance(end)
                    return value

    def _advance(self, end: int) -> None:
        self.line += self.window.count(self.line_end or "\n", self.position, end)
        self.position = end

    def _extend(self) -> bool:
        """Double what is left of the window. False at the end of the file."""
        left = len(self.window) - self.position
        if left > limits.RECORD_CHARACTERS:
            raise limits.too_long(f"{self.name}, line {self.line}")
        more = self.stream.read(min(max(_CHUNK, left), limits.RECORD_CHARACTERS + 1 - left))
        if more:
            self.window, self.position = self.window[self.position :] + more, 0
            self.line_end = self.line_end or next((end for end in "\n\r" if end in more), "")
        return bool(more)

    def _invalid(self, line: int, cause: str, cut_off: bool = False) -> InputError:
        fix = (
            "The file seems to be cut off; save it again."
            if cut_off
            else "Mend the line; a stray comma or quote is likely."
        )
        return InputError(f"{self.name}, line {line}: this is not valid JSON ({cause}). {fix}")


def _unwrapped(name: str, whole: Any) -> Iterator[Any] | None:
    """The records inside a file's only value, or None if that value is itself a record."""
    if not isinstance(whole, dict) or not whole:
        return None
    if any(name_key(key) in TEXT and isinstance(value, str) for key, value in whole.items()):
        return None
    if isinstance(whole.get("columns"), list) and isinstance(whole.get("data"), list):
        return chain([whole["columns"]], whole["data"])
    tables = [key for key, value in whole.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(tables) > 1:
        raise InputError(f"{name} holds several lists of records: {listing(tables)}. Save each in a file of its own.")
    if tables:
        return iter(whole[tables[0]])
    return _from_columns(name, whole)


def _from_columns(name: str, whole: dict[str, Any]) -> Iterator[Any] | None:
    parts = list(whole.values())
    named = any(name_key(key) in TEXT | LABEL for key in whole)
    if all(isinstance(part, dict) for part in parts):
        # pandas writes {column: {row: cell}}; others write {identifier: record}.
        if not named and not all(key.isdecimal() for key in parts[0]):
            return iter(parts)
        return ({column: cells.get(row) for column, cells in whole.items()} for row in parts[0])
    if not all(isinstance(part, list) for part in parts):
        return None
    if named or len(parts) == 1:
        if len(set(map(len, parts))) > 1:
            raise InputError(f"{name}: the lists {listing(whole)} differ in length. Give every text one label.")
        return (dict(zip(whole, cells, strict=True)) for cells in zip(*parts, strict=True))
    notify(f"{name}: took the keys {listing(whole)} for labels, each with a list of its texts.")
    return ({"text": text, "label": label} for label, texts in whole.items() for text in texts)
