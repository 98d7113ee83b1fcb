"""Highlighting terms in a text, and shortening it around the highlights."""

from collections.abc import Collection, Iterable, Mapping
from itertools import groupby
from operator import itemgetter
from typing import Literal, NamedTuple

from gpboolean.analysis.explanation import Record
from gpboolean.rules.term import Term
from gpboolean.text.identifiers import mask_identifiers
from gpboolean.text.offsets import Span
from gpboolean.utils.labels import Label

Role = Literal["for", "against", "other", "blocks"]

# A passage has room for one window in so many characters, and always for a few.
_WINDOW_LENGTH = 100
_MIN_WINDOW_LIMIT = 4
_MAX_WORD_LENGTH = 15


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


def margin(record: Record, label: Label | None, rival: Label | None) -> float:
    """Return how much more a rule or a word of an explanation gives to `label` than to `rival`."""
    votes = record["contributions"]
    return votes.get(label, 0.0) - votes.get(rival, 0.0)


def by_margin(records: Iterable[Record], label: Label | None, rival: Label | None) -> list[Record]:
    """Sort an explanation's rules or words by the size of their `margin`, the largest first."""
    return sorted(records, key=lambda record: -abs(margin(record, label, rival)))


def explanation_marks(explanation: Record, rival: Label | None) -> list[Mark]:
    """Mark an explanation's deciding terms, the weightiest first, as they bear on its label against `rival`."""
    likeliest = explanation["likeliest"]
    marks = []
    for rule in by_margin(explanation["rules"], likeliest, rival):
        amount = margin(rule, likeliest, rival)
        if amount:
            marks += term_marks(rule["terms"], "for" if amount > 0 else "against")
        else:
            marks += term_marks(rule["terms"], "other")
    for rule in explanation["blocked"]:
        marks += term_marks(rule["blocked_by"], "blocks")
    return marks


def multi_label_marks(explanation: Record, labels: Collection[Label]) -> list[Mark]:
    """Mark the deciding terms of a multi-label explanation, the weightiest first, as they bear on these labels."""
    marks = []
    for rule in sorted(explanation["rules"], key=lambda rule: -abs(margin(rule, rule["label"], None))):
        role: Role = "for" if margin(rule, rule["label"], None) >= 0 else "against"
        marks += term_marks(rule["terms"], role if rule["label"] in labels else "other")
    for rule in explanation["blocked"]:
        marks += term_marks(rule["blocked_by"], "blocks")
    return marks


def term_marks(terms: Iterable[Record], role: Role) -> list[Mark]:
    """Mark each occurrence of some of an explanation's terms."""
    return [Mark(start, end, role, term["term"]) for term in terms for start, end in term["spans"]]


def span_marks(spans: Mapping[Term, list[Span]], role: Role) -> list[Mark]:
    """Mark each occurrence of some located terms."""
    return [Mark(start, end, role, str(term)) for term in spans for start, end in spans[term]]


def passage(text: str, marks: Iterable[Mark], length: int) -> list[Part]:
    """Cut a text into parts. One longer than `length` keeps only the surroundings of the first few terms."""
    marks = list(marks)
    parts = []
    previous_end = 0
    for start, end in _windows(text, marks, length):
        if start > previous_end:
            parts.append(GAP)
        for role, positions in groupby(enumerate(_character_roles(start, end, marks), start), key=itemgetter(1)):
            parts += _split_outer_spaces("".join(text[position] for position, _ in positions), role)
        previous_end = end
    if previous_end < len(text):
        parts.append(GAP)
    return parts


def masked_passage(text: str, marks: Iterable[Mark], length: int) -> list[Part]:
    """Do as `passage` for a file that is handed on, with addresses and account numbers hidden."""
    # The mask is as long as what it hides, so the marks stay in place.
    return passage(mask_identifiers(text, lambda identifier: "•" * len(identifier)), marks, length)


def _character_roles(start: int, end: int, marks: list[Mark]) -> list[Role | None]:
    """Give each character of a window a role. Where marks overlap the first wins, except that "other" yields to any."""
    roles: list[Role | None] = [None] * (end - start)
    inside = [mark for mark in marks if mark.start < end and start < mark.end]
    inside.sort(key=lambda mark: mark.role == "other")
    for mark in reversed(inside):
        for position in range(max(mark.start, start), min(mark.end, end)):
            roles[position - start] = mark.role
    return roles


def _split_outer_spaces(text: str, role: Role | None) -> list[Part]:
    """Leave unmarked the space at either end of what is left of a phrase that another mark overlaps."""
    words = text.strip()
    if role is None or not words:
        return [Part(text)]
    before, _, after = text.partition(words)
    return [part for part in (Part(before), Part(words, role), Part(after)) if part.text]


def _windows(text: str, marks: list[Mark], length: int) -> list[Span]:
    """Choose the stretches to keep: around the first occurrence of each of the first few terms."""
    if len(text) <= length or not marks:
        return [(0, _word_end(text, length))]
    first_of_term: dict[str, Mark] = {}
    for mark in marks:
        first_of_term.setdefault(mark.term, mark)
    limit = max(_MIN_WINDOW_LIMIT, length // _WINDOW_LENGTH)
    chosen = sorted(list(first_of_term.values())[:limit])
    context = length // len(chosen) // 2
    windows: list[Span] = []
    for mark in chosen:
        start = _word_start(text, mark.start - context)
        end = _word_end(text, min(mark.end, mark.start + length) + context)
        if windows and start <= windows[-1][1] + _MAX_WORD_LENGTH:
            start, previous_end = windows.pop()
            end = max(end, previous_end)
        windows.append((start, end))
    return windows


def _word_start(text: str, position: int) -> int:
    """Find the start of the word at `position`; where there are no spaces near, `position` itself."""
    if position <= _MAX_WORD_LENGTH:
        return 0
    space = text.rfind(" ", position - _MAX_WORD_LENGTH, position)
    return position if space < 0 else space + 1


def _word_end(text: str, position: int) -> int:
    if position + _MAX_WORD_LENGTH >= len(text):
        return len(text)
    space = text.find(" ", position, position + _MAX_WORD_LENGTH)
    return position if space < 0 else space
