"""The arguments of every command that reads DATA."""

import argparse
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from gpboolean.cli.messages import tell
from gpboolean.corpus.batches import Batches
from gpboolean.corpus.columns import FORMATS_WITHOUT_COLUMNS, column_phrase
from gpboolean.corpus.corpus import Corpus
from gpboolean.corpus.formats import FORMATS_BY_NAME
from gpboolean.corpus.labels import is_missing_mark
from gpboolean.corpus.options import Options
from gpboolean.corpus.reading import read_corpus
from gpboolean.corpus.unlabelled import read_texts
from gpboolean.utils.errors import counted
from gpboolean.utils.labels import labels_of

if TYPE_CHECKING:
    from gpboolean.model.base import Model

_FILE_OPTIONS = ("encoding", "delimiter", "quote", "header", "sheet", "format")


def add_data_arguments(parser: argparse.ArgumentParser, *, required: bool = True, labelled: bool = True) -> None:
    """Add DATA and the options that say how to read it; those about labels and groups only if `labelled`."""
    parser.add_argument(
        "data",
        metavar="DATA",
        nargs="+" if required else "*",
        help="files with the same columns, a folder, - for standard input, or movie-reviews",
    )
    add = parser.add_argument_group("reading DATA", "COL is a column's name, or its number from 1.").add_argument
    parser.add_argument("--text", metavar="COL", action="append", help="the text column; repeat it to join several")
    if labelled:
        add_label_arguments(add, parser.add_argument)
        add("--label-by-file", action="store_true", help="label each file's texts with its name")
        add("--group", metavar="COL", help="keep rows that share this value in the same fold")
        add("--group-by-file", action="store_true", help="keep each file in the same fold")
    else:
        parser.set_defaults(label=None)
    formats = list(FORMATS_BY_NAME)
    add("--format", choices=formats, type=str.lower, metavar="NAME", help=f"one of {', '.join(formats)}")
    add("--encoding", metavar="NAME", help="such as utf-8, utf-16 or cp1252")
    add("--delimiter", metavar="MARK", help="a character, or tab, comma, semicolon, pipe or space")
    add("--quote", metavar="MARK", help="double, single, or none where quotes are plain text")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row names the columns")
    add("--sheet", metavar="NAME", help="the sheet of a workbook, by name or number")


def add_label_arguments(add: Callable[..., Any], add_first: Callable[..., Any] | None = None) -> None:
    """Add the options that say how to read a column of labels. `add_first` takes the one that most people need."""
    summary = "the label column; repeat it for a column for each label"
    (add_first or add)("--label", metavar="COL", action="append", help=summary)
    add("--label-separator", metavar="MARK", help="what stands between several labels in a cell, or none")
    add("--missing-label", metavar="MARK", action="append", help="a value, such as NA, that means no label")
    add("--keep-label", metavar="LABEL", action="append", help="a value, such as NA, that is a label as written")


def file_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the options that override what is detected about a file."""
    return {name: getattr(arguments, name) for name in _FILE_OPTIONS}


def read_data(
    arguments: argparse.Namespace,
    paths: Sequence[str] | str | None = None,
    *,
    like: "Model | Corpus | None" = None,
    need_labels: bool = True,
    keep_unlabelled: bool = False,
) -> Corpus:
    """Read DATA, or other `paths` under the same options, and show which columns were chosen.

    They are read `like` a model's training data or a corpus: from its columns, where the file has them and the user
    named none, and with its labels taken for labels. Groups apply to DATA alone, since nothing else is split.
    `keep_unlabelled` says that the command will use the rows that have no label.
    """
    is_data = paths is None or paths == arguments.data
    known = {label for entry in set(like.labels) for label in labels_of(entry)} if like else set()
    corpus = read_corpus(
        arguments.data if paths is None else paths,
        arguments.text,
        arguments.label,
        group=arguments.group if is_data else None,
        group_by_file=arguments.group_by_file and is_data,
        label_by_file=arguments.label_by_file,
        label_separator=arguments.label_separator,
        missing_label=arguments.missing_label,
        keep_label=[*(arguments.keep_label or ()), *filter(is_missing_mark, known)],
        trained_text=like.text_columns if like else (),
        trained_label=like.label_column if like else None,
        need_labels=need_labels,
        keep_unlabelled=keep_unlabelled,
        **file_options(arguments),
    )
    amount = counted(len(corpus), "document")
    if keep_unlabelled and corpus.unlabelled:
        amount = f"{counted(len(corpus), 'labelled document')} and {len(corpus.unlabelled):,} without a label"
    tell(_summary(corpus, amount))
    return corpus


def open_batches(
    model: "Model | None", arguments: argparse.Namespace, *columns: str | None, repeats_rows: bool = False
) -> Batches:
    """Open DATA to read every row, and show which column is the text.

    The `columns` help to find the header. `repeats_rows` says that every cell will be written out again.
    """
    names = tuple(name for name in (*(arguments.label or ()), model.label_column if model else None, *columns) if name)
    options = Options(**file_options(arguments), expected_names=names, all_columns=repeats_rows or any(columns))
    batches = Batches(arguments.data, arguments.text or (), model.text_columns if model else (), options)
    if len(batches.source.columns) > 1:
        tell(f"Reading {batches.source.name}: text from {column_phrase(batches.text_columns)}.")
    return batches


def read_unlabelled(arguments: argparse.Namespace, paths: Sequence[str] | None, corpus: Corpus) -> list[str]:
    """Return the texts of the --unlabelled files, and show what was read. `corpus` is DATA, whose shape may differ."""
    texts = []
    for path in paths or ():
        extra = read_texts(path, corpus, Options(**file_options(arguments)))
        tell(_summary(extra, counted(len(extra), "unlabelled document")))
        texts += extra.texts
    return texts


def _summary(corpus: Corpus, amount: str) -> str:
    first, *others = corpus.sources
    name = f"{first.name} and {counted(len(others), 'other file')}" if others else first.name
    summary = f"Read {amount} from {name}"
    if first.format not in FORMATS_WITHOUT_COLUMNS:
        summary += f": text from {column_phrase(corpus.text_columns)}"
        if corpus.label_column:
            summary += f", labels from {column_phrase([corpus.label_column])}"
    return f"{summary}."
