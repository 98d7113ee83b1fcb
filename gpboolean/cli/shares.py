"""Estimate each label's share of the texts in DATA, which need no labels.

Counting predictions misleads, since a model errs more in one direction than the other. A coded sample, which
'gpboolean sample' draws, corrects the counts in each group and gives intervals that hold however the model errs.
"""

import argparse
import shlex
from collections.abc import Hashable
from contextlib import closing
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING
from warnings import catch_warnings

from gpboolean.cli.data import add_data_arguments, add_label_arguments, open_batches, read_data
from gpboolean.cli.messages import tell, with_flags
from gpboolean.cli.plots import check_plot, write_plot
from gpboolean.cli.report import skip_repeated_notices
from gpboolean.corpus.corpus import Corpus
from gpboolean.corpus.formats import open_tables
from gpboolean.corpus.options import Options
from gpboolean.corpus.table import cell_text
from gpboolean.corpus.writers import output_format, unescape_formula, write_rows
from gpboolean.utils.errors import InputError, Notice
from gpboolean.utils.file_kinds import FileKind
from gpboolean.utils.files import check_output

if TYPE_CHECKING:
    from gpboolean.model.base import Model

# More groups than this have too many pairs to read.
_MAX_COMPARED_GROUPS = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file that fit, concepts or query wrote")
    add("--sample", metavar="FILE", help="a coded random sample of DATA, with the --by column")
    add("--by", metavar="COL", help="also give the shares for each value of this column")
    add("--compare", nargs=2, action="append", metavar="GROUP", help="give the difference of these two; repeatable")
    add("-o", "--output", metavar="FILE", help="also write the shares as a table: .csv, .tsv or .xlsx")
    add("--plot", metavar="FILE", help="also draw them: .png, .svg or .pdf")
    add("--test", metavar="FILE", help="without a sample: unseen labelled texts, to measure the model's errors on")
    add("--json", action="store_true", help="print the shares as JSON")
    add_label_arguments(parser.add_argument_group("reading the labels of --sample or --test").add_argument)
    add_data_arguments(parser, labelled=False)
    parser.set_defaults(label_by_file=False, group=None, group_by_file=False)


def run(arguments: argparse.Namespace) -> None:
    """Run the command."""
    from gpboolean.evaluation.shares import estimate_shares
    from gpboolean.model.file import load
    from gpboolean.report.progress import progress_bars
    from gpboolean.report.shares import SharesReport
    from gpboolean.report.terminal import show, show_json

    table_format = output_format(arguments.output, as_json=False)
    _check_outputs(arguments)
    model = load(arguments.model)
    skip_repeated_notices(arguments)
    test = None if arguments.test is None else read_data(arguments, arguments.test, like=model)
    sample = None if arguments.sample is None else _read_sample(model, arguments)
    texts, groups = _read_texts(model, arguments)
    with progress_bars():
        result = estimate_shares(model, texts, groups, test, sample=sample)
    warnings = [with_flags(warning) for warning in result.warnings]
    if sample is None and (groups or any(share.share is None for share in result.shares.values())):
        by = ["--by", arguments.by] * (arguments.by is not None)
        command = shlex.join(["gpboolean", "sample", *arguments.data, "-n", "300", *by, "-o", "sample.xlsx"])
        warnings[0] += f" Draw one, code it, and give it as --sample: {command}"
    report = SharesReport(result, arguments.by, _pairs(arguments, list(result.groups)), warnings)
    if arguments.json:
        show_json(report.as_json())
    else:
        show(report)
    if arguments.output is not None:
        header, *rows = report.as_rows()
        write_rows(arguments.output, table_format, header, [rows], "shares")
        tell(f"Wrote {arguments.output}.")
    if arguments.plot is not None:
        write_plot(arguments.plot, report.as_figure())


def _check_outputs(arguments: argparse.Namespace) -> None:
    """Refuse what could not be written or compared."""
    if arguments.compare and not (arguments.by and arguments.sample):
        raise InputError("--compare needs the groups of --by, and a coded --sample.")
    inputs = [arguments.model, arguments.sample, arguments.test, *arguments.data]
    if arguments.output is not None:
        check_output(arguments.output, FileKind.OTHER, inputs)
    check_plot(arguments.plot, inputs)


def _pairs(arguments: argparse.Namespace, groups: list[Hashable]) -> list[tuple[Hashable, Hashable]]:
    if arguments.compare:
        return [(first, second) for first, second in arguments.compare]
    return list(combinations(groups, 2)) if len(groups) <= _MAX_COMPARED_GROUPS else []


def _read_sample(model: "Model", arguments: argparse.Namespace) -> Corpus:
    """Read the sample, which is often a workbook whatever DATA is. Its column ``label`` comes before the model's."""
    own = argparse.Namespace(**vars(arguments) | {"data": [arguments.sample], "group": arguments.by})
    vars(own).update(dict.fromkeys(["encoding", "delimiter", "quote", "header", "sheet", "format"]))
    if Path(arguments.sample).is_file():
        with catch_warnings(action="ignore", category=Notice), closing(open_tables(own.data, Options())) as tables:
            columns = next(tables).columns
        model = replace(model, label_column="label" if "label" in columns else model.label_column)
    sample = read_data(own, like=model)
    return replace(sample, groups=sample.groups and [unescape_formula(str(group)) for group in sample.groups])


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
