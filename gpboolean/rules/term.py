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
    """A word or phrase, which may end in a prefix, or a shape.

    Parameters
    ----------
    text : str
        The term without its quotes, star or angle brackets.
    kind : TermKind
        How it is matched.
    """

    text: str
    kind: TermKind = TermKind.WORDS

    def __str__(self) -> str:
        if self.kind is TermKind.SHAPE:
            return f"<{self.text}>"
        star = "*" if self.kind is TermKind.PREFIX else ""
        if not _needs_quotes(self.text):
            return self.text + star
        written = self.text.replace('"', '""')
        if has_word(written) or "\\" in written:
            written = written.replace("*", "\\*")
        if " " in written and written[-1].isalnum():
            return f'"{written}{star}"'
        return f'"{written}"{star}'


def has_word(text: str) -> bool:
    """Tell whether a text has a letter or a digit. Without one, as in ``"***"``, a star cannot be a wildcard."""
    return any(map(str.isalnum, text))


def _needs_quotes(text: str) -> bool:
    if text in KEYWORDS or not text[:1].isalnum():
        return True
    return not (text.isalnum() or all(map(_is_word_character, text)))


def _is_word_character(character: str) -> bool:
    """Tell whether it is a letter, a combining mark, a number, or punctuation that is usual inside a word."""
    return character in "'_-" or unicodedata.category(character)[0] in "LMN"
