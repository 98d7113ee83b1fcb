import os
import subprocess
import sys

import pytest

KERNEL = """
from gpboolean.gp.jit import kernel

@kernel
def double(number):
    return 2 * number

print(double(21), sum(double.stats.cache_hits.values()))
"""
OTHER_PEOPLES_NUMBA = """
import numba
from numba.experimental import jitclass

from gpboolean import QueryClassifier, RuleClassifier

@jitclass([("value", numba.int64)])
class Counter:
    def __init__(self):
        self.value = 1

generated = {}
exec("def triple(number): return 3 * number", generated)
print(numba.njit(generated["triple"])(Counter().value))
"""


@pytest.fixture
def run(tmp_path):
    """Runs a script whose home folder cannot be written to, even by root."""

    def run_script(code):
        script = tmp_path / "script.py"
        if not script.exists():
            script.write_text(code)
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))}
        return subprocess.check_output([sys.executable, script], env=environment | {"HOME": str(script)}, text=True)

    return run_script


def test_a_kernel_is_compiled_once(run):
    assert [run(KERNEL), run(KERNEL)] == ["42 0\n", "42 1\n"]


def test_an_install_with_nowhere_to_cache_still_runs(run, tmp_path):
    (tmp_path / "__pycache__").touch()
    assert [run(KERNEL), run(KERNEL)] == ["42 0\n", "42 0\n"]


def test_importing_the_searches_leaves_numba_alone(run):
    assert run(OTHER_PEOPLES_NUMBA) == "3\n"
