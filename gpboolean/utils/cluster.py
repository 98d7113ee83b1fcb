"""Running tasks on a Dask cluster, as plain futures. Importing this needs the dask extra.

joblib's Dask back end only supplies the client. It waits for ever for a task that Dask has given up on, and it
scatters large arguments, which are lost with the worker that holds them.
"""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from itertools import islice
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

import cloudpickle
import dask
from distributed import Future, KilledWorker, Reschedule, get_worker

from gpboolean.utils.deadline import POLL_SECONDS, Deadline, out_of_time, stop_at
from gpboolean.utils.errors import InputError
from gpboolean.utils.progress import advance, watch

WAITING = "Waiting for a Dask worker"

_POLL_TIMEOUT_SECONDS = 5
_QUEUED_PER_THREAD = 4

# Dask's own transport can leave arrays read-only or unaligned, and numba would compile every kernel again for those.
_dumps = partial(cloudpickle.dumps, protocol=4)


class DaskPool:
    """The cluster of joblib's Dask `backend`, with the `shared` first arguments of every task."""

    in_process = False

    def __init__(self, backend: Any, shared: tuple[Any, ...]) -> None:
        self._client = backend.client
        self._options = backend.submit_kwargs
        self._name = uuid4().hex
        self._addresses: list[str] | None = None  # None until the scheduler has listed its workers.
        self._turn = 0
        self._pending: deque[Future] = deque()
        with _explain_failure():
            try:
                self.size = max(1, backend.effective_n_jobs(-1))
            except TimeoutError as error:
                address = self._client.scheduler.address
                raise InputError(f"The Dask scheduler has no workers. Start one with: dask worker {address}") from error
            self._client.run_on_scheduler(import_module, __name__)
            for answer in self._ask_workers(import_module, __name__):
                if isinstance(answer, ImportError):
                    raise answer
        # As a task's result, and unlike scattered data, it can be made again after a worker's death.
        self._job = self._submit(_Job, _dumps(shared))

    def map(self, function: Callable[..., Any], tasks: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        """Yield ``function(*shared, *task)`` for each task, in order."""
        futures = (self._submit(_run, self._name, self._job, _dumps((function, task)), out_of_time()) for task in tasks)
        self._pending.extend(islice(futures, _QUEUED_PER_THREAD * self.size))

        def results() -> Iterator[Any]:
            while self._pending:
                yield self._next_result()
                self._pending.extend(islice(futures, 1))
            self._poll()

        return results()

    def close(self) -> None:
        """Cancel the tasks that are left, and free the shared data."""
        for future in (*self._pending, self._job):
            future.release()

    def _submit(self, *call: Any) -> Future:
        options = self._options
        if self._addresses and not options:
            # Deal the tasks out, or Dask would queue them all on the worker that has the shared data.
            self._turn = (self._turn + 1) % len(self._addresses)
            options = {"workers": [self._addresses[self._turn]], "allow_other_workers": True}
        # Dask would advise the user to scatter the data.
        with _explain_failure(), dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
            return self._client.submit(*call, key=f"gpboolean-{uuid4().hex}", **options)

    def _next_result(self) -> Any:
        future = self._pending[0]
        while not future.done():
            self._poll()
            with _explain_failure(), suppress(TimeoutError):
                if self._addresses == [] and out_of_time():
                    raise CancelledError
                future.exception(timeout=POLL_SECONDS)
        with _explain_failure():
            error = future.exception()
        if error is not None and not isinstance(error, KilledWorker):
            raise error  # The task's own, which is not Dask's fault.
        with _explain_failure():
            pickled = future.result()
        self._pending.popleft().release()
        return pickle.loads(pickled)

    def _poll(self) -> None:
        """Tell the workers whether the time is up, by the caller's clock, and report their progress."""
        for answer in self._ask_workers(_exchange, self._name, out_of_time()):
            if isinstance(answer, bytes):
                for step in pickle.loads(answer):
                    advance(*step)

    def _ask_workers(self, *call: Any) -> list[Any]:
        """Return each worker's result or error for a call, and note which workers there are."""
        ask = partial(self._client.run, *call, on_error="return")
        try:
            answers = self._client.sync(ask, callback_timeout=_POLL_TIMEOUT_SECONDS)
        except Exception:  # If the cluster is really lost, the futures say so.
            return []
        if not answers:
            advance(WAITING, 0, None)
        elif self._addresses == []:
            advance(WAITING, 1, 1)
        self._addresses = list(answers)
        return list(answers.values())


@contextmanager
def _explain_failure() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except ImportError as error:
        raise InputError(
            f"The Dask cluster cannot run gpboolean: {error}. Install it on the scheduler and on every worker."
        ) from error
    except KilledWorker as error:
        raise InputError(
            "One task ended every Dask worker that tried it, most likely for lack of memory. "
            "See the workers' logs, and raise their memory limit."
        ) from error
    except Exception as error:  # Dask raises many kinds once the scheduler is gone, plain `Exception` among them.
        raise InputError(
            "The Dask cluster dropped the work: its scheduler or all its workers are gone. Check it, and run again."
        ) from error


class _Job:
    """What a worker holds for one pool: the shared arguments, the stop flag and the progress not yet collected."""

    def __init__(self, pickled: bytes) -> None:
        self.shared = pickle.loads(pickled)
        self.stop = False
        self.steps: deque[tuple[Any, ...]] = deque()

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return _Job, (_dumps(self.shared),)


_jobs: WeakValueDictionary[str, _Job] = WeakValueDictionary()


def on_dask_worker() -> bool:
    """Return whether this thread is running a Dask task."""
    try:
        get_worker()
    except ValueError:
        return False
    return True


def _run(name: str, job: _Job, pickled_call: bytes, late: bool) -> bytes:
    job = _jobs.setdefault(name, job)
    worker = get_worker()
    task_state = worker.state.tasks[worker.get_current_task()]

    def is_stopped() -> bool:
        if task_state.state == "cancelled":  # The caller has left or died, and Dask cannot interrupt a thread.
            raise Reschedule
        return late or job.stop

    function, task = pickle.loads(pickled_call)
    with stop_at(Deadline(is_stopped=is_stopped)), watch(lambda *step: job.steps.append(step)):
        return _dumps(function(*job.shared, *task))


def _exchange(name: str, stop: bool) -> bytes | None:
    job = _jobs.get(name)
    if job is None:
        return None
    job.stop = stop
    return _dumps([job.steps.popleft() for _ in range(len(job.steps))])
