"""`TermVectorizer`, the scikit-learn transformer from texts to a binary document-term matrix."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gpboolean.rules.term import Term
from gpboolean.text.analyzer import Analyzer
from gpboolean.text.frames import get_axes, set_axes, to_pandas
from gpboolean.text.identifiers import mask_identifiers
from gpboolean.text.languages import LANGUAGES
from gpboolean.text.matcher import TermMatcher
from gpboolean.text.token_table import Batch, Tokenised, TokenReader, in_batches
from gpboolean.text.tokenizers.base import TokenizerLike
from gpboolean.text.tokenizers.cleaning import PARAGRAPH
from gpboolean.text.vocabulary import TermFilter, Vocabulary
from gpboolean.utils.checks import as_texts, check_choice, check_integer
from gpboolean.utils.errors import NothingFoundError
from gpboolean.utils.progress import advance

MAX_PHRASE = 8


class TermVectorizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn texts into a sparse matrix with a 1 where a document has a term.

    Parameters
    ----------
    tokenizer : str or callable, default="default"
        ``"default"`` suits any script; ``"tweet"`` and ``"treebank"`` are NLTK's. A search engine's name reads text
        as that engine does. A function from a text to a list of strings, or an object with such a ``tokenize``
        method, gives the tokens as they are, with no cleaning or lower-casing.
    stem : str, optional
        The language of one of NLTK's Snowball stemmers. A stem is named by its commonest word.
    negation : bool, default=False
        Mark the words that follow a negation, with NLTK's `mark_negation`.
    max_phrase : int, default=1
        The most words in a phrase; 1 gives single words. Phrases do not span punctuation.
    prefixes : bool, default=False
        Add terms such as ``disappoint*``.
    inflections : str, optional
        A language's ISO code, such as "en". A word's forms are then one term, such as ``waste|wasted``.
    min_df : int, default=5
        Drop terms that fewer documents have.
    stop_words : a language, such as "german", or list of str, optional
        Words that may appear only in a phrase with other words. "english" may be in any letter case.
    banned : list of str, optional
        Terms that may not appear at all.

    Attributes
    ----------
    terms_ : list of Term
        The term of each column.
    analyzer_ : Analyzer
        How texts are read.
    forms_ : dict
        With a stemmer, the training words behind each stem.
    """

    inflections: str | None = None  # Older pickles lack it.

    def __init__(
        self,
        *,
        tokenizer: TokenizerLike = "default",
        stem: str | None = None,
        negation: bool = False,
        max_phrase: int = 1,
        prefixes: bool = False,
        inflections: str | None = None,
        min_df: int = 5,
        stop_words: str | Iterable[str] | None = None,
        banned: Iterable[str] | None = None,
    ) -> None:
        self.tokenizer = tokenizer
        self.stem = stem
        self.negation = negation
        self.max_phrase = max_phrase
        self.prefixes = prefixes
        self.inflections = inflections
        self.min_df = min_df
        self.stop_words = stop_words
        self.banned = banned

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        """Learn the vocabulary of the texts `X`."""
        self.fit_tokens(X)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> sparse.csr_matrix:
        """Learn the vocabulary of the texts `X` and return their document-term matrix, tokenising them once."""
        return self._output(self.fit_tokens(X)[0], X)

    def transform(self, X: Iterable[str]) -> sparse.csr_matrix:
        """Return the document-term matrix of the texts `X`."""
        check_is_fitted(self)
        matcher = TermMatcher(self.analyzer_, self.terms_)
        return self._output(to_matrix(matcher, matcher.batches(as_texts(X))), X)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose what `transform` returns, which is never dense.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            With "pandas", a DataFrame of sparse columns. Otherwise a SciPy matrix, since polars has nothing sparse.
            As with scikit-learn's own vectorizers, `sklearn.set_config` has no say.
        """
        if transform is not None:
            check_choice("transform", transform, ("default", "pandas", "polars"))
            self._sklearn_output_config = {"transform": transform}  # `clone` copies the attribute of this name.
        return self

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return each column's term, as a rule writes it."""
        check_is_fitted(self)
        return np.array([str(term) for term in self.terms_], dtype=object)

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each feature name."""
        return {name: column for column, name in enumerate(self.get_feature_names_out())}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    def _output(self, matrix: sparse.csr_matrix, texts: Iterable[str]) -> sparse.csr_matrix:
        """Label the matrix of the texts, and return it in the form that `set_output` chose."""
        set_axes(matrix, texts, self.terms_)
        if getattr(self, "_sklearn_output_config", None) == {"transform": "pandas"}:
            return to_pandas(matrix, get_axes(matrix).row_index, self.get_feature_names_out())
        return matrix

    def fit_tokens(self, X: Iterable[str]) -> tuple[sparse.csr_matrix, Tokenised]:
        """Do as `fit_transform`, and return the texts' tokens too."""
        check_integer("max_phrase", self.max_phrase, 1, MAX_PHRASE)
        check_integer("min_df", self.min_df, 1)
        if self.inflections is not None:
            check_choice("inflections", self.inflections, LANGUAGES)
        analyzer = Analyzer(self.tokenizer, self.stem, bool(self.negation))
        term_filter = TermFilter(analyzer, self.stop_words, self.banned)
        texts = as_texts(X)

        reader = TokenReader(analyzer)
        batches = list(_with_progress("Reading words", map(reader.read, in_batches(texts)), len(texts)))
        vocabulary = Vocabulary(reader, list(map(partial(_without_identifiers, reader), in_batches(texts), batches)))
        ngrams = vocabulary.ngrams(self.max_phrase, self.min_df)

        advance("Finding terms", 0, len(texts))
        inflected = vocabulary.inflected_words(self.inflections) if self.inflections else []
        forms = {(form.text,) for term in inflected for form in term.forms}
        ngrams = [ngram for ngram in ngrams if ngram not in forms]
        candidates = [analyzer.write_term(ngram) for ngram in ngrams] + inflected + vocabulary.shapes()
        if self.prefixes:
            candidates += vocabulary.prefixes(self.min_df)
        is_allowed = [term_filter.allows(term) for term in candidates]
        terms = list(compress(candidates, is_allowed))
        matcher = TermMatcher(analyzer, terms, reader=reader, term_tokens=list(compress(ngrams, is_allowed)))
        matrix = to_matrix(matcher, _with_progress("Finding terms", batches, len(texts)))

        # The document frequencies of shapes and prefixes are known only now.
        frequent = np.flatnonzero(matrix.getnnz(axis=0) >= self.min_df)
        if not len(frequent):
            raise NothingFoundError(
                f"No usable words: no term occurs in at least {self.min_df} of the {len(texts):,} documents. Check "
                "that `X` gives the texts, add documents, or lower the cut-off (`min_df`)."
            )
        self.analyzer_ = analyzer
        self.terms_: list[Term] = [terms[column] for column in frequent]
        self.forms_ = vocabulary.forms() if self.stem else {}
        return matrix if len(frequent) == len(terms) else matrix[:, frequent], Tokenised(reader.tokens, batches)


def to_matrix(matcher: TermMatcher, batches: Iterable[Batch]) -> sparse.csr_matrix:
    """Assemble the matcher's finds in all the batches into one binary CSR matrix."""
    indices = [np.zeros(0, dtype=np.int32)]
    row_lengths = [np.zeros(1, dtype=np.int64)]  # The leading zero of indptr.
    for batch in batches:
        rows, columns = matcher.nonzero(batch)
        indices.append(columns.astype(np.int32))
        row_lengths.append(np.bincount(rows, minlength=len(batch)))
    indptr = np.cumsum(np.concatenate(row_lengths))
    # Not a smaller type: sums of 8-bit cells overflow silently in SciPy.
    data = np.ones(indptr[-1], dtype=np.float32)
    return sparse.csr_matrix((data, np.concatenate(indices), indptr), shape=(len(indptr) - 1, matcher.n_terms))


def _without_identifiers(reader: TokenReader, texts: list[str], batch: Batch) -> Batch:
    """Return a batch in which the texts that hold identifiers are read again without them, and come last."""
    masked = [mask_identifiers(text, lambda identifier: f" {PARAGRAPH} ") for text in texts]
    is_same = np.array([own == text for own, text in zip(masked, texts, strict=True)])
    if is_same.all():
        return batch
    changed = reader.read(list(compress(masked, ~is_same)))
    token_ids = np.concatenate([batch.token_ids[is_same.repeat(batch.lengths)], changed.token_ids])
    return Batch(token_ids, np.concatenate([batch.lengths[is_same], changed.lengths]))


def _with_progress(stage: str, batches: Iterable[Batch], n_documents: int) -> Iterator[Batch]:
    n_done = 0
    for batch in batches:
        yield batch
        n_done += len(batch)
        advance(stage, n_done, n_documents)
