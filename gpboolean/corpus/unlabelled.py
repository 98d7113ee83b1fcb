"""Further texts for a corpus, from an input that may have another format and other columns."""

import os
import warnings
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain

from gpboolean.corpus.columns import choose_text, position_by_name, same_column
from gpboolean.corpus.corpus import Corpus
from gpboolean.corpus.files import detect_encoding, open_file, suffix_of
from gpboolean.corpus.formats import open_tables
from gpboolean.corpus.options import Options
from gpboolean.corpus.table import Table
from gpboolean.utils.errors import InputError, Notice, listing


def read_texts(path: str, corpus: Corpus, options: Options) -> Corpus:
    """Read an input's texts, and ignore any labels in it.

    Parameters
    ----------
    path : str
        As in `read_corpus`.
    corpus : Corpus
        The labelled texts. Their text columns are used where the input has them.
    options : Options
        How those were read. They apply only to an input of the same shape; all is detected for any other.

    Returns
    -------
    Corpus
        With None for every label.
    """
    names = tuple(name for name in (*corpus.text_columns, corpus.label_column) if name)
    encoding = options.encoding if options.encoding and _is_legacy_text(path) else None
    given = replace(options, encoding=encoding, expected_names=names)
    detected = Options(encoding, expected_names=names)
    options = given if given != detected and _has_shape_of(corpus, path, given) else detected

    texts = []
    sources = []
    with closing(open_tables(path, options)) as tables:
        first = next(tables)
        text_at = _text_positions(first, corpus)
        for table in chain([first], tables):
            positions = [same_column(table, first, position) for position in text_at]
            texts += [text for _, _, text in table.documents(positions) if text]
            sources.append(table.source)
    if not texts:
        raise InputError(f"{path} has no texts. Export it again, or name another file.")
    columns = tuple(first.columns[position] for position in text_at)
    return Corpus(texts, [None] * len(texts), text_columns=columns, sources=tuple(sources))


def _is_legacy_text(path: str) -> bool:
    """Tell whether a file is in an encoding that detection can get wrong, as it does not with the UTFs."""
    if not os.path.isfile(path):
        return False
    with open_file(path, Options()) as file, suppress(InputError):
        return not (detect_encoding(file.head, path) or "").startswith("utf")
    return True


def _has_shape_of(corpus: Corpus, path: str, options: Options) -> bool:
    """Tell whether an input shows the corpus's columns under these options."""
    if not os.path.isfile(path) and not os.path.isdir(path):
        return False  # A pipe cannot be read a second time.
    try:
        with warnings.catch_warnings(action="ignore", category=Notice), closing(open_tables(path, options)) as tables:
            table = next(tables)
    except InputError:
        return False
    original = corpus.sources[0]
    if original.header:
        return all(position_by_name(table, name) is not None for name in corpus.text_columns)
    # Columns that no header names appear in any file that is split in that way.
    return table.columns == original.columns and suffix_of(table.source.name) == suffix_of(original.name)


def _text_positions(table: Table, corpus: Corpus) -> list[int]:
    if not table.sample:
        return []
    # Other columns than the corpus's are to be expected here.
    has_text = any(position_by_name(table, name) is not None for name in corpus.text_columns)
    try:
        return choose_text(table, (), corpus.text_columns if has_text else ())
    except InputError as error:  # Its advice is to set `text`, which belongs to the corpus.
        raise InputError(
            f"{table.source.name}: it is not evident which of {listing(table.columns)} holds the text. "
            "Name that column 'text', or as it is named in the labelled data."
        ) from error
