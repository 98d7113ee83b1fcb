"""Do exported SQL statements give the model's labels, what does ``--for sql`` cost, and how fast do they run?

Accuracy is on the test side. The statement of the first seed and split is run on all the
documents of both sides. Speed is in processor time on one thread, from texts in memory to a label for each.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from math import ceil
from statistics import fmean
from typing import Any

from sklearn.metrics import accuracy_score

from common.classifiers import make_classifier
from common.datasets import TrainTest, read_splits
from common.means import Metrics, mean_of, show_means
from common.script import Options, exit_if_below_floor, save_json
from gpboolean import Model, export_model
from tests.export.real.warehouses import START, DuckDB, Warehouse, answers

#: The most points of accuracy that the tokeniser may cost, on average over the sets.
MAX_COST = 0.5
TIMED_CHARACTERS = 20_000_000


def fit_models(command: str, tokenizer: str, splits: list[TrainTest], options: Options) -> tuple[Model, float]:
    """Return the first model, and the mean accuracy of one for each seed and split."""
    models = []
    accuracies = []
    for seed in options.seeds:
        for train, test in splits:
            model = make_classifier(command, seed, options, tokenizer=tokenizer).fit(*train).model_
            models.append(model)
            accuracies.append(accuracy_score(list(map(str, test.labels)), list(map(str, model.predict(test.texts)))))
    return models[0], 100 * fmean(accuracies)


def count_differences(model: Model, texts: list[str], warehouses: dict[str, Warehouse]) -> Metrics:
    """Count for each engine the documents that it labels otherwise than the model."""
    expected = model.decide(texts).labels
    differences = {}
    for dialect, warehouse in warehouses.items():
        warehouse.create("texts", {"text": texts})
        labels, _ = answers(warehouse, export_model(model, "sql", dialect=dialect, table="texts"))
        n_different = sum(there != here for there, here in zip(labels, expected, strict=True))
        differences[f"differ on {warehouse.version}"] = float(n_different)
    return differences


def measure_speed(model: Model, texts: list[str], duckdb: DuckDB, options: Options) -> Metrics:
    """Return the thousands of documents a second of `predict` and of DuckDB."""

    def thousands_a_second(work: Callable[[], Any]) -> float:
        start = time.process_time()
        work()
        return len(texts) / (time.process_time() - start) / 1000

    if not options.quick:
        texts = texts * ceil(TIMED_CHARACTERS / sum(map(len, texts)))
    duckdb.create("texts", {"text": texts})
    duckdb.connection.execute("SET threads = 1")
    statement = export_model(model, "sql", dialect="duckdb", table="texts")
    totals = f"SELECT predicted, sum(confidence) FROM ({statement}) GROUP BY predicted"
    return {
        "predict, 1,000/s": thousands_a_second(lambda: model.predict(texts)),
        "DuckDB, 1,000/s": thousands_a_second(lambda: duckdb.select(totals)),
    }


def measure(command: str, splits: list[TrainTest], warehouses: dict[str, Any], options: Options) -> Metrics:
    """Return one command's row for one set."""
    _, default_accuracy = fit_models(command, "default", splits, options)
    model, accuracy = fit_models(command, "sql", splits, options)
    texts = splits[0].train.texts + splits[0].test.texts
    return {
        "default": default_accuracy,
        "--for sql": accuracy,
        **count_differences(model, texts, warehouses),
        **measure_speed(model, texts, warehouses["duckdb"], options),
    }


def measure_warehouses(options: Options, names: Sequence[str]) -> None:
    """Measure every command on every set."""
    results = {}
    with ExitStack() as stack:
        dialects = ["duckdb"] if options.quick else list(START)
        warehouses = {dialect: stack.enter_context(START[dialect]()) for dialect in dialects}
        for name in names:
            splits = read_splits(options, name)
            results[name] = {command: measure(command, splits, warehouses, options) for command in options.commands}
            show_means(name, results[name])
    means = mean_of(results.values())
    show_means("Mean", means)
    save_json(options, "warehouses", results)
    costly = [command for command, row in means.items() if row["default"] - row["--for sql"] > MAX_COST]
    exit_if_below_floor(options, [f"the accuracy of {command}" for command in costly])
