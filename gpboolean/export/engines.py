"""The search engines, and what each can express. Importing this costs nothing, so ``--help`` may."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from gpboolean.utils.checks import check_choice
from gpboolean.utils.errors import InputError

if TYPE_CHECKING:
    pass


@dataclass(frozen=True)
class Engine:
    """What a search must know of an engine before it learns rules for it.

    Attributes
    ----------
    name : str
        Its name in ``--to`` and ``--for``, and that of its tokeniser and of its module in this package.
    title : str
        Its name in messages.
    most_terms, most_levels : int
        The largest and the deepest query that we write for it, after XOR and stems are expanded.
    matches_empty : bool
        Whether a rule may be true of an empty document, as ``NOT bad`` is.
    fields : bool
        Whether a query can name the field that it searches.
    """

    name: str
    title: str
    most_terms: int
    most_levels: int
    matches_empty: bool = True
    fields: bool = True


_ENGINES = {
    engine.name: engine
    for engine in (
        # The parser's stack holds 100 symbols, and a level of parentheses takes three.
        Engine("fts5", "SQLite FTS5", most_terms=4096, most_levels=30, matches_empty=False),
        Engine("postgres", "PostgreSQL", most_terms=4096, most_levels=64, fields=False),
        # Both allow 1,024 clauses unless set otherwise, and Elasticsearch 7 allows 20 levels of them.
        Engine("lucene", "Lucene", most_terms=1024, most_levels=64),
        Engine("elasticsearch", "Elasticsearch", most_terms=1024, most_levels=20),
    )
}

#: The choices of ``--for``.
ENGINES = tuple(_ENGINES)
#: The choices of ``--to``.
FORMATS = (*ENGINES, "dot")


class Inexpressible(InputError):
    """An engine has no query for a rule. The message is the cause, and `remedy` is what to do about it."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause)
        self.remedy = remedy


def get_engine(name: str) -> Engine:
    """The engine of that name."""
    check_choice("engine", name, ENGINES)
    return _ENGINES[name]
