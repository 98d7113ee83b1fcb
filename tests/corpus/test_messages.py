"""Messages speak the caller's language, and point at the caller's line."""

import ast
import re
from pathlib import Path

import pytest
from sklearn.pipeline import make_pipeline

from gpboolean import InputError, Notice, RuleClassifier, corpus, read_corpus
from gpboolean.cli.main import main


def test_no_message_of_the_readers_spells_a_flag_itself():
    for path in Path(corpus.__file__).parent.glob("*.py"):
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        strings = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
        assert not [text for text in strings if re.search(r" --[a-z]", text)], path


def test_the_same_mistake_in_python_and_on_the_command_line(write, capsys):
    path = write("text,topic,sentiment\n" + "The soup was cold,food,bad\nThe staff were kind,staff,good\n" * 9)
    with pytest.raises(InputError, match="Name it with `label`"):
        read_corpus(path)
    assert main(["inspect", str(path)]) == 2
    assert "Name it with --label." in capsys.readouterr().err


def test_notices_point_at_the_callers_line(write):
    with pytest.warns(Notice) as caught:
        read_corpus(write("text,label\nThe soup was cold,bad\n,bad\nThe staff were kind,good\n"))
        make_pipeline(RuleClassifier(rules=["cold", "absent"])).fit(["cold soup", "kind staff"] * 5, [0, 1] * 5)
    notices = [warning for warning in caught if issubclass(warning.category, Notice)]
    assert {notice.filename for notice in notices} == {__file__}
    assert len({notice.lineno for notice in notices}) == 2
