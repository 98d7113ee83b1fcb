"""Write a model's rules as queries for a search engine, or as a graph.

Queries are printed one to a line, in the model's order.
"""

import argparse
import json
from typing import TYPE_CHECKING, Any

from gpboolean.export.targets import ENGINES, TARGETS
from gpboolean.utils.printable import printable

if TYPE_CHECKING:
    from gpboolean.export.rules import ExportedRule


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("model", metavar="MODEL", help="a model file from fit, concepts or query")
    parser.add_argument("--to", required=True, metavar="ENGINE", help=f"one of {', '.join(TARGETS)}")
    parser.add_argument("--field", metavar="NAME", help="the field or column to search (for elasticsearch: text)")
    parser.add_argument("--labels", action="store_true", help="put its label, and any name, before each query")
    parser.add_argument("--skip-refused", action="store_true", help="leave out the rules that it cannot express")
    parser.add_argument("--json", action="store_true", help="print a list of each rule with its query")


def run(arguments: argparse.Namespace) -> None:
    """Print the queries."""
    from gpboolean.export.rules import export_rules, write_model
    from gpboolean.model.file import load

    model = load(arguments.model)
    exported = export_rules(model, arguments.to, field=arguments.field, skip_refused=arguments.skip_refused)
    if arguments.json:
        print(json.dumps([_as_record(entry, with_label=arguments.labels) for entry in exported]))
    elif arguments.to in ENGINES:
        for entry in exported:
            if entry.query is not None:
                print(_as_line(entry, with_label=arguments.labels))
    else:
        print(write_model(model, arguments.to))


def _as_record(entry: "ExportedRule", with_label: bool) -> dict[str, Any]:
    record: dict[str, Any] = {"rule": str(entry.rule), "query": entry.query}
    if entry.name is not None:
        record["name"] = entry.name
    if with_label:
        record["label"] = entry.label
    return record


def _as_line(entry: "ExportedRule", with_label: bool) -> str:
    query = entry.query if isinstance(entry.query, str) else json.dumps(entry.query, ensure_ascii=False)
    if not with_label:
        return query
    titles = [entry.label] if entry.name is None else [entry.label, entry.name]
    return "\t".join([*map(printable, titles), query])
