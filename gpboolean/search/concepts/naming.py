"""Short, distinct names for concepts, from their own most central words."""

from collections.abc import Container, Sequence
from itertools import chain, count

import numpy as np

from gpboolean.rules.term import Term
from gpboolean.text.vectors.models import Vectors
from gpboolean.utils.arrays import Indices

_ALTERNATIVES = 3


def central_words(terms: Sequence[Term], similarities: Vectors, df: Indices) -> list[str]:
    """Return a concept's terms in the order that they would name it: short, like the rest, and much used."""
    centrality = (similarities + np.eye(len(terms))) @ np.sqrt(df)
    lengths = np.array([term.text.count(" ") for term in terms])
    return [terms[place].text for place in np.lexsort((-centrality * np.log1p(df), lengths))]


def distinct_name(words: Sequence[str], taken: Container[str | None]) -> str:
    """Return the first of the words that is not `taken` as a name, or else the first with a number."""
    names = chain(words[:_ALTERNATIVES], (f"{words[0]} {number}" for number in count(2)))
    return next(name for name in names if name not in taken)
