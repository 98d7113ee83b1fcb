import ast
import re
from pathlib import Path

import pytest

import gpboolean
from gpboolean.cli.main import COMMANDS, main
from gpboolean.cli.messages import RENAMED, with_flags
from gpboolean.utils.errors import parameter


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Lower `min_df` or `n_rules`.", "Lower --min-df or --rules."),
        ("The model's `min_df=1`, the texts' `header=False`.", "The model's --min-df 1, the texts' --no-header."),
        ("(`skip_refused=True`)", "(--skip-refused)"),
        ("`tokenizer='fts5'` or `tokenizer='tweet'`", "--for fts5 or --tokenizer tweet"),
        (parameter("text", "it's `a`"), "--text 'it'\"'\"'s `a`'"),
        (parameter("delimiter", "\\"), "--delimiter '\\'"),
    ],
)
def test_parameters_become_flags(message, shown):
    assert with_flags(message) == shown


@pytest.mark.parametrize("text", ["`target`", "it's `min_df=1`", "both ' and \" `cv`", "\\' `cv`"])
def test_users_text_is_left_alone(text):
    assert with_flags(f"Unknown label {text!r} for `target`.") == f"Unknown label {text!r} for --target."


def test_each_renamed_flag_exists(capsys):
    for command in COMMANDS:
        with pytest.raises(SystemExit):
            main([command, "--help"])
    assert set(RENAMED.values()) <= set(capsys.readouterr().out.split())


def test_the_library_names_no_flag():
    """Only the commands, and the reports that they print, may."""
    package = Path(gpboolean.__file__).parent
    named = []
    for file in package.rglob("*.py"):
        if file.parent.name not in ("cli", "report"):
            nodes = ast.walk(ast.parse(file.read_text(encoding="utf-8")))
            strings = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
            named += [(file.name, flag) for text in strings for flag in re.findall(r"(?:^|[ (])(--[a-z][a-z-]*)", text)]
    assert named == []
