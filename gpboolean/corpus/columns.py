"""Which columns hold the text and the label. A choice that is not evident is left to the user."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gpboolean.corpus import names
from gpboolean.corpus.layout import NUMBER
from gpboolean.corpus.names import name_key, name_words
from gpboolean.corpus.options import in_python, option
from gpboolean.corpus.table import Table, document
from gpboolean.utils.errors import InputError, listing, notify, unknown

Column = str | int

# From here on in Unicode, most scripts put no spaces between words.
_UNSPACED_SCRIPTS = "\u0e00"


@dataclass(frozen=True)
class _Profile:
    """What the first rows show of one column."""

    position: int
    name: str
    filled: int
    distinct: int
    numeric: bool
    words: float

    @property
    def prose(self) -> bool:
        return self.words >= 2.5

    @property
    def repeats(self) -> bool:
        return 1.5 * self.distinct <= self.filled

    @property
    def bookkeeping(self) -> bool:
        words = name_words(self.name)
        return bool(words) and words[-1] in names.BOOKKEEPING


def _profiles(table: Table) -> list[_Profile]:
    return [_profile(at, name, [row[at] for row in table.sample]) for at, name in enumerate(table.columns)]


def _profile(position: int, name: str, cells: list[Any]) -> _Profile:
    values = [value for value in map(document, cells) if value]
    some = values[:: 1 + len(values) // 200]
    numeric = bool(some) and all(map(NUMBER.fullmatch, some))
    words = 0 if any(isinstance(cell, dict) for cell in cells) else sum(map(_words, some)) / max(len(some), 1)
    return _Profile(position, name, len(values), len(set(values)), numeric, words)


def _words(value: str) -> float:
    """Roughly the number of words; none in a date or a code."""
    value = value[:200]
    if 2 * sum(map(str.isalpha, value)) < len(value):
        return 0
    return len(value.split()) + sum(letter >= _UNSPACED_SCRIPTS for letter in value) / 2


def locate(table: Table, column: Column, *, by_number: bool = True) -> int | None:
    """The position of a column given by its name, in any letter case, or failing that by its number from 1."""
    if isinstance(column, str):
        if column in table.columns:
            return table.columns.index(column)
        for key in (name_key, lambda name: name_key(name.replace("_", " "))):
            if key(column) in (keys := list(map(key, table.columns))):
                return keys.index(key(column))
    number = str(column).strip()
    return int(number) - 1 if by_number and number.isdecimal() and 1 <= int(number) <= len(table.columns) else None


def find_column(table: Table, column: Column) -> int:
    """The position of a column that the user asked for, or an error that lists those there are."""
    position = locate(table, column)
    if position is None:
        hint = f" If its first row holds the names, add {option('header', True)}." * (table.source.header is False)
        raise InputError(f"{table.source.name}: {unknown('column', column, table.columns)}{hint}")
    return position


def choose_text(table: Table, given: Sequence[Column], trained: Sequence[str], taken: Sequence[int] = ()) -> list[int]:
    """The text columns: the user's, or else those that a model was trained on, or else the evident one."""
    if given:
        return list(dict.fromkeys(find_column(table, column) for column in given))
    profiles = [profile for profile in _profiles(table) if profile.position not in taken]
    if found := _trained_text(table, profiles, trained):
        return found
    prose = [profile for profile in profiles if profile.prose and not profile.bookkeeping]
    prose = [profile for profile in prose if not _label_rank(profile.name)]
    prose = [profile for profile in prose if not profile.repeats or _text_rank(profile.name)] or prose
    candidates = _text_candidates(profiles, prose)
    if len(candidates) != 1:
        raise _undecided(table, "text", prose or candidates, f" {_how_to_join()}")
    if others := [profile.name for profile in prose if profile is not candidates[0]]:
        notify(f"{table.source.name}: not using the text in {listing(others)}. {_how_to_join()}")
    return [candidates[0].position]


def _how_to_join() -> str:
    return f"To join columns, give {option('text')} {'a list' if in_python() else 'for each'}."


def _trained_text(table: Table, profiles: list[_Profile], trained: Sequence[str]) -> list[int]:
    # A number says little about another file, so it counts only where that column holds the most text.
    wordiest = sorted(profiles, key=lambda profile: -profile.words)[: len(trained)]
    found = {}
    for name in trained:
        position = locate(table, name, by_number=False)
        if any(profile.position == position for profile in (wordiest if name.isdecimal() else profiles)):
            found[name] = position
    if found and (missing := [name for name in trained if name not in found]):
        notify(f"{table.source.name} lacks {listing(missing)}, which the model was also trained on.")
    return [position for position in found.values() if position is not None]


def _text_rank(name: str) -> int:
    words = name_words(name)
    if name_key(name) == "text":
        return 3
    return 0 if not words or words[-1] not in names.TEXT else 2 if words[-1] in ("text", "body") else 1


def _text_candidates(profiles: list[_Profile], prose: list[_Profile]) -> list[_Profile]:
    if len(profiles) == 1:
        return profiles
    if exact := [profile for profile in profiles if _text_rank(profile.name) == 3]:
        return exact
    textual = [
        profile
        for profile in profiles
        if profile.filled and not (profile.numeric or profile.bookkeeping or _label_rank(profile.name))
    ]
    pool = prose or textual
    if best := max((_text_rank(profile.name) for profile in pool), default=0):
        named = [profile for profile in pool if _text_rank(profile.name) == best]
        # A column of short comments must not win by its name over a longer one that has an unfamiliar name.
        longest = max(pool, key=lambda profile: profile.words * profile.filled)
        return named if best > 1 or longest in named else [*named, longest]
    return prose or [profile for profile in textual if not profile.repeats] or textual


def _label_rank(name: str) -> int:
    words = name_words(name.rpartition(".")[2])
    if not words or words[-1] in names.BOOKKEEPING - {"id"}:
        return 0
    if name_key(name) == "label":
        return 4
    if len(words) == 1 and words[0] in names.LABEL:
        return 3
    return 2 if names.LABEL & {words[0], words[-1]} else int(words[-1] in names.CATEGORY)


def choose_label(table: Table, trained: str | None, taken: Sequence[int]) -> int | None:
    """The label column where the user named none, or None if no column could be one."""
    profiles = [profile for profile in _profiles(table) if profile.position not in taken]
    candidates = _label_candidates(table, profiles)
    if trained is not None:
        position = locate(table, trained, by_number=False)
        if any(profile.position == position for profile in (candidates if trained.isdecimal() else profiles)):
            return position
    if table.label is not None and table.label not in taken:
        return table.label
    named = [profile for profile in profiles if _label_rank(profile.name) > (profile not in candidates)]
    if named:
        # An empty column named "label" must not hide a full one, nor be passed over for a column of anything.
        named = [profile for profile in named if profile.filled or not table.whole] or named
        best = max(_label_rank(profile.name) for profile in named)
        chosen = [profile for profile in named if _label_rank(profile.name) == best]
        chosen += [profile for profile in profiles if _is_verdict(table, profile)]
        if best == 1 and name_words(chosen[0].name)[-1] in names.VAGUE:
            chosen += [profile for profile in candidates if profile not in chosen]
    else:
        chosen = candidates
    if len(chosen) > 1:
        raise _undecided(table, "label", chosen + [profile for profile in candidates if profile not in chosen])
    others = [profile.name for profile in candidates if profile not in chosen]
    if others := [name for name in others if _label_rank(chosen[0].name) < 4 or _label_rank(name) > 2]:
        notify(f"{table.source.name}: {listing(others)} could also be the label. To choose, add {option('label')}.")
    return chosen[0].position if chosen else None


def _is_verdict(table: Table, profile: _Profile) -> bool:
    """Annotation tools put a proposed label in one column and whether it was rejected in another."""
    return profile.name == "answer" and any(row[profile.position] == "reject" for row in table.sample)


def _label_candidates(table: Table, profiles: list[_Profile]) -> list[_Profile]:
    usable = [profile for profile in profiles if profile.filled and not profile.bookkeeping]
    candidates = [profile for profile in usable if profile.repeats]
    if not candidates and len(usable) == 1 and (usable[0].distinct < 0.9 * usable[0].filled or len(table.sample) < 10):
        return usable
    # A file may be sorted by label, so one value in the first rows rules a column out only if there are no more.
    return [profile for profile in candidates if profile.distinct > 1 or not table.whole] or candidates


def _undecided(table: Table, role: str, candidates: Sequence[_Profile], more: str = "") -> InputError:
    candidates = candidates or _profiles(table)
    shown = [f"  {profile.name}: {_examples(table, profile.position)}" for profile in candidates[:30]]
    if len(candidates) > len(shown):
        shown.append(f"  and {len(candidates) - len(shown)} more")
    return InputError(
        f"{table.source.name}: it is not evident which column holds the {role}. "
        f"Name it with {option(role)}{'' if in_python() else ' COL'}.{more} The candidates are:\n" + "\n".join(shown)
    )


def _examples(table: Table, position: int) -> str:
    values = list(dict.fromkeys(filter(None, (document(row[position]) for row in table.sample))))
    shown = [repr(value if len(value) <= 30 else f"{value[:27]}...") for value in values[:3]]
    return ", ".join(shown) + (", ..." if len(values) > 3 else "") or "empty"


def same_column(table: Table, first: Table, position: int) -> int:
    """Where a later file has a column that was chosen in the first."""
    name = first.columns[position]
    found = position if table is first else locate(table, name, by_number=False)
    if found is None or (name.isdecimal() and len(table.columns) != len(first.columns)):
        raise InputError(
            f"{table.source.name} has the columns {listing(table.columns)}, but {first.source.name} has "
            f"{listing(first.columns)}. Files that are read as one need the same columns."
        )
    return found
