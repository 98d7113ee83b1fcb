"""Running the pretrained model in a folder: with onnxruntime where that is enough, or else sentence-transformers."""

import json
import os
from collections.abc import Callable, Collection
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpboolean.utils.checks import require

Vectors = NDArray[np.float32]
Embed = Callable[[list[str]], Vectors]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
#: So that the same texts give the same concepts, whatever becomes of that repository.
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
MAX_TOKENS = 128
ONNX_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
#: Where sentence-transformers declares how a model's token vectors become one.
POOLING_FILES = ("modules.json", "1_Pooling/config.json")

_TORCH_WEIGHTS = ("model.safetensors", "pytorch_model.bin")


def choose_weights(files: Collection[str], get_file: Callable[[str], Path]) -> str | None:
    """Return the weights to run among a model's files, or None. `get_file` gives the path of one to read."""
    # A very large ONNX model keeps its weights in a second file.
    onnx = [file for file in ONNX_WEIGHTS if file in files and f"{file}_data" not in files]
    if onnx and "tokenizer.json" in files and ("modules.json" not in files or _declares_mean(files, get_file)):
        return onnx[0]
    weights = next((file for file in _TORCH_WEIGHTS if file in files), None)
    # Finding the library saves the seconds that its import takes.
    if weights and find_spec("sentence_transformers") is None:
        require("sentence_transformers", "vectors", "A model without mean-pooled ONNX weights")
    return weights


def find_weights(folder: Path) -> str | None:
    """Return the weights to run in a folder, or None."""
    return choose_weights(list_files(folder), folder.joinpath)


def list_files(folder: Path) -> list[str]:
    """Return the files of a model's folder and of its modules' folders, without hidden ones."""
    paths = [*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")]
    return sorted(path.relative_to(folder).as_posix() for path in paths if path.is_file())


def _declares_mean(files: Collection[str], get_file: Callable[[str], Path]) -> bool:
    """Tell whether the model says that a string's vector is the mean of its tokens', and no more than that."""
    if "1_Pooling/config.json" not in files:
        return False
    try:
        modules, pooling = (json.loads(get_file(file).read_bytes()) for file in POOLING_FILES)
        kinds = {module["type"].rpartition(".")[2] for module in modules}
        modes = {key for key, value in pooling.items() if key.startswith("pooling_mode_") and value}
    except (ValueError, LookupError, TypeError, AttributeError):
        return False
    is_mean = modes == {"pooling_mode_mean_tokens"} or pooling.get("pooling_mode") == "mean"
    return is_mean and kinds <= {"Transformer", "Pooling", "Normalize"}


def load_onnx(folder: Path, weights: str, batch_size: int) -> Embed:
    """Return the function from strings to the means of their tokens' vectors. Threads may share it.

    A quantised model scales its activations by the range of a whole batch, so only with a `batch_size` of 1 is a
    string's vector the same among any others.
    """
    onnxruntime = _import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # Failures are raised as well as logged.
    session = onnxruntime.InferenceSession(str(folder / weights), options, providers=["CPUExecutionProvider"])
    input_names = [node.name for node in session.get_inputs()]
    output_name = session.get_outputs()[0].name
    tokenizer = load_tokenizer(folder / "tokenizer.json")

    def embed_batch(ids: NDArray[np.int64]) -> Vectors:
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        (tokens,) = session.run([output_name], {name: inputs[name] for name in input_names})
        if tokens.shape[:-1] != ids.shape:
            raise ValueError("it does not give a vector for each token")
        return tokens.mean(axis=1, dtype=np.float32)

    def embed(strings: list[str]) -> Vectors:
        # A tokeniser that adds no marks of its own leaves nothing of an empty string.
        ids = [tokenizer.encode(string).ids or [0] for string in strings]
        lengths = np.array(list(map(len, ids)))
        vectors: dict[int, Vectors] = {}
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            for batch in np.split(rows, range(batch_size, len(rows), batch_size)):
                vectors.update(zip(batch, embed_batch(np.array([ids[row] for row in batch], np.int64)), strict=True))
        return np.array([vectors[row] for row in range(len(strings))])

    return embed


def _import_onnxruntime() -> ModuleType:
    """Import onnxruntime without its telemetry, which is on unless this variable is set during the import."""
    variable = "ORT_DISABLE_TELEMETRY"
    was_set = variable in os.environ
    os.environ.setdefault(variable, "1")
    try:
        import onnxruntime
    finally:
        if not was_set:
            os.environ.pop(variable, None)
    return onnxruntime


def load_tokenizer(path: Path) -> Any:
    """Load with tokenizers 1, or with 0, which transformers requires. They share the file format but no setters."""
    from tokenizers import Tokenizer

    settings = json.loads(path.read_bytes())
    settings["padding"] = None
    settings["truncation"] = {"max_length": MAX_TOKENS, "direction": "Right", "strategy": "LongestFirst", "stride": 0}
    tokenizer = Tokenizer.from_str(json.dumps(settings))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def load_torch(folder: Path) -> Embed:
    """Return the function from strings to their vectors, pooled as the model declares."""
    library = require("sentence_transformers", "vectors", "This model")
    from transformers.utils.logging import set_tqdm_hook

    # The library does not print, and loading would show a progress bar.
    hook = set_tqdm_hook(lambda bar, arguments, options: bar(*arguments, **options | {"disable": True}))
    try:
        model = library.SentenceTransformer(str(folder), device="cpu", local_files_only=True, trust_remote_code=False)
    finally:
        set_tqdm_hook(hook)
    return lambda strings: model.encode(strings, show_progress_bar=False)
