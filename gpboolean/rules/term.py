"""Terms, the leaves of a rule: words, phrases, prefixes and shapes."""

import unicodedata
from dataclasses import dataclass
from enum import Enum

KEYWORDS = frozenset({"AND", "OR", "XOR", "NOT", "NAND", "TRUE", "FALSE"})
SHAPES = ("url", "email", "number", "longnumber")


class TermKind(Enum):
    """How a term's text is matched against a document's tokens."""

    WORDS = "words"
    PREFIX = "prefix"
    SHAPE = "shape"


@dataclass(frozen=True)
class Term:
    """A word with any of its inflections, a phrase, a prefix, or a shape.

    Parameters
    ----------
    text : str
        The term without its quotes, star or angle brackets.
    kind : TermKind
        How it is matched.
    inflections : tuple of str
        Other forms of a word, which match as it does. They are written after it, as in ``waste|wasted``.
    stars : tuple of int
        The words of a phrase, before its last, that are prefixes too: 0 in ``"climat* change"``.
    """

    text: str
    kind: TermKind = TermKind.WORDS
    inflections: tuple[str, ...] = ()
    stars: tuple[int, ...] = ()

    @property
    def forms(self) -> tuple["Term", ...]:
        """The terms without inflections of which it matches any. The first is what a report shows."""
        return tuple(map(Term, (self.text, *self.inflections))) if self.inflections else (self,)

    def __str__(self) -> str:
        if self.inflections:
            return "|".join((self.text, *self.inflections))
        if self.kind is TermKind.SHAPE:
            return f"<{self.text}>"
        star = "*" if self.kind is TermKind.PREFIX else ""
        if not needs_quotes(self.text):
            return self.text + star
        written = self.text.replace('"', '""')
        if has_word(written) or "\\" in written:
            written = written.replace("*", "\\*")
        if self.stars:
            written = " ".join(word + "*" * (index in self.stars) for index, word in enumerate(written.split(" ")))
        if " " in written and written[-1].isalnum():
            return f'"{written}{star}"'
        return f'"{written}"{star}'


def has_word(text: str) -> bool:
    """Tell whether a text has a letter or a digit. Without one, as in ``"***"``, a star cannot be a wildcard."""
    return any(map(str.isalnum, text))


def needs_quotes(text: str) -> bool:
    """Tell whether a text is anything but one plain word."""
    if text in KEYWORDS or not text[:1].isalnum():
        return True
    return not (text.isalnum() or all(map(_is_word_character, text)))


def _is_word_character(character: str) -> bool:
    """Tell whether it is a letter, a combining mark, a number, or punctuation that is usual inside a word."""
    return character in "'_-" or unicodedata.category(character)[0] in "LMN"
