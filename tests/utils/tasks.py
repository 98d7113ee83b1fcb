"""Tasks for the tests of workers, in a module that other processes can import."""

import os
import signal
import time

from gpboolean.utils.deadline import Deadline, out_of_time
from gpboolean.utils.errors import InputError
from gpboolean.utils.progress import SearchStage, advance

#: Only a failing test waits this long.
PATIENCE = 45


def eventually(condition):
    end = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > end:
            return False
        time.sleep(0.02)
    return True


def wait_for_deadline():
    advance("Waiting", 0, None)
    return eventually(out_of_time)


def work_until_stopped(folder):
    (folder / "started").touch()
    gave_up = False
    try:
        gave_up = not eventually(out_of_time)
    finally:
        (folder / ("gave up" if gave_up else "stopped")).touch()


def report_stages():
    advance(SearchStage("Evolving"), 1, 2)
    advance("Waiting", 0, None)
    advance("Waiting", 1, 1)


def compile_function(module="gpboolean.gp.example"):
    import numba

    namespace = {"__name__": module}
    exec("def inner(x): return x\ndef outer(x): return 2 * inner(x)", namespace)
    namespace["inner"] = numba.njit(namespace["inner"])
    return numba.njit(namespace["outer"])(21)


def refuse():
    raise InputError("Mend it.")


def interrupt_self():
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(0.05)
    return os.getpid()


def kernel_ready(*arrays):
    return all(array.flags.writeable and array.flags.aligned for array in arrays)


def echo(*arrays):
    return kernel_ready(*arrays), arrays[-1]


def die():
    os.kill(os.getpid(), signal.SIGKILL)


class Traced:
    """Writes down each process in which it is unpacked."""

    def __init__(self, log):
        self.log = log

    def __setstate__(self, state):
        self.log = state["log"]
        with open(self.log, "a") as file:
            print(os.getpid(), file=file)


def slow_pid(*_):
    time.sleep(0.05)
    return os.getpid()


def die_in_next_search():
    """Have this process killed as soon as a search in it looks at its deadline, so that work is surely lost."""
    Deadline.passed = property(lambda _: die())
