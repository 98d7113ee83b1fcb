"""The --scheduler option, which moves a command's parallel work to a Dask cluster."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from gpboolean.utils.checks import require
from gpboolean.utils.errors import InputError

_SECONDS_TO_ANSWER = 4
_ADDRESS = re.compile(r"(?:(?:tcp|tls|ws|wss)://)?(?:\[[\w:.%]+\]|[\w.-]+):(\d{1,5})", re.ASCII)


def add_scheduler_argument(add: Callable[..., Any]) -> None:
    """Add the option with `add`, the ``add_argument`` of a parser or a group."""
    add("--scheduler", metavar="ADDRESS", help="use this Dask cluster in place of --jobs, such as tcp://10.0.0.5:8786")


@contextmanager
def on_scheduler(address: str) -> Iterator[None]:
    """Run the block's parallel work on the Dask cluster at `address`."""
    from joblib import parallel_config

    with _connect(address) as client, parallel_config(backend="dask", client=client):
        yield


def _connect(address: str) -> Any:
    """Return a Dask client for the scheduler at `address`."""
    match = _ADDRESS.fullmatch(address)
    if match is None or not 0 < int(match[1]) < 2**16:
        raise InputError(f"--scheduler needs a host and a port, such as tcp://10.0.0.5:8786, not {address!r}.")
    import logging

    distributed = require("distributed", "dask", "--scheduler")
    # Dask logs a traceback for each broken connection, also for those that it mends or that we report.
    for name in ("distributed", "distributed.client", "tornado", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        _check_handshake(distributed, address)
        return distributed.Client(address, timeout=_SECONDS_TO_ANSWER, set_as_default=False)
    except OSError as error:
        raise InputError(
            f"No Dask scheduler answered at {address} within {_SECONDS_TO_ANSWER} seconds. "
            "Check the address that 'dask scheduler' printed, or leave out --scheduler to run here."
        ) from error
    except (ImportError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"Cannot use the Dask scheduler at {address}: {error}") from error


def _check_handshake(distributed: Any, address: str) -> None:
    """Raise `OSError` unless Dask answers. Its client waits for ever on a silent port, such as a web server's."""
    import asyncio

    async def shake_hands() -> None:
        security = distributed.Security().get_connection_args("client")
        async with asyncio.timeout(_SECONDS_TO_ANSWER):
            connection = await distributed.comm.connect(address, **security)
            await connection.close()

    asyncio.run(shake_hands())
