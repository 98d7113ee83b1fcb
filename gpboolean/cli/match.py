"""Score a rule that you wrote, and show what it wrongly takes and what it misses.

In the passages, [word] made the rule match, and [!word] kept it from matching.
"""

import argparse
from typing import TYPE_CHECKING

from gpboolean.cli.data import add_data_arguments, read_data
from gpboolean.export.targets import ENGINES, WITH_TOKENIZER, Inexpressible, get_engine
from gpboolean.utils.checks import check_integer
from gpboolean.utils.errors import notify

if TYPE_CHECKING:
    from gpboolean.rules.rule import Rule
    from gpboolean.text.analyzer import Analyzer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    parser.add_argument("rule", metavar="RULE", help="in quotes, such as 'refund* AND NOT \"thank you\"'")
    parser.add_argument(
        "--target", metavar="LABEL", help="the label to find (default: the model's, or the one that fits best)"
    )
    parser.add_argument(
        "--examples", type=int, default=5, metavar="N", help="documents to show of each mistake (default: 5)"
    )
    parser.add_argument(
        "--json", action="store_true", help="print the metrics, and the index of every mistake, as JSON"
    )
    tokenizer = parser.add_mutually_exclusive_group()
    tokenizer.add_argument(
        "--model", metavar="MODEL", help="read text as this model does, from the columns that it was trained on"
    )
    tokenizer.add_argument("--for", dest="for_engine", choices=WITH_TOKENIZER, help="read text as this engine does")
    add_data_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """Run the command."""
    from gpboolean.analysis.matching import match_rule
    from gpboolean.model.file import load
    from gpboolean.report.matching import match_as_json, match_report
    from gpboolean.report.progress import progress_bars
    from gpboolean.report.terminal import show, show_json
    from gpboolean.rules.rule import Rule
    from gpboolean.text.analyzer import Analyzer

    check_integer("examples", arguments.examples, 0)
    rule = Rule.parse(arguments.rule)
    target = arguments.target
    if arguments.model is None:
        analyzer = Analyzer(arguments.for_engine or "default")
        corpus = read_data(arguments)
    else:
        model = load(arguments.model)
        analyzer = model.analyzer
        if target is None:
            target = model.target
        corpus = read_data(arguments, like=model)
    with progress_bars():
        match = match_rule(rule, analyzer, corpus.texts, corpus.labels, target, corpus.incomplete)
    if analyzer.tokenizer in ENGINES:
        _notify_if_inexpressible(rule, analyzer)
    if arguments.json:
        show_json(match_as_json(match, corpus, arguments.examples))
    else:
        show(match_report(match, corpus, arguments.examples))


def _notify_if_inexpressible(rule: "Rule", analyzer: "Analyzer") -> None:
    from gpboolean.export.translator import Translator

    engine = get_engine(str(analyzer.tokenizer))
    try:
        Translator(engine, analyzer).translate(rule)
    except Inexpressible as refusal:
        notify(f"{engine.title} cannot run this rule: {refusal}.")
