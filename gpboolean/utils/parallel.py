"""Running tasks on joblib's workers: threads, processes or a Dask cluster."""

import pickle
import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from itertools import islice
from multiprocessing import resource_tracker
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from joblib import Parallel, delayed
from joblib.parallel import SequentialBackend, get_active_backend

from gpboolean.utils.deadline import POLL_SECONDS, Deadline, current_deadline, stop_at
from gpboolean.utils.errors import InputError
from gpboolean.utils.progress import Callback, announce_compiling, current_watcher, hide_counts, is_announcing, watch

Arguments = tuple[Any, ...]


class Workers:
    """A context manager that runs tasks in parallel, under the caller's deadline and progress watcher.

    Tasks that are still running when the block ends are told to stop.

    Parameters
    ----------
    shared : tuple
        The first arguments of every call.
    n_jobs : int or None
        As in joblib; None follows `joblib.parallel_config`. On Dask the cluster decides.
    prefer : {"threads", "processes"}
        Threads suit the kernels, which release the GIL.
    """

    def __init__(self, shared: Arguments, n_jobs: int | None, prefer: str = "threads") -> None:
        if n_jobs == 0:
            raise InputError("`n_jobs` cannot be 0. Give a number of workers, or -1 for one on each core.")
        self._shared = shared
        self._n_jobs = n_jobs
        self._prefer = prefer

    def __enter__(self) -> Self:
        backend, configured_jobs = get_active_backend(prefer=self._prefer)
        if type(backend).__name__ == "DaskDistributedBackend":
            from gpboolean.utils.cluster import DaskPool, on_dask_worker

            if not on_dask_worker():
                self._pool: Any = DaskPool(backend, self._shared)
                return self
            backend = SequentialBackend(nesting_level=1)  # Workers that all wait for other workers would deadlock.
        self._pool = _JoblibPool(backend, self._n_jobs or configured_jobs or backend.default_n_jobs, self._shared)
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.close()

    def map(self, function: Callable[..., Any], tasks: Iterable[Arguments]) -> Iterator[Any]:
        """Yield ``function(*shared, *task)`` for each task, in order. Read all the results before the next call."""
        if self._prefer == "processes" and self._pool.size > 1:
            function = partial(_call_in, hide_counts, function)  # Whole fits side by side have the same stage names.
        if is_announcing() and not self._pool.in_process:
            function = partial(_call_in, announce_compiling, function)
        return self._pool.map(function, tasks)

    def stream(self, function: Callable[..., Any], tasks: Iterable[Arguments]) -> Iterator[Any]:
        """Do as `map`, in bounded memory: joblib alone keeps taking tasks however slowly the results are read."""
        remaining = iter(tasks)
        window = list(islice(remaining, 2 * self._pool.size))
        finished: list[Any] = []
        while window:
            running = self.map(function, window)
            yield from finished
            window = list(islice(remaining, len(window)))
            finished = list(running)
        yield from finished


class _JoblibPool:
    """`joblib.Parallel`, with a way to stop running tasks and to hear of their progress."""

    def __init__(self, backend: Any, n_jobs: int, shared: Arguments) -> None:
        self.size = backend.effective_n_jobs(n_jobs)
        self.in_process = self.size == 1 or getattr(backend, "uses_threads", False)
        self._shared = shared
        self._deadline = current_deadline()
        self._results: Any = None
        return_as = "generator" if self.size == 1 or backend.supports_return_generator else "list"
        # Copy-on-write, since to numba a read-only array is another type, for which it would compile again.
        parallel = Parallel(self.size, backend, return_as=return_as, batch_size=1, mmap_mode="c")
        with ExitStack() as stack:
            self._parallel = stack.enter_context(parallel)
            connect = _connect_threads if self.in_process else _connect_processes
            self._is_stopped, self._watcher = stack.enter_context(connect(self._deadline, current_watcher()))
            self._stack = stack.pop_all()

    def map(self, function: Callable[..., Any], tasks: Iterable[Arguments]) -> Iterator[Any]:
        call = delayed(partial(_call_task, self._is_stopped, self._watcher, function))
        starts_processes = not self.in_process and self._parallel.return_generator
        with _block_ctrl_c() if starts_processes else nullcontext():
            self._results = self._parallel(call(self._deadline.at, *self._shared, *task) for task in tasks)
        return iter(self._results)

    def close(self) -> None:
        with self._stack:
            if getattr(self._results, "gi_frame", None):
                with warnings.catch_warnings(action="ignore"):  # joblib would warn of the unread results.
                    self._results.close()


def _call_task(
    is_stopped: Callable[[], bool], watcher: Callback, function: Callable[..., Any], end: float, *arguments: Any
) -> Any:
    with stop_at(Deadline(end, is_stopped)), watch(watcher):
        return function(*arguments)


def _call_in(context: Callable[[], Any], function: Callable[..., Any], *arguments: Any) -> Any:
    with context():
        return function(*arguments)


@contextmanager
def _connect_threads(deadline: Deadline, watcher: Callback) -> Iterator[tuple[Callable[[], bool], Callback]]:
    """Yield the stop test and the watcher for tasks in this process."""
    closed = threading.Event()
    try:
        yield (lambda: closed.is_set() or deadline.passed), watcher
    finally:
        closed.set()


@contextmanager
def _connect_processes(deadline: Deadline, watcher: Callback) -> Iterator[tuple[Callable[[], bool], Callback]]:
    """Yield the same for other processes, through two files. joblib can only kill a task, which loses its work."""
    closed = threading.Event()

    def poll() -> None:
        unread = ""
        last_round = False
        while not last_round:
            last_round = closed.wait(POLL_SECONDS)
            if deadline.passed:
                stop_file.touch()
            *lines, unread = (unread + steps.read()).split("\n")
            for line in lines:
                watcher(*pickle.loads(bytes.fromhex(line)))

    with TemporaryDirectory(prefix="gpboolean-") as folder, open(Path(folder, "steps"), "w+") as steps:
        stop_file = Path(folder, "stop")
        thread = threading.Thread(target=poll, daemon=True)
        thread.start()
        try:
            yield stop_file.exists, partial(_append_step, steps.name)
        finally:
            closed.set()
            thread.join()


def _append_step(path: str, *step: Any) -> None:
    with suppress(OSError), open(path, "a") as steps:
        steps.write(pickle.dumps(step).hex() + "\n")


@contextmanager
def _block_ctrl_c() -> Iterator[None]:
    """Keep Ctrl-C, which a terminal sends to every process, from the workers that start in the block."""
    with ExitStack() as stack:
        if hasattr(signal, "pthread_sigmask"):
            resource_tracker.ensure_running()  # Starting it inside the block would lift the mask.
            before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield
