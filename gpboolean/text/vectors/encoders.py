"""From the user's choice of word vectors to an `Encoder`."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from gpboolean.text.languages import ENGLISH
from gpboolean.text.vectors.cache import cached_vectors
from gpboolean.text.vectors.language import is_english
from gpboolean.text.vectors.models import (
    DEFAULT_MODEL,
    ONNX_WEIGHTS,
    Vectors,
    find_weights,
    list_files,
    load_onnx,
    load_torch,
)
from gpboolean.utils.deadline import out_of_time
from gpboolean.utils.errors import InputError, counted, notify, parameter
from gpboolean.utils.progress import advance, tracked, watch

CORPUS = "corpus"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# The model of which the default is the quantised copy.
_DEFAULT_ORIGINAL = "sentence-transformers/all-MiniLM-L6-v2"
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_SURROGATE = re.compile("[\ud800-\udfff]")
# Far more than a model reads. The rest would only slow the tokeniser.
_MAX_CHARACTERS = 10_000
# A sentence model places a bare English word by its spelling more than it does a question about the word. After a word
# of another language, this would have the opposite effect.
_WORD_PROMPT = "{} meaning"
_STRINGS_PER_TASK = 125
_TEXTS_PER_BLOCK = 1000
_TEXTS_PER_BATCH = 16
_TEXTS_STAGE = "Encoding texts"
_STAGE = "Encoding words"


class Encoder(ABC):
    """A source of pretrained vectors.

    Attributes
    ----------
    name : str
        What a report and a model call it: a hub name, a folder's last component, or an object's class.
    """

    name: str

    def encode(self, strings: Sequence[str], n_jobs: int | None = None, batch_size: int = 1) -> Vectors:
        """Return a float32 row for each word or text, neither centred nor normalised. Nothing is written to disk."""
        if len(strings) == 0:
            return self.encode([""])[:0]
        # A lone surrogate has no UTF-8 form, and so stops a tokeniser.
        return self._encode([_SURROGATE.sub("\ufffd", string) for string in strings], n_jobs, batch_size)

    def encode_words(self, words: Sequence[str], n_jobs: int | None = None, language: str = ENGLISH) -> Vectors:
        """Return what `encode` does for a vocabulary, from the cache where the model can be identified."""
        return self.encode(words, n_jobs)

    def encode_texts(self, texts: Set[str], n_jobs: int | None = None) -> dict[str, Vectors]:
        """Return the vector of each text that there is time for, by `encode` in batches."""
        # Only texts with as many tokens share a batch.
        ordered = sorted(texts, key=lambda text: (len(text), text))
        vectors: dict[str, Vectors] = {}
        while len(vectors) < len(ordered) and not out_of_time():
            advance(_TEXTS_STAGE, len(vectors), len(ordered))
            block = ordered[len(vectors) : len(vectors) + _TEXTS_PER_BLOCK]
            with watch(None):
                vectors.update(zip(block, self.encode(block, n_jobs, _TEXTS_PER_BATCH), strict=True))
            advance(_TEXTS_STAGE, len(vectors), len(ordered))
        return vectors

    @abstractmethod
    def _encode(self, strings: list[str], n_jobs: int | None, batch_size: int) -> Vectors: ...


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
    if isinstance(vectors, Encoder):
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
    from gpboolean.text.vectors.hub import HubError, fetch

    get_default = cache(lambda: ModelEncoder(DEFAULT_MODEL, *fetch(DEFAULT_MODEL)))
    try:
        if is_english(texts, lambda: get_default().vocabulary()):
            return get_default()
        notify(
            "The texts do not seem to be in English, so word vectors are learned from them, and most concepts will be "
            "one word. A multilingual model (480 MB, and PyTorch) groups words into lists, of which you must expect to "
            f"correct some: {parameter('vectors', MULTILINGUAL_MODEL)}."
        )
    except HubError as error:
        notify(
            f"Cannot get the word vectors {DEFAULT_MODEL}: {error}. Vectors are learned from the texts instead, "
            "and group English words less well. For better ones, run again with access to the hub, or give `vectors` "
            "a folder with that model's tokenizer.json and onnx/model_quantized.onnx."
        )
    return None


def _named_encoder(given: str) -> Encoder:
    from gpboolean.text.vectors.hub import HubError, fetch

    name = given if "/" in given else f"sentence-transformers/{given}"
    if name == _DEFAULT_ORIGINAL:
        name = DEFAULT_MODEL
    try:
        return ModelEncoder(name, *fetch(name))
    except HubError as error:
        raise InputError(
            f"Cannot get the word vectors {name!r}: {error}. Nor is there a folder {given!r}. "
            "Check the name and the connection, or learn vectors from the texts with `vectors='corpus'`."
        ) from error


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
    return ModelEncoder(folder.name, folder, weights)


class ModelEncoder(Encoder):
    """A pretrained model in a `folder`, with the file of `weights` to run. It is loaded for each use, and not kept."""

    def __init__(self, name: str, folder: Path, weights: str) -> None:
        self.name = name
        self._folder = folder
        self._weights = weights
        self._is_onnx = weights in ONNX_WEIGHTS
        if self._is_onnx and name != DEFAULT_MODEL and not (folder / "modules.json").exists():
            notify(
                f"The model {name!r} has no modules.json to declare its pooling, so its tokens' vectors are averaged. "
                "That suits MiniLM. If it was trained otherwise, use a copy saved by sentence-transformers."
            )

    def encode_words(self, words: Sequence[str], n_jobs: int | None = None, language: str = ENGLISH) -> Vectors:
        """Return a vector for each word's meaning. The model is loaded only if the cache lacks a word."""
        files = ["tokenizer.json", self._weights] if self._is_onnx else list_files(self._folder)
        paths = [self._folder / file for file in files]
        identity = " ".join(f"{path} {path.stat().st_size} {path.stat().st_mtime_ns}" for path in paths)
        strings = [_WORD_PROMPT.format(word) if language == ENGLISH and word.isascii() else word for word in words]
        return cached_vectors(identity, strings, partial(self.encode, n_jobs=n_jobs))

    def vocabulary(self) -> set[str]:
        """Return the tokens of a WordPiece model, such as the default."""
        with self._explain_failure():
            return set(json.loads((self._folder / "tokenizer.json").read_bytes())["model"]["vocab"])

    def _encode(self, strings: list[str], n_jobs: int | None, batch_size: int) -> Vectors:
        strings = [string[:_MAX_CHARACTERS] for string in strings]
        tasks = [strings[start : start + _STRINGS_PER_TASK] for start in range(0, len(strings), _STRINGS_PER_TASK)]
        # Threads even under a Dask back end, since a loaded model cannot be sent. PyTorch has threads of its own.
        parallel = Parallel(n_jobs if self._is_onnx else 1, require="sharedmem", return_as="generator", batch_size=1)
        with self._explain_failure():
            embed = load_onnx(self._folder, self._weights, batch_size) if self._is_onnx else load_torch(self._folder)
            parts = tracked(_STAGE, parallel(map(delayed(embed), tasks)), len(tasks))
            vectors = np.concatenate(list(parts), dtype=np.float32)
            if not np.isfinite(vectors).all():
                raise ValueError("it gives values that are not finite")
        return vectors

    @contextmanager
    def _explain_failure(self) -> Iterator[None]:
        try:
            yield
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


class ObjectEncoder(Encoder):
    """The user's own object, whose answers are checked. They are not cached, since nothing identifies its model."""

    def __init__(self, model: Any) -> None:
        self.name = type(model).__name__
        self._model = model

    def _encode(self, strings: list[str], n_jobs: int | None, batch_size: int) -> Vectors:
        advance(_STAGE, 0, None)
        answer = self._model.encode(strings)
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
