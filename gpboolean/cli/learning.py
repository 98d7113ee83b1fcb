"""What the commands that learn a model share: options, reading and saving.

A flag reaches the classifier's parameter of the same name, or of the name in `gpboolean.cli.messages.RENAMED`.
"""

import argparse
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpboolean.cli.data import add_data_arguments, read_data
from gpboolean.cli.interrupts import Interrupts
from gpboolean.cli.messages import flag_of, tell
from gpboolean.cli.option_types import share
from gpboolean.cli.report import add_display_arguments, print_report, skip_repeated_notices
from gpboolean.cli.scheduler import add_scheduler_argument
from gpboolean.corpus.files import decode, suffix_of
from gpboolean.corpus.workbook import SUFFIXES as WORKBOOK_SUFFIXES
from gpboolean.export.targets import WITH_TOKENIZER
from gpboolean.model.replacing import check_replaces
from gpboolean.utils.checks import check_integer, check_number
from gpboolean.utils.errors import InputError, notify
from gpboolean.utils.file_kinds import FileKind, notify_if_misnamed
from gpboolean.utils.files import check_output, unused_name

if TYPE_CHECKING:
    from gpboolean.corpus.corpus import Corpus
    from gpboolean.model.base import Model


def add_learning_arguments(parser: argparse.ArgumentParser, *, is_vote: bool) -> None:
    """Add the options of every command that learns a model. Those that most people need are in no group."""
    add = parser.add_argument
    add("-o", "--output", metavar="MODEL", help="save the model to this file")
    add("--from-rules", metavar="FILE", help="use these rules in place of a search: a codebook, a list or a model")
    add("--test", metavar="FILE", help="take the held-out metrics on this file")
    summary = "learn this label alone, against the rest; with --multi-label, repeat it for each label to learn"
    add("--target", metavar="LABEL", action="append", help=summary)
    add = parser.add_argument_group("the model and its metrics").add_argument
    add("--multi-label", action="store_true", help="give each text all its labels")
    add("--extend", action="store_true", help="keep the rules of --from-rules, and learn what they miss")
    add("--rules-sheet", metavar="NAME", help="the sheet of that codebook, if it has several")
    if is_vote:
        add("--class-weight", choices=("balanced",), help="make small classes count as much as large ones")
        add("--min-confidence", type=share, metavar="P", help="abstain below this probability")
        add("--folds", type=int, metavar="N", help="take the held-out metrics from N folds, in place of one split")
    add("--no-holdout", action="store_true", help="skip the held-out metrics")
    add("--json", action="store_true", help="print the report as JSON")
    add_display_arguments(parser)
    add = parser.add_argument_group("terms").add_argument
    add("--for", dest="for_engine", choices=WITH_TOKENIZER, help="read text as this engine does, for export")
    add("--tokenizer", choices=("default", "tweet", "treebank"), help="the last two are NLTK's")
    add("--stem", metavar="LANGUAGE", help="a Snowball stemmer, such as english")
    add("--negation", action=argparse.BooleanOptionalAction, help="mark the words after a negation, as in good_NEG")
    add("--max-phrase", type=int, metavar="N", help="the most words in a phrase")
    add("--prefixes", action=argparse.BooleanOptionalAction, help="whether to offer terms such as refund*")
    add("--min-df", type=int, metavar="N", help="drop terms that fewer documents have")
    add("--stop-words", metavar="LANGUAGE|FILE", help="such as english or german, or a file with a word on each line")
    add("--ban", metavar="TERM", action="append", help="never use this term; repeatable")
    add = parser.add_argument_group("running").add_argument
    add("--seed", type=int, default=0, metavar="N", help="the same seed gives the same rules (default: 0)")
    add("--jobs", type=int, default=-1, metavar="N", help="workers (default: one on each core)")
    add_scheduler_argument(add)
    add("--time-limit", type=float, metavar="SECONDS", help="end the search by then, as Ctrl-C does, and keep its best")
    add_data_arguments(parser)


def learning_params(arguments: argparse.Namespace, *inputs: str | None) -> dict[str, Any]:
    """Check the shared options, and return the classifier's parameters that are not simply their flag's value.

    `inputs` are further files that the model must not overwrite.
    """
    if arguments.output is not None:
        others = [arguments.test, arguments.stop_words, arguments.from_rules, *inputs]
        check_output(arguments.output, FileKind.MODEL, [*arguments.data, *others])
        check_replaces(arguments.output, has_given_rules=arguments.from_rules is not None, cut_short=False)
        notify_if_misnamed(arguments.output, "the model as JSON", ".json")
    if arguments.for_engine and (arguments.tokenizer or arguments.stem or arguments.negation):
        raise InputError("--for reads text as the engine does. Leave out --tokenizer, --stem and --negation.")
    check_integer("random_state", arguments.seed, 0, 2**32 - 1)
    check_number("time_limit", arguments.time_limit or 0, 0)
    given = None
    if arguments.from_rules is not None:
        from gpboolean.codebook.reading import read_rules

        data_has_sheets = any(suffix_of(name) in WORKBOOK_SUFFIXES for name in arguments.data)
        given = read_rules(
            arguments.from_rules, arguments.rules_sheet or (None if data_has_sheets else arguments.sheet)
        )
    is_multi_label = arguments.multi_label or bool(given and given.origin and given.origin.multi_label)
    return {
        "target": _target(arguments.target, is_multi_label),
        "rules": given,
        "holdout": not arguments.no_holdout,
        "tokenizer": arguments.for_engine or arguments.tokenizer,
        "stem": arguments.stem and arguments.stem.lower(),
        "stop_words": _stop_words(arguments.stop_words),
        "time_limit": None,  # `Interrupts` keeps the time.
    }


def read_corpora(arguments: argparse.Namespace, *, keep_unlabelled: bool = False) -> tuple["Corpus", "Corpus | None"]:
    """Read DATA, and the --test file, if there is one, from the same columns."""
    corpus = read_data(arguments, keep_unlabelled=keep_unlabelled)
    if not arguments.test:
        return corpus, None
    test = read_data(arguments, arguments.test, like=corpus)
    return corpus, test


def learn_and_report(
    classifier: Any, params: dict[str, Any], corpus: "Corpus", arguments: argparse.Namespace, **fit_params: Any
) -> "Model":
    """Fit a classifier, with progress and within the time limit; then save its model and print the report.

    It gets the `params` from `learning_params`, and each of its other parameters from the flag for it.
    """
    from gpboolean.report.progress import progress_bars

    by_flag = {"--" + name.replace("_", "-"): value for name, value in vars(arguments).items()}
    params = {name: by_flag.get(flag_of(name)) for name in classifier.get_params()} | params
    classifier.set_params(**{name: value for name, value in params.items() if value is not None})
    skip_repeated_notices(arguments)
    interrupts = Interrupts(arguments.time_limit, arguments.output)
    with interrupts.deferred():
        # A verbose transformer prints its generations, which are progress and no result.
        with progress_bars(), interrupts.learning(), redirect_stdout(sys.stderr):
            model = classifier.fit(corpus.texts, corpus.labels, groups=corpus.groups, **fit_params).model_
        refusal = _save(model, corpus, arguments.output)
        print_report(model, None, arguments)
    if refusal:
        raise refusal
    return model


def _target(targets: list[str] | None, is_multi_label: bool) -> str | list[str] | None:
    if targets is None or is_multi_label:
        return targets
    if len(set(targets)) > 1:
        notify(f"--target was given more than once, and only {targets[-1]!r} counts. To learn each, add --multi-label.")
    return targets[-1]


def _stop_words(name: str | None) -> str | list[str] | None:
    """Return the `stop_words` parameter for a value of --stop-words."""
    from stop_words import LANGUAGE_MAPPING

    languages = sorted(LANGUAGE_MAPPING.values())
    if name is None or name in languages:
        return name
    if Path(name).exists() and not Path(name).is_dir():
        return decode(Path(name).read_bytes(), name).split()
    if name.lower() in languages:
        return name.lower()
    raise InputError(
        f"There is no file {name}. Give --stop-words a file with a word on each line, or one of {', '.join(languages)}."
    )


def _save(model: "Model", corpus: "Corpus", path: str | None) -> InputError | None:
    """Save the model with its columns. If it must not replace the file, save it beside that, and return why."""
    if path is None:
        tell("The model was not saved; add -o MODEL to keep it.")
        return None
    model = replace(model, text_columns=corpus.text_columns, label_column=corpus.label_column)
    try:
        check_replaces(path, has_given_rules=model.training.has_given_rules, cut_short=model.training.cut_short)
    except InputError as refusal:
        other = unused_name(path, "new")
        model.save(other)
        tell(f"Saved the model to {other}, and left {path} as it was.")
        return refusal
    model.save(path)
    tell(f"Saved the model to {path}.")
    return None
