"""Measure a saved model on labelled texts: accuracy, each label's F1 and the confusion matrix.

These count every document. A last table gives the share answered, and its accuracy, at each confidence threshold.
"""

import argparse

from gpboolean.cli.data import add_data_arguments
from gpboolean.cli.opening import open_model
from gpboolean.cli.report import audit_data, warn_of_training_data
from gpboolean.cli.values import share


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    parser.add_argument("model", metavar="MODEL", help="a file that fit or query wrote")
    parser.add_argument("--min-confidence", type=share, metavar="P", help="a threshold to try in place of the model's")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    add_data_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """Run the command."""
    from gpboolean.report.answered import answered_as_json, answered_report, threshold_remark
    from gpboolean.report.scores import confusion, headline, label_table, remarks, scores_as_json
    from gpboolean.report.terminal import show, show_json

    model, override = open_model(arguments.model), arguments.min_confidence
    found = audit_data(model, arguments)
    warn_of_training_data(found)
    outcomes, scores = found.outcomes, found.outcomes.scores
    if arguments.json:
        show_json((scores_as_json(scores) or {}) | answered_as_json(model, outcomes, override))
        return
    show(headline(scores), *remarks(scores), *threshold_remark(model, override), " ", label_table(scores), " ")
    show(confusion(scores), " ", *answered_report(model, outcomes, override))
