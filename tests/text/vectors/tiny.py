"""A model small enough to build in a test: a table of embeddings, less the largest value in its batch."""

import json

import numpy as np
from onnx import TensorProto, helper, numpy_helper

WORDS = ["[UNK]", "dull", "boring", "fine", "film"]
WEIGHTS = "onnx/model_quantized.onnx"


def embeddings(seed=0):
    return np.random.default_rng(seed).normal(size=(len(WORDS), 4)).astype(np.float32)


def expected(words, seed=0):
    tokens = embeddings(seed)[[WORDS.index(word) for word in words]]
    return (tokens - tokens.max()).mean(axis=0)


def model_files(seed=0):
    """Return each file's content by its name."""
    nodes = [
        helper.make_node("Gather", ["table", "input_ids"], ["tokens"]),
        helper.make_node("ReduceMax", ["tokens"], ["largest"]),
        helper.make_node("Sub", ["tokens", "largest"], ["last_hidden_state"]),
    ]
    names = ("input_ids", "attention_mask")
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "length"]) for name in names]
    output = helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, ["batch", "length", 4])
    graph = helper.make_graph(nodes, "tiny", inputs, [output], [numpy_helper.from_array(embeddings(seed), "table")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    padding = {"strategy": {"Fixed": 8}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "[UNK]"}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "padding": padding,
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": {word: at for at, word in enumerate(WORDS)}, "unk_token": "[UNK]"},
    }
    return {WEIGHTS: model.SerializeToString(), "tokenizer.json": json.dumps(tokenizer).encode()}


def pooling_files(mode, *later_modules):
    kinds = ["Transformer", "Pooling", *later_modules]
    modules = [{"type": f"sentence_transformers.models.{kind}"} for kind in kinds]
    pooling = {"pooling_mode_mean_tokens": False, f"pooling_mode_{mode}": True}
    return {"modules.json": json.dumps(modules).encode(), "1_Pooling/config.json": json.dumps(pooling).encode()}


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
