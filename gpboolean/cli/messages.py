"""Errors and notices on standard error, with the parameters that they name turned into flags.

The library writes a parameter in backticks, alone or with a value: `min_df`, `header=False`, `search='paper'`.
"""

import ast
import re
import shlex
import shutil
import sys
import textwrap

from gpboolean.export.targets import WITH_TOKENIZER
from gpboolean.utils.printable import printable

#: The flags that are not simply their parameter's name with dashes.
RENAMED = {
    "X": "--text",
    "y": "--label",
    "banned": "--ban",
    "cv": "--folds",
    "n_components": "--rules",
    "n_jobs": "--jobs",
    "n_rules": "--rules",
    "population_size": "--population",
    "random_state": "--seed",
    "rules": "--from-rules",
    "search_params": "--set",
}

# The transformers' parameters that have no flag of their own, and keep the names that --set takes.
_SET_ONLY = re.compile(
    r"p_\w+|init_\w+|tournament_size|function_set|parsimony_coefficient|passes|(mixed|validation)_documents"
    r"|metric__beta|node_penalty|correlation_threshold|error_weight"
)

_STRING = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
# Users' text is quoted in messages. A quoted span is matched whole, so that nothing in it is taken for a parameter.
_MENTION = re.compile(rf"(?<!\w)(?:{_STRING}|`(?P<name>X|[a-z_]+)(?:=(?P<value>{_STRING}|True|False|-?[\d.]+))?`)")


def tell(message: str) -> None:
    """Print one line on standard error. On a terminal it wraps between words."""
    line = printable(message)
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns
        line = textwrap.fill(line, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
    print(line, file=sys.stderr)


def with_flags(message: str) -> str:
    """Rewrite a library message for the command line."""
    return _MENTION.sub(_as_flag, message)


def flag_of(parameter: str) -> str:
    """Return the flag that sets one of the library's parameters."""
    return RENAMED.get(parameter, "--" + parameter.replace("_", "-"))


def _as_flag(mention: re.Match[str]) -> str:
    name = mention["name"]
    if name is None:
        return mention[0]
    if _SET_ONLY.fullmatch(name):
        return mention[0].strip("`")
    flag = flag_of(name)
    if mention["value"] is None:
        return flag
    try:
        value = ast.literal_eval(mention["value"])
    except (SyntaxError, ValueError):
        return mention[0]
    if isinstance(value, bool):
        return flag if value else flag.replace("--", "--no-")
    if name == "tokenizer" and value in WITH_TOKENIZER:
        flag = "--for"
    return f"{flag} {shlex.quote(str(value))}"
