"""Which columns hold the text and the label. A choice that is not evident is left to the user."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from gpboolean.corpus.annotations import objects_in
from gpboolean.corpus.header import (
    CATEGORY_NAMES,
    LABEL_NAMES,
    METADATA_NAMES,
    TEXT_NAMES,
    VAGUE_NAMES,
    name_key,
    name_words,
)
from gpboolean.corpus.table import NUMBER, Table, document
from gpboolean.utils.errors import InputError, listing, notify, parameter, unknown

#: A column's name, or its number from 1.
Column = str | int

#: The formats in which the user names no columns, so that none can be missing.
FORMATS_WITHOUT_COLUMNS = ("bundled", "folder", "fasttext", "lines")

# From here on in Unicode, most scripts put no spaces between words.
_UNSPACED_SCRIPTS = "\u0e00"
_MIN_PROSE_WORDS = 2.5
_MIN_CODED_ROWS = 10
_MAX_CANDIDATES_SHOWN = 30
_TITLES = ("title", "article title", "document title", "primary title")
_ABSTRACTS = ("abstract", "abstract note", "notes abstract")
_HOW_TO_JOIN = "To join columns, name each with `text`."


class _Hint(IntEnum):
    """How strongly a column's name suggests a role."""

    NONE = 0
    WEAK = 1  # "review"; "sentiment"
    FAIR = 2  # "review_text"; "label_included"
    STRONG = 3  # "class"
    EXACT = 4  # "text"; "label"


@dataclass(frozen=True)
class _Profile:
    """What the first rows show of one column."""

    position: int
    name: str
    filled: int
    distinct: int
    is_numeric: bool
    mean_words: float
    is_sparse: bool

    @property
    def repeats(self) -> bool:
        return 1.5 * self.distinct <= self.filled

    @property
    def is_partly_labelled(self) -> bool:
        """Whether it has a few short values. Where most rows have no label, many classes may show only once."""
        return self.is_sparse and self.mean_words < _MIN_PROSE_WORDS

    @property
    def may_be_coded_sample(self) -> bool:
        """Whether it has enough to learn from, even if most of it is empty."""
        return self.distinct > 1 and self.filled >= _MIN_CODED_ROWS

    @property
    def last_word(self) -> str:
        words = name_words(self.name)
        return words[-1] if words else ""

    @property
    def is_metadata(self) -> bool:
        return self.last_word in METADATA_NAMES

    @property
    def text_hint(self) -> _Hint:
        if name_key(self.name) == "text":
            return _Hint.EXACT
        if self.last_word in ("text", "body"):
            return _Hint.FAIR
        return _Hint.WEAK if self.last_word in TEXT_NAMES else _Hint.NONE

    @property
    def label_hint(self) -> _Hint:
        words = name_words(self.name.rpartition(".")[2])
        if not words or words[-1] in METADATA_NAMES - {"id"}:
            return _Hint.NONE
        if name_key(self.name) == "label":
            return _Hint.EXACT
        if words[0] in LABEL_NAMES or words[-1] in LABEL_NAMES:
            return _Hint.STRONG if len(words) == 1 else _Hint.FAIR
        return _Hint.WEAK if words[-1] in CATEGORY_NAMES else _Hint.NONE


def position_by_name(table: Table, name: str) -> int | None:
    """Return the position of the column with this name, ignoring letter case and then underscores if need be."""
    for normalise in (str, name_key, lambda name: name_key(name.replace("_", " "))):
        names = list(map(normalise, table.columns))
        if normalise(name) in names:
            return names.index(normalise(name))
    return None


def find_column(table: Table, column: Column) -> int:
    """Return the position of a column that the user gave by name or number, or raise an error that lists them."""
    position = position_by_name(table, column) if isinstance(column, str) else None
    if position is not None:
        return position
    number = str(column).strip()
    if number.isdecimal() and 1 <= int(number) <= len(table.columns):
        return int(number) - 1
    hint = " If its first row holds the names, add `header=True`." if table.source.header is False else ""
    raise InputError(f"{table.source.name}: {unknown('column', column, table.columns)}{hint}")


def same_column(table: Table, first: Table, position: int) -> int:
    """Return where a later file has the column that the first has at `position`."""
    name = first.columns[position]
    found = position_by_name(table, name)
    if found is None or (name.isdecimal() and len(table.columns) != len(first.columns)):
        raise InputError(
            f"{table.source.name} has the columns {listing(table.columns)}, but {first.source.name} has "
            f"{listing(first.columns)}. Files that are read as one need the same columns."
        )
    return found


def choose_text(table: Table, given: Sequence[Column], trained: Sequence[str], taken: Sequence[int] = ()) -> list[int]:
    """Return the positions of the text: those `given`, or else those `trained` on, or else the evident one."""
    if given:
        return list(dict.fromkeys(find_column(table, column) for column in given))
    profiles = _profiles(table, taken)
    if positions := _trained_text(table, profiles, trained):
        return positions
    if positions := _marked_text(table, profiles):
        if trained and table.source.format not in FORMATS_WITHOUT_COLUMNS:
            _notify_of_substitute(table, trained, [table.columns[position] for position in positions])
        return positions
    profiles = [column for column in profiles if column.position not in table.ignored] or profiles
    possible = [column for column in profiles if not column.is_metadata and not column.label_hint]
    prose = [column for column in possible if column.mean_words >= _MIN_PROSE_WORDS]
    prose = [column for column in prose if not column.repeats or column.text_hint] or prose

    candidates = [column for column in profiles if column.text_hint == _Hint.EXACT or len(profiles) == 1]
    if not candidates:
        textual = [column for column in possible if column.filled and not column.is_numeric]
        varied = [column for column in textual if not column.repeats]
        full = _without_sparse(prose)
        candidates = _named_like_text(full or textual) or full or _without_sparse(varied or textual)
    if trained and table.source.format not in FORMATS_WITHOUT_COLUMNS:
        _check_substitute(table, trained, candidates, prose)
    if len(candidates) != 1:
        raise _not_evident(table, "text", prose or candidates)
    if others := [column.name for column in prose if column not in candidates and not _is_overflow(table, column)]:
        notify(f"{table.source.name}: not using the text in {listing(others)}. {_HOW_TO_JOIN}")
    return [candidates[0].position]


def _marked_text(table: Table, profiles: list[_Profile]) -> list[int]:
    """Return the columns that the format marks as the text, or else a title and an abstract."""
    if any(column.filled for column in profiles if column.position in table.text):
        return [column.position for position in table.text for column in profiles if column.position == position]
    by_name = {name_key(column.name.rpartition(".")[2].replace("_", " ")): column.position for column in profiles}
    pair = [next((by_name[name] for name in names if name in by_name), None) for names in (_TITLES, _ABSTRACTS)]
    if None in pair:
        return []
    # Databases of references have a "Funding Text".
    prose = [column for column in profiles if column.mean_words >= _MIN_PROSE_WORDS]
    named = _named_like_text([column for column in _without_sparse(prose) if "funding" not in name_words(column.name)])
    return [] if len(named) == 1 else [position for position in pair if position is not None]


def _without_sparse(profiles: list[_Profile]) -> list[_Profile]:
    """Leave out the columns that are mostly empty where another is full, but not a text that still has most words."""
    fullest = max((column.filled for column in profiles), default=0)
    wordiest = max(profiles, key=lambda column: column.mean_words * column.filled, default=None)
    return [column for column in profiles if 2 * column.filled >= fullest or (column is wordiest and column.text_hint)]


def _is_overflow(table: Table, column: _Profile) -> bool:
    """Tell whether a column may hold the ends of texts that a spreadsheet split, which has a notice of its own."""
    return bool(table.source.header) and column.is_sparse and column.name.isdecimal()


def is_plainly_text(table: Table, position: int) -> bool:
    """Tell whether a column is named ``text``, or has a name of that kind and the most words."""
    hint = _profile(table, position).text_hint
    wordiest = max(_profiles(table), key=lambda column: column.mean_words)
    return hint == _Hint.EXACT or (hint != _Hint.NONE and wordiest.position == position)


def _trained_text(table: Table, profiles: list[_Profile], trained: Sequence[str]) -> list[int]:
    # A number says little about another file, so it counts only where that column holds the most text.
    wordiest = sorted(profiles, key=lambda column: -column.mean_words)[: len(trained)]
    found = {}
    for name in trained:
        position = _position_among(table, name, wordiest) if name.isdecimal() else position_by_name(table, name)
        if position is not None:
            found[name] = position
    missing = [name for name in trained if name not in found]
    if found and missing:
        notify(f"{table.source.name} lacks {listing(missing)}, which the model was also trained on.")
    return list(found.values())


def _check_substitute(table: Table, trained: Sequence[str], candidates: list[_Profile], prose: list[_Profile]) -> None:
    """Say that the trained text is missing, and stop unless one other column is plainly text."""
    if len(candidates) == 1:
        (column,) = candidates
        if column.text_hint or column in prose or table.source.header is False:
            _notify_of_substitute(table, trained, [column.name])
            return
    raise _candidates_error(
        table, f"{_lack(table, trained)}. If another column holds it, name that with `text`.", prose
    )


def _notify_of_substitute(table: Table, trained: Sequence[str], used: Sequence[str]) -> None:
    notify(f"{_lack(table, trained)}. Using {column_phrase(used)} in its place; to choose another, add `text`.")


def _lack(table: Table, trained: Sequence[str]) -> str:
    return f"{table.source.name} lacks the text that the model was trained on, {column_phrase(trained)}"


def column_phrase(columns: Sequence[str]) -> str:
    """Name columns as a sentence would."""
    return " and ".join(f"column {name}" if name.isdecimal() else repr(name) for name in columns)


def _named_like_text(profiles: list[_Profile]) -> list[_Profile]:
    best = max((column.text_hint for column in profiles), default=_Hint.NONE)
    if not best:
        return []
    named = [column for column in profiles if column.text_hint == best]
    # A column of short comments must not win by its name over a longer one that has an unfamiliar name.
    longest = max(profiles, key=lambda column: column.mean_words * column.filled)
    if best == _Hint.WEAK and longest not in named:
        named.append(longest)
    return named


def choose_label(table: Table, trained: str | None, text: Sequence[int], group: int | None = None) -> int | None:
    """Return the position of the label where the user named none, or None if no column could be one."""
    taken = list(text) if group is None else [*text, group]
    unused = _profiles(table, taken)
    repeats = set(table.with_repeats(list(table.repeats))).difference(table.repeats)
    unfit = {*table.ignored, *repeats, *_span_columns(table)}
    profiles = [column for column in unused if column.position not in unfit]
    categorical = _categorical(table, profiles)
    if trained is not None:
        position = _position_among(table, trained, categorical if trained.isdecimal() else unused)
        if position is not None:
            return position
    position = _evident_label(table, profiles, categorical, taken)
    if group is not None:
        _check_group(table, trained, group, position)
    if trained is not None and position is not None and table.source.format not in FORMATS_WITHOUT_COLUMNS:
        notify(
            f"{table.source.name} lacks the labels that the model was trained on, {column_phrase([trained])}. "
            f"Using {column_phrase([table.columns[position]])} in their place; to choose another, add `label`."
        )
    return position


def _span_columns(table: Table) -> list[int]:
    """Return the columns that hold lists of objects or of lists, as annotations of spans do. Those are no labels."""

    def is_nested(cell: object) -> bool:
        if isinstance(cell, str):
            return cell.startswith('[{"')
        return isinstance(cell, list) and any(isinstance(item, dict | list) for item in cell)

    return [position for position, cells in enumerate(zip(*table.sample, strict=True)) if any(map(is_nested, cells))]


def _check_group(table: Table, trained: str | None, group: int, label: int | None) -> None:
    """Object where the column of the groups has a better claim to be the label than the one that was left."""
    name = table.columns[group]
    hint = _profile(table, group).label_hint
    is_known_label = group in table.labels or (trained is not None and position_by_name(table, trained) == group)
    is_better_named = hint > (_Hint.NONE if label is None else _profile(table, label).label_hint)
    if is_known_label or (is_better_named and hint > _Hint.WEAK):
        raise InputError(
            f"{table.source.name}: {name!r} seems to hold the labels, but `group` names it. Groups are kept whole in "
            "each split, so choose a column such as the author or the source, or name the labels with `label`."
        )
    if is_better_named and label is not None:
        other = column_phrase([table.columns[label]])
        notify(f"{table.source.name}: `group` names {name!r}, so the labels are from {other}. To choose, add `label`.")


def _evident_label(
    table: Table, profiles: list[_Profile], categorical: list[_Profile], taken: Sequence[int]
) -> int | None:
    marked = [position for position in table.labels if position not in taken]
    if len(marked) > 1:
        raise _not_evident(table, "label", [_profile(table, position) for position in marked])
    if marked:
        return marked[0]
    candidates = _named_like_label(table, profiles, categorical) or categorical
    if any(not column.is_sparse and column.distinct > 1 for column in candidates):
        candidates = [column for column in candidates if not column.is_sparse or column.may_be_coded_sample]
    if not candidates:
        return None
    others = [column for column in categorical if column not in candidates]
    if len(candidates) > 1:
        raise _not_evident(table, "label", candidates + others)
    if candidates[0].label_hint == _Hint.EXACT and table.source.tool is None:
        others = [column for column in others if column.label_hint >= _Hint.STRONG]
    if others:
        names = listing(column.name for column in others)
        notify(f"{table.source.name}: {names} could also be the label. To choose, add `label`.")
    return candidates[0].position


def _categorical(table: Table, profiles: list[_Profile]) -> list[_Profile]:
    """Return the columns whose values could be labels."""
    usable = [column for column in profiles if column.filled and not column.is_metadata]
    repeating = [column for column in usable if column.repeats or (column.is_partly_labelled and column.label_hint)]
    if not repeating and len(usable) == 1:
        (only,) = usable
        if only.distinct < 0.9 * only.filled or len(table.sample) < 10 or only.is_partly_labelled:
            return usable
    # A file may be sorted by label, so one value in the first rows rules a column out only if there are no more.
    return [column for column in repeating if column.distinct > 1 or not table.sample_is_whole] or repeating


def _named_like_label(table: Table, profiles: list[_Profile], categorical: list[_Profile]) -> list[_Profile]:
    """Return the columns whose names most suggest a label, with any rivals that the user must decide on."""
    hinted = [column for column in profiles if column.label_hint]
    named = [column for column in hinted if column.label_hint > _Hint.WEAK or column in categorical]
    if not named:
        return []
    # An empty column named "label" must not hide a full one, nor be passed over for a column of anything.
    named = [column for column in named if column.filled or not table.sample_is_whole] or named
    best = max(column.label_hint for column in named)
    candidates = [column for column in named if column.label_hint == best]
    # An annotation tool may put a proposed label in one column, and whether it was rejected in another.
    for column in profiles:
        if column.name == "answer" and any(row[column.position] == "reject" for row in table.sample):
            candidates.append(column)
    if best == _Hint.WEAK and candidates[0].last_word in VAGUE_NAMES:
        candidates += [column for column in categorical if column not in candidates]
    return candidates


def _position_among(table: Table, name: str, profiles: list[_Profile]) -> int | None:
    position = position_by_name(table, name)
    return position if any(column.position == position for column in profiles) else None


def _profiles(table: Table, taken: Sequence[int] = ()) -> list[_Profile]:
    return [_profile(table, position) for position in range(len(table.columns)) if position not in taken]


def _profile(table: Table, position: int) -> _Profile:
    cells = [row[position] for row in table.sample]
    values = [value for value in map(document, cells) if value]
    subsample = values[:: 1 + len(values) // 200]
    is_numeric = bool(subsample) and all(map(NUMBER.fullmatch, subsample))
    mean_words = 0.0
    if subsample and not any(isinstance(cell, dict) or objects_in(cell) for cell in cells):
        mean_words = sum(map(_count_words, subsample)) / len(subsample)
    is_sparse = 2 * len(values) < len(cells)
    return _Profile(position, table.columns[position], len(values), len(set(values)), is_numeric, mean_words, is_sparse)


def _count_words(value: str) -> float:
    """Estimate the words at the start of a value. A date or a code has none."""
    value = value[:200]
    if 2 * sum(map(str.isalpha, value)) < len(value):
        return 0
    return len(value.split()) + sum(letter >= _UNSPACED_SCRIPTS for letter in value) / 2


def _not_evident(table: Table, role: str, candidates: list[_Profile]) -> InputError:
    fix = f"Name it with {parameter(role)}."
    if role == "text":
        fix += f" {_HOW_TO_JOIN}"
    elif sum(column.distinct <= 2 for column in candidates) > 2:
        fix += " If there is a column for each label, name each."
    message = f"{table.source.name}: it is not evident which column holds the {role}. {fix}"
    return _candidates_error(table, message, candidates)


def _candidates_error(table: Table, message: str, candidates: list[_Profile]) -> InputError:
    candidates = candidates or _profiles(table)
    lines = [f"{message} The candidates are:"]
    lines += [f"  {column.name!r}: {_examples(table, column)}" for column in candidates[:_MAX_CANDIDATES_SHOWN]]
    if len(candidates) > _MAX_CANDIDATES_SHOWN:
        lines.append(f"  and {len(candidates) - _MAX_CANDIDATES_SHOWN} more")
    return InputError("\n".join(lines))


def _examples(table: Table, column: _Profile) -> str:
    documents = (document(row[column.position]) for row in table.sample)
    values = list(dict.fromkeys(filter(None, documents)))
    shown = [repr(value if len(value) <= 30 else f"{value[:27]}...") for value in values[:3]]
    if len(values) > 3:
        shown.append("...")
    return ", ".join(shown) or "empty"
