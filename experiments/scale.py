"""How do the time and memory of fit and predict grow with the corpus, beside a bigram SVM?

The documents are synthetic: each joins five random sentences from the bundled reviews of one class. They say how time
and memory grow, and nothing about real accuracy. Each measurement runs in a process of its own.
"""

# Every measured process imports this file, so whatever only some of them need is imported inside a function.
import csv
import multiprocessing
import resource
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import redirect_stderr
from functools import partial
from io import StringIO
from itertools import cycle, islice, pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

import gpboolean

SIZES = (10_000, 100_000, 1_000_000)
QUICK_SIZES = (500, 2000)
SENTENCES_PER_DOCUMENT = 5
TEST_DOCUMENTS = 100_000
WARM_UP_DOCUMENTS = 100
TWO_CORE_DOCUMENTS = 20_000
TWO_CORE_TRIES = 3

Metrics = dict[str, Any]


def make_documents(count: int, seed: int, *, held_out: bool = False) -> tuple[list[str], list[str]]:
    """Return synthetic texts and labels. Held-out ones draw on every fifth review, and the others on the rest."""
    corpus = gpboolean.read_corpus("movie-reviews")
    sentences: dict[str, list[str]] = defaultdict(list)
    for row, (text, label) in enumerate(zip(corpus.texts, corpus.labels, strict=True)):
        if (row % 5 == 0) == held_out:
            sentences[label] += text.splitlines()
    rng = np.random.default_rng(seed)
    labels = list(islice(cycle(sentences), count))
    texts = []
    for label in labels:
        picks = rng.integers(len(sentences[label]), size=SENTENCES_PER_DOCUMENT).tolist()
        texts.append(" ".join(sentences[label][pick] for pick in picks))
    return texts, labels


def write_documents(path: Path, count: int, seed: int) -> None:
    """Save synthetic documents as CSV."""
    texts, labels = make_documents(count, seed)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        writer.writerows(zip(texts, labels, strict=True))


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


def measure_model(name: str, path: Path, n_test: int) -> Metrics:
    """Read the file and fit "ours" or the "peer" on one thread; then predict held-out documents."""
    from sklearn.base import clone

    from common.baselines import bigram_svm

    corpus, read_seconds = timed(gpboolean.read_corpus, path)
    model = bigram_svm() if name == "peer" else gpboolean.RuleClassifier(random_state=0)
    clone(model).fit(corpus.texts[:WARM_UP_DOCUMENTS], corpus.labels[:WARM_UP_DOCUMENTS])  # Loads the kernels.
    stages = StageTimer()
    with gpboolean.watch(stages):
        _, fit_seconds = timed(model.fit, corpus.texts, corpus.labels)
    stages("Weights and statistics")  # The end of a fit reports no progress of its own.
    megabytes = peak_megabytes()

    if name == "ours":
        model.save(path.with_suffix(".json"))
        model = gpboolean.load(path.with_suffix(".json"))
    texts, labels = make_documents(n_test, seed=1, held_out=True)
    predicted, predict_seconds = timed(model.predict, texts)
    return {
        "seconds": read_seconds + fit_seconds,
        "megabytes": megabytes,
        "stages": {"Reading": read_seconds, **stages.seconds},
        "per_second": n_test / predict_seconds,
        "accuracy": float(np.mean(predicted == np.array(labels))),
    }


def measure_predict_command(model: Path, path: Path) -> Metrics:
    """Run the predict command from file to file."""
    from gpboolean.cli.main import main

    with redirect_stderr(StringIO()) as errors:
        status, seconds = timed(main, ["predict", str(model), str(path), "-o", str(path.with_suffix(".out.csv"))])
    if status:
        raise RuntimeError(errors.getvalue())
    return {"seconds": seconds, "megabytes": peak_megabytes()}


def measure_sizes(sizes: Sequence[int], n_test: int, seed: int) -> dict[int, Metrics]:
    """Measure both models at each size, and the predict command with our model of the first size."""
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        first_model = Path(folder, f"{sizes[0]}.json")
        for size in sizes:
            print(f"Measuring {size:,} documents", file=sys.stderr)
            path = Path(folder, f"{size}.csv")
            run_in_new_process(write_documents, path, size, seed)
            results[size] = {
                "ours": run_in_new_process(measure_model, "ours", path, n_test),
                "peer": run_in_new_process(measure_model, "peer", path, n_test),
                "streamed": run_in_new_process(measure_predict_command, first_model, path),
            }
    return results


def time_search(search: Any, X: Any, y: list[str], seed: int, n_jobs: int) -> float:
    """Return the seconds of one fit of a transformer."""
    search.set_params(n_jobs=n_jobs, random_state=seed)
    _, seconds = timed(search.fit, X, y)
    return seconds


def measure_speed_up(search: Any, X: Any, y: list[str], seeds: list[int], pool: Executor) -> Metrics:
    """Time a search on one core and on two, as the mean over the seeds of the best of a few tries.

    The ceiling is the ratio that this machine gives two separate processes, each running a whole search on one core.
    """
    seconds = np.empty((TWO_CORE_TRIES, len(seeds), 3))
    for attempt in range(TWO_CORE_TRIES):
        for position, seed in enumerate(seeds):
            time_on_cores = partial(time_search, search, X, y, seed)
            seconds[attempt, position] = time_on_cores(1), time_on_cores(2), fmean(pool.map(time_on_cores, [1, 1]))
    one, two, side_by_side = seconds.min(axis=0).mean(axis=0)
    return {"one": one, "two": two, "ratio": one / two, "ceiling": 2 * one / side_by_side}


def measure_two_cores(n_documents: int, seeds: list[int]) -> dict[str, Metrics]:
    """Measure each search's speed-up, on synthetic documents and on the reviews."""
    reviews = gpboolean.read_corpus("movie-reviews")
    sets = {"made-up": make_documents(n_documents, seed=0), "reviews": (reviews.texts, reviews.labels)}
    searches = {"paper": gpboolean.BooleanTransformer(metric="ch"), "boosted": gpboolean.BoostedTransformer()}
    results = {}
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for set_name, (texts, labels) in sets.items():
            stride = max(1, len(texts) // n_documents)
            X = gpboolean.TermVectorizer().fit_transform(texts[::stride])
            for search_name, search in searches.items():
                results[f"{search_name}, {set_name}"] = measure_speed_up(search, X, labels[::stride], seeds, pool)
    return results


def run_in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function in a new process, and return its result."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def print_sizes(results: dict[int, Metrics]) -> None:
    """Print a column for each size, with our results beside the peer's."""
    from gpboolean.report.terminal import show, table

    def beside_peer(key: str) -> list[tuple[float, float]]:
        return [(result["ours"][key], result["peer"][key]) for result in results.values()]

    grid = table("documents", *(f"{size:,}" for size in results))
    for title, key in {"fit, s": "seconds", "fit, MB": "megabytes", "predicted a second": "per_second"}.items():
        pairs = beside_peer(key)
        grid.add_row(f"{title}: ours / peer", *(f"{ours:,.0f} / {peer:,.0f}" for ours, peer in pairs))
        grid.add_row("  ratio", *(f"{ours / peer:.2f}" for ours, peer in pairs))
        grid.add_row("  our growth", "", *(f"{after / before:.1f}" for (before, _), (after, _) in pairwise(pairs)))
    grid.add_row("accuracy", *(f"{ours:.1%} / {peer:.1%}" for ours, peer in beside_peer("accuracy")))
    grid.add_row("predict command, MB", *(f"{result['streamed']['megabytes']:.0f}" for result in results.values()))
    stages_by_size = [result["ours"]["stages"] for result in results.values()]
    for stage in dict.fromkeys(stage for stages in stages_by_size for stage in stages):
        grid.add_row(f"{stage}, s", *(f"{stages.get(stage, 0):.1f}" for stages in stages_by_size))
    show(grid)


def print_speed_ups(speed_ups: dict[str, Metrics]) -> None:
    """Print a row for each search and set."""
    from gpboolean.report.terminal import show, table

    grid = table("search", "one core, s", "two cores, s", "ratio", "two separate processes")
    for name, metrics in speed_ups.items():
        grid.add_row(name, *(f"{value:.2f}" for value in metrics.values()))
    show(grid)


def main() -> None:
    """Run the experiment."""
    from common.script import ScriptParser, save_json

    parser = ScriptParser(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", metavar="N", help="numbers of documents, the smallest first")
    parser.add_argument("--cores-only", action="store_true", help="only compare two cores with one")
    options = parser.parse_options()

    results = {}
    if not options.cores_only:
        sizes = options.sizes or (QUICK_SIZES if options.quick else SIZES)
        results = measure_sizes(sizes, n_test=sizes[0] if options.quick else TEST_DOCUMENTS, seed=options.seed)
        print_sizes(results)
    print("Measuring two cores against one", file=sys.stderr)
    n_documents = QUICK_SIZES[0] if options.quick else TWO_CORE_DOCUMENTS
    speed_ups = run_in_new_process(measure_two_cores, n_documents, options.seeds)
    print_speed_ups(speed_ups)
    save_json(options, "scale", {"sizes": results, "two_cores": speed_ups})


if __name__ == "__main__":
    main()
