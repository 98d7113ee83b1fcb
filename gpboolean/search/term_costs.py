"""Which terms a search is offered, and what each kind costs."""

from gpboolean.rules.term import Term, TermKind
from gpboolean.text.shapes import is_unspaced


def boosted_min_df(texts: list[str]) -> int:
    """Return the rare-word cut-off of the boosted search."""
    return max(2, round((sum(map(len, texts)) / 300_000) ** 0.5))


def boosted_cost(term: Term) -> float:
    """Return a term's cost in the boosted search."""
    if term.kind is not TermKind.WORDS:
        return 1.2 if term.kind is TermKind.PREFIX else 1.0
    if " " in term.text or (len(term.text) > 1 and is_unspaced(term.text)):
        return 1.5
    return 1.0 if term.text[0].isalnum() else 1.5


def query_cost(term: Term) -> float:
    """Return a term's cost in the query search."""
    if term.kind is TermKind.SHAPE or not term.text[0].isalnum():
        return 8.0
    if term.kind is TermKind.PREFIX:
        return 1.1
    if " " in term.text:
        return 4.0
    return 1.0 if any(map(str.isalpha, term.text)) else 4.0
