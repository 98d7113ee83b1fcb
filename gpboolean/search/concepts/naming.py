"""Short, distinct names for concepts, from their own most central words."""

from collections.abc import Container

import numpy as np

from gpboolean.gp.inverted_index import Ids
from gpboolean.rules.term import Term, TermKind
from gpboolean.search.concepts.settings import SETTINGS
from gpboolean.text.vectors.terms import TermVectors
from gpboolean.utils.arrays import Floats, Indices


def central_words(
    columns: Indices, importance: Floats, terms: list[Term], vectors: TermVectors, families: Ids
) -> list[str]:
    """Return a concept's most central and important term, and those close to it, with one from each family."""
    unit_vectors = vectors.of(columns)
    centrality = np.maximum(unit_vectors @ (importance @ unit_vectors), 0)
    ranking = np.argsort(-(centrality**2) * np.sqrt(importance), kind="stable")
    is_close = unit_vectors[ranking] @ unit_vectors[ranking[0]] >= SETTINGS.name_similarity
    is_close[0] = True
    words: dict[int, str] = {}
    for column in columns[ranking[is_close]].tolist():
        term = terms[column]
        words.setdefault(families[column], str(term) if term.kind is TermKind.SHAPE else term.text)
    return list(words.values())


def distinct_name(words: list[str], taken: Container[str]) -> str:
    """Join the first of the words into a name that is not `taken`, with a number if they do not suffice."""
    for length in (SETTINGS.name_words, SETTINGS.name_words + 1):
        if (name := "/".join(words[:length])) not in taken:
            return name
    stem = "/".join(words[: SETTINGS.name_words])
    number = 2
    while (name := f"{stem} {number}") in taken:
        number += 1
    return name
