"""From the user's choice of word vectors to an `Encoder`."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from joblib import Parallel, delayed

from gpboolean.text.vectors.cache import VectorCache
from gpboolean.text.vectors.language import is_english
from gpboolean.text.vectors.models import (
    MAX_TOKENS,
    Vectors,
    find_weights,
    is_onnx,
    list_files,
    load_model,
    require_torch_backend,
)
from gpboolean.utils.errors import InputError, counted, notify, parameter
from gpboolean.utils.progress import advance

CORPUS = "corpus"
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# The model of which the default is the quantised copy.
_DEFAULT_ORIGINAL = "sentence-transformers/all-MiniLM-L6-v2"
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_SURROGATE = re.compile("[\ud800-\udfff]")
# Far more than a model reads. The rest would only slow the tokeniser.
_MAX_CHARACTERS = 10_000
_STRINGS_PER_TASK = 250
_STAGE = "Encoding words"


class Encoder(Protocol):
    """A source of pretrained word vectors.

    Attributes
    ----------
    name : str
        What a report and a model call it: a hub name, a folder's last component, or an object's class.
    """

    name: str

    def encode(self, strings: Sequence[str], n_jobs: int | None = None) -> Vectors:
        """Return a float32 row for each string, neither centred nor normalised."""


def choose_encoder(vectors: Any, texts: Sequence[str]) -> Encoder | None:
    """Return the encoder that `vectors` asks for, or None where vectors are to be learned from the corpus.

    Parameters
    ----------
    vectors : None, str, path or object
        None for the default model, ``"corpus"``, a name on the Hugging Face hub, a model's folder, or an object
        whose ``encode`` turns a list of strings into a matrix.
    texts : sequence of str
        The documents. Only their language is looked at, and only for the default.

    Raises
    ------
    InputError
        If a model that was asked for cannot be had. The default gives a `Notice` and None instead.
    """
    if vectors is None:
        return _default_encoder(texts)
    if isinstance(vectors, str) and vectors == CORPUS:
        return None
    if isinstance(vectors, str) and _is_hub_name(vectors):
        return _named_encoder(vectors)
    if isinstance(vectors, str | os.PathLike):
        return _folder_encoder(os.fspath(vectors))
    if isinstance(vectors, ModelEncoder | ObjectEncoder):
        return vectors
    if isinstance(vectors, type) or not callable(getattr(vectors, "encode", None)):
        raise InputError(
            "`vectors` must be 'corpus', a model's name or folder, or an object with an encode method, "
            f"not {vectors!r:.60}."
        )
    return ObjectEncoder(vectors)


def _is_hub_name(name: str) -> bool:
    """Tell a name from a path, even a mistyped one such as ``models/minilm`` beside a folder ``models``."""
    return bool(_HUB_NAME.fullmatch(name)) and not os.path.lexists(name.partition("/")[0])


def _default_encoder(texts: Sequence[str]) -> Encoder | None:
    if not is_english(texts):
        notify(
            "The texts do not seem to be in English, so word vectors are learned from them. "
            f"A multilingual model may group words better: {parameter('vectors', MULTILINGUAL_MODEL)}."
        )
        return None
    from gpboolean.text.vectors.hub import HubError, fetch

    try:
        return _hub_encoder(DEFAULT_MODEL, *fetch(DEFAULT_MODEL))
    except HubError as error:
        notify(
            f"Cannot get the word vectors {DEFAULT_MODEL}: {error}. Vectors are learned from the texts instead, "
            "and group words less well. For better ones, run again with access to the hub, or give `vectors` a "
            "folder with that model's tokenizer.json and onnx/model_quantized.onnx."
        )
        return None


def _named_encoder(given: str) -> Encoder:
    from gpboolean.text.vectors.hub import HubError, fetch

    name = given if "/" in given else f"sentence-transformers/{given}"
    if name == _DEFAULT_ORIGINAL:
        name = DEFAULT_MODEL
    try:
        return _hub_encoder(name, *fetch(name))
    except HubError as error:
        raise InputError(
            f"Cannot get the word vectors {name!r}: {error}. Nor is there a folder {given!r}. "
            "Check the name and the connection, or learn vectors from the texts with `vectors='corpus'`."
        ) from error


def _hub_encoder(name: str, folder: Path, weights: str) -> Encoder:
    return ModelEncoder(name, folder, weights, revision=f"{name}@{folder.name}")


def _folder_encoder(given: str) -> Encoder:
    folder = Path(os.path.abspath(os.path.expanduser(given)))
    if not given or not folder.is_dir():
        raise InputError(f"There is no folder {given!r}. Give `vectors` a model's folder or name, or 'corpus'.")
    weights = find_weights(folder)
    if weights is None:
        raise InputError(
            f"The folder {given!r} holds no model for `vectors`. It needs tokenizer.json and the ONNX weights of a "
            "model with mean pooling, such as onnx/model_quantized.onnx, or a model saved by sentence-transformers."
        )
    digests = []
    for file in ["tokenizer.json", weights] if is_onnx(weights) else list_files(folder):
        with open(folder / file, "rb") as stream:
            digests.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return ModelEncoder(folder.name, folder, weights, revision=" ".join(digests))


class ModelEncoder:
    """A pretrained model in a folder. It is loaded only for strings that the cache lacks, and is not kept.

    Parameters
    ----------
    name : str
    folder : Path
    weights : str
        The file to run, within the folder.
    revision : str
        Something that changes whenever the model's files do.
    """

    def __init__(self, name: str, folder: Path, weights: str, revision: str) -> None:
        if not is_onnx(weights):
            require_torch_backend(name)
        self.name = name
        self._folder = folder
        self._weights = weights
        # Another release of the runtime may round differently.
        runtime = _installed_version("onnxruntime" if is_onnx(weights) else "torch")
        self._identity = f"{revision} {weights} {runtime} {MAX_TOKENS}"

    def encode(self, strings: Sequence[str], n_jobs: int | None = None) -> Vectors:
        """Return a float32 row for each string. No row depends on the other strings, on `n_jobs` or on the cache."""
        if len(strings) == 0:
            return self.encode([""])[:0]
        strings = [_without_surrogates(string[:_MAX_CHARACTERS]) for string in strings]
        cache = VectorCache(self._identity)
        known = cache.read(strings)
        if missing := [string for string in dict.fromkeys(strings) if string not in known]:
            done = 0
            advance(_STAGE, done, len(missing))
            for fresh in self._run_model(missing, n_jobs):
                cache.write(fresh)
                known.update(fresh)
                done += len(fresh)
                advance(_STAGE, done, len(missing))
        content = bytearray().join(known[string] for string in strings)
        return np.frombuffer(content, dtype=np.float32).reshape(len(strings), -1)

    def _run_model(self, strings: list[str], n_jobs: int | None) -> Iterator[dict[str, bytes]]:
        """Yield the strings' vectors, a few at a time."""

        def embed_all(some: list[str]) -> dict[str, bytes]:
            vectors = embed(some)
            if not np.isfinite(vectors).all():
                raise ValueError("it gives values that are not finite")
            return {string: vector.tobytes() for string, vector in zip(some, vectors, strict=True)}

        strings = sorted(strings, key=len)  # Strings of one length fill PyTorch's batches.
        tasks = [strings[start : start + _STRINGS_PER_TASK] for start in range(0, len(strings), _STRINGS_PER_TASK)]
        # PyTorch has threads of its own, and transformers' tokenisers cannot be shared between ours.
        n_threads = n_jobs if is_onnx(self._weights) else 1
        # Threads even under a Dask back end, since a loaded model cannot be sent.
        parallel = Parallel(n_threads, require="sharedmem", return_as="generator", batch_size=1)
        try:
            embed = load_model(self._folder, self._weights)
            yield from parallel(map(delayed(embed_all), tasks))
        except InputError:
            raise
        except Exception as error:  # onnxruntime and tokenizers raise direct subclasses of Exception.
            reason = str(error).partition("\n")[0].rstrip(".")
            # A snapshot in the hub's cache holds only links, which a new download would restore as they were.
            place = self._folder.parents[1] if self._folder.parent.name == "snapshots" else self._folder
            raise InputError(
                f"Cannot run the word vectors {self.name!r} ({reason:.300}). If the files in {place} are "
                "damaged, delete them and get them again. Otherwise choose other `vectors`."
            ) from error


class ObjectEncoder:
    """The user's own object, whose answers are checked. They are not cached, since nothing identifies its model."""

    def __init__(self, model: Any) -> None:
        self.name = type(model).__name__
        self._model = model

    def encode(self, strings: Sequence[str], n_jobs: int | None = None) -> Vectors:
        """Return a float32 row for each string, from one call to the object. `n_jobs` is ignored."""
        if len(strings) == 0:
            return self.encode([""])[:0]
        advance(_STAGE, 0, None)
        answer = self._model.encode([_without_surrogates(string) for string in strings])
        advance(_STAGE, 1, 1)
        demand = f"{self.name}.encode, from `vectors`, must return a row of finite numbers for each string."
        try:
            with np.errstate(over="ignore"):
                vectors = np.array(answer, dtype=np.float32)
        except (TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{demand} Its {type(answer).__name__} is not a dense matrix ({error}).") from error
        if vectors.ndim != 2 or len(vectors) != len(strings) or not vectors.size:
            raise InputError(f"{demand} For {counted(len(strings), 'string')} it gave the shape {vectors.shape}.")
        is_finite = np.isfinite(vectors).all(axis=1)
        if not is_finite.all():
            raise InputError(f"{demand} For {strings[int(is_finite.argmin())]!r:.60} it gave NaN or infinity.")
        return vectors


def _without_surrogates(string: str) -> str:
    """Replace lone surrogates, which have no UTF-8 form and so stop a tokeniser."""
    return _SURROGATE.sub("\ufffd", string)


def _installed_version(distribution: str) -> str:
    try:
        return version(distribution)
    except PackageNotFoundError:  # Another build, such as onnxruntime-gpu, may provide the module.
        return ""
