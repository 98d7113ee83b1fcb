"""Stop words and banned terms."""

from collections.abc import Iterable

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term, TermKind
from gpboolean.text.analyzer import NEGATED, Analyzer
from gpboolean.text.shapes import shape_of
from gpboolean.utils.errors import InputError

# scikit-learn's list has nouns, verbs and adjectives too, and any of them can be what a class is about.
_CONTENT_WORDS = """amount back bill bottom call cry describe detail due empty fill find fire first found front full get
    give go interest keep last made mill move name next part put see serious show side sincere system take thick thin
    top well whole"""
ENGLISH = ENGLISH_STOP_WORDS.difference(_CONTENT_WORDS.split())


class Exclusions:
    """Decides which terms are kept from the search.

    A stop word may not stand alone, nor in a phrase of stop words alone. A banned term may not appear at all: not
    in a phrase, and not under a prefix.
    """

    def __init__(
        self, analyzer: Analyzer, stop_words: str | Iterable[str] | None, banned: Iterable[str] | None
    ) -> None:
        if isinstance(stop_words, str) and stop_words != "english":
            raise InputError(f"stop_words must be 'english' or a list of words, not {stop_words!r}.")
        if isinstance(banned, str):
            raise InputError(f"banned must be a list of terms. Write [{banned!r}].")
        self._analyzer = analyzer
        words = ENGLISH if isinstance(stop_words, str) else () if stop_words is None else stop_words
        self._stop = {self._stem(token) for word in words for token in analyzer.tokens(word)}
        terms = [term for text in (() if banned is None else banned) for term in _banned_terms(text)]
        self._shapes = {term for term in terms if term.kind is TermKind.SHAPE}
        self._prefixes = tuple(analyzer.term_tokens(term)[0] for term in terms if term.kind is TermKind.PREFIX)
        spelled = [analyzer.term_tokens(term) for term in terms if term.kind is TermKind.WORDS]
        self._words = [tokens[0] for tokens in spelled if len(tokens) == 1]
        self._phrases = {tuple(map(self._stem, tokens)) for tokens in spelled}
        self._any = bool(self._stop or terms)

    def allows(self, term: Term) -> bool:
        """Whether the search may use the term."""
        if not self._any:
            return True
        if term.kind is TermKind.SHAPE:
            return term not in self._shapes
        tokens = self._analyzer.term_tokens(term)
        stems = tuple(map(self._stem, tokens))
        if self._stop.issuperset(stems) or any(token.startswith(self._prefixes) for token in tokens):
            return False
        if term.kind is TermKind.PREFIX and any(w.startswith(tokens[0]) for w in (*self._words, *self._prefixes)):
            return False
        if self._shapes and any(Term(shape_of(token) or "", TermKind.SHAPE) in self._shapes for token in tokens):
            return False
        runs = (stems[start:end] for end in range(len(stems) + 1) for start in range(end))
        return self._phrases.isdisjoint(runs)

    def _stem(self, token: str) -> str:
        return self._analyzer.stem_of(token.removesuffix(NEGATED))


def _banned_terms(text: str) -> tuple[Term, ...]:
    """The terms of a rule, or unquoted words as one phrase. A mistyped shape or prefix must not pass as a word."""
    try:
        return Rule.parse(text).terms
    except InputError:
        if not isinstance(text, str) or set(text) & set("<*"):
            raise
        return (Term(text),)
