"""From the cells of the label column to labels. The work is done once for each distinct cell, not for each row."""

import ast
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain, compress
from math import isfinite
from typing import Any

from gpboolean.corpus.table import NUMBER, cell_text
from gpboolean.utils.errors import InputError, listing, notify, parameter
from gpboolean.utils.labels import Label, label_key

# Where each counts. A hash sign is also the end of "C#" and the start of a hashtag.
_SEPARATORS = {"|": r"\|", ";": ";", ",": ",", "#": r"[\w)]#\w"}
_YES = {"1", "x", "true", "yes", "y", "t", "checked", "✓", "✔"}
_NO = {"", "0", "false", "no", "n", "f", "unchecked"}
# Fewer other values than this beside yes and no are slips, and not labels.
_MIN_CODES = 3
_MISSING_MARKS = {"-", "--", "–", "—", "?", ".", "na", "n/a", "#n/a", "nan", "inf", "-inf", "null", "<na>", "\\n"}
_DECIMAL_COMMA = re.compile(r"-?\d+,(0\d+|0|5|25|50|75)")
_FULL_STOP = re.compile(r"(?<=\w)[.。]\s*\Z")
_LIST_LITERAL = re.compile(r"\s*\[[^\[\]]{0,10000}\]\s*")
_MAX_MERGES_SHOWN = 5


def cell_key(cell: Any) -> Hashable:
    """Return a label cell as a dictionary key.

    Anything but a string is paired with its type, because Python takes 1, 1.0 and True for one key.
    """
    if isinstance(cell, str):
        return cell
    if isinstance(cell, dict):
        return "list", tuple(_labels_from_scores(cell))
    if isinstance(cell, list | tuple):
        return "list", tuple(map(_scalar, cell))
    return type(cell).__name__, _scalar(cell)


def parse_labels(counts: Mapping[Any, int], separator: str | None) -> dict[Any, tuple[Label, ...] | None]:
    """Find the labels that each distinct cell stands for.

    Parameters
    ----------
    counts : mapping
        The number of rows with each `cell_key`.
    separator : str or None
        What stands between several labels in a cell. None detects it, and an empty string keeps every cell whole.

    Returns
    -------
    dict
        The labels for each key. None is an unlabelled row; ``()`` is a row said to have none of the labels.
    """
    values = {cell: cell if isinstance(cell, str) else cell[1] for cell in counts}
    if separator != "":
        values = {cell: _parse_list(value) for cell, value in values.items()}
    if separator is None:
        separator = _detect_separator([value.strip() for value in values.values() if isinstance(value, str)])
    parts = {cell: _split(value, separator) for cell, value in values.items()}
    if vectors := _vectors(parts, counts):
        notify("Read the lists of 0 and 1 as a place for each label, and numbered those from 0.")
        return {cell: _places_of_ones(parts[cell]) if cell in vectors else None for cell in parts}

    spellings: Counter[tuple[type, Label]] = Counter()
    for cell, labels in parts.items():
        spellings.update({(type(label), label): counts[cell] for label in labels})
    canonical = _merge_spellings([label for (_, label), _ in spellings.most_common()])

    parsed: dict[Any, tuple[Label, ...] | None] = {}
    for cell, labels in parts.items():
        merged = [canonical[key] for key in map(_spelling_key, labels) if key in canonical]
        is_labelled = merged or values[cell] == ()
        parsed[cell] = tuple(dict.fromkeys(merged)) if is_labelled else None
    return parsed


def is_empty_list(key: Hashable) -> bool:
    """Tell whether a `cell_key` is that of a list with nothing in it."""
    return _parse_list(key) in ((), ("list", ()))


def join_columns(rows: Iterable[tuple[Any, ...]], names: Sequence[str]) -> dict[tuple[Any, ...], Hashable] | None:
    """Return a `cell_key` for each row's keys in several columns that each say yes or no to the label of their name.

    Return None if the cells are labels themselves.
    """
    words = {
        row: [_spelling_key(cell_text(cell if isinstance(cell, str) else cell[1])) for cell in row] for row in rows
    }
    found = set(chain.from_iterable(words.values()))
    if found <= _YES | _NO:
        return {row: ("list", tuple(compress(names, map(_YES.__contains__, own)))) for row, own in words.items()}
    if (found - {"", "1"}).isdisjoint(_YES | _NO) or len(found - _YES - _NO) >= _MIN_CODES:
        return None
    name, word = next(
        pair for own in words.values() for pair in zip(names, own, strict=True) if pair[1] not in _YES | _NO
    )
    raise InputError(
        f"The column {name!r} holds {word!r:.40}. Where each column is a label, a cell is 1, x or true for yes, "
        "and 0, false or empty for no. Change that cell."
    )


def merge_cells(row: tuple[Any, ...]) -> Hashable:
    """Return one `cell_key` for the keys of several cells that each hold labels."""
    values = [_parse_list(cell) if isinstance(cell, str) else cell[1] for cell in row]
    labels = tuple(dict.fromkeys(label for value in values for label in _split(value, "")))
    return ("list", labels) if labels else ""


def _vectors(parts: dict[Any, list[Label]], counts: Mapping[Any, int]) -> set[Any]:
    """Return the cells that are lists of 0 and 1 of one length, if nearly all are. The others are damaged."""
    by_length = defaultdict(set)
    for cell, items in parts.items():
        if len(items) > 1 and all(label_key(item) in ("0", "1", "true", "false") for item in items):
            by_length[len(items)].add(cell)
    vectors = max(by_length.values(), key=lambda cells: sum(map(counts.__getitem__, cells)), default=set())
    n_filled = sum(counts[cell] for cell, items in parts.items() if items)
    # The list of the labels 0 and 1 looks like one vector, but not like two.
    return vectors if len(vectors) > 1 and sum(map(counts.__getitem__, vectors)) > 0.8 * n_filled else set()


def _places_of_ones(vector: list[Label]) -> tuple[Label, ...]:
    return tuple(place for place, item in enumerate(vector) if label_key(item) in _YES)


def _scalar(cell: Any) -> Label:
    is_number = isinstance(cell, int) or (isinstance(cell, float) and isfinite(cell))
    return cell if is_number else cell_text(cell)


def _labels_from_scores(scores: dict[str, Any]) -> list[str]:
    """Return the labels in spaCy's ``cats``. With a single category, a low score is the other class."""
    chosen = [name for name, score in scores.items() if isinstance(score, int | float) and score >= 0.5]
    if len(scores) == 1 and not chosen and None not in scores.values():
        return [f"not {name}" for name in scores]
    return chosen


def _parse_list(value: Any) -> Any:
    """Parse a list that pandas or JSON wrote into a cell, such as ``['a', 'b']``. Anything else stays as it is."""
    if not isinstance(value, str) or not _LIST_LITERAL.fullmatch(value):
        return value
    # numpy prints no commas, and Python would join its neighbouring strings.
    literal = re.sub(r"(?<=['\d.])\s+(?=['\d])", _comma_between_items, value.strip())
    try:
        return tuple(map(_scalar, ast.literal_eval(literal)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return value


def _comma_between_items(gap: re.Match[str]) -> str:
    inside_string = gap.string.count("'", 0, gap.start()) % 2 or '"' in gap.string
    return gap[0] if inside_string else ","


def _split(value: Any, separator: str) -> list[Label]:
    if isinstance(value, tuple):
        parts = list(value)
    elif isinstance(value, str) and separator:
        parts = value.split(separator)
    else:
        parts = [value]
    return [part for part in parts if str(part).strip()]


def _detect_separator(cells: list[str]) -> str:
    examples = {
        mark: next((cell for cell in cells if re.search(where, cell)), None) for mark, where in _SEPARATORS.items()
    }
    present = [mark for mark in _SEPARATORS if examples[mark]]
    for mark in present:
        if _separates_labels(mark, cells):
            fix = "If each is one, add `label_separator='none'`."
            notify(f"Read cells such as {examples[mark]!r} as several labels. {fix}")
            return mark
    if present:
        mark = present[0]
        notify(f"Read {examples[mark]!r} as one label. If it is several, add {parameter('label_separator', mark)}.")
    return ""


def _separates_labels(mark: str, cells: list[str]) -> bool:
    """Tell lists, whose parts also come alone or in other lists, from names such as "Health, Safety"."""
    joined = [cell for cell in cells if mark in cell]
    lists = {tuple(map(label_key, _split(cell, mark))) for cell in joined}
    uses = Counter(part for parts in lists for part in set(parts))
    if all(part.isdecimal() for part in uses):
        return mark != "," or not all(map(_DECIMAL_COMMA.fullmatch, joined))
    alone = {label_key(cell) for cell in cells if mark not in cell}
    reused = sum(count for part, count in uses.items() if part in alone or count > 1)
    # "good, strong" and "good, weak" share parts too, but always in the same place.
    places = {(part, place) for parts in lists for place, part in enumerate(parts)}
    return 2 * reused > uses.total() and (not alone.isdisjoint(uses) or len(places) > len(uses))


def _spelling_key(label: Label) -> str:
    """Return a label without slips in typing, such as full-width letters or a closing full stop."""
    return label_key(_FULL_STOP.sub("", unicodedata.normalize("NFKC", str(label))))


def _merge_spellings(commonest_first: list[Label]) -> dict[str, Label]:
    """Return the commonest spelling for each `_spelling_key`. Marks for a missing label are left out."""
    groups = defaultdict(list)
    for spelling in commonest_first:
        groups[_spelling_key(spelling)].append(spelling)
    merges = [" = ".join(map(repr, group[:4])) for group in groups.values() if len(group) > 1]
    if len(merges) > _MAX_MERGES_SHOWN:
        merges[_MAX_MERGES_SHOWN:] = [f"and {len(merges) - _MAX_MERGES_SHOWN} more"]
    if merges:
        notify(f"Merged labels that differ only in case, spacing, a full stop or number format: {'; '.join(merges)}.")

    canonical = {key: group[0].strip() if isinstance(group[0], str) else group[0] for key, group in groups.items()}
    _drop_missing_marks(canonical)
    if canonical.keys() == {"-1", "0", "1"}:
        notify("Kept -1 as a label beside 0 and 1. If it marks the rows that have none, empty those cells.")
    types = set(map(type, canonical.values()))
    if len(types) > 1 and types != {int, float}:
        return {key: str(label) for key, label in canonical.items()}  # Labels of mixed types cannot be sorted.
    return canonical


def _drop_missing_marks(canonical: dict[str, Label]) -> None:
    """Drop "NA" and its like from among numbers. Among words it may be North America, so it stays."""
    marks = [key for key in canonical if key in _MISSING_MARKS]
    if "+" in canonical and "-" in marks:
        marks.remove("-")
    if not marks:
        return
    shown = listing(canonical[key] for key in marks)
    if all(key in marks or key in ("true", "false") or NUMBER.fullmatch(key) for key in canonical):
        notify(f"Took {shown} to mean that a row has no label.")
        for key in marks:
            del canonical[key]
    else:
        notify(f"Kept {shown} as a label. If it means that a row has none, empty those cells.")
