"""Translating a model's rules into clauses over an engine's own tokens, or saying why that cannot be done."""

import unicodedata
from collections.abc import Mapping, Sequence
from itertools import chain, product
from math import prod

from gpboolean.export.clauses import Clause, Kind, Selection, any_of, normal_form
from gpboolean.export.targets import Engine, Inexpressible, get_engine
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term, TermKind
from gpboolean.text.analyzer import NEGATION_MARK, Analyzer, get_tokenizer
from gpboolean.text.shapes import is_unspaced
from gpboolean.utils.errors import InputError
from gpboolean.utils.printable import printable

_SIZE_REMEDY = "Learn smaller rules (`max_terms`)."
_PHRASE_REMEDY = 'In place of a prefix in a phrase, write out its forms, as in "forced swim" OR "forced swimming".'
_COMPLEMENT_REMEDY = (
    "For a rule that is true of an empty document, you can export its opposite, NOT (rule), from Python and select "
    "WHERE rowid NOT IN (SELECT rowid FROM documents WHERE documents MATCH ?)."
)


def expressible(rule: Rule, engine: str) -> bool:
    """Tell whether a rule, read with the engine's own tokeniser, can be exported to it."""
    translator = Translator(get_engine(engine), Analyzer(tokenizer=engine))
    try:
        translator.translate(rule)
    except Inexpressible:
        return False
    return True


class Translator:
    """Turns rules into selections that one engine can make.

    Parameters
    ----------
    engine : Engine
        Where the queries will run.
    analyzer : Analyzer
        How the model reads its terms.
    word_forms : mapping, optional
        With a stemmer, the words behind each stem.

    Attributes
    ----------
    same_tokenizer : bool
        Whether the model splits text into the same tokens as the engine.
    respelled : dict
        The words met so far that the engine reads as something else, such as ``don't`` as ``don t``.
    """

    def __init__(
        self, engine: Engine, analyzer: Analyzer, word_forms: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self.engine = engine
        self.analyzer = analyzer
        self._word_forms = word_forms or {}
        self._engine_tokenizer = get_tokenizer(engine.name)
        self.same_tokenizer = type(get_tokenizer(analyzer.tokenizer)) is type(self._engine_tokenizer)
        self.respelled: dict[str, str] = {}

    def translate(self, rule: Rule) -> Selection:
        """Return the selection that the rule makes; raise `Inexpressible` if the engine cannot make it."""
        engine = self.engine
        selection = normal_form(rule, {term: self._term_clause(term) for term in rule.terms})
        if selection.negated and not engine.matches_empty:
            cause = f"it is true of an empty document, and {engine.title} can only select by words that are there"
            raise Inexpressible(cause, _COMPLEMENT_REMEDY)
        # A negation at the root costs a level, and a clause that matches everything.
        negation_cost = 1 if selection.negated else 0
        self._check_size(selection.clause.size + negation_cost)
        depth = selection.clause.depth + negation_cost
        if depth > engine.max_depth:
            cause = f"it is too large: its query nests {depth} levels deep, and the limit is {engine.max_depth}"
            raise Inexpressible(cause, _SIZE_REMEDY)
        return selection

    def _check_size(self, size: int) -> None:
        if size > self.engine.max_terms:
            cause = f"it is too large: its query would have {size:,} terms, and the limit is {self.engine.max_terms:,}"
            raise Inexpressible(cause, _SIZE_REMEDY)

    def _term_clause(self, term: Term) -> Clause:
        if term.inflections:
            return any_of(map(self._term_clause, term.forms))
        words = self._model_tokens(term)
        is_prefix = term.kind is TermKind.PREFIX
        # The engine does not stem, so a phrase becomes every combination of its words' forms.
        spellings = [self._spellings(word, term) for word in (words[:-1] if is_prefix else words)]
        if is_prefix:
            spellings.append([self._prefix_tokens(words, term)])
        self._check_size(prod(map(len, spellings)))
        kind = Kind.PREFIX if is_prefix else Kind.WORDS
        return any_of(Clause(kind, tokens=tuple(chain(*combination))) for combination in product(*spellings))

    def _prefix_tokens(self, words: tuple[str, ...], term: Term) -> tuple[str, ...]:
        """Return the engine's one token for the prefix that ends a term's words."""
        title = self.engine.title
        tokens = self._engine_tokens(words[-1], term)
        if len(tokens) > 1:
            raise Inexpressible(f"the prefix {term} is several words to {title}")
        if len(words) > 1 and not self.engine.has_prefix_phrases:
            raise Inexpressible(
                f"{term} is a phrase that ends in a prefix, which {title}'s syntax lacks", _PHRASE_REMEDY
            )
        return tokens

    def _model_tokens(self, term: Term) -> tuple[str, ...]:
        """Return the term's tokens as the model reads them, refusing the kinds of term that no engine has."""
        title = self.engine.title
        if term.kind is TermKind.SHAPE:
            raise Inexpressible(f"{term} is a shape, and {title} can only search for words")
        if term.stars:
            raise Inexpressible(f"{term} has a star before its last word, which {title} cannot search for")
        if self.analyzer.negation:
            is_marked = NEGATION_MARK in term.text
            problem = "carries a negation mark" if is_marked else "counts only where no negation marks it"
            raise Inexpressible(f"{term} {problem}, and {title} does not mark negation")
        try:
            return self.analyzer.term_tokens(term)
        except InputError as error:
            raise self._punctuation_error(term) from error

    def _spellings(self, word: str, term: Term) -> list[tuple[str, ...]]:
        """Return the engine's tokens for each form of the word, without repeats."""
        forms = [word]
        if self.analyzer.stem:
            forms += self._word_forms.get(self.analyzer.stem_of(word), ())
        return list(dict.fromkeys(self._engine_tokens(form, term) for form in forms))

    def _engine_tokens(self, word: str, term: Term) -> tuple[str, ...]:
        """Return the engine's tokens for one of the model's."""
        if printable(word) != word:
            raise Inexpressible(f"{term} holds a control character, which no query should carry")
        if self.same_tokenizer:
            return (word,)
        tokens = tuple(self._engine_tokenizer(word))
        if not tokens or self._loses_characters(word, kept="".join(tokens)):
            raise self._punctuation_error(term)
        if self._is_fragment(word):
            raise Inexpressible(f"{term} is only a part of what {self.engine.title} reads as one word")
        if word not in tokens:
            self.respelled[word] = " ".join(tokens)
        return tokens

    def _loses_characters(self, word: str, kept: str) -> bool:
        """Tell whether the engine drops a character that matters. Inner punctuation and folded accents do not."""
        for index, character in enumerate(word):
            if character.isalnum() or character in kept:
                continue
            category = unicodedata.category(character)[0]
            is_inside = any(map(str.isalnum, word[:index])) and any(map(str.isalnum, word[index:]))
            is_inner_punctuation = category == "P" and is_inside
            is_folded_accent = category == "M" and len(self._engine_tokenizer(f"a{character}a")) == 1
            if not (is_inner_punctuation or is_folded_accent):
                return True
        return False

    def _is_fragment(self, word: str) -> bool:
        """Tell whether the model splits off this token where the engine would keep it inside a longer word."""
        if is_unspaced(word):
            doubled = word + word
            return len(self._engine_tokenizer(doubled)) < len(self.analyzer.tokens(doubled))
        return self.analyzer.tokenizer == "treebank" and word == "n't"

    def _punctuation_error(self, term: Term) -> Inexpressible:
        return Inexpressible(f"{term} holds punctuation or a symbol that {self.engine.title} does not index")
