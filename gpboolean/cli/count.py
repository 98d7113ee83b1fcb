"""Count each concept's mentions in each row of DATA, and the row's words.

Every mention counts, as in LIWC and quanteda. It needs no labels, and streams as 'predict' does.
"""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from gpboolean.cli.data import add_data_arguments, open_batches
from gpboolean.cli.messages import tell
from gpboolean.corpus.table import cell_text
from gpboolean.corpus.writers import check_destination, header_with, output_format, unused_name, write_rows
from gpboolean.utils.file_kinds import FileKind

if TYPE_CHECKING:
    from gpboolean.text.counting import Counts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    add = parser.add_argument
    add(
        "source", metavar="SOURCE", help="a model, a codebook, or a dictionary: LIWC's .dic, quanteda's YAML or a table"
    )
    add("-o", "--output", metavar="FILE", help="write to this .csv, .tsv, .xlsx or .jsonl file")
    add("--percent", action="store_true", help="give each count as a percentage of the row's words")
    add("--json", action="store_true", help='a line {"words": n, "counts": {name: n}} for each row')
    add("--rules-sheet", metavar="NAME", help="the sheet of SOURCE, if it has several")
    add_data_arguments(parser, labelled=False)


def run(arguments: argparse.Namespace) -> None:
    """Stream the rows through the counter."""
    from gpboolean.codebook.counting import counter_of
    from gpboolean.codebook.reading import read_source
    from gpboolean.model.base import Model

    output = None if arguments.output == "-" else arguments.output
    check_destination(output, [arguments.source, *arguments.data], FileKind.OTHER)
    format = output_format(output, as_json=arguments.json)
    is_json = format.startswith("json")
    source = read_source(arguments.source, arguments.rules_sheet)
    counter = counter_of(source)
    batches = open_batches(source if isinstance(source, Model) else None, arguments, repeats_rows=not is_json)

    def rows() -> Iterator[list[list[Any]]]:
        for batch in batches:
            found = counter.count(batch.texts)
            lines = zip(batch.rows, _values(found, arguments.percent), found.words.tolist(), strict=True)
            if is_json:
                yield [[words, dict(zip(found.names, values, strict=True))] for _, values, words in lines]
            else:
                yield [[*map(cell_text, cells), *values, words] for cells, values, words in lines]

    columns = batches.source.columns
    names = [unused_name(name, ["words"]) for name in counter.names]
    header = ["words", "counts"] if is_json else header_with(columns, [*names, "words"])
    write_rows(output, format, header, rows(), "counts", n_texts=0 if is_json else len(columns))
    if output:
        tell(f"Wrote {output}.")


def _values(found: "Counts", as_percentages: bool) -> list[list[Any]]:
    if not as_percentages:
        return found.counts.tolist()
    shares = (100 * found.counts / found.words.clip(1)[:, None]).round(4).tolist()
    return [row if words else [None] * len(row) for row, words in zip(shares, found.words.tolist(), strict=True)]
