"""Learn a rule that works by itself, for a search box or a filter: one for each label, or one for --target.

Each has the best F-beta within --max-terms, the best precision at --min-recall, or the best recall at --min-precision.
Where several match a document the most precise gives the label, and where none does it gets the default label,
if there is one.
"""

import argparse

from gpboolean.cli.learning import add_learning_arguments, learn_and_report, learning_params, read_corpora
from gpboolean.cli.option_types import share


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    parser.add_argument("--max-terms", type=int, metavar="N", help="the most terms in a query (default: 16)")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--beta", type=float, metavar="B", help="above 1, recall counts more (default: 1; 1.25 for routing)")
    add("--min-recall", type=share, metavar="R", help="the recall to reach on unseen documents, such as 0.95")
    add("--min-precision", type=share, metavar="P", help="the precision to reach on unseen documents")
    add = parser.add_argument_group("search").add_argument
    add("--default-label", metavar="LABEL", help="the label of the texts that no query matches")
    add("--folds", type=int, metavar="N", help="to choose each query's size on, and to score it (default: 5)")
    add("--population", type=int, metavar="N", help="trees in each generation")
    add("--generations", type=int, metavar="N", help="generations in each run")
    add_learning_arguments(parser, is_vote=False)


def run(arguments: argparse.Namespace) -> None:
    """Run the command."""
    params = learning_params(arguments)
    corpus, test = read_corpora(arguments)

    from gpboolean.estimators.query_classifier import QueryClassifier

    learn_and_report(QueryClassifier(), params, corpus, arguments, test=test, incomplete=corpus.incomplete)
