"""Learn a rule that works by itself, for a search box or a filter: one for each label, or one for --target.

Each has the best F-beta within --max-terms, the best precision at --min-recall, or the best recall at --min-precision.
Where several match a document the most precise gives the label, and where none does there is no label.
"""

import argparse
from typing import Any

from gpboolean.cli.learning import add_learning_arguments, learn_and_report, learning_options, read_corpora
from gpboolean.cli.report import add_tree_argument
from gpboolean.cli.scheduler import on_scheduler
from gpboolean.cli.values import share


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    parser.add_argument("--max-terms", type=int, metavar="N", help="the most terms in a query (default: 16)")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--beta", type=float, metavar="B", help="above 1, recall counts more (default: 1; 1.25 for routing)")
    add("--min-recall", type=share, metavar="R", help="the recall to keep on unseen documents, such as 0.95")
    add("--min-precision", type=share, metavar="P", help="the precision to keep on unseen documents")
    add_tree_argument(parser)
    add = parser.add_argument_group("search").add_argument
    add("--folds", type=int, metavar="N", help="for the promise and the held-out figures (default: 5)")
    add("--population", type=int, metavar="N", help="trees in each generation")
    add("--generations", type=int, metavar="N", help="generations in each run")
    add_learning_arguments(parser)


@on_scheduler
def run(arguments: argparse.Namespace) -> None:
    """Run the command."""
    options = learning_options(arguments) | _search_options(arguments)
    corpus, test = read_corpora(arguments)

    from gpboolean.estimators.query_classifier import QueryClassifier

    data = corpus.texts, corpus.labels, corpus.groups, corpus.incomplete, test
    learn_and_report(lambda: QueryClassifier(**options).fit(*data).model_, corpus, arguments)


def _search_options(arguments: argparse.Namespace) -> dict[str, Any]:
    same = ("max_terms", "beta", "min_recall", "min_precision", "generations")
    options = {name: getattr(arguments, name) for name in same}
    options |= {"cv": arguments.folds, "population_size": arguments.population, "holdout": not arguments.no_holdout}
    return {name: value for name, value in options.items() if value is not None}
