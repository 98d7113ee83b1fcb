"""How DuckDB, PostgreSQL and Spark spell the parts of a statement in which they differ, users' text above all."""

import re
from dataclasses import dataclass
from itertools import groupby

from gpboolean.utils.errors import InputError
from gpboolean.utils.printable import printable

_UNICODE_ESCAPE = re.compile(r"\\u([0-9a-f]{4})")


@dataclass(frozen=True)
class Dialect:
    """An engine's spellings, most of them templates for `str.format`. The defaults are DuckDB's.

    Attributes
    ----------
    title : str
        The engine's name in messages.
    whole_row, row_columns
        A table's row as one value, given the table's alias, and that value as columns again.
    tokens
        The first group of each match of a `pattern` in a `text`, joined by spaces.
    contains, matches
        Whether a `text` has a `part`, or a match of a `pattern`.
    integer
        A truth value as 0 or 1.
    double
        A decimal number, read as the nearest 64-bit float.
    present
        The array of those of some values that are not NULL.
    fence
        A last line for a subquery that keeps the planner from copying its expressions to each place that uses them.
    """

    title: str = "DuckDB"
    whole_row: str = "{}"
    row_columns: str = "{}.*"
    tokens: str = "array_to_string(regexp_extract_all(\n{text},\n{pattern},\n    1\n), ' ')"
    contains: str = "contains({text}, {part})"
    matches: str = "regexp_matches({text}, {pattern})"
    integer: str = "({})::int"
    double: str = "{}e0"
    present: str = "[label FOR label IN [\n{}\n] IF label IS NOT NULL]"
    fence: str = ""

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
        return self._quote(_UNICODE_ESCAPE.sub(r"\\x{\1}", pattern))

    def number(self, value: float) -> str:
        """Write a float so that the engine's sums, and so its ties, are the same as Python's."""
        digits = repr(float(value))
        return digits if "e" in digits else self.double.format(digits)

    def _quote(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def _character(self, character: str) -> str:
        return f"chr({ord(character)})"


class _Postgres(Dialect):
    def pattern(self, pattern: str) -> str:
        return self._quote(pattern)

    def number(self, value: float) -> str:
        return self.double.format(repr(float(value)))

    def _quote(self, text: str) -> str:
        # In a plain string, what a backslash means depends on the server's settings.
        if "\\" in text:
            return "E" + super()._quote(text.replace("\\", "\\\\"))
        return super()._quote(text)


class _Spark(Dialect):
    # Spark replaces ${name} by a setting or an environment variable before it parses a statement, even inside quotes.

    def name(self, text: str) -> str:
        if "${" in text:
            raise InputError(f"Spark would read the '${{' in {text!r} as a variable. Give it another name in a view.")
        return "`" + text.replace("`", "``") + "`"

    def pattern(self, pattern: str) -> str:
        return self._quote(pattern)

    def _quote(self, text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("${", "$\\{") + "'"

    def _character(self, character: str) -> str:
        return f"'\\u{ord(character):04x}'"


#: Each of `gpboolean.export.targets.DIALECTS`.
SPELLINGS = {
    "duckdb": Dialect(),
    "postgres": _Postgres(
        title="PostgreSQL",
        row_columns="({}).*",
        tokens="array_to_string(ARRAY(SELECT (regexp_matches(\n{text},\n{pattern},\n    'g'\n))[1]), ' ')",
        contains="strpos({text}, {part}) > 0",
        matches="{text} ~ {pattern}",
        double="{}::float8",
        present="array_remove(ARRAY[\n{}\n], NULL)",
        fence="OFFSET 0  -- so that each column is computed once",
    ),
    "spark": _Spark(
        title="Spark",
        whole_row="struct({}.*)",
        tokens="array_join(regexp_extract_all(\n{text},\n{pattern},\n    1\n), ' ')",
        matches="{text} RLIKE {pattern}",
        integer="int({})",
        double="{}D",
        present="filter(array(\n{}\n), label -> label IS NOT NULL)",
    ),
}
