"""Queries for SQLite's ``MATCH`` on an FTS5 table."""

from gpboolean.export.clauses import Clause, Kind, Selection, write_infix

_OPERATORS = {Kind.ALL: " AND ", Kind.ANY: " OR ", Kind.WITHOUT: " NOT "}


def write(selection: Selection, field: str | None) -> str:
    """Write the query. Without a `field` it searches every column."""
    assert not selection.negated, "FTS5 has no complement"
    query = write_infix(selection.clause, _write_leaf, _OPERATORS, is_operand=field is not None)
    return query if field is None else f"{_quote(field)} : {query}"


def _write_leaf(clause: Clause) -> str:
    phrase = _quote(" ".join(clause.tokens))
    return f"{phrase}*" if clause.kind is Kind.PREFIX else phrase


def _quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
