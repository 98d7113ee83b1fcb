import subprocess
import sys

import pytest

from gpboolean import RuleClassifier
from gpboolean.cli.main import main
from tests.samples import tickets

HEAVY = {"numba", "gplearn"}


@pytest.mark.parametrize("options", [{"stem": "english"}, {"negation": True}, {"tokenizer": "tweet"}])
def test_a_model_that_needs_nltk_is_applied_without_the_searches(options, tmp_path, capsys):
    path = str(tmp_path / "model.json")
    RuleClassifier(rules=["refund OR invoice"], **options).fit(*tickets()).save(path)
    command = ["explain", path, "Two refunds, and no invoice.", "--json"]
    code = f"import sys; from gpboolean.cli.main import main; sys.exit(main() or {HEAVY} & set(sys.modules) or 0)"
    lean = subprocess.run([sys.executable, "-c", code, *command], check=True, capture_output=True, text=True)
    assert main(command) == 0
    assert lean.stdout == capsys.readouterr().out
