"""A model's way of reading text: its tokeniser, stemmer and negation marking.

NLTK is imported only by the analysers that use it, because it loads SciPy and scikit-learn, which takes seconds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import import_module
from itertools import pairwise

import regex

from gpboolean.rules.term import Term, TermKind
from gpboolean.text.shapes import is_unspaced, shape_of
from gpboolean.text.tokenizers.base import TOKENIZERS, Tokenizer, TokenizerLike
from gpboolean.text.tokenizers.cleaning import PARAGRAPH
from gpboolean.text.tokenizers.custom import CustomTokenizer
from gpboolean.utils.errors import InputError, unknown

NEGATION_MARK = "_NEG"

_MAX_CACHED_STEMS = 1 << 17
_CLAUSE_END = regex.compile(rf"[\p{{Terminal_Punctuation}}\p{{Pd}}\p{{Ps}}\p{{Pe}}{PARAGRAPH}]+")


@dataclass(frozen=True)
class Analyzer:
    """The settings that decide when a document has a term.

    A *token* is a word as the document has it, cleaned and in lower case. Its *stem* is what terms are compared by;
    without a stemmer it is the token with its case folded, so that a term keeps its ß and still matches SS.

    Parameters
    ----------
    tokenizer : str or callable
        A name in `gpboolean.text.tokenizers.base.TOKENIZERS`, or the user's own tokeniser.
    stem : str or None
        The language of a Snowball stemmer.
    negation : bool
        Whether words between a negation and the next punctuation are marked, as in ``good_NEG``.
    """

    tokenizer: TokenizerLike = "default"
    stem: str | None = None
    negation: bool = False

    def __post_init__(self) -> None:
        # An unknown name is refused now, and not at the first text.
        tokenizer = get_tokenizer(self.tokenizer)
        if self.is_custom:
            object.__setattr__(self, "tokenizer", tokenizer)
        if self.stem is not None:
            _get_stemmer(self.stem)

    @property
    def is_custom(self) -> bool:
        """Whether the tokeniser is the user's own."""
        return not isinstance(self.tokenizer, str)

    def tokens(self, text: str) -> list[str]:
        """Return the tokens of a text."""
        tokens = get_tokenizer(self.tokenizer)(text)
        return _mark_negation(tokens) if self.negation else tokens

    def prepare(self, text: str) -> str:
        """Do the work that needs the whole text.

        Split at ASCII white space, the result gives *chunks*. Their `chunk_tokens`, in order, are the text's `tokens`.
        """
        if self.negation:
            return " ".join(self.tokens(text))
        return get_tokenizer(self.tokenizer).prepare(text)

    def chunk_tokens(self, chunk: str) -> Sequence[str]:
        """Return the tokens of one chunk of a prepared text. They do not depend on its neighbours."""
        if self.negation:
            return (chunk,)
        return get_tokenizer(self.tokenizer).tokenize_prepared(chunk)

    def fold(self, token: str) -> str:
        """Return the spelling by which a token is compared, with its negation mark if it has one."""
        if token.isascii():
            return token
        word, mark = _split_mark(token)
        return get_tokenizer(self.tokenizer).fold(word) + mark

    def stem_of(self, token: str) -> str:
        """Return the token's stem, with its negation mark if it has one."""
        token = self.fold(token)
        if self.stem is None:
            return token
        word, mark = _split_mark(token)
        stem = _get_stemmer(self.stem)(word) or word
        return stem + mark

    def term_tokens(self, term: Term) -> tuple[str, ...]:
        """Return the tokens of a word, phrase or prefix; raise an `InputError` if it could match nothing."""
        tokenizer = get_tokenizer(self.tokenizer)
        if self.negation:
            words = map(_split_mark, term.text.split())
            tokens = [token + mark for word, mark in words for token in tokenizer.tokenize_term(word)]
        else:
            tokens = tokenizer.tokenize_term(term.text)
        if not tokens or not all(tokens):
            raise InputError(f"The term {term} holds nothing that the {self.tokenizer!r} tokenizer keeps. Remove it.")
        if term.kind is TermKind.PREFIX:
            # The parts that follow an unfinished compound would not follow the finished one.
            for end in range(1, len(tokens)):
                if tokenizer.count_parts(tokens, end - 1) == len(tokens) - end:
                    return tuple(tokens[:end])
        return tuple(tokens)

    def prefix_places(self, term: Term) -> list[int]:
        """Return which of the `term_tokens` stand for any word that starts with them."""
        words = term.text.split(" ")
        starts = (Term(" ".join(words[: index + 1])) for index in term.stars)
        places = [len(self.term_tokens(start)) - 1 for start in starts]
        return [*places, len(self.term_tokens(term)) - 1] if term.kind is TermKind.PREFIX else places

    def write_term(self, tokens: Sequence[str]) -> Term:
        """Return the word or phrase that has these tokens, with no spaces where the script has none."""
        text = tokens[0]
        for previous, token in pairwise(tokens):
            if self._needs_space(previous, token):
                text += " "
            text += token
        return Term(text)

    def _needs_space(self, previous: str, token: str) -> bool:
        if not (is_unspaced(previous) and is_unspaced(token)) or previous.endswith(NEGATION_MARK):
            return True
        if self.tokenizer == "default":
            return False
        return get_tokenizer(self.tokenizer).tokenize_term(previous + token) != [previous, token]


def get_tokenizer(tokenizer: TokenizerLike) -> Tokenizer:
    """Return the tokeniser that a name or a function stands for."""
    if isinstance(tokenizer, str):
        return _import_tokenizer(tokenizer)
    return tokenizer if isinstance(tokenizer, CustomTokenizer) else CustomTokenizer(tokenizer)


@cache
def _import_tokenizer(name: str) -> Tokenizer:
    if name not in TOKENIZERS:
        raise unknown("tokenizer", name, TOKENIZERS)
    module_name, class_name = TOKENIZERS[name].split(".")
    module = import_module(f"gpboolean.text.tokenizers.{module_name}")
    return getattr(module, class_name)()


@cache
def _get_stemmer(language: str) -> Callable[[str], str]:
    from nltk.stem.snowball import SnowballStemmer

    if language not in SnowballStemmer.languages:
        raise unknown("stemmer language", language, SnowballStemmer.languages)
    return lru_cache(maxsize=_MAX_CACHED_STEMS)(SnowballStemmer(language).stem)


def _mark_negation(tokens: list[str]) -> list[str]:
    """Mark the words in a negation's scope. NLTK would mark symbols, numbers and addresses too."""
    from nltk.sentiment.util import mark_negation

    stand_ins = list(map(_stand_in, tokens))
    marked_tokens = mark_negation(list(stand_ins), shallow=True)
    return [
        token + NEGATION_MARK if marked != stand_in and token[:1].isalpha() and shape_of(token) is None else token
        for token, stand_in, marked in zip(tokens, stand_ins, marked_tokens, strict=True)
    ]


def _stand_in(token: str) -> str:
    """Return a token that NLTK treats as we would this one: it knows no "cannot", and few ends of a clause."""
    if token.isalpha():
        return "not" if token in ("cannot", "wasnt", "werent") else token
    return "." if _CLAUSE_END.fullmatch(token) else token


def _split_mark(token: str) -> tuple[str, str]:
    """Split a token into its word and its negation mark, which may be empty."""
    word = token.removesuffix(NEGATION_MARK)
    return word, token[len(word) :]
