"""Draw a random sample of DATA's rows to code, with an empty column 'label'.

Once it is coded, 'gpboolean shares --sample' takes it, and so do 'evaluate' and the commands that learn.
"""

import argparse

from gpboolean.cli.data import add_data_arguments, open_batches
from gpboolean.cli.messages import tell
from gpboolean.corpus.drawing import draw_rows
from gpboolean.corpus.header import name_key
from gpboolean.corpus.table import cell_text
from gpboolean.corpus.writers import check_destination, header_with, output_format, unused_name, write_rows
from gpboolean.utils.errors import InputError, counted, notify
from gpboolean.utils.file_kinds import FileKind


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    add = parser.add_argument
    add("-n", type=int, required=True, metavar="N", help="how many rows to draw")
    add("--by", metavar="COL", help="give each value of this column exactly its proportion of them")
    add("-o", "--output", metavar="FILE", help="write them to this .xlsx, .csv, .tsv or .jsonl file")
    add("--seed", type=int, default=0, metavar="N", help="the same seed draws the same rows (default: 0)")
    add_data_arguments(parser, labelled=False)


def run(arguments: argparse.Namespace) -> None:
    """Run the command."""
    if arguments.n < 1:
        raise InputError(f"-n must be 1 or more, not {arguments.n}.")
    output = None if arguments.output == "-" else arguments.output
    check_destination(output, arguments.data, FileKind.OTHER)
    format = output_format(output, as_json=False)
    batches = open_batches(None, arguments, arguments.by, repeats_rows=True)
    group_at = None if arguments.by is None else batches.position_of(arguments.by)
    rows, total = draw_rows(batches, arguments.n, group_at, arguments.seed)
    if not rows:
        raise InputError(f"{batches.source.name} has no row with a text. Choose another column with --text.")
    if total < arguments.n:
        notify(f"There are only {counted(total, 'row')} with a text, so the sample has them all.")
    names = list(batches.source.columns)
    columns = [unused_name("earlier", names) if name_key(name) == "label" else name for name in names]
    cells = [[*map(cell_text, row), ""] for row in rows]
    write_rows(output, format, header_with(columns, ["label"]), [cells], "sample")
    tell(f"Drew {len(rows):,} of {counted(total, 'row')}{f' into {output}' if output else ''}. Fill in 'label'.")
