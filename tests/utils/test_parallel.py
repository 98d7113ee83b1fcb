import os
import signal
import threading
import time

import numpy as np
import pytest
from joblib import parallel_config

from gpboolean.utils.deadline import Deadline, stop_at
from gpboolean.utils.errors import InputError
from gpboolean.utils.parallel import Workers
from gpboolean.utils.progress import COMPILING, SearchStage, announce_compiling, watch
from tests.utils import tasks

LOCAL = [(1, "threads"), (2, "threads"), (2, "processes")]


@pytest.mark.parametrize(("jobs", "prefer"), LOCAL)
def test_results_keep_their_order(jobs, prefer):
    with Workers((2,), jobs, prefer) as workers:
        assert list(workers.map(pow, ((n,) for n in range(20)))) == [2**n for n in range(20)]
        assert list(workers.stream(pow, ((n,) for n in range(21)))) == [2**n for n in range(21)]
        assert list(workers.stream(pow, [])) == []


@pytest.mark.parametrize(("jobs", "prefer"), LOCAL)
def test_running_tasks_hear_that_the_deadline_was_brought_forward(jobs, prefer):
    deadline = Deadline()
    with stop_at(deadline), watch(lambda *_: deadline.expire()), Workers((), jobs, prefer) as workers:
        assert list(workers.map(tasks.wait_for_deadline, [()] * 3)) == [True] * 3


@pytest.mark.parametrize(("jobs", "prefer"), LOCAL)
def test_a_mistake_in_a_task_reaches_the_caller(jobs, prefer):
    with pytest.raises(InputError, match="Mend it"), Workers((), jobs, prefer) as workers:
        list(workers.map(tasks.refuse, [()] * 3))


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_a_search_stage_keeps_its_type_on_the_way_to_the_caller(backend):
    stages = []
    with parallel_config(backend), watch(lambda stage, *_: stages.append(stage)), Workers((), 2) as workers:
        list(workers.map(tasks.report_stages, [()]))
    assert [type(stage) for stage in stages] == [SearchStage, str, str]


def test_whole_fits_side_by_side_report_only_their_waits():
    steps = []
    with watch(lambda *step: steps.append(step)), Workers((), 2, "processes") as workers:
        list(workers.map(tasks.report_stages, [()]))
    assert steps == [("Waiting", 0, None), ("Waiting", 1, 1)]


@pytest.mark.parametrize(("jobs", "prefer"), LOCAL)
def test_compiling_in_a_task_is_announced(jobs, prefer):
    steps = []
    with watch(lambda *step: steps.append(step)), announce_compiling(), Workers((), jobs, prefer) as workers:
        assert list(workers.map(tasks.compile_function, [()])) == [42]
    assert set(steps) == {(COMPILING, 0, None), (COMPILING, 1, 1)}


def test_threads_stop_when_the_caller_leaves(recwarn):
    started, stopped = threading.Event(), threading.Event()

    def work():
        started.set()
        if tasks.wait_for_deadline():
            stopped.set()

    with Workers((), 2) as workers:
        workers.map(work, [()] * 2)
        started.wait(tasks.PATIENCE)
    assert stopped.wait(tasks.PATIENCE)
    assert not recwarn


@pytest.mark.skipif(not hasattr(signal, "pthread_sigmask"), reason="needs POSIX signals")
def test_ctrl_c_does_not_end_a_worker_process():
    with Workers((), 3, "processes") as workers:
        assert os.getpid() not in list(workers.map(tasks.interrupt_self, [()] * 3))
    assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, ())


def test_a_stream_reads_only_a_little_ahead():
    taken = []
    with Workers((), 2) as workers:
        for done, _ in enumerate(workers.stream(abs, (taken.append(n) or (n,) for n in range(40)))):
            time.sleep(0.005)
            assert len(taken) - done <= 8


def test_large_arrays_reach_processes_writable_and_aligned():
    with Workers((np.zeros(300_000, np.uint64),), 2, "processes") as workers:
        assert list(workers.map(tasks.kernel_ready, [()] * 2)) == [True] * 2


def test_jobs_follow_the_joblib_configuration():
    with parallel_config(backend="loky", n_jobs=2), Workers((), None) as workers:
        assert os.getpid() not in list(workers.map(os.getpid, [()] * 2))
    with Workers((), None, "processes") as workers:
        assert list(workers.map(os.getpid, [()])) == [os.getpid()]
