"""Vectors for a vocabulary: words have their own, and phrases and prefixes take theirs from their words."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from gpboolean.rules.term import Term, TermKind
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.languages import ENGLISH
from gpboolean.text.prefixes import prefix_range
from gpboolean.text.shapes import is_phrase
from gpboolean.text.token_table import Tokenised
from gpboolean.text.vectors.cooccurrence import cooccurrence_vectors
from gpboolean.text.vectors.encoders import Encoder
from gpboolean.text.vectors.models import Vectors
from gpboolean.utils.arrays import Indices

#: Only this many words get a vector, the commonest. Each costs a run of the model, and the rest match little.
MAX_WORDS = 30_000
#: How far the principal axes are evened out, from 0 to 1. The first few mostly tell common words from rare ones.
WHITENING = 0.25

NO_WORD = -1

# Those of the vectors that the texts give: beside pretrained ones, and in place of them.
_USAGE_DIMENSIONS = 100
_CORPUS_DIMENSIONS = 300
_PRAISE = ["good", "best", "love", "happy", "beautiful", "success", "pleasant", "interesting"]
_BLAME = ["bad", "worst", "hate", "sad", "ugly", "failure", "unpleasant", "boring"]


class TermVectors:
    """Unit vectors for the terms of a corpus. Shapes have a vector of zeros, and so are like nothing else.

    Parameters
    ----------
    terms : list of Term
        The vocabulary.
    matrix : sparse matrix
        The `texts` by the terms.
    texts : Tokenised
    analyzer : Analyzer
    encoder : Encoder or None
        Without one, the vectors are learned from the texts.
    n_jobs : int, optional
    language : str, optional

    Attributes
    ----------
    columns : ndarray
        The terms that are words with a vector, in alphabetical order.
    words, idf : ndarray
        Those words' vectors and inverse document frequencies.
    polarity : ndarray
        How far each word lies towards praise or, below zero, towards blame. Without an encoder it is zero.
    parts : sparse matrix of shape (terms, words)
        How much each word says about a term. A phrase is mostly its rare words, and a prefix its common ones.
    main_words : ndarray
        For each term, the word that says most about it, or `NO_WORD`.
    """

    def __init__(
        self,
        terms: Sequence[Term],
        matrix: sparse.csr_matrix,
        texts: Tokenised,
        analyzer: Analyzer,
        encoder: Encoder | None,
        n_jobs: int | None = None,
        language: str = ENGLISH,
    ) -> None:
        df = matrix.getnnz(axis=0)
        commonest = [column for column in np.argsort(-df, kind="stable").tolist() if _is_word(terms[column])]
        self.columns = np.array(sorted(commonest[:MAX_WORDS], key=lambda column: terms[column].text), np.int64)
        self.idf = np.log((matrix.shape[0] + 1) / np.maximum(df[self.columns], 1)).astype(np.float32)
        words = [terms[column] for column in self.columns]
        self.parts = _parts(terms, words, analyzer, np.maximum(df[self.columns], 1), self.idf)
        self.is_pretrained = encoder is not None
        self.polarity = np.zeros(len(words), np.float32)
        self._corpus = words, texts, analyzer
        self._matrix = matrix
        self._usage: Vectors | None = None
        self._addends: Vectors | None = None
        if not words:
            self.words = self._usage = np.zeros((0, 1), np.float32)
            self.main_words = np.full(len(terms), NO_WORD)
            return
        self.main_words = np.where(self.parts.getnnz(axis=1), _row_argmax(self.parts), NO_WORD)
        if encoder is None:
            self.words = self.usage
            return
        meanings = encoder.encode_words([word.text for word in words] + _PRAISE + _BLAME, n_jobs, language)
        meanings, praise, blame = np.split(meanings, [len(words), len(words) + len(_PRAISE)])
        self.polarity = _polarity(meanings, praise.mean(axis=0) - blame.mean(axis=0))
        self.words = _standardise(meanings)

    @property
    def usage(self) -> Vectors:
        """The words' vectors as the texts alone give them."""
        if self._usage is None:
            dimensions = _USAGE_DIMENSIONS if self.is_pretrained else _CORPUS_DIMENSIONS
            self._usage = _standardise(cooccurrence_vectors(*self._corpus, dimensions))
        return self._usage

    @property
    def addends(self) -> Vectors:
        """What each word adds to a text's vector: its own times its IDF, on the principal axes of the texts' vectors.

        Their variances add up to 1.
        """
        if self._addends is None:
            weighted = self.words * self.idf[:, None]
            sums = self._matrix[:, self.columns] @ weighted
            sums -= sums.mean(axis=0)
            variances, axes = np.linalg.eigh(sums.T @ sums / len(sums))
            self._addends = weighted @ (axes / np.sqrt(max(variances.sum(), 1e-9))).astype(np.float32)
        return self._addends

    def of(self, columns: Indices, words: Vectors | None = None) -> Vectors:
        """Return those terms' vectors, from the `words` or else from other vectors of the words."""
        return _unit_rows(self.parts[columns] @ (self.words if words is None else words))


def _polarity(vectors: Vectors, axis: Vectors) -> Vectors:
    """Return the cosines with the axis, less their median."""
    cosines = vectors @ axis / np.maximum(np.linalg.norm(vectors, axis=1) * np.linalg.norm(axis), 1e-9)
    return (cosines - np.median(cosines)) / max(cosines.std(), 1e-9)


def _is_word(term: Term) -> bool:
    return term.kind is TermKind.WORDS and not is_phrase(term)


def _parts(
    terms: Sequence[Term], words: list[Term], analyzer: Analyzer, df: Indices, idf: Vectors
) -> sparse.csr_matrix:
    """Return terms by sorted `words`: the `idf` of a phrase's words, and the `df` of a prefix's."""
    # A person's "wasted" is the same word as the vocabulary's waste|wasted, which comes later here.
    by_size = sorted(enumerate(words), key=lambda pair: len(pair[1].inflections))
    index_of = {form.text: index for index, word in by_size for form in word.forms}
    spellings = [word.text for word in words]
    rows: list[int] = []
    indices: list[int] = []
    for row, term in enumerate(terms):
        own: Sequence[int] = ()
        if term.kind is TermKind.PREFIX:
            own = prefix_range(spellings, term.text)
        elif term.kind is TermKind.WORDS:
            tokens = term.text.split(" ") if term.text.isascii() else analyzer.term_tokens(term)
            own = [index_of[token] for token in tokens if token in index_of]
        rows += [row] * len(own)
        indices += own
    is_prefix = np.array([term.kind is TermKind.PREFIX for term in terms])
    shares = np.where(is_prefix[rows], df[indices], idf[indices])
    return sparse.csr_matrix((shares, (rows, indices)), (len(terms), len(words)), np.float32)


def _row_argmax(matrix: sparse.csr_matrix) -> Indices:
    """Return the column of each row's largest cell. SciPy's own loops over the rows in Python."""
    cells = matrix.tocoo()
    ascending = np.argsort(cells.data, kind="stable")
    best = np.zeros(matrix.shape[0], np.int64)
    best[cells.row[ascending]] = cells.col[ascending]
    return best


def _standardise(vectors: Vectors) -> Vectors:
    """Centre the vectors and partly whiten them, so that unrelated words have a cosine near zero in any model."""
    centred = _unit_rows(vectors - vectors.mean(axis=0))
    variances, axes = np.linalg.eigh(centred.T @ centred)
    # With few words most axes are empty, and must not be blown up.
    variances = np.maximum(variances, 0) + variances.mean() / 100 + 1e-9
    return _unit_rows(centred @ axes * variances ** (-WHITENING / 2))


def _unit_rows(vectors: Vectors) -> Vectors:
    """Normalise in place, since a copy of a vocabulary's vectors takes tens of megabytes."""
    return normalize(vectors, copy=False).astype(np.float32, copy=False) if len(vectors) else vectors
