"""A model's way of reading text: its tokeniser, stemmer and negation marking."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

from gpboolean.rules.term import Term, TermKind
from gpboolean.text.shapes import is_unspaced, shape_of
from gpboolean.text.tokenizers.base import get_tokenizer
from gpboolean.utils.errors import InputError, unknown

NEGATED = "_NEG"


@dataclass(frozen=True)
class Analyzer:
    """The settings that decide when a document has a term.

    A *token* is a word as the document has it, cleaned and in lower case. Its *stem* is what terms are compared by;
    without a stemmer the two are the same.

    Parameters
    ----------
    tokenizer : str
        A name in `gpboolean.text.tokenizers.base.TOKENIZERS`.
    stem : str or None
        The language of a Snowball stemmer.
    negation : bool
        Whether words between a negation and the next punctuation are marked, as in ``good_NEG``.
    """

    tokenizer: str = "default"
    stem: str | None = None
    negation: bool = False

    def __post_init__(self) -> None:
        get_tokenizer(self.tokenizer)
        if self.stem is not None:
            _stemmer(self.stem)

    def tokens(self, text: str) -> list[str]:
        """The tokens of a text."""
        tokens = get_tokenizer(self.tokenizer)(text)
        if not self.negation:
            return tokens
        from nltk.sentiment.util import mark_negation

        pairs = zip(tokens, mark_negation(list(tokens), shallow=True), strict=True)
        return [mark if token[:1].isalpha() and shape_of(token) is None else token for token, mark in pairs]

    def spaced(self, text: str) -> str:
        """The text in a form where ASCII white space parts runs whose tokens do not depend on their neighbours."""
        return " ".join(self.tokens(text)) if self.negation else get_tokenizer(self.tokenizer).prepare(text)

    def run_tokens(self, run: str) -> Sequence[str]:
        """The tokens of one run of a `spaced` text."""
        return (run,) if self.negation else get_tokenizer(self.tokenizer).cut(run)

    def stem_of(self, token: str) -> str:
        """What a token is compared by."""
        if self.stem is None:
            return token
        word = token.removesuffix(NEGATED)
        return (_stemmer(self.stem)(word) or word) + token[len(word) :]

    def term_tokens(self, term: Term) -> tuple[str, ...]:
        """The tokens that a word, phrase or prefix spells; an error if it can match nothing."""
        tokenizer = get_tokenizer(self.tokenizer)
        tokens: list[str] = []
        for piece in term.text.split() if self.negation else [term.text]:
            word = piece.removesuffix(NEGATED) if self.negation else piece
            tokens += [token + piece[len(word) :] for token in tokenizer(word)]
        if not tokens or not all(tokens):
            raise InputError(f"The term {term} holds nothing that the {self.tokenizer!r} tokenizer keeps. Remove it.")
        if term.kind is TermKind.PREFIX and len(tokens) > 1:
            raise InputError(f"The prefix {term} is several words; only a single word can end in a star.")
        return tuple(tokens)

    def write_term(self, tokens: Sequence[str]) -> Term:
        """The word or phrase that spells these tokens, with no spaces where the script has none."""
        text = tokens[0]
        for before, token in pairwise(tokens):
            text += token if self._may_touch(before, token) else " " + token
        return Term(text)

    def _may_touch(self, before: str, token: str) -> bool:
        if not (is_unspaced(before) and is_unspaced(token)) or before.endswith(NEGATED):
            return False
        return self.tokenizer == "default" or get_tokenizer(self.tokenizer)(before + token) == [before, token]


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    from nltk.stem.snowball import SnowballStemmer

    if language not in SnowballStemmer.languages:
        raise unknown("stemmer language", language, SnowballStemmer.languages)
    return lru_cache(maxsize=1 << 17)(SnowballStemmer(language).stem)
