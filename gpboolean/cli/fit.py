"""Learn rules from labelled texts and print the report."""

import argparse

from gpboolean.cli.learning import (
    add_learning_arguments,
    learn_and_report,
    learning_params,
    read_corpora,
)
from gpboolean.cli.plots import HISTORY_HELP, check_plot, write_history
from gpboolean.cli.settings import add_set_argument, search_params


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    add = parser.add_argument
    add("--search", choices=("boosted", "paper"), default="boosted", help="paper is the published method")
    add("--rules", type=int, metavar="N", help="the most rules (default: 30, or 3 a class; paper: 15 a class)")
    add = parser.add_argument_group("search").add_argument
    add("--max-terms", type=int, metavar="N", help="the most terms in a rule (default: 12; paper: no limit)")
    add("--with-words", action="store_true", help="stack the rules with all the single words")
    add("--fitness", choices=("gp", "c", "cw", "ch", "cwh"), type=str.lower, help="for paper (default: cwh)")
    add("--engine", choices=("compiled", "gplearn"), default="compiled", help="for paper; gplearn takes minutes")
    add("--population", type=int, metavar="N", help="trees in each generation")
    add("--generations", type=int, metavar="N", help="generations in each run")
    add_set_argument(add)
    add("--plot", metavar="FILE", help=HISTORY_HELP)
    add_learning_arguments(parser, is_vote=True)


def run(arguments: argparse.Namespace) -> None:
    """Run the command."""
    params = learning_params(arguments) | {"search_params": search_params(arguments)}
    check_plot(arguments.plot, [*arguments.data, arguments.test, arguments.output])
    corpus, test = read_corpora(arguments)

    from gpboolean.estimators.rule_classifier import RuleClassifier

    model = learn_and_report(RuleClassifier(), params, corpus, arguments, test=test)
    write_history(arguments.plot, model)
