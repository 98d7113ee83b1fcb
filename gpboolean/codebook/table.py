"""Reading a codebook, and telling what a person has changed in it."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from gpboolean.codebook.cells import (
    OTHER_TERM,
    Saved,
    name_digest,
    parse_number,
    parse_weights,
    rule_digest,
    unpack_terms,
    weights_digest,
    written_forms,
)
from gpboolean.codebook.dictionaries import read_table
from gpboolean.codebook.given import GivenRule, GivenRules, Origin
from gpboolean.codebook.marks import Marks, read_marks
from gpboolean.codebook.restoring import Cells, restore
from gpboolean.corpus import workbook
from gpboolean.corpus.formats import open_tables
from gpboolean.corpus.header import name_key
from gpboolean.corpus.options import Options
from gpboolean.corpus.table import cell_text
from gpboolean.corpus.writers import unescape_formula
from gpboolean.rules.rule import parse_list
from gpboolean.utils.errors import InputError, Notice, listing
from gpboolean.utils.labels import Label

_YES = ("yes", "y", "x", "1", "true")
_NO = ("", "no", "n", "0", "false")
_MAX_MISTAKES = 10
# A few can go without changing what the other weights should be.
_MAX_DELETED_OTHER_TERMS = 20


class Codebook(NamedTuple):
    """A codebook's rules, and what is known of it as a file.

    Attributes
    ----------
    columns : list of str
        Those that hold anything.
    model : str or None
        The `Saved.model` that it was written from.
    is_as_written : bool
        Whether nobody has changed what a fit would take from it.
    notices : list of str
        What a fit will not be able to take.
    comments : list of str
        The cells that a person has commented on.
    """

    given: GivenRules
    columns: list[str]
    model: str | None
    is_as_written: bool
    notices: list[str]
    comments: Sequence[str] = ()


class _Row(NamedTuple):
    """A row's rule, and the rest of what it holds. `is_intact` says that its label, rule and weights are as saved."""

    entry: GivenRule
    saved: Saved | None
    is_intact: bool
    intercept: float | None
    threshold: float | None

    def typed(self, column: str) -> float | None:
        """Return the intercept or the threshold, if a person has set it."""
        value = getattr(self, column)
        return None if value == getattr(self.saved, column, None) else value


def read_codebook(path: str, delimiter: str | None = None, sheet: str | None = None) -> Codebook:
    """Read a codebook, and report all its mistakes at once."""
    table, marks = _read_cells(path, delimiter, sheet)
    if marks.struck:
        raise InputError(
            f"{path} has text that is struck through, in {', '.join(marks.struck[:_MAX_MISTAKES])}. "
            "Delete it, or take the line off to keep it."
        )
    columns = list(next(iter(table.values()), ["rule"]))
    if "rule" not in columns:
        given = read_table(path, columns, [list(cells.values()) for cells in table.values()])
        return Codebook(given, columns, None, False, [])
    mistakes: dict[str, InputError] = {}
    records: dict[str, Saved] = {}
    for place, cells in table.items():
        try:
            records |= {place: Saved.parse(cells["saved"])} if cells.get("saved") else {}
        except InputError as error:
            mistakes[place] = error
    filled = {place: cells for place, cells in table.items() if any(map(cells.get, ("label", "name", "rule")))}
    restored = restore(list(filled.values()), list(map(records.get, filled)), list(records.values()))
    rows = []
    for place, (cells, saved) in zip(filled, restored, strict=True):
        try:
            rows.append(_parse_row(place, cells, saved))
        except InputError as error:
            mistakes[place] = error
    if lines := [f"{place}: {mistakes[place]}" for place in table if place in mistakes]:
        more = [f"There are mistakes in {len(lines) - _MAX_MISTAKES:,} more rows."] if lines[_MAX_MISTAKES:] else []
        raise InputError("\n".join(lines[:_MAX_MISTAKES] + more))
    if not rows:
        raise InputError(f"{path} holds no rule. Write one in each row, such as: refund OR chargeback")
    columns = list(dict.fromkeys(name for cells in filled.values() for name, text in cells.items() if text))
    book = _from_model(rows, columns, list(records.values())) if records else _from_table(path, rows, columns)
    return book._replace(comments=marks.comments)


def _from_table(path: str, rows: list[_Row], columns: list[str]) -> Codebook:
    """Put together a codebook that has no record of a model."""
    entries = tuple(row.entry for row in rows)
    intercepts = _typed(rows, "intercept") if all(entry.typed for entry in entries) else {}
    thresholds = _typed(rows, "threshold")
    given = GivenRules(entries, intercepts=intercepts, thresholds=thresholds, typed_thresholds=thresholds)
    notice = (
        f"{path} has lost its column 'saved', which held the model's settings and errors. If it was fitted with such "
        "options as `stem`, `target` or `multi_label`, give them again."
    )
    return Codebook(given, columns, None, False, [notice] if any(entry.counts for entry in entries) else [])


def _from_model(rows: list[_Row], columns: list[str], records: list[Saved]) -> Codebook:
    """Put together a codebook that was written from a model."""
    saved = records[0]
    by_label: dict[Label | None, list[_Row]] = defaultdict(list)
    for row in rows:
        by_label[row.entry.label].append(row)
    intact = {label: own[0].saved for label, own in by_label.items() if _are_as_saved(own, saved.model)}
    is_whole = len(intact) == len(by_label) == saved.labels
    intercepts = {label: value for label, value in saved.intercepts.items() if str(label) not in by_label}
    intercepts |= {str(label): own.intercept for label, own in intact.items() if own and own.intercept is not None}
    # A row without a label may join any, and with one label to a text all the intercepts depend on each other.
    if None in by_label or not (is_whole or saved.origin.multi_label):
        intercepts = {}
    typed = _typed(rows, "intercept")
    notices = []
    if unused := [label for label in typed if label not in intercepts]:
        notices.append(f"The intercept of {listing(unused)} is fitted anew, since rules changed. Type it in later.")
    intercepts |= {label: value for label, value in typed.items() if label in intercepts}

    kept = {str(row.entry.label): row.threshold for row in rows if row.entry.counts and row.threshold is not None}
    typed_thresholds = _typed(rows, "threshold")
    given = GivenRules(
        rules=tuple(row.entry for row in rows),
        origin=_with_struck_terms(saved.origin, rows, records),
        intercepts=intercepts,
        thresholds=saved.thresholds | kept | typed_thresholds,
        typed_thresholds=typed_thresholds,
        calibrations={label: own for row in rows if row.saved for label, own in row.saved.calibrations.items()},
    )
    if saved.other_terms - len(given.other_terms) > min(_MAX_DELETED_OTHER_TERMS, saved.other_terms / 2):
        given = given.with_free_weights()
        notices.append("Many of the other terms are gone, so the weights that were fitted beside them are fitted anew.")
    if saved.had_words:
        given = replace(given.without_weights(), had_words=True)
    is_unmarked = all(
        row.saved
        and (row.saved.row, row.saved.name) == (number, name_digest(row.entry.name))
        and (row.entry.typed, row.entry.is_seed) == (row.saved.typed, False)
        for number, row in enumerate(rows, 1)
    )
    return Codebook(given, columns, saved.model, is_whole and is_unmarked and not (typed or typed_thresholds), notices)


def _with_struck_terms(origin: Origin, rows: list[_Row], records: list[Saved]) -> Origin:
    """Record the terms that a person has taken out, now or before, so that no search brings them back."""
    earlier: Any = origin.options.get("struck", ())
    written = set(earlier).union(*map(unpack_terms, {record.terms for record in records}))
    struck = tuple(sorted(written - written_forms(row.entry.rule for row in rows)))
    options = {name: value for name, value in origin.options.items() if name != "struck"}
    return replace(origin, options=options | {"struck": struck} if struck else options)


def _are_as_saved(rows: list[_Row], model: str) -> bool:
    """Return whether these are all of one label's rows from that model, once each and intact."""
    records = [row.saved for row in rows if row.saved and row.is_intact and row.saved.model == model]
    return bool(records) and len({record.row for record in records}) == len(rows) == records[0].rows


def _typed(rows: list[_Row], column: str) -> dict[Label, float]:
    """Return the value that a person has set for each label, in any of its rows."""
    values: dict[Label, tuple[GivenRule, float]] = {}
    for row in rows:
        value = row.typed(column)
        if value is None or row.entry.label is None:
            continue
        first, known = values.setdefault(row.entry.label, (row.entry, value))
        if value != known:
            raise row.entry.error(f"Its {column} is {value:g}, but {known:g} in {first.place}. Give a label one.")
    return {label: value for label, (_, value) in values.items()}


def _read_cells(path: str, delimiter: str | None, sheet: str | None) -> tuple[dict[str, Cells], Marks]:
    """Return each row's cells by the names of their columns, under its place."""
    is_text = Path(path).suffix.lower() not in workbook.SUFFIXES
    quote = "double" if is_text else None
    options = Options(
        delimiter=delimiter, quote=quote, sheet=sheet, expected_names=("rule", "label", "word", "term", "category")
    )
    rows = {}
    with closing(open_tables(path, options)) as tables, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*`header=", Notice)  # That option is for DATA.
        try:
            table = next(tables)
        except InputError as error:
            raise InputError(str(error).replace("`sheet", "`rules_sheet")) from error
        columns = [name_key(name).replace("_", " ") for name in table.columns]
        for number, values in table.rows:
            texts = map(unescape_formula, map(cell_text, values)) if is_text else map(cell_text, values)
            rows[f"{path}, row {number}"] = dict(zip(columns, map(str.strip, texts), strict=True))
    return rows, read_marks(path, table.source.sheet)


def _parse_row(place: str, cells: Cells, saved: Saved | None) -> _Row:
    def number(column: str) -> float | None:
        return parse_number(cells[column]) if cells.get(column) else None

    if not cells["rule"]:
        raise InputError("The rule is empty. Write one, such as refund OR chargeback, or delete the whole row.")
    entry = GivenRule(parse_list(cells["rule"]), place, cells.get("label") or None, cells.get("name") or None)
    if (entry.name or "").casefold() == OTHER_TERM:
        # One that has been given more terms, or is to grow, has become a concept.
        entry = replace(entry, name=None, is_other_term=entry.rule.term is not None and not _is_marked(cells, "seed"))
    weight = number("weight")
    if weight is not None and entry.label is not None:
        weights = parse_weights(cells.get("other weights", "")) | {entry.label: weight}
        entry = replace(entry, weights=weights, typed=True)
    elif weight is not None and saved is None:
        raise InputError("It has a weight, but no label. Give the label that the weight is for, or empty the weight.")
    is_fixed = _is_marked(cells, "fixed")
    if is_fixed and not entry.weights:
        raise InputError("It is marked as fixed, but lacks a weight or a label. Give both, or empty the mark.")
    is_intact = False
    if saved is not None:
        is_same_rule = saved.rule == rule_digest(entry.label, entry.rule)
        is_intact = is_same_rule and saved.weights == weights_digest(entry.weights)
        if is_same_rule:
            entry = replace(entry, counts=saved.counts, evidence=saved.evidence)
        if is_intact:
            entry = replace(entry, typed=is_fixed if "fixed" in cells else saved.typed)
        elif weight == saved.weight and not is_fixed and not (is_same_rule and "other weights" in cells):
            # The saved weight holds only for the rule, and beside the other weights, that it was fitted with.
            entry = replace(entry, weights={}, typed=False)
    elif (matches := number("matches")) is not None and (hits := number("hits")) is not None:
        entry = replace(entry, counts=(int(matches), int(hits)), typed=is_fixed)
    threshold = number("threshold")
    if not 0 <= (threshold or 0) <= 1:
        raise InputError(f"The threshold of {threshold:g} is not a probability. Write one from 0 to 1.")
    entry = replace(entry, is_seed=_is_marked(cells, "seed"))
    return _Row(entry, saved, is_intact, number("intercept"), threshold)


def _is_marked(cells: Cells, column: str) -> bool:
    cell = cells.get(column, "").casefold()
    if cell not in (*_YES, *_NO, column):
        raise InputError(f"Under {column!r}, write yes or nothing; not {cells[column]!r:.40}.")
    return cell not in _NO
