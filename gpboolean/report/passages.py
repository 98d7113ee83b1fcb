"""A text cut into highlighted and plain parts, and shortened around the highlights."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any, Literal, NamedTuple

Role = Literal["for", "against", "other", "blocks"]

_MAX_WINDOWS = 4
_LONGEST_WORD = 15


class Mark(NamedTuple):
    """One occurrence of a term, and what it does for the label in question."""

    start: int
    end: int
    role: Role
    term: str


class Part(NamedTuple):
    """A stretch of text, with a role if it is highlighted."""

    text: str
    role: Role | None = None


#: Stands for text that was left out. It is told from an ellipsis in the text by identity.
GAP = Part(" … ")


def passage(text: str, marks: Iterable[Mark], length: int) -> list[Part]:
    """The text in parts. One longer than `length` is cut down to the surroundings of the first few terms."""
    marks = list(marks)
    roles = _roles(len(text), marks)
    parts, done = [], 0
    for start, end in _windows(text, marks, length):
        parts += [GAP] * (start > done)
        for role, places in groupby(range(start, end), key=roles.__getitem__):
            parts += _trimmed("".join(text[place] for place in places), role)
        done = end
    return parts + [GAP] * (done < len(text))


def explanation_marks(explanation: dict[str, Any], rival: Any) -> list[Mark]:
    """The deciding terms of an explanation, the weightiest first, as they bear on its label against `rival`."""
    leads = [(lead(rule, explanation["likeliest"], rival), rule["terms"]) for rule in explanation["rules"]]
    marks = []
    for amount, terms in sorted(leads, key=lambda pair: -abs(pair[0])):
        marks += _marks(terms, "for" if amount > 0 else "against" if amount < 0 else "other")
    return marks + [mark for rule in explanation["blocked"] for mark in _marks(rule["blocked_by"], "blocks")]


def lead(record: dict[str, Any], label: Any, rival: Any) -> float:
    """How much more a rule or a word of an explanation gives to `label` than to `rival`."""
    votes = record["contributions"]
    return votes.get(label, 0.0) - votes.get(rival, 0.0)


def _trimmed(text: str, role: Role | None) -> list[Part]:
    """What is left of a phrase that another mark overlaps may start or end in a space, which is not highlighted."""
    words = text.strip()
    if role is None or not words:
        return [Part(text)]
    before, _, after = text.partition(words)
    return [part for part in (Part(before), Part(words, role), Part(after)) if part.text]


def _marks(terms: list[dict[str, Any]], role: Role) -> list[Mark]:
    return [Mark(start, end, role, term["term"]) for term in terms for start, end in term["spans"]]


def _roles(length: int, marks: list[Mark]) -> list[Role | None]:
    """Each character's role. Where marks overlap the first given wins, except that "other" yields to any."""
    roles: list[Role | None] = [None] * length
    for mark in sorted(marks, key=lambda mark: mark.role == "other")[::-1]:
        roles[mark.start : mark.end] = [mark.role] * (mark.end - mark.start)
    return roles


def _windows(text: str, marks: list[Mark], length: int) -> list[tuple[int, int]]:
    if len(text) <= length or not marks:
        return [(0, _word_end(text, length))]
    firsts: dict[str, Mark] = {}
    for mark in marks:
        firsts.setdefault(mark.term, mark)
    chosen = sorted(list(firsts.values())[: max(_MAX_WINDOWS, length // 100)])
    reach = length // len(chosen) // 2
    windows: list[tuple[int, int]] = []
    for mark in chosen:
        start = _word_start(text, mark.start - reach)
        end = _word_end(text, min(mark.end, mark.start + length) + reach)
        if windows and start <= windows[-1][1] + _LONGEST_WORD:
            start, end = windows[-1][0], max(end, windows.pop()[1])
        windows.append((start, end))
    return windows


def _word_start(text: str, place: int) -> int:
    """The start of the word at `place`; where there are no spaces near, `place` itself."""
    if place <= _LONGEST_WORD:
        return 0
    return text.rfind(" ", place - _LONGEST_WORD, place) + 1 or place


def _word_end(text: str, place: int) -> int:
    if place + _LONGEST_WORD >= len(text):
        return len(text)
    return max(place, text.find(" ", place, place + _LONGEST_WORD))
