"""Reading given rules: a list, a codebook that a person has corrected, or a saved model."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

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
# Those of Lexicoder, LIWC, WordStat, Yoshikoder and quanteda. Read line by line, each word would be a rule of its own.
_DICTIONARY_SUFFIXES = (".lc3", ".lcd", ".dic", ".cat", ".ykd", ".yml", ".yaml")
_LEXICODER_CATEGORY = re.compile(r"\s*\+[^\W\d]")


def read_rules(path: PathLike, rules_sheet: str | None = None) -> GivenRules:
    """Read rules to give to a classifier.

    Parameters
    ----------
    path : str or path
        A saved model; a codebook, which is any table with a ``rule`` column; or a text file with a rule on each line.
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
    path = os.fspath(path)
    if Path(path).suffix.lower() in workbook.SUFFIXES:
        return _from_codebook(path, sheet=rules_sheet)
    try:
        text = decode(Path(path).read_bytes(), path)
    except OSError as error:
        raise InputError(f"Cannot open the rules {path}: {error.strerror}. Check the path.") from error
    if text.lstrip().startswith("{"):
        return GivenRules.from_model(load(path), path)
    if text.startswith("| label | name | rule |"):
        raise InputError(f"{path} is a codebook for a paper. To edit one and take it back, write it as .xlsx or .csv.")
    if Path(path).suffix.lower() in _DICTIONARY_SUFFIXES or _LEXICODER_CATEGORY.match(text):
        raise InputError(
            f"{path} looks like another tool's dictionary. Write each of its categories as one line, such as: "
            "awful* OR rude"
        )
    is_table = Path(path).suffix.lower() in (".csv", ".tsv")
    # In a table there may be a title above the header. In a list, "rule" may be a word of a later line.
    if header := _HEADER.search(text, endpos=_MAX_TITLE) if is_table else _HEADER.match(text):
        return _from_codebook(path, delimiter=header[1] or header[2])
    if is_table and text.partition("\n")[0].strip().casefold() == "rule":
        return _from_codebook(path, delimiter=",")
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
