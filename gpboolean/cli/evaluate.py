"""Measure a saved model on labelled texts: accuracy, each label's F1 and the confusion matrix.

These count every document. A last table gives the coverage and the accuracy at each confidence threshold.
"""

import argparse

from gpboolean.cli.data import add_data_arguments
from gpboolean.cli.option_types import share
from gpboolean.cli.report import audit_data, skip_repeated_notices, warnings_with_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    parser.add_argument("model", metavar="MODEL", help="a file that fit, concepts or query wrote")
    parser.add_argument("--min-confidence", type=share, metavar="P", help="a threshold to try in place of the model's")
    parser.add_argument("--json", action="store_true", help="print the metrics as JSON")
    add_data_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """Run the command."""
    from gpboolean.model.file import load
    from gpboolean.report.metrics import evaluation_as_json, evaluation_report
    from gpboolean.report.terminal import show, show_json

    model = load(arguments.model)
    skip_repeated_notices(arguments)
    audit = audit_data(model, arguments)
    warnings = warnings_with_flags(model, audit)
    if arguments.json:
        show_json(evaluation_as_json(audit, arguments.min_confidence, warnings))
    else:
        show(evaluation_report(audit, arguments.min_confidence, warnings))
