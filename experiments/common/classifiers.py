"""The classifier behind each command that learns a model, and the options of a script that tries them all."""

from collections.abc import Sequence
from typing import Any

from common.datasets import SetsParser
from common.script import Options
from gpboolean import ConceptClassifier, QueryClassifier, RuleClassifier

COMMANDS = {"fit": RuleClassifier, "concepts": ConceptClassifier, "query": QueryClassifier}


class CommandsParser(SetsParser):
    """A parser that also takes the commands to try."""

    def __init__(self, description: str | None, sets: Sequence[str], **settings: Any) -> None:
        super().__init__(description, sets, **settings)
        self.add_argument("--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS), help="default: all")


def make_classifier(command: str, seed: int, options: Options, **params: Any) -> Any:
    """Return a command's classifier with its defaults. Under --quick it searches briefly, and downloads nothing."""
    if options.quick and command == "concepts":
        params["vectors"] = "corpus"
    if options.quick and params.get("extend", "rules" not in params):
        params["generations"] = 1
    return COMMANDS[command](random_state=seed, n_jobs=options.jobs, **params)
