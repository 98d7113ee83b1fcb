"""Estimate each label's share of the texts in DATA, which need no labels.

Counting predictions misleads, since a model errs more in one direction than the other. This corrects the counts for
the model's held-out errors, and gives an interval that includes the uncertainty of those.
"""

import argparse
from typing import TYPE_CHECKING

from gpboolean.cli.data import add_data_arguments, open_batches, read_data
from gpboolean.cli.messages import with_flags
from gpboolean.cli.report import skip_repeated_notices
from gpboolean.corpus.table import cell_text

if TYPE_CHECKING:
    from gpboolean.model.base import Model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file that fit, concepts or query wrote")
    add("--by", metavar="COL", help="also give the shares for each value of this column")
    add("--test", metavar="FILE", help="measure the model's errors on these labelled texts, which it has not seen")
    add("--label", metavar="COL", action="append", help="the label column of --test")
    add("--label-separator", metavar="MARK", help="what stands between several labels in a cell of --test, or none")
    add("--json", action="store_true", help="print the shares as JSON")
    add_data_arguments(parser, labelled=False)
    parser.set_defaults(label_by_file=False, group=None, group_by_file=False)


def run(arguments: argparse.Namespace) -> None:
    """Run the command."""
    from gpboolean.analysis.shares import estimate_shares
    from gpboolean.model.file import load
    from gpboolean.report.progress import progress_bars
    from gpboolean.report.shares import shares_as_json, shares_report
    from gpboolean.report.terminal import show, show_json

    model = load(arguments.model)
    skip_repeated_notices(arguments)
    test = None
    if arguments.test is not None:
        test = read_data(arguments, arguments.test, like=model)
    texts, groups = _read_texts(model, arguments)
    with progress_bars():
        result = estimate_shares(model, texts, groups, test)
    warnings = [with_flags(warning) for warning in result.warnings]
    if arguments.json:
        show_json(shares_as_json(result, arguments.by, warnings))
    else:
        show(shares_report(result, arguments.by, warnings))


def _read_texts(model: "Model", arguments: argparse.Namespace) -> tuple[list[str], list[str] | None]:
    """Return the text of each row that has one, labelled or not, and its value of --by."""
    batches = open_batches(model, arguments, arguments.by)
    position = None if arguments.by is None else batches.position_of(arguments.by)
    texts = []
    groups = []
    for batch in batches:
        for cells, text in zip(batch.rows, batch.texts, strict=True):
            if text:
                texts.append(text)
                groups.append("" if position is None else cell_text(cells[position]).strip())
    return texts, None if position is None else groups
