"""Writing a model's rules as a table, for a person to correct or to publish."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from zlib import crc32

from gpboolean.analysis.summary import agreement_sentence, baseline_sentence, held_out_title, out_of_fold, summarise
from gpboolean.codebook.cells import (
    OTHER_TERM,
    Saved,
    format_weights,
    name_digest,
    pack_terms,
    rule_digest,
    weights_digest,
    written_forms,
)
from gpboolean.codebook.given import GivenRules, Origin
from gpboolean.codebook.table import read_codebook
from gpboolean.corpus.writers import escape_formulas, workbook_bytes, write_table
from gpboolean.model.base import Model, as_model
from gpboolean.model.records import ModelRule, OtherTerm
from gpboolean.model.serialization import checksum, to_document
from gpboolean.rules.rule import Rule
from gpboolean.utils.errors import InputError, listing, notify, parameter
from gpboolean.utils.file_kinds import FileKind, kind_of
from gpboolean.utils.files import PathLike, atomic_writer, check_output
from gpboolean.utils.labels import speller
from gpboolean.utils.printable import printable
from gpboolean.utils.templates import percent

SUFFIXES = (".xlsx", ".csv", ".tsv", ".md")

_SHARES = ("coverage", "precision", "recall", "base rate")
_ALWAYS_SHOWN = ("label", "name", "rule", "weight", "seed", "fixed")
# Every column, with the note that it has in a workbook.
_COLUMNS = {
    "label": "The label that the rule is for. Change it, or delete the row.",
    "name": f"Any name that you like. A row named {OTHER_TERM} votes, but is no concept.",
    "rule": "Delete or add words. A comma means OR, go|goes is one word, and refund* is any that starts so.",
    "weight": "It is fitted anew if you change the rule or empty this cell. One that you type is kept.",
    "seed": "Write yes to have the list grown with similar words.",
    "fixed": "Write yes to keep the weight, whatever becomes of the rule or the documents.",
    "coverage": "The share of the texts that the rule matches.",
    "precision": "The share of its matches that have its label.",
    "recall": "The share of its label's texts that it matches.",
    "out of fold": "Its precision, with a 95% interval, when its terms are chosen again without the texts counted.",
    "base rate": "The share of all the texts that have its label.",
    "matches": "The texts that the rule matches.",
    "hits": "The matches that have its label.",
    "other weights": "Its weights for other labels.",
    "intercept": "The label's score before any rule counts.",
    "threshold": "The probability from which a text gets the label. One that you type is kept.",
    "saved": "How the row was written, and the model's settings. Leave it as it is.",
}
_NOT_FOR_A_PAPER = ("seed", "fixed", "saved")
# In characters. The record of how a row was saved is hidden.
_WIDTHS = {"label": 18, "name": 24, "rule": 90, "out of fold": 14, "other weights": 30, "saved": 0}
_NUMBER_WIDTH = 11
# In characters. A spreadsheet cuts a cell at 32,767, and the record of a row must stay whole.
_MAX_OPTION_LENGTH = 10_000
# What a spreadsheet would take for a number, a date or a truth value in some language. Quotes keep it as it is.
_COERCED = re.compile(r"(?i)\d.*|.*-\d+|true|false|wahr|falsch|vrai|faux|verdadero|verdadeiro|falso|vero|waar|onwaar")
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~$@^]|(?<=\w):(?=//)|(?<=www)\.")


def write_codebook(model: Any, path: PathLike, statistics: Model | None = None, *, appendix: str = "") -> None:
    """Write a row for each rule: its label, name, rule and weight, and then its statistics.

    Parameters
    ----------
    model : Model or fitted classifier
    path : str or path
        ``.xlsx``, ``.csv`` or ``.tsv``, which a classifier's `rules` takes back, or ``.md`` for a paper.
    statistics : Model, optional
        A copy of the model whose statistics, from other documents, are to be shown.
    appendix : str, optional
        Markdown to follow the table in a ``.md`` file.
    """
    model = as_model(model)
    path = os.fspath(path)
    check_codebook_path(path, model)
    if model.analyzer.is_custom:
        # A file holds no code, so the fit that reads it must be given the tokeniser again.
        model = replace(model, analyzer=replace(model.analyzer, tokenizer="default"))
    shown = (statistics or model).voters
    suffix = Path(path).suffix.lower()
    pairs = zip(shown, _saved(model), strict=True)
    records = [_record(model, entry, 2 if suffix == ".md" else None) | {"saved": str(saved)} for entry, saved in pairs]
    columns = [name for name in records[0] if name in _ALWAYS_SHOWN or any(row[name] is not None for row in records)]
    rows = [columns, *([record[name] for name in columns] for record in records)]
    with atomic_writer(path, has_taken_in=suffix != ".md") as file:
        if suffix == ".md":
            file.write(_markdown(model, [name for name in columns if name not in _NOT_FOR_A_PAPER], records))
            file.write(appendix or _held_out_sentences(model))
        elif suffix == ".xlsx":
            widths = [_WIDTHS.get(name, _NUMBER_WIDTH) for name in columns]
            file.buffer.write(workbook_bytes(path, rows, "codebook", widths, [_COLUMNS[name] for name in columns]))
        else:
            write_table(file, [list(map(_csv_cell, row)) for row in rows], "\t" if suffix == ".tsv" else ",")


def check_codebook_path(path: str, model: Model, inputs: Sequence[str] = ()) -> None:
    """Refuse a path of the wrong kind, or a codebook that holds corrections which the model lacks."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"Cannot write a codebook to {path}. Name a .xlsx or .csv file to edit, or .md for a paper.")
    if not model.voters:
        raise InputError("The model has no rules, so there is no codebook to write.")
    check_output(path, FileKind.CODEBOOK, inputs, has_taken_in=suffix != ".md")
    if suffix == ".md" or not Path(path).is_file() or kind_of(Path(path)) is not FileKind.CODEBOOK:
        return
    advice = "Take it back with `rules`, choose another name, or delete the file first."
    try:
        book = read_codebook(path)
    except InputError as error:
        raise InputError(f"Cannot write {path}: it has been edited, and that would be lost. {advice}") from error
    if extra := [name for name in book.columns if name not in (*_COLUMNS, "stability")]:
        raise InputError(f"Cannot write {path}: its column {listing(extra)} would be lost. Choose another name.")
    if book.comments:
        raise InputError(
            f"Cannot write {path}: its comments ({', '.join(book.comments[:5])}) would be lost. Choose another name."
        )
    if not book.is_as_written and (book.model == _digest(model) or not _has_taken_in(model, book.given)):
        raise InputError(f"Cannot write {path}: it holds corrections that this model lacks. {advice}")


def _has_taken_in(model: Model, given: GivenRules) -> bool:
    """Return whether the model starts with these rules, with all that a person may have set."""
    spell = speller(model.labels)
    others = given.other_terms
    concepts = [source for source in given.rules if not source.is_other_term]
    if len(model.rules) < len(concepts) or len(model.other_terms) < len(others):
        return False
    for source, entry in (*zip(concepts, model.rules, strict=False), *zip(others, model.other_terms, strict=False)):
        own = set(source.rule.branches)
        if not (own <= set(entry.rule.branches) if source.is_seed else source.rule == entry.rule):
            return False
        if source.name not in (None, entry.name) or (source.label and spell(source.label) != entry.label):
            return False
        if source.typed and not (entry.typed or source.is_seed):
            return False
    return all(model.label_thresholds.get(spell(label), value) == value for label, value in given.thresholds.items())


def _digest(model: Model) -> str:
    names = json.dumps([entry.name for entry in model.rules])
    return f"{crc32((checksum(to_document(model)) + names).encode()):08x}"


def _record(model: Model, entry: ModelRule, decimals: int | None) -> dict[str, Any]:
    statistics = entry.figures
    shares = {name: getattr(statistics, name, None) for name in _SHARES[:-1]}
    others = {label: round(weight, decimals) if decimals else weight for label, weight in entry.other_weights.items()}
    return {
        "label": str(entry.label),
        "name": OTHER_TERM if isinstance(entry, OtherTerm) else entry.name,
        "rule": f'"{entry.rule}"' if not decimals and _is_coerced(entry.rule) else str(entry.rule),
        "weight": float(entry.weight),
        "matches": getattr(statistics, "matches", None),
        "hits": getattr(statistics, "hits", None),
        **{name: None if share is None else round(share, 4) for name, share in shares.items()},
        "out of fold": entry.evidence and out_of_fold(entry.evidence),
        "base rate": entry.evidence and entry.evidence.base_rate,
        "other weights": format_weights(others) or None,
        "intercept": model.label_intercepts.get(entry.label),
        "threshold": model.label_thresholds.get(entry.label),
        **({"seed": None} if model.counts_branches else {}),
        "fixed": "yes" if entry.typed or model.training.edited else None,
    }


def _is_coerced(rule: Rule) -> bool:
    term = rule.term
    return term is not None and str(term) == term.text and bool(_COERCED.fullmatch(term.text))


def _saved(model: Model) -> list[Saved]:
    given = GivenRules.from_model(model)
    origin = _without_long_options(Origin.of(model))
    digest = _digest(model)
    with_row = Counter(entry.label for entry in model.voters)
    terms = pack_terms(written_forms(entry.rule for entry in model.voters))
    # A few rows are enough to hold the terms, whichever a person deletes.
    with_terms = {len(model.voters), *(2**power for power in range(16))} if len(terms) <= 2 * _MAX_OPTION_LENGTH else ()
    return [
        Saved(
            rule=rule_digest(entry.label, entry.rule),
            weights=weights_digest({entry.label: entry.weight} | entry.weights),
            name=name_digest(entry.name),
            weight=entry.weight,
            intercept=model.label_intercepts.get(entry.label),
            threshold=model.label_thresholds.get(entry.label),
            counts=own.counts,
            typed=own.typed,
            evidence=own.evidence,
            other_terms=len(model.other_terms),
            terms=terms if number in with_terms else "",
            label=str(entry.label),
            row=number,
            rows=with_row[entry.label],
            labels=len(with_row),
            model=digest,
            origin=origin,
            intercepts={label: value for label, value in given.intercepts.items() if label not in with_row},
            thresholds={label: value for label, value in given.thresholds.items() if label not in with_row},
            had_words=given.had_words,
            calibrations={
                key: own for key, own in given.calibrations.items() if key == entry.label or key not in with_row
            },
        )
        for number, (entry, own) in enumerate(zip(model.voters, given.rules, strict=True), 1)
    ]


def _without_long_options(origin: Origin) -> Origin:
    options = dict(origin.options)
    for name, value in origin.options.items():
        if len(json.dumps(value)) > _MAX_OPTION_LENGTH:
            notify(f"The model's {parameter(name)} is too long for a codebook to hold. Give it again when you extend.")
            del options[name]
    return replace(origin, options=options)


def _csv_cell(value: Any) -> str:
    """Escape a formula. Reading takes one apostrophe off, so a text that looks escaped already gets one more."""
    text = "" if value is None else str(value)
    bare = text.lstrip("'")
    return text if escape_formulas([bare]) == [bare] else f"'{text}"


def _markdown(model: Model, columns: list[str], records: list[dict[str, Any]]) -> str:
    alignments = ["---" if name in _WIDTHS else "---:" for name in columns]
    rows = [columns, alignments, *([_markdown_cell(name, record[name]) for name in columns] for record in records)]
    summary = summarise(model)
    notes = [
        model.decision_sentence,
        "A star matches any ending." if any("*" in record["rule"] for record in records) else None,
        "A bar joins the forms of one word."
        if any(term.inflections for row in model.voters for term in row.rule.terms)
        else None,
        "Coverage is the share of the texts that a row matches, and precision the share of those that have its label.",
        summary.evidence,
        summary.default,
        summary.words,
    ]
    note = _markdown_cell("note", " ".join(filter(None, notes)))
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\n{note}\n"


def _held_out_sentences(model: Model) -> str:
    training = model.training
    if training.held_out is None:
        return ""
    name, value = training.held_out.headline
    heading = f"{held_out_title(training, training.held_out.documents)}. The {name} is {percent(value)}."
    sentences = (heading, agreement_sentence(training.held_out), baseline_sentence(training.held_out))
    return f"\n{markdown_text(' '.join(filter(None, sentences)))}\n"


def markdown_text(text: str) -> str:
    """Write any text so that Markdown shows it as it is, on one line."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(text))


def _markdown_cell(column: str, value: Any) -> str:
    if value is None:
        return ""
    if column in _SHARES:
        return percent(value, digits=0)
    if isinstance(value, str):
        return markdown_text(value)
    return f"{value:,}" if column in ("matches", "hits") else f"{value:.2f}"
