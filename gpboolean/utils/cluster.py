"""Running `Workers` on a Dask cluster. Importing this needs the dask extra."""

import asyncio
import warnings
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import uuid4

from distributed import Client, Future, KilledWorker, SchedulerPlugin, WorkerPlugin, get_worker
from joblib.parallel import ParallelBackendBase, SequentialBackend

from gpboolean.utils.errors import InputError
from gpboolean.utils.links import Link, Step
from gpboolean.utils.parcel import Parcel

WAITING = "Waiting for a Dask worker"

_SECONDS_FOR_AN_EXCHANGE = 5
#: Dask raises many kinds of error once a scheduler is gone, plain `Exception` among them.
_LOST = Exception


def join(backend: Any, shared: tuple[Any, ...]) -> tuple[Any, Link, int]:
    """The back end, link and number of workers with which to use the cluster of joblib's Dask `backend`."""
    if _on_worker():
        # Waiting here for other workers, which may all be waiting likewise, could be a deadlock.
        return SequentialBackend(nesting_level=1), Link(shared), 1
    client = backend.client
    try:
        # With one worker joblib would not use the back end at all.
        count = max(2, backend.effective_n_jobs(-1))
    except TimeoutError as error:
        address = client.scheduler.address
        raise InputError(f"The Dask scheduler has no workers. Start one with: dask worker {address}") from error
    ours = _Backend(client, count, backend.submit_kwargs)
    return ours, _ClusterLink(ours, shared), count


def _on_worker() -> bool:
    try:
        get_worker()
    except ValueError:
        return False
    return True


class _Backend(ParallelBackendBase):
    """Stands in for joblib's own Dask back end, which waits for ever for a task that Dask has given up on.

    That one also scatters large arguments to single workers, and cannot send them again if such a worker dies.
    """

    supports_retrieve_callback = True

    def __init__(self, client: Client, count: int, options: dict[str, Any]) -> None:
        super().__init__(nesting_level=0)
        self.client, self._count, self._options = client, count, options
        self._running: set[Future] = set()

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        return self._count

    def get_nested_backend(self) -> tuple[Any, None]:
        return SequentialBackend(nesting_level=1), None

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None]) -> Future | None:
        parcel = Parcel(func)
        try:
            future = self.client.submit(_run, parcel, key=f"gpboolean-{uuid4().hex}", **self._options)
        except _LOST:
            callback(None)
            return None
        self._running.add(future)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future | None) -> Any:
        self._running.discard(future)
        try:
            if future is None:
                raise CancelledError
            return future.result().open()
        except KilledWorker as error:
            raise InputError(
                "One task ended every Dask worker that tried it, most likely for lack of memory. "
                "See the workers' logs, and raise their --memory-limit."
            ) from error
        except CancelledError as error:
            raise InputError(
                "The Dask cluster dropped the work: its scheduler or all its workers are gone. Check it, and run again."
            ) from error

    def abort_everything(self, ensure_ready: bool = True) -> None:
        with suppress(_LOST):
            self.client.cancel(list(self._running))


def _run(parcel: Parcel) -> Parcel:
    return Parcel(parcel.open()())


class _Store(WorkerPlugin):
    """What a worker holds for one `Workers` block.

    The scheduler gives a plugin to each worker once, also to one that joins later or replaces a dead one. As a task's
    result, the data would be dropped from idle workers and fetched again.
    """

    def __init__(self, shared: tuple[Any, ...]) -> None:
        self.parcel, self.stop = Parcel(shared), False
        self.steps: deque[Step] = deque()


class _Sweeper(SchedulerPlugin):
    """Takes the store off the cluster if its client dies without doing so."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self._client = name, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.remove_plugin(self.name)
            self._sweeping = asyncio.ensure_future(scheduler.unregister_worker_plugin(None, self.name))


class _ClusterLink(Link):
    """The link to Dask workers. Only its name travels with a task, and only the caller's clock counts."""

    def __init__(self, backend: _Backend, shared: tuple[Any, ...]) -> None:
        self._name, self._backend, self._waiting = f"gpboolean-{uuid4().hex}", backend, False
        client, store = backend.client, _Store(shared)
        # Each fold's texts travel with its task, and Dask's advice to scatter them is not for the user.
        warnings.filterwarnings("ignore", "Sending large graph", UserWarning)
        try:
            client.register_plugin(_Sweeper(self._name, client.id), name=self._name)
            client.register_plugin(store, name=self._name)
        except BaseException as error:
            self.close()
            if isinstance(error, ImportError):
                raise InputError(
                    f"The Dask cluster cannot run gpboolean: {error}. Install it on the scheduler and on every worker."
                ) from error
            raise

    def __getstate__(self) -> dict[str, str]:
        return {"_name": self._name}

    def shared(self) -> tuple[Any, ...]:
        if (store := self._store()) is None:
            raise CancelledError
        return store.parcel.open()

    def stopped(self) -> bool:
        return (store := self._store()) is None or store.stop

    def tell(self, stage: str, done: int, total: int | None) -> None:
        if (store := self._store()) is not None:
            store.steps.append((stage, done, total))

    def exchange(self, stop: bool) -> list[Step]:
        client = self._backend.client
        try:
            answers = client.sync(_ask_all, client, self._name, stop, callback_timeout=_SECONDS_FOR_AN_EXCHANGE)
        except _LOST:
            return []
        steps = [tuple(step) for some in answers.values() for step in some]
        if self._waiting != (not answers):
            self._waiting = not answers
            steps.append((WAITING, 0, None) if self._waiting else (WAITING, 1, 1))
        if stop and self._waiting:
            self._backend.abort_everything()
        return steps

    def close(self) -> None:
        client = self._backend.client
        # A worker that is just joining can get the order to remove the store before it gets the store.
        once_more = partial(client.run, _forget, on_error="ignore")
        for unregister in (client.unregister_worker_plugin, client.unregister_scheduler_plugin, once_more):
            with suppress(_LOST):
                if client.status == "running":
                    unregister(self._name)

    def _store(self) -> Any:
        return get_worker().plugins.get(self._name)


async def _ask_all(client: Client, name: str, stop: bool) -> dict[str, list[Step]]:
    return await client.run(_answer, name, stop, on_error="ignore")


def _answer(name: str, stop: bool, dask_worker: Any) -> list[Step]:
    if (store := dask_worker.plugins.get(name)) is None:
        return []
    store.stop = stop
    return [store.steps.popleft() for _ in range(len(store.steps))]


def _forget(name: str, dask_worker: Any) -> None:
    dask_worker.plugins.pop(name, None)
