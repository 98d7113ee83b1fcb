"""What the commands that learn a model share: options, reading and saving."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpboolean.cli.data import add_data_arguments, read_data
from gpboolean.cli.interrupts import Interrupts
from gpboolean.cli.notices import tell
from gpboolean.cli.report import print_report
from gpboolean.cli.scheduler import add_scheduler_argument
from gpboolean.cli.values import read_text
from gpboolean.export.engines import ENGINES
from gpboolean.utils.checks import check_integer, check_number
from gpboolean.utils.errors import InputError, listing, notify
from gpboolean.utils.files import check_output
from gpboolean.utils.labels import label_key

if TYPE_CHECKING:
    from gpboolean.corpus.corpus import Corpus
    from gpboolean.model.base import Model

_DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".jsonl", ".parquet", ".arff", ".gz")


def add_learning_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of every command that learns a model."""
    parser.add_argument("-o", "--output", metavar="MODEL", help="save the model to this file")
    parser.add_argument("--target", metavar="LABEL", help="learn this label alone, against the rest")
    parser.add_argument("--test", metavar="FILE", help="take the held-out figures on this file")
    parser.add_argument("--no-holdout", action="store_true", help="skip the held-out figures, which cost more fits")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    add = parser.add_argument_group("terms").add_argument
    add("--for", dest="for_engine", choices=ENGINES, help="read text as this search engine does, for export")
    add("--tokenizer", choices=("default", "tweet", "treebank"), help="the last two are NLTK's")
    add("--stem", metavar="LANGUAGE", help="a Snowball stemmer, such as english")
    add("--negation", action="store_true", help="mark the words after a negation, as in good_NEG")
    add("--max-phrase", type=int, metavar="N", help="the most words in a phrase")
    add("--prefixes", action=argparse.BooleanOptionalAction, help="whether to offer terms such as refund*")
    add("--min-df", type=int, metavar="N", help="drop terms that fewer documents have")
    add("--stop-words", metavar="FILE", help="a file with a word on each line, or english")
    add("--ban", metavar="TERM", action="append", help="never use this term; repeatable")
    add = parser.add_argument_group("running").add_argument
    add("--seed", type=int, default=0, metavar="N", help="the same seed gives the same rules (default: 0)")
    add("--jobs", type=int, default=-1, metavar="N", help="workers (default: one on each core)")
    add_scheduler_argument(add)
    add("--time-limit", type=float, metavar="SECONDS", help="end the search by then, as Ctrl-C does, and keep its best")
    add_data_arguments(parser)


def learning_options(arguments: argparse.Namespace, *inputs: str | None) -> dict[str, Any]:
    """The checked options as an estimator's parameters. `inputs` are further files that must not be overwritten."""
    if arguments.output is not None:
        check_output(arguments.output, [*arguments.data, arguments.test, arguments.stop_words, *inputs])
        if Path(arguments.output).suffix.lower() in _DATA_SUFFIXES and Path(arguments.output).exists():
            raise InputError(
                f"-o saves a model, and would overwrite {arguments.output}. Give a name such as model.json."
            )
    if arguments.for_engine and (arguments.tokenizer or arguments.stem or arguments.negation):
        raise InputError("--for reads text as the engine does. Leave out --tokenizer, --stem and --negation.")
    check_integer("seed", arguments.seed, 0, 2**32 - 1)
    check_number("time_limit", arguments.time_limit or 0, 0)
    stop_words = arguments.stop_words
    options = {
        "target": arguments.target,
        "tokenizer": arguments.for_engine or arguments.tokenizer,
        "stem": arguments.stem and arguments.stem.lower(),
        "negation": arguments.negation,
        "max_phrase": arguments.max_phrase,
        "prefixes": arguments.prefixes,
        "min_df": arguments.min_df,
        "stop_words": stop_words if stop_words in (None, "english") else read_text(stop_words).split(),
        "banned": arguments.ban,
        "n_jobs": arguments.jobs,
        "random_state": arguments.seed,
    }
    return {name: value for name, value in options.items() if value is not None}


def read_corpora(arguments: argparse.Namespace) -> tuple["Corpus", "Corpus | None"]:
    """DATA, and the --test file, if there is one, from the same columns."""
    corpus = read_data(arguments)
    if not arguments.test:
        return corpus, None
    test = read_data(arguments, arguments.test, text_columns=corpus.text_columns, label_column=corpus.label_column)
    _check_test(corpus, test, arguments.target)
    return corpus, test


def learn_and_report(learn: Callable[[], "Model"], corpus: "Corpus", arguments: argparse.Namespace) -> None:
    """Learn a model, with progress and within the time limit; then save it and print its report."""
    from gpboolean.report.progress import progress_bars

    interrupts = Interrupts(arguments.time_limit, arguments.output)
    with interrupts.heeded():
        with progress_bars(), interrupts.learning():
            model = learn()
        _save(model, corpus, arguments.output)
        print_report(model, None, arguments)


def _save(model: "Model", corpus: "Corpus", path: str | None) -> None:
    """Save the model with the columns that it was trained on, if a file was asked for."""
    if path is not None:
        replace(model, text_columns=corpus.text_columns, label_column=corpus.label_column).save(path)
    tell("The model was not saved; add -o MODEL to keep it." if path is None else f"Saved the model to {path}.")


def _check_test(corpus: "Corpus", test: "Corpus", target: str | None) -> None:
    """Refuse, before the search, a test file with other labels; and say so if some of its texts are trained on."""
    known, found = corpus.label_counts(), test.label_counts()
    if target is None and set(map(label_key, known)).isdisjoint(map(label_key, found)):
        raise InputError(
            f"The test file's labels ({listing(found)}) are none of the training labels ({listing(known)}). "
            "Give a test file with the same labels."
        )
    if shared := len(set(test.texts).intersection(corpus.texts)):
        notify(f"{shared:,} of the test texts are also training texts, which flatters the held-out figure.")
