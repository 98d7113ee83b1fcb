"""Against real Dask clusters on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import warnings
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from joblib import Parallel, delayed, parallel_config

from gpboolean import QueryClassifier, RuleClassifier, load
from gpboolean.cli import scheduler
from gpboolean.cli.main import main
from gpboolean.corpus import batches
from gpboolean.estimators.task import make_task
from gpboolean.evaluation.harness import cross_validate, plan
from gpboolean.report import progress
from gpboolean.utils.deadline import Deadline, stop_at
from gpboolean.utils.errors import InputError, Notice, notify
from gpboolean.utils.parallel import Workers
from gpboolean.utils.progress import COMPILING, SearchStage, announce_compiling, watch
from tests.samples import tickets, write_csv
from tests.utils import tasks

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

SMALL = {"random_state": 0, "population_size": 30, "generations": 3}
SMALL_OPTIONS = ["--population", "30", "--generations", "3", "--no-holdout", "--json"]
SEARCHES = {
    "paper": RuleClassifier(search="paper", **SMALL),
    "boosted": RuleClassifier(n_rules=5, search_params={"mixed_documents": 300}, **SMALL),
    "query": QueryClassifier(max_terms=4, **SMALL),
}


@contextmanager
def local_cluster(workers, **scheduler_options):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    options = {"n_workers": workers, "threads_per_worker": 1, "processes": True, "silence_logs": 50, **loopback}
    with (
        # By default a cluster gives up on a worker that is absent 15 s after a kill, even for a later kill.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        # It would drop a worker's copy of the shared data whenever that worker happens to be idle.
        dask.config.set({"distributed.scheduler.active-memory-manager.start": False}),
        distributed.LocalCluster(**options, scheduler_kwargs={"dashboard": False, **scheduler_options}) as cluster,
        distributed.Client(cluster.scheduler_address, set_as_default=False, timeout=5) as client,
    ):
        yield cluster, client


@pytest.fixture(scope="module")
def running():
    with local_cluster(2) as (_, client):
        yield client


@pytest.fixture
def client(running):
    running.wait_for_workers(2, timeout=tasks.PATIENCE)
    yield running
    assert tasks.eventually(lambda: not leftovers(running))


def leftovers(client):
    held = client.run(lambda dask_worker: list(dask_worker.state.tasks), on_error="ignore").values()
    held = [*held, client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks))]
    return [name for names in held for name in names if name.startswith("gpboolean")]


def pids(client):
    return sorted(client.run(os.getpid).values())


def on(client, **options):
    return parallel_config(backend="dask", client=client, **options)


def noisy_tickets():
    """A fifth of the labels are wrong, so that the rules and weights depend on the seed."""
    texts, labels = tickets(150)
    return texts, [labels[row - 1] if row % 5 == 0 else label for row, label in enumerate(labels)]


def fitted(search):
    return SEARCHES[search].fit(*noisy_tickets()).model_.rules_


fitted_locally = cache(fitted)


@pytest.mark.parametrize("search", SEARCHES)
def test_the_rules_are_those_of_a_local_run(client, search):
    with on(client), distributed.get_task_stream(client) as stream:
        there = fitted(search)
    assert stream.data
    assert there == fitted_locally(search)


@pytest.mark.parametrize("command", ["fit", "query", "compare"])
def test_a_command_prints_the_same(client, tmp_path, capsys, command):
    options = ["--search", "paper", "--rules", "3", "--folds", "2", "--no-gplearn", "--json"]
    arguments = [command, write_csv(tmp_path / "a.csv", *noisy_tickets()), "--max-terms", "4", "--jobs", "1"]
    arguments += options if command == "compare" else SMALL_OPTIONS
    untimed = lambda record: {key: value for key, value in record.items() if "seconds" not in key}  # noqa: E731
    with distributed.get_task_stream(client) as stream:
        assert main([*arguments, "--scheduler", client.scheduler.address]) == 0
    there = json.loads(capsys.readouterr().out, object_hook=untimed)
    assert stream.data
    assert main(arguments) == 0
    assert there == json.loads(capsys.readouterr().out, object_hook=untimed)


def test_predict_keeps_the_order(client, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_ROWS", 7)
    RuleClassifier(rules=["refund OR invoice", "parcel"]).fit(*tickets(90)).save(tmp_path / "model.json")
    arguments = ["predict", str(tmp_path / "model.json"), write_csv(tmp_path / "a.csv", *tickets(90))]
    with distributed.get_task_stream(client) as stream:
        assert main([*arguments, "--scheduler", client.scheduler.address]) == 0
    there = capsys.readouterr().out
    assert stream.data
    assert main(arguments) == 0
    assert there == capsys.readouterr().out


def test_fits_inside_the_users_own_tasks_do_not_deadlock(client):
    fit = lambda model, data: model.fit(*data).model_.rules_  # noqa: E731
    with on(client):
        there = Parallel(timeout=tasks.PATIENCE)(delayed(fit)(SEARCHES["query"], noisy_tickets()) for _ in range(3))
    assert there == [fitted_locally("query")] * 3


def test_arrays_arrive_as_the_kernels_like_them(client):
    odd = np.frombuffer(bytearray(800_001), np.uint64, offset=1)
    with on(client), Workers((odd,), None) as workers:
        for ready, returned in workers.map(tasks.echo, [(np.arange(100_000),)] * 2):
            assert ready
            assert tasks.kernel_ready(returned)
            assert returned[-1] == 99_999


def test_running_tasks_report_progress_and_hear_of_ctrl_c(client):
    deadline = Deadline()
    with on(client), stop_at(deadline), watch(lambda *_: deadline.expire()), Workers((), None) as workers:
        assert list(workers.map(tasks.wait_for_deadline, [()] * 5)) == [True] * 5


def test_progress_and_compiling_reach_the_caller(client):
    stages = []
    with on(client), watch(lambda stage, *_: stages.append(stage)), announce_compiling(), Workers((), None) as workers:
        list(workers.map(tasks.report_stages, [()]))
        list(workers.map(tasks.compile_function, [()]))
    assert isinstance(stages[0], SearchStage)
    assert COMPILING in stages


@pytest.mark.parametrize("search", ["boosted", "paper"])
def test_ctrl_c_during_the_search_saves_the_model(client, tmp_path, monkeypatch, search):
    presses = iter([True])

    def press(stage, done, total):
        if isinstance(stage, SearchStage) and done and next(presses, False):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(progress, "progress_bars", lambda: watch(press))
    output = tmp_path / "model.json"
    output.write_text('{"format": "gpboolean-model"}')
    arguments = ["fit", write_csv(tmp_path / "a.csv", *noisy_tickets()), "--search", search, "-o", str(output)]
    assert main([*arguments, "--scheduler", client.scheduler.address]) == 130
    assert load(output).training.cut_short


def test_notices_from_folds_reach_the_caller(client):
    task = make_task(*tickets(60))
    with on(client), pytest.warns(Notice, match="From a fold"):
        cross_validate(task, plan(task, 2, [0]), lambda fold: notify("From a fold."))


def test_large_data_gives_no_warning_and_leaves_no_filter(client):
    with warnings.catch_warnings(action="error", category=UserWarning), on(client):
        filters = list(warnings.filters)
        with Workers((np.zeros(2_000_000),), None) as workers:
            assert list(workers.stream(len, [()] * 20)) == [2_000_000] * 20
        assert warnings.filters == filters


def test_even_quick_tasks_reach_every_worker(client):
    with on(client), Workers((np.zeros(1_000_000),), None) as workers:
        assert sorted(set(workers.map(tasks.slow_pid, [()] * 8))) == pids(client)


def test_a_time_limit_keeps_the_best_so_far(client):
    with on(client):
        model = RuleClassifier(search="paper", population_size=2000, generations=10_000, time_limit=0.5)
        assert model.fit(*noisy_tickets()).model_.training.cut_short
    assert model.rules_


def test_a_mistake_in_a_task_reaches_the_caller(client):
    with pytest.raises(InputError, match="Mend it"), on(client), Workers((), None) as workers:
        list(workers.map(tasks.refuse, [()] * 3))


def test_a_caller_that_dies_leaves_nothing_on_the_cluster(client, tmp_path):
    code = """if True:
        import os, pathlib, sys, distributed, joblib
        from gpboolean.utils.parallel import Workers
        from tests.utils import tasks
        folder = pathlib.Path(sys.argv[2])
        with distributed.Client(sys.argv[1]), joblib.parallel_config("dask"), Workers((folder,), None) as workers:
            workers.map(tasks.work_until_stopped, [()])
            tasks.eventually((folder / "started").exists)
            os._exit(7)
    """
    root = Path(__file__).parents[2]
    assert subprocess.run([sys.executable, "-c", code, client.scheduler.address, tmp_path], cwd=root).returncode == 7
    assert tasks.eventually((tmp_path / "stopped").exists)
    assert tasks.eventually(lambda: not leftovers(client))


@pytest.mark.parametrize("search", SEARCHES)
def test_the_rules_are_the_same_when_a_worker_is_killed(client, search):
    before = pids(client)
    client.run(tasks.die_in_next_search, workers=list(client.nthreads())[:1])
    with on(client):
        there = fitted(search)
    assert len(set(before) - set(pids(client))) == 1
    assert there == fitted_locally(search)


def test_shared_data_goes_once_to_each_worker_and_to_a_replacement(client, tmp_path):
    log, first = tmp_path / "log", pids(client)
    received = lambda: sorted(map(int, log.read_text().split()))  # noqa: E731
    with on(client), Workers((tasks.Traced(log), np.zeros(1_000_000)), None) as workers:
        busy = lambda: set(workers.map(tasks.slow_pid, [()] * 8))  # noqa: E731
        assert tasks.eventually(lambda: busy() == set(first))
        assert busy() <= set(first)
        assert received() == first
        os.kill(first[0], signal.SIGKILL)
        assert tasks.eventually(lambda: busy() - set(first))
        assert received() == sorted([first[0], *pids(client)])


def test_a_failing_cluster_ends_the_work_with_its_cause():
    with local_cluster(1, allowed_failures=0) as (cluster, client), on(client, wait_for_workers_timeout=0.2):
        with Workers((), None) as workers, pytest.raises(InputError, match="ended every Dask worker"):
            list(workers.map(tasks.die, [()]))
        client.wait_for_workers(1, timeout=tasks.PATIENCE)
        deadline = Deadline()
        with stop_at(deadline), watch(lambda *_: deadline.expire()), Workers((), None) as workers:
            cluster.scale(0)
            assert tasks.eventually(lambda: not client.nthreads())
            with pytest.raises(InputError, match="dropped the work"):
                list(workers.map(abs, [(1,)]))
        with pytest.raises(InputError, match="has no workers"), Workers((), None):
            pass


def test_a_worker_without_gpboolean_names_the_fix(client):
    client.run(exec, "import sys, gpboolean.utils.cluster as kept; sys.modules[kept.__name__] = None", {})
    try:
        with on(client), pytest.raises(InputError, match="Install it on the scheduler"), Workers((), None):
            pass
    finally:
        client.run(exec, "import sys; from gpboolean.utils import cluster; sys.modules[cluster.__name__] = cluster", {})


def test_a_scheduler_that_dies_ends_the_work_with_its_cause():
    connect = "distributed.comm.timeouts.connect"
    with dask.config.set({connect: "3s"}), local_cluster(1) as (cluster, client), on(client):
        end_scheduler = lambda *_: cluster.sync(cluster.scheduler.close)  # noqa: E731
        with pytest.raises(InputError, match="dropped the work"), watch(end_scheduler), Workers((), None) as workers:
            list(workers.map(tasks.wait_for_deadline, [()] * 2))
        with pytest.raises(InputError, match="dropped the work"), Workers((), None):
            pass
        dask.config.set({connect: "0.1s"})  # Closing the cluster calls the dead scheduler again.


@pytest.mark.parametrize("listening", [False, True])
def test_no_scheduler_answers(capsys, monkeypatch, listening):
    monkeypatch.setattr(scheduler, "_SECONDS_TO_ANSWER", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listening:
            ours.listen()
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        assert main(["fit", "never-read.csv", "--scheduler", address]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith(f"error: No Dask scheduler answered at {address}")


@pytest.mark.parametrize(
    ("address", "cause"),
    [("", "host and a port"), ("8786", "host and a port"), ("a:99999", "host and a port"), ("a:1", '".[dask]"')],
)
def test_a_bad_address_or_a_missing_extra_names_the_fix(capsys, monkeypatch, address, cause):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(["predict", "model.json", "data.csv", "--scheduler", address]) == 2
    assert cause in capsys.readouterr().err
