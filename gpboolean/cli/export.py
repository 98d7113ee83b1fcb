"""Write a model as one SQL statement, a dictionary, a graph, or queries for a search engine.

Queries are printed one to a line, in the model's order.
"""

import argparse
import json
from typing import TYPE_CHECKING, Any

from gpboolean.cli.messages import tell
from gpboolean.export.targets import DIALECTS, ENGINES, TARGETS, get_target
from gpboolean.utils.errors import notify
from gpboolean.utils.printable import printable

if TYPE_CHECKING:
    from gpboolean.export.rules import ExportedRule


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("model", metavar="MODEL", help="a model file from fit, concepts or query")
    add = parser.add_argument
    add("--to", required=True, metavar="TARGET", help=f"one of {', '.join(TARGETS)}")
    add("--dialect", choices=DIALECTS, help="for sql: the engine that will run the statement")
    add("--table", metavar="NAME", help="for sql: the table or view of the texts, as NAME or SCHEMA.NAME")
    add(
        "--field",
        metavar="NAME",
        action="append",
        help="the field or column of the text; for sql, repeat it for several (default: those it was trained on)",
    )
    add("--labels", action="store_true", help="put its label, and any name, before each query")
    add("--skip-refused", action="store_true", help="leave out the rules or branches that it cannot express")
    add("--json", action="store_true", help="print each rule with its query, or the one text, as JSON")


def run(arguments: argparse.Namespace) -> None:
    """Print the statement, the dictionary, the graph or the queries."""
    from gpboolean.export.rules import check_sql_options, export_model, export_rules
    from gpboolean.model.file import load

    target = get_target(arguments.to)
    check_sql_options(target, arguments.dialect, arguments.table)
    model = load(arguments.model)
    if not target.has_single_rules:
        options = {name: getattr(arguments, name) for name in ("dialect", "table", "field", "skip_refused")}
        text = export_model(model, target.name, **options)
        print(json.dumps({target.name: text}) if arguments.json else text)
        return

    *others, field = arguments.field or [None]
    if others:
        notify(f"A query searches one field, so only {field!r} is used.")
    exported = export_rules(model, target.name, field=field, skip_refused=arguments.skip_refused)
    if arguments.json:
        print(json.dumps([_as_record(entry, with_label=arguments.labels) for entry in exported]))
    elif target.name in ENGINES:
        for entry in exported:
            if entry.query is not None:
                print(_as_line(entry, with_label=arguments.labels))
        if target.name == "postgres":
            tell("Search with: to_tsvector('simple', COLUMN) @@ $1::tsquery, where $1 is the query.")
    else:
        print(export_model(model, target.name))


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
