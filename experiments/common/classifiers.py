"""The classifier behind each command that learns a model, and the options of a script that tries them all."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from common.datasets import REVIEWS, check_folder
from common.script import Options, ScriptParser
from gpboolean import ConceptClassifier, QueryClassifier, RuleClassifier

COMMANDS = {"fit": RuleClassifier, "concepts": ConceptClassifier, "query": QueryClassifier}


def parse_commands_and_sets(description: str | None, sets: Sequence[str]) -> tuple[Options, list[str]]:
    """Return the options, and the names of the sets to run on, which by default are these."""
    parser = ScriptParser(description)
    add = parser.add_argument
    add("corpora", type=Path, nargs="?", help="the folder of sets; not needed with --quick")
    add("--sets", nargs="+", default=sets, metavar="NAME", help=f"default: {' '.join(sets)}")
    add("--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS), help="default: all")
    add("--develop", action="store_true", help="score on folds of the training side, for tuning")
    options = parser.parse_options()
    names = [REVIEWS] if options.quick else list(options.sets)
    check_folder(parser, options.corpora, set(names) - {REVIEWS})
    return options, names


def make_classifier(command: str, seed: int, options: Options, **params: Any) -> Any:
    """Return a command's classifier with its defaults. Under --quick it searches briefly, and downloads nothing."""
    if options.quick and command == "concepts":
        params["vectors"] = "corpus"
    if options.quick and params.get("extend", "rules" not in params):
        params["generations"] = 1
    return COMMANDS[command](random_state=seed, n_jobs=options.jobs, **params)
