"""Queries in Lucene's classic syntax, which Solr and Elasticsearch's ``query_string`` read too."""

import re
from functools import partial

from gpboolean.export.clauses import Clause, Kind, Selection, write_infix

_OPERATORS = {Kind.ALL: " AND ", Kind.ANY: " OR ", Kind.WITHOUT: " AND NOT "}
# A reserved character, or the start of a text that is an operator.
_RESERVED = re.compile(r"""[\s+\-=&|<>!(){}\[\]^"~*?:\\/]|^(?=(?:AND|OR|NOT)$)""")
_RESERVED_IN_QUOTES = re.compile(r'["\\]')


def write(selection: Selection, field: str | None) -> str:
    """Write the query. Without a `field` it searches the parser's default field."""
    write_leaf = partial(_write_leaf, field=field)
    query = write_infix(selection.clause, write_leaf, _OPERATORS, is_operand=selection.negated)
    # By itself a negation would match nothing: it only takes away from what other clauses match.
    return f"*:* AND NOT {query}" if selection.negated else query


def _write_leaf(clause: Clause, field: str | None) -> str:
    qualifier = "" if field is None else f"{_escape(field, _RESERVED)}:"
    text = " ".join(clause.tokens)
    if clause.kind is Kind.PREFIX:
        return f"{qualifier}{_escape(text, _RESERVED)}*"
    return f'{qualifier}"{_escape(text, _RESERVED_IN_QUOTES)}"'


def _escape(text: str, reserved: re.Pattern[str]) -> str:
    return reserved.sub(r"\\\g<0>", text)
