"""The base class of the tokenisers, and the table of their names."""

from collections.abc import Callable, Iterable, Sequence

from gpboolean.text.shapes import shape_of
from gpboolean.text.tokenizers.cleaning import fold_case, visible_text

#: Each tokeniser's module in this package, and its class. `gpboolean.text.analyzer.get_tokenizer` imports them on
#: demand: NLTK alone takes seconds to import.
TOKENIZERS = {
    "default": "default.DefaultTokenizer",
    "tweet": "nltk.TweetTokenizer",
    "treebank": "nltk.TreebankTokenizer",
    "fts5": "fts5.Fts5Tokenizer",
    "postgres": "postgres.PostgresTokenizer",
    "lucene": "lucene.LuceneTokenizer",
    "elasticsearch": "lucene.LuceneTokenizer",
    "sql": "sql.SqlTokenizer",
}

#: A `tokenizer` parameter: one of those names, or the user's own function.
TokenizerLike = str | Callable[[str], Iterable[str]]


class Tokenizer:
    """Turns a text into tokens, which are not empty and hold no ASCII white space.

    A subclass overrides any of three steps: `prepare`, `split` and `tokenize_piece`. Only the first sees the whole
    text. The results of the others are cached for each distinct chunk between spaces, so costly work belongs there.
    """

    #: Whether shape terms, such as ``<url>``, are offered to the search.
    has_shapes = True
    #: Whether every token is known to come out as itself when it is tokenised alone.
    is_idempotent = False
    #: Whether `prepare` does no more than strip HTML, so that the chunks are still those of the text.
    keeps_chunks = True

    def __call__(self, text: str) -> list[str]:
        return self.tokenize_prepared(self.prepare(text))

    def prepare(self, text: str) -> str:
        """Do the work that needs the whole text."""
        return text

    def split(self, prepared: str) -> Sequence[str]:
        """Split prepared text, at ASCII white space at least, into pieces that can be tokenised apart."""
        return prepared.split()

    def tokenize_piece(self, piece: str) -> Sequence[str]:
        """Return the tokens of one piece."""
        return (piece,)

    def tokenize_prepared(self, prepared: str) -> list[str]:
        """Return the tokens of prepared text, or of one chunk of it."""
        return [token for piece in self.split(prepared) for token in self.tokenize_piece(piece)]

    def tokenize_term(self, text: str) -> list[str]:
        """Return the tokens that a term's text stands for."""
        return self(text)

    def fold(self, token: str) -> str:
        """Return the spelling by which a token is compared."""
        return token

    def shape_of(self, token: str) -> str | None:
        """Return the name of the token's shape, or None if it has none."""
        return shape_of(token)

    def count_parts(self, tokens: Sequence[str], index: int) -> int:
        """Count the tokens after the one at `index` that only repeat it in parts. Most tokenisers give none."""
        return 0


class CleaningTokenizer(Tokenizer):
    """A tokeniser of what a reader sees: it drops markup, and letter case makes no difference to it."""

    def prepare(self, text: str) -> str:
        return visible_text(text)

    def fold(self, token: str) -> str:
        return fold_case(token)
