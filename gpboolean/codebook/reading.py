"""Reading given rules: a list, a codebook that a person has corrected, or a saved model."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gpboolean.codebook.dictionaries import (
    LABELLED_YAML,
    YAML_SUFFIXES,
    is_liwc,
    read_liwc,
    read_yaml,
    refuse_other_formats,
)
from gpboolean.codebook.given import GivenRules, from_list
from gpboolean.codebook.table import read_codebook
from gpboolean.corpus import workbook
from gpboolean.corpus.files import decode
from gpboolean.model.base import Model
from gpboolean.model.file import load
from gpboolean.rules.rule import parse_lines
from gpboolean.utils.errors import InputError, notify
from gpboolean.utils.files import PathLike

_HEADER = re.compile(r'(?im)^(?!#)(?:[^\r\n]*?([,;\t]) *"?rule"? *(?:[,;\t\r\n]|\Z)|"?rule"? *([,;\t]))')
_MAX_TITLE = 5000


def read_rules(path: PathLike, rules_sheet: str | None = None) -> GivenRules:
    """Read rules to give to a classifier.

    Parameters
    ----------
    path : str or path
        A saved model; a codebook, which is any table with a ``rule`` column; a text file with a rule on each line; or a
        dictionary: LIWC's ``.dic``, quanteda's YAML, or a table of words and categories.
    rules_sheet : str, optional
        The sheet of a workbook, by its name or its number from 1.

    Returns
    -------
    GivenRules

    Raises
    ------
    InputError
        For a mistake, with its row or line.
    """
    source = read_source(os.fspath(path), rules_sheet)
    return GivenRules.from_model(source, os.fspath(path)) if isinstance(source, Model) else source


def read_source(path: str, rules_sheet: str | None = None) -> Model | GivenRules:
    """Do as `read_rules`, but return a model as it is."""
    suffix = Path(path).suffix.lower()
    if suffix in workbook.SUFFIXES:
        return _from_codebook(path, sheet=rules_sheet)
    refuse_other_formats(path)
    try:
        text = decode(Path(path).read_bytes(), path)
    except OSError as error:
        raise InputError(f"Cannot open the rules {path}: {error.strerror}. Check the path.") from error
    if suffix in YAML_SUFFIXES or text.startswith(LABELLED_YAML):
        return read_yaml(path, text)
    if is_liwc(path, text):
        return read_liwc(path, text)
    if text.lstrip().startswith("{"):
        return load(path)
    if text.startswith("| label | name | rule |"):
        raise InputError(f"{path} is a codebook for a paper. To edit one and take it back, write it as .xlsx or .csv.")
    refuse_other_formats(path, text)
    is_table = suffix in (".csv", ".tsv")
    # In a table there may be a title above the header. In a list, "rule" may be a word of a later line.
    if header := _HEADER.search(text, endpos=_MAX_TITLE) if is_table else _HEADER.match(text):
        return _from_codebook(path, delimiter=header[1] or header[2])
    if is_table and text.partition("\n")[0].strip().casefold() == "rule":
        return _from_codebook(path, delimiter=",")
    lines = [line for line in text.splitlines() if line.strip()]
    for mark in "\t;," if is_table else "\t":
        if 2 * sum(mark in line.strip() for line in lines) > len(lines):
            return _from_codebook(path, delimiter=mark)
    return from_list(parse_lines(text, path))


def _from_codebook(path: str, delimiter: str | None = None, sheet: str | None = None) -> GivenRules:
    book = read_codebook(path, delimiter, sheet)
    for notice in book.notices:
        notify(notice)
    return book.given


def as_given(rules: Any) -> GivenRules:
    """Read a classifier's `rules` parameter."""
    source = getattr(rules, "model_", rules)
    if isinstance(source, GivenRules):
        given = source
    elif isinstance(source, Model):
        given = GivenRules.from_model(source)
    elif isinstance(source, os.PathLike) or (isinstance(source, str) and os.path.isfile(source)):
        given = read_rules(source)
    elif hasattr(source, "get_params"):
        raise InputError("`rules` is a classifier that is not fitted, or was cloned. Give a fitted one's model_.")
    else:
        is_list = isinstance(source, Iterable) and not isinstance(source, str | dict)
        given = from_list(source if is_list and getattr(source, "ndim", 1) == 1 else ())
    if not given.rules:
        raise InputError(
            "`rules` must be a list of one rule or more, such as ['refund OR chargeback'], a model that has rules, "
            "or the path of a codebook."
        )
    return given
