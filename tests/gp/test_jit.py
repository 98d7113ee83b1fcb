import os
import subprocess
import sys

import pytest

pytest.importorskip("resource")

SCRIPT = """
import resource, sys
from gpboolean.gp.jit import kernel
from gpboolean.utils.progress import watch

def double(number):
    return 2 * number

double.__module__ = "gpboolean.gp.jit"
double = kernel(double)
if "full" in sys.argv:
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
with watch(lambda stage, done, total: total or print(stage)):
    print(double(21))
"""
COMPILED, CACHED = "Compiling, on first use only\n42\n", "42\n"


@pytest.fixture
def run(tmp_path):
    """Runs a kernel where neither its own folder nor the home folder can hold a cache, even for root."""
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "__pycache__").touch()
    (tmp_path / "temporary").mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))}
    environment |= {"HOME": str(tmp_path / "script.py"), "TMPDIR": str(tmp_path / "temporary")}
    command = [sys.executable, str(tmp_path / "script.py")]
    return lambda *words: subprocess.check_output([*command, *words], env=environment, text=True)


def test_a_read_only_install_compiles_once_there_is_room_and_says_so(run):
    assert [run("full"), run(), run()] == [COMPILED, COMPILED, CACHED]


def test_a_folder_that_others_can_write_to_holds_no_machine_code(run, tmp_path):
    folder = tmp_path / "temporary" / f"gpboolean-{os.getuid()}"
    folder.mkdir()
    folder.chmod(0o777)
    assert run() == COMPILED
    assert not list(folder.iterdir())
