"""What a model's training texts were like, so that it is less sure of a text that is unlike them."""

from collections.abc import Iterable
from math import ceil

import numpy as np

from gpboolean.model.records import Scope
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import TermKind
from gpboolean.search.term_matrix import TermMatrix
from gpboolean.text.matcher import digest
from gpboolean.text.presence import Scanner
from gpboolean.utils.errors import NothingFoundError
from gpboolean.utils.progress import watch

#: A model is familiar with its rules' words, and with this many of the commonest that are in this many texts.
MAX_WORDS = 1000
MIN_DOCUMENTS = 5
#: Only this share of the training texts is less familiar than usual.
UNUSUAL_SHARE = 0.25

_SAMPLE_CHARACTERS = 1_000_000


def learn_scope(terms: TermMatrix, rules: Iterable[Rule]) -> Scope | None:
    """Return the scope of an evenly spaced sample of the texts, or None if they have no common word."""
    reading = terms.reading
    texts = terms.texts + reading.unlabelled
    texts = texts[:: max(ceil(sum(map(len, texts)) / _SAMPLE_CHARACTERS), 1)]
    vectorizer = reading.make_vectorizer()
    vectorizer.set_params(min_df=MIN_DOCUMENTS, max_phrase=1, prefixes=False, stop_words=None)
    with watch(None):
        try:
            df = vectorizer.fit_tokens(texts)[0].getnnz(axis=0)
        except NothingFoundError:
            return None
    commonest = [vectorizer.terms_[column] for column in np.argsort(-df, kind="stable")[:MAX_WORDS]]
    own = (form for rule in rules for term in rule.terms for form in term.forms)
    known = (term for term in (*commonest, *own) if term.kind is TermKind.WORDS)
    analyzer = reading.analyzer
    digests = tuple(sorted({digest(analyzer.stem_of(token)) for term in known for token in analyzer.term_tokens(term)}))
    familiarity = Scanner(analyzer, (), digests).scan(texts).familiarity
    return None if familiarity is None else Scope(digests, float(np.quantile(familiarity, UNUSUAL_SHARE)))
