"""From what the label column holds to labels. The work is done once for each distinct cell, not for each row."""

import ast
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from math import isfinite
from typing import Any

from gpboolean.corpus.layout import NUMBER
from gpboolean.corpus.options import option
from gpboolean.corpus.table import cell_text
from gpboolean.utils.errors import listing, notify
from gpboolean.utils.labels import Label, label_key

# None is a row with no label. An empty tuple is a row said to have none of the labels, as by ``[]``.
Labels = tuple[Label, ...] | None

_SEPARATORS = "|;,"
_PLACEHOLDERS = {"-", "--", "–", "—", "?", ".", "na", "n/a", "#n/a", "nan", "inf", "-inf", "null", "<na>", "\\n"}
_FRACTION = re.compile(r"-?\d+,(0\d+|0|5|25|50|75)")
_FULL_STOP = re.compile(r"(?<=\w)[.。]\s*\Z")
_LONGEST_LIST = 10_000


def frozen(cell: Any) -> Hashable:
    """A label cell as a dictionary key. A number carries its type, because Python takes 1, 1.0 and True for one key."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, dict):
        return "list", tuple(_scored(cell))
    if isinstance(cell, list | tuple):
        return "list", tuple(map(_scalar, cell))
    return type(cell).__name__, _scalar(cell)


def _scalar(cell: Any) -> Label:
    return cell if isinstance(cell, int) or (isinstance(cell, float) and isfinite(cell)) else cell_text(cell)


def _scored(scores: dict[str, Any]) -> list[str]:
    """The labels in spaCy's ``cats``. With a single category, a low score is the other class."""
    chosen = [name for name, score in scores.items() if isinstance(score, int | float) and score >= 0.5]
    if len(scores) == 1 and not chosen and None not in scores.values():
        return [f"not {name}" for name in scores]
    return chosen


def resolve(counts: Mapping[Any, int], separator: str | None) -> dict[Any, Labels]:
    """The labels that each distinct frozen cell stands for.

    `separator` splits a cell into several labels: None finds out, and an empty string splits nothing.
    """
    values = {cell: cell if isinstance(cell, str) else cell[1] for cell in counts}
    if separator != "":
        values = {cell: _written_list(value) for cell, value in values.items()}
    if separator is None:
        separator = _find_separator([value.strip() for value in values.values() if isinstance(value, str)])
    parts = {cell: _parts(value, separator) for cell, value in values.items()}
    spellings: Counter[tuple[type, Label]] = Counter()
    for cell, labels in parts.items():
        spellings.update({(type(label), label): counts[cell] for label in labels})
    canonical = _canonical(spellings)
    resolved: dict[Any, Labels] = {}
    for cell, labels in parts.items():
        kept = tuple(dict.fromkeys(canonical[key] for key in map(_merging_key, labels) if key in canonical))
        resolved[cell] = kept if kept or values[cell] == () else None
    return resolved


def _written_list(value: Any) -> Any:
    """A list that pandas or JSON wrote into a cell, such as ``['a', 'b']``."""
    if isinstance(value, str) and len(value) < _LONGEST_LIST and re.fullmatch(r"\s*\[[^\[\]]*\]\s*", value):
        try:
            # numpy prints no commas, and Python would join its neighbouring strings.
            return tuple(map(_scalar, ast.literal_eval(re.sub(r"(?<=['\d])\s+(?=['\d])", _comma, value.strip()))))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            pass
    return value


def _comma(gap: re.Match[str]) -> str:
    inside_string = gap.string.count("'", 0, gap.start()) % 2 or '"' in gap.string
    return gap[0] if inside_string else ","


def _parts(value: Any, separator: str) -> list[Label]:
    if not isinstance(value, tuple):
        value = value.split(separator) if separator and isinstance(value, str) else [value]
    return [part for part in value if str(part).strip()]


def _find_separator(cells: list[str]) -> str:
    for separator in _SEPARATORS:
        joined = [cell for cell in cells if separator in cell]
        if joined and _are_lists(cells, joined, separator):
            fix = f"If each is one, add {option('label_separator', 'none')}."
            notify(f"Read cells such as {joined[0]!r} as several labels. {fix}")
            return separator
    for separator in _SEPARATORS:
        if example := next((cell for cell in cells if separator in cell), None):
            notify(f"Read {example!r} as one label. If it is several, add {option('label_separator', separator)}.")
            break
    return ""


def _are_lists(cells: list[str], joined: list[str], separator: str) -> bool:
    """The parts of a list turn up alone or in other lists; the parts of a name such as "Health, Safety" do not."""
    lists = {tuple(label_key(part) for part in cell.split(separator) if part.strip()) for cell in joined}
    uses = Counter(part for parts in lists for part in set(parts))
    if all(part.isdecimal() for part in uses):
        return separator != "," or not all(map(_FRACTION.fullmatch, joined))
    alone = {label_key(cell) for cell in cells if separator not in cell}
    free = sum(count for part, count in uses.items() if part in alone or count > 1)
    # "good, strong" and "good, weak" share parts too, but always in the same place.
    places = {(part, place) for parts in lists for place, part in enumerate(parts)}
    return 2 * free > uses.total() and (not alone.isdisjoint(uses) or len(places) > len(uses))


def _merging_key(label: Label) -> str:
    """Slips in typing, such as full-width letters or a closing full stop, do not make a class of their own."""
    return label_key(_FULL_STOP.sub("", unicodedata.normalize("NFKC", str(label))))


def _canonical(spellings: Counter[tuple[type, Label]]) -> dict[str, Label]:
    """The commonest spelling of each label, by its key. Placeholders for a missing label are left out."""
    groups = defaultdict(list)
    for (_, spelling), _ in spellings.most_common():
        groups[_merging_key(spelling)].append(spelling)
    canonical = {key: same[0].strip() if isinstance(same[0], str) else same[0] for key, same in groups.items()}
    if merged := [" = ".join(map(repr, same[:4])) for same in groups.values() if len(same) > 1]:
        more = f"; and {len(merged) - 5} more" if len(merged) > 5 else ""
        shown = "; ".join(merged[:5]) + more
        notify(f"Merged labels that differ only in case, spacing, a full stop or number format: {shown}.")
    _drop_placeholders(canonical)
    kinds = set(map(type, canonical.values()))
    if len(kinds) > 1 and kinds != {int, float}:
        return {key: str(label) for key, label in canonical.items()}  # Labels of mixed types cannot be sorted.
    return canonical


def _drop_placeholders(canonical: dict[str, Label]) -> None:
    """Among numbers, "NA" is a gap. Among words it may be North America, so it stays."""
    marks = [key for key in canonical if key in _PLACEHOLDERS and not (key == "-" and "+" in canonical)]
    if not marks:
        return
    shown = listing(canonical[key] for key in marks)
    if all(key in marks or key in ("true", "false") or NUMBER.fullmatch(key) for key in canonical):
        notify(f"Took {shown} to mean that a row has no label.")
        for key in marks:
            del canonical[key]
    else:
        notify(f"Kept {shown} as a label. If it means that a row has none, empty those cells.")
