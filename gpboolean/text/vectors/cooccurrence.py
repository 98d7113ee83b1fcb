"""Word vectors learned from the texts: the SVD of the words' positive pointwise mutual information (PPMI).

The weighting follows Levy, Goldberg and Dagan (2015).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from gpboolean.rules.term import Term
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.token_table import Tokenised
from gpboolean.utils.progress import tracked

WINDOW = 3
#: Raising the contexts' counts to this power keeps rare ones from dominating.
CONTEXT_SMOOTHING = 0.75


def cooccurrence_vectors(
    words: Sequence[Term], texts: Tokenised, analyzer: Analyzer, dimensions: int
) -> NDArray[np.float32]:
    """Return a vector for each word, such that words with the same neighbours have similar ones."""
    counts = _count_pairs(words, texts, analyzer).tocoo()
    word_totals = np.bincount(counts.row, counts.data, len(words))
    context_shares = word_totals**CONTEXT_SMOOTHING
    context_shares /= max(context_shares.sum(), 1)
    counts.data = np.maximum(np.log(counts.data / (word_totals[counts.row] * context_shares[counts.col])), 0)
    ppmi = counts.tocsr().astype(np.float32)
    ppmi.eliminate_zeros()
    # The seed only starts an iteration, so it is not the user's: vectors belong to the texts.
    left, singular_values, _ = randomized_svd(normalize(ppmi), min(dimensions, len(words)), n_iter=2, random_state=0)
    return normalize(left * np.sqrt(singular_values))


def _count_pairs(words: Sequence[Term], texts: Tokenised, analyzer: Analyzer) -> sparse.csr_matrix:
    """Return words by words: how often they stand within `WINDOW` tokens, the nearer counting for more."""
    index_of = {analyzer.stem_of(form.text): index for index, word in enumerate(words) for form in word.forms}
    token_words = np.array([index_of.get(analyzer.stem_of(token), -1) for token in texts.tokens], np.int64)
    counts = sparse.csr_matrix((len(words), len(words)), dtype=np.float32)
    for batch in tracked("Learning word vectors", texts.batches, len(texts.batches)):
        ids = token_words[batch.token_ids]
        rows = batch.rows()
        for distance in range(1, WINDOW + 1):
            left = ids[:-distance]
            right = ids[distance:]
            is_pair = (left >= 0) & (right >= 0) & (rows[:-distance] == rows[distance:])
            weights = np.full(np.count_nonzero(is_pair), 1 / distance, np.float32)
            counts += sparse.csr_matrix((weights, (left[is_pair], right[is_pair])), counts.shape)
    return counts + counts.T
