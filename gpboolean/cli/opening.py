"""Opening a saved model without waiting for libraries that applying it does not use."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gpboolean.model.base import Model

# NLTK imports these if it can, for its classifiers and statistics. They take nine tenths of its import time.
_OPTIONAL_TO_NLTK = ("scipy", "sklearn")


def open_model(path: str) -> "Model":
    """`gpboolean.load`, for a process that is the command's own: NLTK's statistics may not work in it afterwards."""
    from gpboolean.model.file import load

    with _hidden([name for name in _OPTIONAL_TO_NLTK if name not in sys.modules]):
        model = load(path)
        model.analyzer.tokens("")  # Whatever it needs of NLTK is imported on first use.
    return model


@contextmanager
def _hidden(packages: list[str]) -> Iterator[None]:
    modules: dict[str, Any] = sys.modules
    modules.update(dict.fromkeys(packages))
    try:
        yield
    finally:
        for name in packages:
            del modules[name]
