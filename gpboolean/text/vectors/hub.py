"""A model's files from the Hugging Face hub: no request where they are cached, and no long wait where it is down."""

import os
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub import constants
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import tqdm

from gpboolean.text.vectors.models import (
    DEFAULT_MODEL,
    DEFAULT_REVISION,
    ONNX_WEIGHTS,
    POOLING_FILES,
    choose_weights,
    find_weights,
    list_files,
)
from gpboolean.utils.errors import InputError, notify
from gpboolean.utils.progress import tracked

# Shorter than the client's default, since it waits this long for each of a host's addresses.
_ANSWER_SECONDS = 4


class HubError(Exception):
    """A model could not be had. The message is the reason, as a clause."""


class _HiddenBar(tqdm):
    """Stands in for the client's progress bar, which would print from the library and across the command's own."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"disable": True})


def fetch(name: str) -> tuple[Path, str]:
    """Return a model's folder in the hub's cache and the name of its weights, after a download if need be."""
    revision = DEFAULT_REVISION if name == DEFAULT_MODEL else None
    # hf_hub_download makes a request even with local_files_only, for its telemetry.
    for file in ("tokenizer.json", "config.json"):
        path = huggingface_hub.try_to_load_from_cache(name, file, revision=revision)
        if not isinstance(path, str):
            continue
        # Another program may have cached other weights of the default.
        if revision and not {"tokenizer.json", ONNX_WEIGHTS[0]}.issubset(list_files(Path(path).parent)):
            continue
        if weights := find_weights(Path(path).parent):
            return Path(path).parent, weights
    if constants.HF_HUB_OFFLINE:
        raise HubError("HF_HUB_OFFLINE is set, and the hub's cache lacks some of its files")
    # The client would describe this environment to the hub, and reads its variable only on import.
    was_disabled = constants.HF_HUB_DISABLE_TELEMETRY
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        return _download_as_anyone(name, revision)
    except (HubError, InputError, Warning):
        raise
    except Exception as error:  # The client's errors have no common base, and change with its HTTP library.
        raise HubError(_reason(error)) from error
    finally:
        constants.HF_HUB_DISABLE_TELEMETRY = was_disabled


def _download_as_anyone(name: str, revision: str | None) -> tuple[Path, str]:
    """Send the user's token only for a model that needs one. If it has expired, the hub refuses public models too."""
    try:
        return _download(name, revision, token=False)
    except HfHubHTTPError as error:
        if error.response.status_code not in (401, 403, 404) or not huggingface_hub.get_token():
            raise
    return _download(name, revision, token=True)


def _download(name: str, revision: str | None, token: bool) -> tuple[Path, str]:
    def download(file: str) -> Path:
        return Path(huggingface_hub.hf_hub_download(name, file, revision=revision, token=token, tqdm_class=_HiddenBar))

    # A download retries for minutes, so each host must first answer a request that is made only once.
    seconds = constants.HF_HUB_ETAG_TIMEOUT if os.environ.get("HF_HUB_ETAG_TIMEOUT") else _ANSWER_SECONDS
    info = huggingface_hub.model_info(name, revision=revision, token=token, timeout=seconds)
    files = [sibling.rfilename for sibling in info.siblings or ()]
    weights = choose_weights(files, download)
    if weights is None:
        raise HubError("it has no weights that gpboolean can run")
    url = huggingface_hub.hf_hub_url(name, weights, revision=revision)
    metadata = huggingface_hub.get_hf_file_metadata(url, token=token, timeout=seconds)
    huggingface_hub.get_session().head(metadata.location, timeout=seconds)  # A firewall may admit only the hub itself.

    amount = f" ({metadata.size / 1e6:,.0f} MB)" if metadata.size else ""
    notify(f"Downloading the word vectors {name}{amount} from {constants.ENDPOINT}, once. None of your text is sent.")
    # The weights come last, so that a folder that has them is complete.
    wanted = [*(file for file in files if _goes_with(weights, file)), weights]
    for file in tracked("Downloading word vectors", wanted, len(wanted)):
        path = download(file)
    return path.parents[weights.count("/")], weights


def _goes_with(weights: str, file: str) -> bool:
    """Tell settings, vocabularies and later modules' weights from the copies of the model in other formats."""
    if weights in ONNX_WEIGHTS:
        return file in ("tokenizer.json", *POOLING_FILES)
    return file.endswith((".json", ".txt", ".model", f"/{weights}")) and not file.startswith(("onnx/", "openvino/"))


def _reason(error: Exception) -> str:
    if isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        meaning = "has no public model of that name" if status in (401, 404) else "refused the request"
        return f"{constants.ENDPOINT} {meaning} (HTTP {status})"
    if "Timeout" in type(error).__name__:
        return f"{constants.ENDPOINT} did not answer in time, which HF_HUB_ETAG_TIMEOUT sets in seconds"
    detail = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
    return f"the download from {constants.ENDPOINT} failed ({detail})"
