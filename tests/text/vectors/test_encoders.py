import os
import pickle
import sys
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from joblib import parallel_config
from scipy import sparse

from gpboolean import InputError, Notice
from gpboolean.text.vectors import models
from gpboolean.text.vectors.encoders import choose_encoder
from gpboolean.utils.progress import watch
from tests.text.vectors.tiny import WEIGHTS, WORDS, expected, model_files, pooling_files, save

STRINGS = [f"{WORDS[number % 5]} {WORDS[number % 3]} {number}" for number in range(600)]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GPBOOLEAN_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def folder(tmp_path):
    return save(tmp_path / "models" / "tiny", model_files() | pooling_files("mean_tokens"))


@pytest.fixture
def encoder(folder):
    return choose_encoder(folder, [])


def runs_the_model(encoder, words):
    """Tell whether the cache lacked any of the words, having checked their vectors."""
    steps = []
    with watch(lambda *step: steps.append(step)):
        vectors = encoder.encode_words(words)
    np.testing.assert_array_equal(vectors, encoder.encode([f"{word} meaning" for word in words]))
    return bool(steps)


def test_corpus_needs_no_encoder():
    assert choose_encoder("corpus", ["Any text"]) is None


def test_the_default_falls_back_offline_and_for_other_languages():
    with pytest.warns(Notice, match="HF_HUB_OFFLINE is set.* Vectors are learned from the texts instead"):
        assert choose_encoder(None, ["This is what we said to them"]) is None
    with pytest.warns(Notice, match="not seem to be in English.*multilingual"):
        assert choose_encoder(None, ["送餐太慢了"]) is None


@pytest.mark.parametrize("path", ["models/tiny", "./models/tiny/", "models/../models/tiny"])
def test_a_folder_gives_the_mean_of_the_tokens(folder, path):
    encoder = choose_encoder(path, [])
    vectors = encoder.encode(["dull", "fine film", "dull"])
    assert (encoder.name, vectors.dtype, vectors.flags.writeable) == ("tiny", np.float32, True)
    np.testing.assert_allclose(vectors, [expected(["dull"]), expected(["fine", "film"]), expected(["dull"])])


def test_any_string_has_a_vector(encoder):
    assert np.isfinite(encoder.encode(["", " ", "\0", "dull \ud800"])).all()
    np.testing.assert_allclose(encoder.encode(["dull " * 200 + "fine " * 10**6]), [expected(["dull"])], atol=1e-5)
    assert encoder.encode([]).shape == (0, 4)


def test_a_vector_depends_on_its_string_alone(encoder):
    together = encoder.encode(STRINGS)
    np.testing.assert_array_equal(encoder.encode(STRINGS[7:8]), together[7:8])
    with parallel_config("loky"):
        np.testing.assert_array_equal(encoder.encode(STRINGS[::-1], n_jobs=2), together[::-1])


def test_texts_are_encoded_alike_by_any_number_of_workers_and_leave_no_file(encoder, tmp_path):
    texts = {" ".join(words) for count in (1, 2, 5) for words in product(["dull", "fine", "film"], repeat=count)}
    before = set(tmp_path.rglob("*"))
    vectors = encoder.encode_texts(texts, n_jobs=2)
    assert vectors.keys() == texts
    np.testing.assert_array_equal(list(vectors.values()), list(encoder.encode_texts(texts).values()))
    lone = ["fine dull film", "dull", "fine film"]
    np.testing.assert_array_equal([encoder.encode_texts(set(lone))[text] for text in lone], encoder.encode(lone))
    assert set(tmp_path.rglob("*")) == before


def test_a_word_is_encoded_once_whatever_the_vocabulary(encoder):
    assert runs_the_model(encoder, STRINGS[:400])
    assert runs_the_model(encoder, STRINGS[200:])
    assert not runs_the_model(pickle.loads(pickle.dumps(encoder)), STRINGS[::-3] + STRINGS[:5])


def test_the_cache_holds_no_text(encoder, tmp_path):
    encoder.encode(["a boring film"])
    assert not (tmp_path / "cache").exists()
    encoder.encode_words(["boring"])
    (path,) = tmp_path.glob("cache/**/*.npz")
    assert b"boring" not in path.read_bytes().replace(b"\0", b"")


def test_changed_weights_are_not_served_from_the_cache(folder, encoder):
    encoder.encode_words(["dull"])
    save(folder, model_files(seed=1))
    np.testing.assert_allclose(choose_encoder(folder, []).encode_words(["dull"]), [expected(["dull", "[UNK]"], seed=1)])


@pytest.mark.parametrize("damage", ["empty", "overwritten", "cut off", "value"])
def test_a_damaged_cache_is_mended(encoder, tmp_path, damage):
    fresh = encoder.encode_words(STRINGS)
    (path,) = tmp_path.glob("cache/**/*.npz")
    content = path.read_bytes()
    damaged = {
        "empty": b"",
        "overwritten": b"not an archive" * 100,
        "cut off": content[: len(content) // 2],
        "value": content.replace(fresh[0].tobytes(), bytes(16)),
    }
    path.write_bytes(damaged[damage])
    assert runs_the_model(encoder, STRINGS)
    assert not runs_the_model(encoder, STRINGS)


def test_an_unwritable_cache_is_passed_over(folder, encoder, monkeypatch):
    monkeypatch.setenv("GPBOOLEAN_CACHE", str(folder / "tokenizer.json" / "below a file"))
    np.testing.assert_allclose(encoder.encode_words(["dull"]), [expected(["dull", "[UNK]"])])


def test_onnxruntime_is_imported_without_telemetry_and_the_environment_is_restored(monkeypatch):
    seen = []

    class Finder:
        def find_spec(self, name, *_):
            seen.append(os.environ.get("ORT_DISABLE_TELEMETRY"))
            raise ImportError(name)

    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    monkeypatch.delitem(sys.modules, "onnxruntime", raising=False)
    with monkeypatch.context() as patch, pytest.raises(ImportError):
        patch.setattr(sys, "meta_path", [Finder()])
        models._import_onnxruntime()
    assert (seen, os.environ.get("ORT_DISABLE_TELEMETRY")) == (["1"], None)


@pytest.mark.parametrize(
    "path", ["./tiny", "models/tinny", "/no/tiny", "~/no-such-model", "a/b/c", "C:\\tiny", "x/", ""]
)
def test_a_mistyped_path_is_not_taken_for_a_name(folder, path):
    with pytest.raises(InputError, match="^There is no folder"):
        choose_encoder(path, [])


def test_a_name_does_not_fall_back():
    with pytest.raises(InputError, match="'Xenova/all-MiniLM-L6-v2': HF_HUB_OFFLINE is set"):
        choose_encoder("all-MiniLM-L6-v2", [])


@pytest.mark.parametrize("file", [WEIGHTS, "tokenizer.json"])
def test_a_damaged_or_missing_file_is_named_as_such(folder, file, capfd):
    (folder / file).write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(InputError, match="Cannot run the word vectors 'tiny'"):
        choose_encoder(folder, []).encode(["dull"])
    assert not capfd.readouterr().err
    (folder / file).unlink()
    with pytest.raises(InputError, match="holds no model"):
        choose_encoder(folder, [])


@pytest.mark.parametrize("pooling", [["cls_token"], ["mean_tokens", "Dense"]])
def test_other_pooling_needs_the_extra(folder, monkeypatch, pooling):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    save(folder, pooling_files("mean_tokens", "Normalize") | {"model.safetensors": b""})
    assert choose_encoder(folder, []).encode(["dull"]).shape == (1, 4)
    save(folder, pooling_files(*pooling))
    with pytest.raises(InputError, match=r'pip install "\.\[vectors\]"'):
        choose_encoder(folder, [])


def test_other_pooling_without_weights_for_pytorch_is_refused(folder):
    save(folder, pooling_files("cls_token"))
    with pytest.raises(InputError, match="mean pooling"):
        choose_encoder(folder, [])


def test_undeclared_pooling_is_not_assumed_silently(tmp_path):
    with pytest.warns(Notice, match="'bare' has no modules.json.*averaged"):
        encoder = choose_encoder(save(tmp_path / "bare", model_files()), [])
    np.testing.assert_allclose(encoder.encode(["fine film"]), [expected(["fine", "film"])])


def test_an_object_is_named_by_its_class():
    class Lengths:
        def encode(self, strings):
            return [[len(string.encode()), 1] for string in strings]

    encoder = choose_encoder(Lengths(), [])
    vectors = encoder.encode(["ab", "\ud800"], n_jobs=2)
    assert (encoder.name, vectors.dtype, vectors.tolist()) == ("Lengths", np.float32, [[2, 1], [3, 1]])
    for wrong in (Lengths, 3, b"name"):
        with pytest.raises(InputError, match="`vectors` must be"):
            choose_encoder(wrong, [])


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (np.ones((3, 4)), r"For 2 strings it gave the shape \(3, 4\)"),
        (np.ones(2), "the shape"),
        (np.ones((2, 0)), "the shape"),
        (None, "the shape"),
        ([[1, 2], [3]], "not a dense matrix"),
        (sparse.eye_array(2), "not a dense matrix"),
        ([[1.0], [np.nan]], "For 'b' it gave NaN"),
        ([[1e300], [1.0]], "For 'a' it gave NaN or infinity"),
    ],
)
def test_an_objects_answer_is_checked(answer, message):
    with pytest.raises(InputError, match=message):
        choose_encoder(SimpleNamespace(encode=lambda strings: answer), []).encode(["a", "b"])
