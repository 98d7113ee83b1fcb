"""JSON Lines, JSON arrays, and the objects in which exporters wrap a table."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from gpboolean.corpus import files
from gpboolean.corpus.corpus import Source
from gpboolean.corpus.files import File
from gpboolean.corpus.header import LABEL_NAMES, TEXT_NAMES, name_key
from gpboolean.corpus.records import Records, record_table, too_deep
from gpboolean.corpus.table import Table
from gpboolean.utils.errors import InputError, listing, notify

SUFFIXES = (".json", ".jsonl", ".ndjson", ".jl")

_WINDOW_CHARACTERS = 2**18
# A token that the window cuts in two, such as "-Infinity" or a pair of \u escapes, starts this near its end.
_LONGEST_TOKEN = 12

# Comments and code fences come along when JSON is copied from a page.
_FILLER = r"(?:[\s,\ufeff]++|(?://|#|```)[^\r\n]*+)*+"
_JSON_START = re.compile(_FILLER + r'(\{\s*"[^"\r\n]*"\s*:|\[\s*(\{\s*"|\[\s*["\d]|"[^"]*"\s*[,\]]))')
_match_filler: Any = re.compile(_FILLER).match  # It cannot fail.
# Not strict, so that a raw tab or line break in a string is text.
_decode = json.JSONDecoder(strict=False).raw_decode


def is_json(file: File) -> bool:
    """Tell whether a file starts like a JSON record or an array of them, or is named as JSON."""
    return _JSON_START.match(file.start) is not None or file.suffix in SUFFIXES


def read_json(file: File) -> Table:
    """Read a series of records, an array of them, or one object that wraps them."""
    source = Source(file.name, "json", file.encoding)
    if _is_array_of_records(file.start):
        return record_table(source, partial(_stream_json, file, in_array=True), file.options)
    head = list(islice(_stream_json(file, in_array=False), 2))
    if len(head) == 1 and (wrapped := _unwrap(file.name, head[0][1])) is not None:
        return record_table(source, partial(enumerate, list(wrapped), 1), file.options, "record")
    return record_table(replace(source, format="jsonl"), partial(_stream_json, file, in_array=False), file.options)


def _is_array_of_records(start: str) -> bool:
    """Tell an array that holds the records from an array of cells on each line."""
    start = start[_match_filler(start).end() :]
    if not start.startswith("["):
        return False
    try:
        first, end = _decode(start)
    except (ValueError, RecursionError):
        return True
    return not start[end:].lstrip().startswith("[") or all(isinstance(element, dict) for element in first)


def _stream_json(file: File, *, in_array: bool) -> Records:
    """Yield the top-level values, or with `in_array` their elements."""
    line_end = "\r" if "\r" in file.start and "\n" not in file.start else "\n"
    with file.text() as stream:
        yield from _values(file, stream, line_end, in_array)


def _values(file: File, stream: IO[str], line_end: str, in_array: bool) -> Records:
    """Decode values from a window on the stream.

    ijson would stream them too, but it refuses the NaN that Python and pandas write for a missing value, and gives
    no line numbers.
    """
    window = ""
    position = 0
    line = 1
    is_last_window = False
    next_bracket = "[" if in_array else None
    while True:
        start = _match_filler(window, position).end()
        start_line = line + window.count(line_end, position, start)
        is_bracket = next_bracket and window.startswith(next_bracket, start)
        if is_last_window and start == len(window):
            break
        try:
            value, end = (None, start + 1) if is_bracket else _decode(window, start)
        except json.JSONDecodeError as error:
            is_cut = error.msg.startswith("Unterminated") or error.pos + _LONGEST_TOKEN > len(window)
            if is_last_window or not is_cut:
                error_line = start_line + window.count(line_end, start, error.pos)
                is_cut = is_cut and not window.rstrip().endswith(("}", "]"))
                raise _invalid(file.name, error_line, error.msg.removesuffix(" at").lower(), is_cut) from error
            end = len(window)
        except RecursionError:
            raise too_deep(file.name, start_line) from None
        except ValueError as error:
            raise _invalid(file.name, start_line, "a number is too long") from error

        if not is_last_window and end + _LONGEST_TOKEN > len(window):
            window = window[position:]
            position = 0
            room = files.MAX_RECORD_CHARACTERS + 1 - len(window)
            if room <= 0:
                raise files.too_long(f"{file.name}, line {start_line}")
            more = stream.read(min(max(_WINDOW_CHARACTERS, len(window)), room))  # Doubling keeps long values linear.
            window += more
            is_last_window = not more
            continue
        if is_bracket:
            next_bracket = "]" if next_bracket == "[" else "["
        elif next_bracket == "[":
            raise _invalid(file.name, start_line, "more follows the end of the array")
        else:
            yield start_line, value
        line = start_line + window.count(line_end, start, end)
        position = end
    if next_bracket == "]":
        raise InputError(f"{file.name} is cut off: its JSON array is never closed. Save it again.")


def _unwrap(name: str, whole: Any) -> Iterator[Any] | None:
    """Return the records inside a file's only value, or None if that value is itself a record."""
    if not isinstance(whole, dict) or not whole:
        return None
    if any(name_key(key) in TEXT_NAMES and isinstance(value, str) for key, value in whole.items()):
        return None
    lists = {key: value for key, value in whole.items() if isinstance(value, list)}
    if "columns" in lists and "data" in lists:
        return chain([whole["columns"]], whole["data"])
    tables = [key for key, value in lists.items() if value and isinstance(value[0], dict)]
    if len(tables) > 1:
        raise InputError(f"{name} holds several lists of records: {listing(tables)}. Save each in a file of its own.")
    if tables:
        return iter(whole[tables[0]])

    parts = list(whole.values())
    keys_are_columns = any(name_key(key) in TEXT_NAMES | LABEL_NAMES for key in whole)
    if all(isinstance(part, dict) for part in parts):
        # pandas writes {column: {row: cell}}; others write {identifier: record}.
        if keys_are_columns or all(key.isdecimal() for key in parts[0]):
            return ({column: cells.get(row) for column, cells in whole.items()} for row in parts[0])
        return iter(parts)
    if len(lists) < len(whole):
        return None
    if keys_are_columns or len(parts) == 1:
        if len(set(map(len, parts))) > 1:
            raise InputError(f"{name}: the lists {listing(whole)} differ in length. Give every text one label.")
        return (dict(zip(whole, cells, strict=True)) for cells in zip(*parts, strict=True))
    notify(f"{name}: took the keys {listing(whole)} for labels, each with a list of its texts.")
    return ({"text": text, "label": label} for label, texts in whole.items() for text in texts)


def _invalid(name: str, line: int, cause: str, is_cut: bool = False) -> InputError:
    fix = "The file seems to be cut off; save it again." if is_cut else "Look there for a stray comma or quote."
    return InputError(f"{name}, line {line}: this is not valid JSON ({cause}). {fix}")
