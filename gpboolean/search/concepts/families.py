"""Terms that count the same word: ``waste``, ``wasted``, ``wast*`` and ``"waste of"`` are one family."""

import numpy as np
from scipy import sparse

from gpboolean.gp.inverted_index import Ids
from gpboolean.rules.term import Term, TermKind
from gpboolean.text.vectors.terms import NO_WORD, TermVectors
from gpboolean.utils.arrays import Floats, Indices


def find_families(terms: list[Term], vectors: TermVectors) -> Ids:
    """Return each term's family, as the column of its main word or of that word's shortest prefix."""
    heads = vectors.columns.copy()
    indptr = vectors.parts.indptr
    prefixes = [column for column, term in enumerate(terms) if term.kind is TermKind.PREFIX]
    for column in sorted(prefixes, key=lambda column: -len(terms[column].text)):
        heads[vectors.parts.indices[indptr[column] : indptr[column + 1]]] = column
    families = np.arange(len(terms), dtype=np.int32)
    has_word = vectors.main_words != NO_WORD
    families[has_word] = heads[vectors.main_words[has_word]]
    return families


def family_weights(matrix: sparse.csr_matrix, families: Ids, weights: Floats) -> Floats:
    """Return what each term's family adds to the scores, on average over the documents that have the term.

    A linear model spreads a word's weight over its family, and a concept holds only one of them.
    """
    cells = matrix.tocoo()
    _, occurrences = np.unique(cells.row.astype(np.int64) * matrix.shape[1] + families[cells.col], return_inverse=True)
    terms_of = sparse.csr_matrix((cells.data, (occurrences, cells.col)), (len(occurrences), matrix.shape[1]))
    together = terms_of.T @ terms_of
    return together @ weights / np.maximum(together.diagonal(), 1)[:, None]


def overlaps(columns: Indices, vectors: TermVectors) -> sparse.csr_matrix:
    """Return those terms by themselves: whether they are the same, or one has the other's main word."""
    main_words = vectors.main_words[columns]
    rows = np.flatnonzero(main_words != NO_WORD)
    parts = vectors.parts[columns]
    shared = sparse.csr_matrix((np.ones(len(rows)), (rows, main_words[rows])), parts.shape) @ parts.T
    return (shared + shared.T + sparse.eye(len(columns), format="csr")) > 0
