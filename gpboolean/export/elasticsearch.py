"""Queries in the JSON language of Elasticsearch and OpenSearch."""

from typing import Any

from gpboolean.export.clauses import Clause, Kind, Selection

DEFAULT_FIELD = "text"
# By default only the first 50 words with a phrase's prefix are tried, and documents with any other are missed.
_ALL_EXPANSIONS = 2**31 - 1

Json = dict[str, Any]


def write(selection: Selection, field: str | None) -> Json:
    """Write the value of a search request's ``query``."""
    if field is None:
        field = DEFAULT_FIELD
    if not selection.negated:
        return _write_clause(selection.clause, field)
    excluded = _write_operands(selection.clause, Kind.ANY, field)
    return {"bool": {"must_not": excluded}} if excluded else {"match_all": {}}


def _write_clause(clause: Clause, field: str) -> Json:
    if clause.tokens:
        return _write_leaf(clause, field)
    if clause.kind is Kind.WITHOUT:
        required = _write_operands(clause.parts[0], Kind.ALL, field)
        excluded = _write_operands(clause.parts[1], Kind.ANY, field)
        return {"bool": {"must": required, "must_not": excluded}}
    parts = _write_operands(clause, clause.kind, field)
    if clause.kind is Kind.ALL:
        return {"bool": {"must": parts}}
    if not parts:
        return {"match_none": {}}
    # The minimum is stated so that the alternatives stay required if the user adds a filter beside them.
    return {"bool": {"should": parts, "minimum_should_match": 1}}


def _write_leaf(clause: Clause, field: str) -> Json:
    text = " ".join(clause.tokens)
    if clause.kind is Kind.WORDS:
        return {"match_phrase": {field: text}}
    if len(clause.tokens) == 1:
        return {"prefix": {field: text}}
    return {"match_phrase_prefix": {field: {"query": text, "max_expansions": _ALL_EXPANSIONS}}}


def _write_operands(clause: Clause, kind: Kind, field: str) -> list[Json]:
    return [_write_clause(operand, field) for operand in clause.operands(kind)]
