"""Learn rules from labelled texts and print the report."""

import argparse

from gpboolean.cli.learning import (
    add_learning_arguments,
    add_vote_arguments,
    learn_and_report,
    learning_params,
    read_corpora,
)
from gpboolean.cli.report import add_display_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    add = parser.add_argument
    add("--search", choices=("boosted", "paper"), default="boosted", help="paper is the published method")
    add("--rules", type=int, metavar="N", help="the most rules (default: 30, or 3 a class; paper: 15 a class)")
    add("--max-terms", type=int, metavar="N", help="the most terms in a rule (default: 12; paper: no limit)")
    add("--with-words", action="store_true", help="stack the rules with all the single words")
    add_vote_arguments(parser)
    add_display_arguments(parser)
    add = parser.add_argument_group("search").add_argument
    add("--fitness", choices=("gp", "c", "cw", "ch", "cwh"), type=str.lower, help="for paper (default: cwh)")
    add("--engine", choices=("compiled", "gplearn"), default="compiled", help="for paper; gplearn takes minutes")
    add("--population", type=int, metavar="N", help="trees in each generation")
    add("--generations", type=int, metavar="N", help="generations in each run")
    add_learning_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """Run the command."""
    params = learning_params(arguments)
    corpus, test = read_corpora(arguments)

    from gpboolean.estimators.rule_classifier import RuleClassifier

    learn_and_report(RuleClassifier(), params, corpus, arguments, test=test)
