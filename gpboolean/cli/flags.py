"""Turning the parameters that the library's messages name into the flags that set them.

The library writes a parameter in backticks, alone or with a value: `min_df`, `header=False`, `search='paper'`.
"""

import ast
import re
import shlex

from gpboolean.export.targets import ENGINES

#: The flags that are not simply their parameter's name with dashes.
RENAMED = {
    "banned": "--ban",
    "cv": "--folds",
    "n_components": "--rules",
    "n_jobs": "--jobs",
    "n_rules": "--rules",
    "population_size": "--population",
    "random_state": "--seed",
    "rules": "--from-rules",
}

_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
# Users' text is quoted in messages. A quoted span is matched whole, so that nothing in it is taken for a parameter.
_MENTION = re.compile(rf"(?<!\w)(?:{_STRING}|`(?P<name>[a-z_]+)(?:=(?P<value>{_STRING}|True|False|-?[\d.]+))?`)")


def with_flags(message: str) -> str:
    """Rewrite a library message for the command line."""
    return _MENTION.sub(_as_flag, message)


def _as_flag(mention: re.Match[str]) -> str:
    name = mention["name"]
    if name is None:
        return mention[0]
    flag = RENAMED.get(name, "--" + name.replace("_", "-"))
    if mention["value"] is None:
        return flag
    try:
        value = ast.literal_eval(mention["value"])
    except (SyntaxError, ValueError):
        return mention[0]
    if isinstance(value, bool):
        return flag if value else flag.replace("--", "--no-")
    if name == "tokenizer" and value in ENGINES:
        flag = "--for"
    return f"{flag} {shlex.quote(str(value))}"
