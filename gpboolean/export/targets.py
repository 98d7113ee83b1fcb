"""The table of export targets, and what each search engine can express.

To add a target, write a module in this package and give it a row, under the module's name.

- A search engine's module has ``write(selection, field)``, which returns one query. The engine also needs a tokeniser
  of the same name.
- Any other target's module has ``write_model(model, **options)``, which returns text, and may have
  ``write_rule(rule)``.

This module imports none of them, nor any scientific library, because ``--help`` reads it.
"""

from dataclasses import dataclass

from gpboolean.utils.checks import check_choice
from gpboolean.utils.errors import InputError


@dataclass(frozen=True)
class Target:
    """A language that rules can be written in.

    Attributes
    ----------
    name : str
        Its name as a value of `to`, and that of its module in this package.
    title : str
        Its name in messages.
    why_no_field : str or None
        Why `field` has no meaning for it, or None if it takes one.
    options : tuple of str
        The keywords that its ``write_model`` takes.
    has_single_rules : bool
        Whether each rule can be written by itself.
    """

    name: str
    title: str
    why_no_field: str | None = None
    options: tuple[str, ...] = ()
    has_single_rules: bool = True


@dataclass(frozen=True, kw_only=True)
class Engine(Target):
    """A search engine, with the limits that a search must respect when it learns rules for it.

    Attributes
    ----------
    max_terms, max_depth : int
        The largest and the deepest query that we write for it, after XOR and stems are expanded.
    matches_empty : bool
        Whether a rule may be true of an empty document, as ``NOT bad`` is.
    has_prefix_phrases : bool
        Whether a phrase may end in a prefix, as ``"forced swim*"`` does.
    """

    max_terms: int
    max_depth: int
    matches_empty: bool = True
    has_prefix_phrases: bool = True


_TABLE = (
    # The parser's stack holds 100 symbols, and a level of parentheses takes three.
    Engine("fts5", "SQLite FTS5", max_terms=4096, max_depth=30, matches_empty=False),
    Engine(
        "postgres", "PostgreSQL", max_terms=4096, max_depth=64, why_no_field="The SQL around a tsquery names the column"
    ),
    # Both allow 1,024 clauses unless set otherwise, and Elasticsearch 7 allows 20 levels of them.
    Engine("lucene", "Lucene", max_terms=1024, max_depth=64, has_prefix_phrases=False),
    Engine("elasticsearch", "Elasticsearch", max_terms=1024, max_depth=20),
    Target("dot", "Graphviz", why_no_field="A graph has no fields"),
    Target("sql", "SQL", options=("dialect", "table", "field"), has_single_rules=False),
    Target("quanteda", "quanteda", "A dictionary has no fields", options=("skip_refused",), has_single_rules=False),
    Target("liwc", "LIWC", "A dictionary has no fields", options=("skip_refused",), has_single_rules=False),
)

TARGETS = {target.name: target for target in _TABLE}
_ENGINES = {target.name: target for target in _TABLE if isinstance(target, Engine)}
#: The names of the targets that are search engines.
ENGINES = tuple(_ENGINES)
#: The targets that have a tokeniser of the same name, which is what ``--for`` chooses.
WITH_TOKENIZER = (*ENGINES, "sql")
#: The engines that the target "sql" is written for.
DIALECTS = ("duckdb", "postgres", "spark")


class Inexpressible(InputError):
    """An engine has no query for a rule. The message is the cause, and `remedy` is what to do about it."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause)
        self.remedy = remedy


def get_target(name: str) -> Target:
    """Return the target of that name."""
    check_choice("format", name, TARGETS)
    return TARGETS[name]


def get_engine(name: str) -> Engine:
    """Return the search engine of that name."""
    check_choice("engine", name, ENGINES)
    return _ENGINES[name]
