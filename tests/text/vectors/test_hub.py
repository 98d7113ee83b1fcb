"""Downloads, by the real client from a server on loopback."""

import hashlib
import json
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from gpboolean import InputError, Notice
from gpboolean.text.vectors.encoders import DEFAULT_MODEL, choose_encoder
from gpboolean.text.vectors.models import DEFAULT_REVISION
from tests.text.vectors.tiny import WEIGHTS, expected, model_files, pooling_files

TEXTS = ["This is what we said about the secret"]
COMMIT = DEFAULT_REVISION


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append(f"{self.command} {self.path} {self.headers['user-agent']}")
        hub.may_answer.wait()
        file = self.path.partition("/resolve/")[2].partition("/")[2]
        listing = {"id": "model", "sha": COMMIT, "siblings": [{"rfilename": name} for name in hub.files]}
        content = hub.files[file] if file else json.dumps(listing).encode()
        is_redirected = hub.file_host and file == WEIGHTS
        self.send_response(302 if is_redirected else 401 if self.headers["authorization"] else hub.status)
        if is_redirected:
            self.send_header("Location", hub.file_host)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def use_endpoint(tmp_path, monkeypatch):
    from huggingface_hub import constants, hf_api

    def use(url):
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
        monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")

    return use


@pytest.fixture
def hub(use_endpoint):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = model_files() | {"onnx/model.onnx": b"larger", "README.md": b"About"}
        server.status = 200
        server.file_host = None
        server.requests = []
        server.may_answer = threading.Event()
        server.may_answer.set()
        server.handle_error = lambda *_: None  # A client that has given up closes its connection.
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        use_endpoint(f"http://127.0.0.1:{server.server_port}")
        yield server
        server.may_answer.set()
        server.shutdown()


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def test_the_default_is_downloaded_once(hub, capfd):
    from huggingface_hub import constants

    with pytest.warns(Notice, match=r"Downloading .*MiniLM-L6-v2 \(\d+ MB\).*None of your text is sent") as notices:
        encoder = choose_encoder(None, TEXTS)
    np.testing.assert_allclose(encoder.encode(["dull"]), [expected(["dull"])])
    assert (encoder.name, len(notices), capfd.readouterr().err) == (DEFAULT_MODEL, 1, "")
    for unwanted in ("secret", "agent", "model.onnx", "README"):
        assert unwanted not in " ".join(hub.requests)
    assert not constants.HF_HUB_DISABLE_TELEMETRY

    hub.requests.clear()
    for vectors in (None, DEFAULT_MODEL, "all-MiniLM-L6-v2", "sentence-transformers/all-MiniLM-L6-v2"):
        assert choose_encoder(vectors, TEXTS).encode(["fine"]).shape == (1, 4)
    assert not hub.requests


def test_another_onnx_model_needs_no_pytorch(hub):
    hub.files |= pooling_files("mean_tokens") | {"model.safetensors": b"large"}
    with pytest.warns(Notice, match="Downloading"):
        encoder = choose_encoder("someone/tiny", ["送餐太慢了"])
    assert (encoder.name, encoder.encode(["dull"]).shape) == ("someone/tiny", (1, 4))
    assert "safetensors" not in " ".join(hub.requests)


def test_a_missing_extra_is_named_before_the_weights_are_downloaded(hub, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    hub.files |= pooling_files("cls_token") | {"model.safetensors": b"large"}
    with pytest.raises(InputError, match=r"\[vectors\]"):
        choose_encoder("someone/tiny", TEXTS)
    assert "safetensors" not in " ".join(hub.requests)


@pytest.mark.parametrize(
    "text",
    [
        "很快，好吃，味道足，量大",
        "Доставка опоздала на два часа",
        "Das Paket kam zu spät, und ich war nicht zu Hause",
        "Le colis est arrivé en retard et je ne suis pas content",
        "",
    ],
)
def test_prose_in_other_languages_makes_no_request(hub, text):
    with pytest.warns(Notice, match="not seem to be in English.*multilingual"):
        assert choose_encoder(None, [text]) is None
    assert not hub.requests


def test_the_models_vocabulary_judges_texts_without_function_words(hub):
    with pytest.warns(Notice, match="Downloading"):
        assert choose_encoder(None, ["Dull film", "Fine comedy"]).name == DEFAULT_MODEL
    with pytest.warns(Notice, match="not seem to be in English"):
        assert choose_encoder(None, ["Langweiliger Film", "Gutes Lustspiel"]) is None


@pytest.mark.parametrize("status", [403, 404, 429, 503])
def test_a_refusal_is_not_retried(hub, status):
    hub.status = status
    with pytest.warns(Notice, match=f"HTTP {status}.*learned from the texts instead"):
        assert choose_encoder(None, TEXTS) is None
    assert len(hub.requests) == 1
    with pytest.raises(InputError, match=f"'someone/tiny'.*HTTP {status}"):
        choose_encoder("someone/tiny", TEXTS)


def test_a_closed_port_falls_back(use_endpoint, closed_port):
    use_endpoint(f"http://127.0.0.1:{closed_port}")
    with pytest.warns(Notice, match="failed .*learned from the texts instead"):
        assert choose_encoder(None, TEXTS) is None


def test_a_blocked_file_host_falls_back_before_the_download(hub, closed_port):
    hub.file_host = f"http://localhost:{closed_port}/weights"
    with pytest.warns(Notice, match="^Cannot get") as notices:
        assert choose_encoder(None, TEXTS) is None
    assert len(notices) == 1


def test_silence_falls_back_unless_the_user_allows_longer(hub, monkeypatch):
    from huggingface_hub import constants

    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "0.1")
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.1)
    hub.may_answer.clear()
    with pytest.warns(Notice, match="did not answer in time"):
        assert choose_encoder(None, TEXTS) is None

    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 60)
    threading.Timer(0.5, hub.may_answer.set).start()
    with pytest.warns(Notice, match="Downloading"):
        assert choose_encoder(None, TEXTS) is not None


@pytest.mark.filterwarnings("ignore::gpboolean.Notice")
@pytest.mark.parametrize("name", [DEFAULT_MODEL, "someone/tiny"])
def test_an_expired_token_keeps_nobody_from_a_public_model(hub, monkeypatch, name):
    monkeypatch.setenv("HF_TOKEN", "hf_expired")
    assert choose_encoder(name, TEXTS).name == name


@pytest.mark.filterwarnings("ignore:Downloading")
def test_a_cache_with_other_weights_of_the_default_is_completed_at_its_revision(hub):
    import huggingface_hub

    for file in ("tokenizer.json", "onnx/model.onnx"):
        huggingface_hub.hf_hub_download(DEFAULT_MODEL, file, revision=DEFAULT_REVISION)
    np.testing.assert_allclose(choose_encoder(None, TEXTS).encode(["dull"]), [expected(["dull"])])
    assert not [request for request in hub.requests if "/main/" in request]
