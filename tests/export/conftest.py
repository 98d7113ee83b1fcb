import os
import shutil
from contextlib import ExitStack
from importlib import import_module

import pytest

from gpboolean.export.targets import DIALECTS, ENGINES
from tests.export.real.base import Missing
from tests.export.real.warehouses import START


def _lacking(reason):
    stop = pytest.fail if os.environ.get("GPBOOLEAN_REQUIRE_ENGINES") == "1" else pytest.skip
    stop(f"{reason}; .ci/engines and the dev extra install the engines")


@pytest.fixture(scope="module", params=ENGINES)
def engine(request):
    """Each engine's name. Module scope makes pytest finish with one engine before it starts the next."""
    return request.param


@pytest.fixture(scope="module")
def index(engine):
    """The real engine, running."""
    yield from _running(import_module(f"tests.export.real.{engine}").start)


@pytest.fixture(scope="module", params=DIALECTS)
def dialect(request):
    return request.param


@pytest.fixture(scope="module")
def warehouse(dialect):
    """The real engine of each dialect, running."""
    yield from _running(START[dialect])


def _running(start):
    with ExitStack() as stack:
        try:
            started = stack.enter_context(start())
        except Missing as missing:
            _lacking(missing)
        yield started


@pytest.fixture
def graphviz():
    return shutil.which("dot") or _lacking("Graphviz is not installed")
