"""Which columns hold the text and the label. A choice that is not evident is left to the user."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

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
from gpboolean.corpus.table import NUMBER, Table, are_categories, document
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
_SURE_TEXT_NAMES = ("text", "body")
_TITLES = ("title", "article title", "document title", "primary title")
_ABSTRACTS = ("abstract", "abstract note", "notes abstract")
_HOW_TO_JOIN = "To join columns, name each with `text`."


@dataclass(frozen=True)
class _Profile:
    """What the first rows show of one column. `values` are its cells that are not empty."""

    position: int
    name: str
    values: list[str]
    mean_words: float

    @property
    def is_prose(self) -> bool:
        return self.mean_words >= _MIN_PROSE_WORDS

    @property
    def total_words(self) -> float:
        return self.mean_words * len(self.values)

    def ends_in(self, names: Container[str]) -> bool:
        """Tell whether the last word of its name is one of these, as ``text`` is of ``reviewText``."""
        return any(word in names for word in name_words(self.name)[-1:])

    @property
    def is_named_label(self) -> bool:
        """Whether its name starts or ends with a word such as ``label`` or ``class``."""
        words = name_words(self.name.rpartition(".")[2])
        return not LABEL_NAMES.isdisjoint(words[:1] + words[-1:]) and not self.ends_in(METADATA_NAMES - {"id"})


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
    columns = _profiles(table, taken)
    if positions := _trained_text(table, columns, trained):
        return positions
    chosen = _marked_text(table, columns) or [_evident_text(table, columns, trained)]
    if trained and table.source.format not in FORMATS_WITHOUT_COLUMNS:
        used = column_phrase([column.name for column in chosen])
        notify(f"{_lack(table, trained)}. Using {used} in its place; to choose another, add `text`.")
    return [column.position for column in chosen]


def _trained_text(table: Table, columns: list[_Profile], trained: Sequence[str]) -> list[int]:
    # A number says little about another file, so it counts only where that column holds the most text.
    wordiest = sorted(columns, key=lambda column: -column.mean_words)[: len(trained)]
    found = {
        name: _position_among(table, name, wordiest) if name.isdecimal() else position_by_name(table, name)
        for name in trained
    }
    missing = [name for name, position in found.items() if position is None]
    if 0 < len(missing) < len(found):
        notify(f"{table.source.name} lacks {listing(missing)}, which the model was also trained on.")
    return [position for position in found.values() if position is not None]


def _marked_text(table: Table, columns: list[_Profile]) -> list[_Profile]:
    """Return the columns that the format marks as the text, or else a title and an abstract."""
    marked = [column for position in table.text for column in columns if column.position == position]
    if any(column.values for column in marked):
        return marked
    # Databases of references have a "Funding Text".
    texts = [column for column in _mostly_filled(columns) if column.is_prose and column.ends_in(_SURE_TEXT_NAMES)]
    if any("funding" not in name_words(column.name) for column in texts):
        return []
    by_name = {name_key(column.name.rpartition(".")[2].replace("_", " ")): column for column in columns}
    titles = [by_name[name] for name in _TITLES if name in by_name]
    abstracts = [by_name[name] for name in _ABSTRACTS if name in by_name]
    return [titles[0], abstracts[0]] if titles and abstracts else []


def _evident_text(table: Table, columns: list[_Profile], trained: Sequence[str]) -> _Profile:
    """Return the column named ``text``, or the only one of prose, or the one of those that is named like a text."""
    columns = [column for column in columns if column.position not in table.ignored] or columns
    possible = [column for column in columns if _may_be_text(column)]
    varied = [column for column in possible if column.ends_in(TEXT_NAMES) or not are_categories(column.values)]
    prose = [column for column in varied if column.is_prose] or [column for column in possible if column.is_prose]
    exact = [column for column in columns if name_key(column.name) == "text" or len(columns) == 1]
    candidates = exact or _named_like_text(_mostly_filled(prose or varied or possible))
    is_plain = len(candidates) == 1 and (candidates[0].ends_in(TEXT_NAMES) or candidates[0].is_prose)
    if trained and not is_plain and (len(candidates) != 1 or table.source.header is not False):
        raise _refusal(table, f"{_lack(table, trained)}. If another column holds it, name that with `text`.", prose)
    if len(candidates) != 1:
        raise _not_evident(table, "text", prose or candidates)
    if others := [column.name for column in prose if column not in candidates]:
        notify(f"{table.source.name}: not using the text in {listing(others)}. {_HOW_TO_JOIN}")
    return candidates[0]


def _named_like_text(columns: list[_Profile]) -> list[_Profile]:
    """Narrow columns to those named like ``review_text``, or else like ``review``. Return all if none is."""
    named = [column for column in columns if column.ends_in(TEXT_NAMES)]
    # A column of short comments must not win by its name over a longer one that has an unfamiliar name.
    if any(column.is_prose for column in columns) and _wordiest(columns) not in named:
        named = []
    return [column for column in columns if column.ends_in(_SURE_TEXT_NAMES)] or named or columns


def _may_be_text(column: _Profile) -> bool:
    has_other_name = column.is_named_label or column.ends_in(METADATA_NAMES | CATEGORY_NAMES)
    return not has_other_name and not all(map(NUMBER.fullmatch, column.values))


def _wordiest(columns: list[_Profile]) -> _Profile | None:
    return max(columns, key=lambda column: column.total_words, default=None)


def _mostly_filled(columns: list[_Profile]) -> list[_Profile]:
    """Leave out the columns that are mostly empty where another is full, but not a text that still has most words."""
    fullest = max((len(column.values) for column in columns), default=0)
    wordiest = _wordiest(columns)
    return [
        column
        for column in columns
        if 2 * len(column.values) >= fullest or (column is wordiest and column.ends_in(TEXT_NAMES))
    ]


def holds_most_words(table: Table, position: int) -> bool:
    """Tell whether no column has more words than this one."""
    wordiest = _wordiest(_profiles(table))
    return wordiest is not None and wordiest.position == position


def _lack(table: Table, trained: Sequence[str]) -> str:
    return f"{table.source.name} lacks the text that the model was trained on, {column_phrase(trained)}"


def column_phrase(columns: Sequence[str]) -> str:
    """Name columns as a sentence would."""
    return " and ".join(f"column {name}" if name.isdecimal() else repr(name) for name in columns)


def choose_label(table: Table, trained: str | None, text: Sequence[int], group: int | None = None) -> int | None:
    """Return the position of the label where the user named none, or None if no column could be one."""
    unused = _profiles(table, text)
    repeats = set(table.with_repeats(list(table.repeats))).difference(table.repeats)
    unfit = {*table.ignored, *repeats, *_span_columns(table)}
    columns = [column for column in unused if column.position not in unfit]
    categorical = _categorical(table, columns)
    known = None if trained is None else _position_among(table, trained, categorical if trained.isdecimal() else unused)
    marked = [column for column in unused if column.position in (table.labels if known is None else [known])]
    named = marked or _named_like_label(table, columns, categorical)
    if [column.position for column in named] == [group]:
        raise InputError(
            f"{table.source.name}: {named[0].name!r} seems to hold the labels, but `group` names it. Groups are kept "
            "whole in each split, so choose a column such as the author or the source, or name the labels with `label`."
        )
    candidates = [column for column in named or categorical if column.position != group]
    if not marked:
        candidates = [column for column in candidates if _is_enough_to_learn(table, column)] or candidates
    others = [column for column in categorical if column not in candidates and column.position != group]
    if len(candidates) > 1:
        raise _not_evident(table, "label", candidates + others)
    if not candidates:
        return None
    (label,) = candidates
    if trained is not None and known is None and table.source.format not in FORMATS_WITHOUT_COLUMNS:
        notify(
            f"{table.source.name} lacks the labels that the model was trained on, {column_phrase([trained])}. "
            f"Using {column_phrase([label.name])} in their place; to choose another, add `label`."
        )
    if others and not marked and name_key(label.name) != "label":
        names = listing(column.name for column in others)
        notify(f"{table.source.name}: {names} could also be the label. To choose, add `label`.")
    return label.position


def _named_like_label(table: Table, columns: list[_Profile], categorical: list[_Profile]) -> list[_Profile]:
    """Return the column ``label``, or those with that word or one like it, or those named like a category."""
    named = [column for column in columns if column.is_named_label]
    topics = [column for column in categorical if column.ends_in(CATEGORY_NAMES)]
    if any(column.values for column in named + topics) and table.sample_is_whole:
        named = [column for column in named if column.values]  # An empty one must not hide a full one.
    if not named and len(topics) == 1 and topics[0].ends_in(VAGUE_NAMES):
        return categorical
    exact = [column for column in named if name_key(column.name) == "label"]
    return exact or [column for column in named if name_key(column.name) in LABEL_NAMES] or named or topics


def _categorical(table: Table, columns: list[_Profile]) -> list[_Profile]:
    """Return the columns whose values could be labels."""
    usable = [column for column in columns if column.values and not column.ends_in(METADATA_NAMES)]
    # Where most rows have no label, many classes may show only once.
    sampled = [column for column in usable if 2 * len(column.values) < len(table.sample) and not column.is_prose]
    repeating = [
        column
        for column in usable
        if are_categories(column.values) or (column in sampled and column.ends_in(CATEGORY_NAMES))
    ]
    if not repeating and len(usable) == 1:
        values = usable[0].values
        return usable if sampled or len(table.sample) < _MIN_CODED_ROWS or len(set(values)) < 0.9 * len(values) else []
    # A file may be sorted by label, so one value in the first rows rules a column out only if there are no more.
    return [column for column in repeating if len(set(column.values)) > 1 or not table.sample_is_whole] or repeating


def _is_enough_to_learn(table: Table, column: _Profile) -> bool:
    """Tell whether a column is mostly full, or else has enough labels to be a coded sample."""
    is_sample = len(column.values) >= _MIN_CODED_ROWS and len(set(column.values)) > 1
    return is_sample or 2 * len(column.values) >= len(table.sample)


def _span_columns(table: Table) -> list[int]:
    """Return the columns that hold lists of objects or of lists, as annotations of spans do. Those are no labels."""

    def is_nested(cell: object) -> bool:
        if isinstance(cell, str):
            return cell.startswith('[{"')
        return isinstance(cell, list) and any(isinstance(item, dict | list) for item in cell)

    return [position for position, cells in enumerate(zip(*table.sample, strict=True)) if any(map(is_nested, cells))]


def _position_among(table: Table, name: str, profiles: list[_Profile]) -> int | None:
    position = position_by_name(table, name)
    return position if any(column.position == position for column in profiles) else None


def _profiles(table: Table, taken: Sequence[int] = ()) -> list[_Profile]:
    return [_profile(table, position) for position in range(len(table.columns)) if position not in taken]


def _profile(table: Table, position: int) -> _Profile:
    cells = [row[position] for row in table.sample]
    values = [value for value in map(document, cells) if value]
    subsample = values[:: 1 + len(values) // 200]
    mean_words = 0.0
    if subsample and not any(isinstance(cell, dict) or objects_in(cell) for cell in cells):
        mean_words = sum(map(_count_words, subsample)) / len(subsample)
    return _Profile(position, table.columns[position], values, mean_words)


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
    elif sum(len(set(column.values)) <= 2 for column in candidates) > 2:
        fix += " If there is a column for each label, name each."
    message = f"{table.source.name}: it is not evident which column holds the {role}. {fix}"
    return _refusal(table, message, candidates)


def _refusal(table: Table, message: str, candidates: list[_Profile]) -> InputError:
    candidates = candidates or _profiles(table)
    lines = [f"{message} The candidates are:"]
    lines += [f"  {column.name!r}: {_examples(column)}" for column in candidates[:_MAX_CANDIDATES_SHOWN]]
    if len(candidates) > _MAX_CANDIDATES_SHOWN:
        lines.append(f"  and {len(candidates) - _MAX_CANDIDATES_SHOWN} more")
    return InputError("\n".join(lines))


def _examples(column: _Profile) -> str:
    values = list(dict.fromkeys(column.values))
    shown = [repr(value if len(value) <= 30 else f"{value[:27]}...") for value in values[:3]]
    if len(values) > 3:
        shown.append("...")
    return ", ".join(shown) or "empty"
