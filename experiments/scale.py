"""How do the time, memory and accuracy of a fit grow with the corpus, beside a bigram SVM?

The documents are synthetic, so they say little about accuracy on real ones. Each measurement runs on one thread, in a
process of its own.
"""

# Every measured process imports this file, so whatever only some of them need is imported inside a function.
import csv
import multiprocessing
import resource
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from io import StringIO
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import gpboolean

SIZES = (10_000, 100_000, 1_000_000)
QUICK_SIZES = (500,)
TEST_DOCUMENTS = 50_000
WARM_UP_STRIDE = 20
PEER = "bigram SVM"
MODELS = ("fit", "concepts", "fit --with-words", PEER)
FORMATS = {"accuracy, %": ".1f", "seconds": ",.0f", "MB": ",.0f", "predicted a second": ",.0f"}

Metrics = dict[str, Any]


def write_documents(path: Path, source: str, count: int, seed: int, *, held_out: bool = False) -> None:
    """Save synthetic documents as CSV."""
    from common.synthetic import SOURCES

    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        writer.writerows(zip(*SOURCES[source](count, seed, held_out=held_out), strict=True))


def peak_megabytes() -> float:
    """Return this process's largest resident size so far. On Linux, `ru_maxrss` would include the parent's."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Return a call's result and its wall-clock seconds."""
    start = time.perf_counter()
    result = function(*arguments)
    return result, time.perf_counter() - start


class StageTimer:
    """A progress callback that charges the time since its last call to the stage that calls it."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._last_call = time.perf_counter()

    def __call__(self, stage: str, done: int = 0, total: int | None = None) -> None:
        now = time.perf_counter()
        self.seconds[stage] += now - self._last_call
        self._last_call = now


def make_model(name: str, *, quick: bool) -> Any:
    """Return one of the `MODELS`, with its defaults."""
    if name == PEER:
        from common.baselines import bigram_svm

        return bigram_svm()
    params: dict[str, Any] = {"generations": 1} if quick else {}
    if name == "concepts":
        return gpboolean.ConceptClassifier(random_state=0, **params | ({"vectors": "corpus"} if quick else {}))
    return gpboolean.RuleClassifier(random_state=0, with_words=name != "fit", **params)


def load_kernels(model: Any) -> None:
    """Fit the model to a few reviews."""
    reviews = gpboolean.read_corpus("movie-reviews")
    model.fit(reviews.texts[::WARM_UP_STRIDE], reviews.labels[::WARM_UP_STRIDE])


def measure_model(name: str, train: Path, test: Path, *, quick: bool) -> Metrics:
    """Read the file and fit a model; then predict the test documents, with a saved model if it is ours."""
    load_kernels(make_model(name, quick=quick))
    corpus, read_seconds = timed(gpboolean.read_corpus, train)
    model = make_model(name, quick=quick)
    stages = StageTimer()
    with gpboolean.watch(stages):
        _, fit_seconds = timed(model.fit, corpus.texts, corpus.labels)
    stages("Weights and statistics")  # The end of a fit reports no progress of its own.
    megabytes = peak_megabytes()

    if name != PEER:
        model.save(train.with_name(f"{name}.json"))
        model = gpboolean.load(train.with_name(f"{name}.json"))
    corpus = gpboolean.read_corpus(test)
    predicted, predict_seconds = timed(model.predict, corpus.texts)
    return {
        "accuracy, %": 100 * float(np.mean(predicted == np.array(corpus.labels))),
        "seconds": read_seconds + fit_seconds,
        "MB": megabytes,
        "predicted a second": len(predicted) / predict_seconds,
        "stages": {"Reading": read_seconds, **stages.seconds},
    }


def measure_predict_command(model: Path, path: Path) -> float:
    """Return the peak megabytes of the predict command, from file to file."""
    from gpboolean.cli.main import main

    with redirect_stderr(StringIO()) as errors:
        if main(["predict", str(model), str(path), "-o", str(path.with_suffix(".out.csv"))]):
            raise RuntimeError(errors.getvalue())
    return peak_megabytes()


def measure_size(source: str, size: int, seed: int, *, quick: bool) -> tuple[dict[str, Metrics], float]:
    """Return each model's metrics on that many documents, and the megabytes that predicting them all takes."""
    with tempfile.TemporaryDirectory() as folder:
        train = Path(folder, "train.csv")
        test = Path(folder, "test.csv")
        run_in_new_process(write_documents, train, source, size, seed)
        run_in_new_process(write_documents, test, source, size if quick else TEST_DOCUMENTS, seed + 1, held_out=True)
        metrics = {name: run_in_new_process(measure_model, name, train, test, quick=quick) for name in MODELS}
        return metrics, run_in_new_process(measure_predict_command, Path(folder, "fit.json"), train)


def run_in_new_process(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call a function in a new process, and return its result."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments, **options).result()


def print_metrics(title: str, by_model: dict[str, Metrics], predict_megabytes: float) -> None:
    """Print a row for each model, with its time and memory as shares of the peer's."""
    from gpboolean.report.comparison import titled
    from gpboolean.report.terminal import show, table

    grid = table("", *FORMATS, "time ratio", "memory ratio")
    for name, metrics in by_model.items():
        cells = [format(metrics[key], spec) for key, spec in FORMATS.items()]
        grid.add_row(name, *cells, *(f"{metrics[key] / by_model[PEER][key]:.2f}" for key in ("seconds", "MB")))
    show(titled(title, grid), f"The predict command, with fit's model: {predict_megabytes:.0f} MB.")


def main() -> None:
    """Run the experiment."""
    from common.script import ScriptParser, save_json
    from common.synthetic import SOURCES

    parser = ScriptParser(__doc__, repeats=1)
    parser.add_argument("--sizes", type=int, nargs="+", metavar="N", help="numbers of documents")
    parser.add_argument("--source", choices=SOURCES, default="chains", help="how they are made (default: chains)")
    options = parser.parse_options()

    results = []
    for seed, size in product(options.seeds, options.sizes or (QUICK_SIZES if options.quick else SIZES)):
        by_model, predict_megabytes = measure_size(options.source, size, seed, quick=options.quick)
        print_metrics(f"{size:,} documents, {options.source}, seed {seed}", by_model, predict_megabytes)
        results.append({"seed": seed, "documents": size, "models": by_model, "predict, MB": predict_megabytes})
    save_json(options, f"scale-{options.source}", results)


if __name__ == "__main__":
    from common.script import run_script

    run_script(main)
