"""What a tokeniser is, and the list of them."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module

from gpboolean.utils.errors import unknown

# Loaded on demand: NLTK alone takes seconds to import.
TOKENIZERS = {
    "default": "default.DefaultTokenizer",
    "tweet": "nltk.TweetTokenizer",
    "treebank": "nltk.TreebankTokenizer",
    "fts5": "fts5.Fts5Tokenizer",
    "postgres": "postgres.PostgresTokenizer",
    "lucene": "lucene.LuceneTokenizer",
    "elasticsearch": "lucene.LuceneTokenizer",
}


class Tokenizer:
    """Cuts a text into tokens in two steps, so that the costly second one can be cached.

    Tokens are not empty, and hold no ASCII white space.
    """

    #: Whether shape terms, such as ``<url>``, are offered to the search.
    has_shapes = True
    #: Whether every token is known to come out as itself when tokenised alone.
    reads_back = False

    def prepare(self, text: str) -> str:
        """Do the work that needs the whole text."""
        return text

    def pieces(self, prepared: str) -> Sequence[str]:
        """Cut prepared text, at ASCII white space at least, into pieces that can be tokenised apart."""
        return prepared.split()

    def tokens(self, piece: str) -> Sequence[str]:
        """The tokens of one piece."""
        return (piece,)

    def cut(self, prepared: str) -> list[str]:
        """The tokens of prepared text."""
        return [token for piece in self.pieces(prepared) for token in self.tokens(piece)]

    def __call__(self, text: str) -> list[str]:
        return self.cut(self.prepare(text))


@cache
def get_tokenizer(name: str) -> Tokenizer:
    """The tokeniser of that name."""
    if name not in TOKENIZERS:
        raise unknown("tokenizer", name, TOKENIZERS)
    module, _, member = TOKENIZERS[name].partition(".")
    return getattr(import_module(f"gpboolean.text.tokenizers.{module}"), member)()
