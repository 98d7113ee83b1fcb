"""What a query should pay for each kind of term."""

import numpy as np

from gpboolean.rules.term import Term, TermKind
from gpboolean.search.query.dataset import Vocabulary
from gpboolean.text.prefixes import SHORTEST_PREFIX
from gpboolean.text.vectorizer import TermVectorizer
from gpboolean.validation.splits import number

#: Just enough that a word wins where its prefix does no better.
_PREFIX = 1.1
#: There are many more phrases than words, so more of them fit by chance. Numbers seldom mean the same again.
_PHRASE = _NUMBER = 4.0
#: No search engine finds punctuation or a shape, so it must be worth the trouble.
_UNSEARCHABLE = 8.0


def describe_terms(vectorizer: TermVectorizer) -> Vocabulary:
    """The costs and families of a fitted vectoriser's terms."""
    costs = np.array([_cost(term) for term in vectorizer.terms_])
    families = number(term.text.partition(" ")[0][:SHORTEST_PREFIX] for term in vectorizer.terms_)
    return Vocabulary(costs, families, vectorizer.min_df)


def _cost(term: Term) -> float:
    if term.kind is TermKind.SHAPE or not term.text[0].isalnum():
        return _UNSEARCHABLE
    if term.kind is TermKind.PREFIX:
        return _PREFIX
    if " " in term.text:
        return _PHRASE
    return 1.0 if any(map(str.isalpha, term.text)) else _NUMBER
