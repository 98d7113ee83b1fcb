"""Spreading tasks over joblib's workers: threads, processes or a Dask cluster."""

import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from multiprocessing import resource_tracker
from types import GeneratorType
from typing import Any, Self

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from gpboolean.utils.deadline import Deadline, current_deadline, stop_at
from gpboolean.utils.errors import InputError
from gpboolean.utils.links import FolderLink, Link, LinkedDeadline
from gpboolean.utils.progress import Callback, Relay, advance, watch

Task = tuple[Any, ...]

_SECONDS_BETWEEN_EXCHANGES = 0.2
_STREAMED_TASKS_A_WORKER = 2


class Workers:
    """Calls functions on data that all the tasks share, and gives the results in the order of the tasks.

    Wherever they run, the tasks heed the caller's deadline and report to the caller's watcher. A `Deadline` among
    their arguments stands for the one in force. Tasks that are still running when the block ends are told to stop.

    Parameters
    ----------
    shared : tuple
        The first arguments of every call. A Dask worker is sent them once.
    n_jobs : int or None
        As in joblib; None follows `joblib.parallel_config`. On Dask the cluster decides.
    prefer : {"threads", "processes"}
        Threads suit the kernels, which release the GIL.
    """

    def __init__(self, shared: Task, n_jobs: int | None, prefer: str = "threads") -> None:
        if n_jobs == 0:
            raise InputError("n_jobs (--jobs) cannot be 0. Give a number of workers, or -1 for one on each core.")
        self._shared, self._n_jobs, self._prefer = shared, n_jobs, prefer
        self._deadline = current_deadline()
        self._results: Iterable[Any] = ()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            backend, self._link, self._count = self._choose()
            stack.callback(self._link.close)
            self._parallel = Parallel(
                n_jobs=self._count,
                backend=backend,
                return_as="generator" if self._count == 1 or backend.supports_return_generator else "list",
                batch_size=1,
                # To numba a read-only array is another type, for which every kernel would be compiled again.
                mmap_mode="c",
            )
            stack.enter_context(self._parallel)
            stack.callback(self._drop_results)
            stack.enter_context(_in_touch(self._link, self._deadline))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def map(self, function: Callable[..., Any], tasks: Iterable[Task]) -> Iterator[Any]:
        """``function(*shared, *task)`` for each task. Read all the results before the next call."""
        link, deadline, detailed = self._link, self._deadline, self._prefer == "threads" or self._count == 1
        calls = (delayed(_call)(link, deadline.passed, detailed, function, task) for task in tasks)
        with _ctrl_c_withheld(isinstance(link, FolderLink) and self._parallel.return_generator):
            self._results = self._parallel(calls)
        return iter(self._results)

    def stream(self, function: Callable[..., Any], tasks: Iterable[Task]) -> Iterator[Any]:
        """`map` in bounded memory. By itself, joblib keeps taking tasks however slowly the results are read."""
        remaining, width = iter(tasks), _STREAMED_TASKS_A_WORKER * self._count
        window = list(islice(remaining, width))
        finished: list[Any] = []
        while window:
            running = self.map(function, window)
            yield from finished
            window, finished = list(islice(remaining, width)), list(running)
        yield from finished

    def _choose(self) -> tuple[Any, Link, int]:
        """The back end, the link that suits it, and the number of workers."""
        backend, configured = get_active_backend(prefer=self._prefer)
        if type(backend).__name__ == "DaskDistributedBackend":
            from gpboolean.utils.cluster import join

            return join(backend, self._shared)
        count = backend.effective_n_jobs(self._n_jobs or configured or backend.default_n_jobs)
        here = count == 1 or getattr(backend, "uses_threads", False)
        return backend, (Link if here else FolderLink)(self._shared), count

    def _drop_results(self) -> None:
        if isinstance(self._results, GeneratorType) and self._results.gi_frame:
            with warnings.catch_warnings(action="ignore"):  # joblib would give advice on the unread results.
                self._results.close()


def _call(link: Link, late: bool, detailed: bool, function: Callable[..., Any], task: Task) -> Any:
    deadline = LinkedDeadline(link, late)
    arguments = (deadline if isinstance(one, Deadline) else one for one in (*link.shared(), *task))
    with stop_at(deadline), watch(link.tell if detailed else _only_waits(link.tell)):
        return function(*arguments)


def _only_waits(tell: Callback) -> Callback:
    """Keep to stages of unknown length, such as compiling: whole fits side by side would muddle each other's counts."""
    waits = set()

    def filtered(stage: str, done: int, total: int | None) -> None:
        if total is None:
            waits.add(stage)
        if stage in waits:
            tell(stage, done, total)

    return filtered


@contextmanager
def _in_touch(link: Link, deadline: Deadline) -> Iterator[None]:
    """Keep up the exchange with the tasks from a thread, since the caller is busy waiting for them."""
    over = threading.Event()

    def keep_up() -> None:
        last = False
        while not last:
            last = over.wait(_SECONDS_BETWEEN_EXCHANGES)
            for step in link.exchange(last or deadline.passed):
                advance(*step)

    thread = threading.Thread(target=Relay(), args=(keep_up,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


@contextmanager
def _ctrl_c_withheld(wanted: bool) -> Iterator[None]:
    """Processes that start in the block never get Ctrl-C, which a terminal sends to all: their work would be lost."""
    if not wanted or not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # Starting it inside the block would lift the mask.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
