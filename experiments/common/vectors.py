"""The default vectors for a script that fits to the same texts many times."""

from collections.abc import Set
from functools import cache

from gpboolean.text.vectors.encoders import DEFAULT_MODEL, ModelEncoder
from gpboolean.text.vectors.hub import fetch
from gpboolean.text.vectors.models import Vectors


class _KeepsTexts(ModelEncoder):
    def __init__(self) -> None:
        super().__init__(DEFAULT_MODEL, *fetch(DEFAULT_MODEL))
        self._kept: dict[str, Vectors] = {}

    def encode_texts(self, texts: Set[str], n_jobs: int | None = None) -> dict[str, Vectors]:
        self._kept |= super().encode_texts(texts - self._kept.keys(), n_jobs)
        return {text: self._kept[text] for text in texts}


@cache
def default_vectors() -> ModelEncoder:
    """Return this process's encoder, which encodes each text only once."""
    return _KeepsTexts()
