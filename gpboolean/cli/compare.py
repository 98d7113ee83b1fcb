"""Cross-validate the rules against baselines and gplearn's defaults."""

import argparse
from dataclasses import asdict, replace

from gpboolean.cli.concepts import add_vectors_argument
from gpboolean.cli.data import add_data_arguments, read_data
from gpboolean.cli.messages import with_flags
from gpboolean.cli.plots import HISTORY_HELP, check_plot, write_plot
from gpboolean.cli.scheduler import add_scheduler_argument
from gpboolean.cli.settings import add_set_argument, search_params
from gpboolean.utils.checks import check_integer
from gpboolean.utils.errors import InputError
from gpboolean.utils.progress import announce_compiling

_MAX_REPEATS = 100
_MAX_SEED = 2**32 - 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    add = parser.add_argument
    add("--search", choices=("boosted", "paper", "concepts"), default="boosted", help="paper is the published method")
    add("--target", metavar="LABEL", help="learn this label alone, against the rest")
    add("--no-gplearn", action="store_true", help="leave out stock gplearn, which takes most of the time")
    add("--plot", metavar="FILE", help=f"for the first fold, beside gplearn's, {HISTORY_HELP}")
    add("--json", action="store_true", help="print the comparison as JSON")

    add = parser.add_argument_group("search").add_argument
    add("--rules", type=int, metavar="N", help="the most rules (default: 30, or 3 a class)")
    add("--max-terms", type=int, metavar="N", help="the most terms in a rule (default: 12; concepts: 40)")
    add("--min-df", type=int, metavar="N", help="rules use only terms that at least N documents have")
    add("--fitness", choices=("gp", "c", "cw", "ch", "cwh"), type=str.lower, help="for paper (default: cwh)")
    add("--with-words", action="store_true", help="stack the rules with all the single words")
    add_vectors_argument(add)
    add_set_argument(add)

    add = parser.add_argument_group("running").add_argument
    add("--metric", choices=("accuracy", "macro-f1"), help="default: accuracy, or macro-f1 if a class is over 75%%")
    add("--folds", type=int, default=5, metavar="N", help="folds of the cross-validation (default: 5)")
    add("--repeats", type=int, default=1, metavar="N", help="cross-validations; more narrow the intervals (default: 1)")
    add("--seed", type=int, default=0, metavar="N", help="the same seed gives the same scores (default: 0)")
    add("--jobs", type=int, default=-1, metavar="N", help="workers (default: one on each core)")
    add_scheduler_argument(add)
    add_data_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """Compare the methods on DATA, and print the table or its JSON."""
    check_integer("seed", arguments.seed, 0, _MAX_SEED)
    check_integer("repeats", arguments.repeats, 1, _MAX_REPEATS)
    check_plot(arguments.plot, arguments.data)
    corpus = read_data(arguments)

    # Imported here, so that --help and a mistake in the options load no scientific library.
    from gpboolean.estimators.task import make_task
    from gpboolean.evaluation.comparison import compare
    from gpboolean.report.comparison import comparison_report
    from gpboolean.report.plots import plot_histories
    from gpboolean.report.progress import progress_bars
    from gpboolean.report.terminal import show, show_json

    task = make_task(corpus.texts, corpus.labels, target=arguments.target, groups=corpus.groups)
    metric = None if arguments.metric is None else arguments.metric.replace("-", "_")
    with progress_bars(), announce_compiling():
        comparison = compare(
            task,
            folds=arguments.folds,
            seeds=range(arguments.seed, arguments.seed + arguments.repeats),
            n_rules=arguments.rules,
            max_terms=arguments.max_terms,
            metric=metric,
            with_gplearn=not arguments.no_gplearn,
            n_jobs=arguments.jobs,
            search=arguments.search,
            fitness=arguments.fitness,
            with_words=arguments.with_words,
            min_df=arguments.min_df,
            vectors=arguments.vectors,
            search_params=search_params(arguments),
        )
    comparison = replace(comparison, warnings=list(map(with_flags, comparison.warnings)))
    if arguments.json:
        show_json({"warnings": comparison.warnings} | asdict(comparison))
    else:
        show(comparison_report(comparison))
    if arguments.plot is not None:
        histories = {entry.name: entry.history for entry in comparison.methods if entry.history}
        if not histories:
            raise InputError(f"{arguments.plot} was not drawn: none of these methods records its generations.")
        write_plot(arguments.plot, plot_histories(histories))
