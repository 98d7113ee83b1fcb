"""Show how a file was understood: its format, columns, labels and first rows."""

import argparse

from gpboolean.cli.data import add_data_arguments, read_data


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    add_data_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the same facts as JSON")


def run(arguments: argparse.Namespace) -> None:
    """Read the data and describe it."""
    from gpboolean.report.inspection import describe, inspection_report
    from gpboolean.report.terminal import show, show_json

    facts = describe(read_data(arguments, need_labels=False))
    if arguments.json:
        show_json(facts)
    else:
        show(inspection_report(facts))
