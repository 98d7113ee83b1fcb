"""Queries for PostgreSQL, to be cast to ``tsquery``."""

from gpboolean.export.clauses import Clause, Kind, Selection, write_infix

_OPERATORS = {Kind.ALL: " & ", Kind.ANY: " | ", Kind.WITHOUT: " & !"}


def write(selection: Selection, field: None) -> str:
    """Write the query. The SQL around it names the column."""
    query = write_infix(selection.clause, _write_leaf, _OPERATORS, is_operand=selection.negated)
    return f"!{query}" if selection.negated else query


def _write_leaf(clause: Clause) -> str:
    phrase = " <-> ".join(map(_quote, clause.tokens))
    if clause.kind is Kind.PREFIX:
        phrase += ":*"
    return f"({phrase})" if len(clause.tokens) > 1 else phrase


def _quote(token: str) -> str:
    return "'" + token.replace("\\", "\\\\").replace("'", "''") + "'"
