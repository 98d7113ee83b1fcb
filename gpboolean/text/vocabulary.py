"""The candidate terms of a corpus: its frequent n-grams, its prefixes and shapes, less stop words and banned terms."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from gpboolean.rules.rule import Rule
from gpboolean.rules.term import SHAPES, Term, TermKind
from gpboolean.text.analyzer import NEGATION_MARK, Analyzer, get_tokenizer
from gpboolean.text.languages import inflections, stop_list
from gpboolean.text.prefixes import word_stems
from gpboolean.text.token_table import BATCH_DOCUMENTS, Batch, Ids, TokenReader, sorted_unique
from gpboolean.text.tokenizers.cleaning import PARAGRAPH
from gpboolean.text.trie import NO_WORD, NgramTrie
from gpboolean.utils.arrays import Indices
from gpboolean.utils.errors import InputError
from gpboolean.utils.printable import printable
from gpboolean.utils.progress import tracked

MAX_TOKEN_LENGTH = 60

_MAX_PENDING_BATCHES = 32

Ngram = tuple[str, ...]


def _is_word(token: str) -> bool:
    return token[:1].isalpha() and token.replace("'", "").isalpha()


class Vocabulary:
    """Counts a tokenised corpus, and offers terms from it.

    Tokens with the same stem are one *word*, which is written as the commonest of them.

    Parameters
    ----------
    reader : TokenReader
        The reader that tokenised the corpus.
    batches : sequence of Batch
        The corpus.
    """

    def __init__(self, reader: TokenReader, batches: Sequence[Batch]) -> None:
        self._analyzer = reader.analyzer
        self._tokenizer = get_tokenizer(reader.analyzer.tokenizer)
        self._tokens = reader.tokens
        self._batches = batches
        self._token_counts = np.zeros(len(self._tokens), dtype=np.int64)
        for batch in batches:
            counts = np.bincount(batch.token_ids)
            self._token_counts[: len(counts)] += counts

        self._words = [""]
        self._token_word_ids = np.zeros(len(self._tokens), dtype=np.int32)
        stem_word_ids = {"": NO_WORD}
        commonest_first = np.argsort(-self._token_counts, kind="stable")
        for token_id in commonest_first.tolist():
            token = self._tokens[token_id]
            word_id = stem_word_ids.setdefault(self._analyzer.stem_of(token), len(self._words))
            if word_id == len(self._words):
                self._words.append(token)
            self._token_word_ids[token_id] = word_id

    def ngrams(self, max_length: int, min_df: int) -> list[Ngram]:
        """Return the words and phrases that at least `min_df` documents have, by length and then alphabetically.

        As in the Apriori algorithm, each pass over the corpus counts only extensions of the last pass's n-grams.
        """
        frequent_words = _frequent(self._word_keys(), min_df).tolist()
        word_ids = [word_id for word_id in frequent_words if self._may_be_term(self._words[word_id])]
        ngrams: list[Ngram] = sorted((self._words[word_id],) for word_id in word_ids)

        # Rare words and punctuation end a phrase.
        phrase_words = np.array([word_id for word_id in word_ids if self._words[word_id][0].isalnum()], dtype=np.int32)
        token_word_ids = np.where(np.isin(self._token_word_ids, phrase_words), self._token_word_ids, NO_WORD)
        trie = NgramTrie(len(self._words), first_words=phrase_words)
        node_ngrams: list[Ngram] = [(word,) for word in self._words]
        for length in range(2, max_length + 1):
            keys = _frequent(self._extension_keys(trie, token_word_ids, length), min_df)
            if not len(keys):
                break
            trie.add_level(keys)
            parents, last_words = trie.split_keys(keys)
            edges = zip(parents.tolist(), last_words.tolist(), strict=True)
            node_ngrams = [(*node_ngrams[parent], self._words[word_id]) for parent, word_id in edges]
            ngrams += sorted(node_ngrams)
        return ngrams

    def prefixes(self, min_df: int) -> list[Term]:
        """Return the prefix terms that read as word stems."""
        counted = zip(self._tokens, self._token_counts.tolist(), strict=True)
        stems = word_stems({token: count for token, count in counted if count and token.isalpha()}, min_count=min_df)
        usable = [stem for stem in stems if len(stem) <= MAX_TOKEN_LENGTH and self._round_trips(stem)]
        return [Term(stem, TermKind.PREFIX) for stem in usable]

    def inflected_words(self, language: str) -> list[Term]:
        """Return the words that have several forms here, each under its commonest."""
        counts = np.bincount(self._token_word_ids, self._token_counts)
        words = (word for word, count in zip(self._words, counts.tolist(), strict=True) if count and _is_word(word))
        groups = inflections(filter(self._round_trips, words), language)
        return [Term(first, inflections=tuple(sorted(others))) for first, *others in sorted(groups)]

    def shapes(self) -> list[Term]:
        """Return the shape terms, if the tokeniser offers them."""
        if not self._tokenizer.has_shapes:
            return []
        return [Term(shape, TermKind.SHAPE) for shape in SHAPES]

    def forms(self) -> dict[str, list[str]]:
        """Return the tokens of each stem."""
        forms: dict[str, list[str]] = {}
        for token in sorted(filter(None, compress(self._tokens, self._token_counts))):
            forms.setdefault(self._analyzer.stem_of(token), []).append(token)
        return forms

    def _word_keys(self) -> Iterator[Indices]:
        """Yield each batch's word ids, once for each document that has them."""
        for batch in tracked("Counting words", self._batches, len(self._batches)):
            yield _once_per_document(self._token_word_ids.take(batch.token_ids), batch.rows())

    def _extension_keys(self, trie: NgramTrie, token_word_ids: Ids, length: int) -> Iterator[Indices]:
        """Yield each batch's candidates for the trie's next level, once for each document that has them."""
        for batch in tracked(f"Counting phrases of {length} words", self._batches, len(self._batches)):
            starts, keys = trie.extensions(token_word_ids.take(batch.token_ids))
            yield _once_per_document(keys, batch.rows()[starts])

    def _may_be_term(self, token: str) -> bool:
        # Addresses and long numbers count only by their shape, which also keeps them out of saved models.
        is_word_or_number = token != PARAGRAPH and self._tokenizer.shape_of(token) in (None, "number")
        return 0 < len(token) <= MAX_TOKEN_LENGTH and is_word_or_number and self._round_trips(token)

    def _round_trips(self, token: str) -> bool:
        """Tell whether the token, written as a term, is read as that token again."""
        if self._tokenizer.is_idempotent:
            return True
        if printable(token) != token:  # No query could spell it without steering the terminal that shows it.
            return False
        try:
            return self._analyzer.term_tokens(Term(token)) == (token,)
        except InputError:
            return False


def _once_per_document(keys: NDArray, rows: Ids) -> Indices:
    """Drop the repeats of a key within a document, so that counting what remains gives document frequencies."""
    pairs = keys.astype(np.int64) * BATCH_DOCUMENTS + rows
    return sorted_unique(pairs) // BATCH_DOCUMENTS


def _frequent(batch_keys: Iterable[Indices], min_count: int) -> Indices:
    """Return the sorted keys that occur at least `min_count` times in all the batches."""
    pending = [np.zeros(0, dtype=np.int64)]
    for keys in batch_keys:
        pending.append(keys)
        if len(pending) > _MAX_PENDING_BATCHES:
            # Copies of a key beyond the first `min_count` decide nothing, and dropping them saves memory.
            merged = np.sort(np.concatenate(pending))
            is_needed = np.ones(len(merged), dtype=bool)
            is_needed[min_count:] = merged[min_count:] != merged[:-min_count]
            pending = [merged[is_needed]]
    keys, counts = np.unique(np.concatenate(pending), return_counts=True)
    return keys[counts >= min_count]


class TermFilter:
    """Decides which terms a search may use.

    Parameters
    ----------
    analyzer : Analyzer
        How terms are read.
    stop_words : str, iterable of str or None
        Words that may not stand alone, nor in a phrase of stop words alone.
    banned : iterable of str or None
        Terms that may not appear at all: not in a phrase, and not under a prefix.
    """

    def __init__(
        self, analyzer: Analyzer, stop_words: str | Iterable[str] | None, banned: Iterable[str] | None
    ) -> None:
        self._analyzer = analyzer
        self._tokenizer = get_tokenizer(analyzer.tokenizer)
        tokenize = self._tokenizer.tokenize_term
        self._stop_stems = {self._stem(token) for word in _stop_list(stop_words) for token in tokenize(word)}
        banned_terms = _parse_banned(banned)
        self._allows_all = not self._stop_stems and not banned_terms

        self._banned_shapes: set[str] = set()
        self._banned_ngrams: set[Ngram] = set()
        self._banned_words: list[str] = []
        # Each prefix, after the stems of any words that come before it in its phrase.
        self._banned_prefixes: list[tuple[Ngram, str]] = []
        for term in (form for whole in banned_terms for form in whole.forms):
            if term.kind is TermKind.SHAPE:
                self._banned_shapes.add(term.text)
                continue
            tokens = tuple(map(analyzer.fold, analyzer.term_tokens(term)))
            if term.kind is TermKind.PREFIX:
                self._banned_prefixes.append((tuple(map(self._stem, tokens[:-1])), tokens[-1]))
            else:
                self._banned_ngrams.add(tuple(map(self._stem, tokens)))
            if len(tokens) == 1:
                self._banned_words.append(tokens[0])

    def allows(self, term: Term) -> bool:
        """Tell whether the search may use the term."""
        if self._allows_all:
            return True
        if term.inflections:
            return all(map(self.allows, term.forms))
        if term.kind is TermKind.SHAPE:
            return term.text not in self._banned_shapes
        tokens = tuple(map(self._analyzer.fold, self._analyzer.term_tokens(term)))
        stems = tuple(map(self._stem, tokens))
        if self._stop_stems.issuperset(stems):
            return False
        for words, prefix in self._banned_prefixes:
            for end in range(len(words), len(tokens)):
                if tokens[end].startswith(prefix) and stems[end - len(words) : end] == words:
                    return False
        if term.kind is TermKind.PREFIX and any(word.startswith(tokens[0]) for word in self._banned_words):
            return False
        if self._banned_shapes and not self._banned_shapes.isdisjoint(map(self._tokenizer.shape_of, tokens)):
            return False
        inner_ngrams = (stems[start:end] for end in range(len(stems) + 1) for start in range(end))
        return self._banned_ngrams.isdisjoint(inner_ngrams)

    def _stem(self, token: str) -> str:
        return self._analyzer.stem_of(token.removesuffix(NEGATION_MARK))


def _stop_list(stop_words: str | Iterable[str] | None) -> Iterable[str]:
    if stop_words is None:
        return ()
    return stop_list(stop_words) if isinstance(stop_words, str) else stop_words


def _parse_banned(banned: Iterable[str] | None) -> list[Term]:
    """Read each entry as a rule, all of whose terms are banned, or else as one phrase without its quotes."""
    if banned is None:
        return []
    if isinstance(banned, str):
        raise InputError(f"`banned` must be a list of terms. Write [{banned!r}].")
    terms: list[Term] = []
    for text in banned:
        try:
            terms += Rule.parse(text).terms
        except InputError:
            # A mistyped shape or prefix must not pass as a phrase.
            if not isinstance(text, str) or "<" in text or "*" in text:
                raise
            terms.append(Term(text))
    return terms
