"""Show what changed between two models: the rules and terms that came and went, and the weights that moved.

With DATA, it also shows the documents that changed label and, if they have labels, whether for the better.
"""

import argparse

from gpboolean.cli.data import add_data_arguments, read_data
from gpboolean.utils.checks import check_integer

_SEEN = (
    "These are the training documents of {}, and a model does better on those than on others. "
    "To learn which model is better, give documents that neither has seen."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    add = parser.add_argument
    add("old", metavar="OLD", help="a model file")
    add("new", metavar="NEW", help="a model file")
    add("--examples", type=int, default=3, metavar="N", help="documents to quote of each kind of change (default: 3)")
    add("--json", action="store_true", help="print the changes as JSON, with the index of every changed document")
    add_data_arguments(parser, required=False)


def run(arguments: argparse.Namespace) -> None:
    """Run the command."""
    from gpboolean.analysis.audit import are_training_texts
    from gpboolean.analysis.diff import diff_models
    from gpboolean.model.file import load
    from gpboolean.report.diff import diff_as_json, diff_report
    from gpboolean.report.terminal import show, show_json

    check_integer("examples", arguments.examples, 0)
    old = load(arguments.old)
    new = load(arguments.new)
    texts = None
    labels = None
    warnings = []
    if arguments.data:
        corpus = read_data(arguments, like=new, need_labels=False)
        texts = corpus.texts
        labels = corpus.labels if corpus.label_counts() else None
    if texts and labels:
        models = {arguments.old: old, arguments.new: new}
        if seen := [path for path, model in models.items() if are_training_texts(model, texts)]:
            warnings.append(_SEEN.format(" and ".join(seen)))
    diff = diff_models(old, new, texts, labels)
    if arguments.json:
        show_json(diff_as_json(diff, warnings))
    else:
        show(diff_report(diff, texts or [], arguments.examples, warnings))
