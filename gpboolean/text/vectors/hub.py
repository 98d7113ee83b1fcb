"""A model's files from the Hugging Face hub: no request where they are cached, and no long wait where it is down."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import huggingface_hub
from huggingface_hub import constants
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import tqdm

from gpboolean.text.vectors.models import POOLING_FILES, choose_weights, find_weights, is_onnx, require_torch_backend
from gpboolean.utils.errors import InputError, notify
from gpboolean.utils.progress import tracked

_ANSWER_SECONDS = 4
_SETTINGS_SUFFIXES = (".json", ".txt", ".model")

_Answer = TypeVar("_Answer")


class HubError(Exception):
    """A model could not be had. The message is the reason, as a clause."""


class _HiddenBar(tqdm):
    """Stands in for the client's progress bar, which would print from the library and across the command's own."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"disable": True})


def fetch(name: str) -> tuple[Path, str]:
    """Return a model's folder in the hub's cache and the name of its weights, after a download if need be."""
    folder = _cached_folder(name)
    if folder and (weights := find_weights(folder)):
        return folder, weights
    if constants.HF_HUB_OFFLINE:
        raise HubError("HF_HUB_OFFLINE is set")
    try:
        with _without_telemetry():
            return _download(name)
    except (HubError, InputError, Warning):
        raise
    except Exception as error:  # The client's errors have no common base, and change with its HTTP library.
        raise HubError(_reason(error)) from error


def _cached_folder(name: str) -> Path | None:
    # hf_hub_download makes a request even with local_files_only, for its telemetry.
    for file in ("tokenizer.json", "modules.json", "config.json"):
        path = huggingface_hub.try_to_load_from_cache(name, file)
        if isinstance(path, str):
            return Path(path).parent
    return None


def _download(name: str) -> tuple[Path, str]:
    info = _ask(lambda seconds: huggingface_hub.model_info(name, timeout=seconds))
    files = [sibling.rfilename for sibling in info.siblings or ()]
    weights = choose_weights(files, lambda file: _download_file(name, file))
    if weights is None:
        raise HubError("it has no weights that gpboolean can run")
    if is_onnx(weights):
        others = [file for file in files if file in ("tokenizer.json", *POOLING_FILES)]
    else:
        require_torch_backend(name)
        others = [file for file in files if _is_needed_by_torch(file, weights)]
    size = _ask(lambda seconds: _reach_file(name, weights, seconds))
    amount = f" ({size / 1e6:,.0f} MB)" if size else ""
    notify(f"Downloading the word vectors {name}{amount} from {constants.ENDPOINT}, once. None of your text is sent.")
    # The weights come last, so that a folder that has them is complete.
    wanted = [*others, weights]
    for file in tracked("Downloading word vectors", wanted, len(wanted)):
        path = _download_file(name, file)
    return path.parents[weights.count("/")], weights


def _download_file(name: str, file: str) -> Path:
    return Path(huggingface_hub.hf_hub_download(name, file, tqdm_class=_HiddenBar))


def _is_needed_by_torch(file: str, weights: str) -> bool:
    """Tell settings, vocabularies and later modules' weights from the copies of the model in other formats."""
    return file.endswith((*_SETTINGS_SUFFIXES, f"/{weights}")) and not file.startswith(("onnx/", "openvino/"))


def _reach_file(name: str, file: str, seconds: float) -> int | None:
    """Return a file's size, once the host that serves it has answered: a firewall may admit only the hub itself."""
    url = huggingface_hub.hf_hub_url(name, file)
    metadata = huggingface_hub.get_hf_file_metadata(url, timeout=seconds)
    if metadata.location != url:
        huggingface_hub.get_session().head(metadata.location, timeout=seconds)
    return metadata.size


def _ask(request: Callable[[float], _Answer]) -> _Answer:
    """Make a request once, within a time limit.

    A download would retry for minutes, and the client's own limit starts anew for each of a host's addresses.
    """
    seconds = constants.HF_HUB_ETAG_TIMEOUT if os.environ.get("HF_HUB_ETAG_TIMEOUT") else _ANSWER_SECONDS
    answer: Future[_Answer] = Future()

    def run() -> None:
        try:
            answer.set_result(request(seconds))
        except Exception as error:
            answer.set_exception(error)

    # A daemon, unlike an executor's thread, does not hold up the program's exit.
    threading.Thread(target=run, daemon=True).start()
    return answer.result(min(seconds, threading.TIMEOUT_MAX))


def _reason(error: Exception) -> str:
    if isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        meaning = "has no public model of that name" if status in (401, 404) else "refused the request"
        return f"{constants.ENDPOINT} {meaning} (HTTP {status})"
    if "Timeout" in type(error).__name__:
        return f"{constants.ENDPOINT} did not answer in time, which HF_HUB_ETAG_TIMEOUT sets in seconds"
    detail = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
    return f"the download from {constants.ENDPOINT} failed ({detail})"


@contextmanager
def _without_telemetry() -> Iterator[None]:
    """Keep the client from describing this environment to the hub. It reads its variable only on import."""
    before = constants.HF_HUB_DISABLE_TELEMETRY
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = before
