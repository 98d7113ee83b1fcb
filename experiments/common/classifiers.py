"""The classifier behind each command that learns a model."""

from typing import Any

from common.script import Options
from gpboolean import ConceptClassifier, QueryClassifier, RuleClassifier

COMMANDS = {"fit": RuleClassifier, "concepts": ConceptClassifier, "query": QueryClassifier}


def make_classifier(command: str, seed: int, options: Options, **params: Any) -> Any:
    """Return a command's classifier with its defaults. Under --quick it searches briefly, and downloads nothing."""
    if options.quick and command == "concepts":
        params["vectors"] = "corpus"
    if options.quick and params.get("extend", "rules" not in params):
        params["generations"] = 1
    return COMMANDS[command](random_state=seed, n_jobs=options.jobs, **params)
