"""Print a saved model's feature report, or write it as a page to share or a codebook to correct.

With DATA, the statistics are from those documents in place of the training ones, and the page quotes some of them.
With --group, terms that come almost wholly from one group are flagged.
"""

import argparse
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from gpboolean.cli.data import add_data_arguments, read_data
from gpboolean.cli.messages import tell, with_flags
from gpboolean.cli.plots import HISTORY_HELP, check_plot, write_history
from gpboolean.utils.errors import InputError, ReportedNotice, counted, notify
from gpboolean.utils.file_kinds import FileKind, notify_if_misnamed
from gpboolean.utils.files import atomic_writer, check_output
from gpboolean.utils.printable import printable

if TYPE_CHECKING:
    from gpboolean.analysis.audit import Audit
    from gpboolean.model.base import Model

_EVERY_RULE = 0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    parser.add_argument("model", metavar="MODEL", help="a file that fit, concepts or query wrote")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print the report as JSON")
    form.add_argument("--plain", action="store_true", help="print only the rules, one on each line")
    form.add_argument("--html", metavar="FILE", help="write the report as one self-contained web page")
    summary = "write the rules as a table: .xlsx or .csv to correct and give to --from-rules, or .md for a paper"
    form.add_argument("--codebook", metavar="FILE", help=summary)
    parser.add_argument("--plot", metavar="FILE", help=HISTORY_HELP)
    add_display_arguments(parser)
    add_data_arguments(parser, required=False)


def add_display_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that say how the report shows its rules: --tree and --all-terms."""
    summary = "draw rule N as a tree, or every rule without N; repeatable"
    add = parser.add_argument_group("the printed report").add_argument
    add("--tree", type=int, nargs="?", const=_EVERY_RULE, action="append", metavar="N", help=summary)
    add("--all-terms", action="store_true", help="show all of a concept's terms, not just the first")


def run(arguments: argparse.Namespace) -> None:
    """Run the command."""
    from gpboolean.model.file import load

    if arguments.html not in (None, "-"):
        check_output(arguments.html, FileKind.PAGE, [arguments.model, *arguments.data])
        notify_if_misnamed(arguments.html, "a web page", ".html", ".htm")
    if (arguments.group or arguments.group_by_file) and not arguments.data:
        raise InputError("Groups come from documents, and a model holds none. Give DATA after MODEL.")
    check_plot(arguments.plot, [arguments.model, *arguments.data])
    model = load(arguments.model)
    write_history(arguments.plot, model)
    if missing := _missing_trees(model, arguments):
        raise InputError(f"There is no rule {missing[0]}. Give --tree a number from 1 to {len(model.rules)}.")
    if arguments.plain:
        for entry in model.rules:
            print(printable(entry.rule))
        if model.other_terms:
            notify("These are the concepts, without the other terms that vote beside them.")
        return
    if arguments.codebook is not None:
        _write_codebook(model, arguments)
        return
    if arguments.html is None:
        skip_repeated_notices(arguments)
    audit = audit_data(model, arguments) if arguments.data else None
    if arguments.html is not None:
        _write_page(model, audit, arguments)
    else:
        print_report(model, audit, arguments)


def print_report(model: "Model", audit: "Audit | None", arguments: argparse.Namespace) -> None:
    """Print the report in the form that --json, --tree and --all-terms ask for."""
    from gpboolean.report.features import feature_report, group_terms_report, report_as_json
    from gpboolean.report.terminal import show, show_json

    shown_warnings = warnings_with_flags(model, audit)
    scores = None
    group_terms = None
    if audit is not None:
        model = audit.model
        scores = audit.outcomes.scores
        group_terms = None if audit.groups is None else audit.group_terms
    if arguments.json:
        show_json(report_as_json(model, scores, shown_warnings, group_terms))
        return
    # After a search this is only a notice: nobody could know beforehand how many rules it would find.
    if missing := _missing_trees(model, arguments):
        notify(f"There is no rule {missing[0]} to draw.")
    trees = arguments.tree or ()
    if _EVERY_RULE in trees:
        trees = range(1, len(model.rules) + 1)
    show(feature_report(model, scores, trees, all_terms=arguments.all_terms, warnings=shown_warnings))
    if group_terms is not None:
        show(" ", group_terms_report(group_terms))


def audit_data(model: "Model", arguments: argparse.Namespace) -> "Audit":
    """Apply a model to DATA, read from the columns that it was trained on."""
    from gpboolean.analysis.audit import audit
    from gpboolean.analysis.warnings import notify_all
    from gpboolean.report.progress import progress_bars

    corpus = read_data(arguments, like=model)
    with progress_bars():
        found = audit(model, corpus.texts, corpus.labels, corpus.groups)
    notify_all(found.findings)
    return found


def skip_repeated_notices(arguments: argparse.Namespace) -> None:
    """Leave a warning out of standard error where the report will show it."""
    if not arguments.json:
        warnings.simplefilter("ignore", ReportedNotice)


def warnings_with_flags(model: "Model", audit: "Audit | None") -> list[str]:
    """Return the warnings about a model, or about its audit, as the command line words them."""
    from gpboolean.analysis.summary import summarise

    return [with_flags(warning) for warning in (audit or summarise(model)).warnings]


def _missing_trees(model: "Model", arguments: argparse.Namespace) -> list[int]:
    return [number for number in arguments.tree or () if not _EVERY_RULE <= number <= len(model.rules)]


def _write_codebook(model: "Model", arguments: argparse.Namespace) -> None:
    from gpboolean.codebook.writing import check_codebook_path, write_codebook
    from gpboolean.report.validation import appendix

    path = arguments.codebook
    check_codebook_path(path, model, [arguments.model, *arguments.data])
    audit = audit_data(model, arguments) if arguments.data else None
    is_for_a_paper = path.lower().endswith(".md")
    write_codebook(
        model, path, audit.model if audit else None, appendix=appendix(audit) if audit and is_for_a_paper else ""
    )
    command = "fit" if model.kind == "vote" else model.kind
    advice = f" Edit its names, rules or weights, and take it back: gpboolean {command} DATA --from-rules {path}"
    if is_for_a_paper:
        advice = " It quotes some of the documents." if audit else " Give DATA too, for each rule's uses in context."
    tell(f"Wrote {path}.{advice}")


def _write_page(model: "Model", audit: "Audit | None", arguments: argparse.Namespace) -> None:
    from gpboolean.analysis.warnings import findings, model_warnings, notify_all
    from gpboolean.report.page import render_page

    notify_all(model_warnings(model) if audit else findings(model))
    data_name = _data_name(arguments.data) if audit else ""
    page = render_page(audit or model, Path(arguments.model).stem, data_name, warnings_with_flags(model, audit))
    if arguments.html == "-":
        sys.stdout.buffer.write(page.encode())
        return
    with atomic_writer(arguments.html) as file:
        file.write(page)
    advice = "It quotes some of the documents." if arguments.data else "Give DATA too, for passages and errors."
    tell(f"Wrote {arguments.html}. {advice}")


def _data_name(paths: list[str]) -> str:
    """Name the data without its folders, since the page is for handing on."""
    first, *others = paths
    name = "standard input" if first == "-" else Path(first).absolute().name
    return f"{name} and {counted(len(others), 'other file')}" if others else name
