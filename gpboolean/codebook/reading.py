"""Reading given rules: a list, a codebook that a person has corrected, or a saved model."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from gpboolean.codebook.cells import Saved, parse_number, parse_weights, rule_digest, weights_digest
from gpboolean.codebook.given import GivenRule, GivenRules, from_list
from gpboolean.corpus import workbook
from gpboolean.corpus.files import decode
from gpboolean.corpus.formats import open_tables
from gpboolean.corpus.header import name_key
from gpboolean.corpus.options import Options
from gpboolean.corpus.table import cell_text
from gpboolean.corpus.writers import escape_formulas
from gpboolean.model.base import Model
from gpboolean.model.file import load
from gpboolean.rules.rule import Rule, parse_lines
from gpboolean.utils.errors import InputError, listing
from gpboolean.utils.files import PathLike
from gpboolean.utils.labels import Label, label_key

_HEADER = re.compile(r'(?i)(?:sep=.\s+)?(?:[^\r\n]*?([,;\t]) *"?rule"? *(?:[,;\t\r\n]|\Z)|"?rule"? *([,;\t]))')
_YES = ("yes", "y", "x", "1", "true", "seed")
_NO = ("", "no", "n", "0", "false")
_MAX_MISTAKES = 10


def read_rules(path: PathLike) -> GivenRules:
    """Read rules to give to a classifier.

    Parameters
    ----------
    path : str or path
        A saved model; a codebook, which is any table with a ``rule`` column; or a text file with a rule on each line.

    Returns
    -------
    GivenRules

    Raises
    ------
    InputError
        For a mistake, with its row or line.
    """
    path = os.fspath(path)
    if Path(path).suffix.lower() in workbook.SUFFIXES:
        return read_codebook(path).given
    try:
        text = decode(Path(path).read_bytes(), path)
    except OSError as error:
        raise InputError(f"Cannot open the rules {path}: {error.strerror}. Check the path.") from error
    if text.lstrip().startswith("{"):
        return GivenRules.from_model(load(path), path)
    if text.startswith("| label | name | rule |"):
        raise InputError(f"{path} is a codebook for a paper. To edit one and take it back, write it as .xlsx or .csv.")
    if header := _HEADER.match(text):
        return read_codebook(path, delimiter=header[1] or header[2]).given
    return from_list(parse_lines(text, path))


def as_given(rules: Any) -> GivenRules:
    """Read a classifier's `rules` parameter."""
    source = getattr(rules, "model_", rules)
    if isinstance(source, GivenRules):
        given = source
    elif isinstance(source, Model):
        given = GivenRules.from_model(source)
    elif isinstance(source, os.PathLike) or (isinstance(source, str) and os.path.isfile(source)):
        given = read_rules(source)
    else:
        given = from_list(source if isinstance(source, Iterable) and not isinstance(source, str) else ())
    if not given.rules:
        raise InputError(
            "`rules` must be a list of one rule or more, such as ['refund OR chargeback'], a model that has rules, "
            "or the path of a codebook."
        )
    return given


class Codebook(NamedTuple):
    """A codebook's rules, and the indices of those that a person has written or changed."""

    given: GivenRules
    edited: list[int]


class _Row(NamedTuple):
    """A row's rule, and the rest of what it holds. `is_edited` is about its label and its rule."""

    entry: GivenRule
    saved: Saved | None
    is_edited: bool
    intercept: float | None
    threshold: float | None


def read_codebook(path: str, delimiter: str | None = None) -> Codebook:
    """Read a codebook, and report all its mistakes at once."""
    rows = []
    mistakes = []
    for place, cells in _filled_rows(path, delimiter):
        try:
            rows.append(_parse_row(place, cells))
        except InputError as error:
            mistakes.append(f"{place}: {error}")
    if len(mistakes) > _MAX_MISTAKES:
        mistakes[_MAX_MISTAKES:] = [f"There are mistakes in {len(mistakes) - _MAX_MISTAKES:,} more rows."]
    if mistakes:
        raise InputError("\n".join(mistakes))
    if not rows:
        raise InputError(f"{path} holds no rule. Write one in each row, such as: refund OR chargeback")

    given = GivenRules(tuple(row.entry for row in rows), thresholds=_by_label(rows, "threshold"))
    saved = next((row.saved for row in rows if row.saved), None)
    if saved is None:
        is_complete = all(row.entry.weights for row in rows)
        given = replace(given, intercepts=_by_label(rows, "intercept") if is_complete else {})
    else:
        optimism = {known.label: known for row in rows if row.saved for known in row.saved.optimism}
        thresholds = saved.thresholds | given.thresholds
        given = replace(given, origin=saved.origin, thresholds=thresholds, optimism=tuple(optimism.values()))
        is_as_saved = all(row.entry.counts and row.saved and row.saved.model == saved.model for row in rows)
        if is_as_saved and len({row.saved.row for row in rows if row.saved}) == len(rows) == saved.rows:
            given = replace(given, intercepts=saved.intercepts | _by_label(rows, "intercept"))
        if saved.had_words:
            given = replace(given.without_weights(), had_words=True)
    return Codebook(given, [index for index, row in enumerate(rows) if row.is_edited or not row.saved])


def _filled_rows(path: str, delimiter: str | None) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the place of each row that has a label, a name or a rule, and its cells by the names of their columns."""
    is_text = Path(path).suffix.lower() not in workbook.SUFFIXES
    options = Options(delimiter=delimiter, quote="double" if is_text else None, expected_names=("rule", "label"))
    with closing(open_tables(path, options)) as tables:
        table = next(tables)
        columns = [name_key(name).replace("_", " ") for name in table.columns]
        if "rule" not in columns:
            raise InputError(f"{path} has no column named 'rule', only {listing(table.columns)}. Name one so.")
        for number, values in table.rows:
            texts = map(cell_text, values)
            cells = dict(zip(columns, map(str.strip, map(_unescape, texts) if is_text else texts), strict=True))
            if any(cells.get(name) for name in ("label", "name", "rule")):
                yield f"{path}, row {number}", cells


def _unescape(text: str) -> str:
    """Take off the apostrophe that keeps a spreadsheet from running a cell."""
    bare = text.lstrip("'")
    return text if escape_formulas([bare]) == [bare] else text.removeprefix("'")


def _parse_row(place: str, cells: dict[str, str]) -> _Row:
    def number(column: str) -> float | None:
        return parse_number(cells[column]) if cells.get(column) else None

    if not cells["rule"]:
        raise InputError("The rule is empty. Write one, such as refund OR chargeback, or delete the whole row.")
    rule = Rule.parse(cells["rule"])
    label = cells.get("label") or None
    saved = Saved.parse(cells["saved"]) if cells.get("saved") else None
    is_edited = saved is not None and saved.rule != rule_digest(label, rule)
    weight = number("weight")
    weights: dict[Label, float] = {}
    if weight is not None and label is not None:
        weights = parse_weights(cells.get("other weights", "")) | {label: weight}
    elif weight is not None and saved is None:
        raise InputError("It has a weight, but no label. Give the label that the weight is for, or empty the weight.")
    counts = None
    # A weight that is still the fitted one holds only for the rule that it was fitted to.
    if saved is not None and is_edited and weight == saved.weight:
        weights = {}
    elif saved is not None and not is_edited and saved.weights == weights_digest(weights):
        counts = saved.counts
    threshold = number("threshold")
    if not 0 <= (threshold or 0) <= 1:
        raise InputError(f"The threshold of {threshold:g} is not a probability. Write one from 0 to 1.")
    stability = number("stability") if counts else None
    entry = GivenRule(
        rule=rule,
        place=place,
        label=label,
        name=cells.get("name") or None,
        weights=weights,
        counts=counts,
        is_seed=_is_marked(cells.get("seed", "")),
        stability=stability if 0 <= (stability or 0) <= 1 else None,
    )
    return _Row(entry, saved, is_edited, number("intercept"), threshold)


def _is_marked(cell: str) -> bool:
    if cell.casefold() not in _YES + _NO:
        raise InputError(f"Under 'seed', write yes to have the concept grown, or nothing; not {cell!r:.40}.")
    return cell.casefold() in _YES


def _by_label(rows: list[_Row], column: str) -> dict[Label, float]:
    """Return each label's value in a column that repeats it. An edited row may have come from another label."""
    values: dict[str, tuple[GivenRule, float]] = {}
    for row in rows:
        value = getattr(row, column)
        if value is None or row.is_edited or row.entry.label is None:
            continue
        first, known = values.setdefault(label_key(row.entry.label), (row.entry, value))
        if value != known:
            raise row.entry.error(f"Its {column} is {value:g}, but {known:g} in {first.place}. Give a label one.")
    return {str(entry.label): value for entry, value in values.values()}
