"""Short, distinct names for concepts, from their own most central words."""

from collections.abc import Container

import numpy as np

from gpboolean.gp.inverted_index import Ids
from gpboolean.rules.term import Term, TermKind
from gpboolean.text.vectors.terms import NO_WORD, TermVectors
from gpboolean.utils.arrays import Floats, Indices

#: A name has this many words if the concept has more, and further ones only to tell it from an earlier concept.
NAME_WORDS = 2


def central_words(
    columns: Indices, importance: Floats, terms: list[Term], vectors: TermVectors, families: Ids
) -> list[str]:
    """Return a word or phrase for each family of a concept's terms: first those that are central and matter most."""
    unit_vectors = vectors.of(columns)
    centrality = np.maximum(unit_vectors @ (importance @ unit_vectors), 0)
    ranking = columns[np.argsort(-(centrality**2) * np.sqrt(importance), kind="stable")]
    words: dict[int, str] = {}
    for column in ranking.tolist():
        term = terms[column]
        if term.kind is TermKind.PREFIX and vectors.main_words[column] != NO_WORD:
            term = terms[vectors.columns[vectors.main_words[column]]]
        words.setdefault(families[column], term.text if term.kind is TermKind.WORDS else str(term))
    return list(words.values())


def distinct_name(words: list[str], taken: Container[str]) -> str:
    """Join the first of the words into a name that is not `taken`, with a number if they do not suffice."""
    for length in (NAME_WORDS, NAME_WORDS + 1):
        if (name := "/".join(words[:length])) not in taken:
            return name
    number = 2
    while (name := f"{'/'.join(words[:NAME_WORDS])} {number}") in taken:
        number += 1
    return name
