"""A model's rules in an engine's tokens, or the reason why the engine cannot express them."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod

from gpboolean.export.clauses import Clause, Kind, Selection, any_of, arrange
from gpboolean.export.engines import Engine, Inexpressible, get_engine
from gpboolean.rules.rule import Rule
from gpboolean.rules.term import Term, TermKind
from gpboolean.text.analyzer import NEGATION_MARK, Analyzer, get_tokenizer
from gpboolean.text.shapes import is_unspaced
from gpboolean.text.tokenizers.base import Tokenizer
from gpboolean.utils.errors import InputError
from gpboolean.utils.printable import printable

_SMALLER = "Learn smaller rules (--max-terms)."
_COMPLEMENT = (
    "For a rule that is true of an empty document, you can export its opposite, NOT (rule), from Python and select "
    "WHERE rowid NOT IN (SELECT rowid FROM documents WHERE documents MATCH ?)."
)


@dataclass
class Translator:
    """Turns rules into selections that one engine can make.

    Parameters
    ----------
    engine : Engine
        Where the queries will run.
    analyzer : Analyzer
        How the model reads its terms.
    word_forms : mapping
        With a stemmer, the words behind each stem.

    Attributes
    ----------
    respelled : dict
        The words met so far that the engine reads as something else, such as ``don't`` as ``don t``.
    """

    engine: Engine
    analyzer: Analyzer
    word_forms: Mapping[str, Sequence[str]] = field(default_factory=dict)
    respelled: dict[str, str] = field(default_factory=dict, init=False)

    @property
    def reads_alike(self) -> bool:
        """Whether the model cuts text into the same tokens as the engine."""
        return type(get_tokenizer(self.analyzer.tokenizer)) is type(self._tokenizer)

    @property
    def _tokenizer(self) -> Tokenizer:
        return get_tokenizer(self.engine.name)

    def translate(self, rule: Rule) -> Selection:
        """The selection that the rule makes; raises `Inexpressible` if the engine cannot make it."""
        engine = self.engine
        selection = arrange(rule, {term: self._spell(term) for term in rule.terms}.__getitem__)
        if selection.negated and not engine.matches_empty:
            cause = f"it is true of an empty document, and {engine.title} can only select by words that are there"
            raise Inexpressible(cause, _COMPLEMENT)
        # A negation at the top costs a level, and a clause that matches everything.
        self._check_size(selection.clause.size + selection.negated)
        if (levels := selection.clause.depth + selection.negated) > engine.most_levels:
            cause = f"it is too large: its query nests {levels} levels deep, and the limit is {engine.most_levels}"
            raise Inexpressible(cause, _SMALLER)
        return selection

    def _check_size(self, size: int) -> None:
        if size > self.engine.most_terms:
            cause = f"it is too large: its query would have {size:,} terms, and the limit is {self.engine.most_terms:,}"
            raise Inexpressible(cause, _SMALLER)

    def _spell(self, term: Term) -> Clause:
        if term.kind is TermKind.SHAPE:
            raise Inexpressible(f"{term} is a shape, and {self.engine.title} can only search for words")
        if self.analyzer.negation:
            marked = (
                "carries a negation mark" if NEGATION_MARK in term.text else "counts only where no negation marks it"
            )
            raise Inexpressible(f"{term} {marked}, and {self.engine.title} does not mark negation")
        try:
            words = self.analyzer.term_tokens(term)
        except InputError as error:
            several = term.kind is TermKind.PREFIX and self.analyzer.tokens(term.text)
            raise (self._split_prefix(term) if several else self._punctuation(term)) from error
        if term.kind is TermKind.PREFIX:
            if len(tokens := self._read(words[0], term)) > 1:
                raise self._split_prefix(term)
            return Clause(Kind.PREFIX, tokens=tokens)
        choices = [dict.fromkeys(self._read(form, term) for form in self._forms(word)) for word in words]
        self._check_size(prod(map(len, choices)))
        return any_of(Clause(Kind.WORDS, tokens=sum(choice, ())) for choice in product(*choices))

    def _forms(self, word: str) -> list[str]:
        return [word, *self.word_forms.get(self.analyzer.stem_of(word), ())] if self.analyzer.stem else [word]

    def _read(self, word: str, term: Term) -> tuple[str, ...]:
        """The engine's tokens for one of the model's."""
        if printable(word) != word:
            raise Inexpressible(f"{term} holds a control character, which no query should carry")
        if self.reads_alike:
            return (word,)
        tokens = tuple(self._tokenizer(word))
        if not tokens or self._loses_characters(word, "".join(tokens)):
            raise self._punctuation(term)
        if self._is_fragment(word):
            raise Inexpressible(f"{term} is only a part of what {self.engine.title} reads as one word")
        if word not in tokens:
            self.respelled[word] = " ".join(tokens)
        return tokens

    def _loses_characters(self, word: str, kept: str) -> bool:
        """Punctuation inside a word makes it a phrase, and accents may be folded. Any other loss changes the term."""
        for place, character in enumerate(word):
            if character.isalnum() or character in kept:
                continue
            category = unicodedata.category(character)[0]
            inner = category == "P" and any(map(str.isalnum, word[:place])) and any(map(str.isalnum, word[place:]))
            folded = category == "M" and len(self._tokenizer(f"a{character}a")) == 1
            if not (inner or folded):
                return True
        return False

    def _is_fragment(self, word: str) -> bool:
        if is_unspaced(word):
            return len(self._tokenizer(word * 2)) < len(self.analyzer.tokens(word * 2))
        return self.analyzer.tokenizer == "treebank" and word == "n't"

    def _punctuation(self, term: Term) -> Inexpressible:
        return Inexpressible(f"{term} holds punctuation or a symbol that {self.engine.title} does not index")

    def _split_prefix(self, term: Term) -> Inexpressible:
        return Inexpressible(f"the prefix {term} is several words to {self.engine.title}")


def expressible(rule: Rule, engine: str) -> bool:
    """Whether a rule, read with the engine's own tokeniser, can be exported to it."""

    translator = Translator(get_engine(engine), Analyzer(engine))
    try:
        translator.translate(rule)
    except Inexpressible:
        return False
    return True
