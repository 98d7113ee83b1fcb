"""The rare-word cut-off and the term costs that the searches share."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import sqrt

import numpy as np

from gpboolean.rules.term import Term, TermKind
from gpboolean.text.shapes import is_phrase
from gpboolean.utils.arrays import Floats


@dataclass(frozen=True)
class TermSettings:
    """The constants of the cut-off and of the costs.

    A cost says how much more evidence a term needs than a plain word, which is the easiest to read and the least
    likely to fit by chance. It shrinks the term's weight in the teacher, and multiplies its complexity penalty.
    """

    #: Just enough that a word wins where its prefix does no better.
    prefix_cost: float = 1.1
    #: There are many more phrases than words, so more of them fit by chance.
    phrase_cost: float = 1.5
    #: A number seldom means the same again.
    number_cost: float = 1.5
    #: No search engine finds a punctuation mark, an emoji or a shape such as ``<url>``.
    symbol_cost: float = 2.5

    #: With fewer documents than this, a word in just one may be all there is to learn from.
    min_documents_for_cut_off: int = 20
    #: The cut-off is the square root of the size of the corpus, in units of this many characters.
    cut_off_characters: int = 300_000


SETTINGS = TermSettings()


def default_min_df(texts: list[str]) -> int:
    """Return the rare-word cut-off: 1 for a few short texts, 2 for a small corpus, 5 at 8 MB and 12 at 40 MB."""
    lowest = 1 if len(texts) < SETTINGS.min_documents_for_cut_off else 2
    characters = sum(map(len, texts))
    return max(lowest, round(sqrt(characters / SETTINGS.cut_off_characters)))


def term_costs(terms: Iterable[Term]) -> Floats:
    """Return each term's cost, where a plain word's is 1."""
    return np.fromiter(map(_cost, terms), float)


def _cost(term: Term) -> float:
    text = term.text
    if term.kind is TermKind.SHAPE or not text[0].isalnum():
        return SETTINGS.symbol_cost
    if term.kind is TermKind.PREFIX:
        return SETTINGS.prefix_cost
    if is_phrase(term):
        return SETTINGS.phrase_cost
    if not any(map(str.isalpha, text)):
        return SETTINGS.number_cost
    return 1.0
