"""From the cells of the label column to labels. The work is done once for each distinct cell, not for each row."""

import ast
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain, compress
from math import isfinite
from typing import Any, NamedTuple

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
_MISSING_MARKS |= {"??", "n.a", "missing", "uncoded", "not coded", "unlabelled", "unlabeled", "tbd"}
_PANDAS_FLOAT = re.compile(r"-?\d+(\.0)?")
_DECIMAL_COMMA = re.compile(r"-?\d+,(0\d+|0|5|25|50|75)")
_FULL_STOP = re.compile(r"(?<=\w)[.。]\s*\Z")
_LIST_LITERAL = re.compile(r"\s*\[[^\[\]]{0,10000}\]\s*")
_MAX_MERGES_SHOWN = 5


class LabelOptions(NamedTuple):
    """The options of `read_corpus` for label cells: `label_separator`, `missing_label`, `keep_label`."""

    separator: str | None = None
    missing: Sequence[Label] = ()
    kept: Sequence[Label] = ()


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


def parse_labels(counts: Mapping[Any, int], options: LabelOptions) -> dict[Any, tuple[Label, ...] | None]:
    """Find the labels that each distinct cell stands for.

    Parameters
    ----------
    counts : mapping
        The number of rows with each `cell_key`.
    options : LabelOptions
        A separator of None is detected, and an empty one keeps every cell whole.

    Returns
    -------
    dict
        The labels for each key. None is an unlabelled row; ``()`` is a row said to have none of the labels.
    """
    separator = options.separator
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
    canonical = _merge_spellings([label for (_, label), _ in spellings.most_common()], options)

    parsed: dict[Any, tuple[Label, ...] | None] = {}
    for cell, labels in parts.items():
        merged = [canonical[key] for key in map(str, labels) if key in canonical]
        is_labelled = merged or values[cell] == ()
        parsed[cell] = tuple(dict.fromkeys(merged)) if is_labelled else None
    return parsed


def is_missing_mark(label: Label) -> bool:
    """Tell whether a label is also a usual mark for a row that has none."""
    return _spelling_key(label) in _MISSING_MARKS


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


def _merge_spellings(commonest_first: list[Label], options: LabelOptions) -> dict[str, Label]:
    """Return the commonest spelling for the text of each label. Marks for a missing label are left out."""
    spellings = _without_missing(commonest_first, options)
    typed_numbers = [label.strip() for label in spellings if isinstance(label, str) and NUMBER.fullmatch(label.strip())]
    # pandas writes 1 as 1.0 in a column that has gaps. Beside any other decimals, numbers are codes, such as 250.00.
    are_codes = not all(map(_PANDAS_FLOAT.fullmatch, typed_numbers))
    verbatim = {*map(str, options.kept), *(typed_numbers if are_codes else ())}
    groups = defaultdict(list)
    for spelling in spellings:
        text = str(spelling).strip()
        groups[text if text in verbatim else _spelling_key(spelling)].append(spelling)
    merges = [" = ".join(map(repr, group[:4])) for group in groups.values() if len(group) > 1]
    if len(merges) > _MAX_MERGES_SHOWN:
        merges[_MAX_MERGES_SHOWN:] = [f"and {len(merges) - _MAX_MERGES_SHOWN} more"]
    if merges:
        notify(f"Merged labels that differ only in case, spacing, a full stop or number format: {'; '.join(merges)}.")
    if groups.keys() == {"-1", "0", "1"} and "-1" not in verbatim:
        notify("Kept -1 as a label beside 0 and 1. If it marks the rows that have none, add `missing_label=-1`.")

    firsts = [group[0].strip() if isinstance(group[0], str) else group[0] for group in groups.values()]
    types = set(map(type, firsts))
    if len(types) > 1 and types != {int, float}:
        firsts = list(map(str, firsts))  # Labels of mixed types cannot be sorted.
    return {str(spelling): first for first, group in zip(firsts, groups.values(), strict=True) for spelling in group}


def _without_missing(spellings: list[Label], options: LabelOptions) -> list[Label]:
    """Drop the marks for a missing label. Among numbers "NA" is one, but among words it may be North America."""
    missing = set(map(_spelling_key, options.missing))
    keys = {str(label): key for label in spellings if (key := _spelling_key(label)) not in missing}
    marks = _MISSING_MARKS.difference(map(_spelling_key, options.kept), ["-"] * ("+" in keys.values()))
    doubtful = [text.strip() for text, key in keys.items() if key in marks]
    if doubtful and not all(key in marks or key in ("true", "false") or NUMBER.fullmatch(key) for key in keys.values()):
        first = doubtful[0]
        others = f" Do likewise for {listing(doubtful[1:])}." if doubtful[1:] else ""
        raise InputError(
            f"Is {first!r} a label, or does it mark the rows that have none? For none, add "
            f"{parameter('missing_label', first)}; for a label, {parameter('keep_label', first)}.{others}"
        )
    if doubtful:
        notify(f"Took {listing(doubtful)} to mean that a row has no label.")
    return [label for label in spellings if str(label) in keys and keys[str(label)] not in marks]
