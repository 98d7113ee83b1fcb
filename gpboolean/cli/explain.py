"""Show why a saved model gives a text its label: the deciding words, and each rule that fired or was blocked."""

import argparse
import os
import sys

from gpboolean.cli.option_types import share
from gpboolean.corpus.files import decode
from gpboolean.utils.errors import InputError, notify


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    parser.add_argument("model", metavar="MODEL", help="a file that fit, concepts or query wrote")
    parser.add_argument("text", metavar="TEXT", help="the text itself, in quotes, or - for standard input")
    parser.add_argument("--min-confidence", type=share, metavar="P", help="a threshold in place of the model's")
    parser.add_argument("--json", action="store_true", help="print the explanation as JSON")


def run(arguments: argparse.Namespace) -> None:
    """Run the command."""
    from gpboolean.model.file import load
    from gpboolean.report.explanation import explanation_report
    from gpboolean.report.terminal import show, show_json

    model = load(arguments.model)
    explanation = model.explain(_read_text(arguments.text), arguments.min_confidence)
    if arguments.json:
        show_json(explanation)
    else:
        show(explanation_report(model, explanation))


def _read_text(argument: str) -> str:
    text = argument
    if argument == "-":
        text = decode(sys.stdin.buffer.read(), "Standard input").rstrip("\r\n")
    if not text.strip():
        raise InputError("The text is empty. Give it in quotes, or give - and send it to standard input.")
    if os.path.isfile(argument):
        notify(f"This explains the name {argument}, not the file. For the file, use: explain MODEL - < {argument}")
    return text
