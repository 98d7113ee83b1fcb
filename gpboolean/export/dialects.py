"""How DuckDB, PostgreSQL and Spark spell the parts of a statement in which they differ, users' text above all."""

import re
from itertools import groupby

from gpboolean.utils.errors import InputError
from gpboolean.utils.printable import printable

_UNICODE_ESCAPE = re.compile(r"\\u([0-9a-f]{4})")


class Dialect:
    """An engine's spellings. The attributes are templates for `str.format`.

    Attributes
    ----------
    tokens
        The first group of each match of a `pattern` in a `text`, joined by spaces.
    contains, matches
        Whether a `text` has a `part`, or a match of a `pattern`.
    count_tokens
        How many of the parts of a `text` between spaces meet a `condition` on ``token``.
    integer
        A truth value as 0 or 1.
    non_null_array
        The array of those of some values that are not NULL.
    whole_row : str or None
        A table's row as one value, given the table's alias. Without it, the steps are a lateral subquery.
    last_select
        With a `whole_row`: the table's columns and the answer, given the alias of the `row` and the `last` step's FROM.
    step_barrier
        A last line for each step, which keeps the planner from copying an expression to every place that uses it.
    max_rules : int
        The most that the engine plans in good time, with its default settings.
    """

    tokens: str
    contains = "contains({text}, {part})"
    matches: str
    count_tokens: str
    integer = "({})::int"
    non_null_array: str
    whole_row: str | None = None
    step_barrier = ""
    last_select = ""
    max_rules = 1600

    def name(self, text: str) -> str:
        """Quote the name of a table or a column."""
        return '"' + text.replace('"', '""') + '"'

    def string(self, text: str) -> str:
        """Write any text as a string. Control codes are given by number, so that the statement is safe to print."""
        parts = []
        for is_plain, characters in groupby(text, lambda character: printable(character) == character):
            if is_plain:
                parts.append(self._quote("".join(characters)))
            else:
                parts += map(self._character, characters)
        return " || ".join(parts) or "''"

    def pattern(self, pattern: str) -> str:
        """Write one of the tokeniser's regular expressions as a string."""
        return self._quote(pattern)

    def double(self, value: float) -> str:
        """Write a 64-bit float, and not a decimal, so that the engine's sums and ties are the same as Python's."""
        digits = repr(float(value))
        return digits if "e" in digits else f"{digits}e0"

    def _quote(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def _character(self, character: str) -> str:
        return f"chr({ord(character)})"


class _DuckDB(Dialect):
    tokens = "array_to_string(regexp_extract_all(\n{text},\n{pattern},\n    1\n), ' ')"
    matches = "regexp_matches({text}, {pattern})"
    count_tokens = "len([token FOR token IN string_split({text}, ' ') IF {condition}])"
    non_null_array = "[label FOR label IN [\n{}\n] IF label IS NOT NULL]"
    whole_row = "{}"
    max_rules = 5000
    # Of two columns with one name, DuckDB would keep it for the first.
    last_select = (
        "SELECT COLUMNS([name FOR name IN (*) IF lower(name) NOT IN ('predicted', 'confidence', 'the answer')]),\n"
        '    "the answer".*\n'
        'FROM (SELECT {row}.*, struct_pack(predicted, confidence) AS "the answer" {last})'
    )

    def pattern(self, pattern: str) -> str:
        return self._quote(_UNICODE_ESCAPE.sub(r"\\x{\1}", pattern))


class _Postgres(Dialect):
    # No filter passes a barrier, so the table stays outside them, where a filter can use its indexes.
    tokens = "array_to_string(ARRAY(SELECT (regexp_matches(\n{text},\n{pattern},\n    'g'\n))[1]), ' ')"
    contains = "strpos({text}, {part}) > 0"
    matches = "{text} ~ {pattern}"
    count_tokens = "(SELECT count(*) FROM unnest(string_to_array({text}, ' ')) AS token WHERE {condition})"
    non_null_array = "array_remove(ARRAY[\n{}\n], NULL)"
    step_barrier = "OFFSET 0  -- so that each column is computed once"

    def double(self, value: float) -> str:
        return f"{float(value)!r}::float8"

    def _quote(self, text: str) -> str:
        # In a plain string, what a backslash means depends on the server's settings.
        if "\\" in text:
            return "E" + super()._quote(text.replace("\\", "\\\\"))
        return super()._quote(text)


class _Spark(Dialect):
    # Spark replaces ${name} by a setting or an environment variable before it parses a statement, even inside quotes.
    tokens = "array_join(regexp_extract_all(\n{text},\n{pattern},\n    1\n), ' ')"
    matches = "{text} RLIKE {pattern}"
    count_tokens = "size(filter(split({text}, ' '), token -> {condition}))"
    integer = "int({})"
    non_null_array = "filter(array(\n{}\n), label -> label IS NOT NULL)"
    whole_row = "struct({}.*)"
    max_rules = 400
    last_select = (
        "SELECT {row}.*, answer.predicted, answer.confidence\n{last}\n"
        "-- This keeps a filter on the answer from repeating the steps.\n"
        "LATERAL VIEW inline(array(struct(predicted, confidence))) answer AS predicted, confidence"
    )

    def name(self, text: str) -> str:
        if "${" in text:
            raise InputError(f"Spark would read the '${{' in {text!r} as a variable. Give it another name in a view.")
        return "`" + text.replace("`", "``") + "`"

    def _quote(self, text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("${", "$\\{") + "'"

    def _character(self, character: str) -> str:
        return f"'\\u{ord(character):04x}'"


#: Each of `gpboolean.export.targets.DIALECTS`.
SPELLINGS = {"duckdb": _DuckDB(), "postgres": _Postgres(), "spark": _Spark()}
